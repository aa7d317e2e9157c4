//! PerformanceTargets in `foresail operator` and `foresail status`.

use std::net::SocketAddr;
use std::path::PathBuf;

use clap::Args;
use foresail_cluster::{Cluster, Condition, Error};
use foresail_operator::Host;
use foresail_sizer::resource::{Status, TARGET, Target};
use foresail_sizer::{Options, Webhook};
use serde_json::{Value, json};

use crate::output::{Align, paragraph, table};

#[derive(Args, Debug)]
#[command(next_help_heading = "PerformanceTargets")]
pub struct TargetArgs {
    /// Leave PerformanceTargets alone
    #[arg(long, conflicts_with_all = ["webhook", "image"])]
    no_targets: bool,

    /// The label whose values are the types of node
    #[arg(long, value_name = "LABEL", default_value = "node.kubernetes.io/instance-type")]
    node_type_label: String,

    /// An image of Foresail, for the microbenchmarks that run beside copies
    #[arg(long, value_name = "IMAGE")]
    image: Option<String>,

    /// Where to serve the webhook that sizes and places new pods [default: they are resized once running]
    #[arg(long, value_name = "ADDRESS", requires = "webhook_certificates")]
    webhook: Option<SocketAddr>,

    /// A folder with the webhook's tls.crt and tls.key
    #[arg(long, value_name = "FOLDER", requires = "webhook")]
    webhook_certificates: Option<PathBuf>,
}

impl TargetArgs {
    pub async fn run(&self, host: Host) -> String {
        if self.no_targets {
            return std::future::pending().await;
        }
        let webhook = self.webhook.zip(self.webhook_certificates.clone());
        let webhook = webhook.map(|(listen, certificates)| Webhook { listen, certificates });
        let options = Options {
            type_label: self.node_type_label.clone(),
            image: self.image.clone(),
            webhook,
        };
        foresail_sizer::run(host, options).await
    }
}

/// Someone who uses only scalers may have neither the resource nor the right to it.
pub async fn list(cluster: &Cluster, namespace: Option<&str>) -> Result<Vec<Target>, Error> {
    match cluster.list(TARGET, namespace, "").await {
        Err(Error::NotFound(_) | Error::Refused(_)) => Ok(Vec::new()),
        listed => Ok(listed?.iter().map(Target::of).collect()),
    }
}

pub fn json(targets: &[Target]) -> Value {
    let object = |Target { meta, spec, status }: &Target| {
        let mode = spec.as_ref().ok().map(|spec| spec.mode);
        json!({"namespace": meta.namespace, "name": meta.name, "mode": mode, "status": status})
    };
    targets.iter().map(object).collect()
}

pub fn text(targets: &[Target]) -> String {
    let columns = ["target", "mode", "state", "asks", "achieves", "met", "choice"]
        .map(|title| (title, Align::Left));
    let notes = targets.iter().flat_map(|target| {
        notes(target)
            .into_iter()
            .map(|note| paragraph(&format!("  {}: ", target.meta.key()), &note))
    });
    format!(
        "{}\n{}",
        table(&columns, &targets.iter().map(row).collect::<Vec<_>>()),
        notes.collect::<String>()
    )
}

fn row(Target { meta, spec, status }: &Target) -> Vec<String> {
    let status = status.clone().unwrap_or_default();
    let met = status.condition(Status::MET).filter(|met| met.status != "Unknown");
    let cells = [
        Some(meta.key().to_string()),
        spec.as_ref().ok().map(|spec| format!("{:?}", spec.mode)),
        status.condition(Condition::READY).map(|ready| ready.reason.clone()),
        Some(status.target.clone()),
        Some(status.achieved.clone()),
        met.map(|met| if met.holds() { "yes" } else { "no" }.to_owned()),
        status.choice.as_ref().map(ToString::to_string),
    ];
    cells.map(|cell| cell.filter(|cell| !cell.is_empty()).unwrap_or("-".to_owned())).into()
}

/// The reason for the choice, and whatever else is amiss.
fn notes(target: &Target) -> Vec<String> {
    let Some(status) = &target.status else {
        return vec!["no operator has looked at it; the chart needs targets.enabled".to_owned()];
    };
    let others =
        [Status::MEMORY, Status::PROFILED].into_iter().filter_map(|kind| status.condition(kind));
    let amiss = others.filter(|it| !it.holds()).map(|it| format!("{}: {}", it.reason, it.message));
    [status.reason.clone()].into_iter().filter(|reason| !reason.is_empty()).chain(amiss).collect()
}
