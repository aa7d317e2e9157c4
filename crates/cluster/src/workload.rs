//! Anything with a scale subresource.

use serde_json::{Value, json};

use crate::api::{api_root, escape};
use crate::{Cluster, Error, TargetRef, is_name};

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

impl ScaleAddress {
    pub async fn discover(
        cluster: &Cluster,
        namespace: &str,
        target: &TargetRef,
    ) -> Result<Self, Error> {
        let TargetRef { api_version, kind, name } = target;
        if !(api_version.splitn(2, '/').all(is_name) && is_name(name)) {
            return Err(Error::Refused("targetRef needs a valid apiVersion and name".into()));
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
        Ok(Self(format!("{root}/namespaces/{}/{plural}/{name}/scale", escape(namespace))))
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
