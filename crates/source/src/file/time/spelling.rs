//! The ways in which a column can spell time.

use std::borrow::Cow;
use std::ops::Range;

use foresail_series::DAY;
use jiff::fmt::strtime;
use jiff::fmt::temporal::Pieces;

use super::{Stamp, written};
use crate::file::DateOrder;
use crate::file::notes::quoted;
use crate::file::samples::SECOND;

/// 1973 to 2198. No multiple of a thousand of it overlaps it, so the size tells the unit.
const EPOCH_SECONDS: Range<f64> = 1e8..7.2e9;
/// 1954 to 2119, in a spreadsheet's days since 1899.
const SERIAL_DAYS: Range<f64> = 20_000.0..80_000.0;
const SERIAL_OF_1970: f64 = 25_569.0;

#[derive(Clone, Debug, PartialEq)]
pub enum Spelling {
    /// A date in digits or words, with or without a time and a zone.
    Written,
    /// Seconds, or thousandths, millionths or billionths of one, since 1970.
    Epoch,
    Serial,
    /// Counted from zero, in units of so many milliseconds.
    Elapsed(i64),
    Pattern(String),
}

impl Spelling {
    /// The spellings that can be recognised without a hint, in the order to try them.
    pub const EVIDENT: [Self; 3] = [Self::Written, Self::Epoch, Self::Serial];

    /// The timestamp, and the order of day and month if it proves one.
    pub fn read(&self, text: &str) -> Option<(Stamp, Option<DateOrder>)> {
        let stamp = match self {
            Self::Written => match iso(text) {
                Some(stamp) => stamp,
                None => return written::read(text),
            },
            Self::Epoch => {
                let number = number(text)?;
                let mut seconds = [1.0, 1e3, 1e6, 1e9].into_iter().map(|unit| number / unit);
                let seconds = seconds.find(|seconds| EPOCH_SECONDS.contains(seconds))?;
                Stamp::new((seconds * 1e3).round() as i64, Some(0))
            }
            Self::Serial => {
                let days = number(text).filter(|days| SERIAL_DAYS.contains(days))?;
                Stamp::new(((days - SERIAL_OF_1970) * DAY as f64).round() as i64 * SECOND, None)
            }
            Self::Elapsed(unit) => {
                let elapsed = number(text)? * *unit as f64;
                (0.0..1e13)
                    .contains(&elapsed)
                    .then(|| Stamp::new(elapsed.round() as i64, Some(0)))?
            }
            Self::Pattern(pattern) => by_pattern(pattern, text)?,
        };
        Some((stamp, None))
    }

    pub fn describe(&self) -> Cow<'static, str> {
        match self {
            Self::Written => "dates".into(),
            Self::Epoch => "Unix time".into(),
            Self::Serial => "spreadsheet day numbers".into(),
            Self::Elapsed(_) => "elapsed time".into(),
            Self::Pattern(pattern) => format!("dates like {}", quoted(pattern)).into(),
        }
    }
}

fn number(text: &str) -> Option<f64> {
    text.parse().ok().or_else(|| text.replacen(',', ".", 1).parse().ok())
}

fn iso(text: &str) -> Option<Stamp> {
    let bytes = text.as_bytes();
    if matches!(bytes.len(), 12 | 14) && bytes.iter().all(u8::is_ascii_digit) {
        // As Unix milliseconds, these would be before 1977 or after 2500.
        let (date, time) = text.split_at(8);
        return iso(&format!("{date}T{time}")).filter(|_| matches!(&text[..2], "19" | "20"));
    }
    if bytes.get(4) != Some(&b'-') && bytes.get(8) != Some(&b'T') {
        return None;
    }
    let pieces = Pieces::parse(text).ok()?;
    let wall = pieces.date().to_datetime(pieces.time().unwrap_or_default());
    Some(Stamp::at(wall, pieces.to_numeric_offset().map(|offset| offset.seconds())))
}

fn by_pattern(pattern: &str, text: &str) -> Option<Stamp> {
    let parts = strtime::parse(pattern, text).ok()?;
    match parts.to_timestamp() {
        Ok(instant) => Some(Stamp::new(instant.as_millisecond(), Some(0))),
        Err(_) => Some(Stamp::at(parts.to_datetime().ok()?, None)),
    }
}
