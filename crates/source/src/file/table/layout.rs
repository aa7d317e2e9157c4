//! Finds a table's separator, and its header among titles and notes.

use super::number::Number;
use super::rows::{Row, Splitter};
use crate::file::Options;
use crate::file::names::Words;
use crate::file::text::Line;
use crate::file::time::Spelling;

/// On a tie the earlier wins: commas and spaces are the likeliest to be part of a cell.
const DELIMITERS: [u8; 5] = [b'\t', b';', b'|', b',', b' '];

pub fn describe(delimiter: u8) -> String {
    match delimiter {
        b',' => "CSV".to_owned(),
        b'\t' => "TSV".to_owned(),
        b' ' => "table separated by spaces".to_owned(),
        other => format!("table separated by {:?}", char::from(other)),
    }
}

/// The separator under which most lines look like rows of a history.
pub fn delimiter(head: &[Line], options: &Options) -> u8 {
    let declared = || match head.first()?.text.trim_matches('"').strip_prefix("sep=")?.as_bytes() {
        &[delimiter] => Some(delimiter),
        _ => None,
    };
    let score = |&delimiter: &u8| {
        let (mut splitter, mut row) = (Splitter::new(delimiter), Row::default());
        let (mut likeness, mut parted) = (0, 0);
        for line in head {
            splitter.split(line, &mut row);
            if row.len() >= 2 {
                parted += usize::from(delimiter != b' ');
                likeness += match (time_cell(&row, options), numbers(&row)) {
                    (Some(_), _) if is_data(&row, options) => 2,
                    (Some(_), _) | (None, 2..) => 1,
                    (None, _) => usize::from(names_time(&row, options) && delimiter != b' '),
                };
            }
        }
        (likeness, parted)
    };
    let found = || DELIMITERS.into_iter().rev().max_by_key(score);
    options.delimiter.or_else(declared).or_else(found).unwrap_or(b',')
}

/// Where things are among the first rows.
pub struct Layout {
    pub header: Option<usize>,
    /// A row such as `UTC,req/s` under the header.
    pub units: Option<usize>,
    pub first_data: usize,
}

impl Layout {
    pub fn of(head: &[Row], options: &Options) -> Self {
        let dated = |row: &Row| time_cell(row, options).is_some();
        let anchor = (head.iter().position(|row| is_data(row, options)))
            .or_else(|| head.iter().position(|row| row.len() >= 2 && dated(row)));
        let header = match anchor {
            Some(anchor) => {
                let above =
                    (0..anchor).rev().filter(|&at| head[at].len() >= 2 && !dated(&head[at]));
                // One name may stand for a date and a time that a space parts.
                let spans_table =
                    |&at: &usize| head[at].width() >= (head[anchor].width() - 1).max(2);
                let named = above.clone().take(3).find(|&at| names_time(&head[at], options));
                named.or_else(|| above.take(1).find(spans_table))
            }
            None => (head.iter().position(|row| row.len() >= 2 && names_time(row, options)))
                .or_else(|| (numbers(head.first()?) == 0).then_some(0)),
        };
        let Some(header) = header else {
            let first_data = anchor.and_then(|_| head.iter().position(dated)).unwrap_or(0);
            return Self { header, units: None, first_data };
        };
        let only_words = |row: &Row| !row.cells().any(|c| c.starts_with(|c: char| c.is_numeric()));
        let units = Some(header + 1).filter(|&at| {
            anchor.is_some_and(|anchor| at < anchor) && only_words(&head[at]) && !dated(&head[at])
        });
        Self { header: Some(header), units, first_data: units.unwrap_or(header) + 1 }
    }
}

fn time_cell(row: &Row, options: &Options) -> Option<usize> {
    let pattern = options.time_format.clone().map(Spelling::Pattern);
    let mut spellings = pattern.iter().chain(&Spelling::EVIDENT);
    spellings.find_map(|spelling| row.cells().position(|cell| spelling.read(cell).is_some()))
}

/// Counts no further than two.
fn numbers(row: &Row) -> usize {
    row.cells().filter_map(Number::parse).take(2).count()
}

fn is_data(row: &Row, options: &Options) -> bool {
    time_cell(row, options).is_some_and(|time| {
        row.cells().enumerate().any(|(at, cell)| at != time && Number::parse(cell).is_some())
    })
}

fn names_time(row: &Row, options: &Options) -> bool {
    let given = options.time_column.as_deref();
    row.cells().any(|cell| {
        given.is_some_and(|name| name.eq_ignore_ascii_case(cell) && name.parse::<usize>().is_err())
            || (cell.len() < 40 && Words::of(cell).is_time())
    })
}
