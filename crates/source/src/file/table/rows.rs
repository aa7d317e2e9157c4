//! Lines in, cells out.

use csv_core::{ReadFieldResult, ReaderBuilder};

use crate::file::text::{Line, Text};
use crate::file::{Error, limits};

/// A quoted cell may hold line breaks, but a stray quotation mark must not swallow the file.
const MAX_LINES_IN_A_ROW: usize = 20;

#[derive(Default)]
pub struct Row {
    pub line: u64,
    text: String,
    ends: Vec<usize>,
}

impl Row {
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    /// Roughly how long its line was.
    pub fn bytes(&self) -> usize {
        self.text.len() + self.len()
    }

    /// Without the spaces around it. Cells past the end are empty.
    pub fn cell(&self, column: usize) -> &str {
        let Some(&end) = self.ends.get(column) else { return "" };
        let start = column.checked_sub(1).map_or(0, |before| self.ends[before]);
        let cell = self.text.get(start..end).unwrap_or_default();
        cell.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\0' | '\u{feff}'))
    }

    pub fn cells(&self) -> impl DoubleEndedIterator<Item = &str> + ExactSizeIterator + Clone {
        (0..self.len()).map(|column| self.cell(column))
    }

    /// Cells up to the last that is not empty.
    pub fn width(&self) -> usize {
        self.cells().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
    }
}

pub struct Splitter {
    csv: csv_core::Reader,
    unquoted: Vec<u8>,
    line: Line,
}

impl Splitter {
    pub fn new(delimiter: u8) -> Self {
        let csv = ReaderBuilder::new().delimiter(delimiter).build();
        Self { csv, unquoted: Vec::new(), line: Line::default() }
    }

    /// Fills `row` with the next one, if there is one.
    pub fn next(&mut self, text: &mut Text<'_>, row: &mut Row) -> Result<bool, Error> {
        let mut line = std::mem::take(&mut self.line);
        if !text.next(&mut line)? {
            return Ok(false);
        }
        let mut lines = 1;
        while !self.split(&line, row) {
            let mut more = Line::default();
            if lines == MAX_LINES_IN_A_ROW || !text.next(&mut more)? {
                return Err(Error::UnclosedQuote { line: line.number });
            }
            line.text.extend([" ", &more.text]);
            lines += 1;
        }
        self.line = line;
        limits::check_services(row.len().saturating_sub(1))?;
        Ok(true)
    }

    /// Returns false if the line ends inside quotation marks.
    pub fn split(&mut self, line: &Line, row: &mut Row) -> bool {
        let mut rest = line.text.trim_end_matches(' ').as_bytes();
        self.unquoted.resize(rest.len() + 1, 0);
        row.line = line.number;
        row.ends.clear();
        let (mut written, mut starts_cell) = (0, true);
        let closed = loop {
            // This lets a quoted cell follow a space, and makes a run of spaces one separator.
            while let (true, [b' ', after @ ..]) = (starts_cell, rest) {
                rest = after;
            }
            let input = if rest.is_empty() { b"\n" } else { rest };
            let (result, read, wrote) = self.csv.read_field(input, &mut self.unquoted[written..]);
            written += wrote;
            starts_cell = matches!(result, ReadFieldResult::Field { .. });
            if starts_cell {
                row.ends.push(written);
            }
            if rest.is_empty() {
                break starts_cell;
            }
            rest = &rest[read..];
        };
        if !closed {
            self.csv.reset();
        }
        row.text.clear();
        row.text.push_str(str::from_utf8(&self.unquoted[..written]).unwrap_or_default());
        closed
    }
}
