//! The Rust side of `run.py`. Tables come as Markdown, and timings for the peers as JSON.

mod arima;
mod bayesian;
mod speed;
mod tables;
mod trace;
mod walk;

use std::error::Error;
use std::path::Path;
use std::process::ExitCode;

use foresail_forecast::neural::Shape;
use trace::Trace;

const USAGE: &str =
    "usage: foresail-bench-training hpa-plus|madu|cost FOLDER [MODEL[,NAME=VALUE]...]...
       foresail-bench-training lstm|seq2seq TRACE UNITS AHEAD BATCH STEPS
       foresail-bench-training ar TRACE ORDER MINUTES";

fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    match run(&arguments.iter().map(String::as_str).collect::<Vec<_>>()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::from(2)
        }
    }
}

fn run(arguments: &[&str]) -> Result<(), Box<dyn Error>> {
    let count = |text: &str| text.parse::<std::num::NonZeroUsize>().map(usize::from);
    match *arguments {
        ["hpa-plus", folder, ref models @ ..] => tables::hpa_plus(&Trace::all_in(folder)?, models)?,
        ["madu", folder, ref models @ ..] => tables::madu(&Trace::all_in(folder)?, models)?,
        ["cost", folder, ref models @ ..] => tables::cost(&Trace::all_in(folder)?, models)?,
        [model @ ("lstm" | "seq2seq"), trace, units, ahead, batch, steps] => {
            let shape = Shape { units: count(units)?, past: 15, ahead: count(ahead)? };
            let trace = Trace::read(Path::new(trace))?;
            println!("{}", speed::train(model, &trace, shape, count(batch)?, count(steps)?)?);
        }
        ["ar", trace, order, minutes] => {
            let trace = Trace::read(Path::new(trace))?;
            println!("{}", speed::fit(&trace, count(order)?, count(minutes)?)?);
        }
        _ => return Err(USAGE.into()),
    }
    Ok(())
}
