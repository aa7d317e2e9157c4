//! Results go to stdout or to files; warnings and errors to stderr.

mod file;
mod text;

use std::fmt::Display;
use std::io::{self, ErrorKind, Write};

use serde::Serialize;

pub use self::file::OutputFile;
pub use self::text::{Align, facts, paragraph, printable, table};
use crate::failure::Failure;

/// Goes up when a JSON field changes its meaning. New fields may appear at any time.
pub const JSON_VERSION: u32 = 1;

/// A reader that has closed the pipe has had all it wanted, so that is no failure.
pub fn print(text: &str) -> Result<(), Failure> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Failure::failed(format!("cannot print: {error}")))
        }
        _ => Ok(()),
    }
}

/// Prints an object, with a `version` field before its own.
pub fn print_json(result: &impl Serialize) -> Result<(), Failure> {
    #[derive(Serialize)]
    struct Versioned<T> {
        version: u32,
        #[serde(flatten)]
        result: T,
    }
    let text = serde_json::to_string_pretty(&Versioned { version: JSON_VERSION, result })
        .map_err(Failure::failed)?;
    print(&(text + "\n"))
}

pub fn warn(message: impl Display) {
    note("warning", message);
}

pub fn note(kind: &str, message: impl Display) {
    let lines: Vec<String> = message.to_string().lines().map(printable).collect();
    // There is nowhere left to say that stderr is broken.
    let _ = writeln!(io::stderr(), "{kind}: {}", lines.join("\n"));
}
