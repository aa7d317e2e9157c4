//! A forecast as short tables.

use foresail_backtest::figures::count;
use foresail_series::{Calendar, spell_duration};

use super::evaluation::{Evaluation, Line};
use super::summary::Summary;
use super::walk::Band;
use crate::output::Align::{Left, Right};
use crate::output::{facts, paragraph, printable, table};

/// A longer forecast is shown at even strides; the JSON has all of it.
const MOST_LINES: usize = 15;

pub fn text(summary: &Summary, known: &[(&str, String)], calendar: &Calendar) -> String {
    let mut text = format!("Forecast of {}\n\n{}\n", printable(summary.name), facts(known));
    text += &match &summary.no_forecast {
        Some(reason) => paragraph("", reason),
        None => coming(summary, calendar),
    };
    text.extend(summary.evaluation.iter().map(|found| evaluation(found, summary.horizon_seconds)));
    text
}

fn coming(summary: &Summary, calendar: &Calendar) -> String {
    let columns = [
        ("", Left),
        ("p10", Right),
        ("p50", Right),
        ("p90", Right),
        ("p99", Right),
        ("p99.9", Right),
    ];
    let largest = summary.forecast.iter().map(|step| step.band.p90).fold(0.0, f64::max);
    let decimals =
        if largest > 0.0 { (2.0 - largest.log10().floor()).clamp(0.0, 9.0) as usize } else { 0 };
    let cell =
        |value: f64| if decimals == 0 { count(value) } else { format!("{value:.decimals$}") };
    let line = |label: String, Band { p10, p50, p90, p99, p999 }| {
        std::iter::once(label).chain([p10, p50, p90, p99, p999].map(cell)).collect()
    };
    let stride = summary.forecast.len().div_ceil(MOST_LINES).max(1);
    let shown = summary.forecast.iter().rev().step_by(stride).rev();
    let mut lines: Vec<_> =
        shown.map(|step| line(calendar.spell(step.timestamp), step.band)).collect();
    lines.extend(summary.peak.iter().map(|peak| {
        line(format!("peak of the next {}", spell_duration(peak.within_seconds)), peak.band)
    }));
    let key = format!(
        "The values are {}. The load should stay under p90 nine times in ten.",
        summary.input.unit.describe()
    );
    format!("{}\n{}", table(&columns, &lines), paragraph("", &key))
}

fn evaluation(evaluation: &Evaluation, horizon: i64) -> String {
    let titles = [
        "scored", "z-RMSE", "R²", "accuracy", "±10%", "loss", "p90", "p99", "training", "update",
        "memory", "lead",
    ];
    let columns: Vec<_> =
        [("", Left)].into_iter().chain(titles.map(|title| (title, Right))).collect();
    let number = |value: Option<f64>| value.map_or("-".to_owned(), |value| format!("{value:.3}"));
    let percent = |share: Option<f64>, decimals: usize| {
        share.map_or("-".to_owned(), |share| format!("{:.decimals$}%", 100.0 * share))
    };
    let row = |line: &Line| {
        let scores = &line.scores;
        vec![
            line.name.to_owned(),
            count(scores.scored as f64),
            number(scores.z_rmse),
            number(scores.r2),
            percent(scores.accuracy, 1),
            percent(scores.within_10_percent, 0),
            percent(scores.quantile_loss, 2),
            percent(scores.p90_coverage, 1),
            percent(scores.p99_coverage, 1),
            format!("{:.2} s", line.training_seconds),
            format!("{} µs", count(line.update_microseconds)),
            format!("{} kB", count(line.memory_bytes as f64 / 1e3)),
            percent(line.lead_share, 0),
        ]
    };
    let key = [
        ("scored", "rows with both a value and a forecast; a model that starts late has fewer"),
        ("z-RMSE", "the error of p50, in standard deviations of the history"),
        ("accuracy", "100% less the errors of p50 as a share of the load"),
        (
            "loss",
            "the mean quantile loss of p50, p90 and p99 as a share of the load; less is better",
        ),
        ("p90, p99", "how often the load stayed under them"),
        ("training", "CPU time in all jobs; update is that for one minute"),
        ("lead", "the share of the time in which it had the most say in the league"),
    ];
    format!(
        "\nEach model alone, {} ahead, after a warm-up of {}\n\n{}\n{}",
        spell_duration(horizon),
        spell_duration(evaluation.warm_up_seconds),
        table(&columns, &evaluation.models.iter().map(row).collect::<Vec<_>>()),
        facts(&key.map(|(topic, phrase)| (topic, phrase.to_owned()))),
    )
}
