//! The leader's round: each target that is due is read, decided on and acted for.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::sync::Arc;
use std::time::Duration;

use foresail_cluster::{Error, Key, Kind};
use foresail_operator::control::Notice;
use foresail_series::{MINUTE, Time};
use futures::StreamExt;
use tracing::warn;

use super::laboratory::Laboratory;
use super::observe::{Surroundings, Trouble, observe};
use super::{Shared, admission, now};
use crate::control::{Action, Experiment, Outcome, Seen, Tender};
use crate::resource::{Findings, Spec, Status, TARGET, Target};

const ROUND: Duration = Duration::from_secs(2);
/// The seconds until a target is looked at again, while something is under way and otherwise.
const SOON: i64 = 4;
const LATER: i64 = 15;
/// While a Job waits, every pod of the cluster is listed so often.
const ADMISSION: i64 = 8;
const AT_ONCE: usize = 16;
const LIBRARY_AGE: i64 = 10 * MINUTE;
const MOST_KNOWN: usize = 200;

/// A target that this process tends.
pub(super) struct Entry {
    pub target: Arc<Target>,
    pub tender: Tender,
    pub seen: Option<Arc<Seen>>,
    pub experiment: Option<Experiment>,
    /// A best-effort Job that has yielded is not started again before this.
    pub resting_until: Time,
    due: Time,
}

pub(super) type Entries = BTreeMap<Key, Entry>;

pub(super) async fn repeat(shared: &Arc<Shared>, has_nodes: bool) {
    let (mut entries, mut laboratory) = (Entries::new(), Laboratory::default());
    let (mut around, mut read_library, mut swept) =
        (Surroundings::default(), Time::default(), Time::default());
    let mut admitted = Time::default();
    loop {
        tokio::time::sleep(ROUND).await;
        enrol(shared, &mut entries);
        laboratory.attend(shared, &mut entries).await;
        shared.host.export(metrics(&entries));
        if !shared.host.is_leading() {
            continue;
        }
        if now() - swept >= MINUTE {
            swept = now();
            admission::sweep(shared).await;
        }
        if entries.is_empty() || (has_nodes && !shared.nodes.is_synced()) {
            continue;
        }
        if now() - read_library >= LIBRARY_AGE {
            (around.known, read_library) = (library(shared).await.unwrap_or(around.known), now());
        }
        around.best_effort_nodes = admission::best_effort_nodes(&entries);
        let visits: Vec<_> = entries
            .values_mut()
            .filter(|it| it.due <= now())
            .map(|it| visit(shared, it, &around))
            .collect();
        let crowded: Vec<Vec<String>> =
            futures::stream::iter(visits).buffer_unordered(AT_ONCE).collect().await;
        admission::clear(shared, &mut entries, &crowded.concat(), |_| true).await;
        if now() - admitted >= ADMISSION {
            admitted = now();
            admission::run(shared, &mut entries).await;
        }
    }
}

/// A target that is made anew, or given another workload, starts afresh.
fn enrol(shared: &Shared, entries: &mut Entries) {
    let mut targets = if shared.host.is_standby() { Vec::new() } else { shared.targets.all() };
    targets.retain(|target| shared.host.options().selector.matches(&target.meta.labels));
    let subject = |it: &Target| {
        (it.meta.uid.clone(), it.spec.as_ref().ok().map(|spec| spec.target_ref.clone()))
    };
    let mut old = std::mem::take(entries);
    for target in targets {
        let key = target.meta.key();
        let entry = match old.remove(&key) {
            Some(entry) if subject(&entry.target) == subject(&target) => {
                let is_edited = entry.target.meta.generation != target.meta.generation;
                Entry { due: if is_edited { Time::default() } else { entry.due }, target, ..entry }
            }
            _ => {
                let (tender, never) = (Tender::new(target.status.clone()), Time::default());
                Entry {
                    target,
                    tender,
                    seen: None,
                    experiment: None,
                    resting_until: never,
                    due: never,
                }
            }
        };
        entries.insert(key, entry);
    }
}

async fn library(shared: &Shared) -> Option<Arc<Vec<Findings>>> {
    let host = &shared.host;
    let profiles = host
        .read(host.cluster().list(Kind::PROFILE, host.options().namespace.as_deref(), ""))
        .await
        .ok()?;
    let findings = profiles.iter().filter_map(|profile| Findings::of(profile).ok());
    Some(Arc::new(findings.filter(|it| *it != Findings::default()).take(MOST_KNOWN).collect()))
}

fn usable<'a>(shared: &Shared, target: &'a Target) -> Result<&'a Spec, Trouble> {
    let spec = target.spec.as_ref().map_err(|cause| ("Invalid", cause.clone()))?;
    match shared.acting_on(&target.meta.namespace, &spec.target_ref) {
        Some(other) if other.meta.uid != target.meta.uid => {
            Err(("Duplicate", format!("the target {} acts on this workload", other.meta.name)))
        }
        _ => Ok(spec),
    }
}

/// Returns the nodes that best-effort pods are to leave.
async fn visit(shared: &Shared, entry: &mut Entry, around: &Surroundings) -> Vec<String> {
    let target = entry.target.clone();
    let seen = match usable(shared, &target) {
        Ok(spec) => observe(shared, &target.meta, spec, entry.tender.learned_to(), around)
            .await
            .map(Arc::new),
        Err(trouble) => Err(trouble),
    };
    (entry.seen, entry.experiment, entry.due) = (seen.clone().ok(), None, now() + SOON);
    let seen = match seen {
        Ok(seen) => seen,
        Err((reason, why)) => {
            let status = entry.tender.stall(now(), target.meta.generation, reason, &why);
            publish(shared, entry, status).await;
            return Vec::new();
        }
    };
    // The classifier can take seconds, and a panic in one target's step must not end the others'.
    let (mut tender, given) = (entry.tender.clone(), seen.clone());
    let step = tokio::task::spawn_blocking(move || (tender.step(&given), tender));
    let Ok((outcome, tender)) = step.await else { return Vec::new() };
    let Outcome { status, actions, notices, findings, experiment, busy } = outcome;
    if let Some(findings) = findings
        && let Err(cause) = shared.keep(&seen, &findings).await
    {
        warn!("{}: its WorkloadProfile was not written: {cause}", target.meta.key());
    }
    let before = std::mem::replace(&mut entry.tender, tender);
    if !publish(shared, entry, status).await {
        // Nothing is done that a successor would not know of.
        entry.tender = before;
        return Vec::new();
    }
    let waits = seen.run.as_ref().is_some_and(|run| run.is_held());
    (entry.experiment, entry.due) = (
        experiment,
        seen.now + if busy || waits { SOON } else { LATER.min(seen.spec.settle() / 3) },
    );
    for notice in notices {
        shared.host.post(TARGET, &target.meta, notice).await;
    }
    carry_out(shared, entry, &seen, actions).await
}

async fn publish(shared: &Shared, entry: &mut Entry, status: Option<Status>) -> bool {
    let Some(status) = status else { return true };
    let written = shared.write_status(&entry.target.meta, &status).await;
    if let Err(cause) = &written {
        warn!("{}: its status was not written: {cause}", entry.target.meta.key());
        entry.tender.unwritten();
    }
    written.is_ok()
}

async fn carry_out(
    shared: &Shared,
    entry: &mut Entry,
    seen: &Seen,
    actions: Vec<Action>,
) -> Vec<String> {
    let (namespace, mut crowded) = (&seen.meta.namespace, Vec::new());
    for action in actions {
        let (done, what) = match &action {
            Action::Resize(pod, to) => (shared.resize(namespace, pod, *to).await, "a resize"),
            Action::Scale(replicas) => (shared.scale(seen, *replicas).await, "a new count"),
            Action::Evict(pod) => (shared.evict(namespace, pod).await, "an eviction"),
            Action::Shun(node) => (shared.set_shunned(node, true).await, "a node's label"),
            Action::Clear(node) => {
                crowded.push(node.clone());
                continue;
            }
        };
        match (done, action) {
            (Ok(()) | Err(Error::Conflict(_)), _) => {}
            (Err(Error::Refused(cause) | Error::NotFound(cause)), Action::Resize(..)) => {
                entry.tender.resize_refused(cause)
            }
            (Err(cause), _) => {
                let notice = Notice {
                    warning: true,
                    reason: "Refused".to_owned(),
                    message: format!("{what} did not go through: {cause}"),
                };
                shared.host.post(TARGET, &seen.meta, notice).await;
            }
        }
    }
    crowded
}

fn metrics(entries: &Entries) -> String {
    type Figure = fn(&Status) -> Option<f64>;
    let gauges: [(&str, &str, Figure); 2] = [
        ("met", "Whether the target is met, where that is known.", |status| {
            status
                .condition(Status::MET)
                .filter(|it| it.status != "Unknown")
                .map(|it| u8::from(it.holds()).into())
        }),
        ("cpu_cores", "The CPU of all pods, as chosen or recommended.", |status| {
            Some(status.choice.as_ref()?.cores())
        }),
    ];
    let mut page = String::new();
    for (name, help, figure) in gauges.into_iter().filter(|_| !entries.is_empty()) {
        let _ = write!(
            page,
            "# HELP foresail_target_{name} {help}\n# TYPE foresail_target_{name} gauge\n"
        );
        for (key, value) in
            entries.iter().filter_map(|(key, entry)| Some((key, figure(entry.tender.status())?)))
        {
            let _ = writeln!(
                page,
                "foresail_target_{name}{{target_namespace=\"{}\",target=\"{}\"}} {value}",
                key.namespace, key.name
            );
        }
    }
    page
}
