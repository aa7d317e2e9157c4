//! What another control loop in this process shares with the operator.

use std::sync::Arc;
use std::time::Duration;

use foresail_cluster::{Autoscaler, Cluster, Error, Key, Kind, Meta, Scaler, TargetRef};
use foresail_series::Time;

use super::Options;
use super::pacer::Lane;
use super::world::{World, locked, log};
use crate::control::Notice;

const LANE: Lane = Lane::News;
const QUERY_TIMEOUT: Duration = Duration::from_secs(5);

/// The operator's Lease, watches, pauses, Prometheus and limits on requests.
#[derive(Clone)]
pub struct Host(pub(super) Arc<World>);

impl Host {
    pub fn cluster(&self) -> &Cluster {
        &self.0.cluster
    }

    pub fn options(&self) -> &Options {
        &self.0.options
    }

    pub fn is_leading(&self) -> bool {
        self.0.is_leading()
    }

    pub fn is_standby(&self) -> bool {
        self.0.is_standby()
    }

    pub fn pause_of(&self, key: &Key) -> Option<String> {
        self.0.pause_of(key)
    }

    pub fn hpas_of(&self, namespace: &str, target: &TargetRef) -> Vec<Arc<Autoscaler>> {
        self.0.hpas_of(namespace, target)
    }

    pub fn scalers_of(&self, namespace: &str, target: &TargetRef) -> Vec<Arc<Scaler>> {
        self.0.scalers_of(namespace, target)
    }

    pub async fn read<T>(&self, request: impl Future<Output = T>) -> T {
        self.0.read(LANE, request).await
    }

    /// Unless the Lease may have passed to another.
    pub async fn write<T>(
        &self,
        request: impl Future<Output = Result<T, Error>>,
    ) -> Result<T, Error> {
        self.0.write(LANE, request).await
    }

    /// Logs it, and posts it as an Event.
    pub async fn post(&self, kind: Kind, object: &Meta, notice: Notice) {
        log(object, &notice);
        self.0.writes.turn(LANE).await;
        self.0.post(kind, object, notice).await;
    }

    /// Each series that has a usable value at that time, with its `label`.
    pub async fn query(
        &self,
        query: &str,
        at: Time,
        label: &str,
    ) -> Result<Vec<(Option<String>, f64)>, String> {
        let prometheus =
            self.0.options.prometheus.as_ref().ok_or("the operator has no Prometheus")?;
        self.0.queries.turn(LANE).await;
        let answer =
            tokio::time::timeout(QUERY_TIMEOUT, prometheus.client.values_at(query, at, label))
                .await;
        answer.map_err(|_| "Prometheus gave no answer in time")?.map_err(|cause| cause.to_string())
    }

    /// Text to add to `/metrics`.
    pub fn export(&self, metrics: String) {
        *locked(&self.0.guest_metrics) = metrics;
    }
}
