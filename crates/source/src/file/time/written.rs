//! Dates as people and programs write them: `1/2/24 3:04 PM`, `Tue Jan 2 15:04:05 UTC 2024`.

use jiff::civil::Date;

use super::Stamp;
use crate::file::DateOrder;
use crate::file::samples::SECOND;

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
const WEEKDAYS: [&str; 7] =
    ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];
const FILLERS: [&str; 8] = ["t", "at", "of", "st", "nd", "rd", "th", "uhr"];
/// Hours ahead of UTC. CST, IST and BST each name several zones, and are left out.
const ZONES: [(&str, i32); 15] = [
    ("z", 0),
    ("utc", 0),
    ("gmt", 0),
    ("cet", 1),
    ("cest", 2),
    ("eet", 2),
    ("eest", 3),
    ("jst", 9),
    ("est", -5),
    ("edt", -4),
    ("cdt", -5),
    ("mst", -7),
    ("mdt", -6),
    ("pst", -8),
    ("pdt", -7),
];

#[derive(Clone, Copy, Default)]
struct Number {
    value: i16,
    digits: usize,
}

#[derive(Default)]
struct Parts {
    numbers: [Number; 6],
    count: usize,
    month: Option<i16>,
    /// Hours, minutes and milliseconds.
    clock: Option<(i64, i64, i64)>,
    afternoon: Option<bool>,
    offset: Option<i32>,
}

/// The timestamp, and the order of day and month if only one gives a date.
pub fn read(text: &str) -> Option<(Stamp, Option<DateOrder>)> {
    let parts = Parts::of(text)?;
    let at = |year: Number, month: i16, day: i16| {
        let year = match year {
            Number { digits: 4, value } => value,
            Number { digits: 2, value } => value + if value < 70 { 2000 } else { 1900 },
            _ => return None,
        };
        let date = Date::new(year, month.try_into().ok()?, day.try_into().ok()?).ok()?;
        Some(Stamp::at(date.into(), parts.offset).later_by(parts.since_midnight()?))
    };
    let stamp = match (parts.month, &parts.numbers[..parts.count]) {
        (Some(month), &[year @ Number { digits: 4, .. }, day] | &[day, year]) => {
            at(year, month, day.value)
        }
        (None, &[year @ Number { digits: 4, .. }, month, day]) => at(year, month.value, day.value),
        (None, &[a, b, year]) => match (at(year, b.value, a.value), at(year, a.value, b.value)) {
            (Some(stamp), None) => return Some((stamp, Some(DateOrder::DayFirst))),
            (None, Some(stamp)) => return Some((stamp, Some(DateOrder::MonthFirst))),
            (either, _) if a.value == b.value => either,
            (day_first, _) => day_first.map(Stamp::with_open_order),
        },
        _ => None,
    };
    Some((stamp?, None))
}

/// Whether this is a time with no date, such as `15:04` or `3:04:05 PM`.
pub fn is_time_of_day(text: &str) -> bool {
    Parts::of(text).is_some_and(|parts| parts.count == 0 && parts.clock.is_some())
}

impl Parts {
    fn of(text: &str) -> Option<Self> {
        // JavaScript adds the zone's name in brackets.
        let mut rest = text.split_once(" (").map_or(text, |(before, _)| before);
        let mut parts = Self::default();
        let mut just_after_clock = false;
        while let Some(first) = rest.chars().next() {
            if first.is_ascii_digit() {
                let number = take_number(&mut rest)?;
                just_after_clock = number.digits <= 2 && rest.starts_with(':');
                if just_after_clock {
                    parts.take_clock(number, &mut rest)?;
                } else {
                    *parts.numbers.get_mut(parts.count)? = number;
                    parts.count += 1;
                }
            } else if first.is_ascii_alphabetic() {
                parts.take_word(&mut rest)?;
            } else if just_after_clock && matches!(first, '+' | '-') {
                parts.offset = Some(take_offset(&mut rest)?);
                just_after_clock = false;
            } else if " -/.,:_\u{a0}\u{202f}年月日".contains(first) {
                rest = &rest[first.len_utf8()..];
            } else {
                return None;
            }
        }
        // A clock with other marks than colons, as in 2.1.2024 15.04.
        if parts.clock.is_none() && parts.count >= 5 {
            let [.., hour, minute, second] = parts.numbers.map(|number| i64::from(number.value));
            parts.clock = Some((hour, minute, second * SECOND));
            parts.count = 3;
        }
        Some(parts)
    }

    fn take_clock(&mut self, hour: Number, rest: &mut &str) -> Option<()> {
        let field = |rest: &mut &str| {
            *rest = rest.strip_prefix(':')?;
            take_number(rest).filter(|number| number.digits == 2).map(|n| i64::from(n.value))
        };
        let minute = field(rest)?;
        let mut milliseconds = 0;
        if rest.starts_with(':') {
            milliseconds = field(rest)? * SECOND;
            if let Some(fraction) = rest.strip_prefix(['.', ',']) {
                *rest = fraction;
                let digits = take_while(rest, u8::is_ascii_digit).bytes().zip([100, 10, 1]);
                milliseconds += digits.map(|(d, worth)| i64::from(d - b'0') * worth).sum::<i64>();
            }
        }
        self.clock.replace((hour.value.into(), minute, milliseconds)).is_none().then_some(())
    }

    fn take_word(&mut self, rest: &mut &str) -> Option<()> {
        let word = take_while(rest, u8::is_ascii_alphabetic);
        let is = |name: &str| name.eq_ignore_ascii_case(word);
        let begins = |name: &&str| word.len() >= 3 && name.get(..word.len()).is_some_and(is);
        if let Some(month) = MONTHS.iter().position(begins) {
            self.month = Some(month as i16 + 1);
        } else if is("am") || is("pm") || is("a") || is("p") {
            self.afternoon = Some(word.starts_with(['p', 'P']));
            *rest = rest.strip_prefix(".m").unwrap_or(rest);
        } else if let Some((_, hours)) = ZONES.iter().find(|(name, _)| is(name)) {
            self.offset.get_or_insert(hours * 3600);
        } else if !(WEEKDAYS.iter().any(begins) || FILLERS.into_iter().any(is)) {
            // Go writes the zone's name, whatever it is, after the offset.
            self.offset?;
        }
        Some(())
    }

    fn since_midnight(&self) -> Option<i64> {
        let (hour, minute, milliseconds) = self.clock.unwrap_or_default();
        let hour = match self.afternoon {
            Some(afternoon) if hour <= 12 => hour % 12 + if afternoon { 12 } else { 0 },
            _ => hour,
        };
        let since = (hour * 60 + minute) * 60 * SECOND + milliseconds;
        (minute < 60 && milliseconds < 61 * SECOND && since <= 86_400 * SECOND).then_some(since)
    }
}

fn take_while<'a>(rest: &mut &'a str, test: fn(&u8) -> bool) -> &'a str {
    let taken;
    (taken, *rest) = rest.split_at(rest.bytes().take_while(test).count());
    taken
}

fn take_number(rest: &mut &str) -> Option<Number> {
    let digits = take_while(rest, u8::is_ascii_digit);
    Some(Number { value: digits.parse().ok()?, digits: digits.len() }).filter(|n| n.digits <= 4)
}

/// `+1`, `-05`, `+0530` or `+05:30`, in seconds.
fn take_offset(rest: &mut &str) -> Option<i32> {
    let sign = if rest.starts_with('-') { -1 } else { 1 };
    *rest = &rest[1..];
    let first = take_number(rest)?;
    let (hours, minutes) = match rest.strip_prefix(':') {
        Some(after) => {
            *rest = after;
            (first.value, take_number(rest)?.value)
        }
        None if first.digits > 2 => (first.value / 100, first.value % 100),
        None => (first.value, 0),
    };
    (hours <= 14 && minutes < 60).then(|| sign * (i32::from(hours) * 60 + i32::from(minutes)) * 60)
}
