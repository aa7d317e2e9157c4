//! Reads load history from a file or from standard input.
//!
//! `text` turns bytes into lines. A `table` or an `export` turns those into `samples`, which
//! `assemble` sorts, gives a unit and lays on a grid. An `access_log` is counted instead.

mod access_log;
mod assemble;
mod counter;
mod error;
mod export;
mod grid;
mod limits;
pub mod load_test;
mod meaning;
mod names;
mod notes;
mod options;
mod outage;
mod samples;
mod table;
mod text;
mod time;

use std::fmt;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

pub use error::Error;
pub use options::{DateOrder, Decimal, Options, Repeats};
pub use table::measurements;

use self::notes::{Notes, printable};
use self::text::Text;
use crate::Input;

/// Where to read from.
#[derive(Clone, Copy, Debug)]
pub enum Location<'a> {
    Path(&'a Path),
    StandardInput,
}

impl<'a> Location<'a> {
    /// As on a command line, where `-` is standard input.
    pub fn named(path: &'a Path) -> Self {
        if path == "-" { Self::StandardInput } else { Self::Path(path) }
    }
}

impl fmt::Display for Location<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Path(path) => f.write_str(&printable(&path.to_string_lossy())),
            Self::StandardInput => f.write_str("standard input"),
        }
    }
}

/// Reads a table, a monitoring system's JSON export or an access log, whichever it finds.
///
/// `progress` is told the bytes read so far and, where that is known, how many there are.
pub fn read(
    location: Location<'_>,
    options: &Options,
    progress: &dyn Fn(u64, Option<u64>),
) -> Result<Input, Error> {
    let (bytes, total): (Box<dyn Read>, _) = match location {
        Location::StandardInput => (Box::new(io::stdin().lock()), None),
        Location::Path(path) => {
            let file = File::open(path)?;
            let metadata = file.metadata()?;
            (Box::new(file), metadata.is_file().then_some(metadata.len()))
        }
    };
    if total.is_some_and(|total| total > limits::MAX_BYTES) {
        return Err(Error::TooLarge);
    }
    let report = |done| progress(done, total);
    read_from(Metered { bytes, done: 0, report }, &location.to_string(), options)
}

/// Like [`read`], for bytes from anywhere. `origin` is what to call them.
pub fn read_from(bytes: impl Read, origin: &str, options: &Options) -> Result<Input, Error> {
    let mut notes = Notes::default();
    let mut text = Text::open(bytes)?;
    let traces = if text.is_json()? {
        let reading = export::read(&text.remainder()?, options, &mut notes)?;
        assemble::traces(reading, options, &mut notes)?
    } else if let Some(line) = text.head()?.iter().take(3).find(|line| line.text == "{") {
        return Err(Error::Json(format!("there is other text before line {}", line.number)));
    } else if access_log::recognises(text.head()?) {
        vec![access_log::read(&mut text, options, &mut notes)?]
    } else {
        let reading = table::read(&mut text, options, &mut notes)?;
        assemble::traces(reading, options, &mut notes)?
    };
    if let Some(encoding) = text.unusual_encoding() {
        notes.understand("encoding", encoding);
    }
    let Notes { understood, warnings } = notes;
    Ok(Input { origin: printable(origin), traces, understood, warnings })
}

struct Metered<R, F> {
    bytes: R,
    done: u64,
    report: F,
}

impl<R: Read, F: Fn(u64)> Read for Metered<R, F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.bytes.read(buffer)?;
        self.done += count as u64;
        (self.report)(self.done);
        Ok(count)
    }
}
