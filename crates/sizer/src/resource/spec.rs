//! What a user asks for.

use std::fmt;

use foresail_cluster::{Seconds, TargetRef};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Bytes, Cores, Latency, Parameters};

const USUAL_SETTLE: i64 = 90;
const MOST_COMBINATIONS: usize = 8;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Spec {
    pub target_ref: WorkloadRef,
    pub mode: Mode,
    pub container: Option<String>,
    pub service: Option<Service>,
    pub job: Option<Job>,
    pub throughput: Option<Throughput>,
    pub best_effort: Option<serde_json::Map<String, Value>>,
    pub limits: Limits,
    pub priority: i32,
    pub parameters: Vec<Parameter>,
    pub profiling: Profiling,
    pub settle: Option<Seconds>,
    pub fixed_heap: Option<bool>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct WorkloadRef {
    pub kind: WorkloadKind,
    pub name: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum WorkloadKind {
    #[default]
    Deployment,
    StatefulSet,
    Job,
    CronJob,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Mode {
    #[default]
    Recommend,
    Apply,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Goal<'a> {
    Service(&'a Service),
    Job(&'a Job),
    Throughput(&'a Throughput),
    BestEffort,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Service {
    pub rps: Option<f64>,
    pub latency: Latency,
    pub percentile: f64,
    pub latency_query: Option<String>,
    pub rate_query: Option<String>,
    pub http: Option<Http>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Http {
    pub port: u16,
    pub path: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Job {
    pub deadline: Seconds,
    pub progress_query: Option<String>,
    #[serde(default)]
    pub restart_stragglers: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Throughput {
    pub rate: f64,
    pub query: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Limits {
    pub min_cpu: Option<Cores>,
    pub max_cpu: Option<Cores>,
    pub max_memory: Option<Bytes>,
    pub min_replicas: Option<u32>,
    pub max_replicas: Option<u32>,
    pub cost: Option<f64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Parameter {
    pub name: String,
    pub values: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Profiling {
    /// In a day.
    pub runs: u32,
    pub max_cpu: Option<Cores>,
    pub max_pods: u32,
    pub contention: bool,
    pub egress: Vec<Value>,
}

impl Default for Profiling {
    fn default() -> Self {
        Self { runs: 8, max_cpu: None, max_pods: 2, contention: false, egress: Vec::new() }
    }
}

impl Spec {
    pub fn goal(&self) -> Goal<'_> {
        (self.service.as_ref().map(Goal::Service))
            .or(self.job.as_ref().map(Goal::Job))
            .or(self.throughput.as_ref().map(Goal::Throughput))
            .unwrap_or(Goal::BestEffort)
    }

    /// In seconds.
    pub fn settle(&self) -> i64 {
        self.settle.map_or(USUAL_SETTLE, |settle| settle.0)
    }

    /// Every combination of the parameters' values. With no parameters there is one, which is empty.
    pub fn combinations(&self) -> Vec<Parameters> {
        self.parameters.iter().fold(vec![Parameters::new()], |sets, Parameter { name, values }| {
            let with = |set: &Parameters, value: &String| {
                set.clone().into_iter().chain([(name.clone(), value.clone())]).collect()
            };
            sets.iter().flat_map(|set| values.iter().map(|value| with(set, value))).collect()
        })
    }

    /// What the schema cannot see.
    pub(super) fn check(&self) -> Result<(), String> {
        let combinations: f64 = self.parameters.iter().map(|it| it.values.len() as f64).product();
        if !(1.0..=MOST_COMBINATIONS as f64).contains(&combinations) {
            return Err(format!(
                "the parameters have {combinations} combinations, and the limit is {MOST_COMBINATIONS}"
            ));
        }
        match (self.limits.min_cpu, self.limits.max_cpu) {
            (Some(least), Some(most)) if least.0 > most.0 => {
                Err(format!("limits.minCpu, {least}, is above maxCpu, {most}"))
            }
            _ => Ok(()),
        }
    }
}

impl WorkloadRef {
    pub fn full(&self) -> TargetRef {
        let api_version = if self.kind.is_batch() { "batch/v1" } else { "apps/v1" }.to_owned();
        TargetRef { api_version, kind: format!("{:?}", self.kind), name: self.name.clone() }
    }
}

impl WorkloadKind {
    pub(crate) fn is_batch(self) -> bool {
        matches!(self, Self::Job | Self::CronJob)
    }
}

impl Service {
    /// Such as `p99 within 100ms`.
    pub fn bound(&self) -> String {
        format!("p{} within {}", self.percentile, self.latency)
    }

    /// The user's, or else one that counts what the histogram in the latency's query has seen.
    pub fn rate_query(&self) -> Option<String> {
        self.rate_query.clone().or_else(|| {
            let (_, rest) = self.latency_query.as_ref()?.split_once("rate(")?;
            let rest = rest.trim_start();
            let (name, rest) = rest.split_at(rest.find(['{', '['])?);
            let (matchers, window) = match rest.strip_prefix('{') {
                Some(rest) => rest.split_once("}[")?,
                None => ("", &rest[1..]),
            };
            let (window, _) = window.split_once(']')?;
            let is_plain = name.ends_with("_bucket") && !name.contains(['(', ' ']);
            is_plain.then(|| format!("sum(rate({name}{{le=\"+Inf\",{matchers}}}[{window}]))"))
        })
    }
}

impl fmt::Display for Goal<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Service(service) => match service.rps {
                Some(rps) => write!(f, "{rps}/s, {}", service.bound()),
                None => f.write_str(&service.bound()),
            },
            Self::Job(job) => write!(f, "done within {}s", job.deadline.0),
            Self::Throughput(throughput) => write!(f, "{}/s", throughput.rate),
            Self::BestEffort => f.write_str("best effort"),
        }
    }
}
