//! What is known of one workload. CPU is in cores and memory in bytes.

use std::collections::BTreeMap;

use foresail_profile::requests::Allotment;
use foresail_series::{Series, Unit};

use crate::Hpa;

#[derive(Clone, Debug)]
pub struct Workload {
    pub namespace: String,
    pub api_version: String,
    pub kind: String,
    pub name: String,
    pub hpa: Hpa,
    pub containers: Vec<Container>,
    /// The seconds that each running pod took to become ready.
    pub starts: Vec<i64>,
    /// A PredictiveScaler is on it already.
    pub has_scaler: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Container {
    pub name: String,
    /// The list of the workload's template that holds it. An injected sidecar is in none.
    pub list: Option<&'static str>,
    pub cpu: Allotment,
    pub memory: Allotment,
}

#[derive(Clone, Debug, Default)]
pub struct History {
    /// By the container's name.
    pub containers: BTreeMap<String, Usage>,
    /// Running or long deleted.
    pub pods: usize,
    /// The seconds that each point of CPU averages.
    pub window: i64,
}

/// What one container has used.
#[derive(Clone, Debug, Default)]
pub struct Usage {
    /// Over all pods.
    pub cpu: Option<Series>,
    /// How many pods ran it.
    pub pods: Option<Series>,
    /// Over all pods, in MiB. Only an HPA on memory needs it.
    pub memory: Option<Series>,
    /// The highest of any one pod in each hour.
    pub memory_peaks: Vec<f64>,
    /// The limits at which it was killed for its memory, with 0 for one that is not known.
    pub kills: Vec<f64>,
}

impl Workload {
    /// The containers that an HPA's metric adds up: the one that it names, or all.
    pub(crate) fn measured<'a>(
        &'a self,
        only: Option<&'a str>,
    ) -> impl Iterator<Item = &'a Container> + Clone {
        self.containers.iter().filter(move |it| only.is_none_or(|name| name == it.name))
    }
}

impl History {
    pub(crate) fn of(&self, container: &Container) -> Option<&Usage> {
        self.containers.get(&container.name)
    }

    /// The mean count while there were any.
    pub(crate) fn mean_pods(&self) -> Option<f64> {
        let counts = self.containers.values().filter_map(|usage| usage.pods.as_ref());
        counts.max_by(|a, b| a.total().total_cmp(&b.total())).and_then(mean)
    }
}

impl Usage {
    /// The CPU of the mean pod, over time.
    pub(crate) fn cpu_per_pod(&self) -> impl Iterator<Item = f64> + '_ {
        self.cpu.iter().zip(&self.pods).flat_map(|(cpu, pods)| {
            (0..pods.len()).filter_map(|index| {
                let at = pods.time_of(index);
                Some(cpu.mean_over(at..at + 1)? / pods.rate(index)?)
            })
        })
    }
}

pub(crate) fn mean(series: &Series) -> Option<f64> {
    series.mean_over(series.start()..series.end())
}

/// The sum of series on one grid, cut to where it is known. That is wherever the largest is, so
/// that a sidecar that came later leaves no gap, and a sidecar alone is not taken for the whole.
pub(crate) fn sum<'a>(parts: impl Iterator<Item = &'a Series> + Clone) -> Option<Series> {
    let largest = parts.clone().max_by(|a, b| a.total().total_cmp(&b.total()))?;
    let is_known = |index: &usize| largest.rate(*index).is_some();
    let known = (0..largest.len()).find(is_known)?..=(0..largest.len()).rfind(is_known)?;
    let start = largest.time_of(*known.start());
    let total = |index| match is_known(&index) {
        true => parts.clone().filter_map(|part| part.rate(index)).sum(),
        false => f64::NAN,
    };
    Series::new(start, largest.step(), Unit::Cores, known.map(total).collect()).ok()
}
