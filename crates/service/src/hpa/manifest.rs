//! Reads an HPA from YAML or JSON, as it is kept in Git or printed by kubectl or Helm.

use serde::Deserialize;
use serde_json::Value;

use crate::{Behavior, HpaSpec, MAX_REPLICAS, RatePolicy, Rules, Select};

const KIND: &str = "HorizontalPodAutoscaler";
/// What the API server assumes for an HPA that names no metric.
const DEFAULT_TARGET: u32 = 80;

#[derive(Clone, Debug, PartialEq)]
pub struct Manifest {
    pub name: String,
    pub spec: HpaSpec,
    /// Metrics that the simulation leaves out, such as `memory`.
    pub ignored_metrics: Vec<String>,
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum ManifestError {
    #[error("not valid YAML: {0}")]
    Syntax(String),
    #[error("it holds no {KIND}")]
    NoHpa,
    #[error("it holds {} HPAs, {:?}; keep only this service's", .0.len(), .0)]
    Several(Vec<String>),
    #[error("{0}")]
    Invalid(String),
    #[error("it scales on {0:?}, and only CPU utilisation is simulated")]
    NoCpuTarget(Vec<String>),
    #[error("its CPU target is {0}% of the request, and a simulated pod is full at 100%")]
    TargetAboveCapacity(u32),
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct RawSpec {
    min_replicas: Option<u32>,
    max_replicas: u32,
    #[serde(rename = "targetCPUUtilizationPercentage")]
    v1_target: Option<u32>,
    metrics: Option<Vec<Value>>,
    behavior: Option<RawBehavior>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct RawBehavior {
    scale_up: Option<RawRules>,
    scale_down: Option<RawRules>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct RawRules {
    stabilization_window_seconds: Option<i64>,
    select_policy: Option<Select>,
    policies: Option<Vec<RatePolicy>>,
    tolerance: Option<Value>,
}

impl Manifest {
    /// Finds the one HPA among the documents in `text`. A `target` replaces the manifest's own.
    pub fn parse(text: &str, target: Option<u32>) -> Result<Self, ManifestError> {
        let documents: Vec<Value> = serde_saphyr::from_multiple(text)
            .map_err(|error| ManifestError::Syntax(first_line(&error)))?;
        let objects = documents.iter().flat_map(|document| match document["items"].as_array() {
            Some(items) => items.as_slice(),
            None => std::slice::from_ref(document),
        });
        let name = |hpa: &Value| hpa["metadata"]["name"].as_str().unwrap_or("unnamed").to_owned();
        let hpas: Vec<&Value> = objects.filter(|object| object["kind"] == KIND).collect();
        let hpa = match hpas[..] {
            [] => return Err(ManifestError::NoHpa),
            [hpa] => hpa,
            _ => return Err(ManifestError::Several(hpas.into_iter().map(name).collect())),
        };
        let raw = RawSpec::deserialize(&hpa["spec"])
            .map_err(|error| invalid(format!("in spec: {error}")))?;
        let (own_target, ignored_metrics) = raw.cpu_target();
        let target = target
            .or(own_target)
            .ok_or_else(|| ManifestError::NoCpuTarget(ignored_metrics.clone()))?;
        Ok(Self { name: name(hpa), spec: raw.validate(target)?, ignored_metrics })
    }
}

impl RawSpec {
    /// The lowest CPU utilisation target, which is the one that wins, and the other metrics' names.
    fn cpu_target(&self) -> (Option<u32>, Vec<String>) {
        let metrics = self.metrics.as_deref().unwrap_or_default();
        if metrics.is_empty() {
            return (Some(self.v1_target.unwrap_or(DEFAULT_TARGET)), Vec::new());
        }
        let (mut targets, mut others) = (Vec::new(), Vec::new());
        for metric in metrics {
            let kinds = ["resource", "containerResource", "pods", "object", "external"];
            let source = kinds.iter().find_map(|kind| metric.get(kind)).unwrap_or(&Value::Null);
            let percent = source["target"]["averageUtilization"]
                .as_u64()
                .or(source["targetAverageUtilization"].as_u64());
            match (source["name"].as_str().or(source["metric"]["name"].as_str()), percent) {
                (Some("cpu"), Some(percent)) => {
                    targets.push(u32::try_from(percent).unwrap_or(u32::MAX))
                }
                (Some("cpu"), None) => others.push("an average value of cpu".to_owned()),
                (name, _) => others.push(name.unwrap_or("an unnamed metric").to_owned()),
            }
        }
        (targets.into_iter().min(), others)
    }

    fn validate(self, target: u32) -> Result<HpaSpec, ManifestError> {
        let min_replicas = self.min_replicas.unwrap_or(1).max(1);
        if !(min_replicas..=MAX_REPLICAS).contains(&self.max_replicas) {
            return Err(invalid(format!(
                "maxReplicas must be between {min_replicas} and {MAX_REPLICAS}"
            )));
        }
        match target {
            0 => return Err(invalid("the CPU target must be above 0")),
            101.. => return Err(ManifestError::TargetAboveCapacity(target)),
            _ => {}
        }
        let behavior = self.behavior.map(|raw| {
            let Behavior { up, down } = Behavior::default();
            Ok(Behavior { up: fill(raw.scale_up, up)?, down: fill(raw.scale_down, down)? })
        });
        Ok(HpaSpec {
            behavior: behavior.transpose()?,
            ..HpaSpec::stock(target, min_replicas, self.max_replicas)
        })
    }
}

/// Applies the API server's defaults and its bounds.
fn fill(raw: Option<RawRules>, defaults: Rules) -> Result<Rules, ManifestError> {
    let Some(raw) = raw else { return Ok(defaults) };
    let rules = Rules {
        window: raw.stabilization_window_seconds.unwrap_or(defaults.window),
        tolerance: raw.tolerance.map_or(Ok(defaults.tolerance), |value| tolerance(&value))?,
        select: raw.select_policy.unwrap_or(defaults.select),
        policies: raw.policies.filter(|policies| !policies.is_empty()).unwrap_or(defaults.policies),
    };
    if !(0..=3600).contains(&rules.window) {
        return Err(invalid("stabilizationWindowSeconds must be between 0 and 3600"));
    }
    if rules.policies.iter().any(|policy| policy.value == 0 || !(1..=1800).contains(&policy.period))
    {
        return Err(invalid("a policy needs a value above 0 and periodSeconds between 1 and 1800"));
    }
    Ok(rules)
}

/// A Quantity: written as `0.05`, and read back from a cluster as `50m`.
fn tolerance(value: &Value) -> Result<f64, ManifestError> {
    let spelled = value.as_str().and_then(|text| match text.strip_suffix('m') {
        Some(thousandths) => thousandths.parse::<f64>().ok().map(|n| n / 1000.0),
        None => text.parse().ok(),
    });
    let tolerance =
        value.as_f64().or(spelled).filter(|tolerance| tolerance.is_finite() && *tolerance >= 0.0);
    tolerance
        .ok_or_else(|| invalid(format!("the tolerance {value} is not a quantity of 0 or more")))
}

fn invalid(cause: impl Into<String>) -> ManifestError {
    ManifestError::Invalid(cause.into())
}

/// The parser goes on to quote the file, which may hold a Secret beside the HPA.
fn first_line(error: &serde_saphyr::Error) -> String {
    error.to_string().lines().next().unwrap_or_default().trim_start_matches("error: ").to_owned()
}
