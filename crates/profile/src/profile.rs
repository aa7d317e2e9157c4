//! All that has been measured of a workload, and the capacity that follows from it.

use foresail_series::Time;
use foresail_service::{Capacity, MAX_REPLICAS};
use serde::{Deserialize, Serialize};

use crate::{Bound, CostChange, Curve, Ending, LoadUnit, PodSize, Sweep, Usage, rounded};

const MOST_TESTS: usize = 64;
const MOST_SWEEPS: usize = 64;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
pub struct Profile {
    /// Plans use the newest that was made with pods of their size.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub load_tests: Vec<LoadTest>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub usage: Option<Usage>,
    /// The pods' revision when the usage was last seen.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub release: Option<String>,
    /// Oldest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub cost_changes: Vec<CostChange>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Tool {
    #[default]
    Foresail,
    Fortio,
    Locust,
}

/// Sweeps of one size of pod, under one bound.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct LoadTest {
    pub at: Time,
    #[serde(default)]
    pub tool: Tool,
    #[serde(default)]
    pub pod: PodSize,
    #[serde(default)]
    pub bound: Bound,
    pub sweeps: Vec<Sweep>,
}

/// What a pod runs out of first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Limit {
    Cpu,
    Memory,
    Latency,
    LoadTest,
}

/// A capacity that keeps every threshold.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Plan {
    pub capacity: Capacity,
    pub limit: Limit,
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum BadProfile {
    #[error("it has more than {MOST_TESTS} load tests, or one has more than {MOST_SWEEPS} sweeps")]
    TooLarge,
    #[error("{0} is negative, too large or no number")]
    Number(&'static str),
    #[error("a load test needs a different count of pods, from 1 to {MAX_REPLICAS}, in each sweep")]
    Pods,
}

impl Limit {
    pub fn describe(self) -> &'static str {
        match self {
            Self::Cpu => "CPU",
            Self::Memory => "memory",
            Self::Latency => "latency",
            Self::LoadTest => "the load test",
        }
    }
}

impl LoadTest {
    /// The curves through its sweeps, the chosen one first.
    pub fn curves(&self) -> Vec<Curve> {
        self.curves_at_cost(1.0)
    }

    fn curves_at_cost(&self, cost: f64) -> Vec<Curve> {
        // A sweep that was cut short would bend the curve, so it counts only where none is whole.
        let any_whole = self.is_whole();
        let counts = |sweep: &&Sweep| sweep.capacity > 0.0 && (is_whole(sweep) || !any_whole);
        let points = self.sweeps.iter().filter(counts).map(|s| (s.pods, s.capacity / cost));
        Curve::fit(&points.collect::<Vec<_>>())
    }

    /// Whether some sweep found a capacity, and not only a lower bound.
    pub fn is_whole(&self) -> bool {
        self.sweeps.iter().any(is_whole)
    }
}

fn is_whole(sweep: &Sweep) -> bool {
    sweep.ending == Ending::Service && sweep.capacity > 0.0
}

impl Profile {
    /// With what has been `learned` since in place of its own usage, where that tells more.
    pub fn updated(&self, learned: &Self) -> Self {
        let usage = match (&self.usage, &learned.usage) {
            (Some(own), Some(live)) => Some(own.updated(live)),
            (own, live) => own.as_ref().or(live.as_ref()).cloned(),
        };
        // A spec that was made from an export has the status's changes already.
        let mut cost_changes = [&self.cost_changes[..], &learned.cost_changes].concat();
        cost_changes.sort_by_key(|change| change.at);
        cost_changes.dedup_by_key(|change| change.at);
        Self {
            load_tests: self.load_tests.clone(),
            usage,
            release: learned.release.clone().or(self.release.clone()),
            cost_changes,
        }
    }

    /// New usage replaces the old. A test replaces one of the same size of pod, but keeps its sweeps
    /// at other counts of pods if the tool and the bound are the same too.
    pub fn add(&mut self, test: Option<LoadTest>, usage: Option<Usage>) {
        self.usage = usage.or(self.usage.take());
        let Some(mut test) = test else { return };
        for earlier in self.load_tests.extract_if(.., |earlier| earlier.pod == test.pod) {
            if (earlier.tool, earlier.bound) == (test.tool, test.bound) {
                test.sweeps.extend(earlier.sweeps);
                test.sweeps.sort_by_key(|sweep| sweep.pods);
                test.sweeps.dedup_by_key(|sweep| sweep.pods);
            }
        }
        self.load_tests.push(test);
    }

    /// The planned capacity over the highest load that a pod was seen to carry, live or in a test.
    pub fn beyond_observed(&self) -> Option<f64> {
        let tested = self.load_test().into_iter().flat_map(|test| &test.sweeps);
        let tested = tested.map(|sweep| sweep.capacity / f64::from(sweep.pods));
        let seen = tested.fold(self.usage.as_ref()?.highest_load, f64::max);
        Some(rounded(self.plan()?.capacity.of(1) / seen)).filter(|times| times.is_finite())
    }

    pub fn unit(&self) -> LoadUnit {
        self.usage.as_ref().map_or(LoadUnit::Requests, |usage| usage.unit)
    }

    /// The one that plans use.
    pub fn load_test(&self) -> Option<&LoadTest> {
        let pod = self.usage.as_ref().map(|usage| usage.pod).unwrap_or_default();
        let tests = self.load_tests.iter().filter(|test| test.pod.is_like(&pod));
        tests.filter(|_| self.unit() == LoadUnit::Requests).max_by_key(|test| test.at)
    }

    /// The least of what the load test found and what CPU, memory and latency allow.
    pub fn plan(&self) -> Option<Plan> {
        let plan = self.tightest()?;
        let by_cpu = self.usage.as_ref().filter(|_| plan.limit != Limit::Cpu);
        let cpu = by_cpu.and_then(|usage| usage.utilisation_at(plan.capacity.of(1)));
        Some(Plan { capacity: plan.capacity.full_at_cpu(cpu.unwrap_or(1.0)), ..plan })
    }

    fn tightest(&self) -> Option<Plan> {
        let allowed = self.usage.as_ref().and_then(Usage::capacity);
        // A test that never broke the bound says only "at least", which limits nothing.
        let test = self.load_test().filter(|test| test.is_whole() || allowed.is_none());
        let curve = test.and_then(|test| {
            let since = self.cost_changes.iter().filter(|change| change.at > test.at);
            let cost: f64 = since.map(|change| change.ratio).product();
            test.curves_at_cost(cost.max(1.0)).into_iter().next()
        });
        let Some(Curve { capacity, .. }) = curve else {
            let (rate, limit) = allowed?;
            return Some(Plan { capacity: Capacity::per_pod(rate).ok()?, limit });
        };
        let limits = self.usage.iter().flat_map(Usage::limits);
        match limits.min_by(|a, b| a.0.total_cmp(&b.0)) {
            Some((rate, limit)) => Some(Plan {
                limit: if rate < capacity.of(1) { limit } else { Limit::LoadTest },
                capacity: capacity.at_most(rate).ok()?,
            }),
            None => Some(Plan { capacity, limit: Limit::LoadTest }),
        }
    }

    /// Without the steps and samples, which only a plot needs.
    pub fn slimmed(mut self) -> Self {
        let sweeps = self.load_tests.iter_mut().flat_map(|test| &mut test.sweeps);
        sweeps.for_each(|sweep| sweep.steps = Vec::new());
        self.usage.iter_mut().for_each(|usage| usage.samples = Vec::new());
        self
    }

    /// For one that was read from outside.
    pub fn check(&self) -> Result<(), BadProfile> {
        let amount = |name, value: f64| match (0.0..=1e15).contains(&value) {
            true => Ok(()),
            false => Err(BadProfile::Number(name)),
        };
        let size = |pod: &PodSize| {
            let parts = [pod.cpu_cores, pod.cpu_limit_cores, pod.memory_limit_bytes];
            parts.into_iter().flatten().try_for_each(|part| amount("a pod's size", part))
        };
        let tests = &self.load_tests;
        if tests.len() > MOST_TESTS || tests.iter().any(|test| test.sweeps.len() > MOST_SWEEPS) {
            return Err(BadProfile::TooLarge);
        }
        for test in tests {
            size(&test.pod)?;
            for (index, sweep) in test.sweeps.iter().enumerate() {
                let repeated = test.sweeps[..index].iter().any(|other| other.pods == sweep.pods);
                if repeated || !(1..=MAX_REPLICAS).contains(&sweep.pods) {
                    return Err(BadProfile::Pods);
                }
                amount("a sweep's capacity", sweep.capacity)?;
                let parts =
                    sweep.steps.iter().flat_map(|s| [s.offered, s.answered, s.latency_seconds]);
                parts.into_iter().try_for_each(|part| amount("a step", part))?;
            }
        }
        if let Some(usage) = &self.usage {
            size(&usage.pod)?;
            amount("highestLoad", usage.highest_load)?;
            amount("the knee's load", usage.knee.map_or(0.0, |knee| knee.load))?;
            for line in usage.memory.iter().chain([&usage.cpu]) {
                amount("idle", line.idle.abs()).and(amount("perLoad", line.per_load))?;
            }
            for sample in &usage.samples {
                let parts = [Some(sample.load), Some(sample.cpu_cores), sample.memory_bytes];
                let mut parts = parts.into_iter().chain([sample.latency_seconds]).flatten();
                parts.try_for_each(|part| amount("a sample", part))?;
            }
        }
        self.cost_changes.iter().try_for_each(|change| amount("a cost's ratio", change.ratio))
    }
}
