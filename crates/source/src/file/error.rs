use std::io;

use foresail_series::{SeriesError, Time, spell_duration};

use super::limits::{
    MAX_BLANK_LINES, MAX_BYTES, MAX_JSON_BYTES, MAX_LINE_BYTES, MAX_SERVICES, MAX_VALUES, MIB,
};

/// Why a file was refused, and what would mend it. Text from the file is quoted and escaped.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot be read: {0}")]
    Io(#[from] io::Error),
    #[error("the file is empty")]
    Empty,
    #[error("this is {0}; give the history as CSV, plain or gzipped")]
    Binary(&'static str),

    #[error("the file is larger than the limit of {} GiB", MAX_BYTES >> 30)]
    TooLarge,
    #[error("the JSON is larger than the limit of {} MiB; export CSV", MAX_JSON_BYTES / MIB)]
    JsonTooLarge,
    #[error("line {line} is longer than the limit of {} MiB", MAX_LINE_BYTES / MIB)]
    LineTooLong { line: u64 },
    #[error("the file has more than the limit of {MAX_BLANK_LINES} blank lines")]
    TooManyBlankLines,
    #[error("the file has more than the limit of {MAX_SERVICES} columns or services")]
    TooManyServices,
    #[error(
        "the history has more than the limit of {MAX_VALUES} values; \
         choose services with --service, or export a shorter period"
    )]
    TooManyValues,
    #[error(
        "{values} values would be spread over {steps} steps, nearly all empty, from {first} to \
         {last}; mend the stray timestamps, or give a longer --step or the right --time-format"
    )]
    MostlyEmpty { values: usize, steps: usize, first: Time, last: Time },
    #[error("{cause}: its rows run from {first} to {last}")]
    Extent { cause: SeriesError, first: Time, last: Time },
    #[error(transparent)]
    Series(#[from] SeriesError),

    #[error("line {line} opens a quotation mark that is never closed")]
    UnclosedQuote { line: u64 },
    #[error(
        "line {line} has {found} cells, but the table has {expected} columns; \
         put quotation marks around values that contain the separator, or give --delimiter"
    )]
    ExtraCells { line: u64, found: usize, expected: usize },
    #[error("line {line} starts another table with other columns; give one table in a file")]
    SecondTable { line: u64 },
    #[error(
        "found no column of timestamps; line {line} is {text}. \
         Name it with --time-column, and if need be give --time-format or --delimiter"
    )]
    NoTimeColumn { line: u64, text: String },
    #[error("found no column of numbers among {columns}; name one with --column")]
    NoValueColumn { columns: String },
    #[error("{flag}: there is no column {name}; the columns are {found}")]
    NoSuchColumn { flag: &'static str, name: String, found: String },
    #[error("--service: there is no service {name}; the file has {found}")]
    NoSuchService { name: String, found: String },

    #[error(
        "cannot read the timestamp in {rows}; spell it out with --time-format, \
         such as '%d.%m.%Y %H:%M', or name another --time-column"
    )]
    UnreadableTimes { rows: String },
    #[error("cannot read {lines} as an access log in common or combined format")]
    UnreadableLog { lines: String },
    #[error("{date} could be day or month first; give --date-order dmy or --date-order mdy")]
    AmbiguousDate { date: String },
    #[error("{date} has its day and month in another order than {other}")]
    MixedDateOrder { date: String, other: String },
    #[error(
        "the mark in {number} could begin a fraction or separate thousands; \
         give --decimal point or --decimal comma"
    )]
    AmbiguousNumber { number: String },
    #[error(
        "the rows are {} apart, from {first} to {last}; the step must be between 1 s and 1 h. \
         If the rows between them are missing, give --step",
        spell_duration(*.step)
    )]
    StepTooLong { step: i64, first: Time, last: Time },
    #[error("the rows keep to no regular step; give one to gather them into, such as --step 1m")]
    Irregular,
    #[error(
        "{name} only ever rises, so it looks like a raw counter; give --counter to read its \
         increase, or export sum(rate(…)) of it. If it really is the load, give --unit"
    )]
    RawCounter { name: String },

    #[error("cannot be read as JSON from Prometheus, CloudWatch or Datadog: {0}")]
    Json(String),
    #[error("the file holds an error, not a history: {message}")]
    ExportedError { message: String },
}
