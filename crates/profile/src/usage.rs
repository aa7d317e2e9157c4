//! Madu's profile: a pod's CPU and memory as lines in its load, from live traffic.

use foresail_series::{Time, usable};
use serde::{Deserialize, Serialize};

use crate::numbers::{median, quantile, rounded};
use crate::{Knee, Limit, Line};

/// The share of its memory limit that a pod may use.
pub const MEMORY_THRESHOLD: f64 = 0.9;
/// Noise in the load flattens a slope, which would flatter the capacity, so the fit must be close.
const CPU_EXPLAINED: f64 = 0.8;
const MEMORY_EXPLAINED: f64 = 0.6;
/// Below this utilisation, what a pod burns while idle swamps what requests cost.
const TELLING_UTILISATION: f64 = 0.1;
/// A throttled container reads a little under its limit.
const THROTTLED: f64 = 0.95;
/// Where an idle pod takes more of the threshold than this, more pods are no cure.
const FULLEST_IDLE: f64 = 0.9;
const KEPT_SAMPLES: usize = 200;
/// Use is as expected within this share of a line.
pub(crate) const TOLERANCE: f64 = 0.15;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum LoadUnit {
    /// A second.
    #[default]
    Requests,
    /// For a service with no request metric, whose demand is its CPU.
    Cores,
}

/// What one pod was given.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
pub struct PodSize {
    /// What a full pod uses: its request, which is an HPA's 100%.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cpu_cores: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cpu_limit_cores: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub memory_limit_bytes: Option<f64>,
}

/// The mean pod over a short time, among those that are past their warm-up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Sample {
    pub at: Time,
    pub load: f64,
    pub cpu_cores: f64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub memory_bytes: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub latency_seconds: Option<f64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Usage {
    #[serde(default)]
    pub unit: LoadUnit,
    #[serde(default)]
    pub pod: PodSize,
    pub cpu: Line,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub memory: Option<Line>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub knee: Option<Knee>,
    /// Of one pod. Above it, the lines are a guess.
    pub highest_load: f64,
    /// Oldest first. Of many, an even selection.
    #[serde(default)]
    pub samples: Vec<Sample>,
}

impl PodSize {
    /// Whether a load test of one holds for the other. A size that is not known holds for any.
    pub(crate) fn is_like(&self, other: &Self) -> bool {
        let close = |a: Option<f64>, b: Option<f64>| match a.zip(b) {
            Some((a, b)) => (a / b - 1.0).abs() < 0.01,
            None => a == b,
        };
        let most = |pod: &Self| pod.cpu_limit_cores.or(pod.cpu_cores);
        most(self).and(most(other)).is_none() || close(most(self), most(other))
    }
}

impl Sample {
    pub(crate) fn is_usable(&self, pod: &PodSize) -> bool {
        // At its limit, a pod's CPU no longer follows its load.
        let throttled = pod.cpu_limit_cores.is_some_and(|most| self.cpu_cores >= THROTTLED * most);
        usable(self.load).and(usable(self.cpu_cores)).is_some() && !throttled
    }

    fn rounded(&self) -> Self {
        let known = |value: Option<f64>| value.filter(is_amount).map(rounded);
        Self {
            at: self.at,
            load: rounded(self.load),
            cpu_cores: rounded(self.cpu_cores),
            memory_bytes: known(self.memory_bytes),
            latency_seconds: known(self.latency_seconds),
        }
    }
}

fn is_amount(value: &f64) -> bool {
    (0.0..1e15).contains(value)
}

/// Fits CPU and memory to the load of one pod, in requests a second. `samples` are oldest first.
/// Those that are no numbers are left out, and a minority of outliers moves nothing.
///
/// `None` if no sample has any load.
pub fn regress(samples: &[Sample], pod: PodSize, latency_bound: Option<f64>) -> Option<Usage> {
    regress_knowing(samples, pod, latency_bound, false)
}

/// `memory_falls` if earlier samples have shown that it comes down with the load.
pub(crate) fn regress_knowing(
    samples: &[Sample],
    pod: PodSize,
    latency_bound: Option<f64>,
    memory_falls: bool,
) -> Option<Usage> {
    let against_load = |samples: &[Sample], of: fn(&Sample) -> Option<f64>| -> Vec<(f64, f64)> {
        samples.iter().filter_map(|s| usable(s.load).zip(of(s).filter(is_amount))).collect()
    };
    // Throttled pods say nothing of CPU, but most of all about latency.
    let knee = Knee::find(&against_load(samples, |sample| sample.latency_seconds), latency_bound);
    let samples: Vec<Sample> = samples.iter().filter(|s| s.is_usable(&pod)).copied().collect();
    let cpu = against_load(&samples, |sample| Some(sample.cpu_cores));
    let memory = against_load(&samples, |sample| sample.memory_bytes);
    let follows_load =
        Line::sloped(&memory, MEMORY_EXPLAINED).filter(|line| memory_falls || falls(line, &memory));
    Some(Usage {
        unit: LoadUnit::Requests,
        pod,
        cpu: Line::sloped(&cpu, CPU_EXPLAINED).or_else(|| Line::proportional(&cpu))?,
        memory: follows_load.or_else(|| Line::flat(&memory)),
        knee,
        highest_load: rounded(quantile(cpu.iter().map(|point| point.0), 0.995)?),
        samples: (samples.iter().step_by(samples.len().div_ceil(KEPT_SAMPLES)))
            .map(Sample::rounded)
            .collect(),
    })
}

/// Whether memory was seen to come down with the load. A leak, or a heap that is filling, rises
/// with the morning's traffic too, and no number of pods would cure it.
fn falls(line: &Line, points: &[(f64, f64)]) -> bool {
    let mut peak = (0.0, 0.0);
    let mut shares_returned = Vec::new();
    for &(load, bytes) in points {
        if load >= peak.0 {
            peak = (load, bytes);
        } else if load < 0.75 * peak.0 {
            shares_returned.push((peak.1 - bytes) / (line.per_load * (peak.0 - load)));
        }
    }
    shares_returned.len() >= 3 && median(shares_returned) > Some(0.5)
}

impl Usage {
    /// The load that fills a pod's CPU, unless the pods were too idle to tell.
    pub fn cpu_capacity(&self) -> Option<f64> {
        let full = self.pod.cpu_cores?;
        if self.unit == LoadUnit::Cores {
            return Some(full);
        }
        let busy = self.cpu.at(self.highest_load) >= TELLING_UTILISATION * full;
        self.cpu.load_at(full).filter(|_| busy || self.cpu.explained.is_some())
    }

    /// What an HPA would read at this load.
    pub(crate) fn utilisation_at(&self, load: f64) -> Option<f64> {
        self.cpu_capacity()?;
        Some(rounded(self.cpu.at(load) / self.pod.cpu_cores?)).filter(|share| share.is_finite())
    }

    /// With `live` samples taken in. A slope needs quiet hours and busy ones, so until the live
    /// samples show their own, each of these lines stands unless they contradict it.
    pub(crate) fn updated(&self, live: &Self) -> Self {
        if self.unit != live.unit {
            return live.clone();
        }
        if live.cpu_capacity().is_none() {
            return Self { pod: live.pod, ..self.clone() };
        }
        let ratio = |line: &Line, of: fn(&Sample) -> Option<f64>| {
            median(live.samples.iter().filter_map(|s| Some(of(s)? / line.at(s.load))))
        };
        let cost = ratio(&self.cpu, |sample| Some(sample.cpu_cores)).unwrap_or(1.0);
        let agrees = (cost - 1.0).abs() <= TOLERANCE;
        let sloped = |line: &Line| line.per_load > 0.0;
        let is_cured = |line: &Line| {
            ratio(line, |sample| sample.memory_bytes).is_some_and(|ratio| ratio < 1.0 - TOLERANCE)
        };
        let own_memory = self.memory.filter(|line| sloped(line) && !is_cured(line));
        // Latency is not learned, and is taken to turn at the same CPU as before.
        let dearer = if agrees { 1.0 } else { cost.max(1.0) };
        Self {
            cpu: if agrees && live.cpu.explained.is_none() { self.cpu } else { live.cpu },
            memory: live.memory.filter(sloped).or(own_memory).or(live.memory),
            knee: self.knee.map(|knee| Knee { load: rounded(knee.load / dearer), ..knee }),
            highest_load: live.highest_load.max(if agrees { self.highest_load } else { 0.0 }),
            ..live.clone()
        }
    }

    /// The load that takes a pod to its memory threshold, if load is what takes it there.
    pub fn memory_capacity(&self) -> Option<f64> {
        let threshold = MEMORY_THRESHOLD * self.pod.memory_limit_bytes?;
        self.memory.filter(|line| line.idle < FULLEST_IDLE * threshold)?.load_at(threshold)
    }

    /// The most that a pod can take with all its thresholds kept, and the first that it would meet.
    pub fn capacity(&self) -> Option<(f64, Limit)> {
        self.cpu_capacity()?;
        self.limits().min_by(|a, b| a.0.total_cmp(&b.0))
    }

    pub(crate) fn limits(&self) -> impl Iterator<Item = (f64, Limit)> {
        let knee = self.knee.filter(|knee| knee.is_bound).map(|knee| knee.load);
        let limits = [
            (self.cpu_capacity(), Limit::Cpu),
            (self.memory_capacity(), Limit::Memory),
            (knee, Limit::Latency),
        ];
        limits.into_iter().filter_map(|(load, limit)| Some((rounded(load?), limit)))
    }
}
