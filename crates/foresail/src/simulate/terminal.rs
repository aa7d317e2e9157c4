//! The result as tables.

use foresail_backtest::figures::{change, count, latency, share};
use foresail_series::spell_duration;

use super::{Report, Run};
use crate::output::{self, Align};

pub fn render(report: &Report) -> String {
    let Some(baseline) = report.runs.first().map(|run| &run.outcome) else { return String::new() };
    let scored = spell_duration(report.duration_seconds - report.warm_up_seconds);
    let facts = [
        ("services", count(baseline.services.len() as f64)),
        (
            "scored",
            format!("{scored}, after a warm-up of {}", spell_duration(report.warm_up_seconds)),
        ),
        ("requests", format!("{} from outside", count(baseline.requests))),
    ];
    let rows = report.runs.iter().map(|Run { name, outcome }| {
        let times =
            [outcome.latency.p50, outcome.latency.p95, outcome.latency.p99, outcome.latency.p999];
        let cells = [
            (*name).to_owned(),
            count(outcome.pod_minutes),
            if baseline.pod_minutes > 0.0 {
                change(outcome.pod_minutes / baseline.pod_minutes)
            } else {
                String::new()
            },
            share_of(outcome.failed, outcome.requests),
        ];
        cells.into_iter().chain(times.map(latency)).collect()
    });
    let titles = ["policy", "pod-minutes", "against hpa", "failed", "p50", "p95", "p99", "p99.9"];
    let mut parts =
        vec![output::facts(&facts), format!("From end to end\n{}", table(&titles, 1, rows))];
    parts.extend(report.runs.iter().map(services));
    parts.join("\n")
}

fn services(run: &Run) -> String {
    let rows = run.outcome.services.iter().map(|service| {
        vec![
            service.name.clone(),
            service.policy.to_owned(),
            count(service.requests),
            count(service.totals.pod_minutes),
            count(service.most_replicas.into()),
            share_of(service.totals.unserved, service.requests),
            latency(service.latency.p99),
        ]
    });
    let titles = ["service", "policy", "calls", "pod-minutes", "most pods", "lost", "own p99"];
    format!("Each service: {}\n{}", run.name, table(&titles, 2, rows))
}

fn share_of(part: f64, whole: f64) -> String {
    share(if whole > 0.0 { part / whole } else { 0.0 })
}

/// The first `words` columns hold words, and the rest numbers.
pub fn table(titles: &[&str], words: usize, rows: impl Iterator<Item = Vec<String>>) -> String {
    let align = |column: usize| if column < words { Align::Left } else { Align::Right };
    let columns: Vec<_> =
        titles.iter().enumerate().map(|(column, &title)| (title, align(column))).collect();
    output::table(&columns, &rows.collect::<Vec<_>>())
}
