//! Services that call each other.
//!
//! A service's load is what its callers served, and nothing flows back. So each service is replayed
//! by the backtest's own driver once its callers have been, and requests are then followed through
//! the finished runs to find their latency from end to end.

mod flow;
mod histogram;
mod journeys;
mod scenario;
mod wiring;

use foresail_backtest::Totals;
use foresail_service::Latency;
use serde::Serialize;

pub use self::scenario::{
    BadScenario, Call, MAX_CALLS, MAX_DAYS, MAX_SERVICE_TICKS, MAX_SERVICES, Node, Scenario,
};
use self::wiring::Wiring;

/// What happened after the warm-up.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Outcome {
    /// Those that came from outside.
    pub requests: f64,
    /// Requests of which any call was lost.
    pub failed: f64,
    /// From end to end, of the requests that succeeded.
    pub latency: Latency,
    pub pod_minutes: f64,
    pub scale_changes: u64,
    /// Callers come before the services that they call.
    pub services: Vec<ServiceOutcome>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ServiceOutcome {
    pub name: String,
    /// The policy's name, or `hpa`.
    pub policy: &'static str,
    /// The calls that reached it.
    pub requests: f64,
    pub most_replicas: u32,
    #[serde(flatten)]
    pub totals: Totals,
    /// Its own part, without the calls that it makes.
    pub latency: Latency,
}

impl Scenario {
    /// Finds what [`run`](Self::run) would refuse without running, but for a load that grows too large.
    pub fn check(&self) -> Result<(), BadScenario> {
        self.wiring().map(drop)
    }

    /// `progress` hears the share that is done.
    pub fn run(&self, progress: &(dyn Fn(f64) + Sync)) -> Result<Outcome, BadScenario> {
        let wiring = self.wiring()?;
        let flows = flow::run(self, &wiring, progress)?;
        let journeys = journeys::follow(self, &wiring, &flows);
        let services: Vec<_> = wiring.order().map(|node| flows[node].outcome.clone()).collect();
        Ok(Outcome {
            requests: journeys.requests,
            failed: journeys.failed,
            latency: journeys.latency,
            pod_minutes: services.iter().map(|service| service.totals.pod_minutes).sum(),
            scale_changes: services.iter().map(|service| service.totals.scale_changes).sum(),
            services,
        })
    }

    fn wiring(&self) -> Result<Wiring, BadScenario> {
        self.check_values()?;
        Wiring::of(&self.services)
    }
}
