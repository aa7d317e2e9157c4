//! The result as tables.

use std::collections::BTreeMap;

use foresail_backtest::figures::{count, share};
use foresail_series::spell_duration;
use foresail_sim::cluster::{Kind, Rate};

use super::Report;
use crate::output;
use crate::simulate::terminal::table;

pub fn render(report: &Report) -> String {
    let Some(last) = report.runs.last() else { return String::new() };
    let facts = [
        ("workloads", count(last.workloads.len() as f64)),
        ("performance", if report.synthetic { "synthetic" } else { "measured" }.to_owned()),
        ("simulated", spell_duration(report.duration_seconds)),
    ];
    let cores = report.runs.iter().map(|run| {
        let shares = [run.utilisation, run.useful, run.reserved].map(share);
        [run.policy.to_owned()]
            .into_iter()
            .chain(shares)
            .chain([count(run.cost), rate(run.on_target)])
            .collect()
    });
    let kinds = report.runs.iter().flat_map(|run| {
        run.kinds.iter().map(|it| {
            vec![
                run.policy.into(),
                it.kind.name().into(),
                rate(it.on_target),
                share(it.shortfall),
                share(it.busy),
                share(it.reserved),
            ]
        })
    });
    let mut parts = vec![
        output::facts(&facts),
        format!(
            "The cluster\n{}",
            table(
                &["policy", "busy", "useful", "reserved", "cost", "within 5% of target"],
                1,
                cores
            )
        ),
        format!(
            "Each kind\n{}",
            table(&["policy", "kind", "within 5%", "mean shortfall", "busy", "reserved"], 2, kinds)
        ),
    ];
    let mut reasons: BTreeMap<&str, f64> = BTreeMap::new();
    for workload in
        last.workloads.iter().filter(|it| it.kind != Kind::BestEffort && !it.is_on_target())
    {
        *reasons.entry(workload.note.as_deref().unwrap_or("no reason was given")).or_default() +=
            1.0;
    }
    if last.workloads.iter().any(|it| it.note.is_some()) && !reasons.is_empty() {
        let rows = reasons.into_iter().map(|(why, times)| vec![why.to_owned(), count(times)]);
        parts.push(format!(
            "Targets missed: {}\n{}",
            last.policy,
            table(&["the allocator's last reason", "workloads"], 1, rows)
        ));
    }
    let seen = last.detection.named().into_iter().filter(|(_, it)| it.out_of > 0);
    let seen: Vec<_> = seen.map(|(name, it)| (name, rate(it))).collect();
    if !seen.is_empty() {
        parts.push(format!("Detection: {}\n{}", last.policy, output::facts(&seen)));
    }
    parts.join("\n")
}

fn rate(rate: Rate) -> String {
    format!("{} of {}", count(rate.count as f64), count(rate.out_of as f64))
}
