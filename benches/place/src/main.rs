//! Prints the tables of docs/classify.md and docs/placement.md.

mod accuracy;
mod axes;
mod baselines;
mod choice;
mod colocated;
mod exhaustive;
mod matrix;
mod scenarios;
mod speed;
mod tables;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use cpu_time::ProcessTime;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;
/// Takes the folder of matrices, and returns Markdown.
type Section = fn(&Path) -> Result<String>;

const SECTIONS: [(&str, Section); 11] = [
    ("scout", accuracy::scout),
    ("pitot", accuracy::pitot),
    ("axes", axes::run),
    ("choice", choice::run),
    ("colocated", colocated::run),
    ("exhaustive", exhaustive::run),
    ("speed", speed::run),
    ("batch", scenarios::batch),
    ("services", scenarios::services),
    ("large", scenarios::large),
    ("detection", scenarios::detection),
];

fn main() -> ExitCode {
    let Some((matrices, sections)) = arguments() else {
        let names = SECTIONS.map(|(name, _)| name).join(", ");
        eprintln!("usage: FORESAIL_DATA=FOLDER foresail-bench-place [SECTION]...");
        eprintln!("The sections default to all: {names}.");
        return ExitCode::from(2);
    };
    for (name, section) in sections {
        let started = ProcessTime::now();
        let printed = section(&matrices)
            .and_then(|tables| Ok(writeln!(std::io::stdout(), "## {name}\n\n{tables}")?));
        if let Err(cause) = printed {
            eprintln!("error: {name}: {cause}");
            return ExitCode::FAILURE;
        }
        eprintln!("{name}: {:.0} s of CPU", started.elapsed().as_secs_f64());
    }
    ExitCode::SUCCESS
}

fn arguments() -> Option<(PathBuf, Vec<(&'static str, Section)>)> {
    let matrices = Path::new(&std::env::var_os("FORESAIL_DATA")?).join("matrices");
    let named =
        std::env::args_os().skip(1).map(|word| SECTIONS.into_iter().find(|it| word == it.0));
    let named: Vec<_> = named.collect::<Option<_>>()?;
    Some((matrices, if named.is_empty() { SECTIONS.into() } else { named }))
}
