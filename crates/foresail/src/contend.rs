//! `foresail contend`

use std::ops::ControlFlow;
use std::path::PathBuf;

use clap::{Args, ValueEnum};
use foresail_probe::{Contender, Resource};
use serde_json::json;

use crate::failure::Failure;
use crate::{args, output};

const LONGEST: i64 = 3600;

#[derive(Args, Debug)]
pub struct ContendArgs {
    /// What to press on
    resource: Name,

    /// From 0.01 to 1: the share of the time, or for memory-capacity of --mebibytes
    #[arg(long, value_name = "SHARE", default_value = "1", value_parser = intensity)]
    intensity: f64,

    /// How long, up to an hour
    #[arg(long = "for", value_name = "TIME", default_value = "10s", value_parser = length)]
    seconds: i64,

    /// [default: one for each core that it may use]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=256))]
    threads: Option<u16>,

    /// The working set, or the files' size [default: 32 for cache, otherwise 256]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(2..))]
    mebibytes: Option<u16>,

    /// Where storage writes [default: the temporary folder]
    #[arg(long, value_name = "FOLDER")]
    folder: Option<PathBuf>,

    /// Print JSON at the end, in place of a line each second
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Name {
    Cpu,
    Cache,
    MemoryCapacity,
    MemoryBandwidth,
    Storage,
    Network,
}

fn intensity(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|share| (0.01..=1.0).contains(share))
        .ok_or("write a number from 0.01 to 1")
}

fn length(text: &str) -> Result<i64, String> {
    Some(args::duration(text)?)
        .filter(|it| (1..=LONGEST).contains(it))
        .ok_or("it must be from 1s to 1h".to_owned())
}

pub fn run(args: &ContendArgs) -> Result<(), Failure> {
    let resource = match args.resource {
        Name::Cpu => Resource::Cpu,
        Name::Cache => Resource::Cache,
        Name::MemoryCapacity => Resource::MemoryCapacity,
        Name::MemoryBandwidth => Resource::MemoryBandwidth,
        Name::Storage => Resource::Storage,
        Name::Network => Resource::Network,
    };
    if let Some(folder) = args.folder.as_ref().filter(|folder| !folder.is_dir()) {
        return Err(Failure::BadInput(format!("--folder: {} is not a folder", folder.display())));
    }
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let contender = Contender {
        resource,
        intensity: args.intensity,
        threads: args.threads.map_or(cores, usize::from),
        bytes: args
            .mebibytes
            .map_or(resource.usual_bytes(), |mebibytes| usize::from(mebibytes) << 20),
        folder: args.folder.clone().unwrap_or_else(std::env::temp_dir),
    };
    let mut paces = Vec::new();
    let ran = contender.run(|pace| {
        paces.push(pace.round());
        let is_printed =
            args.json || output::print(&format!("{pace:.0} operations a second\n")).is_ok();
        if is_printed && (paces.len() as i64) < args.seconds {
            ControlFlow::Continue(())
        } else {
            ControlFlow::Break(())
        }
    });
    ran.map_err(|cause| Failure::Failed(format!("the microbenchmark stopped: {cause}")))?;
    if args.json { output::print_json(&json!({"operations_per_second": paces})) } else { Ok(()) }
}
