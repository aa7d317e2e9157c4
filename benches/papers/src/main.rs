//! Runs the papers' experiments in simulation, and prints the tables of docs/papers.md.

mod data;
mod default_policy;
mod hpa_plus;
mod madu;
mod p_hpa;
mod tables;

use std::io::Write;
use std::process::ExitCode;

use cpu_time::ProcessTime;

use crate::data::Data;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;
/// Returns Markdown.
type Section = fn(&Data) -> Result<String>;

const SECTIONS: [(&str, Section); 6] = [
    ("hpa-models", hpa_plus::hpa_models::run),
    ("forecasters", hpa_plus::forecasters::run),
    ("hpa-plus", hpa_plus::gains::run),
    ("default-policy", default_policy::run),
    ("p-hpa", p_hpa::run),
    ("madu", madu::run),
];

fn main() -> ExitCode {
    let Some((data, sections)) = arguments() else {
        let names = SECTIONS.map(|(name, _)| name).join(", ");
        eprintln!("usage: foresail-bench-papers [--data FOLDER] [SECTION]...");
        eprintln!("The folder defaults to FORESAIL_DATA, and the sections to all: {names}.");
        return ExitCode::from(2);
    };
    for (name, section) in sections {
        let started = ProcessTime::now();
        let printed = section(&data)
            .and_then(|tables| Ok(writeln!(std::io::stdout(), "## {name}\n\n{tables}")?));
        if let Err(cause) = printed {
            eprintln!("error: {name}: {cause}");
            return ExitCode::FAILURE;
        }
        eprintln!("{name}: {:.0} s of CPU", started.elapsed().as_secs_f64());
    }
    ExitCode::SUCCESS
}

fn arguments() -> Option<(Data, Vec<(&'static str, Section)>)> {
    let (mut folder, mut sections) = (std::env::var_os("FORESAIL_DATA"), Vec::new());
    let mut arguments = std::env::args_os().skip(1);
    while let Some(argument) = arguments.next() {
        if argument == "--data" {
            folder = Some(arguments.next()?);
        } else {
            sections.push(SECTIONS.into_iter().find(|&(name, _)| argument == name)?);
        }
    }
    Some((
        Data(folder.map(Into::into)),
        if sections.is_empty() { SECTIONS.into() } else { sections },
    ))
}
