//! Runs the papers' experiments in simulation, and prints the tables of docs/papers.md.

mod comparison;
mod data;
mod default_policy;
mod hpa_plus;
mod madu;
mod p_hpa;

use std::process::ExitCode;

use foresail_bench_sections::{Result, Section, choose, print};

use crate::data::Data;

const SECTIONS: [Section<Data>; 6] = [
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
    print(&sections, &data)
}

fn arguments() -> Option<(Data, Vec<Section<Data>>)> {
    let (mut folder, mut words) = (std::env::var_os("FORESAIL_DATA"), Vec::new());
    let mut arguments = std::env::args_os().skip(1);
    while let Some(argument) = arguments.next() {
        if argument == "--data" {
            folder = Some(arguments.next()?);
        } else {
            words.push(argument);
        }
    }
    Some((Data(folder.map(Into::into)), choose(&SECTIONS, words)?))
}
