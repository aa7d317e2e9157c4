//! The WorkloadProfile resource. Its schema is `charts/foresail/crds/workloadprofiles.yaml`.

use foresail_profile::{Limit, Profile};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{API_VERSION, Cluster, Error, Key, Kind, Meta, TargetRef};

const KIND: &str = "WorkloadProfile";
const OWNER: &str = "PredictiveScaler";
const OPERATORS_FIELDS: [&str; 4] = ["apiVersion", "kind", "metadata", "status"];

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

/// What the operator keeps of a [`WorkloadProfile`].
#[derive(Clone, Debug, PartialEq)]
pub struct WatchedProfile {
    /// Without its steps and samples.
    pub spec: Result<Profile, String>,
    /// An unreadable one is empty, and will be written again.
    pub status: ProfileStatus,
    /// It would be deleted with the scaler that it was made for, though others have added to it.
    pub is_at_risk: bool,
}

/// A new status for the profile of one workload.
#[derive(Clone, Debug, PartialEq)]
pub struct ProfileWrite {
    pub key: Key,
    pub status: ProfileStatus,
    pub exists: bool,
    /// From now on it outlives the scaler.
    pub disown: bool,
}

fn part<T: DeserializeOwned + Default>(
    object: &Value,
    name: &str,
    measurements: fn(&T) -> &Profile,
) -> Result<T, String> {
    let unreadable = |cause: &dyn std::fmt::Display| format!("its {name}: {cause}");
    let part = Option::<T>::deserialize(&object[name]).map_err(|cause| unreadable(&cause))?;
    let part = part.unwrap_or_default();
    measurements(&part).check().map_err(|cause| unreadable(&cause))?;
    Ok(part)
}

fn spec_of(object: &Value) -> Result<Profile, String> {
    part(object, "spec", |spec| spec)
}

fn status_of(object: &Value) -> Result<ProfileStatus, String> {
    part(object, "status", |status: &ProfileStatus| &status.learned)
}

impl WatchedProfile {
    pub fn of(object: &Value) -> Self {
        let owners = object["metadata"]["ownerReferences"].as_array();
        let is_owned = matches!(owners.map(Vec::as_slice), Some([only]) if only["kind"] == OWNER);
        let mut fields = object.as_object().into_iter().flat_map(|fields| fields.keys());
        let has_more = fields.any(|field| !OPERATORS_FIELDS.contains(&field.as_str()));
        Self {
            spec: spec_of(object).map(Profile::slimmed),
            status: status_of(object).unwrap_or_default(),
            is_at_risk: is_owned && has_more,
        }
    }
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
        let (spec, status) = (spec_of(object)?, status_of(object)?);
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

impl ProfileWrite {
    /// A profile that does not exist yet is made, and goes with the `scaler`.
    pub async fn send(&self, cluster: &Cluster, scaler: &Meta) -> Result<(), Error> {
        let Self { key, status, .. } = self;
        if self.exists {
            let mut patch = vec![json!({"op": "add", "path": "/status", "value": status})];
            if self.disown {
                patch.push(json!({"op": "add", "path": "/metadata/ownerReferences", "value": []}));
            }
            return cluster.json_patch(&Kind::PROFILE.at(key), &patch.into()).await;
        }
        let owner = json!({"apiVersion": API_VERSION, "kind": OWNER, "name": scaler.name, "uid": scaler.uid});
        let metadata = json!({"name": key.name, "ownerReferences": [owner]});
        let object = json!({"apiVersion": API_VERSION, "kind": KIND, "metadata": metadata, "status": status});
        cluster.create(&Kind::PROFILE.all_in(Some(&key.namespace)), &object).await.map(drop)
    }
}
