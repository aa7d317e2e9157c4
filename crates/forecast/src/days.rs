//! Which earlier days a day can be compared with.

use foresail_series::{Calendar, LocalTime, MINUTE, Time};

const SATURDAY: usize = 5;
const SUNDAY: usize = 6;
const DAYS_BACK: i64 = 28;

/// The same time on the wall clock, on an earlier day.
#[derive(Clone, Copy, Debug)]
pub(crate) struct EarlierDay {
    pub minutes_back: usize,
    pub local: LocalTime,
}

/// Newest first.
pub(crate) fn earlier_days(calendar: &Calendar, time: Time) -> impl Iterator<Item = EarlierDay> {
    (1..=DAYS_BACK).map(move |days| {
        let then = calendar.days_before(time, days);
        EarlierDay { minutes_back: ((time - then) / MINUTE) as usize, local: calendar.local(then) }
    })
}

pub(crate) fn is_day_off(day: LocalTime) -> bool {
    day.holiday || day.weekday >= SATURDAY
}

/// How alike two days must be. A holiday never stands for an ordinary day.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Likeness {
    Any,
    /// Both are working days, or both are days off.
    Kind,
    /// A holiday counts as a Sunday.
    Weekday,
}

impl Likeness {
    pub(crate) fn holds(self, today: LocalTime, earlier: LocalTime) -> bool {
        match self {
            _ if earlier.holiday => today.holiday,
            Self::Any if !today.holiday => true,
            Self::Any | Self::Kind => is_day_off(today) == is_day_off(earlier),
            Self::Weekday => earlier.weekday == if today.holiday { SUNDAY } else { today.weekday },
        }
    }
}
