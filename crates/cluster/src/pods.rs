//! A workload's pods and their CPU. They are listed by label and never watched, so that
//! memory follows the targets and not the cluster.

use std::collections::BTreeMap;

use foresail_profile::PodSize;
use foresail_scale::MAX_STARTUP;
use foresail_series::Time;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::api::escape;
use crate::quantity::{bytes, cores};
use crate::{Cluster, Error, Kind};

/// Of a Deployment's pods, of a StatefulSet's and of a Rollout's.
const REVISION_LABELS: [&str; 3] =
    ["pod-template-hash", "controller-revision-hash", "rollouts-pod-template-hash"];

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Pod {
    pub name: String,
    pub created: Time,
    /// The hash of its template, which changes with each release.
    pub revision: String,
    pub ready_since: Option<Time>,
    /// A container has restarted, so `ready_since` may not be the first time.
    pub restarted: bool,
    pub waits_for_node: bool,
    pub containers: Vec<Container>,
}

/// CPU is in cores.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Container {
    pub name: String,
    pub request: Option<f64>,
    pub limit: Option<f64>,
    /// In bytes.
    pub memory_limit: Option<f64>,
}

/// What each container of one pod was using.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Usage {
    pub at: Time,
    /// The seconds before that over which the cores are a mean.
    pub window: f64,
    pub cores: BTreeMap<String, f64>,
    pub bytes: BTreeMap<String, f64>,
}

impl Container {
    /// From its part of a pod's spec.
    pub(crate) fn of(container: &serde_json::Value) -> Self {
        RawContainer::deserialize(container).unwrap_or_default().into_container()
    }

    /// When full, it uses `stretch` times its request.
    pub fn size(&self, stretch: f64) -> PodSize {
        PodSize {
            cpu_cores: self.request.map(|cores| stretch * cores).or(self.limit),
            cpu_limit_cores: self.limit,
            memory_limit_bytes: self.memory_limit,
        }
    }
}

impl Pod {
    /// `None` if it is finished or being deleted.
    pub fn of(object: &serde_json::Value) -> Option<Self> {
        RawPod::deserialize(object).ok()?.into_live()
    }

    /// When it became ready, and the seconds that took, if that was its start.
    pub fn start(&self) -> Option<(Time, i64)> {
        let ready = self.ready_since.filter(|_| !self.restarted)?;
        // A longer time is that of a pod that lost its readiness and got it back.
        Some((ready, ready - self.created)).filter(|(_, took)| (0..=MAX_STARTUP).contains(took))
    }
}

/// A pod, with what tells whose it is.
#[derive(Clone, Debug)]
pub struct Labelled {
    pub labels: BTreeMap<String, String>,
    pub pod: Pod,
}

impl Labelled {
    /// Those that are neither finished nor being deleted.
    pub async fn list(
        cluster: &Cluster,
        namespace: &str,
        selector: &str,
    ) -> Result<Vec<Self>, Error> {
        // Any version will do, which lets the API server answer from its cache.
        let pods =
            list::<RawPod>(cluster, Kind::POD, namespace, selector, "&resourceVersion=0").await?;
        let live = |raw: RawPod| {
            let labels = raw.metadata.labels.clone().unwrap_or_default();
            Some(Self { labels, pod: raw.into_live()? })
        };
        Ok(pods.into_iter().filter_map(live).collect())
    }
}

impl Usage {
    /// By the pod's name, from the resource metrics API.
    pub async fn list(
        cluster: &Cluster,
        namespace: &str,
        selector: &str,
    ) -> Result<BTreeMap<String, Self>, Error> {
        let pods = list::<RawUsage>(cluster, Kind::POD_METRICS, namespace, selector, "").await?;
        let usage = |pod: RawUsage| {
            let each = |amount: fn(&RawAmounts) -> Option<f64>| {
                let used = pod.containers.iter();
                used.filter_map(|c| Some((c.name.clone(), amount(&c.usage)?))).collect()
            };
            let (cores, bytes) = (each(RawAmounts::cores), each(RawAmounts::bytes));
            let window = pod.window.parse().map_or(0.0, |w: jiff::SignedDuration| w.as_secs_f64());
            (pod.metadata.name, Self { at: pod.timestamp, window, cores, bytes })
        };
        Ok(pods.into_iter().map(usage).collect())
    }
}

async fn list<T: DeserializeOwned>(
    cluster: &Cluster,
    kind: Kind,
    namespace: &str,
    selector: &str,
    more: &str,
) -> Result<Vec<T>, Error> {
    #[derive(Deserialize)]
    struct List<T> {
        items: Option<Vec<T>>,
    }
    if selector.is_empty() {
        return Err(Error::Refused("the workload's scale subresource has no selector".into()));
    }
    let path = format!("{}?labelSelector={}{more}", kind.all_in(Some(namespace)), escape(selector));
    Ok(cluster.get::<List<T>>(&path).await?.items.unwrap_or_default())
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct RawPod {
    metadata: RawMeta,
    spec: RawSpec,
    status: RawStatus,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct RawMeta {
    name: String,
    labels: Option<BTreeMap<String, String>>,
    creation_timestamp: Option<Time>,
    deletion_timestamp: Option<Time>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct RawSpec {
    node_name: String,
    containers: Vec<RawContainer>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct RawStatus {
    phase: String,
    conditions: Vec<RawCondition>,
    container_statuses: Vec<RawContainer>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct RawCondition {
    r#type: String,
    status: String,
    last_transition_time: Option<Time>,
}

/// A container as the spec, the status or the metrics give it.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct RawContainer {
    name: String,
    resources: RawResources,
    restart_count: u32,
    usage: RawAmounts,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct RawResources {
    requests: RawAmounts,
    limits: RawAmounts,
}

#[derive(Default, Deserialize)]
struct RawAmounts {
    cpu: Option<String>,
    memory: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct RawUsage {
    metadata: RawMeta,
    timestamp: Time,
    window: String,
    containers: Vec<RawContainer>,
}

impl RawAmounts {
    fn cores(&self) -> Option<f64> {
        cores(self.cpu.as_deref()?)
    }

    fn bytes(&self) -> Option<f64> {
        bytes(self.memory.as_deref()?)
    }
}

impl RawContainer {
    fn into_container(self) -> Container {
        let RawResources { requests, limits } = self.resources;
        let given = |amount: Option<f64>| amount.filter(|amount| *amount > 0.0);
        Container {
            name: self.name,
            request: given(requests.cores()),
            limit: given(limits.cores()),
            memory_limit: given(limits.bytes()),
        }
    }
}

impl RawPod {
    fn into_live(self) -> Option<Pod> {
        let Self { metadata, spec, status } = self;
        if metadata.deletion_timestamp.is_some() || matches!(&*status.phase, "Succeeded" | "Failed")
        {
            return None;
        }
        let ready = status.conditions.iter().find(|c| c.r#type == "Ready" && c.status == "True");
        let labels = metadata.labels.unwrap_or_default();
        let revision = REVISION_LABELS.iter().find_map(|&label| labels.get(label)).cloned();
        Some(Pod {
            name: metadata.name,
            created: metadata.creation_timestamp.unwrap_or_default(),
            revision: revision.unwrap_or_default(),
            ready_since: ready.map(|ready| ready.last_transition_time.unwrap_or_default()),
            restarted: status.container_statuses.iter().any(|status| status.restart_count > 0),
            waits_for_node: spec.node_name.is_empty(),
            containers: spec.containers.into_iter().map(RawContainer::into_container).collect(),
        })
    }
}
