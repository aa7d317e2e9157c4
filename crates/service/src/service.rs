use std::collections::VecDeque;

use foresail_series::Time;
use serde::{Deserialize, Serialize};

use crate::queue::Queue;
use crate::{Capacity, CpuReading, LatencyMeter, Pods, TICK};

/// How a service behaves. Times are in seconds.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct ServiceSpec {
    pub capacity: Capacity,
    /// From asking for a pod until it serves.
    pub startup: i64,
    /// From the start of a tick until a scaler can see it. At least one tick.
    pub metric_delay: i64,
    /// The longest that a request waits for a pod. With 0 there is no queue.
    pub timeout: i64,
}

/// What monitoring shows of one tick.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sample {
    /// The start of the tick.
    pub at: Time,
    /// Requests a second that arrived.
    pub demand: f64,
    /// Requests a second that were answered, which is all that CPU use reveals.
    pub served: f64,
    /// Above 1 only where pods can burst.
    pub utilisation: f64,
    pub ready: u32,
    cpu_utilisation: f64,
}

impl Sample {
    pub fn cpu(&self) -> CpuReading {
        CpuReading { pods: self.ready, utilisation: self.cpu_utilisation }
    }
}

/// What happened in one tick. `served` and `lost` count requests.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tick {
    pub replicas: u32,
    pub ready: u32,
    pub served: f64,
    pub lost: f64,
    pub over_capacity: bool,
}

#[derive(Clone, Debug)]
pub struct Service {
    capacity: Capacity,
    burst: f64,
    now: Time,
    pods: Pods,
    queue: Queue,
    /// Always as long as the metric delay; the oldest is the visible one.
    samples: VecDeque<Option<Sample>>,
}

impl Service {
    pub fn new(spec: &ServiceSpec, start: Time, ready: u32) -> Self {
        let delay_ticks = (spec.metric_delay.max(1) as usize).div_ceil(TICK as usize);
        Self {
            capacity: spec.capacity,
            burst: 1.0,
            now: start,
            pods: Pods::new(ready, spec.startup),
            queue: Queue::new(spec.timeout),
            samples: VecDeque::from(vec![None; delay_ticks]),
        }
    }

    /// With pods that can use `factor` times their share of CPU, as those with a limit above their
    /// request can. Monitoring sees that use. It still counts as lost, since no node promises it.
    #[must_use]
    pub fn bursting(self, factor: f64) -> Self {
        Self { burst: factor, ..self }
    }

    /// The start of the next tick to run.
    pub fn now(&self) -> Time {
        self.now
    }

    pub fn pods(&self) -> &Pods {
        &self.pods
    }

    /// Requests in the queue.
    pub fn waiting(&self) -> f64 {
        self.queue.waiting()
    }

    /// The newest tick that a scaler can see, unless its demand was unknown.
    #[inline]
    pub fn sample(&self) -> Option<Sample> {
        self.samples[0]
    }

    /// Scales to `replicas` and serves `demand` requests a second for one tick.
    #[inline]
    pub fn run_tick(&mut self, replicas: u32, demand: Option<f64>) -> Tick {
        self.serve(replicas, demand, |_, _| {})
    }

    /// As [`run_tick`](Self::run_tick), and counts the served requests' delays.
    pub fn run_timed_tick(
        &mut self,
        replicas: u32,
        demand: Option<f64>,
        meter: &mut LatencyMeter,
    ) -> Tick {
        let mut waited = 0.0;
        let tick = self.serve(replicas, demand, |seconds, requests| {
            waited += requests;
            meter.served_after(seconds, requests);
        });
        if let Some(Some(sample)) = self.samples.back() {
            meter.served_at_once(sample.utilisation, tick.served - waited);
        }
        tick
    }

    #[inline]
    fn serve(
        &mut self,
        replicas: u32,
        demand: Option<f64>,
        on_wait: impl FnMut(usize, f64),
    ) -> Tick {
        self.pods.scale(self.now, replicas);
        let ready = self.pods.ready();
        let capacity = self.capacity.of(ready);
        let arriving = demand.unwrap_or_default();
        let flow = self.queue.run_tick(arriving, capacity, on_wait);
        let served = flow.served * (1.0 / TICK as f64);
        // Queued seconds sum to a hair under capacity, which a whole percent would truncate to 99.
        let utilisation = if served >= capacity * (1.0 - 1e-9) { 1.0 } else { served / capacity };
        let (served, utilisation) = match self.burst > 1.0 && capacity > 0.0 {
            true => (arriving.min(self.burst * capacity), (arriving / capacity).min(self.burst)),
            false => (served, utilisation),
        };
        // Pods that are past another threshold go on burning CPU for what arrives.
        let cpu_utilisation = match self.capacity.cpu_when_full() {
            1.0 => utilisation,
            share => (share * utilisation.max(arriving / capacity)).min(self.burst),
        };
        self.samples.pop_front();
        self.samples.push_back(demand.map(|demand| Sample {
            at: self.now,
            demand,
            served,
            utilisation,
            ready,
            cpu_utilisation,
        }));
        self.now = self.now + TICK;
        Tick {
            replicas,
            ready,
            served: flow.served,
            lost: flow.lost,
            over_capacity: arriving > capacity,
        }
    }
}
