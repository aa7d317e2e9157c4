//! Holding and releasing Jobs, and making best effort yield.

use std::collections::BTreeMap;

use foresail_cluster::{Error, Key, Kind};
use foresail_operator::control::Notice;
use foresail_place::allocate::Size;
use foresail_series::MINUTE;
use serde_json::Value;
use tracing::warn;

use super::round::{Entries, Entry};
use super::{Shared, now};
use crate::control::{Admission, Claim, Seen, admit};
use crate::objects::{HELD, JobRun, items, owner_of, requested};
use crate::resource::{Mode, TARGET, WorkloadKind, WorkloadRef};

const REST: i64 = 5 * MINUTE;

fn best_effort(entry: &Entry) -> Option<&Seen> {
    let yields = |seen: &&Seen| {
        seen.spec.best_effort.is_some() && seen.spec.mode == Mode::Apply && seen.paused.is_none()
    };
    entry.seen.as_deref().filter(yields)
}

pub(super) fn best_effort_nodes(entries: &Entries) -> Vec<String> {
    let pods = entries.values().filter_map(best_effort).flat_map(|seen| &seen.pods);
    pods.filter_map(|pod| pod.node.clone()).collect()
}

async fn tell(
    shared: &Shared,
    seen: &Seen,
    done: Result<(), Error>,
    reason: &str,
    message: String,
) {
    match done {
        Ok(()) => {
            shared
                .host
                .post(
                    TARGET,
                    &seen.meta,
                    Notice { warning: false, reason: reason.to_owned(), message },
                )
                .await
        }
        Err(Error::Conflict(_) | Error::NotFound(_)) => {}
        Err(cause) => warn!("{}: {reason}: {cause}", seen.meta.key()),
    }
}

/// A Job is suspended, since evictions would count towards its `backoffLimit`.
pub(super) async fn clear(
    shared: &Shared,
    entries: &mut Entries,
    nodes: &[String],
    is_meant: impl Fn(&Key) -> bool,
) {
    for (_, entry) in entries.iter_mut().filter(|(key, _)| is_meant(key)) {
        let Some(seen) = best_effort(entry) else { continue };
        let there: Vec<_> = seen
            .pods
            .iter()
            .filter(|pod| pod.node.iter().any(|node| nodes.contains(node)))
            .collect();
        let why = "to make room for another target";
        match seen.run.as_ref().filter(|_| !there.is_empty()) {
            Some(run) => {
                let done = shared.set_held(&run.meta, true).await;
                let is_held = done.is_ok();
                tell(
                    shared,
                    seen,
                    done,
                    "Yielded",
                    format!("the Job {} is suspended, {why}", run.meta.name),
                )
                .await;
                if is_held {
                    entry.resting_until = now() + REST;
                    entry.tender.hold(Some(format!("it has been suspended {why}")));
                }
            }
            None => {
                for pod in there {
                    let done = shared.evict(&seen.meta.namespace, pod).await;
                    tell(shared, seen, done, "Yielded", format!("{} is evicted, {why}", pod.name))
                        .await;
                }
            }
        }
    }
}

pub(super) async fn run(shared: &Shared, entries: &mut Entries) {
    let awake = entries.values().filter(|entry| entry.resting_until <= now());
    let claims: Vec<Claim> =
        awake.filter_map(|entry| Some(entry.tender.claim(entry.seen.as_ref()?))).collect();
    let nodes = shared.nodes.all();
    let mut answers = BTreeMap::new();
    if !nodes.is_empty() && claims.iter().any(|claim| claim.waiting_since.is_some()) {
        let taken = taken(shared).await.map_err(|cause| cause.to_string());
        match taken
            .and_then(|taken| admit(&nodes, &taken, &claims).map_err(|cause| cause.to_string()))
        {
            Ok(found) => answers.extend(found),
            Err(cause) => warn!("no Job is held, since the nodes' room is not known: {cause}"),
        }
    }
    for Claim { key, .. } in &claims {
        if let Some(Admission::Start { nodes, yielding }) = answers.get(key) {
            clear(shared, entries, nodes, |key| yielding.contains(key)).await;
        }
        let Some(Entry { seen: Some(seen), tender, resting_until, .. }) = entries.get_mut(key)
        else {
            continue;
        };
        let Some(run) = seen.run.as_ref().filter(|_| *resting_until <= now()) else { continue };
        let why = match answers.get(key) {
            Some(Admission::Hold(shortfall)) => {
                Some(format!("the Job {} waits: {shortfall}", run.meta.name))
            }
            _ => None,
        };
        if why.is_some() != run.is_held() {
            let done = shared.set_held(&run.meta, why.is_some()).await;
            let admitted = || ("Admitted", format!("the Job {} may start", run.meta.name));
            let (reason, message) = why.clone().map_or_else(admitted, |why| ("Held", why));
            tell(shared, seen, done, reason, message).await;
        }
        tender.hold(why);
    }
}

/// What the pods on each node request. Only the sums are kept.
async fn taken(shared: &Shared) -> Result<BTreeMap<String, Size>, Error> {
    let live = "status.phase!%3DSucceeded,status.phase!%3DFailed";
    let (mut taken, mut next) = (BTreeMap::<String, Size>::new(), String::new());
    loop {
        let path =
            format!("{}?limit=250&fieldSelector={live}&continue={next}", Kind::POD.all_in(None));
        let page: Value = shared.host.read(shared.host.cluster().get(&path)).await?;
        for spec in items(&page["items"]).map(|pod| &pod["spec"]) {
            if let Some(node) = spec["nodeName"].as_str() {
                let sum = taken.entry(node.to_owned()).or_default();
                *sum = sum.plus(requested(spec));
            }
        }
        page["metadata"]["continue"].as_str().unwrap_or_default().clone_into(&mut next);
        if next.is_empty() {
            return Ok(taken);
        }
    }
}

/// Releases the Jobs that no target is left to admit, and takes lapsed labels off nodes.
pub(super) async fn sweep(shared: &Shared) {
    let host = &shared.host;
    let held =
        host.read(host.cluster().list(Kind::JOB, host.options().namespace.as_deref(), HELD)).await;
    for job in held.unwrap_or_default() {
        let run = JobRun::of(&job);
        let mut names = owner_of(&job["metadata"]);
        names.push(WorkloadRef { kind: WorkloadKind::Job, name: run.meta.name.clone() });
        let is_tended =
            names.iter().any(|name| shared.acting_on(&run.meta.namespace, name).is_some());
        // Its target may be a moment behind it.
        if !is_tended
            && now() - run.created() >= MINUTE
            && let Err(cause) = shared.set_held(&run.meta, false).await
        {
            warn!("the Job {} was not released: {cause}", run.meta.key());
        }
    }
    for node in shared.nodes.all() {
        if node.contended_until().is_some_and(|until| until <= now())
            && let Err(cause) = shared.set_shunned(&node.name, false).await
        {
            warn!("the node {} keeps its label: {cause}", node.name);
        }
    }
}
