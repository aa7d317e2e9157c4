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

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use foresail_bench_sections::{Result, Section, choose, print};

/// Each takes the folder of matrices.
const SECTIONS: [Section<Path>; 13] = [
    ("scout", accuracy::scout),
    ("pitot", accuracy::pitot),
    ("axes", axes::run),
    ("choice", choice::run),
    ("colocated", colocated::run),
    ("exhaustive", exhaustive::run),
    ("speed", speed::run),
    ("batch", scenarios::batch),
    ("services", scenarios::services),
    ("moderate", scenarios::moderate),
    ("high", scenarios::high),
    ("filled", scenarios::filled),
    ("detection", scenarios::detection),
];

fn main() -> ExitCode {
    let Some((matrices, sections)) = arguments() else {
        let names = SECTIONS.map(|(name, _)| name).join(", ");
        eprintln!("usage: FORESAIL_DATA=FOLDER foresail-bench-place [SECTION]...");
        eprintln!("The sections default to all: {names}.");
        return ExitCode::from(2);
    };
    print(&sections, &matrices)
}

fn arguments() -> Option<(PathBuf, Vec<Section<Path>>)> {
    let matrices = Path::new(&std::env::var_os("FORESAIL_DATA")?).join("matrices");
    Some((matrices, choose(&SECTIONS, std::env::args_os().skip(1))?))
}
