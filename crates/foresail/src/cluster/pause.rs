//! `foresail pause` and `foresail resume`

use std::collections::BTreeSet;

use clap::Args;
use foresail_cluster::{Cluster, Key, Kind, LEASE_LABEL, Meta, PauseScope, Pauses};
use serde_json::json;

use super::{ClusterArgs, name, scaler};
use crate::failure::Failure;
use crate::output;

#[derive(Args, Debug)]
#[command(group = clap::ArgGroup::new("scope").required(true).multiple(true).args(["name", "namespace", "all"]))]
pub struct ResumeArgs {
    /// One PredictiveScaler. Without it, --namespace means all that are in the namespace
    #[arg(value_parser = name)]
    name: Option<String>,

    /// Everything, under every operator
    #[arg(long, conflicts_with_all = ["name", "namespace"])]
    all: bool,

    /// Print JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    cluster: ClusterArgs,
}

#[derive(Args, Debug)]
pub struct PauseArgs {
    /// Why, for whoever finds it paused
    #[arg(long, value_name = "TEXT", default_value = "no reason was given")]
    reason: String,

    #[command(flatten)]
    scope: ResumeArgs,
}

impl ResumeArgs {
    fn scope(&self) -> PauseScope<'_> {
        match &self.name {
            Some(name) => PauseScope::Scaler(name),
            None if self.all => PauseScope::All,
            None => PauseScope::Namespace,
        }
    }

    /// The namespaces whose ConfigMaps hold this pause.
    async fn places(
        &self,
        cluster: &Cluster,
        namespace: &str,
    ) -> Result<BTreeSet<String>, Failure> {
        if !self.all {
            return Ok([namespace.to_owned()].into());
        }
        let leases = cluster.list(Kind::LEASE, None, LEASE_LABEL).await?;
        let homes: BTreeSet<_> = leases.iter().map(|lease| Meta::of(lease).namespace).collect();
        if homes.is_empty() { Err(Failure::failed("no operator is installed")) } else { Ok(homes) }
    }

    fn report(
        &self,
        field: &str,
        what: &[String],
        sentence: impl Fn(&str) -> String,
    ) -> Result<(), Failure> {
        match self.json {
            true => output::print_json(&json!({field: what})),
            false if what.is_empty() => output::print("There was no such pause.\n"),
            false => output::print(&what.iter().map(|what| sentence(what)).collect::<String>()),
        }
    }
}

fn spell(scope: PauseScope, namespace: &str) -> String {
    match scope {
        PauseScope::Scaler(name) => format!("{namespace}/{name}"),
        PauseScope::Namespace => format!("the namespace {namespace}"),
        PauseScope::All => format!("everything under the operators in {namespace}"),
    }
}

pub fn pause(PauseArgs { reason, scope: args }: &PauseArgs) -> Result<(), Failure> {
    let paused = args.cluster.with(async |cluster, namespace| {
        if let Some(name) = &args.name {
            // A misspelt name must not look like safety.
            scaler(cluster, &Key::new(namespace, name)).await?;
        }
        let mut paused = Vec::new();
        for place in args.places(cluster, namespace).await? {
            Pauses::pause(cluster, &place, args.scope(), reason).await?;
            paused.push(spell(args.scope(), &place));
        }
        Ok(paused)
    })?;
    args.report("paused", &paused, |what| {
        format!("Paused {what}. Floors and counts stay as they are.\n")
    })
}

pub fn resume(args: &ResumeArgs) -> Result<(), Failure> {
    let resumed = args.cluster.with(async |cluster, namespace| {
        let mut resumed = Vec::new();
        for place in args.places(cluster, namespace).await? {
            if Pauses::resume(cluster, &place, args.scope()).await? {
                resumed.push(spell(args.scope(), &place));
            }
        }
        Ok(resumed)
    })?;
    args.report("resumed", &resumed, |what| {
        format!("Resumed {what}. Any other pause still holds.\n")
    })
}
