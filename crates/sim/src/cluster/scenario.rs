//! What is simulated, and its limits.

use std::collections::{BTreeMap, BTreeSet};

use foresail_place::allocate::{BadRequest, Size, Utility};
use foresail_place::classify::BadTable;
use foresail_series::DAY;
use foresail_service::TICK;
use serde::{Deserialize, Serialize};

use super::Measurements;
use crate::Traffic;

const MAX_TYPES: usize = 10;
const MAX_SERVERS: usize = 5000;
const MAX_WORKLOADS: usize = 10_000;
const MAX_PARAMETERS: usize = 8;
const MAX_COMBINATIONS: usize = 32;
const MAX_DAYS: i64 = 7;
/// Workloads and servers together, times ticks.
const MAX_WORK: usize = 50_000_000;

#[derive(Clone, Debug)]
pub struct Scenario {
    pub duration: i64,
    /// Utilisation is scored after it.
    pub warm_up: i64,
    pub seed: u64,
    pub servers: Vec<Servers>,
    pub workloads: Vec<Group>,
    /// For each running workload, an hour.
    pub phase_changes: f64,
    /// For each running job, an hour.
    pub stragglers: f64,
    /// Whether the allocator lends idle cores to work that would finish sooner.
    pub lend: bool,
    /// The jobs' framework parameters, each with the values that may be chosen. The first is its default.
    pub parameters: BTreeMap<String, Vec<String>>,
    /// Without them, the workloads are synthetic.
    pub measurements: Option<Measurements>,
}

#[derive(Clone, Debug)]
pub struct Servers {
    /// In a table of jobs, the machine types that begin with it are pods on these servers.
    pub name: String,
    pub count: usize,
    pub size: Size,
    pub price: f64,
    /// What they are in the tables of programs.
    pub platform: Option<String>,
}

/// Workloads that arrive one after another.
#[derive(Clone, Debug)]
pub struct Group {
    pub kind: Kind,
    pub count: usize,
    pub after: i64,
    pub every: i64,
    /// A service's life; for throughput and best effort, the time that the work should take.
    pub lasting: i64,
    /// The target is drawn between these shares of the best that the workload could do alone.
    pub ambition: [f64; 2],
    /// The shape of a service's load, whose peak is scaled to the target. Flat if empty.
    pub load: Vec<Traffic>,
    /// Draws only on the measured workloads whose names contain this.
    pub named: String,
    pub priority: i32,
    pub cost_limit: Option<f64>,
    pub utility: Option<Utility>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    Service,
    Job,
    Throughput,
    BestEffort,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Policy {
    /// The paper's baseline: reservations that users guess, on the least loaded server.
    Reservations,
    /// Kubernetes' default scoring, with requests chosen from the truth.
    Kubernetes,
    /// Foresail's allocator, with the paper's classification and no forecast.
    Quasar,
    Foresail,
}

#[derive(Debug, thiserror::Error)]
pub enum BadScenario {
    #[error("{0}")]
    Invalid(String),
    #[error(transparent)]
    Table(#[from] BadTable),
    #[error(transparent)]
    Request(#[from] BadRequest),
}

impl Kind {
    pub const ALL: [Self; 4] = [Self::Service, Self::Job, Self::Throughput, Self::BestEffort];

    pub fn name(self) -> &'static str {
        ["service", "job", "throughput", "best-effort"][self as usize]
    }
}

impl Policy {
    pub const ALL: [Self; 4] = [Self::Reservations, Self::Kubernetes, Self::Quasar, Self::Foresail];

    pub fn name(self) -> &'static str {
        ["reservations", "kubernetes", "quasar", "foresail"][self as usize]
    }
}

impl Group {
    pub fn new(kind: Kind, count: usize) -> Self {
        Self {
            kind,
            count,
            after: 0,
            every: 0,
            lasting: 3600,
            ambition: [0.2, 0.5],
            load: Vec::new(),
            named: String::new(),
            priority: 0,
            cost_limit: None,
            utility: None,
        }
    }

    fn check(&self, duration: i64) -> Result<(), BadScenario> {
        let [low, high] = self.ambition;
        require(
            1e-3 <= low && low <= high && high <= 10.0,
            "an ambition is from 0.001 to 10, the lower first",
        )?;
        require(
            (TICK..=MAX_DAYS * DAY).contains(&self.lasting),
            "a workload lasts from 15 s to 7 days",
        )?;
        require(
            (0..duration).contains(&self.after),
            "workloads must begin to arrive before the end",
        )?;
        require(
            (0..=MAX_DAYS * DAY).contains(&self.every),
            "workloads arrive at most 7 days apart",
        )?;
        require(self.load.is_empty() || self.kind == Kind::Service, "only a service has a load")?;
        require(
            self.cost_limit.is_none_or(|it| it.is_finite() && it > 0.0),
            "a cost limit is above 0",
        )?;
        require(
            self.utility.is_none() || self.kind != Kind::BestEffort,
            "best effort has no target, so it takes no utility",
        )?;
        let fault = self.load.iter().find_map(|load| load.fault(self.lasting.min(duration)));
        fault.map_or(Ok(()), |fault| Err(BadScenario::Invalid(fault)))
    }
}

impl Scenario {
    pub(super) fn check(&self) -> Result<(), BadScenario> {
        let servers = self.servers.iter().fold(0, |sum, it| it.count.saturating_add(sum));
        let workloads = self.workloads.iter().fold(0, |sum, it| it.count.saturating_add(sum));
        require(
            (TICK..=MAX_DAYS * DAY).contains(&self.duration),
            "a cluster runs for 15 s to 7 days",
        )?;
        require(
            (0..=self.duration - TICK).contains(&self.warm_up),
            "the warm-up must end before the run",
        )?;
        require((1..=MAX_TYPES).contains(&self.servers.len()), "give 1 to 10 types of server")?;
        require(self.servers.iter().all(|it| it.count > 0), "each type needs at least one server")?;
        require(servers <= MAX_SERVERS, "there are more than the limit of 5,000 servers")?;
        require((1..=MAX_WORKLOADS).contains(&workloads), "give 1 to 10,000 workloads")?;
        require(
            (servers + workloads) * self.ticks() <= MAX_WORK,
            "servers and workloads together, times ticks of 15 s, pass the limit of 50 million",
        )?;
        for Servers { size, price, .. } in &self.servers {
            require((8.0..=1024.0).contains(&size.cores), "a server has 8 to 1,024 cores")?;
            require(
                (12.0..=1e5).contains(&size.memory_gib),
                "a server has 12 to 100,000 GiB of memory",
            )?;
            require((1e-6..=1e9).contains(price), "a server's price is from 1e-6 to 1e9")?;
        }
        for (name, values) in &self.parameters {
            let distinct = BTreeSet::from_iter(values).len();
            let rule = format!("the parameter {name:?} needs at least one value, and none twice");
            require(distinct > 0 && distinct == values.len(), &rule)?;
        }
        let combinations = self.parameters.values().fold(1, |all, it| it.len().saturating_mul(all));
        require(
            self.parameters.len() <= MAX_PARAMETERS && combinations <= MAX_COMBINATIONS,
            "there may be 8 parameters, whose values have 32 combinations",
        )?;
        let rates = [self.phase_changes, self.stragglers];
        require(
            rates.iter().all(|it| (0.0..=60.0).contains(it)),
            "events happen 0 to 60 times an hour",
        )?;
        self.workloads.iter().try_for_each(|group| group.check(self.duration))
    }

    pub(super) fn ticks(&self) -> usize {
        (self.duration / TICK) as usize
    }
}

pub(super) fn require(holds: bool, rule: &str) -> Result<(), BadScenario> {
    holds.then_some(()).ok_or_else(|| BadScenario::Invalid(rule.to_owned()))
}
