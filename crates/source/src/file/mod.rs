//! Reads load history from a file or from standard input.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use flate2::read::MultiGzDecoder;
use foresail_series::{Calendar, Series, SeriesError, Time, Unit};

use crate::{Input, Trace};

/// Where to read from.
#[derive(Clone, Copy, Debug)]
pub enum Location<'a> {
    Path(&'a Path),
    StandardInput,
}

/// What the user has said about a file.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub calendar: Calendar,
    pub services: Vec<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot read the file: {0}")]
    Io(#[from] io::Error),
    #[error("{0}")]
    Csv(#[from] csv::Error),
    #[error("{0}")]
    Time(#[from] jiff::Error),
    #[error("{0}")]
    Series(#[from] SeriesError),
    #[error("the file has no such service")]
    NoService,
}

/// Reads a CSV file whose first column is the time and whose others are counts.
pub fn read(
    location: Location<'_>,
    options: &Options,
    progress: &dyn Fn(u64, Option<u64>),
) -> Result<Input, Error> {
    let mut bytes = Vec::new();
    let origin = match location {
        Location::Path(path) => {
            File::open(path)?.read_to_end(&mut bytes)?;
            path.display().to_string()
        }
        Location::StandardInput => {
            io::stdin().read_to_end(&mut bytes)?;
            "standard input".to_owned()
        }
    };
    progress(bytes.len() as u64, Some(bytes.len() as u64));
    let text: Box<dyn Read> = if bytes.starts_with(&[0x1f, 0x8b]) {
        Box::new(MultiGzDecoder::new(&bytes[..]))
    } else {
        Box::new(&bytes[..])
    };
    let mut reader = csv::Reader::from_reader(text);
    let header = reader.headers()?.clone();
    let rows = reader.records().collect::<Result<Vec<_>, _>>()?;
    let times = rows.iter().map(|row| row[0].parse()).collect::<Result<Vec<Time>, _>>()?;
    let step = times.windows(2).map(|t| t[1] - t[0]).filter(|&d| d > 0).min().unwrap_or(60);
    let start = times.iter().min().copied().unwrap_or_default();
    let points = times.iter().max().map_or(0, |&last| ((last - start) / step) as usize + 1);
    Series::check_size(step, points)?;
    let mut traces = Vec::new();
    for (column, name) in header.iter().enumerate().skip(1) {
        if !options.services.is_empty() && !options.services.iter().any(|wanted| wanted == name) {
            continue;
        }
        let mut values = vec![f64::NAN; points];
        for (row, &time) in rows.iter().zip(&times) {
            values[((time - start) / step) as usize] = row[column].parse().unwrap_or(f64::NAN);
        }
        let series = Series::new(start, step, Unit::Count, values)?;
        traces.push(Trace { name: name.to_owned(), series });
    }
    if traces.is_empty() {
        return Err(Error::NoService);
    }
    Ok(Input { origin, traces, understood: vec![("format", "CSV".into())], warnings: Vec::new() })
}
