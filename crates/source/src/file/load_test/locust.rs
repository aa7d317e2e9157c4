//! What `locust --csv` writes: a history with a row each second, and totals of the whole run.

use foresail_series::{Time, usable};

use super::{Error, Results, Run, Tester};
use crate::file::notes::{on_line, quoted};
use crate::file::table::number::{Numbers, is_missing};
use crate::file::table::rows::{Row, Splitter};
use crate::file::text::Text;
use crate::file::{self, limits};

const DELIMITERS: [u8; 4] = [b',', b';', b'\t', b'|'];
const RATE: &str = "Requests/s";
/// The history's percentiles are over this many seconds, so no run is shorter.
const WINDOW: f64 = 10.0;

/// One row of the history.
#[derive(Clone, Copy)]
struct Moment {
    time: f64,
    users: f64,
    requests: f64,
    failures: f64,
    milliseconds: Option<f64>,
}

struct Table {
    header: Row,
    numbers: Numbers,
}

pub(super) fn read(text: &mut Text<'_>, percentile: f64) -> Result<Results, Error> {
    let head = text.head()?;
    let header_with = |delimiter| {
        head.iter().find_map(|line| {
            let mut row = Row::default();
            Splitter::new(delimiter).split(line, &mut row);
            let is_header = row.cells().any(|cell| cell.eq_ignore_ascii_case(RATE));
            is_header.then_some((delimiter, row))
        })
    };
    let found = DELIMITERS.into_iter().find_map(header_with);
    let (delimiter, header) = found.ok_or_else(|| Error::Unknown(quoted(&head[0].text)))?;
    let mut table = Table { header, numbers: Numbers::new(None, delimiter, [].into_iter()) };
    let mut warnings = Vec::new();
    let (found, latency) = table.percentile(percentile).ok_or(Error::NoPercentile(percentile))?;
    if found != percentile {
        warnings.push(format!("it has no p{percentile}, so p{found} is used"));
    }
    let (name, is_history) = (table.column("Name")?, table.column("Timestamp").is_ok());
    let (mut moments, mut runs) = (Vec::new(), Vec::new());
    let (mut splitter, mut row) = (Splitter::new(delimiter), Row::default());
    while splitter.next(text, &mut row)? {
        if !row.cell(name).eq_ignore_ascii_case("Aggregated") {
            continue;
        }
        let (line, found, expected) = (row.line, row.width(), table.header.width());
        if found > expected {
            return Err(file::Error::ExtraCells { line, found, expected }.into());
        }
        // The row of totals has no type, which may have been moved to the end.
        if found < expected - usize::from(table.column("Type").is_ok_and(|at| at + 1 == expected)) {
            warnings.push(format!("line {line} is cut short, and left out"));
            continue;
        }
        let milliseconds = table.value(&row, latency)?;
        if is_history {
            moments.push(table.moment(&row, milliseconds)?);
        } else {
            runs.extend(table.totals(&row, milliseconds)?);
        }
        limits::check_values(moments.len() + runs.len() + warnings.len())?;
    }
    warnings.truncate(3);
    moments.sort_by(|a, b| a.time.total_cmp(&b.time));
    runs.extend(stages(&moments).filter_map(run_of));
    let at = moments.last().and_then(|last| jiff::Timestamp::from_second(last.time as i64).ok());
    Ok(Results { tester: Tester::Locust, at: at.map(Time::from), runs, warnings })
}

impl Table {
    fn column(&self, name: &str) -> Result<usize, Error> {
        let found = self.header.cells().position(|cell| cell.eq_ignore_ascii_case(name));
        found.ok_or_else(|| Error::NoColumn(quoted(name)))
    }

    /// The lowest that is at least the one `wanted`, and its column.
    fn percentile(&self, wanted: f64) -> Option<(f64, usize)> {
        let level = |cell: &str| cell.strip_suffix('%')?.trim().replace(',', ".").parse().ok();
        let levels =
            self.header.cells().enumerate().filter_map(|(at, cell)| Some((level(cell)?, at)));
        levels.filter(|&(level, _)| level >= wanted).min_by(|a: &(f64, _), b| a.0.total_cmp(&b.0))
    }

    /// `None` where Locust had nothing to say yet.
    fn value(&mut self, row: &Row, column: usize) -> Result<Option<f64>, Error> {
        match row.cell(column) {
            cell if is_missing(cell) => Ok(None),
            cell => usable(self.numbers.read(cell, row.line)?)
                .map(Some)
                .ok_or_else(|| self.not_a_number(row, column)),
        }
    }

    fn number(&mut self, row: &Row, name: &str) -> Result<f64, Error> {
        let column = self.column(name)?;
        self.value(row, column)?.ok_or_else(|| self.not_a_number(row, column))
    }

    fn not_a_number(&self, row: &Row, column: usize) -> Error {
        let cell = on_line(row.cell(column), row.line);
        Error::NotANumber { cell, column: quoted(self.header.cell(column)) }
    }

    fn moment(&mut self, row: &Row, milliseconds: Option<f64>) -> Result<Moment, Error> {
        // It is not used, but its decimals show how the file writes numbers.
        self.value(row, self.column(RATE)?)?;
        Ok(Moment {
            time: self.number(row, "Timestamp")?,
            users: self.number(row, "User Count")?,
            requests: self.number(row, "Total Request Count")?,
            failures: self.number(row, "Total Failure Count")?,
            milliseconds,
        })
    }

    fn totals(&mut self, row: &Row, milliseconds: Option<f64>) -> Result<Option<Run>, Error> {
        let answered = self.number(row, RATE)?;
        let errors = self.number(row, "Failure Count")? / self.number(row, "Request Count")?;
        Ok(run(answered, milliseconds, errors))
    }
}

/// A stage ends where the count of users changes, once it is long enough.
fn stages(moments: &[Moment]) -> impl Iterator<Item = &[Moment]> {
    // With --reset-stats the totals start again, and after the test there are no users.
    let tests =
        moments.chunk_by(|a, b| a.requests <= b.requests && (a.users > 0.0) == (b.users > 0.0));
    tests.filter(|test| test[0].users > 0.0).flat_map(|mut rest| {
        std::iter::from_fn(move || {
            let start = rest.first()?.time;
            let ends =
                |pair: &[Moment]| pair[0].time - start >= WINDOW && pair[0].users != pair[1].users;
            rest.split_off(..rest.windows(2).position(ends).map_or(rest.len(), |last| last + 1))
        })
    })
}

/// Of a long stage only the second half counts, when the queue has settled.
fn run_of(stage: &[Moment]) -> Option<Run> {
    let (first, last) = (stage.first()?, stage.last()?);
    let from = f64::midpoint(first.time, last.time).min(last.time - WINDOW);
    let settled = &stage[stage.partition_point(|moment| moment.time < from)..];
    let first = settled.first().filter(|first| last.time - first.time >= WINDOW / 2.0)?;
    // A row's percentile looks back over the window.
    let is_own = |moment: &&Moment| moment.time >= (first.time + WINDOW).min(last.time);
    let mut latencies: Vec<f64> =
        settled.iter().filter(is_own).filter_map(|moment| moment.milliseconds).collect();
    latencies.sort_by(f64::total_cmp);
    let requests = last.requests - first.requests;
    let errors = (last.failures - first.failures) / requests;
    run(requests / (last.time - first.time), latencies.get(latencies.len() / 2).copied(), errors)
}

fn run(answered: f64, milliseconds: Option<f64>, errors: f64) -> Option<Run> {
    let (latency_seconds, errors) = (milliseconds? / 1e3, usable(errors)?.min(1.0));
    (answered > 0.0).then_some(Run { asked: None, answered, latency_seconds, errors })
}
