//! What the pods teach: how long they take to start, and how much they can serve.
//!
//! Both are sticky, since new settings cost the engine its short-term memory.

use foresail_cluster::{Pod, Seconds, Startup};
use foresail_scale::Demand;
use foresail_series::{DAY, Time};
use foresail_service::TICK;
use serde::{Deserialize, Serialize};

use super::cpu::Cpu;

const USUAL_STARTUP: i64 = 120;
const KEPT_STARTS: usize = 50;
/// Below this utilisation, what a pod burns while idle swamps what requests cost.
const TELLING_UTILISATION: f64 = 0.1;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Startups {
    /// Oldest first.
    seconds: Vec<i64>,
    /// When the last pod counted became ready.
    newest: Time,
    planned: Option<i64>,
}

impl Startups {
    /// Plans allow for the 90th percentile, unless the time is `given`.
    pub fn learn(&mut self, pods: &[Pod], given: Option<Seconds>) -> Startup {
        let starts = pods.iter().filter_map(Pod::start);
        let mut starts: Vec<_> = starts.filter(|&(ready, _)| ready > self.newest).collect();
        starts.sort_unstable();
        self.newest = starts.last().map_or(self.newest, |&(ready, _)| ready);
        self.seconds.extend(starts.iter().map(|&(_, took)| took));
        self.seconds.drain(..self.seconds.len().saturating_sub(KEPT_STARTS));

        let mut sorted = self.seconds.clone();
        sorted.sort_unstable();
        let percentile =
            |percent: usize| sorted.get((sorted.len() * percent).div_ceil(100).max(1) - 1).copied();
        if let Some(slow) = percentile(90).map(|seconds| (seconds + TICK - 1) / TICK * TICK) {
            self.planned.take_if(|planned| slow > *planned || 4 * slow < 3 * *planned);
            self.planned.get_or_insert(slow);
        }
        Startup {
            planned_seconds: given.map(|given| given.0).or(self.planned).unwrap_or(USUAL_STARTUP),
            median_seconds: percentile(50).unwrap_or(0),
            longest_seconds: percentile(100).unwrap_or(0),
            samples: sorted.len(),
        }
    }
}

/// The CPU that requests take, over about a day, which turns a pod's CPU request into a rate.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct RequestCost {
    requests: f64,
    cores: f64,
    pod_capacity: Option<f64>,
}

impl RequestCost {
    pub fn learn(&mut self, demand: Demand, cpu: Option<&Cpu>) -> Option<f64> {
        let Some(cpu) = cpu else { return self.pod_capacity };
        let busy = cpu.reading.is_some_and(|cpu| cpu.utilisation >= TELLING_UTILISATION);
        if let (Demand::Exact(rate), Demand::Exact(cores), true) = (demand, cpu.demand, busy) {
            let kept = 1.0 - TICK as f64 / DAY as f64;
            (self.requests, self.cores) = (self.requests * kept + rate, self.cores * kept + cores);
        }
        let measured = cpu.pod_cores * self.requests / self.cores;
        if measured.is_normal() {
            self.pod_capacity.take_if(|capacity| (measured / *capacity - 1.0).abs() > 0.1);
            self.pod_capacity.get_or_insert(measured);
        }
        self.pod_capacity
    }
}
