use std::fmt;
use std::ops::{Add, Sub};
use std::str::FromStr;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

pub const MINUTE: i64 = 60;
pub const HOUR: i64 = 60 * MINUTE;
pub const DAY: i64 = 24 * HOUR;
pub const WEEK: i64 = 7 * DAY;

/// An instant, in whole seconds. Adding and subtracting work in seconds; it prints as RFC 3339.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(from = "Timestamp", into = "Timestamp")]
pub struct Time(i64);

impl Time {
    pub const fn from_unix(seconds: i64) -> Self {
        Self(seconds)
    }

    pub const fn unix(self) -> i64 {
        self.0
    }

    /// The latest multiple of `step` seconds that is not after this instant.
    #[must_use]
    pub fn floor_to(self, step: i64) -> Self {
        Self(self.0 - self.0.rem_euclid(step.max(1)))
    }
}

impl Add<i64> for Time {
    type Output = Self;

    fn add(self, seconds: i64) -> Self {
        Self(self.0.saturating_add(seconds))
    }
}

impl Sub<i64> for Time {
    type Output = Self;

    fn sub(self, seconds: i64) -> Self {
        Self(self.0.saturating_sub(seconds))
    }
}

impl Sub for Time {
    type Output = i64;

    fn sub(self, earlier: Self) -> i64 {
        self.0.saturating_sub(earlier.0)
    }
}

impl From<Timestamp> for Time {
    fn from(timestamp: Timestamp) -> Self {
        Self(timestamp.as_second())
    }
}

impl From<Time> for Timestamp {
    fn from(time: Time) -> Self {
        let nearest_end = if time.0 < 0 { Self::MIN } else { Self::MAX };
        Self::from_second(time.0).unwrap_or(nearest_end)
    }
}

impl FromStr for Time {
    type Err = jiff::Error;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.parse::<Timestamp>().map(Self::from)
    }
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&Timestamp::from(*self), f)
    }
}

impl fmt::Debug for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// A length of time in its two largest units, such as `45 s`, `2 min 30 s` or `3 d 10 h`.
pub fn spell_duration(seconds: i64) -> String {
    let units = [(DAY, "d"), (HOUR, "h"), (MINUTE, "min"), (1, "s")];
    let Some(largest) = units.iter().position(|&(size, _)| seconds >= size) else {
        return "0 s".to_owned();
    };
    let (size, name) = units[largest];
    match units.get(largest + 1) {
        Some(&(next, next_name)) if seconds % size >= next => {
            format!("{} {name} {} {next_name}", seconds / size, seconds % size / next)
        }
        _ => format!("{} {name}", seconds / size),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_keep_their_two_largest_units() {
        let spelled = [0, 45, 120, 150, HOUR + 5, 3 * DAY + 10 * HOUR + 59].map(spell_duration);
        assert_eq!(spelled, ["0 s", "45 s", "2 min", "2 min 30 s", "1 h", "3 d 10 h"]);
    }

    #[test]
    fn flooring_goes_down_before_1970_too() {
        assert_eq!(Time::from_unix(-1).floor_to(60), Time::from_unix(-60));
        assert_eq!(Time::from_unix(119).floor_to(60), Time::from_unix(60));
    }

    #[test]
    fn an_instant_beyond_the_calendar_prints_as_its_end() {
        assert!(Time::from_unix(i64::MAX).to_string().starts_with("9999-"));
    }
}
