//! The paper's two models of the HPA, against each other and against the real controller's rules.

use foresail_backtest::{Load, Role, Setup, replay_hpa, replay_scaler};
use foresail_bench_sections::tables::{mean, median, row, table};
use foresail_scale::Settings;
use foresail_series::{DAY, MINUTE, Series};
use foresail_service::{Behavior, Capacity, CooldownHpa, HpaSpec, TICK};
use foresail_sim::mmpp::{Mmpp, fit, lossless_pods};

use super::{DAYS, POD_RATE};
use crate::Result;
use crate::data::{Data, SCORED, first_days};

const TARGET: u32 = 70;
/// The mean load in pods at the target. Rounded up, that is near the paper's 2.3 pods.
const MEAN_PODS: f64 = 1.8;
const TICKS_A_MINUTE: usize = (MINUTE / TICK) as usize;
const MOST_PODS: u32 = 10_000;

pub fn run(data: &Data) -> Result<String> {
    let spell = |figures: [f64; 6]| figures.map(|figure| format!("{figure:.2}"));
    let medians = |figures: &[[f64; 6]]| {
        spell(std::array::from_fn(|column| median(figures.iter().map(|row| row[column]))))
    };
    let figures = data.on_each_trace(|trace| compare(trace, 1))?;
    let rows = SCORED.iter().zip(&figures).map(|(name, &figures)| row(name, spell(figures)));
    let stock = data.on_each_trace(|trace| compare(trace, 5))?;
    let stock = row("median, stabilised for 5 min", medians(&stock));
    let paper = row("paper", ["", "", "2.38", "2.28", "0.85", "0.27"].map(String::from));
    let titles = [
        "MMPP fitted to",
        "pods: from π",
        "MMPP/M/c",
        "queue",
        "controller",
        "MSE: queue, MMPP/M/c",
        "queue, controller",
    ];
    Ok(table(&titles, rows.chain([row("**median**", medians(&figures)), paper, stock])))
}

/// Traffic like the trace's first days, with this mean rate in the long run.
pub(super) fn lookalike(trace: &Series, mean: f64) -> Result<(Mmpp, Series)> {
    let fitted = fit(&first_days(trace, DAYS)?, None, &|_| {})?.model;
    let volume = mean / fitted.moments().mean;
    let rates = fitted.rates().iter().map(|rate| rate * volume).collect();
    let model = Mmpp::new(fitted.step(), rates, fitted.transitions().to_vec())?;
    let series = model.generate(trace.start(), (DAYS * DAY / model.step()) as usize, 1.0, 1)?;
    Ok((model, series))
}

/// `minutes` is the queue model's cooldown, and the controller's scale-down window.
fn compare(trace: &Series, minutes: u32) -> Result<[f64; 6]> {
    let (capacity, target) = (Capacity::per_pod(POD_RATE)?, f64::from(TARGET) / 100.0);
    let (model, series) = lookalike(trace, MEAN_PODS * POD_RATE * target)?;
    let load = Load::new(&series, 0);
    let spec = HpaSpec {
        sync_period: MINUTE,
        behavior: Some(Behavior::with_down_window(i64::from(minutes) * MINUTE)),
        ..HpaSpec::stock(TARGET, 1, MOST_PODS)
    };
    let setup = Setup::new(Settings {
        startup: 0,
        metric_delay: TICK,
        ..Settings::new(capacity, spec.clone())
    });

    // Each list begins with the second minute, the first that follows a measurement.
    let lossless = series.rates().flatten().map(|rate| lossless_pods(rate, &capacity, target));
    let lossless: Vec<u32> = lossless.take(series.len() - 1).collect();
    let (mut hpa, mut queue) = (CooldownHpa::new(target, 0.1, minutes, (1, MOST_PODS)), Vec::new());
    replay_scaler(&load, &setup, |tick, service| match service.sample() {
        Some(sample) if tick % TICKS_A_MINUTE == 0 => {
            let pods = hpa.step(sample.ready, sample.utilisation);
            queue.push(pods);
            pods
        }
        _ => service.pods().replicas(),
    });
    let ticks = replay_hpa(&load, &setup, &spec, Role::Today).ticks;
    let controller: Vec<u32> =
        ticks.iter().step_by(TICKS_A_MINUTE).skip(1).map(|tick| tick.replicas).collect();

    let pods = |counts: &[u32]| mean(counts.iter().copied().map(f64::from));
    let from_queue = |counts: &[u32]| {
        mean(queue.iter().zip(counts).map(|(a, &b)| f64::from(a.abs_diff(b)).powi(2)))
    };
    let stationary = model
        .pod_distribution(&capacity, target)
        .into_iter()
        .map(|(pods, share)| f64::from(pods) * share);
    Ok([
        stationary.sum(),
        pods(&lossless),
        pods(&queue),
        pods(&controller),
        from_queue(&lossless),
        from_queue(&controller),
    ])
}
