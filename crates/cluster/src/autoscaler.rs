//! The user's HPA, and the mark on it that says how to put it back.

use foresail_series::Time;
use foresail_service::{HpaSpec, Manifest};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{Cluster, Error, Key, Kind, Meta, TargetRef};

/// The annotation that holds a [`Mark`].
pub const MARK: &str = "foresail.dev/floor";
/// Seconds between the steps in which a floor is given back: two syncs of the HPA.
pub const RELEASE_STEP: i64 = 30;

/// Written in one request with `minReplicas`, so that the two never disagree by our doing.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mark {
    pub scaler: String,
    /// The namespace and name of the operator's Lease.
    pub operator: String,
    /// The user's own `minReplicas`.
    pub baseline: u32,
    /// The CPU target before the user raised it because of Foresail.
    pub target: Option<u32>,
    /// The `minReplicas` that Foresail last wrote, and when.
    pub floor: u32,
    pub at: Time,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Autoscaler {
    pub meta: Meta,
    pub target_ref: TargetRef,
    pub min_replicas: u32,
    pub max_replicas: u32,
    /// In percent of the request.
    pub cpu_target: Option<u32>,
    /// The container that it measures, if not the whole pod.
    pub container: Option<String>,
    /// How it moves. Its target and bounds are not the HPA's own.
    pub model: HpaSpec,
    /// The kind of the controller that owns it, such as KEDA's `ScaledObject`.
    pub owner: Option<String>,
    /// Who last set `minReplicas`.
    pub min_manager: Option<String>,
    metrics: Value,
}

/// A change to one version of an HPA.
#[derive(Clone, Debug, PartialEq)]
pub struct AutoscalerWrite {
    pub key: Key,
    pub version: String,
    pub min_before: u32,
    pub min_replicas: u32,
    /// `None` removes it.
    pub mark: Option<Mark>,
    /// The CPU target, if it is being put back.
    pub target: Option<u32>,
    metrics: Option<Value>,
}

impl Autoscaler {
    pub fn of(object: &Value) -> Self {
        let spec = &object["spec"];
        let count = |value: &Value| value.as_u64().and_then(|count| u32::try_from(count).ok());
        let items = |value: &Value| value.as_array().cloned().unwrap_or_default();
        let metrics = items(&spec["metrics"]);
        let cpu = metrics.iter().filter_map(|metric| Some(&metric[cpu_source(metric)?]));
        let cpu = cpu.min_by_key(|cpu| count(&cpu["target"]["averageUtilization"]));
        let text = |value: &Value| value.as_str().map(str::to_owned);
        let owners = items(&object["metadata"]["ownerReferences"]);
        let managers = items(&object["metadata"]["managedFields"]);
        let sets_min = |entry: &&Value| !entry["fieldsV1"]["f:spec"]["f:minReplicas"].is_null();
        let behaviour = json!({
            "kind": "HorizontalPodAutoscaler",
            "spec": {"maxReplicas": 1, "behavior": spec["behavior"]},
        });
        Self {
            meta: Meta::of(object),
            target_ref: TargetRef::deserialize(&spec["scaleTargetRef"]).unwrap_or_default(),
            min_replicas: count(&spec["minReplicas"]).unwrap_or(1),
            max_replicas: count(&spec["maxReplicas"]).unwrap_or(1),
            cpu_target: cpu.and_then(|cpu| count(&cpu["target"]["averageUtilization"])),
            container: cpu.and_then(|cpu| text(&cpu["container"])),
            model: Manifest::parse(&behaviour.to_string(), None)
                .map_or(HpaSpec::stock(80, 1, 1), |manifest| manifest.spec),
            owner: owners
                .iter()
                .find(|owner| owner["controller"] == true)
                .and_then(|owner| text(&owner["kind"])),
            min_manager: managers.iter().rfind(sets_min).and_then(|entry| text(&entry["manager"])),
            metrics: spec["metrics"].clone(),
        }
    }

    /// An error if the annotation is there but damaged, so that the baseline is not known.
    pub fn mark(&self) -> Result<Option<Mark>, String> {
        let parsed = self.meta.annotations.get(MARK).map(|text| serde_json::from_str(text));
        parsed.transpose().map_err(|cause| {
            format!(
                "the annotation {MARK} on the HPA {} is damaged ({cause}); set minReplicas to \
                 your own minimum, and remove the annotation",
                self.meta.name
            )
        })
    }

    /// The user's own minimum. A `minReplicas` that Foresail did not write is theirs.
    pub fn baseline(&self, mark: Option<&Mark>) -> u32 {
        match mark {
            Some(mark) if mark.floor == self.min_replicas => mark.baseline.min(mark.floor),
            _ => self.min_replicas,
        }
    }

    /// Sets `minReplicas` to the mark's floor.
    pub fn with_mark(&self, mark: Mark) -> AutoscalerWrite {
        self.write(mark.floor, Some(mark))
    }

    /// The next step back to the HPA that the user had. The last one removes the mark.
    ///
    /// The target goes back first, since a lower target only adds pods.
    pub fn release(&self, mark: &Mark, now: Time) -> AutoscalerWrite {
        let baseline = self.baseline(Some(mark));
        let floor = step_down(self.min_replicas, baseline);
        let next = (floor > baseline).then(|| Mark { baseline, floor, at: now, ..mark.clone() });
        let target = mark.target.filter(|&target| self.cpu_target.is_some_and(|now| now > target));
        let metrics = target.map(|target| self.metrics_at(target));
        AutoscalerWrite { target, metrics, ..self.write(floor, next) }
    }

    /// What it will be once `write` has gone through.
    #[must_use]
    pub fn after(&self, write: &AutoscalerWrite) -> Self {
        let mut next = self.clone();
        next.min_replicas = write.min_replicas;
        next.cpu_target = write.target.or(self.cpu_target);
        next.meta.annotations.remove(MARK);
        next.meta.annotations.extend(write.annotation().map(|text| (MARK.to_owned(), text)));
        next
    }

    fn write(&self, min_replicas: u32, mark: Option<Mark>) -> AutoscalerWrite {
        AutoscalerWrite {
            key: self.meta.key(),
            version: self.meta.resource_version.clone(),
            min_before: self.min_replicas,
            min_replicas,
            mark,
            target: None,
            metrics: None,
        }
    }

    fn metrics_at(&self, target: u32) -> Value {
        let mut metrics = self.metrics.clone();
        for metric in metrics.as_array_mut().into_iter().flatten() {
            if let Some(source) = cpu_source(metric) {
                let percent = &mut metric[source]["target"]["averageUtilization"];
                if percent.as_u64() == self.cpu_target.map(u64::from) {
                    *percent = target.into();
                }
            }
        }
        metrics
    }
}

/// One step from `floor` towards `wanted`. An HPA gives a lowered minimum no cushion of its own.
pub fn step_down(floor: u32, wanted: u32) -> u32 {
    wanted.max(floor / 2)
}

/// The field in which a metric keeps its target of CPU utilisation.
fn cpu_source(metric: &Value) -> Option<&'static str> {
    ["resource", "containerResource"].into_iter().find(|&source| {
        metric[source]["name"] == "cpu" && metric[source]["target"]["averageUtilization"].is_u64()
    })
}

impl AutoscalerWrite {
    pub fn patch(&self) -> Value {
        let mut patch = json!({
            "metadata": {"resourceVersion": self.version, "annotations": {MARK: self.annotation()}},
            "spec": {"minReplicas": self.min_replicas},
        });
        if let Some(metrics) = &self.metrics {
            patch["spec"]["metrics"] = metrics.clone();
        }
        patch
    }

    pub async fn send(&self, cluster: &Cluster) -> Result<(), Error> {
        cluster.patch(&Kind::HPA.at(&self.key), &self.patch()).await.map(drop)
    }

    fn annotation(&self) -> Option<String> {
        self.mark.as_ref().map(|mark| json!(mark).to_string())
    }
}
