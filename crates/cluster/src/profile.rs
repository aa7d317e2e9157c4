//! The WorkloadProfile resource. Its schema is `charts/foresail/crds/workloadprofiles.yaml`.

use foresail_profile::{Limit, Profile};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{API_VERSION, Cluster, Error, Key, Kind, Meta, TargetRef};

const KIND: &str = "WorkloadProfile";

/// Users write its spec, and the operator its status, so neither undoes the other's work.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct WorkloadProfile {
    pub name: String,
    pub spec: Profile,
    pub status: ProfileStatus,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct ProfileStatus {
    pub learned: Profile,
    /// What plans allow one pod, from the spec and what was learned together.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pod_capacity: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub limited_by: Option<Limit>,
}

impl WorkloadProfile {
    /// A Deployment's profile has its name, and another workload's has its kind added.
    pub fn name_for(target: &TargetRef) -> String {
        match target.kind.as_str() {
            "Deployment" => target.name.clone(),
            kind => format!("{}-{}", target.name, kind.to_ascii_lowercase()),
        }
    }

    pub fn of(object: &Value) -> Result<Self, String> {
        if object["kind"] != KIND {
            return Err(format!("it is no {KIND}"));
        }
        if object["apiVersion"] != API_VERSION {
            let found = &object["apiVersion"];
            return Err(format!(
                "its apiVersion is {found}, and this Foresail reads {API_VERSION}"
            ));
        }
        let unreadable = |part: &str, cause: &dyn std::fmt::Display| format!("its {part}: {cause}");
        let spec = Option::<Profile>::deserialize(&object["spec"]);
        let spec = spec.map_err(|cause| unreadable("spec", &cause))?.unwrap_or_default();
        spec.check().map_err(|cause| unreadable("spec", &cause))?;
        let status = Option::<ProfileStatus>::deserialize(&object["status"]);
        let status = status.map_err(|cause| unreadable("status", &cause))?.unwrap_or_default();
        status.learned.check().map_err(|cause| unreadable("status", &cause))?;
        Ok(Self { name: Meta::of(object).name, spec, status })
    }

    /// All that is known, whoever measured it.
    pub fn whole(&self) -> Profile {
        self.spec.updated(&self.status.learned)
    }

    /// What a user would apply, with its fields in the order in which they are read.
    pub fn manifest<'a>(name: &str, spec: &'a Profile) -> impl Serialize + use<'a> {
        #[derive(Serialize)]
        #[serde(rename_all = "camelCase")]
        struct Manifest<'a> {
            api_version: &'static str,
            kind: &'static str,
            metadata: Value,
            spec: &'a Profile,
        }
        Manifest { api_version: API_VERSION, kind: KIND, metadata: json!({"name": name}), spec }
    }
}

impl ProfileStatus {
    /// Replaces the status. A profile that does not `exist` yet is made, and goes with the `scaler`.
    pub async fn write(
        &self,
        cluster: &Cluster,
        key: &Key,
        exists: bool,
        scaler: &Meta,
    ) -> Result<(), Error> {
        if exists {
            let patch = json!([{"op": "add", "path": "/status", "value": self}]);
            return cluster.json_patch(&Kind::PROFILE.at(key), &patch).await;
        }
        let owner = json!({"apiVersion": API_VERSION, "kind": "PredictiveScaler", "name": scaler.name, "uid": scaler.uid});
        let metadata = json!({"name": key.name, "ownerReferences": [owner]});
        let object =
            json!({"apiVersion": API_VERSION, "kind": KIND, "metadata": metadata, "status": self});
        cluster.create(&Kind::PROFILE.all_in(Some(&key.namespace)), &object).await.map(drop)
    }
}
