//! A Deployment, StatefulSet, Job or CronJob.

use foresail_cluster::Meta;
use foresail_series::Time;
use serde_json::Value;

use super::{Resources, count, holding, items, named, text, time};
use crate::resource::{Parameter, Parameters, Spec, WorkloadKind, WorkloadRef};

/// A label on a suspended Job that is Foresail's to admit.
pub const HELD: &str = "foresail.dev/held";
/// In a container's command or environment, these tell of a heap that is sized when it starts.
const HEAP_WORDS: [&str; 8] = [
    "java",
    "jdk",
    "-xmx",
    "gomemlimit",
    "max-old-space-size",
    "gcheaphardlimit",
    "maxmemory",
    "memcached",
];

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Workload {
    pub version: String,
    pub template: Template,
    /// For a Job, how many pods run at once.
    pub replicas: u32,
    /// Of its pods. A CronJob has none of its own.
    pub selector: String,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Template {
    /// The one that is sized.
    pub container: String,
    pub image: String,
    pub resources: Resources,
    pub parameters: Parameters,
    pub fixed_heap: bool,
    /// Of the whole pod.
    pub spec: Value,
}

/// A Job: the workload itself, or one run of a CronJob.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct JobRun {
    pub meta: Meta,
    pub selector: String,
    pub started: Option<Time>,
    pub completed: Option<Time>,
    pub failed: bool,
    pub suspended: bool,
    pub completions: u32,
    pub parallelism: u32,
    pub succeeded: u32,
    /// How many more pods may fail before the Job does.
    pub spare_failures: u32,
}

impl Workload {
    pub fn of(object: &Value, spec: &Spec) -> Result<Self, String> {
        let kind = spec.target_ref.kind;
        let own = if kind == WorkloadKind::CronJob {
            &object["spec"]["jobTemplate"]["spec"]
        } else {
            &object["spec"]
        };
        let replicas =
            if kind.is_batch() { at_once(own) } else { count(&own["replicas"]).unwrap_or(1) };
        Ok(Self {
            version: text(&object["metadata"]["resourceVersion"]),
            template: Template::of(&own["template"]["spec"], spec)?,
            replicas,
            selector: selector_text(&own["selector"]),
        })
    }
}

fn at_once(job: &Value) -> u32 {
    count(&job["parallelism"]).unwrap_or(1).min(count(&job["completions"]).unwrap_or(u32::MAX))
}

impl Template {
    fn of(pod: &Value, spec: &Spec) -> Result<Self, String> {
        let millicores =
            |it: &&Value| (1e3 * Resources::of(&it["resources"]).cpu.request.unwrap_or(0.0)) as u64;
        let container = match &spec.container {
            Some(name) => {
                named(&pod["containers"], name)
                    .ok_or(format!("its pods have no container {name}"))?
                    .1
            }
            None => items(&pod["containers"])
                .rev()
                .max_by_key(millicores)
                .ok_or("its pods have no container")?,
        };
        let said = ["image", "command", "args", "env"].map(|field| container[field].to_string());
        let said = said.concat().to_lowercase();
        Ok(Self {
            container: text(&container["name"]),
            image: text(&container["image"]),
            resources: Resources::of(&container["resources"]),
            parameters: parameters_of(container, &spec.parameters),
            fixed_heap: spec
                .fixed_heap
                .unwrap_or_else(|| HEAP_WORDS.iter().any(|word| said.contains(word))),
            spec: pod.clone(),
        })
    }
}

impl JobRun {
    pub fn of(job: &Value) -> Self {
        let (spec, status) = (&job["spec"], &job["status"]);
        let retries =
            count(&spec["backoffLimitPerIndex"]).or(count(&spec["backoffLimit"])).unwrap_or(0);
        Self {
            meta: Meta::of(job),
            selector: selector_text(&spec["selector"]),
            started: time(&status["startTime"]),
            completed: time(&status["completionTime"]),
            failed: holding(job, "Failed").is_some(),
            suspended: spec["suspend"] == true,
            completions: count(&spec["completions"]).unwrap_or(at_once(spec)).max(1),
            parallelism: at_once(spec),
            succeeded: count(&status["succeeded"]).unwrap_or(0),
            spare_failures: retries.saturating_sub(count(&status["failed"]).unwrap_or(0)),
        }
    }

    pub fn created(&self) -> Time {
        self.meta.creation_timestamp.unwrap_or_default()
    }

    pub(crate) fn is_over(&self) -> bool {
        self.failed || self.completed.is_some()
    }

    pub fn is_held(&self) -> bool {
        self.suspended && self.meta.labels.contains_key(HELD)
    }
}

pub(super) fn parameters_of(container: &Value, parameters: &[Parameter]) -> Parameters {
    let value = |name: &str| named(&container["env"], name).map(|(_, it)| text(&it["value"]));
    parameters.iter().map(|it| (it.name.clone(), value(&it.name).unwrap_or_default())).collect()
}

/// The workloads that an object's controller is, or is named after: a Job's CronJob, for one.
pub fn owner_of(metadata: &Value) -> Vec<WorkloadRef> {
    let Some(owner) = items(&metadata["ownerReferences"]).find(|it| it["controller"] == true)
    else {
        return Vec::new();
    };
    let name = owner["name"].as_str().unwrap_or_default();
    let (stem, suffix) = name.rsplit_once('-').unwrap_or_default();
    let found = match owner["kind"].as_str().unwrap_or_default() {
        "ReplicaSet" if metadata["labels"]["pod-template-hash"] == suffix => {
            vec![(WorkloadKind::Deployment, stem)]
        }
        "StatefulSet" => vec![(WorkloadKind::StatefulSet, name)],
        "CronJob" => vec![(WorkloadKind::CronJob, name)],
        "Job" if suffix.parse::<u64>().is_ok() => {
            vec![(WorkloadKind::Job, name), (WorkloadKind::CronJob, stem)]
        }
        "Job" => vec![(WorkloadKind::Job, name)],
        _ => Vec::new(),
    };
    found.into_iter().map(|(kind, name)| WorkloadRef { kind, name: name.to_owned() }).collect()
}

fn selector_text(selector: &Value) -> String {
    let labels = selector["matchLabels"].as_object().into_iter().flatten();
    let rule = |rule: &Value| {
        let (key, values) =
            (text(&rule["key"]), Vec::from_iter(items(&rule["values"]).map(text)).join(","));
        match rule["operator"].as_str().unwrap_or_default() {
            "In" => format!("{key} in ({values})"),
            "NotIn" => format!("{key} notin ({values})"),
            "Exists" => key,
            _ => format!("!{key}"),
        }
    };
    let labels = labels.map(|(label, value)| format!("{label}={}", text(value)));
    Vec::from_iter(labels.chain(items(&selector["matchExpressions"]).map(rule))).join(",")
}
