//! A scenario of the kind `Cluster`.

mod schema;
mod terminal;

use std::path::Path;

use foresail_sim::cluster::{Outcome, Policy};
use serde::Serialize;

use super::SimulateArgs;
use super::schema::choose;
use crate::failure::Failure;
use crate::output::{self, OutputFile};
use crate::progress::Progress;

#[derive(Serialize)]
struct Report<'a> {
    duration_seconds: i64,
    warm_up_seconds: i64,
    seed: u64,
    synthetic: bool,
    /// The first is the baseline: reservations.
    runs: &'a [Outcome],
}

pub fn run(args: &SimulateArgs, text: &str) -> Result<(), Failure> {
    let named = args.policies(|name| choose(name, &Policy::ALL, Policy::name))?;
    let usual = [Policy::Kubernetes, Policy::Foresail];
    let others = if named.is_empty() { &usual[..] } else { &named };
    let policies =
        Policy::ALL.into_iter().filter(|it| *it == Policy::Reservations || others.contains(it));
    let policies: Vec<Policy> = policies.collect();

    let refuse =
        |cause: String| Failure::bad_input(format!("{}: {cause}", args.scenario.display()));
    let folder = args.scenario.parent().unwrap_or(Path::new(""));
    let (mut scenario, files) = schema::read(text, folder).map_err(refuse)?;
    scenario.seed = args.seed.unwrap_or(scenario.seed);
    let in_use: Vec<&Path> = files.iter().chain([&args.scenario]).map(AsRef::as_ref).collect();
    let page = args.report.as_ref().map(|path| OutputFile::claim(path, &in_use)).transpose()?;
    let runs = {
        let progress = Progress::new("simulating");
        let runs = policies.iter().enumerate().map(|(index, &policy)| {
            scenario
                .run(policy, &|done| progress.share((index as f64 + done) / policies.len() as f64))
        });
        runs.collect::<Result<Vec<_>, _>>().map_err(|cause| refuse(cause.to_string()))?
    };
    if let Some(page) = page {
        let name = args.scenario.file_stem().unwrap_or_default().to_string_lossy();
        page.write(|to| {
            to.write_all(foresail_report::cluster_page(&name, &scenario, &runs).as_bytes())
        })?;
    }
    let report = Report {
        duration_seconds: scenario.duration,
        warm_up_seconds: scenario.warm_up,
        seed: scenario.seed,
        synthetic: scenario.measurements.is_none(),
        runs: &runs,
    };
    if args.json { output::print_json(&report) } else { output::print(&terminal::render(&report)) }
}
