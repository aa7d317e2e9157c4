//! Load over time, with gaps, units and the local calendar.

mod calendar;
mod ring;
mod series;
mod time;

pub use calendar::{Calendar, LocalTime, UnknownZone};
pub use ring::Ring;
pub use series::{
    MAX_POINTS, MAX_RATE, MAX_SPAN_DAYS, MAX_STEP, Series, SeriesError, Unit, usable,
};
pub use time::{DAY, HOUR, MINUTE, Time, WEEK, spell_duration};
