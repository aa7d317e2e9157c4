//! What the operator says of a scaler.

use foresail_series::Time;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Status {
    pub observed_generation: i64,
    pub conditions: Vec<Condition>,
    /// When the figures last changed.
    pub updated: Time,
    /// The floor, the count or the metric; in Observe mode, what the floor would be.
    pub desired: u32,
    pub reason: String,
    /// The model with the most say.
    pub leader: String,
    /// `light`, or `full` with a seat in the pool: the default policy's models, as `--models` names them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub models: Option<String>,
    /// The query, or the container whose CPU is the demand.
    pub source: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub demand: Option<f64>,
    /// The median demand expected one start-up time from now.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub forecast: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pod_capacity: Option<f64>,
    pub replicas: u32,
    pub ready_replicas: u32,
    /// Pods that are waiting for a node.
    pub pending_replicas: u32,
    /// The count that the user's original HPA would have.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hpa_alone: Option<u32>,
    /// The user's own `minReplicas`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub baseline: Option<u32>,
    /// What every replica of the operator exports, in Metric mode.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub metric: Option<u32>,
    pub startup: Startup,
}

impl Status {
    pub fn condition(&self, kind: &str) -> Option<&Condition> {
        self.conditions.iter().find(|condition| condition.kind == kind)
    }

    /// The gauge for an HPA in Metric mode, which rounds it up.
    ///
    /// An HPA that finds a metric within 10% of the pods there are, a rollout's extra ones included,
    /// takes those for the count: 10 with 11 pods gives 11. So a count that is met is sent as 9.1.
    pub fn gauge(&self) -> f64 {
        match self.metric.unwrap_or(0) {
            met if met > 0 && met == self.replicas => (f64::from(met) * 10.0 - 9.0) / 10.0,
            count => count.into(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Condition {
    #[serde(rename = "type")]
    pub kind: String,
    pub status: String,
    pub reason: String,
    pub message: String,
    pub last_transition_time: Time,
}

impl Condition {
    pub const READY: &str = "Ready";
    pub const DATA: &str = "DataAvailable";
    pub const SCHEDULED: &str = "PodsScheduled";

    pub fn holds(&self) -> bool {
        self.status == "True"
    }
}

/// From a pod's creation until it is ready, so with its wait for a node.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Startup {
    /// What plans allow for.
    pub planned_seconds: i64,
    pub median_seconds: i64,
    pub longest_seconds: i64,
    pub samples: usize,
}
