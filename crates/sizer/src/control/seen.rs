//! What one step is given, and what it returns.

use std::collections::BTreeMap;
use std::sync::Arc;

use foresail_cluster::{Meta, Usage};
use foresail_operator::control::Notice;
use foresail_series::{MINUTE, Time};

use super::Experiment;
use crate::objects::{CpuRange, JobRun, Node, Pod, Resources, Workload};
use crate::resource::{Findings, Mode, Spec, Status};

const STALE: i64 = 3 * MINUTE;

#[derive(Clone, Debug, Default)]
pub struct Seen {
    pub now: Time,
    pub meta: Meta,
    pub spec: Spec,
    pub workload: Workload,
    /// The Job. Of a CronJob's, the oldest that has not ended, or else the newest.
    pub run: Option<JobRun>,
    /// Of the run, if there is one. None has ended.
    pub pods: Vec<Pod>,
    /// Complete runs that have not been learned from, oldest first, each with one of its pods.
    pub finished: Vec<(JobRun, Pod)>,
    /// By the pod's name.
    pub usage: BTreeMap<String, Usage>,
    pub signals: Signals,
    pub counter: Option<Counter>,
    pub cpu_range: CpuRange,
    pub findings: Findings,
    /// Other workloads' findings.
    pub known: Arc<Vec<Findings>>,
    /// Empty if they may not be read.
    pub nodes: Vec<Arc<Node>>,
    pub type_label: String,
    /// The nodes on which best-effort pods run.
    pub best_effort_nodes: Vec<String>,
    pub has_webhook: bool,
    pub paused: Option<String>,
}

/// What the queries gave. What is unknown, or from a partial answer, is left out.
#[derive(Clone, Debug, Default)]
pub struct Signals {
    pub at: Time,
    /// In seconds.
    pub latency: Option<f64>,
    /// Requests a second, or a throughput.
    pub rate: Option<f64>,
    /// By the pod's name.
    pub progress: BTreeMap<String, f64>,
    pub trouble: Option<String>,
}

/// The HPA or PredictiveScaler that sets the count.
#[derive(Clone, Debug, PartialEq)]
pub struct Counter {
    pub name: String,
    /// The user's own bounds, without any floor of Foresail's.
    pub least: u32,
    pub most: u32,
    /// The share of its CPU request at which a pod is added.
    pub cpu_target: Option<f64>,
    /// The forecast over the present demand.
    pub outlook: Option<f64>,
    /// It has been told what a pod serves, which a smaller pod would make untrue.
    pub fixes_capacity: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    Resize(Box<Pod>, Resources),
    Scale(u32),
    Evict(Box<Pod>),
    /// Best-effort pods are to leave this node.
    Clear(String),
    /// New pods are to avoid this node for a while.
    Shun(String),
}

#[derive(Clone, Debug, Default)]
pub struct Outcome {
    /// To be written first, if it is worth a write.
    pub status: Option<Status>,
    pub actions: Vec<Action>,
    pub notices: Vec<Notice>,
    /// The workload's findings, if they have changed.
    pub findings: Option<Findings>,
    /// What is to be measured, when there is a turn.
    pub experiment: Option<Experiment>,
    /// Something is under way that should be looked at again soon.
    pub busy: bool,
}

impl Seen {
    pub(super) fn acts(&self) -> bool {
        self.spec.mode == Mode::Apply && self.paused.is_none()
    }

    pub(super) fn running(&self) -> impl Iterator<Item = &Pod> {
        self.pods.iter().filter(|pod| pod.running)
    }

    pub(super) fn fresh_usage(&self, pod: &Pod) -> Option<&Usage> {
        self.usage.get(&pod.name).filter(|usage| self.now - usage.at <= STALE)
    }

    /// The cores that one pod uses, unless it is still warming up.
    pub(super) fn cores_of(&self, pod: &Pod) -> Option<f64> {
        let warm = self.now - pod.started? >= self.spec.settle();
        self.fresh_usage(pod)
            .filter(|_| warm)?
            .cores
            .get(&self.workload.template.container)
            .copied()
    }

    /// The cores that all ready pods use, and the time of the oldest sample. Most must have one.
    pub(super) fn used(&self) -> Option<(f64, Time)> {
        let ready = || self.running().filter(|pod| pod.ready);
        let sample = |pod| Some((self.cores_of(pod)?, self.fresh_usage(pod)?.at));
        let (cores, times): (Vec<f64>, Vec<Time>) = ready().filter_map(sample).unzip();
        let (sampled, all) = (cores.len() as f64, ready().count() as f64);
        let at = times.into_iter().min().filter(|_| 2.0 * sampled >= all)?;
        Some((cores.iter().sum::<f64>() * all / sampled, at))
    }

    pub(super) fn type_of(&self, pod: &Pod) -> Option<String> {
        let node = self.nodes.iter().find(|node| pod.node.as_ref() == Some(&node.name))?;
        Some(node.node_type(&self.type_label)?.name)
    }
}

impl Outcome {
    pub(super) fn tell(&mut self, reason: &str, message: impl Into<String>) {
        self.notices.push(Notice {
            warning: false,
            reason: reason.to_owned(),
            message: message.into(),
        });
    }

    pub(super) fn warn(&mut self, reason: &str, message: impl Into<String>) {
        self.notices.push(Notice {
            warning: true,
            reason: reason.to_owned(),
            message: message.into(),
        });
    }
}
