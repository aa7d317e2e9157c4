//! What all tasks share.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use foresail_cluster::{
    Autoscaler, Cluster, Error, Filter, Key, Kind, Meta, PAUSE_MAP, PauseScope, Pauses, Scaler,
    Status, Store, TargetRef, WatchedProfile,
};
use foresail_series::Time;
use serde_json::json;
use tokio::sync::{Notify, Semaphore};
use tracing::{info, warn};

use super::Options;
use super::metrics::Counters;
use super::pacer::{Lane, Pacer};
use super::workloads::Workloads;
use crate::control::{Budget, Comparison, Notice, Pool};

/// Reads of history that Prometheus gets from us at once.
const HISTORY_READS: usize = 4;
/// Histories that are being read, or wait for their scaler's next tick. Each takes 160 KiB.
const HISTORIES_IN_HAND: usize = 128;
/// Engines that start at once, if there are as many cores.
const STARTERS: usize = 4;
/// A server that has stalled gets no more requests than these, each of which holds a connection.
const OPEN_QUERIES: usize = 256;
const OPEN_READS: usize = 128;

pub(super) struct World {
    pub cluster: Cluster,
    pub options: Options,
    /// All in the watched namespaces, other operators' too.
    pub scalers: Store<Scaler>,
    pub hpas: Store<Autoscaler>,
    pub profiles: Store<WatchedProfile>,
    pub namespaces: Store<Meta>,
    pauses: Store<Pauses>,
    pub budget: Budget,
    pub pool: Pool,
    pub workloads: Workloads,
    pub counters: Counters,
    pub queries: Pacer,
    pub writes: Pacer,
    reads: Pacer,
    pub open_queries: Semaphore,
    open_reads: Semaphore,
    pub history_reads: Semaphore,
    pub histories: Arc<Semaphore>,
    pub starters: Semaphore,
    pub trainers: Arc<Semaphore>,
    pub stopping: AtomicBool,
    /// A scaler's spec or labels have changed since the supervisor last looked.
    pub edited: AtomicBool,
    pub guest_metrics: Mutex<String>,
    live: Mutex<BTreeMap<Key, Live>>,
    leading_until: Mutex<Option<Instant>>,
}

/// A scaler that has a task in this process.
#[derive(Default)]
pub(super) struct Live {
    pub wake: Arc<Notify>,
    /// As of its last tick.
    pub figures: Option<(Time, Status, Comparison)>,
}

pub(super) fn now() -> Time {
    jiff::Timestamp::now().into()
}

impl World {
    pub fn new(cluster: Cluster, options: Options) -> Self {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        Self {
            cluster,
            scalers: Store::indexed(|scaler| Some(&scaler.spec.as_ref().ok()?.target_ref.name)),
            hpas: Store::indexed(|hpa| Some(&hpa.target_ref.name)),
            profiles: Store::default(),
            namespaces: Store::default(),
            pauses: Store::default(),
            budget: Budget::new(options.max_added_pods),
            pool: Pool::new(options.full_leagues),
            workloads: Workloads::default(),
            counters: Counters::default(),
            queries: Pacer::new(options.rates.queries),
            writes: Pacer::new(options.rates.writes),
            reads: Pacer::new(options.rates.reads),
            open_queries: Semaphore::new(OPEN_QUERIES),
            open_reads: Semaphore::new(OPEN_READS),
            history_reads: Semaphore::new(HISTORY_READS),
            histories: Arc::new(Semaphore::new(HISTORIES_IN_HAND)),
            starters: Semaphore::new(STARTERS.min(cores)),
            trainers: Arc::new(Semaphore::new(options.training_threads)),
            stopping: AtomicBool::new(false),
            edited: AtomicBool::new(false),
            guest_metrics: Mutex::default(),
            live: Mutex::default(),
            leading_until: Mutex::default(),
            options,
        }
    }

    pub async fn pace(self: Arc<Self>) {
        tokio::join!(self.queries.serve(), self.reads.serve(), self.writes.serve());
    }

    pub async fn watch(self: Arc<Self>) {
        let (cluster, namespace) = (&self.cluster, self.options.namespace.as_deref());
        let all = |kind| Filter { kind, namespace, name: None };
        let pauses = Filter { name: Some(PAUSE_MAP), ..all(Kind::CONFIG_MAP) };
        let overwritten = |old: &Autoscaler, new: &Autoscaler| {
            if let Ok(Some(mark)) = old.mark()
                && new.min_replicas != mark.floor
                && let Some(live) = self.live().get(&Key::new(&new.meta.namespace, &mark.scaler))
            {
                live.wake.notify_one();
            }
        };
        let edited = |old: &Scaler, new: &Scaler| {
            if (&old.meta.uid, &old.meta.labels, &old.spec)
                != (&new.meta.uid, &new.meta.labels, &new.spec)
            {
                self.edited.store(true, Ordering::Release);
            }
        };
        tokio::join!(
            self.scalers.follow(cluster, all(Kind::SCALER), Scaler::of, edited),
            self.hpas.follow(cluster, all(Kind::HPA), Autoscaler::of, overwritten),
            self.profiles.follow(cluster, all(Kind::PROFILE), WatchedProfile::of, |_, _| {}),
            self.pauses.follow(cluster, pauses, Pauses::of, |_, _| {}),
            async {
                // An operator for one namespace has no rights outside it.
                if namespace.is_none() {
                    self.namespaces
                        .follow(cluster, all(Kind::NAMESPACE), Meta::of, |_, _| {})
                        .await;
                }
            },
        );
    }

    pub fn is_synced(&self) -> bool {
        self.scalers.is_synced()
            && self.hpas.is_synced()
            && self.profiles.is_synced()
            && self.pauses.is_synced()
            && (self.namespaces.is_synced() || self.options.namespace.is_some())
    }

    pub(crate) fn lead_until(&self, until: Option<Instant>) {
        let was_leading = self.is_leading();
        *locked(&self.leading_until) = until;
        if was_leading != self.is_leading() {
            info!("{}", if was_leading { "no longer the leader" } else { "leading" });
        }
    }

    /// To be asked right before each write.
    pub fn is_leading(&self) -> bool {
        locked(&self.leading_until).is_some_and(|until| Instant::now() < until)
    }

    /// Whether another process is known to hold the Lease. While the API server is away none is.
    pub fn is_standby(&self) -> bool {
        locked(&self.leading_until).is_none()
    }

    pub fn live(&self) -> MutexGuard<'_, BTreeMap<Key, Live>> {
        locked(&self.live)
    }

    pub(crate) fn own_scalers(&self) -> Vec<Arc<Scaler>> {
        let mut scalers = self.scalers.all();
        scalers.retain(|scaler| self.options.selector.matches(&scaler.meta.labels));
        scalers
    }

    pub fn hpas_of(&self, namespace: &str, target: &TargetRef) -> Vec<Arc<Autoscaler>> {
        let mut hpas = self.hpas.about(namespace, &target.name);
        hpas.retain(|hpa| hpa.target_ref.is_same(target));
        hpas
    }

    pub fn scalers_of(&self, namespace: &str, target: &TargetRef) -> Vec<Arc<Scaler>> {
        let mut scalers = self.scalers.about(namespace, &target.name);
        scalers.retain(|scaler| scaler.spec.iter().any(|spec| spec.target_ref.is_same(target)));
        scalers
    }

    pub fn pause_of(&self, scaler: &Key) -> Option<String> {
        let scopes = [
            (&scaler.namespace, PauseScope::Scaler(&scaler.name), "paused"),
            (&scaler.namespace, PauseScope::Namespace, "its namespace is paused"),
            (&self.options.lease.namespace, PauseScope::All, "everything is paused"),
        ];
        scopes.into_iter().find_map(|(namespace, scope, phrase)| {
            let pauses = self.pauses.get(&Key::new(namespace, PAUSE_MAP))?;
            pauses.reason(scope).map(|reason| format!("{phrase}: {reason}"))
        })
    }

    /// Reads from the API server when its turn has come.
    pub async fn read<T>(&self, lane: Lane, request: impl Future<Output = T>) -> T {
        self.reads.turn(lane).await;
        let _open = self.open_reads.acquire().await;
        self.counters.reads.fetch_add(1, Ordering::Relaxed);
        request.await
    }

    /// [`write_now`](Self::write_now), when its turn has come.
    pub async fn write<T>(
        &self,
        lane: Lane,
        request: impl Future<Output = Result<T, Error>>,
    ) -> Result<T, Error> {
        self.writes.turn(lane).await;
        self.write_now(request).await
    }

    /// Makes a write unless the Lease may have passed to another, and counts it. The caller has
    /// waited for a turn.
    pub(crate) async fn write_now<T>(
        &self,
        request: impl Future<Output = Result<T, Error>>,
    ) -> Result<T, Error> {
        if !self.is_leading() {
            return Err(Error::Conflict("not the leader".to_owned()));
        }
        let outcome = request.await;
        self.counters.count_write(outcome.as_ref().err());
        outcome
    }

    /// Posts a notice about a scaler, an HPA or a target as an Event. The caller has waited for a turn.
    pub async fn post(&self, kind: Kind, object: &Meta, notice: Notice) {
        let Notice { warning, reason, message } = notice;
        let name = match kind {
            Kind::SCALER => "PredictiveScaler",
            Kind::HPA => "HorizontalPodAutoscaler",
            _ => "PerformanceTarget",
        };
        let event = json!({
            "metadata": {"generateName": "foresail-"},
            "involvedObject": {
                "apiVersion": kind.api_version,
                "kind": name,
                "namespace": object.namespace,
                "name": object.name,
                "uid": object.uid,
            },
            "type": if warning { "Warning" } else { "Normal" },
            "reason": reason,
            "message": message,
            "source": {"component": "foresail"},
            "firstTimestamp": now(),
            "lastTimestamp": now(),
            "count": 1,
        });
        let path = Kind::EVENT.all_in(Some(&object.namespace));
        if let Err(cause) = self.write_now(self.cluster.create(&path, &event)).await {
            warn!("{}: an Event was lost: {cause}", object.key());
        }
    }
}

pub(super) fn log(object: &Meta, Notice { reason, message, .. }: &Notice) {
    info!("{}: {reason}: {message:?}", object.key());
}

pub(super) fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
