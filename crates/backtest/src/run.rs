//! The outcome of one policy over a history.

use foresail_service::{Latency, TICK, Tick};
use serde::{Deserialize, Serialize};

use crate::Setup;

const MINUTES_A_TICK: f64 = TICK as f64 / 60.0;

/// Why a policy is in the comparison.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    /// The user's HPA today: the baseline.
    Today,
    /// The best HPA, chosen with hindsight.
    Retuned,
    /// The best schedule of minimums under an HPA, chosen with hindsight.
    Cron,
    /// Foresail as it was configured.
    Engine,
    /// Knows the future, and so bounds what any policy can save.
    Oracle,
    /// Foresail under today's HPA, before its target is raised.
    FirstStep,
    /// The HPA at the raised target if Foresail were away.
    NetAlone,
    /// Foresail under an HPA at the highest target that can still scale up.
    Bold,
    /// That HPA if Foresail were away.
    BoldAlone,
}

impl Role {
    /// The five that every backtest compares. The others show the steps of adopting Foresail.
    pub fn is_main(self) -> bool {
        matches!(self, Self::Today | Self::Retuned | Self::Cron | Self::Engine | Self::Oracle)
    }
}

#[derive(Clone, Debug)]
pub struct Run {
    pub role: Role,
    /// For programs, such as `tuned-hpa`.
    pub name: String,
    /// For people, such as `Retuned HPA`.
    pub label: String,
    /// Its settings, in a phrase.
    pub detail: String,
    pub totals: Totals,
    pub latency: Latency,
    /// One for each tick of the load.
    pub ticks: Vec<TickRecord>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TickRecord {
    pub replicas: u32,
    pub ready: u32,
    /// Requests that timed out in the tick.
    pub unserved: f32,
}

/// Sums over the scored ticks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Totals {
    pub pod_minutes: f64,
    /// Requests.
    pub unserved: f64,
    pub minutes_over_capacity: f64,
    pub scale_changes: u64,
}

impl Totals {
    pub fn pod_hours(&self) -> f64 {
        self.pod_minutes / 60.0
    }

    pub fn money(&self, setup: &Setup) -> f64 {
        self.pod_hours() * setup.price.per_pod_hour
    }

    /// In pod-minutes: the pods' own, and for each unserved request the pod time of serving
    /// `shortfall_cost` of them.
    pub fn cost(&self, setup: &Setup) -> f64 {
        self.pod_minutes
            + setup.engine.shortfall_cost * self.unserved
                / (60.0 * setup.engine.capacity.pod_rate())
    }

    #[inline]
    pub(crate) fn add(&mut self, tick: &Tick, replicas_before: u32) {
        self.pod_minutes += f64::from(tick.replicas) * MINUTES_A_TICK;
        self.unserved += tick.lost;
        self.minutes_over_capacity += if tick.over_capacity { MINUTES_A_TICK } else { 0.0 };
        self.scale_changes += u64::from(tick.replicas != replicas_before);
    }
}
