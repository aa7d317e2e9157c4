//! `foresail explain`

use clap::Args;
use foresail_cluster::{Key, Kind, Mode, Status};
use foresail_operator::control::{Comparison, Entry, Outcome, Record};
use foresail_series::{HOUR, Time, spell_duration};
use serde_json::json;

use super::chart::chart;
use super::status::{rate, troubles};
use super::{ClusterArgs, name, scaler};
use crate::args::duration;
use crate::failure::Failure;
use crate::input::prometheus::instant;
use crate::output::{self, Align, facts, table};

const CHARTED: i64 = 6 * HOUR;
const LISTED_CHANGES: usize = 8;

#[derive(Args, Debug)]
pub struct ExplainArgs {
    /// The PredictiveScaler
    #[arg(value_parser = name)]
    name: String,

    /// A time such as 2025-03-01T12:00:00Z, or how long ago, such as 40m [default: now]
    #[arg(long, value_name = "TIME", value_parser = moment)]
    at: Option<Time>,

    /// Print JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    cluster: ClusterArgs,
}

fn now() -> Time {
    jiff::Timestamp::now().into()
}

fn moment(text: &str) -> Result<Time, String> {
    instant(text).or_else(|cause| duration(text).map(|ago| now() - ago).map_err(|_| cause))
}

pub fn run(args: &ExplainArgs) -> Result<(), Failure> {
    let (scaler, record) = args.cluster.with(async |cluster, namespace| {
        let key = Key::new(namespace, &args.name);
        Ok((scaler(cluster, &key).await?, cluster.find(&Kind::RECORD.at(&key)).await?))
    })?;
    let key = scaler.meta.key();
    let unseen =
        || Failure::Failed(format!("no operator has looked at {key}; see: foresail doctor"));
    let status = scaler.status.as_ref().ok_or_else(unseen)?;
    let target = scaler.spec.as_ref().map(|spec| spec.target_ref.clone()).unwrap_or_default();
    let Record { mut journal, comparison, .. } = Record::read(record.as_ref(), &target);
    journal.push(Entry::of(status.updated, status));
    journal.sort_by_key(|entry| entry.time);
    journal.dedup_by_key(|entry| entry.time);

    let at = args.at.unwrap_or(now().max(status.updated));
    let past = &journal[..journal.partition_point(|entry| entry.time <= at)];
    let too_early =
        || Failure::BadInput(format!("the decisions of {key} go back only to {}", journal[0].time));
    let decision = past.last().ok_or_else(too_early)?;
    if args.json {
        return output::print_json(
            &json!({"at": at, "decision": decision, "journal": journal, "comparison": comparison, "status": status}),
        );
    }

    let mut lines = vec![
        (
            "pods asked",
            format!(
                "{} at {}, with {} running",
                decision.desired, decision.time, decision.replicas
            ),
        ),
        ("because", decision.reason.clone()),
        ("demand", rate(decision.demand)),
        ("forecast", rate(decision.forecast)),
    ];
    if args.at.is_none() {
        lines.extend(basis(status, comparison));
        lines.extend(troubles(&scaler).into_iter().map(|trouble| ("trouble", trouble)));
    }
    let mode = scaler.mode().map_or("an unknown", Mode::name);
    let period = past[0].time.max(at - CHARTED)..at;
    output::print(&format!(
        "{key}, in {mode} mode\n{}\n{}\n{}",
        facts(&lines),
        chart(past, period),
        changes(past)
    ))
}

fn basis(status: &Status, comparison: Comparison) -> Vec<(&'static str, String)> {
    let (startup, time) = (status.startup, spell_duration);
    let mut lines = vec![
        ("source", status.source.clone()),
        ("leader", status.leader.clone()),
        ("a pod serves", rate(status.pod_capacity)),
        (
            "start-up",
            format!(
                "plans allow {}; starts seen: {}, with a median of {} and at most {}",
                time(startup.planned_seconds),
                startup.samples,
                time(startup.median_seconds),
                time(startup.longest_seconds)
            ),
        ),
    ];
    let spell = |outcome: Outcome| {
        let hours = outcome.pod_seconds as f64 / HOUR as f64;
        format!(
            "{hours:.1} pod-hours and {} over capacity",
            time(outcome.seconds_over_capacity as i64)
        )
    };
    if comparison.seconds > 0 {
        let (foresail, hpa) = (spell(comparison.foresail), spell(comparison.hpa_alone));
        lines.push((
            "on paper",
            format!("in {}: {foresail}; the HPA alone, {hpa}", time(comparison.seconds as i64)),
        ));
    }
    lines
}

fn changes(journal: &[Entry]) -> String {
    let firsts = journal.chunk_by(|a, b| a.desired == b.desired).map(|run| &run[0]);
    let row = |entry: &Entry| {
        vec![
            entry.time.to_string(),
            entry.desired.to_string(),
            rate(entry.demand),
            entry.reason.clone(),
        ]
    };
    let mut rows: Vec<_> = firsts.rev().take(LISTED_CHANGES).map(row).collect();
    rows.reverse();
    table(
        &[
            ("changed at", Align::Left),
            ("to", Align::Right),
            ("demand", Align::Right),
            ("reason", Align::Left),
        ],
        &rows,
    )
}
