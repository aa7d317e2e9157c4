//! The papers' tables on our traces, and what each model costs.

use std::error::Error;

use cpu_time::ProcessTime;
use foresail_bench_sections::tables::mean;

use crate::trace::Trace;
use crate::walk::Walk;

const DAY: usize = 1440;
const TRAINING_MINUTES: usize = 3 * DAY;
const HORIZON: usize = 8;
/// Madu's table forecasts from every seventh minute, which falls evenly on each minute of the hour.
const ORIGIN_STEP: usize = 7;

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

/// Trains for three days and forecasts each minute of the fourth, with no more training jobs.
pub fn hpa_plus(traces: &[Trace], models: &[&str]) -> Outcome {
    let usual = ["last-value", "ar", "lstm", "htm", "q-learning", "sarsa", "seq2seq"];
    let titles = [("z-scored RMSE", 3), ("R²", 3), ("Training, CPU ms", 1)];
    print_tables(traces, models, &usual, titles, |name, trace| {
        let mut walk = Walk::new(name, trace, 1)?;
        let start = ProcessTime::now();
        walk.learn(0..TRAINING_MINUTES);
        let seconds = start.elapsed().as_secs_f64();
        let test = TRAINING_MINUTES..TRAINING_MINUTES + DAY;
        let mut squares = Vec::new();
        for minute in test.clone() {
            let forecast = walk.forecast().centre[0];
            squares.extend(trace.rates[minute].map(|actual| (forecast - actual).powi(2)));
            walk.observe(minute);
        }
        let (error, trained) = (mean(&squares), variance(&trace.rates[..TRAINING_MINUTES]));
        Ok([(error / trained).sqrt(), 1.0 - error / variance(&trace.rates[test]), 1e3 * seconds])
    })
}

/// Walks forward through each trace, and scores every minute of the horizon after the third day.
pub fn madu(traces: &[Trace], models: &[&str]) -> Outcome {
    let usual = ["last-value", "arima", "plain-seq2seq", "bnn", "dubnn", "seq2seq"];
    let titles = [
        ("Accuracy, %", 1),
        ("Within ±10%, %", 1),
        ("Under μ + 1.28σ, %", 1),
        ("Training, CPU s", 2),
    ];
    print_tables(traces, models, &usual, titles, |name, trace| {
        let mut walk = Walk::new(name, trace, HORIZON)?;
        walk.learn(0..TRAINING_MINUTES);
        let (mut missed, mut total, mut close, mut covered) = (0.0, 0.0, Vec::new(), Vec::new());
        for next in (TRAINING_MINUTES..trace.rates.len() - HORIZON).step_by(ORIGIN_STEP) {
            let forecast = walk.forecast();
            for (step, centre) in forecast.centre.iter().enumerate() {
                let Some(actual) = trace.rates[next + step] else { continue };
                missed += (centre - actual).abs();
                total += actual;
                close.push(f64::from((centre - actual).abs() <= 0.1 * actual));
                let spread = forecast.spread.as_ref().map(|spread| spread[step]);
                covered.extend(spread.map(|spread| f64::from(actual <= centre + 1.28 * spread)));
            }
            walk.learn(next..next + ORIGIN_STEP);
        }
        Ok([
            100.0 * (1.0 - missed / total),
            100.0 * mean(&close),
            100.0 * mean(&covered),
            walk.training,
        ])
    })
}

/// One observation and one forecast a minute, as in a backtest, scaled to 14 days.
pub fn cost(traces: &[Trace], models: &[&str]) -> Outcome {
    let usual = ["lstm", "seq2seq", "htm", "q-learning", "sarsa"];
    let titles = [("CPU s for 14 days", 2), ("Of that, in training jobs", 2), ("Memory, KiB", 0)];
    print_tables(traces, models, &usual, titles, |name, trace| {
        let start = ProcessTime::now();
        let mut walk = Walk::new(name, trace, HORIZON)?;
        for minute in 0..trace.rates.len() {
            walk.learn(minute..minute + 1);
            std::hint::black_box(walk.forecast());
        }
        let scale = (14 * DAY) as f64 / trace.rates.len() as f64;
        let memory = walk.model.memory() as f64 / 1024.0;
        Ok([scale * start.elapsed().as_secs_f64(), scale * walk.training, memory])
    })
}

/// Prints a table for each title, with that many decimals: models down, traces across.
fn print_tables<const N: usize>(
    traces: &[Trace],
    models: &[&str],
    usual: &[&str],
    titles: [(&str, usize); N],
    measure: impl Fn(&str, &Trace) -> Outcome<[f64; N]>,
) -> Outcome {
    let models = if models.is_empty() { usual } else { models };
    let row = |model: &&str| traces.iter().map(|trace| measure(model, trace)).collect();
    let rows = models.iter().map(row).collect::<Outcome<Vec<Vec<_>>>>()?;
    let names: Vec<_> = traces.iter().map(|trace| trace.name.as_str()).collect();
    for (index, (title, decimals)) in titles.into_iter().enumerate() {
        println!("| {title} | {} | mean |", names.join(" | "));
        println!("| --- |{}", " ---: |".repeat(names.len() + 1));
        for (model, row) in models.iter().zip(&rows) {
            let mut values: Vec<_> = row.iter().map(|figures| figures[index]).collect();
            values.push(mean(&values));
            if !values.iter().all(|value| value.is_nan()) {
                let cells: Vec<_> =
                    values.iter().map(|value| format!("{value:.decimals$}")).collect();
                println!("| {model} | {} |", cells.join(" | "));
            }
        }
        println!();
    }
    Ok(())
}

fn variance(rates: &[Option<f64>]) -> f64 {
    let known: Vec<_> = rates.iter().flatten().copied().collect();
    let centre = mean(&known);
    mean(known.iter().map(|rate| (rate - centre).powi(2)))
}
