//! A temporary copy of a workload, which gets no production traffic.
//!
//! Its pods belong to a Job whose deadline is a lease: the process that made it keeps moving it on,
//! and if that process dies, Kubernetes ends the Job and deletes it with all that it owns.

mod blueprint;
mod companion;

use std::net::{IpAddr, UdpSocket};
use std::time::Duration;

use serde_json::{Value, json};
use tokio::time::{Instant, sleep};

pub use self::blueprint::Blueprint;
pub use self::companion::{Companion, installed_image};
use crate::{Cluster, Error, Key, Kind, Meta, Usage};

/// The longest that a copy outlives the process that made it.
pub const LEASE: Duration = Duration::from_secs(60);
const RENEWAL: Duration = Duration::from_secs(15);
const POLL: Duration = Duration::from_secs(1);
/// Overload may kill a container more than once.
const RESTARTS: u32 = 20;
/// A container that waits for one of these reasons will not start by itself.
const STUCK: [&str; 5] = [
    "ImagePullBackOff",
    "ErrImageNeverPull",
    "InvalidImageName",
    "CreateContainerConfigError",
    "CrashLoopBackOff",
];

#[derive(Debug, thiserror::Error)]
pub enum CopyError {
    /// Nothing has been made.
    #[error("{0}")]
    Refused(String),
    #[error("{0}")]
    Broken(String),
    #[error(transparent)]
    Cluster(#[from] Error),
}

pub struct WorkloadCopy {
    cluster: Cluster,
    job: Meta,
    pull_secrets: Value,
    made: Instant,
}

/// A pod of the copy that is ready.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Member {
    pub name: String,
    pub address: IpAddr,
    node_address: Option<IpAddr>,
}

impl Member {
    /// Whether this process is known to be on the pods' network. It sends nothing to find out:
    /// from a laptop, a pod's address may be a stranger's.
    pub fn is_near(&self) -> bool {
        let in_a_pod =
            kube::Config::incluster_env().is_ok() && kube::config::Kubeconfig::read().is_err();
        in_a_pod || self.node_address.is_some_and(|node| UdpSocket::bind((node, 0)).is_ok())
    }

    fn of(pod: &Value) -> Option<Self> {
        let address = |field: &str| pod["status"][field].as_str()?.parse().ok();
        let meta = &pod["metadata"];
        let is_live = meta["deletionTimestamp"].is_null() && pod["status"]["phase"] == "Running";
        let name = meta["name"].as_str().filter(|_| is_live)?.to_owned();
        Some(Self { name, address: address("podIP")?, node_address: address("hostIP") })
    }
}

impl WorkloadCopy {
    /// With one pod. It lasts only while [`Self::keep_alive`] runs.
    pub async fn create(cluster: &Cluster, blueprint: &Blueprint) -> Result<Self, CopyError> {
        let Blueprint { original, template, .. } = blueprint;
        let stem: String = original.name.chars().take(40).collect();
        let job = json!({
            "apiVersion": "batch/v1",
            "kind": "Job",
            "metadata": {
                "generateName": format!("foresail-{}-", stem.replace('.', "-")),
                "labels": template["metadata"]["labels"],
            },
            "spec": {
                "parallelism": 1,
                "backoffLimit": RESTARTS,
                "activeDeadlineSeconds": LEASE.as_secs(),
                "ttlSecondsAfterFinished": 0,
                "template": template,
            },
        });
        let made = Instant::now();
        let job = cluster.create(&Kind::JOB.all_in(Some(&original.namespace)), &job).await?;
        let pull_secrets = template["spec"]["imagePullSecrets"].clone();
        Ok(Self { cluster: cluster.clone(), job: Meta::of(&job), pull_secrets, made })
    }

    pub fn key(&self) -> Key {
        self.job.key()
    }

    /// Renews the lease, and returns only once the copy is lost.
    pub async fn keep_alive(&self) -> CopyError {
        let mut renewed = self.made;
        loop {
            sleep(RENEWAL).await;
            let deadline = (self.made.elapsed() + LEASE).as_secs();
            match self.set(json!({"activeDeadlineSeconds": deadline})).await {
                Ok(()) => renewed = Instant::now(),
                Err(Error::Unavailable(_)) if renewed.elapsed() + 2 * RENEWAL < LEASE => {}
                Err(cause) => return CopyError::Broken(format!("the copy is lost: {cause}")),
            }
        }
    }

    /// Waits until that many pods are ready.
    pub async fn scale(&self, count: u32, patience: Duration) -> Result<Vec<Member>, CopyError> {
        self.set(json!({"parallelism": count})).await?;
        let deadline = Instant::now() + patience;
        loop {
            let pods = self.pods().await?;
            let ready = pods.iter().filter(|pod| condition(pod, "Ready")["status"] == "True");
            let members: Vec<_> = ready.filter_map(Member::of).collect();
            if members.len() == count as usize {
                return Ok(members);
            }
            let stuck = pods.iter().find_map(stuck);
            if stuck.is_some() || Instant::now() > deadline {
                let unplaced = |pod| condition(pod, "PodScheduled")["message"].as_str();
                let cause = stuck.or(pods.iter().find_map(unplaced).map(str::to_owned));
                let cause = match cause {
                    Some(cause) => cause,
                    None if pods.len() < count as usize => self.refusal().await,
                    None => format!("it was not ready in {} s", patience.as_secs()),
                };
                return Err(CopyError::Broken(format!("a pod of the copy did not start: {cause}")));
            }
            sleep(POLL).await;
        }
    }

    /// Returns once one of `members` has gone, since its address may pass to another pod.
    pub async fn watch(&self, members: &[Member]) -> CopyError {
        loop {
            sleep(POLL).await;
            let now: Vec<_> = match self.pods().await {
                Ok(pods) => pods.iter().filter_map(Member::of).collect(),
                Err(cause) => return cause.into(),
            };
            if let Some(gone) = members.iter().find(|member| !now.contains(member)) {
                return CopyError::Broken(format!("the copy's pod {} has gone", gone.name));
            }
        }
    }

    /// From the resource metrics API.
    pub async fn usage(&self) -> Result<Vec<Usage>, Error> {
        let usage = Usage::list(&self.cluster, &self.job.namespace, &self.selector()).await?;
        Ok(usage.into_values().collect())
    }

    pub async fn remove(self) -> Result<(), Error> {
        match self.cluster.delete_with_dependents(&Kind::JOB.at(&self.key())).await {
            Err(Error::NotFound(_)) => Ok(()),
            removed => removed,
        }
    }

    async fn set(&self, spec: Value) -> Result<(), Error> {
        self.cluster.patch(&Kind::JOB.at(&self.key()), &json!({"spec": spec})).await.map(drop)
    }

    fn selector(&self) -> String {
        format!("batch.kubernetes.io/controller-uid={}", self.job.uid)
    }

    async fn pods(&self) -> Result<Vec<Value>, Error> {
        self.cluster.list(Kind::POD, Some(&self.job.namespace), &self.selector()).await
    }

    /// Why the Job's controller could not make a pod: a quota, say.
    async fn refusal(&self) -> String {
        let events = Kind::EVENT.all_in(Some(&self.job.namespace));
        let about = format!("involvedObject.uid%3D{},reason%3DFailedCreate", self.job.uid);
        let found = self.cluster.find(&format!("{events}?fieldSelector={about}")).await;
        let found = found.ok().flatten().unwrap_or_default();
        found["items"][0]["message"].as_str().unwrap_or("it was never made").to_owned()
    }
}

fn condition<'a>(pod: &'a Value, kind: &str) -> &'a Value {
    let mut all = pod["status"]["conditions"].as_array().into_iter().flatten();
    all.find(|condition| condition["type"] == kind).unwrap_or(&Value::Null)
}

fn stuck(pod: &Value) -> Option<String> {
    let lists = ["initContainerStatuses", "containerStatuses"].map(|list| &pod["status"][list]);
    lists.into_iter().filter_map(Value::as_array).flatten().find_map(|container| {
        let waiting = &container["state"]["waiting"];
        let reason = waiting["reason"].as_str().filter(|reason| STUCK.contains(reason))?;
        Some(format!("{reason}: {}", waiting["message"].as_str().unwrap_or_default()))
    })
}
