//! `foresail status`

use clap::Args;
use foresail_cluster::{Condition, Mode, Scaler};
use foresail_scale::spell_rate;
use serde_json::json;

use super::{ClusterArgs, scalers, targets};
use crate::failure::Failure;
use crate::output::{self, Align, paragraph, table};

#[derive(Args, Debug)]
pub struct StatusArgs {
    /// In every namespace
    #[arg(short = 'A', long, conflicts_with = "namespace")]
    all_namespaces: bool,

    /// Print JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    cluster: ClusterArgs,
}

pub fn run(args: &StatusArgs) -> Result<(), Failure> {
    let (scalers, targets) = args.cluster.with(async |cluster, namespace| {
        let namespace = Some(namespace).filter(|_| !args.all_namespaces);
        Ok((scalers(cluster, namespace).await?, targets::list(cluster, namespace).await?))
    })?;
    if args.json {
        let object = |scaler: &Scaler| {
            let (namespace, name) = (&scaler.meta.namespace, &scaler.meta.name);
            json!({"namespace": namespace, "name": name, "mode": scaler.mode(), "status": scaler.status})
        };
        return output::print_json(
            &json!({"scalers": scalers.iter().map(object).collect::<Vec<_>>(), "targets": targets::json(&targets)}),
        );
    }
    if scalers.is_empty() && !targets.is_empty() {
        return output::print(&targets::text(&targets));
    }
    if scalers.is_empty() {
        let hint = if args.all_namespaces { "" } else { " in this namespace; try -A" };
        return output::print(&format!("No PredictiveScalers{hint}.\n"));
    }
    let left = |title| (title, Align::Left);
    let right = |title| (title, Align::Right);
    let columns = [
        left("scaler"),
        left("mode"),
        left("state"),
        right("pods"),
        right("asks"),
        right("HPA alone"),
        right("demand"),
        right("forecast"),
        left("models"),
        left("reason"),
    ];
    let mut text = table(&columns, &scalers.iter().map(row).collect::<Vec<_>>());
    let troubles = scalers.iter().flat_map(|scaler| {
        troubles(scaler)
            .into_iter()
            .map(|trouble| paragraph(&format!("  {}: ", scaler.meta.key()), &trouble))
    });
    let troubles: String = troubles.collect();
    if !troubles.is_empty() {
        text += &format!("\n{troubles}");
    }
    if !targets.is_empty() {
        text += &format!("\n{}", targets::text(&targets));
    }
    output::print(&text)
}

/// The conditions that do not hold, in words.
pub(super) fn troubles(scaler: &Scaler) -> Vec<String> {
    let Some(status) = &scaler.status else {
        return vec!["no operator has looked at it".to_owned()];
    };
    let failing = status.conditions.iter().filter(|condition| !condition.holds());
    failing.map(|condition| format!("{}: {}", condition.reason, condition.message)).collect()
}

pub(super) fn rate(rate: Option<f64>) -> String {
    rate.map_or("-".to_owned(), |rate| spell_rate(rate).to_string())
}

fn row(scaler: &Scaler) -> Vec<String> {
    let mut row =
        vec![scaler.meta.key().to_string(), scaler.mode().map_or("-", Mode::name).to_owned()];
    if let Some(status) = &scaler.status {
        row.extend([
            status.condition(Condition::READY).map_or("-", |ready| &ready.reason).to_owned(),
            format!("{}/{}", status.ready_replicas, status.replicas),
            status.desired.to_string(),
            status.hpa_alone.map_or("-".to_owned(), |count| count.to_string()),
            rate(status.demand),
            rate(status.forecast),
            status.models.clone().unwrap_or("-".to_owned()),
            status.reason.split([';', '\n']).next().unwrap_or_default().to_owned(),
        ]);
    }
    row
}
