//! Reads workloads no more often than they change.
//!
//! A watch on their metadata tells when a scale is worth reading again. Pods are listed while a
//! workload is in motion, and their CPU in each tick, both for many workloads at a time.

use std::collections::{BTreeMap, HashMap};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use foresail_cluster::{
    Error, Key, Labelled, Pod, PodSelector, Scale, ScaleAddress, TargetRef, Usage, WorkloadKind,
};
use foresail_series::{MINUTE, Time};
use tokio::task::JoinSet;

use super::batch::Batcher;
use super::pacer::Lane;
use super::world::{World, locked};
use crate::control::Workload;

/// What a watch has missed is found within this long.
const REFRESH: i64 = 5 * MINUTE;
/// A tick waits this long for its turn to read, and then goes on with what it last read.
const PATIENCE: Duration = Duration::from_secs(3);

/// What all scalers share.
#[derive(Default)]
pub(super) struct Workloads {
    /// By API version and kind.
    kinds: tokio::sync::Mutex<HashMap<(String, String), Arc<Watched>>>,
    watches: Mutex<JoinSet<()>>,
    pods: Batcher<Vec<Labelled>>,
    usage: Batcher<BTreeMap<String, Usage>>,
}

struct Watched {
    kind: WorkloadKind,
    /// False until the watch has begun, and for good if the operator may not watch this kind.
    following: AtomicBool,
    /// Only the workloads that scalers name, each with a digest of the last version heard of.
    versions: Mutex<HashMap<Key, Weak<AtomicU64>>>,
}

fn digest(version: &str) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(version)
}

impl Workloads {
    async fn watched(&self, world: &World, target: &TargetRef) -> Result<Arc<Watched>, Error> {
        let name = (target.api_version.clone(), target.kind.clone());
        if let Some(watched) = self.kinds.lock().await.get(&name) {
            return Ok(watched.clone());
        }
        let kind = world.read(Lane::News, WorkloadKind::discover(&world.cluster, target)).await?;
        let start = || {
            let watched = Watched { kind, following: false.into(), versions: Mutex::default() };
            let watched = Arc::new(watched);
            let (cluster, namespace) = (world.cluster.clone(), world.options.namespace.clone());
            let shared = watched.clone();
            locked(&self.watches).spawn(async move {
                let heard = |key: Key, version: &str| {
                    if let Some(last) = locked(&shared.versions).get(&key).and_then(Weak::upgrade) {
                        last.store(digest(version), Ordering::Relaxed);
                    }
                };
                shared.kind.follow(&cluster, namespace.as_deref(), &shared.following, heard).await;
            });
            watched
        };
        Ok(self.kinds.lock().await.entry(name).or_insert_with(start).clone())
    }
}

/// One scaler's view of its workload.
pub(super) struct Reader {
    key: Key,
    watched: Arc<Watched>,
    pub address: ScaleAddress,
    heard: Arc<AtomicU64>,
    /// What had been heard when the scale was last read.
    read_after: u64,
    scale: Scale,
    pods: Vec<Pod>,
    /// When each must be read again, whatever has been heard.
    scale_due: Time,
    pods_due: Time,
}

impl Reader {
    pub async fn new(
        world: &World,
        namespace: &str,
        target: &TargetRef,
        now: Time,
    ) -> Result<Self, Error> {
        let watched = world.workloads.watched(world, target).await?;
        let address = watched.kind.address(namespace, &target.name)?;
        let key = Key::new(namespace, &target.name);
        let heard = {
            let mut versions = locked(&watched.versions);
            let heard = versions.get(&key).and_then(Weak::upgrade).unwrap_or_default();
            versions.insert(key.clone(), Arc::downgrade(&heard));
            heard
        };
        let (scale, pods) = (Scale::default(), Vec::new());
        let read_after = heard.load(Ordering::Relaxed);
        // So that the scalers of one start do not all read again in one tick.
        let scale_due = now + (digest(&key.name) % REFRESH.unsigned_abs()) as i64;
        let pods_due = Time::default();
        let mut reader =
            Self { key, watched, address, heard, read_after, scale, pods, scale_due, pods_due };
        reader.scale = world.read(Lane::Routine, reader.address.read(&world.cluster)).await?;
        Ok(reader)
    }

    /// A write was tried, so the version is no longer the one that was read.
    pub fn written(&mut self, replicas: Option<u32>) {
        self.scale.replicas = replicas.unwrap_or(self.scale.replicas);
        self.scale_due = Time::default();
    }

    pub async fn read(&mut self, world: &World, now: Time) -> Result<Workload, Error> {
        self.read_scale(world, now).await?;
        let selector = PodSelector::new(&self.scale.selector);
        let (cluster, namespace) = (&world.cluster, &self.key.namespace.clone());
        let usage = world.workloads.usage.ask(namespace, &selector, async |union: String| {
            world.read(Lane::Urgent, Usage::list(cluster, namespace, &union)).await
        });
        let (listed, usage) = tokio::join!(self.read_pods(world, now, &selector), usage);
        listed?;
        let own = |all: Arc<BTreeMap<String, Usage>>| {
            let of = |pod: &Pod| Some((pod.name.clone(), all.get(&pod.name)?.clone()));
            self.pods.iter().filter_map(of).collect()
        };
        let usage = usage.map(own).map_err(|cause| cause.to_string());
        Ok(Workload { scale: self.scale.clone(), pods: self.pods.clone(), usage })
    }

    async fn read_scale(&mut self, world: &World, now: Time) -> Result<(), Error> {
        let heard = self.heard.load(Ordering::Relaxed);
        let changed = heard != self.read_after && heard != digest(&self.scale.version);
        if !changed && now < self.scale_due && self.watched.following.load(Ordering::Acquire) {
            return Ok(());
        }
        let read = world.read(Lane::News, self.address.read(&world.cluster));
        match tokio::time::timeout(PATIENCE, read).await {
            Ok(Ok(scale)) => {
                if scale != self.scale {
                    self.pods_due = self.pods_due.min(now);
                }
                (self.scale, self.read_after, self.scale_due) = (scale, heard, now + REFRESH);
                Ok(())
            }
            // A write names the version that was read, so an old scale can do no harm.
            Err(_) | Ok(Err(Error::Unavailable(_))) => Ok(()),
            Ok(Err(cause)) => {
                self.scale_due = now;
                Err(cause)
            }
        }
    }

    async fn read_pods(
        &mut self,
        world: &World,
        now: Time,
        selector: &PodSelector,
    ) -> Result<(), Error> {
        let settled = self.pods.len() == self.scale.replicas as usize
            && self.pods.iter().all(|pod| pod.ready_since.is_some());
        if settled && now < self.pods_due {
            return Ok(());
        }
        let namespace = &self.key.namespace;
        let listed = world.workloads.pods.ask(namespace, selector, async |union: String| {
            world.read(Lane::Urgent, Labelled::list(&world.cluster, namespace, &union)).await
        });
        match listed.await {
            Ok(all) => {
                let own = all.iter().filter(|listed| selector.picks(&listed.labels));
                self.pods = own.map(|listed| listed.pod.clone()).collect();
                self.pods.shrink_to_fit();
                self.pods_due = now + REFRESH;
                Ok(())
            }
            Err(Error::Unavailable(_)) if self.pods_due != Time::default() => Ok(()),
            Err(cause) => Err(cause),
        }
    }
}

impl Drop for Reader {
    fn drop(&mut self) {
        let mut versions = locked(&self.watched.versions);
        if Arc::strong_count(&self.heard) == 1 {
            versions.remove(&self.key);
        }
    }
}
