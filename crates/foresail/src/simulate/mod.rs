//! `foresail simulate`

mod cluster;
mod scenario;
mod schema;
mod terminal;

use std::path::PathBuf;

use foresail_sim::graph::{Outcome, Scenario};
use serde::Serialize;

use self::schema::{Kind, Scaler};
use crate::failure::Failure;
use crate::output;
use crate::progress::Progress;
use crate::trace::read_text;

#[derive(Debug, clap::Args)]
pub struct SimulateArgs {
    /// A call graph of services, or a cluster of servers and workloads
    #[arg(value_name = "SCENARIO.yaml")]
    scenario: PathBuf,

    /// Run everything under this policy (repeatable, or comma-separated). For a call graph: hpa,
    /// foresail, hpa-plus, p-hpa, madu, elascale or rl. For a cluster: reservations, kubernetes, quasar
    /// or foresail
    #[arg(long = "policy", value_name = "POLICY", value_delimiter = ',')]
    policies: Vec<String>,

    /// Write a cluster's heat maps and distances from target as one HTML page
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,

    /// Replace the scenario's seed
    #[arg(long, value_name = "N")]
    seed: Option<u64>,

    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Report {
    duration_seconds: i64,
    warm_up_seconds: i64,
    seed: u64,
    /// The first is the baseline: every service under its HPA alone.
    runs: Vec<Run>,
}

#[derive(Serialize)]
struct Run {
    name: &'static str,
    #[serde(flatten)]
    outcome: Outcome,
}

impl SimulateArgs {
    fn policies<T>(&self, parse: impl Fn(&str) -> Result<T, String>) -> Result<Vec<T>, Failure> {
        let policy = |name: &String| {
            parse(name).map_err(|cause| Failure::bad_input(format!("--policy {name:?}: {cause}")))
        };
        self.policies.iter().map(policy).collect()
    }
}

pub fn run(args: &SimulateArgs) -> Result<(), Failure> {
    let text = read_text(&args.scenario)?;
    let refuse = |cause: &str| Failure::bad_input(format!("{}: {cause}", args.scenario.display()));
    match schema::kind(&text).map_err(|cause| refuse(&cause))? {
        Kind::Cluster => cluster::run(args, &text),
        Kind::CallGraph if args.report.is_some() => {
            Err(refuse("--report is for a cluster, and this is a call graph"))
        }
        Kind::CallGraph => run_call_graph(args, &text),
    }
}

fn run_call_graph(args: &SimulateArgs, text: &str) -> Result<(), Failure> {
    let written = scenario::read(&args.scenario, text, args.seed)?;
    let mut scenarios = vec![under(&written, Scaler(None))];
    let others = args.policies(Scaler::parse)?.into_iter().map(|scaler| under(&written, scaler));
    for scenario in others.chain(args.policies.is_empty().then(|| written.clone())) {
        if scenarios.iter().all(|earlier| name(earlier) != name(&scenario)) {
            scenarios.push(scenario);
        }
    }
    let runs = {
        let progress = Progress::new("simulating");
        let runs = scenarios.iter().enumerate().map(|(index, scenario)| {
            // The baseline takes next to no time.
            let report = |done: f64| {
                progress.share(
                    (index as f64 - 1.0 + done).max(0.0) / (scenarios.len() - 1).max(1) as f64,
                )
            };
            Ok(Run {
                name: name(scenario),
                outcome: scenario.run(&report).map_err(Failure::bad_input)?,
            })
        });
        runs.collect::<Result<_, Failure>>()?
    };
    let report = Report {
        duration_seconds: written.duration,
        warm_up_seconds: written.warm_up,
        seed: written.seed,
        runs,
    };
    if args.json { output::print_json(&report) } else { output::print(&terminal::render(&report)) }
}

fn under(scenario: &Scenario, Scaler(policy): Scaler) -> Scenario {
    let mut scenario = scenario.clone();
    for node in &mut scenario.services {
        node.managed = policy.is_some();
        node.setup.engine.policy = policy.unwrap_or_default();
    }
    scenario
}

/// The policy that all its services share, if they do.
fn name(scenario: &Scenario) -> &'static str {
    let names = scenario
        .services
        .iter()
        .map(|node| Scaler(node.managed.then_some(node.setup.engine.policy)).name());
    names.reduce(|all, name| if all == name { all } else { "as-written" }).unwrap_or_default()
}
