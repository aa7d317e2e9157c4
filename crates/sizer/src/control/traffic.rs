//! A service's recent load, and the CPU that a request takes.

use std::collections::VecDeque;

use foresail_place::adapt::{Signal, Watch};
use foresail_profile::median;
use foresail_series::{MINUTE, Time};

use super::Seen;

/// The peak is taken over so many times `settle`.
const WINDOW: i64 = 4;
/// CPU is reported later than the rate, so a cost is worked out only where the rate has been this steady.
const STEADY: f64 = 1.3;
const RECENT_COSTS: usize = 3;
const KEPT_COSTS: usize = 12;
/// A smaller change of cost can come from a change of load, over which an idle pod's CPU is spread.
const NEW_PHASE: f64 = 1.3;

#[derive(Clone, Debug, Default)]
pub(super) struct Traffic {
    rates: VecDeque<(Time, f64)>,
    used: VecDeque<(Time, f64)>,
    /// Core-seconds for a request, oldest first.
    costs: Vec<f64>,
    watch: Watch,
    sampled: Time,
}

impl Traffic {
    /// Returns the cost before and after, if the service has changed phase.
    pub fn observe(&mut self, seen: &Seen) -> Option<(f64, f64)> {
        let (now, used) = (seen.now, seen.used());
        for (readings, reading) in
            [(&mut self.rates, seen.signals.rate), (&mut self.used, used.map(|it| it.0))]
        {
            readings.extend(reading.map(|reading| (now, reading)));
            readings.retain(|&(at, _)| now - at <= WINDOW * seen.spec.settle());
        }
        let (cores, at) = used.filter(|&(cores, at)| cores > 0.0 && at > self.sampled)?;
        self.sampled = at;
        let lately = || self.rates.iter().filter(|it| at - it.0 <= MINUTE / 2).map(|it| it.1);
        let (low, high) = lately().reduce(f64::min).zip(lately().reduce(f64::max))?;
        if low <= 0.0 || high > STEADY * low {
            return None;
        }
        let cost = cores / median(lately())?;
        self.costs.push(cost);
        self.costs.drain(..self.costs.len().saturating_sub(KEPT_COSTS));
        if self.watch.observe(1.0 / cost) != Signal::PhaseChange {
            return None;
        }
        self.watch.restart();
        let older: Vec<f64> =
            self.costs.drain(..self.costs.len().saturating_sub(RECENT_COSTS)).collect();
        let (before, after) = (median(older.into_iter().take(RECENT_COSTS))?, self.cost()?);
        ((after / before).max(before / after) > NEW_PHASE).then_some((before, after))
    }

    pub fn cost(&self) -> Option<f64> {
        median(self.costs.iter().rev().take(RECENT_COSTS).copied())
    }

    pub fn peak_rate(&self) -> Option<f64> {
        self.rates.iter().map(|it| it.1).reduce(f64::max)
    }

    pub fn peak_use(&self) -> Option<f64> {
        self.used.iter().map(|it| it.1).reduce(f64::max)
    }

    /// For how long its CPU has been known.
    pub fn span(&self) -> i64 {
        self.used.back().zip(self.used.front()).map_or(0, |(last, first)| last.0 - first.0)
    }
}
