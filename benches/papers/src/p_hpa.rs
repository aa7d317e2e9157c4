//! p-HPA beside the stock HPA: three shapes of load at three targets.

use foresail_backtest::figures::{change, latency};
use foresail_backtest::{MAX_TIMEOUT, Setup};
use foresail_bench_sections::tables::{mean, row, table};
use foresail_scale::{Policy, Settings};
use foresail_series::{MINUTE, Time};
use foresail_service::{Capacity, HpaSpec};
use foresail_sim::Traffic;
use foresail_sim::graph::{Node, Scenario, ServiceOutcome};
use rayon::prelude::*;

use crate::Result;
use crate::data::Data;

const TARGETS: [u32; 3] = [70, 80, 90];
/// 2,000 requests a minute.
const PEAK: f64 = 2000.0 / 60.0;
const RISE: i64 = 10 * MINUTE;
const SERVICE_TIME: f64 = 0.2;
const REPEATS: u64 = 20;

/// Means over the repeats.
struct Figures {
    p95: f64,
    p99: f64,
    pod_minutes: f64,
}

pub fn run(_: &Data) -> Result<String> {
    let shapes = [
        ("linear", Traffic::Ramp { from: 0.0, to: PEAK, after: 0, over: RISE }),
        ("sinusoidal", Traffic::Sine { low: 0.0, high: PEAK, period: 2 * RISE }),
        (
            "exponential",
            Traffic::Exponential { from: PEAK / 100.0, to: PEAK, after: 0, over: RISE },
        ),
    ];
    let (mut rows, mut lower, mut pod_minutes) = (Vec::new(), 0, (0.0, 0.0));
    for (name, shape) in &shapes {
        for target in TARGETS {
            let (stock, proactive) =
                (measure(shape, target, false)?, measure(shape, target, true)?);
            lower += usize::from(proactive.p99 < stock.p99);
            pod_minutes =
                (pod_minutes.0 + stock.pod_minutes, pod_minutes.1 + proactive.pod_minutes);
            let cells = [
                latency(stock.p99),
                latency(proactive.p99),
                change(proactive.p99 / stock.p99),
                change(proactive.p95 / stock.p95),
                change(proactive.pod_minutes / stock.pod_minutes),
            ];
            rows.push(row(format!("{name}, {target}%"), cells));
        }
    }
    let all = [
        "",
        "",
        &format!("lower in {lower} of {}", rows.len()),
        "",
        &change(pod_minutes.1 / pod_minutes.0),
    ];
    rows.push(row("**all**", all.map(String::from)));
    Ok(table(&["load, target", "p99: HPA", "p-HPA", "change", "p95", "pod-minutes"], rows))
}

fn measure(shape: &Traffic, target: u32, managed: bool) -> Result<Figures> {
    let engine = Settings {
        policy: Policy::PHpa,
        safety_target: target,
        startup: 15,
        metric_delay: 15,
        ..Settings::new(Capacity::per_pod(1.0 / SERVICE_TIME)?, HpaSpec::stock(target, 1, 100))
    };
    // Requests wait rather than time out, so that no loss hides the tail.
    let setup = Setup { service_time: SERVICE_TIME, timeout: MAX_TIMEOUT, ..Setup::new(engine) };
    let php = Node {
        name: "php".to_owned(),
        setup,
        managed,
        load: vec![shape.clone()],
        calls: Vec::new(),
        parallel: false,
    };
    let scenario = |seed| Scenario {
        start: Time::default(),
        duration: 2 * RISE,
        warm_up: 0,
        seed,
        noise: true,
        services: vec![php.clone()],
    };
    let runs = (0..REPEATS)
        .into_par_iter()
        .map(|seed| Ok(scenario(seed).run(&|_| {})?.services.remove(0)));
    let runs: Vec<ServiceOutcome> = runs.collect::<Result<_>>()?;
    let over_repeats = |figure: fn(&ServiceOutcome) -> f64| mean(runs.iter().map(figure));
    Ok(Figures {
        p95: over_repeats(|run| run.latency.p95),
        p99: over_repeats(|run| run.latency.p99),
        pod_minutes: over_repeats(|run| run.totals.pod_minutes),
    })
}
