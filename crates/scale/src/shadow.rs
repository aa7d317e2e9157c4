//! Pods that exist only on paper, to see how a rule would have fared.

use foresail_service::{Capacity, CpuReading, Hpa, HpaSpec, Metrics, Pods, TICK};

use crate::{MAX_METRIC_DELAY, Observation};

const LOGGED_TICKS: usize = (MAX_METRIC_DELAY / TICK) as usize + 4;

#[derive(Clone, Debug)]
pub(crate) struct ShadowPods {
    pods: Pods,
    /// The ready count in recent ticks, as a ring, because load is seen late.
    ready: [u32; LOGGED_TICKS],
    next: usize,
}

impl ShadowPods {
    pub fn new(replicas: u32, startup: i64) -> Self {
        let replicas = replicas.max(1);
        Self { pods: Pods::new(replicas, startup), ready: [replicas; LOGGED_TICKS], next: 0 }
    }

    pub fn pods(&self) -> &Pods {
        &self.pods
    }

    /// The pods that were ready in the tick that `seen` measured.
    #[inline]
    pub fn ready_when_measured(&self, seen: &Observation) -> u32 {
        let ticks_ago = ((seen.now - seen.measured) / TICK).clamp(1, LOGGED_TICKS as i64) as usize;
        self.ready[(self.next + LOGGED_TICKS - ticks_ago) % LOGGED_TICKS]
    }

    /// Call once for each observation.
    #[inline]
    pub fn scale(&mut self, seen: &Observation, replicas: u32) {
        self.pods.scale(seen.now, replicas);
        self.ready[self.next] = self.pods.ready();
        self.next = (self.next + 1) % LOGGED_TICKS;
    }
}

/// What an HPA would read from `ready` pods under this load.
#[inline]
pub(crate) fn cpu_metrics(capacity: &Capacity, ready: u32, rate: Option<f64>) -> Metrics {
    let reading =
        |rate: f64| CpuReading { pods: ready, utilisation: (rate / capacity.of(ready)).min(1.0) };
    Metrics::Cpu(rate.map(reading))
}

/// An HPA with the service to itself.
#[derive(Clone, Debug)]
pub(crate) struct ShadowHpa {
    hpa: Hpa,
    pods: ShadowPods,
}

impl ShadowHpa {
    pub fn new(spec: HpaSpec, replicas: u32, startup: i64) -> Self {
        Self { hpa: Hpa::new(spec), pods: ShadowPods::new(replicas, startup) }
    }

    pub fn replicas(&self) -> u32 {
        self.pods.pods().replicas()
    }

    /// The count that it would now have.
    pub fn step(&mut self, seen: &Observation, capacity: &Capacity, rate: Option<f64>) -> u32 {
        let metrics = cpu_metrics(capacity, self.pods.ready_when_measured(seen), rate);
        let replicas = self.hpa.sync(seen.now, self.pods.pods().replicas(), 0, metrics);
        self.pods.scale(seen, replicas);
        replicas
    }
}
