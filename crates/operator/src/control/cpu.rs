//! A workload's CPU, less its sidecars and what pods burn while they warm up.

use foresail_cluster::{Autoscaler, Container, Pod, ScalerSpec, Usage};
use foresail_profile::PodSize;
use foresail_scale::{Demand, PodCpu};
use foresail_series::{MINUTE, Time};
use foresail_service::{Capacity, CpuReading};

use super::Workload;

const SIDECARS: [&str; 6] =
    ["istio-proxy", "linkerd-proxy", "envoy", "daprd", "cloud-sql-proxy", "vault-agent"];
const USUAL_WARM_UP: i64 = 2 * MINUTE;
const STALE: i64 = 3 * MINUTE;
/// A throttled container reads a little under its limit.
const THROTTLED_SHARE: f64 = 0.95;
/// Plans stay under that.
const PLANNED_SHARE: f64 = 0.92;
const COUNTED_IN_FRONT: f64 = 1.15;

pub(super) struct Cpu {
    pub container: String,
    /// What a full pod uses.
    pub pod_cores: f64,
    limit: Option<f64>,
    pub size: PodSize,
    pub demand: Demand,
    /// Of the mean pod that is past its warm-up.
    pub memory_bytes: Option<f64>,
    /// What an HPA would read.
    pub reading: Option<CpuReading>,
}

/// The one that the scaler or the HPA names, or else the largest that is no known sidecar.
pub fn main_container<'a>(
    spec: &ScalerSpec,
    hpa: Option<&Autoscaler>,
    pods: &'a [Pod],
) -> Option<&'a Container> {
    // In a rollout, the newest pod is the one that further pods will be like.
    let containers = &pods.iter().max_by_key(|pod| pod.created)?.containers;
    match spec.demand.container.as_ref().or(hpa.and_then(|hpa| hpa.container.as_ref())) {
        Some(name) => containers.iter().find(|container| container.name == *name),
        None => containers.iter().rev().max_by_key(|container| {
            let millicores = (1e3 * container.request.unwrap_or(0.0)) as u64;
            (!SIDECARS.contains(&container.name.as_str()), millicores)
        }),
    }
}

impl Cpu {
    /// A full pod uses `stretch` times its request.
    pub fn read(
        now: Time,
        spec: &ScalerSpec,
        hpa: Option<&Autoscaler>,
        workload: &Workload,
        stretch: f64,
    ) -> Result<Self, String> {
        let container = main_container(spec, hpa, &workload.pods)
            .ok_or("no pod has the container to measure")?;
        let name = &container.name;
        let request =
            container.request.ok_or_else(|| format!("the container {name} has no CPU request"))?;
        let usage = workload
            .usage
            .as_ref()
            .map_err(|cause| format!("the resource metrics API: {cause}"))?;
        let fresh = |pod: &Pod| usage.get(&pod.name).filter(|usage| now - usage.at <= STALE);
        // A sample is of some time ago, when the pod may still have been warming up.
        let age = |pod: &Pod| {
            let start = |usage: &Usage| usage.at - usage.window.min(STALE as f64) as i64;
            Some((fresh(pod).map_or(now, start) - pod.ready_since?).max(0))
        };
        let cpu = |pod: &Pod| {
            let cores = fresh(pod).and_then(|usage| usage.cores.get(name)).copied();
            Some(PodCpu { cores: cores.unwrap_or(f64::NAN), age: age(pod)? })
        };
        let ready: Vec<PodCpu> = workload.pods.iter().filter_map(cpu).collect();
        let warm_up = spec.demand.warm_up.map_or(USUAL_WARM_UP, |warm_up| warm_up.0);
        // With no limit a pod can use more than its request, and its CPU never hides demand.
        let ceiling = container.limit.map_or(f64::INFINITY, |limit| limit * THROTTLED_SHARE);
        let demand = Demand::from_cpu(&ready, ceiling, warm_up);
        // A pod has no sample for its first minute or so.
        let expected = || ready.iter().filter(|pod| pod.age >= warm_up.max(USUAL_WARM_UP));
        let mostly_silent =
            2 * expected().filter(|pod| pod.cores.is_nan()).count() > expected().count();
        let settled = workload.pods.iter().filter(|pod| age(pod) >= Some(warm_up));
        let bytes: Vec<f64> =
            settled.filter_map(|pod| fresh(pod)?.bytes.get(name)).copied().collect();
        let (pod_cores, pods) = (request * stretch, ready.len() as u32);
        Ok(Self {
            container: name.clone(),
            pod_cores,
            limit: container.limit,
            size: container.size(stretch),
            memory_bytes: (!bytes.is_empty())
                .then(|| bytes.iter().sum::<f64>() / bytes.len() as f64),
            demand: demand.rate().filter(|_| mostly_silent).map_or(demand, Demand::Partial),
            reading: demand
                .rate()
                .map(|cores| CpuReading { pods, utilisation: cores / f64::from(pods) / pod_cores }),
        })
    }

    /// A count of answered requests stops rising when the pods are full, so there may be more. One
    /// that is well past what their CPU can serve must have been taken in front of them.
    pub(crate) fn qualify(&self, requests: Demand, capacity: Capacity) -> Demand {
        let pod_capacity = capacity.of(1) / capacity.cpu_when_full();
        match (requests, self.demand) {
            (Demand::Exact(rate), Demand::AtLeast(cores))
                if rate <= COUNTED_IN_FRONT * pod_capacity * cores / self.pod_cores =>
            {
                Demand::AtLeast(rate)
            }
            _ => requests,
        }
    }

    /// The share of its capacity at which a pod is about to look throttled, if that comes first.
    pub fn fullest(&self, capacity: Capacity) -> Option<f64> {
        let share = PLANNED_SHARE * self.limit? / self.pod_cores / capacity.cpu_when_full();
        (share < 1.0).then_some(share.max(0.1))
    }

    pub fn trouble(&self) -> Option<String> {
        match self.demand {
            Demand::Unknown => {
                Some("no pod that is ready and past its warm-up has a CPU sample".into())
            }
            Demand::Partial(_) => Some("most pods have no CPU sample".into()),
            Demand::Exact(_) | Demand::AtLeast(_) => None,
        }
    }
}
