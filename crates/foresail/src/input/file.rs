//! The flags that say how to read a file.

use std::path::Path;

use foresail_series::{Calendar, MAX_STEP, Unit};
use foresail_source::Input;
use foresail_source::file::{self, DateOrder, Decimal, Location, Options, Repeats};

use crate::args::duration;
use crate::failure::Failure;

#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Reading a file")]
pub struct FileArgs {
    /// Read only this service from a file of many (repeatable)
    #[arg(long, value_name = "NAME")]
    service: Vec<String>,

    /// The column that holds the load, by name or by number from 1 (repeatable)
    #[arg(long, value_name = "COLUMN")]
    column: Vec<String>,

    /// The column that holds the timestamps
    #[arg(long, value_name = "COLUMN")]
    time_column: Option<String>,

    /// The column that names each row's service (repeatable)
    #[arg(long, value_name = "COLUMN")]
    service_column: Vec<String>,

    /// What the values are [default: going by the column's name]
    #[arg(long, value_name = "UNIT")]
    unit: Option<UnitName>,

    /// The values are a running total, and the load is how fast it rises
    #[arg(long)]
    counter: bool,

    /// The length of one step, from 1s to 1h [default: the distance between rows]
    #[arg(long, value_name = "DURATION", value_parser = step)]
    step: Option<i64>,

    /// Whether 01/02/2024 has the day or the month first
    #[arg(long, value_name = "ORDER")]
    date_order: Option<DateOrderName>,

    /// How timestamps are spelled, as a strftime pattern such as '%d.%m.%Y %H:%M'
    #[arg(long, value_name = "PATTERN", conflicts_with = "date_order")]
    time_format: Option<String>,

    /// The mark before a number's fraction
    #[arg(long, value_name = "MARK")]
    decimal: Option<DecimalName>,

    /// What separates cells: one character, or tab, or space
    #[arg(long, value_name = "CHARACTER", value_parser = delimiter)]
    delimiter: Option<u8>,

    /// What to make of one service's rows that share a timestamp
    #[arg(long, value_name = "HOW")]
    repeats: Option<RepeatsName>,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum UnitName {
    /// Requests in each step
    #[value(alias = "counts")]
    Count,
    /// Requests a second
    #[value(alias = "rps", alias = "rate")]
    PerSecond,
    /// Requests a minute
    #[value(alias = "rpm")]
    PerMinute,
    /// CPU cores
    Cores,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum DateOrderName {
    Dmy,
    Mdy,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
pub enum DecimalName {
    #[value(alias = ".")]
    Point,
    #[value(alias = ",")]
    Comma,
}

impl From<DecimalName> for Decimal {
    fn from(name: DecimalName) -> Self {
        match name {
            DecimalName::Point => Self::Point,
            DecimalName::Comma => Self::Comma,
        }
    }
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum RepeatsName {
    /// They are parts of the load, such as one row for each pod
    Sum,
    /// They are copies, as where two exports overlap
    Largest,
}

impl FileArgs {
    /// Reads `path`, or standard input if it is `-`.
    pub fn read(
        &self,
        path: &Path,
        calendar: &Calendar,
        progress: &dyn Fn(u64, Option<u64>),
    ) -> Result<Input, Failure> {
        let location = Location::named(path);
        file::read(location, &self.options(calendar), progress)
            .map_err(|cause| Failure::bad_input(format!("{location}: {cause}")))
    }

    /// What `--unit` says, which holds for a query's values too.
    pub fn unit(&self) -> Option<Unit> {
        self.unit.map(|name| match name {
            UnitName::Count => Unit::Count,
            UnitName::PerSecond => Unit::PerSecond,
            UnitName::PerMinute => Unit::PerMinute,
            UnitName::Cores => Unit::Cores,
        })
    }

    fn options(&self, calendar: &Calendar) -> Options {
        Options {
            calendar: calendar.clone(),
            time_column: self.time_column.clone(),
            value_columns: self.column.clone(),
            service_columns: self.service_column.clone(),
            services: self.service.clone(),
            unit: self.unit(),
            step: self.step,
            date_order: self.date_order.map(|name| match name {
                DateOrderName::Dmy => DateOrder::DayFirst,
                DateOrderName::Mdy => DateOrder::MonthFirst,
            }),
            time_format: self.time_format.clone(),
            decimal: self.decimal.map(Decimal::from),
            delimiter: self.delimiter,
            repeats: self.repeats.map(|name| match name {
                RepeatsName::Sum => Repeats::Sum,
                RepeatsName::Largest => Repeats::Largest,
            }),
            counter: self.counter,
        }
    }
}

fn step(text: &str) -> Result<i64, String> {
    let seconds = Some(duration(text)?).filter(|seconds| (1..=MAX_STEP).contains(seconds));
    seconds.ok_or_else(|| "it must be from 1s to 1h".to_owned())
}

pub fn delimiter(text: &str) -> Result<u8, &'static str> {
    match text.as_bytes() {
        b"tab" | b"\\t" => Ok(b'\t'),
        b"space" => Ok(b' '),
        &[character] if !b"\"\r\n".contains(&character) => Ok(character),
        _ => Err("give one ASCII character other than a quotation mark, or tab, or space"),
    }
}
