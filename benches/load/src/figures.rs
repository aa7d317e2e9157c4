//! What the runs come to, and the simulated HPA beside the real one.

use std::fmt::Write;
use std::time::Duration;

use foresail_backtest::figures::{change, latency};
use foresail_bench_sections::Result;
use foresail_bench_sections::tables::{mean, quantile};
use foresail_probe::Outcome;
use foresail_series::Time;
use foresail_service::{Capacity, Hpa, HpaSpec, Metrics, Service, ServiceSpec, TICK};

use crate::load::Load;
use crate::race::{CENSUS, Pods, Run};
use crate::{LONGEST_WAIT, MAX_REPLICAS, POD_RATE, STOCK_TARGET};

/// Failed requests, the p95 and p99 of the others in seconds, and pod-seconds.
type Figures = [f64; 4];

fn second(outcome: &Outcome) -> i64 {
    outcome.due.as_secs() as i64
}

fn figures(load: &Load, run: &Run) -> Figures {
    let scored = run.outcomes.iter().filter(|outcome| second(outcome) >= load.lead_in);
    let (answered, failed): (Vec<_>, Vec<_>) = scored.partition(|outcome| outcome.fault.is_none());
    let latencies: Vec<f64> =
        answered.iter().map(|outcome| outcome.latency.as_secs_f64()).collect();
    let pods: u32 =
        run.pods.iter().skip((load.lead_in / CENSUS) as usize).map(|pods| pods.asked).sum();
    let [p95, p99] = [0.95, 0.99].map(|level| quantile(&latencies, level));
    [failed.len() as f64, p95, p99, f64::from(pods) * CENSUS as f64]
}

/// The rate of the requests that `counts` in each tick.
fn rates(load: &Load, run: &Run, counts: fn(&Outcome) -> bool) -> Vec<f64> {
    let mut rates = vec![0.0; (load.seconds() / TICK) as usize];
    for outcome in run.outcomes.iter().filter(|outcome| counts(outcome)) {
        rates[(second(outcome) / TICK) as usize] += 1.0 / TICK as f64;
    }
    rates
}

/// The longest `time` of any request in each tick, in seconds.
fn longest(load: &Load, run: &Run, time: fn(&Outcome) -> Duration) -> Vec<f64> {
    let mut longest = vec![0.0; (load.seconds() / TICK) as usize];
    for outcome in &run.outcomes {
        let so_far = &mut longest[(second(outcome) / TICK) as usize];
        *so_far = time(outcome).as_secs_f64().max(*so_far);
    }
    longest
}

/// In the middle of each tick.
fn real_pods(run: &Run) -> impl Iterator<Item = Pods> {
    let in_a_tick = (TICK / CENSUS) as usize;
    run.pods.iter().copied().skip(in_a_tick / 2).step_by(in_a_tick)
}

/// The count that a backtest's stock HPA has in each tick, under the requests that were sent.
fn simulated_pods(load: &Load, run: &Run) -> Result<Vec<u32>> {
    let spec = ServiceSpec {
        capacity: Capacity::per_pod(POD_RATE)?,
        startup: run.startup,
        metric_delay: 2 * TICK,
        timeout: LONGEST_WAIT,
    };
    let mut service = Service::new(&spec, Time::default(), run.pods[0].asked);
    let mut hpa = Hpa::new(HpaSpec::stock(STOCK_TARGET, 1, MAX_REPLICAS));
    let tick = |rate| {
        let metrics = Metrics::Cpu(service.sample().map(|sample| sample.cpu()));
        let replicas = hpa.sync(service.now(), service.pods().replicas(), 0, metrics);
        service.run_tick(replicas, Some(rate)).replicas
    };
    Ok(rates(load, run, |_| true).into_iter().map(tick).collect())
}

pub fn tables(load: &Load, runs: &[Run]) -> Result<String> {
    let row = |name: &str, [failed, p95, p99, pod_seconds]: Figures| {
        format!(
            "| {name} | {failed:.0} | {} | {} | {pod_seconds:.0} |\n",
            latency(p95),
            latency(p99)
        )
    };
    let mut text = format!(
        "| {} | failed | p95 | p99 | pod-seconds |\n| --- | ---: | ---: | ---: | ---: |\n",
        load.name
    );
    runs.iter().for_each(|run| text += &row(&run.arm.name(), figures(load, run)));
    let [stock, ours]: [Figures; 2] = [false, true].map(|foresail| {
        let side = || runs.iter().filter(move |run| run.arm.foresail == foresail);
        std::array::from_fn(|figure| mean(side().map(|run| figures(load, run)[figure])))
    });
    text += &(row("mean: HPA", stock) + &row("mean: Foresail", ours));
    let ratios = stock.iter().zip(ours).map(|(stock, ours)| ours / stock);
    let changes = ratios.map(|ratio| if ratio.is_finite() { change(ratio) } else { String::new() });
    writeln!(text, "| change | {} |\n", changes.collect::<Vec<_>>().join(" | "))?;

    text += "| stock HPA | mean pods: real | simulated | mean squared error |\n| --- | ---: | ---: | ---: |\n";
    for run in runs.iter().filter(|run| !run.arm.foresail) {
        let pairs = real_pods(run).zip(simulated_pods(load, run)?);
        let scored = pairs.skip((load.lead_in / TICK) as usize);
        let pairs: Vec<_> =
            scored.map(|(real, model)| [real.asked, model].map(f64::from)).collect();
        let [real, model] = [0, 1].map(|side| mean(pairs.iter().map(|pair| pair[side])));
        let error = mean(pairs.iter().map(|[real, model]| (real - model).powi(2)));
        writeln!(text, "| {} | {real:.2} | {model:.2} | {error:.2} |", run.arm.name())?;
    }

    let outcomes = || runs.iter().flat_map(|run| &run.outcomes);
    let late = quantile(&Vec::from_iter(outcomes().map(|it| it.late.as_secs_f64())), 0.99);
    let each = outcomes().filter(|outcome| second(outcome) >= load.lead_in).count() / runs.len();
    let startup = runs.first().map_or(0, |run| run.startup);
    write!(text, "\n{each} requests each; pods started in {startup} s; ")?;
    write!(text, "99% were sent within {} of their time.", latency(late))?;
    Ok(text)
}

pub fn timeline(load: &Load, runs: &[Run]) -> Result<String> {
    let mut text =
        "service,second,sent,failed,replicas,ready,simulated_hpa,longest_latency,latest_sent\n"
            .to_owned();
    for run in runs {
        let (sent, failed) =
            (rates(load, run, |_| true), rates(load, run, |outcome| outcome.fault.is_some()));
        let [latencies, lateness] =
            [longest(load, run, |it| it.latency), longest(load, run, |it| it.late)];
        for (tick, (real, model)) in real_pods(run).zip(simulated_pods(load, run)?).enumerate() {
            let (name, second) = (run.arm.name(), tick as i64 * TICK);
            let (sent, failed, Pods { asked, ready }) = (sent[tick], failed[tick], real);
            write!(text, "{name},{second},{sent:.1},{failed:.1},{asked},{ready},{model},")?;
            writeln!(text, "{:.3},{:.3}", latencies[tick], lateness[tick])?;
        }
    }
    Ok(text)
}
