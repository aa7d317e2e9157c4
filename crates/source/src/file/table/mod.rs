//! CSV and its relatives. The first rows show the layout, and the rest are streamed.

mod columns;
mod layout;
pub mod measurements;
pub(super) mod number;
pub(super) mod rows;
mod services;

use self::columns::Columns;
use self::layout::Layout;
use self::number::{Number, Numbers};
use self::rows::{Row, Splitter};
use self::services::Services;
use super::meaning::Meaning;
use super::notes::{Notes, Tally, counted, on_line, quoted};
use super::samples::{Reading, Unknowns};
use super::text::Text;
use super::time::Clock;
use super::{Error, Options, limits};

const HEAD_ROWS: usize = 1000;
const HEAD_BYTES: usize = 2 * limits::MIB;
/// So many rows with no timestamp may be a footer. More, and over a tenth of all, are misread.
const FOOTER_ROWS: usize = 10;

pub fn read(text: &mut Text<'_>, options: &Options, notes: &mut Notes) -> Result<Reading, Error> {
    let first_lines = text.head()?;
    let delimiter = layout::delimiter(first_lines, options);
    let no_time_column =
        Error::NoTimeColumn { line: first_lines[0].number, text: quoted(&first_lines[0].text) };
    let mut splitter = Splitter::new(delimiter);
    let (mut head, mut row, mut bytes) = (Vec::new(), Row::default(), 0);
    while head.len() < HEAD_ROWS && bytes < HEAD_BYTES && splitter.next(text, &mut row)? {
        bytes += row.bytes();
        head.push(std::mem::take(&mut row));
    }
    let layout = Layout::of(&head, options);
    let (header, first_rows) = (layout.header.map(|at| &head[at]), &head[layout.first_data..]);
    let columns = Columns::of(header, first_rows, options)?.ok_or(no_time_column)?;

    let cells = first_rows.iter().flat_map(|row| columns.values.iter().map(|&at| row.cell(at)));
    let mut body = Body {
        header,
        columns: &columns,
        clock: Clock::new(columns.spelling.clone(), options),
        numbers: Numbers::new(options.decimal, delimiter, cells.clone()),
        services: Services::new(&columns, options),
        unknowns: Unknowns::new(options),
        skipped: Tally::default(),
        dated_rows: 0,
        values: 0,
    };
    first_rows.iter().try_for_each(|row| body.add(row))?;
    while splitter.next(text, &mut row)? {
        body.add(&row)?;
    }
    if body.skipped.count > FOOTER_ROWS.max(body.dated_rows / 10)
        || (body.dated_rows == 0 && body.skipped.count > 0)
    {
        return Err(body.unreadable_times());
    }

    let Body { mut clock, numbers, services, unknowns, skipped, dated_rows, .. } = body;
    let (samples, keys) = services.finish(&mut clock, notes)?;
    let heading = header.map_or("no header".into(), |row| format!("header on line {}", row.line));
    let (format, rows) = (layout::describe(delimiter), counted(dated_rows, "row"));
    notes.understand("format", format!("{format}, {heading}, {rows}"));
    columns.report(!keys.is_empty(), notes);
    clock.report(notes);
    numbers.report(notes);
    unknowns.report(notes);
    if let Some(rows) = skipped.spell("row") {
        notes.warn(format!("left out because no timestamp could be read: {rows}"));
    }

    let suffix = cells.take(HEAD_ROWS).filter_map(Number::parse).find(|n| !n.unit.is_empty());
    let units =
        layout.units.iter().flat_map(|&row| columns.values.iter().map(move |&at| (row, at)));
    let units: Vec<_> = units.map(|(row, at)| head[row].cell(at)).collect();
    let meaning = Meaning::of(suffix.map(|number| number.unit).as_slice())
        .or(Meaning::of(&units))
        .or(Meaning::of(&columns.names_of(&columns.values)))
        .or(Meaning::of(&keys));
    Ok(Reading { samples, meaning })
}

/// The rows below the header, as they are read.
struct Body<'a> {
    header: Option<&'a Row>,
    columns: &'a Columns,
    clock: Clock<'a>,
    numbers: Numbers,
    services: Services<'a>,
    unknowns: Unknowns,
    skipped: Tally,
    dated_rows: usize,
    values: usize,
}

impl Body<'_> {
    fn add(&mut self, row: &Row) -> Result<(), Error> {
        let (columns, line) = (self.columns, row.line);
        let stamp = match columns.time_of_day {
            Some(at) => self.clock.read(&[row.cell(columns.time), row.cell(at)].join(" "), line)?,
            None => self.clock.read(row.cell(columns.time), line)?,
        };
        let Some(stamp) = stamp else { return self.skip(row) };
        self.dated_rows += 1;
        let expected = columns.names.len();
        // An unquoted 12,5 or 1,234 would otherwise lose its second half without a word.
        if row.len() > expected && row.width() > expected {
            return Err(Error::ExtraCells { line, found: row.width(), expected });
        }
        let Some(group) = self.services.group(row)? else { return Ok(()) };
        self.values += columns.values.len();
        limits::check_values(self.values)?;
        group.stamps.push(stamp);
        for (&at, values) in columns.values.iter().zip(&mut group.values) {
            let cell = row.cell(at);
            let value = self.numbers.read(cell, line)?;
            values.push(self.unknowns.screen(value, || on_line(cell, line)));
        }
        Ok(())
    }

    fn skip(&mut self, row: &Row) -> Result<(), Error> {
        // Files that were joined with cat repeat their header.
        if let Some(header) = self.header {
            let time_name = header.cell(self.columns.time);
            if row.cells().eq(header.cells()) {
                return Ok(());
            }
            let names_time = !time_name.is_empty() && row.cells().any(|cell| cell == time_name);
            if names_time && row.width() > 1 && self.dated_rows > 0 {
                return Err(Error::SecondTable { line: row.line });
            }
        }
        let mut cells = [row.cell(self.columns.time)].into_iter().chain(row.cells());
        let Some(shown) = cells.find(|cell| !cell.is_empty()) else { return Ok(()) };
        self.skipped.add(|| on_line(shown, row.line));
        let hopeless = self.skipped.count > self.dated_rows + HEAD_ROWS;
        if hopeless { Err(self.unreadable_times()) } else { Ok(()) }
    }

    fn unreadable_times(&self) -> Error {
        Error::UnreadableTimes { rows: self.skipped.spell("row").unwrap_or_default() }
    }
}
