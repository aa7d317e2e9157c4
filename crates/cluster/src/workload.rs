//! Anything with a scale subresource.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use futures::StreamExt;
use kube::api::{DynamicObject, PartialObjectMeta};
use kube::runtime::watcher::{self, Event};
use serde_json::{Value, json};

use crate::api::{api_root, escape};
use crate::watch::{RETRY, api_of, explain, key_of};
use crate::{Cluster, Error, Key, TargetRef, is_name};

/// The right to watch may be given later.
const FORBIDDEN_RETRY: Duration = Duration::from_secs(300);

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Scale {
    pub version: String,
    /// `spec.replicas`. The status also counts a rollout's extra pods.
    pub replicas: u32,
    /// The labels of its pods.
    pub selector: String,
}

/// Where a workload's scale subresource is served.
#[derive(Clone, Debug, PartialEq)]
pub struct ScaleAddress(String);

/// A kind of object that has a scale subresource.
#[derive(Clone, Debug)]
pub struct WorkloadKind {
    api_version: String,
    plural: String,
}

impl WorkloadKind {
    pub async fn discover(cluster: &Cluster, target: &TargetRef) -> Result<Self, Error> {
        let TargetRef { api_version, kind, .. } = target;
        if !api_version.splitn(2, '/').all(is_name) {
            return Err(Error::Refused("targetRef needs a valid apiVersion".into()));
        }
        let root = api_root(api_version);
        let served = cluster.find(&root).await?.unwrap_or_default();
        let resources = || served["resources"].as_array().into_iter().flatten();
        let plural = resources()
            .filter(|resource| resource["kind"] == **kind && resource["namespaced"] == true)
            .filter_map(|resource| resource["name"].as_str())
            .find(|plural| resources().any(|other| other["name"] == format!("{plural}/scale")));
        let plural = plural.ok_or_else(|| {
            Error::NotFound(format!("{api_version} has no kind {kind} with a scale subresource"))
        })?;
        Ok(Self { api_version: api_version.clone(), plural: plural.to_owned() })
    }

    pub fn address(&self, namespace: &str, name: &str) -> Result<ScaleAddress, Error> {
        if !is_name(name) {
            return Err(Error::Refused("targetRef needs a valid name".into()));
        }
        let (root, plural) = (api_root(&self.api_version), &self.plural);
        Ok(ScaleAddress(format!("{root}/namespaces/{}/{plural}/{name}/scale", escape(namespace))))
    }

    /// Tells `heard` of each new version of each workload, and keeps nothing. Only metadata is
    /// asked for. `following` says whether it is working. Never returns.
    pub async fn follow(
        &self,
        cluster: &Cluster,
        namespace: Option<&str>,
        following: &AtomicBool,
        heard: impl Fn(Key, &str),
    ) {
        let api = api_of::<PartialObjectMeta<DynamicObject>>(
            cluster,
            &self.api_version,
            &self.plural,
            namespace,
        );
        let mut events = watcher::watcher(api.clone(), watcher::Config::default()).boxed();
        while let Some(event) = events.next().await {
            match event {
                Ok(Event::Init) => {}
                Ok(Event::InitDone) => following.store(true, Ordering::Release),
                Ok(Event::InitApply(object) | Event::Apply(object) | Event::Delete(object)) => {
                    let version = object.metadata.resource_version.as_deref().unwrap_or_default();
                    heard(key_of(&object.metadata), version);
                }
                Err(
                    watcher::Error::InitialListFailed(kube::Error::Api(status))
                    | watcher::Error::WatchStartFailed(kube::Error::Api(status))
                    | watcher::Error::WatchError(status),
                ) if status.code == 403 => {
                    tracing::warn!(
                        "{} may not be watched, so each scale is read in every tick",
                        self.plural
                    );
                    following.store(false, Ordering::Release);
                    tokio::time::sleep(FORBIDDEN_RETRY).await;
                    events = watcher::watcher(api.clone(), watcher::Config::default()).boxed();
                }
                Err(cause) => {
                    tracing::warn!("watching {}: {}", self.plural, explain(cause));
                    tokio::time::sleep(RETRY).await;
                }
            }
        }
    }
}

impl ScaleAddress {
    pub async fn discover(
        cluster: &Cluster,
        namespace: &str,
        target: &TargetRef,
    ) -> Result<Self, Error> {
        WorkloadKind::discover(cluster, target).await?.address(namespace, &target.name)
    }

    /// The workload itself.
    pub async fn object(&self, cluster: &Cluster) -> Result<Value, Error> {
        cluster.get(self.0.strip_suffix("/scale").unwrap_or(&self.0)).await
    }

    pub async fn read(&self, cluster: &Cluster) -> Result<Scale, Error> {
        let scale: Value = cluster.get(&self.0).await?;
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        Ok(Scale {
            version: text(&scale["metadata"]["resourceVersion"]),
            replicas: scale["spec"]["replicas"]
                .as_u64()
                .unwrap_or(0)
                .try_into()
                .unwrap_or(u32::MAX),
            selector: text(&scale["status"]["selector"]),
        })
    }

    /// Applies only to the `version` that was read.
    pub async fn write(
        &self,
        cluster: &Cluster,
        version: &str,
        replicas: u32,
    ) -> Result<(), Error> {
        let patch =
            json!({"metadata": {"resourceVersion": version}, "spec": {"replicas": replicas}});
        cluster.patch(&self.0, &patch).await.map(drop)
    }
}
