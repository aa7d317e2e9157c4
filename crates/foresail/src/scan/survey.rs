//! Reads and judges every workload, a few at a time, so that memory does not grow with the cluster.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc;
use std::thread;

use foresail_backtest::figures::counted;
use foresail_cluster::Cluster;
use foresail_scan::{Advice, Finding, History, Scan, Terms, Workload, judge};
use foresail_series::{MINUTE, Time};
use foresail_source::prometheus::{Archive, Error};
use tokio::runtime::Runtime;

use super::inventory::{self, Entry};
use super::server::Server;
use super::terminal::LiveTable;
use super::{ScanArgs, history};
use crate::failure::Failure;
use crate::output;

/// Each has one query under way, and a Prometheus has other work to do.
const USUAL_MOST_JOBS: usize = 8;
/// After this many workloads in a row, Prometheus is gone and the rest need not wait for it.
const OUTAGES_TO_GIVE_UP: usize = 10;

struct Survey<'a> {
    runtime: &'a Runtime,
    cluster: &'a Cluster,
    archive: &'a Archive,
    terms: &'a Terms,
    /// The workloads' names, by namespace.
    names: BTreeMap<String, Vec<String>>,
    outages: AtomicUsize,
}

pub fn scan(args: &ScanArgs, terms: Terms) -> Result<Scan, Failure> {
    let runtime =
        tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build();
    let runtime = &runtime.map_err(Failure::failed)?;
    let cluster = &runtime.block_on(Cluster::connect(args.context.clone()))?;
    // The newest samples may not have arrived, and a rate that lacks them reads low.
    let end = args.end.unwrap_or_else(|| Time::from(jiff::Timestamp::now()) - MINUTE);
    let (mut entries, unlisted) = runtime.block_on(inventory::entries(cluster, args))?;
    let namespaces = if entries.is_empty() { &[][..] } else { &args.namespace };
    let server = Server { args, cluster, namespaces, end, span: terms.history_seconds };
    let (archive, empty) = runtime.block_on(server.open())?;

    let mut names = BTreeMap::<_, Vec<_>>::new();
    for entry in &entries {
        names.entry(entry.namespace.clone()).or_default().push(entry.target.name.clone());
    }
    entries.retain(|entry| args.workload.is_empty() || args.workload.contains(&entry.target.name));
    let none = not_found(args, &entries);
    if let Some(shard) = args.shard {
        entries.retain(|entry| shard.holds(&format!("{}/{}", entry.namespace, entry.name)));
    }
    let prometheus = archive.client().server().to_owned();
    if !args.quiet {
        output::note(
            "scanning",
            format_args!("{} with {prometheus}", counted(entries.len(), "workload")),
        );
    }
    let survey =
        Survey { runtime, cluster, archive: &archive, terms: &terms, names, outages: 0.into() };
    let workloads = survey.judge_all(&entries, args);
    if survey.outages.into_inner() >= OUTAGES_TO_GIVE_UP && args.shard.is_some() {
        return Err(Failure::failed(format!("{prometheus} stopped answering")));
    }
    let failures = workloads.iter().filter(|finding| finding.advice == Advice::Failed).count();
    let failed =
        (failures > 0).then(|| format!("{} could not be scanned", counted(failures, "workload")));
    let warnings = [unlisted, empty, none, failed.filter(|_| args.shard.is_none())];
    let (warnings, shards) = (warnings.into_iter().flatten().collect(), Vec::from_iter(args.shard));
    Ok(Scan { prometheus, end, settings: terms, shards, warnings, workloads }.ranked())
}

/// A warning of what was asked for and has no HPA, which may be a typing error.
fn not_found(args: &ScanArgs, entries: &[Entry]) -> Option<String> {
    let namespaces =
        args.namespace.iter().filter(|name| entries.iter().all(|it| it.namespace != **name));
    let workloads =
        args.workload.iter().filter(|name| entries.iter().all(|it| it.target.name != **name));
    let mut missing: Vec<_> = workloads.map(|name| format!(" for the workload {name}")).collect();
    if args.workload.is_empty() {
        missing.extend(namespaces.map(|name| format!(" in the namespace {name}")));
    }
    (entries.is_empty() || !missing.is_empty())
        .then(|| format!("found no HorizontalPodAutoscaler{}", missing.join(", or")))
}

impl Survey<'_> {
    fn judge_all(&self, entries: &[Entry], args: &ScanArgs) -> Vec<Finding> {
        let usual = || (rayon::current_num_threads() + 1).min(USUAL_MOST_JOBS);
        let jobs = args.jobs.map_or_else(usual, Into::into).min(entries.len());
        let widest = entries.iter().map(|it| it.namespace.len() + 1 + it.target.name.len()).max();
        let mut live = LiveTable::new(entries.len(), widest.unwrap_or(0), &self.terms.prices);
        let (next, (sender, findings)) = (&AtomicUsize::new(0), mpsc::channel());
        thread::scope(|scope| {
            for sender in std::iter::repeat_n(sender, jobs) {
                let turns = std::iter::from_fn(|| entries.get(next.fetch_add(1, Relaxed)));
                scope.spawn(move || {
                    turns
                        .map(|entry| self.judge(entry))
                        .try_for_each(|it| sender.send(it).map_err(drop))
                });
            }
            let shown = |finding: &Finding| {
                if !args.quiet {
                    live.show(finding);
                }
            };
            findings.iter().inspect(shown).collect()
        })
    }

    fn judge(&self, entry: &Entry) -> Finding {
        let attempt = AssertUnwindSafe(|| {
            let (workload, history) = self.runtime.block_on(self.read(entry))?;
            Ok(judge(&workload, history, self.terms))
        });
        let outcome =
            catch_unwind(attempt).unwrap_or_else(|_| Err("a fault in Foresail".to_owned()));
        outcome.unwrap_or_else(|cause| {
            let Entry { namespace, name, target, .. } = entry;
            Finding::bare([namespace, &target.kind, &target.name, name], Advice::Failed, cause)
        })
    }

    async fn read(&self, entry: &Entry) -> Result<(Workload, History), String> {
        if self.outages.load(Relaxed) >= OUTAGES_TO_GIVE_UP {
            return Err("Prometheus had stopped answering".to_owned());
        }
        let (workload, kills) =
            entry.read(self.cluster).await.map_err(|cause| cause.to_string())?;
        let read = history::read(self.archive, &workload, &self.names[&entry.namespace]).await;
        match read {
            Err(Error::Unreachable { .. } | Error::Failing { .. } | Error::Timeout { .. }) => {
                _ = self.outages.fetch_add(1, Relaxed)
            }
            _ => self.outages.store(0, Relaxed),
        }
        let mut history = read.map_err(|cause| cause.to_string())?;
        for (container, limits) in kills {
            history.containers.entry(container).or_default().kills.extend(limits);
        }
        Ok((workload, history))
    }
}
