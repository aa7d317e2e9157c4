//! What must outlive the operator, and is too large or too busy for a status. It is kept in a
//! ScalerRecord that has the scaler's name and is deleted with it.

use foresail_cluster::{API_VERSION, Meta, Status, TargetRef};
use foresail_scale::Checkpoint;
use foresail_series::{MINUTE, Time};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Comparison;
use super::earnings::Earnings;
use super::history::History;
use super::learned::Startups;

const KEPT_ENTRIES: usize = 200;
/// A count that stands still is noted this often.
const QUIET: i64 = 15 * MINUTE;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Record {
    pub(super) target: TargetRef,
    /// Oldest first.
    pub journal: Vec<Entry>,
    pub comparison: Comparison,
    pub(super) checkpoint: Option<Checkpoint>,
    pub(super) startups: Startups,
    pub(super) earnings: Earnings,
    pub(super) history: History,
}

/// One decision, as `foresail explain` shows it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub time: Time,
    pub desired: u32,
    pub replicas: u32,
    pub demand: Option<f64>,
    pub forecast: Option<f64>,
    pub reason: String,
}

impl Entry {
    pub fn of(time: Time, status: &Status) -> Self {
        let Status { desired, replicas, demand, forecast, .. } = *status;
        Self { time, desired, replicas, demand, forecast, reason: status.reason.clone() }
    }
}

impl Record {
    /// An empty one in place of one that is missing, unreadable or about another workload.
    pub fn read(object: Option<&Value>, target: &TargetRef) -> Self {
        let text = object.and_then(|object| object["state"].as_str()).unwrap_or_default();
        let found =
            serde_json::from_str::<Self>(text).ok().filter(|record| record.target.is_same(target));
        found.unwrap_or_else(|| Self { target: target.clone(), ..Self::default() })
    }

    /// The state is one string, so that a merge patch replaces all of it.
    pub fn object(&self, scaler: &Meta) -> Value {
        let owner = json!({"apiVersion": API_VERSION, "kind": "PredictiveScaler", "name": scaler.name, "uid": scaler.uid});
        json!({
            "apiVersion": API_VERSION,
            "kind": "ScalerRecord",
            "metadata": {"name": scaler.name, "ownerReferences": [owner]},
            "state": serde_json::to_string(self).unwrap_or_default(),
        })
    }

    pub(super) fn note(&mut self, now: Time, status: &Status) {
        let is_news = |last: &Entry| last.desired != status.desired || now - last.time >= QUIET;
        if self.journal.last().is_none_or(is_news) {
            self.journal.drain(..self.journal.len().saturating_sub(KEPT_ENTRIES - 1));
            // Doubling would leave up to half of it unused.
            self.journal.reserve_exact(KEPT_ENTRIES - self.journal.len());
            self.journal.push(Entry::of(now, status));
        }
    }
}
