//! The `findings` of a WorkloadProfile: what a workload achieved at each size, and beside what.

use foresail_series::Time;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Cores, Parameters};

const MOST_RUNS: usize = 64;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Findings {
    /// Oldest first.
    pub runs: Vec<Run>,
    pub contention: Vec<Contention>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Run {
    pub at: Time,
    pub cpu: Cores,
    pub pods: u32,
    pub node_type: String,
    pub parameters: Parameters,
    /// Requests a second within the bound, or whole jobs a second. Zero if the bound was never kept.
    pub rate: f64,
    /// A service's run holds only for these two, where it names them.
    pub bound: String,
    pub image: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Contention {
    pub resource: String,
    /// As in [`Interference`](foresail_place::allocate::Interference).
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sensitivity: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pressure: Option<f64>,
}

impl Findings {
    pub fn of(profile: &Value) -> Result<Self, String> {
        let findings = Option::<Self>::deserialize(&profile["findings"]);
        findings.map(Option::unwrap_or_default).map_err(|cause| format!("its findings: {cause}"))
    }

    /// A newer measurement replaces one of the same thing.
    pub fn add(&mut self, newer: Self) {
        for run in newer.runs {
            self.runs.retain(|old| {
                (old.cpu, old.pods, &old.node_type, &old.parameters)
                    != (run.cpu, run.pods, &run.node_type, &run.parameters)
            });
            self.runs.push(run);
        }
        self.runs.drain(..self.runs.len().saturating_sub(MOST_RUNS));
        for new in newer.contention {
            match self.contention.iter_mut().find(|old| old.resource == new.resource) {
                Some(old) => {
                    old.sensitivity = new.sensitivity.or(old.sensitivity);
                    old.pressure = new.pressure.or(old.pressure);
                }
                None => self.contention.push(new),
            }
        }
    }
}
