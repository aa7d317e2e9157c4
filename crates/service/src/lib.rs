//! One service in virtual time: capacity, queue, starting pods and the stock HPA.
//!
//! Time moves in ticks of [`TICK`] seconds. In each, a scaler reads [`Service::sample`], chooses a
//! replica count and passes it to [`Service::run_tick`].

mod capacity;
mod hpa;
mod latency;
mod pods;
mod queue;
mod recent;
mod service;

pub use capacity::{BadCapacity, Capacity};
pub use hpa::{
    Behavior, Change, CooldownHpa, CpuReading, Hpa, HpaSpec, Manifest, ManifestError, Metrics,
    RatePolicy, Rules, Select, SyncRule,
};
pub use latency::{Latency, LatencyMeter};
pub use pods::Pods;
pub use recent::RecentMax;
pub use service::{Sample, Service, ServiceSpec, Tick};

/// Seconds in a tick: the HPA's usual sync period.
pub const TICK: i64 = 15;

/// More pods than Kubernetes supports in a whole cluster.
pub const MAX_REPLICAS: u32 = 200_000;

/// Rounds up, forgiving the float error that would turn 3.0000000001 pods into 4.
#[inline]
pub fn whole_pods(pods: f64) -> u32 {
    // `ceil` is a library call on plain x86-64, and this is the simulator's innermost loop.
    let pods = (pods - 1e-9).min(f64::from(MAX_REPLICAS));
    let whole = pods as u32;
    whole + u32::from(f64::from(whole) < pods)
}
