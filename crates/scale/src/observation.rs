use foresail_series::{Time, usable};
use serde::{Deserialize, Serialize};

/// Pods at or above this utilisation may be turning load away.
const SATURATED: f64 = 0.99;

/// The whole service's load: requests a second, or CPU cores.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Demand {
    Exact(f64),
    /// The pods were saturated, and served this much.
    AtLeast(f64),
    /// Some of the sources did not answer. It may raise capacity, but not lower it or train.
    Partial(f64),
    Unknown,
}

/// What is known of a service at one tick.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Observation {
    pub now: Time,
    /// The start of the tick that `demand` describes.
    pub measured: Time,
    pub demand: Demand,
    /// The workload's `spec.replicas`.
    pub replicas: u32,
    /// The pods that were ready in the measured tick.
    pub ready: u32,
}

/// One ready pod's CPU use.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PodCpu {
    pub cores: f64,
    /// Seconds since it became ready.
    pub age: i64,
}

impl Demand {
    /// From what was served, which at full utilisation is only a lower bound.
    pub fn served(rate: f64, utilisation: f64) -> Self {
        if utilisation >= SATURATED { Self::AtLeast(rate) } else { Self::Exact(rate) }
    }

    /// From the CPU of pods that each can use `pod_cores`.
    ///
    /// A pod younger than `warm_up` seconds burns CPU on itself. Counted as load, that would ask
    /// for more pods, which would burn more; so it is taken to carry what the settled pods do.
    pub fn from_cpu(pods: &[PodCpu], pod_cores: f64, warm_up: i64) -> Self {
        let settled =
            pods.iter().filter(|pod| pod.age >= warm_up).filter_map(|pod| usable(pod.cores));
        let (count, cores) =
            settled.fold((0.0, 0.0), |(count, sum), cores| (count + 1.0, sum + cores));
        if count == 0.0 {
            return Self::Unknown;
        }
        Self::served(cores / count * pods.len() as f64, cores / count / pod_cores)
    }

    /// The rate that was seen, whether or not there was more.
    pub fn rate(self) -> Option<f64> {
        match self {
            Self::Exact(rate) | Self::AtLeast(rate) | Self::Partial(rate) => usable(rate),
            Self::Unknown => None,
        }
    }
}
