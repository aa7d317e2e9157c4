//! The results of other load testers: Fortio's JSON, and Locust's statistics in CSV.

mod fortio;
mod locust;

use std::fs::File;
use std::io::{self, Read};

use foresail_series::Time;

use super::Location;
use super::text::Text;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tester {
    Fortio,
    Locust,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Results {
    pub tester: Tester,
    /// When it ended, if the file says.
    pub at: Option<Time>,
    pub runs: Vec<Run>,
    pub warnings: Vec<String>,
}

/// A time under one load. Rates are requests a second.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Run {
    /// `None` if requests were sent as fast as they were answered.
    pub asked: Option<f64>,
    pub answered: f64,
    pub latency_seconds: f64,
    /// The share of requests that failed.
    pub errors: f64,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    File(#[from] super::Error),
    #[error("it is no result of `fortio load -json`: {0}")]
    NotFortio(String),
    #[error(
        "it is neither Fortio's JSON, nor a _stats_history.csv or _stats.csv of `locust --csv`; \
         it begins with {0}"
    )]
    Unknown(String),
    #[error("it has no column {0}")]
    NoColumn(String),
    #[error("{cell} is no value of the column {column}")]
    NotANumber { cell: String, column: String },
    #[error("it has no latency at p{0} or above; give a lower --percentile")]
    NoPercentile(f64),
    #[error("it holds no finished request; of Locust's rows, only those named Aggregated count")]
    NoRequests,
}

/// Latencies are those at `percentile`, or at the next higher one that the file has.
pub fn read(location: Location<'_>, percentile: f64) -> Result<Results, Error> {
    let bytes: Box<dyn Read> = match location {
        Location::StandardInput => Box::new(io::stdin().lock()),
        Location::Path(path) => Box::new(File::open(path).map_err(super::Error::from)?),
    };
    read_from(bytes, percentile)
}

pub fn read_from(bytes: impl Read, percentile: f64) -> Result<Results, Error> {
    let mut text = Text::open(bytes)?;
    let results = match text.is_json()? {
        true => fortio::read(&text.remainder()?, percentile)?,
        false => locust::read(&mut text, percentile)?,
    };
    if results.runs.is_empty() { Err(Error::NoRequests) } else { Ok(results) }
}
