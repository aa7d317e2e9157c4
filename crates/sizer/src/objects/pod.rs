//! A pod, as far as its one sized container goes.

use foresail_cluster::Meta;
use foresail_place::allocate::Size;
use foresail_profile::requests::MEBIBYTE;
use foresail_series::Time;
use serde_json::Value;

use super::workload::parameters_of;
use super::{Resources, count, holding, items, named, text, time};
use crate::resource::{Parameter, Parameters};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Pod {
    pub name: String,
    pub uid: String,
    pub created: Time,
    pub node: Option<String>,
    pub running: bool,
    pub succeeded: bool,
    pub ready: bool,
    /// When the container last started.
    pub started: Option<Time>,
    pub restarts: u32,
    /// The memory limit at which it was last killed for want of more.
    pub killed_at: Option<f64>,
    /// The container's place in the spec, and its `resources` as they are written there.
    pub position: usize,
    pub written: Value,
    /// What the kubelet has put into effect.
    pub actual: Resources,
    pub resize: Resize,
    /// Its spec has been changed since it was made.
    pub edited: bool,
    /// Whether CPU, and memory, can be changed without a restart.
    pub cpu_resizable: bool,
    pub memory_resizable: bool,
    pub parameters: Parameters,
    /// In an Indexed Job.
    pub index: Option<u32>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Resize {
    #[default]
    Done,
    Underway,
    /// Until the node has room.
    Deferred(String),
    Failed(String),
}

impl Pod {
    /// `None` for one that has failed, is being deleted, or lacks the container.
    pub fn of(pod: &Value, container: &str, parameters: &[Parameter]) -> Option<Self> {
        let (meta, status) = (Meta::of(pod), &pod["status"]);
        if status["phase"] == "Failed" || !pod["metadata"]["deletionTimestamp"].is_null() {
            return None;
        }
        let (position, own) = named(&pod["spec"]["containers"], container)?;
        let state = named(&status["containerStatuses"], container).map_or(&Value::Null, |it| it.1);
        let asked = Resources::of(&own["resources"]);
        let reported =
            Some(&state["resources"]).filter(|it| it.is_object() && status["phase"] == "Running");
        let actual = reported.map_or(asked, Resources::of);
        let resizable = |resource: &str| {
            let restarts = |it: &Value| {
                it["resourceName"] == resource && it["restartPolicy"] == "RestartContainer"
            };
            status["qosClass"] != "BestEffort" && !items(&own["resizePolicy"]).any(restarts)
        };
        let was_killed = ["state", "lastState"]
            .iter()
            .any(|it| state[it]["terminated"]["reason"] == "OOMKilled");
        let index = &pod["metadata"]["annotations"]["batch.kubernetes.io/job-completion-index"];
        Some(Self {
            created: meta.creation_timestamp.unwrap_or_default(),
            node: pod["spec"]["nodeName"].as_str().map(str::to_owned),
            running: status["phase"] == "Running",
            succeeded: status["phase"] == "Succeeded",
            ready: holding(pod, "Ready").is_some(),
            started: time(&state["state"]["running"]["startedAt"]),
            restarts: count(&state["restartCount"]).unwrap_or(0),
            killed_at: actual.memory.limit.filter(|_| was_killed),
            position,
            written: own["resources"].clone(),
            actual,
            resize: if asked.is_like(actual) { Resize::Done } else { Resize::of(pod) },
            edited: meta.generation > 1,
            cpu_resizable: resizable("cpu"),
            memory_resizable: resizable("memory"),
            parameters: parameters_of(own, parameters),
            index: index.as_str().and_then(|index| index.parse().ok()),
            name: meta.name,
            uid: meta.uid,
        })
    }

    pub fn asked(&self) -> Resources {
        Resources::of(&self.written)
    }

    /// What it has. This is the spec's own figure once that is in effect, and not the kubelet's rounding.
    pub fn has(&self) -> Resources {
        if self.resize == Resize::Done { self.asked() } else { self.actual }
    }
}

impl Resize {
    fn of(pod: &Value) -> Self {
        let mut conditions = ["PodResizePending", "PodResizeInProgress"]
            .into_iter()
            .filter_map(|it| holding(pod, it));
        let verdict = conditions.find_map(|condition| match condition["reason"].as_str()? {
            "Deferred" => Some(Self::Deferred(text(&condition["message"]))),
            "Infeasible" | "Error" => Some(Self::Failed(text(&condition["message"]))),
            _ => None,
        });
        verdict.unwrap_or(Self::Underway)
    }
}

/// What the scheduler sets aside for a pod of this spec, once it has started.
pub fn requested(spec: &Value) -> Size {
    let sidecars = items(&spec["initContainers"]).filter(|it| it["restartPolicy"] == "Always");
    items(&spec["containers"]).chain(sidecars).fold(Size::default(), |sum, container| {
        let Resources { cpu, memory } = Resources::of(&container["resources"]);
        let memory_gib = memory.request.unwrap_or(0.0) / (1024.0 * MEBIBYTE);
        sum.plus(Size { cores: cpu.request.unwrap_or(0.0), memory_gib })
    })
}
