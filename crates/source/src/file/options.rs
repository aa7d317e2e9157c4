use foresail_series::{Calendar, Unit};

use super::Error;
use super::notes::{listed, quoted};

/// What the user has said about a file. Whatever is left out is worked out from the file.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Timestamps that name no zone are in this calendar's.
    pub calendar: Calendar,
    /// Here and below, a column is a name or a number from 1.
    pub time_column: Option<String>,
    pub value_columns: Vec<String>,
    pub service_columns: Vec<String>,
    /// The services to keep; all, if empty.
    pub services: Vec<String>,
    pub unit: Option<Unit>,
    /// In seconds.
    pub step: Option<i64>,
    pub date_order: Option<DateOrder>,
    /// A `strftime` pattern.
    pub time_format: Option<String>,
    pub decimal: Option<Decimal>,
    pub delimiter: Option<u8>,
    pub repeats: Option<Repeats>,
    /// The values are a running total, and the load is how fast it rises.
    pub counter: bool,
}

/// How to read 01/02/2024.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DateOrder {
    DayFirst,
    MonthFirst,
}

/// The mark before a number's fraction. The other one separates thousands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decimal {
    Point,
    Comma,
}

/// What to make of one service's rows that share a timestamp.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Repeats {
    /// They are parts of the load, such as one row for each pod.
    Sum,
    /// They are copies, some of which may have been taken before the step was over.
    Largest,
}

impl Options {
    pub(super) fn wants(&self, service: &str) -> bool {
        self.services.is_empty() || self.services.iter().any(|wanted| wanted == service)
    }

    /// Fails unless every service that was asked for is among those `found`.
    pub(super) fn check_services(&self, found: &[&str]) -> Result<(), Error> {
        match self.services.iter().find(|wanted| !found.contains(&wanted.as_str())) {
            Some(name) => Err(Error::NoSuchService { name: quoted(name), found: listed(found) }),
            None => Ok(()),
        }
    }
}
