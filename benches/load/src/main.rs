//! The stock HPA against Foresail, on real pods under real requests. See docs/real-load.md.

mod figures;
mod load;
mod monitoring;
mod race;
mod workloads;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use foresail_bench_sections::Result;

use crate::load::Load;

/// What service.yaml can serve: 20 ms of CPU a second, at 1 ms a request.
const POD_RATE: f64 = 20.0;
/// How long its queue of 100 takes to serve.
const LONGEST_WAIT: i64 = 5;
const STOCK_TARGET: u32 = 70;
const MAX_REPLICAS: u32 = 12;

#[derive(Parser)]
struct Args {
    /// Replay this trace's busiest half hour of its last day [default: an exponential ramp]
    trace: Option<PathBuf>,
    /// The foresail binary
    #[arg(long)]
    foresail: PathBuf,
    /// An image of foresail-sample
    #[arg(long)]
    image: String,
    #[arg(long, default_value_t = 3)]
    repeats: u64,
    /// Run Foresail in Direct mode, with no HPA
    #[arg(long, conflicts_with = "safety_target")]
    direct: bool,
    /// The target of the HPA that runs over Foresail's floor
    #[arg(long, default_value_t = 80)]
    safety_target: u32,
    #[arg(long, default_value = "Normal")]
    risk: String,
    /// Write each service's load, pods and longest waits in each tick to this CSV file
    #[arg(long)]
    timeline: Option<PathBuf>,
}

async fn run(args: &Args) -> Result<()> {
    let load = args.trace.as_deref().map_or(Ok(Load::ramp()), Load::busiest_stretch)?;
    let runs = tokio::select! {
        runs = race::run(args, &load) => runs?,
        _ = tokio::signal::ctrl_c() => return Err("interrupted".into()),
    };
    if let Some(path) = &args.timeline {
        std::fs::write(path, figures::timeline(&load, &runs)?)?;
    }
    println!("{}", figures::tables(&load, &runs)?);
    Ok(())
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let ended = run(&Args::parse()).await.inspect_err(|cause| eprintln!("error: {cause}"));
    if ended.is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
