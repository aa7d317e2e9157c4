//! `foresail restore`. It needs only the marks on the HPAs: no operator, and none of our resources.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use clap::Args;
use foresail_cluster::{
    Autoscaler, AutoscalerWrite, Cluster, Condition, Error, Key, Kind, Mark, Mode, PauseScope,
    Pauses, RELEASE_STEP, Scaler,
};
use serde::Serialize;
use serde_json::json;

use super::{ClusterArgs, name};
use crate::args::duration;
use crate::failure::Failure;
use crate::output;

/// Halving empties any floor in 32. More means that something is raising it again.
const MOST_ROUNDS: usize = 40;
/// An operator that has not seen a pause within a tick and a bit is taken to be gone.
const TIME_TO_NOTICE: Duration = Duration::from_secs(20);

#[derive(Args, Debug)]
pub struct RestoreArgs {
    /// One HPA, by its name or its scaler's [default: all in the namespace]
    #[arg(value_parser = name, conflicts_with = "all_namespaces")]
    name: Option<String>,

    /// In every namespace
    #[arg(short = 'A', long, conflicts_with = "namespace")]
    all_namespaces: bool,

    /// Only the floors of the operator with this Lease, which is gone: scalers are not paused
    #[arg(long, value_name = "NAMESPACE/NAME")]
    uninstalled: Option<String>,

    /// The wait between steps, each of which halves the floor [default: 30s]
    #[arg(long, value_name = "DURATION", value_parser = duration)]
    interval: Option<i64>,

    /// Show the steps, and change nothing
    #[arg(long)]
    dry_run: bool,

    /// Print JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    cluster: ClusterArgs,
}

#[derive(Serialize)]
struct Restoration {
    hpa: String,
    /// From the present one to the baseline.
    min_replicas: Vec<u32>,
    /// From and to, if it changes.
    cpu_target: Option<(u32, u32)>,
}

pub fn run(args: &RestoreArgs) -> Result<(), Failure> {
    let (planned, troubles) = args.cluster.with(async |cluster, namespace| {
        let namespace = Some(namespace).filter(|_| !args.all_namespaces);
        let mut troubles = BTreeSet::new();
        let marked = args.marked(cluster, namespace, &mut troubles).await?;
        let planned: Vec<_> = marked.iter().map(|(hpa, _)| plan(hpa)).collect();
        if !args.dry_run {
            if args.uninstalled.is_none() {
                pause_scalers(cluster, &marked).await?;
            }
            args.step_down(cluster, namespace, &mut troubles).await?;
        }
        Ok((planned, troubles))
    })?;
    if !troubles.is_empty() {
        return Err(Failure::Failed(format!(
            "not everything can be restored:\n{}",
            Vec::from_iter(troubles).join("\n")
        )));
    }
    match args.json {
        true => output::print_json(&json!({"dry_run": args.dry_run, "hpas": planned})),
        false if planned.is_empty() => output::print("No HPA here has a floor of Foresail's.\n"),
        false => {
            output::print(&planned.iter().map(|plan| plan.spell(args.dry_run)).collect::<String>())
        }
    }
}

impl RestoreArgs {
    async fn marked(
        &self,
        cluster: &Cluster,
        namespace: Option<&str>,
        troubles: &mut BTreeSet<String>,
    ) -> Result<Vec<(Autoscaler, Mark)>, Failure> {
        let mut marked = Vec::new();
        for hpa in cluster.list(Kind::HPA, namespace, "").await?.iter().map(Autoscaler::of) {
            let is_named = |other: &str| self.name.as_ref().is_none_or(|name| name == other);
            match hpa.mark() {
                Ok(Some(mark))
                    if (is_named(&hpa.meta.name) || is_named(&mark.scaler))
                        && self
                            .uninstalled
                            .as_ref()
                            .is_none_or(|lease| *lease == mark.operator) =>
                {
                    marked.push((hpa, mark));
                }
                Err(cause) if is_named(&hpa.meta.name) => {
                    troubles.insert(format!("in {}, {cause}", hpa.meta.namespace));
                }
                _ => {}
            }
        }
        Ok(marked)
    }

    /// Every HPA takes a step in each round, and one that fails does not stop the others.
    async fn step_down(
        &self,
        cluster: &Cluster,
        namespace: Option<&str>,
        troubles: &mut BTreeSet<String>,
    ) -> Result<(), Failure> {
        let mut failed = BTreeSet::new();
        for _ in 0..MOST_ROUNDS {
            let mut unfinished = false;
            for (hpa, mark) in self.marked(cluster, namespace, troubles).await? {
                let write = step(&hpa, &mark);
                if failed.contains(&write.key) {
                    continue;
                }
                match write.send(cluster).await {
                    Ok(()) => {
                        output::note(
                            &write.key.to_string(),
                            format!("minReplicas is {}", write.min_replicas),
                        );
                        unfinished |= write.mark.is_some();
                    }
                    Err(Error::Conflict(_) | Error::NotFound(_) | Error::Unavailable(_)) => {
                        unfinished = true
                    }
                    Err(cause) => {
                        troubles.insert(format!("{}: {cause}", write.key));
                        failed.insert(write.key);
                    }
                }
            }
            if !unfinished {
                return Ok(());
            }
            let interval = self.interval.unwrap_or(RELEASE_STEP);
            tokio::time::sleep(Duration::from_secs(interval.unsigned_abs())).await;
        }
        Err(Failure::failed("the floors keep coming back; stop the operator, and run this again"))
    }
}

/// Otherwise a running operator would put each floor straight back.
async fn pause_scalers(cluster: &Cluster, marked: &[(Autoscaler, Mark)]) -> Result<(), Failure> {
    let mut paused = Vec::new();
    for (hpa, mark) in marked {
        let key = Key::new(&hpa.meta.namespace, &mark.scaler);
        if keeps_a_floor(cluster, &key).await? {
            let scope = PauseScope::Scaler(&key.name);
            Pauses::pause(cluster, &key.namespace, scope, "its HPA was restored").await?;
            output::note(&key.to_string(), "the scaler is paused, until you run foresail resume");
            paused.push(key);
        }
    }
    let deadline = Instant::now() + TIME_TO_NOTICE;
    for key in paused {
        while Instant::now() < deadline && !has_noticed(cluster, &key).await? {
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
    }
    Ok(())
}

async fn keeps_a_floor(cluster: &Cluster, key: &Key) -> Result<bool, Error> {
    let scaler = cluster.find(&Kind::SCALER.at(key)).await?;
    Ok(scaler.is_some_and(|scaler| Scaler::of(&scaler).mode() == Some(Mode::Floor)))
}

async fn has_noticed(cluster: &Cluster, key: &Key) -> Result<bool, Error> {
    let status =
        cluster.find(&Kind::SCALER.at(key)).await?.and_then(|found| Scaler::of(&found).status);
    Ok(status
        .is_none_or(|status| !status.condition(Condition::READY).is_some_and(Condition::holds)))
}

fn step(hpa: &Autoscaler, mark: &Mark) -> AutoscalerWrite {
    hpa.release(mark, jiff::Timestamp::now().into())
}

fn plan(hpa: &Autoscaler) -> Restoration {
    let next = |hpa: &Autoscaler| Some(hpa.after(&step(hpa, &hpa.mark().ok()??)));
    let states: Vec<Autoscaler> = std::iter::successors(Some(hpa.clone()), next).collect();
    let mut min_replicas: Vec<u32> = states.iter().map(|hpa| hpa.min_replicas).collect();
    min_replicas.dedup();
    let targets = hpa.cpu_target.zip(states.last().and_then(|hpa| hpa.cpu_target));
    Restoration {
        hpa: hpa.meta.key().to_string(),
        min_replicas,
        cpu_target: targets.filter(|(from, to)| from != to),
    }
}

impl Restoration {
    fn spell(&self, dry_run: bool) -> String {
        let steps: Vec<String> = self.min_replicas.iter().map(u32::to_string).collect();
        let target = self.cpu_target.map(|(from, to)| format!(", CPU target {from}% → {to}%"));
        let verb = if dry_run { "Would restore" } else { "Restored" };
        format!(
            "{verb} {}: minReplicas {}{}\n",
            self.hpa,
            steps.join(" → "),
            target.unwrap_or_default()
        )
    }
}
