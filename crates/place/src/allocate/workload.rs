//! What a workload asks for, and what is predicted of it.

use std::sync::Arc;

use super::{BadRequest, Pod, amounts, positive};

/// What neighbours contend for.
pub const RESOURCES: [&str; 6] =
    ["cpu", "cache", "memory capacity", "memory bandwidth", "storage", "network"];

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Size {
    pub cores: f64,
    pub memory_gib: f64,
}

/// A way to run a workload, wherever it is put.
#[derive(Clone, Debug, PartialEq)]
pub struct Shape {
    pub count: usize,
    /// A pod's size on each node type, or none where it cannot run.
    pub sizes: Vec<Option<Size>>,
    /// The framework's settings, such as the heap or tasks for each node. Changing one takes new pods.
    pub parameters: Vec<(String, String)>,
}

/// A pod is slowed by `1 + sensitivity · pressure`, where the pressure is the sum over its
/// neighbours, each weighted by its share of the node's cores.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Interference {
    /// The time added by a microbenchmark at full intensity, as a share. The paper's entry, the
    /// intensity that costs 5%, is 0.05 over this.
    pub sensitivity: [f64; RESOURCES.len()],
    /// The intensity of the microbenchmark that does as much harm as this workload.
    pub pressure: [f64; RESOURCES.len()],
}

#[derive(Clone, Debug, PartialEq)]
pub struct Profile {
    pub shapes: Arc<[Shape]>,
    /// `rates[shape][node type]` is that of all the pods together, with no neighbours. It is in the
    /// target's unit, and zero where the workload is expected to fail.
    pub rates: Vec<Vec<f64>>,
    pub interference: Interference,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Target {
    /// The profile's rates are the most that can be served within the latency bound.
    Service {
        rps: f64,
    },
    /// What is left of each.
    Job {
        work: f64,
        seconds: f64,
    },
    /// Of a single pod: instructions a second, or another measure of progress.
    Throughput {
        rate: f64,
    },
    BestEffort,
}

/// What performance is worth an hour: points of a share of the target and its value, joined by
/// lines from the origin, and level after the last.
#[derive(Clone, Debug, PartialEq)]
pub struct Utility(Vec<(f64, f64)>);

#[derive(Clone, Debug, PartialEq)]
pub struct Workload {
    pub profile: Profile,
    pub target: Target,
    /// The share above the target to allocate where that can be had, against error and newcomers.
    pub headroom: f64,
    /// A higher one may evict a lower. Best effort ranks below them all.
    pub priority: i32,
    /// An hour.
    pub cost_limit: Option<f64>,
    /// With one, the plan with the most value over its cost is taken, whether or not it meets the target.
    pub utility: Option<Utility>,
    /// The seconds until a new pod works, which a running job must make up for if it is moved.
    pub startup: f64,
}

impl Size {
    /// The mean of its shares of `whole`.
    pub fn share_of(self, whole: Self) -> f64 {
        f64::midpoint(self.cores / whole.cores, self.memory_gib / whole.memory_gib)
    }

    pub fn times(self, factor: f64) -> Self {
        Self { cores: self.cores * factor, memory_gib: self.memory_gib * factor }
    }

    pub fn plus(self, other: Self) -> Self {
        Self { cores: self.cores + other.cores, memory_gib: self.memory_gib + other.memory_gib }
    }

    pub fn fits(self, room: Self) -> bool {
        self.cores <= room.cores + super::ROUNDING
            && self.memory_gib <= room.memory_gib + super::ROUNDING
    }
}

impl Profile {
    /// One of a shape's pods on a node of this type, if it has a size there.
    pub(super) fn pod(&self, shape: usize, node: usize, node_type: usize) -> Option<Pod> {
        let form = self.shapes.get(shape)?;
        Some(Pod {
            node,
            size: form.sizes[node_type]?,
            rate: self.rates[shape][node_type] / form.count as f64,
        })
    }
}

impl Target {
    pub fn rate(self) -> f64 {
        match self {
            Self::Service { rps: rate } | Self::Throughput { rate } => rate,
            // A job that is already late needs all that it can get.
            Self::Job { work, seconds } => work / seconds.max(1e-3),
            Self::BestEffort => 0.0,
        }
    }
}

impl Utility {
    pub fn new(mut points: Vec<(f64, f64)>) -> Result<Self, BadRequest> {
        if points.is_empty() {
            return Err(BadRequest::NoUtility);
        }
        positive("a utility's share of the target", points.iter().map(|point| point.0))?;
        amounts("a utility's value", points.iter().map(|point| point.1))?;
        points.sort_by(|a, b| a.0.total_cmp(&b.0));
        Ok(Self(points))
    }

    pub(super) fn at(&self, share: f64) -> f64 {
        let mut before = (0.0, 0.0);
        for &point in &self.0 {
            if share < point.0 {
                return before.1 + (point.1 - before.1) * (share - before.0) / (point.0 - before.0);
            }
            before = point;
        }
        before.1
    }
}

impl Workload {
    pub fn new(profile: Profile, target: Target) -> Self {
        Self {
            profile,
            target,
            headroom: 0.0,
            priority: 0,
            cost_limit: None,
            utility: None,
            startup: 0.0,
        }
    }

    /// None is the lowest.
    pub(super) fn rank(&self) -> Option<i32> {
        (self.target != Target::BestEffort).then_some(self.priority)
    }

    pub(super) fn comfortable_rate(&self) -> f64 {
        self.target.rate() * (1.0 + self.headroom)
    }

    /// Half the headroom is enough to stay on, so that a plan at the edge is not changed for noise.
    pub(super) fn adequate_rate(&self) -> f64 {
        f64::midpoint(self.target.rate(), self.comfortable_rate())
    }

    /// Below this multiple of its target, a running workload is looked at for growing.
    pub(crate) fn least_supply(&self) -> f64 {
        1.0 + self.headroom / 4.0
    }

    pub(super) fn least_rate(&self) -> f64 {
        self.target.rate() * self.least_supply()
    }

    pub(super) fn check(&self, node_types: usize) -> Result<(), BadRequest> {
        let Profile { shapes, rates, interference } = &self.profile;
        let whole = |(shape, rates): (&Shape, &Vec<f64>)| {
            shape.count > 0 && shape.sizes.len() == node_types && rates.len() == node_types
        };
        if shapes.len() != rates.len() || !shapes.iter().zip(rates).all(whole) {
            return Err(BadRequest::Misshapen);
        }
        let sizes = shapes.iter().flat_map(|shape| shape.sizes.iter().flatten());
        positive("a pod's size", sizes.flat_map(|size| [size.cores, size.memory_gib]))?;
        amounts("a rate", rates.iter().flatten().copied())?;
        amounts("interference", interference.sensitivity.into_iter().chain(interference.pressure))?;
        amounts("a target", [self.target.rate(), self.headroom, self.startup])?;
        amounts("a cost limit", self.cost_limit)
    }
}
