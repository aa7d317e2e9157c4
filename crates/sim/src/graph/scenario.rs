//! What is simulated, and its limits.

use foresail_backtest::Setup;
use foresail_series::{DAY, MAX_RATE, MINUTE, Time};
use foresail_service::TICK;

use crate::Traffic;

pub const MAX_SERVICES: usize = 1000;
pub const MAX_DAYS: i64 = 60;
/// Services times ticks, which memory follows: 100 services for 17 days.
pub const MAX_SERVICE_TICKS: usize = 10_000_000;
/// The most calls that one request may lead to.
pub const MAX_CALLS: u32 = 10_000;
const MAX_LOADS: usize = 100;

/// Times are in seconds.
#[derive(Clone, Debug, PartialEq)]
pub struct Scenario {
    pub start: Time,
    pub duration: i64,
    /// The first part of the duration, which is run but not scored.
    pub warm_up: i64,
    pub seed: u64,
    /// Whether shapes and branches are counted at random, as real requests are, or flow evenly.
    pub noise: bool,
    pub services: Vec<Node>,
}

/// One service.
#[derive(Clone, Debug, PartialEq)]
pub struct Node {
    pub name: String,
    pub setup: Setup,
    /// Whether the setup's policy runs. If not, its original HPA runs alone.
    pub managed: bool,
    /// What reaches it from outside, added up.
    pub load: Vec<Traffic>,
    pub calls: Vec<Call>,
    /// Whether it calls its services all at once, and not one after another.
    pub parallel: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    pub service: String,
    /// The share of requests that make it.
    pub probability: f64,
    /// How often those do, one after another.
    pub times: u32,
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum BadScenario {
    #[error("a scenario has from 1 to {MAX_SERVICES} services, not {0}")]
    Services(usize),
    #[error("the duration must be between a minute and {MAX_DAYS} days")]
    Duration,
    #[error("the warm-up must be shorter than the duration, of which it is the first part")]
    WarmUp,
    #[error(
        "{services} services for {ticks} ticks of {TICK} s pass the limit of {MAX_SERVICE_TICKS} for their product; shorten the duration"
    )]
    TooLarge { services: usize, ticks: usize },
    #[error("no service has a load")]
    NoLoad,
    #[error("two services are named {0:?}")]
    SameName(String),
    #[error("service {caller:?} calls {callee:?}, and there is no such service")]
    UnknownService { caller: String, callee: String },
    #[error("the calls go in a circle: {}", .0.join(" → "))]
    Cycle(Vec<String>),
    #[error("service {0:?} has no load, and nothing calls it")]
    Unreached(String),
    #[error("one request to {0:?} can lead to more than the limit of {MAX_CALLS} calls")]
    TooManyCalls(String),
    #[error("the load on {0:?} passes the limit of {MAX_RATE:e} a second")]
    TooMuchLoad(String),
    #[error("service {name:?}: {cause}")]
    Service { name: String, cause: String },
}

impl Scenario {
    pub(super) fn ticks(&self) -> usize {
        (self.duration / TICK) as usize
    }

    pub(super) fn first_scored(&self) -> usize {
        (self.warm_up as usize).div_ceil(TICK as usize)
    }

    pub(super) fn check_values(&self) -> Result<(), BadScenario> {
        let services = self.services.len();
        if !(1..=MAX_SERVICES).contains(&services) {
            return Err(BadScenario::Services(services));
        }
        if !(MINUTE..=MAX_DAYS * DAY).contains(&self.duration) {
            return Err(BadScenario::Duration);
        }
        if self.warm_up < 0 || self.first_scored() >= self.ticks() {
            return Err(BadScenario::WarmUp);
        }
        if services * self.ticks() > MAX_SERVICE_TICKS {
            return Err(BadScenario::TooLarge { services, ticks: self.ticks() });
        }
        if self.services.iter().all(|node| node.load.is_empty()) {
            return Err(BadScenario::NoLoad);
        }
        let check = |node: &Node| {
            node.fault(self.duration).map_or(Ok(()), |cause| Err(node.refusal(cause)))
        };
        self.services.iter().try_for_each(check)
    }
}

impl Node {
    pub(super) fn refusal(&self, cause: impl ToString) -> BadScenario {
        BadScenario::Service { name: self.name.clone(), cause: cause.to_string() }
    }

    fn fault(&self, duration: i64) -> Option<String> {
        if self.load.len() > MAX_LOADS {
            return Some(format!("its load has more than the limit of {MAX_LOADS} parts"));
        }
        let in_setup = self.setup.check().err().map(|cause| cause.to_string());
        in_setup
            .or_else(|| self.load.iter().find_map(|traffic| traffic.fault(duration)))
            .or_else(|| self.calls.iter().find_map(Call::fault))
    }
}

impl Call {
    fn fault(&self) -> Option<String> {
        let callee = &self.service;
        if !(0.0..=1.0).contains(&self.probability) {
            return Some(format!("the probability of calling {callee:?} must be between 0 and 1"));
        }
        (self.times == 0)
            .then(|| format!("it must call {callee:?} at least once; leave the call out instead"))
    }
}
