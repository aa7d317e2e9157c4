//! Long tables of measurements: a workload, the columns that describe a configuration, and a value.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{self, Read};

use unicode_normalization::UnicodeNormalization;

use super::number::{Number, Numbers, is_missing};
use super::rows::{Row, Splitter};
use crate::file::notes::{Notes, Tally, listed, on_line, quoted};
use crate::file::text::{Line, Text};
use crate::file::{self, Decimal, Location, limits};

const WORKLOAD: &str = "workload";
const DELIMITERS: [u8; 5] = [b'\t', b';', b'|', b',', b' '];
const MAX_CELLS: usize = 5_000_000;
/// Columns that say how a run ended, and whether a yes in them is a failure.
const STATUS_COLUMNS: [(&str, bool); 5] = [
    ("completed", false),
    ("succeeded", false),
    ("success", false),
    ("ok", false),
    ("failed", true),
];
const FAILURES: [&str; 6] = ["failed", "fail", "error", "timeout", "oom", "oomkilled"];

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The column of measurements, if it is not the last.
    pub value_column: Option<String>,
    /// Columns to pass over, in a file that has them.
    pub ignored: Vec<String>,
    pub decimal: Option<Decimal>,
    pub delimiter: Option<u8>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Measurements {
    /// The names of the columns that describe a configuration.
    pub columns: Vec<String>,
    /// The name of what was measured.
    pub measure: String,
    pub runs: Vec<Run>,
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Run {
    pub workload: String,
    pub configuration: Vec<Cell>,
    pub reading: Reading,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Cell {
    pub text: String,
    pub number: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reading {
    Value(f64),
    Failed,
    /// The row only says that the configuration exists.
    NotRun,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    File(#[from] file::Error),
    #[error("this is {0}; give the measurements as CSV, plain or gzipped")]
    Binary(&'static str),
    #[error("found no header with a column named {WORKLOAD}; the file begins with {0}")]
    NoHeader(String),
    #[error(
        "the columns are {0}; a table needs {WORKLOAD}, at least one column that describes the \
         configuration, and the measurement"
    )]
    TooFewColumns(String),
    #[error("two columns are named {0}")]
    RepeatedColumn(String),
    #[error("line {line} has {found} cells, but the table has {expected} columns")]
    MissingCells { line: u64, found: usize, expected: usize },
    #[error(
        "{cell} is no measurement of {column}; write a number, `failed`, or nothing. \
         If the measurements are in another column, name it with --value"
    )]
    NotANumber { cell: String, column: String },
    #[error("{cell} does not say whether the run {column}; write true or false")]
    NotAStatus { cell: String, column: String },
    #[error("the table has more than the limit of {MAX_CELLS} cells")]
    TooManyCells,
}

pub fn read(location: Location<'_>, options: &Options) -> Result<Measurements, Error> {
    match location {
        Location::StandardInput => read_from(io::stdin().lock(), options),
        Location::Path(path) => read_from(File::open(path).map_err(file::Error::from)?, options),
    }
}

pub fn read_from(bytes: impl Read, options: &Options) -> Result<Measurements, Error> {
    let mut text = Text::open(bytes).map_err(|error| match error {
        file::Error::Binary(format) => Error::Binary(format),
        other => other.into(),
    })?;
    let head = text.head()?;
    let (delimiter, header) =
        find_header(head, options).ok_or_else(|| Error::NoHeader(quoted(&head[0].text)))?;
    let layout = Layout::of(&header, options)?;
    let mut notes = Notes::default();
    let rows = body(&mut text, delimiter, &header, &layout, &mut notes)?;

    // The measurements have the first say on the decimal mark, since a setting may be any text.
    let settings = rows.iter().flat_map(|row| layout.settings.iter().map(|&at| row.cell(at)));
    let cells = rows.iter().map(|row| row.cell(layout.value)).chain(settings);
    let mut numbers =
        Numbers::new(options.decimal, delimiter, cells.filter(|cell| cell.contains(['.', ','])));
    let runs = rows.iter().map(|row| layout.run(&header, row, &mut numbers));
    let runs = runs.collect::<Result<_, _>>()?;
    numbers.report(&mut notes);
    layout.settings.iter().for_each(|&at| warn_of_strays(header.cell(at), at, &rows, &mut notes));
    Ok(Measurements {
        columns: layout.settings.iter().map(|&at| header.cell(at).to_owned()).collect(),
        measure: header.cell(layout.value).to_owned(),
        runs,
        warnings: notes.warnings,
    })
}

/// Gives workloads and settings that differ only in case, Unicode form or a last full stop their
/// commonest spelling, and returns a warning if there were any. A setting must begin with a letter
/// for that, since `1M` is not `1m`.
pub fn unify_names<'a>(runs: impl IntoIterator<Item = &'a mut Run>) -> Option<String> {
    let mut groups: BTreeMap<(usize, String), Vec<&mut String>> = BTreeMap::new();
    for run in runs {
        let settings = run.configuration.iter_mut().map(|cell| &mut cell.text);
        for (column, name) in [&mut run.workload].into_iter().chain(settings).enumerate() {
            if column == 0 || name.starts_with(char::is_alphabetic) {
                let plain = match name.trim_end_matches('.') {
                    ascii if ascii.is_ascii() => ascii.to_ascii_lowercase(),
                    other => other.nfkc().collect::<String>().to_lowercase(),
                };
                groups.entry((column, plain)).or_default().push(name);
            }
        }
    }
    let mut twins = Tally::default();
    for mut names in groups.into_values() {
        names.sort();
        let spellings = names.chunk_by(|a, b| a == b);
        let usual = spellings.max_by_key(|same| same.len()).map(|same| same[0].clone())?;
        for name in names.into_iter().filter(|name| **name != usual) {
            twins.add(|| format!("{} as {}", quoted(name), quoted(&usual)));
            name.clone_from(&usual);
        }
    }
    Some(format!("spellings of one name are read alike: {}", twins.spell("cell")?))
}

fn names_workload(cell: &str) -> bool {
    cell.trim_start_matches(['#', ' ']).eq_ignore_ascii_case(WORKLOAD)
}

/// Spaces are tried last, so that a title with the word in it is not taken for the header.
fn find_header(head: &[Line], options: &Options) -> Option<(u8, Row)> {
    let delimiters = options.delimiter.as_ref().map_or(&DELIMITERS[..], std::slice::from_ref);
    delimiters.iter().find_map(|&delimiter| {
        let mut splitter = Splitter::new(delimiter);
        head.iter().find_map(|line| {
            let mut row = Row::default();
            splitter.split(line, &mut row);
            (row.width() >= 2 && row.cells().any(names_workload)).then_some((delimiter, row))
        })
    })
}

fn body(
    text: &mut Text<'_>,
    delimiter: u8,
    header: &Row,
    layout: &Layout,
    notes: &mut Notes,
) -> Result<Vec<Row>, Error> {
    let (mut splitter, mut row) = (Splitter::new(delimiter), Row::default());
    let (mut rows, mut remarks, mut cells) = (Vec::new(), Tally::default(), 0);
    let expected = header.width();
    while splitter.next(text, &mut row)? {
        let line = row.line;
        if line <= header.line || row.width() == 0 || row.cells().eq(header.cells()) {
            continue;
        }
        let undescribed = layout.settings.iter().all(|&at| row.cell(at).is_empty());
        let is_total = row.cell(layout.workload).eq_ignore_ascii_case("total");
        if row.width() == 1 || row.cell(0).starts_with('#') || undescribed || is_total {
            remarks.add(|| on_line(row.cell(0), line));
            continue;
        }
        if row.width() > expected {
            return Err(file::Error::ExtraCells { line, found: row.width(), expected }.into());
        }
        if row.len() < expected {
            return Err(Error::MissingCells { line, found: row.len(), expected });
        }
        cells += row.len().max(row.bytes() / 64);
        if cells > MAX_CELLS {
            return Err(Error::TooManyCells);
        }
        rows.push(std::mem::take(&mut row));
    }
    if let Some(rows) = remarks.spell("row") {
        notes.warn(format!("left out as remarks: {rows}"));
    }
    Ok(rows)
}

/// One word in a column of numbers makes names of them all, which spoils the estimates.
fn warn_of_strays(name: &str, column: usize, rows: &[Row], notes: &mut Notes) {
    let mut strays = Tally::default();
    for row in rows.iter().filter(|row| Number::parse(row.cell(column)).is_none()) {
        strays.add(|| on_line(row.cell(column), row.line));
    }
    if let Some(cells) = strays.spell("cell").filter(|_| 2 * strays.count < rows.len()) {
        notes.warn(format!(
            "{} is read as names and not as numbers, because of {cells}",
            quoted(name)
        ));
    }
}

/// Which column is which.
struct Layout {
    workload: usize,
    settings: Vec<usize>,
    value: usize,
    /// With whether a yes in it is a failure.
    status: Option<(usize, bool)>,
}

impl Layout {
    fn of(header: &Row, options: &Options) -> Result<Self, Error> {
        let is = |at: usize, name: &str| header.cell(at).eq_ignore_ascii_case(name);
        // A column with no name is a data frame's index.
        let mut rest: Vec<usize> = (0..header.width())
            .filter(|&at| !is(at, "") && !options.ignored.iter().any(|name| is(at, name)))
            .collect();
        let names: Vec<&str> = rest.iter().map(|&at| header.cell(at)).collect();
        let mut seen = BTreeSet::new();
        if let Some(name) = names.iter().find(|name| !seen.insert(name.to_lowercase())) {
            return Err(Error::RepeatedColumn(quoted(name)));
        }
        let mut take = |wanted: &dyn Fn(usize) -> bool| {
            rest.iter().rposition(|&at| wanted(at)).map(|index| rest.remove(index))
        };
        let too_few = || Error::TooFewColumns(listed(&names));
        let workload = take(&|at| names_workload(header.cell(at))).ok_or_else(too_few)?;
        let status = STATUS_COLUMNS
            .iter()
            .find_map(|&(name, yes_fails)| Some((take(&|at| is(at, name))?, yes_fails)));
        let value = match &options.value_column {
            Some(name) => take(&|at| is(at, name)).ok_or_else(|| file::Error::NoSuchColumn {
                flag: "--value",
                name: quoted(name),
                found: listed(&names),
            })?,
            None => take(&|_| true).ok_or_else(too_few)?,
        };
        if rest.is_empty() {
            return Err(too_few());
        }
        Ok(Self { workload, settings: rest, value, status })
    }

    fn run(&self, header: &Row, row: &Row, numbers: &mut Numbers) -> Result<Run, Error> {
        let reading = self.reading(header, row, numbers)?;
        let setting = |&at: &usize| {
            let text = limits::clipped(row.cell(at).trim());
            let number = Number::parse(text).map(|_| numbers.read(text, row.line)).transpose()?;
            let number = number.filter(|number| number.is_finite());
            let respelled = number.filter(|_| text.contains(',')).map(|number| number.to_string());
            Ok(Cell { text: respelled.unwrap_or_else(|| text.to_owned()), number })
        };
        Ok(Run {
            workload: limits::clipped(row.cell(self.workload).trim()).to_owned(),
            configuration: self.settings.iter().map(setting).collect::<Result<_, Error>>()?,
            reading,
        })
    }

    fn reading(&self, header: &Row, row: &Row, numbers: &mut Numbers) -> Result<Reading, Error> {
        if let Some((at, yes_fails)) = self.status {
            let yes = match row.cell(at).to_lowercase().as_str() {
                "" => !yes_fails,
                "true" | "yes" | "y" | "t" | "1" => true,
                "false" | "no" | "n" | "f" | "0" => false,
                _ => {
                    let (cell, column) = (on_line(row.cell(at), row.line), quoted(header.cell(at)));
                    return Err(Error::NotAStatus { cell, column });
                }
            };
            if yes == yes_fails {
                return Ok(Reading::Failed);
            }
        }
        let cell = row.cell(self.value);
        if FAILURES.iter().any(|word| word.eq_ignore_ascii_case(cell)) {
            return Ok(Reading::Failed);
        }
        if is_missing(cell) {
            return Ok(Reading::NotRun);
        }
        let value = numbers.read(cell, row.line)?;
        if value.is_finite() {
            return Ok(Reading::Value(value));
        }
        let (cell, column) = (on_line(cell, row.line), quoted(header.cell(self.value)));
        Err(Error::NotANumber { cell, column })
    }
}
