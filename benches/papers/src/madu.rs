//! Madu against reactive scaling, on a call graph of 32 services.

use foresail_backtest::Setup;
use foresail_backtest::figures::{count, latency, share};
use foresail_bench_sections::tables::{row, table};
use foresail_forecast::Roster;
use foresail_scale::{Mode, Policy, Settings};
use foresail_series::DAY;
use foresail_service::{Capacity, HpaSpec};
use foresail_sim::Traffic;
use foresail_sim::graph::{Call, Node, Outcome, Scenario};
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::index::sample;
use rand::{RngExt, SeedableRng};

use crate::Result;
use crate::data::{Data, first_days, with_mean};

/// One for each entry service: the traces with a daily cycle, as Madu's loads have.
const TRACES: [&str; 3] = ["huawei", "nasa", "worldcup"];
const TIERS: [usize; 6] = [TRACES.len(), 5, 7, 7, 6, 4];
const ENTRY_RATE: f64 = 1000.0;
/// The last is scored.
const DAYS: i64 = 2;
const TARGETS: [u32; 5] = [30, 40, 50, 70, 90];
/// The index of the target that the others are compared with.
const BASELINE: usize = 3;
const EXCESSES: [f64; 2] = [0.7, 0.9];

pub fn run(data: &Data) -> Result<String> {
    let graph = graph(data)?;
    let mut runs = Vec::new();
    for target in TARGETS {
        let outcome = under(&graph, false, |engine| engine.original.target = target)?;
        runs.push((format!("HPA at {target}%"), outcome));
    }
    for excess in EXCESSES {
        let outcome =
            under(&graph, true, |engine| (engine.policy, engine.excess) = (Policy::Madu, excess))?;
        runs.push((format!("Madu at {:.0}%", 100.0 * excess), outcome));
    }
    let outcome = under(&graph, true, |engine| engine.roster = Some(Roster::Cheap))?;
    runs.push(("Foresail, cheap models".to_owned(), outcome));

    let baseline = &runs[BASELINE].1;
    let rows = runs.iter().map(|(name, run)| {
        let cells = [
            count(run.pod_minutes),
            format!("{:.2}", run.pod_minutes / baseline.pod_minutes),
            share(busy_minutes(&graph, run) / run.pod_minutes),
            latency(run.latency.mean),
            latency(run.latency.p95),
            latency(run.latency.p99),
            share(run.failed / run.requests),
        ];
        row(name, cells)
    });
    let relative = format!("over the HPA's at {}%", TARGETS[BASELINE]);
    Ok(table(
        &["scaler", "pod-minutes", &relative, "busy", "latency: mean", "p95", "p99", "failed"],
        rows,
    ))
}

/// The pod-minutes that the calls would fill, which no scaler can go below.
fn busy_minutes(graph: &Scenario, run: &Outcome) -> f64 {
    let seconds = graph.services.iter().flat_map(|node| {
        let service = run.services.iter().find(|service| service.name == node.name);
        service.map(|service| service.requests / node.setup.engine.capacity.pod_rate())
    });
    seconds.sum::<f64>() / 60.0
}

fn under(graph: &Scenario, managed: bool, change: impl Fn(&mut Settings)) -> Result<Outcome> {
    let mut scenario = graph.clone();
    for node in &mut scenario.services {
        node.managed = managed;
        change(&mut node.setup.engine);
    }
    Ok(scenario.run(&|_| {})?)
}

/// Tiers of services. Each is called by two of the tier before, by a share of their requests.
fn graph(data: &Data) -> Result<Scenario> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    let mut services: Vec<Node> = Vec::new();
    let mut callers = 0..0;
    for (tier, size) in TIERS.into_iter().enumerate() {
        for index in 0..size {
            let mut node =
                service(format!("tier{tier}-{index}"), random.random_range(50.0..200.0))?;
            node.parallel = random.random_bool(0.5);
            if let Some(trace) = TRACES.get(services.len()) {
                let series = with_mean(&first_days(&data.trace(trace)?, DAYS)?, ENTRY_RATE)?;
                node.load.push(Traffic::Trace { series, volume: 1.0 });
            }
            for caller in sample(&mut random, callers.len(), callers.len().min(2)) {
                let call = Call {
                    service: node.name.clone(),
                    probability: random.random_range(0.2..0.9),
                    times: 1,
                };
                services[callers.start + caller].calls.push(call);
            }
            services.push(node);
        }
        callers = callers.end..services.len();
    }
    let start = data.trace(TRACES[0])?.start();
    Ok(Scenario {
        start,
        duration: DAYS * DAY,
        warm_up: (DAYS - 1) * DAY,
        seed: 1,
        noise: true,
        services,
    })
}

fn service(name: String, pod_rate: f64) -> Result<Node> {
    let hpa = HpaSpec::stock(TARGETS[BASELINE], 1, 10_000);
    let engine = Settings {
        mode: Mode::Direct,
        startup: 60,
        ..Settings::new(Capacity::per_pod(pod_rate)?, hpa)
    };
    let setup = Setup { service_time: 1.0 / pod_rate, timeout: 10, ..Setup::new(engine) };
    Ok(Node { name, setup, managed: false, load: Vec::new(), calls: Vec::new(), parallel: false })
}
