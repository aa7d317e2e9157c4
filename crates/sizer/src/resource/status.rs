//! What the operator says of a target.

use std::fmt;

use foresail_cluster::Condition;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Bytes, Cores, Parameters};
use crate::objects::Resources;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Status {
    pub observed_generation: i64,
    pub conditions: Vec<Condition>,
    pub target: String,
    pub achieved: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub choice: Option<Choice>,
    pub reason: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub patch: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub new_pods: Option<NewPods>,
    /// Left unread here, so that one of another version spoils nothing else.
    #[serde(skip_serializing_if = "Value::is_null")]
    pub record: Value,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Choice {
    /// One pod's request, as is `memory`.
    pub cpu: Cores,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub memory: Option<Bytes>,
    pub replicas: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub node_type: Option<String>,
    #[serde(skip_serializing_if = "Parameters::is_empty")]
    pub parameters: Parameters,
}

/// All that the webhook needs, so that a standby can answer too.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct NewPods {
    pub container: String,
    /// What the manifest asked for when the choice was made.
    pub manifest: Resources,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub choice: Option<Choice>,
    /// The resources on which it is slowed by neighbours, and those on which it slows them.
    pub minds: Vec<String>,
    pub presses: Vec<String>,
}

impl Status {
    pub const MET: &str = "TargetMet";
    pub const MEMORY: &str = "MemorySufficient";
    pub const PROFILED: &str = "Profiled";

    pub fn condition(&self, kind: &str) -> Option<&Condition> {
        self.conditions.iter().find(|condition| condition.kind == kind)
    }
}

impl Choice {
    /// Of all its pods.
    pub fn cores(&self) -> f64 {
        self.cpu.0 * f64::from(self.replicas)
    }
}

impl fmt::Display for Choice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} × {}", self.replicas, self.cpu)?;
        self.memory.iter().try_for_each(|memory| write!(f, ", {memory}"))?;
        self.node_type.iter().try_for_each(|name| write!(f, ", on {name}"))?;
        let mut set = self.parameters.iter().filter(|(_, value)| !value.is_empty());
        set.try_for_each(|(name, value)| write!(f, ", {name}={value}"))
    }
}
