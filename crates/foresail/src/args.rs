//! Parsers for flag values that several commands share.

use clap::ValueEnum;
use foresail_backtest::Price;
use foresail_forecast::Roster;
use foresail_series::Calendar;
use jiff::civil::Date;
use jiff::{Span, SpanRelativeTo, Unit};

use crate::failure::Failure;

/// Whole seconds, from such as `90s`, `2m30s`, `14d` or a bare `120`.
pub fn duration(text: &str) -> Result<i64, String> {
    let seconds = fractional_duration(text)?;
    if seconds.fract() == 0.0 {
        Ok(seconds as i64)
    } else {
        Err("it must be a whole number of seconds".to_owned())
    }
}

/// Seconds, from such as `50ms` or `1.5s`.
pub fn fractional_duration(text: &str) -> Result<f64, String> {
    let spelled = || {
        text.parse::<Span>().ok()?.total((Unit::Second, SpanRelativeTo::days_are_24_hours())).ok()
    };
    let seconds =
        text.parse().ok().or_else(spelled).filter(|seconds| (0.0..1e12).contains(seconds));
    seconds.ok_or_else(|| "write a length of time, such as 90s, 2m30s, 6h or 14d".to_owned())
}

/// A whole percentage, with or without its sign.
pub fn percent(text: &str) -> Result<u32, String> {
    let percent =
        text.trim_end_matches('%').parse().ok().filter(|percent| (1..=100).contains(percent));
    percent.ok_or_else(|| "write a whole percentage from 1 to 100, such as 70".to_owned())
}

/// `light`, `cheap`, `full`, or models' names with commas.
pub fn roster(text: &str) -> Result<Roster, std::convert::Infallible> {
    Ok(match text {
        "light" => Roster::Light,
        "cheap" => Roster::Cheap,
        "full" => Roster::Full,
        names => Roster::Only(names.split(',').map(|name| name.trim().to_owned()).collect()),
    })
}

pub fn price(text: &str) -> Result<Price, String> {
    let number = text.trim_matches(|c: char| !c.is_ascii_digit() && !matches!(c, '.' | '-'));
    let per_pod_hour = number.parse().map_err(|_| "write a price, such as 0.04 or €0.05")?;
    let currency = text.replacen(number, "", 1).trim().to_owned();
    Ok(Price {
        per_pod_hour,
        currency: if currency.is_empty() { Price::default().currency } else { currency },
    })
}

#[derive(Clone, Copy, Debug, ValueEnum)]
pub enum Risk {
    Conservative,
    Normal,
    BestEffort,
}

impl Risk {
    pub fn shortfall_cost(self) -> f64 {
        match self {
            Self::Conservative => 1000.0,
            Self::Normal => 100.0,
            Self::BestEffort => 10.0,
        }
    }

    pub fn excess(self) -> f64 {
        match self {
            Self::Conservative => 0.85,
            Self::Normal => 0.9,
            Self::BestEffort => 0.95,
        }
    }
}

#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Calendar")]
pub struct CalendarArgs {
    /// The zone of the service's daily rhythm, and of timestamps that name none: Europe/Berlin, -04:00
    #[arg(long, value_name = "ZONE", default_value = "UTC", allow_hyphen_values = true)]
    time_zone: String,

    /// Local dates on which traffic is not that of a usual day (repeatable, or comma-separated)
    #[arg(long = "holiday", value_name = "YYYY-MM-DD", value_delimiter = ',')]
    pub holidays: Vec<Date>,
}

impl CalendarArgs {
    pub fn calendar(&self) -> Result<Calendar, Failure> {
        let calendar = Calendar::in_zone(&self.time_zone).map_err(Failure::bad_input)?;
        Ok(calendar.with_holidays(self.holidays.iter().copied()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_are_read_in_the_usual_spellings() {
        let seconds = ["120", "120s", "2m", "1m30s", "1.5h", "14d", "2w", "0s"]
            .map(|text| duration(text).unwrap());
        assert_eq!(seconds, [120, 120, 120, 90, 5400, 1_209_600, 1_209_600, 0]);
        assert_eq!(fractional_duration("50ms"), Ok(0.05));
    }

    #[test]
    fn what_is_no_length_of_time_is_refused() {
        for text in ["", "soon", "-5s", "NaN", "inf", "1e99", "500ms", "1mo"] {
            assert!(duration(text).is_err(), "{text}");
        }
    }
}
