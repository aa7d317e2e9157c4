//! `foresail trace fit` and `foresail trace generate`

mod fit;
mod generate;

use std::path::Path;

use foresail_series::Time;
use foresail_sim::mmpp::Mmpp;

use crate::failure::Failure;
use crate::input;

/// Monday 1 January 2024, when made-up traffic begins unless it is told otherwise.
pub const DEFAULT_START: Time = Time::from_unix(1_704_067_200);
const LARGEST_TEXT: u64 = 4 << 20;

#[derive(Debug, clap::Subcommand)]
pub enum TraceCommand {
    /// Fit a Markov-modulated Poisson process (MMPP) to a service's history
    Fit(Box<fit::FitArgs>),
    /// Write traffic of any length and volume from a fitted model, as CSV
    Generate(generate::GenerateArgs),
}

pub fn run(command: &TraceCommand) -> Result<(), Failure> {
    match command {
        TraceCommand::Fit(args) => fit::run(args),
        TraceCommand::Generate(args) => generate::run(args),
    }
}

pub fn read_model(path: &Path) -> Result<Mmpp, Failure> {
    serde_json::from_str(&read_text(path)?).map_err(|cause| {
        Failure::bad_input(format!("{} is not a usable model: {cause}", path.display()))
    })
}

/// A model or a scenario.
pub fn read_text(path: &Path) -> Result<String, Failure> {
    input::read_text(path, LARGEST_TEXT)
        .map_err(|cause| Failure::bad_input(format!("{}: {cause}", path.display())))
}
