//! What the user knows ahead of time: announced events, and minimums by the clock.

use std::fmt;
use std::str::FromStr;

use foresail_series::{LocalTime, Time};

const DAYS: [&str; 7] = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"];
const MINUTES_A_DAY: usize = 1440;

/// A launch, a sale or a match. The models learn nothing from it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Event {
    pub start: Time,
    pub end: Time,
    /// The expected load, as a multiple of normal.
    pub multiple: f64,
}

/// A minimum count in the same local hours each week, written `Mon-Fri 08:00-18:00=20`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Window {
    /// The days on which it opens, from Monday.
    pub days: [bool; 7],
    /// Minutes of the day. A window that closes before it opens runs past midnight.
    pub opens: usize,
    pub closes: usize,
    pub replicas: u32,
}

#[derive(Debug, PartialEq, thiserror::Error)]
#[error("write it as [DAYS ]HH:MM-HH:MM=PODS, such as \"Mon-Fri 08:00-18:00=20\"")]
pub struct BadSchedule;

impl Window {
    pub fn is_open(&self, time: LocalTime) -> bool {
        let (today, minute) = (self.days[time.weekday], time.minute_of_day);
        if self.opens < self.closes {
            today && (self.opens..self.closes).contains(&minute)
        } else {
            (today && minute >= self.opens)
                || (self.days[(time.weekday + 6) % 7] && minute < self.closes)
        }
    }

    /// Such as `Mon-Fri 08:00-18:00`.
    pub fn hours(&self) -> String {
        let mut day = 0;
        let runs = self.days.chunk_by(bool::eq).filter_map(|run| {
            let first = day;
            day += run.len();
            run[0].then(|| {
                if run.len() == 1 {
                    DAYS[first].into()
                } else {
                    format!("{}-{}", DAYS[first], DAYS[day - 1])
                }
            })
        });
        let clock = |minute: usize| format!("{:02}:{:02}", minute / 60, minute % 60);
        format!(
            "{} {}-{}",
            runs.collect::<Vec<String>>().join(","),
            clock(self.opens),
            clock(self.closes)
        )
    }

    fn parse(text: &str) -> Option<Self> {
        let (when, replicas) = text.split_once('=')?;
        let (days, hours) = when.trim().rsplit_once(' ').unwrap_or(("Mon-Sun", when.trim()));
        let (opens, closes) = hours.split_once('-')?;
        Some(Self {
            days: parse_days(days)?,
            opens: parse_clock(opens).filter(|&minute| minute < MINUTES_A_DAY)?,
            closes: parse_clock(closes)?,
            replicas: replicas.trim().parse().ok()?,
        })
    }
}

impl FromStr for Window {
    type Err = BadSchedule;

    fn from_str(text: &str) -> Result<Self, BadSchedule> {
        Self::parse(text).ok_or(BadSchedule)
    }
}

impl fmt::Display for Window {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}={}", self.hours(), self.replicas)
    }
}

fn parse_days(text: &str) -> Option<[bool; 7]> {
    let index = |name: &str| DAYS.iter().position(|day| day.eq_ignore_ascii_case(name.trim()));
    let mut days = [false; 7];
    for range in text.split(',') {
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        let (first, last) = (index(first)?, index(last)?);
        (0..=(last + 7 - first) % 7).for_each(|offset| days[(first + offset) % 7] = true);
    }
    Some(days)
}

fn parse_clock(text: &str) -> Option<usize> {
    let (hours, minutes) = text.split_once(':')?;
    let (hours, minutes) =
        (usize::from(hours.parse::<u8>().ok()?), usize::from(minutes.parse::<u8>().ok()?));
    Some(hours * 60 + minutes).filter(|&minute| minutes < 60 && minute <= MINUTES_A_DAY)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_window_prints_as_it_is_written() {
        for text in ["Mon-Fri 08:00-18:30=20", "Mon,Wed,Sat-Sun 22:00-02:00=3"] {
            assert_eq!(text.parse::<Window>().unwrap().to_string(), text);
        }
        assert_eq!("9:00-24:00=5".parse::<Window>().unwrap().to_string(), "Mon-Sun 09:00-24:00=5");
    }

    #[test]
    fn a_window_past_midnight_belongs_to_the_day_it_opens() {
        let window: Window = "Fri 22:00-02:00=3".parse().unwrap();
        let open = |weekday, hour: usize| {
            window.is_open(LocalTime { day: 0, minute_of_day: hour * 60, weekday, holiday: false })
        };
        assert_eq!(
            [open(4, 1), open(4, 23), open(5, 1), open(5, 2), open(5, 23)],
            [false, true, true, false, false]
        );
    }

    #[test]
    fn nonsense_is_refused() {
        for text in ["", "8-18=2", "Someday 08:00-09:00=1", "25:00-26:00=1", "08:00-09:00=-1"] {
            assert_eq!(text.parse::<Window>(), Err(BadSchedule), "{text}");
        }
    }
}
