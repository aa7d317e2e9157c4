//! Runs the named sections of a benchmark, and writes their tables.

pub mod tables;

use std::ffi::OsString;
use std::io::Write;
use std::process::ExitCode;

use cpu_time::ProcessTime;

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;
/// A name, and what makes its Markdown from the benchmark's data.
pub type Section<Data> = (&'static str, fn(&Data) -> Result<String>);

/// The sections that `words` name, or all if there are no words. `None` if one is unknown.
pub fn choose<Data: ?Sized>(
    all: &[Section<Data>],
    words: impl IntoIterator<Item = OsString>,
) -> Option<Vec<Section<Data>>> {
    let find = |word: OsString| all.iter().copied().find(|&(name, _)| word == name);
    let named: Vec<_> = words.into_iter().map(find).collect::<Option<_>>()?;
    Some(if named.is_empty() { all.to_vec() } else { named })
}

/// Prints each section, and its CPU time on stderr. Stops at the first that fails.
pub fn print<Data: ?Sized>(sections: &[Section<Data>], data: &Data) -> ExitCode {
    for (name, section) in sections {
        let started = ProcessTime::now();
        let printed = section(data)
            .and_then(|tables| Ok(writeln!(std::io::stdout(), "## {name}\n\n{tables}")?));
        if let Err(cause) = printed {
            eprintln!("error: {name}: {cause}");
            return ExitCode::FAILURE;
        }
        eprintln!("{name}: {:.0} s of CPU", started.elapsed().as_secs_f64());
    }
    ExitCode::SUCCESS
}
