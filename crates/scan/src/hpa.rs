//! An HPA's metrics as they are read, and its manifest as it is changed.

use foresail_profile::requests::spell_cpu;
use foresail_service::HpaSpec;
use serde_json::{Value, json};

/// The metric of Foresail's own Metric mode.
const OWN_METRIC: &str = "foresail";
/// What controllers write, which has no place in Git.
const WRITTEN_ANNOTATIONS: [&str; 3] =
    ["kubectl.kubernetes.io/", "autoscaling.alpha.kubernetes.io/", "foresail.dev/floor"];

#[derive(Clone, Debug)]
pub struct Hpa {
    /// As Git would hold it.
    pub(crate) manifest: Value,
    /// Its bounds and behaviour. The target is not its own.
    pub(crate) model: HpaSpec,
    pub(crate) goals: Vec<Goal>,
    /// The names of the metrics that are not the pods' CPU or memory.
    pub(crate) other_metrics: Vec<String>,
    /// The kind of the controller that owns it, such as KEDA's `ScaledObject`.
    pub(crate) owner: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Resource {
    Cpu,
    Memory,
}

/// A metric of the pods' CPU or memory.
#[derive(Clone, Debug)]
pub(crate) struct Goal {
    pub resource: Resource,
    /// Otherwise it adds up all of a pod's.
    pub container: Option<String>,
    pub target: Target,
    /// The JSON pointer to its `target`.
    pointer: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Target {
    /// Of the request.
    Percent(u32),
    /// Cores or bytes for each pod.
    Amount(f64),
}

impl Hpa {
    /// `object` is `autoscaling/v2`, `model` has its bounds and behaviour, and `quantity` reads an amount.
    pub fn new(
        object: &Value,
        model: HpaSpec,
        owner: Option<String>,
        quantity: fn(&str) -> Option<f64>,
    ) -> Self {
        let (mut goals, mut other_metrics) = (Vec::new(), Vec::new());
        let metrics = object["spec"]["metrics"].as_array().into_iter().flatten();
        for (index, metric) in metrics.enumerate() {
            let named = ["external", "object", "pods"].map(|kind| &metric[kind]["metric"]["name"]);
            let name = named.into_iter().find_map(Value::as_str).unwrap_or("an unknown metric");
            match Goal::of(index, metric, quantity) {
                Some(goal) => goals.push(goal),
                None if name.contains(OWN_METRIC) => {}
                None => other_metrics.push(name.to_owned()),
            }
        }
        Self { manifest: for_git(object, model.min_replicas), model, goals, other_metrics, owner }
    }

    pub fn acts_on_memory(&self) -> bool {
        self.goals_on(Resource::Memory).next().is_some()
    }

    pub(crate) fn name(&self) -> &str {
        self.manifest["metadata"]["name"].as_str().unwrap_or_default()
    }

    pub(crate) fn goals_on(&self, resource: Resource) -> impl Iterator<Item = &Goal> {
        self.goals.iter().filter(move |goal| goal.resource == resource)
    }

    /// Gives the goal at `index` another target.
    pub(crate) fn aim(&mut self, index: usize, target: Target) {
        let goal = &mut self.goals[index];
        goal.target = target;
        if let Some(field) = self.manifest.pointer_mut(&goal.pointer) {
            *field = match target {
                Target::Percent(percent) => {
                    json!({"type": "Utilization", "averageUtilization": percent})
                }
                Target::Amount(cores) => {
                    json!({"type": "AverageValue", "averageValue": spell_cpu(cores)})
                }
            };
        }
    }

    /// Adds a metric of the whole pod's CPU, and returns its index among the goals.
    pub(crate) fn add_cpu_goal(&mut self) -> usize {
        let mut metrics = self.manifest["spec"]["metrics"].as_array().cloned().unwrap_or_default();
        let pointer = format!("/spec/metrics/{}/resource/target", metrics.len());
        metrics.push(json!({"type": "Resource", "resource": {"name": "cpu", "target": {}}}));
        self.manifest["spec"]["metrics"] = metrics.into();
        let target = Target::Percent(100);
        self.goals.push(Goal { resource: Resource::Cpu, container: None, target, pointer });
        self.goals.len() - 1
    }

    /// Takes the minimum and the behaviour of `retuned`.
    pub(crate) fn behave_as(&mut self, retuned: &HpaSpec) {
        let spec = &mut self.manifest["spec"];
        spec["minReplicas"] = retuned.min_replicas.into();
        if retuned.behavior != self.model.behavior {
            let window = retuned.down_window();
            spec["behavior"] = json!({"scaleDown": {"stabilizationWindowSeconds": window}});
        }
        self.model = retuned.clone();
    }
}

impl Goal {
    fn of(index: usize, metric: &Value, quantity: fn(&str) -> Option<f64>) -> Option<Self> {
        let field =
            ["resource", "containerResource"].into_iter().find(|&it| metric[it].is_object())?;
        let (source, target) = (&metric[field], &metric[field]["target"]);
        let percent = target["averageUtilization"].as_u64().and_then(|it| it.try_into().ok());
        let amount = target["averageValue"].as_str().and_then(quantity).filter(|it| *it > 0.0);
        Some(Self {
            resource: match source["name"].as_str()? {
                "cpu" => Resource::Cpu,
                "memory" => Resource::Memory,
                _ => return None,
            },
            container: source["container"].as_str().map(str::to_owned),
            target: percent
                .filter(|it| *it > 0)
                .map(Target::Percent)
                .or(amount.map(Target::Amount))?,
            pointer: format!("/spec/metrics/{index}/{field}/target"),
        })
    }
}

impl Target {
    /// What one pod uses when the HPA is content.
    pub fn amount(self, request: Option<f64>) -> Option<f64> {
        match self {
            Self::Percent(percent) => Some(request? * f64::from(percent) / 100.0),
            Self::Amount(amount) => Some(amount),
        }
    }

    pub fn spell_cpu(self) -> String {
        match self {
            Self::Percent(percent) => format!("{percent}%"),
            Self::Amount(cores) => spell_cpu(cores),
        }
    }
}

fn for_git(object: &Value, min_replicas: u32) -> Value {
    let given = &object["metadata"];
    let mut metadata = json!({"name": given["name"], "namespace": given["namespace"]});
    for field in ["labels", "annotations"] {
        let mut kept = given[field].as_object().cloned().unwrap_or_default();
        kept.retain(|name, _| !WRITTEN_ANNOTATIONS.iter().any(|start| name.starts_with(start)));
        if !kept.is_empty() {
            metadata[field] = kept.into();
        }
    }
    let mut spec = object["spec"].as_object().cloned().unwrap_or_default();
    spec.insert("minReplicas".to_owned(), min_replicas.into());
    json!({
        "apiVersion": "autoscaling/v2",
        "kind": "HorizontalPodAutoscaler",
        "metadata": metadata,
        "spec": spec,
    })
}
