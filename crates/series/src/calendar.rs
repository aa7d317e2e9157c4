use std::collections::BTreeSet;

use jiff::civil::Date;
use jiff::tz::{Offset, TimeZone};

use crate::{DAY, MINUTE, Time};

/// The clock and the holidays that a service's users live by.
#[derive(Clone, Debug, PartialEq)]
pub struct Calendar {
    name: String,
    zone: TimeZone,
    /// In local days since 1970.
    holidays: BTreeSet<i64>,
}

/// An instant as the local wall clock shows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LocalTime {
    /// Local days since 1970.
    pub day: i64,
    pub minute_of_day: usize,
    /// Monday is 0.
    pub weekday: usize,
    pub holiday: bool,
}

#[derive(Debug, thiserror::Error)]
#[error("unknown time zone {0:?}; give a name such as Europe/Berlin or an offset such as -04:00")]
pub struct UnknownZone(String);

impl Default for Calendar {
    fn default() -> Self {
        Self { name: "UTC".to_owned(), zone: TimeZone::UTC, holidays: BTreeSet::new() }
    }
}

impl Calendar {
    /// Takes an IANA name, or a fixed offset such as `-04:00` or `UTC+2`.
    pub fn in_zone(name: &str) -> Result<Self, UnknownZone> {
        let zone = TimeZone::get(name).ok().or_else(|| fixed_offset(name).map(TimeZone::fixed));
        let zone =
            zone.filter(|zone| !zone.is_unknown()).ok_or_else(|| UnknownZone(name.into()))?;
        let name = zone.iana_name().unwrap_or(name).to_owned();
        Ok(Self { name, zone, holidays: BTreeSet::new() })
    }

    #[must_use]
    pub fn with_holidays(mut self, dates: impl IntoIterator<Item = Date>) -> Self {
        let epoch = Date::constant(1970, 1, 1);
        self.holidays
            .extend(dates.into_iter().map(|date| date.duration_since(epoch).as_secs() / DAY));
        self
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn zone(&self) -> &TimeZone {
        &self.zone
    }

    /// Seconds that the local clock is ahead of UTC.
    pub fn offset(&self, time: Time) -> i64 {
        i64::from(self.zone.to_offset(time.into()).seconds())
    }

    pub fn local(&self, time: Time) -> LocalTime {
        let wall = (time + self.offset(time)).unix();
        let day = wall.div_euclid(DAY);
        LocalTime {
            day,
            minute_of_day: (wall.rem_euclid(DAY) / MINUTE) as usize,
            // 1 January 1970 was a Thursday.
            weekday: (day + 3).rem_euclid(7) as usize,
            holiday: self.holidays.contains(&day),
        }
    }

    /// When the wall clock showed the same time `days` earlier, across any clock change.
    pub fn days_before(&self, time: Time, days: i64) -> Time {
        let guess = time - days * DAY;
        guess + (self.offset(time) - self.offset(guess))
    }

    /// Such as `Mon 3 Jul 1995 14:05`.
    pub fn spell(&self, time: Time) -> String {
        self.zone.to_datetime(time.into()).strftime("%a %-d %b %Y %H:%M").to_string()
    }
}

fn fixed_offset(text: &str) -> Option<Offset> {
    let text = text.strip_prefix("UTC").or_else(|| text.strip_prefix("GMT")).unwrap_or(text);
    let (sign, digits) = match text.split_at_checked(1)? {
        ("+", digits) => (1, digits),
        ("-", digits) => (-1, digits),
        _ => return None,
    };
    let compact = || digits.split_at_checked(2).filter(|_| digits.len() == 4);
    let (hours, minutes) = digits.split_once(':').or_else(compact).unwrap_or((digits, "0"));
    let (hours, minutes) = (hours.parse::<u8>().ok()?, minutes.parse::<u8>().ok()?);
    let seconds = i32::from(hours) * 3600 + i32::from(minutes) * 60;
    Offset::from_seconds(sign * seconds).ok().filter(|_| hours <= 14 && minutes < 60)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::HOUR;

    fn at(text: &str) -> Time {
        text.parse().unwrap()
    }

    #[test]
    fn a_holiday_falls_on_the_local_date() {
        let tokyo = Calendar::in_zone("Asia/Tokyo").unwrap();
        let tokyo = tokyo.with_holidays([Date::constant(2024, 1, 8)]);
        let first_minute = tokyo.local(at("2024-01-07T15:00:00Z"));
        assert_eq!(
            (first_minute.holiday, first_minute.weekday, first_minute.minute_of_day),
            (true, 0, 0)
        );
        assert!(!tokyo.local(at("2024-01-07T14:59:00Z")).holiday);
        assert!(!tokyo.local(at("2024-01-08T15:00:00Z")).holiday);
    }

    #[test]
    fn the_day_of_a_clock_change_is_23_hours_long() {
        let berlin = Calendar::in_zone("Europe/Berlin").unwrap();
        let noon = at("2024-03-31T10:00:00Z");
        assert_eq!(noon - berlin.days_before(noon, 1), 23 * HOUR);
    }

    #[test]
    fn offsets_are_read_and_nonsense_is_refused() {
        let offset = |name| Calendar::in_zone(name).ok().map(|c| c.offset(Time::default()));
        assert_eq!(offset("-04:00"), Some(-4 * HOUR));
        assert_eq!(offset("UTC+2"), Some(2 * HOUR));
        assert_eq!(offset("+0530"), Some(5 * HOUR + 30 * MINUTE));
        assert_eq!([offset("Mars/Olympus"), offset("+99"), offset("é"), offset("")], [None; 4]);
    }
}
