//! The stretches in which the most requests were lost.

use std::ops::Range;

use foresail_series::MINUTE;
use foresail_service::TICK;

use crate::{Backtest, Run};

/// Losses this close together are one incident.
const CALM_TICKS: usize = (5 * MINUTE / TICK) as usize;
/// A service that is short of pods all day has many incidents, not one.
const LONGEST_TICKS: usize = (60 * MINUTE / TICK) as usize;

#[derive(Clone, Debug, PartialEq)]
pub struct Incident {
    pub ticks: Range<usize>,
    /// Requests lost in it under today's HPA, and under the engine.
    pub unserved_today: f64,
    pub unserved_engine: f64,
}

impl Backtest {
    /// The worst for either of today's HPA and the engine, so that the engine's failures show too.
    pub fn worst_incidents(&self, count: usize) -> Vec<Incident> {
        let lost = |run: &Run, tick: usize| f64::from(run.ticks[tick].unserved);
        let mut incidents: Vec<Incident> = Vec::new();
        for tick in (0..self.load.ticks()).filter(|&tick| self.load.is_scored(tick)) {
            let (today, engine) = (lost(&self.today, tick), lost(&self.engine, tick));
            if today + engine == 0.0 {
                continue;
            }
            match incidents.last_mut() {
                Some(last)
                    if tick - last.ticks.end < CALM_TICKS
                        && tick - last.ticks.start < LONGEST_TICKS =>
                {
                    last.ticks.end = tick + 1;
                    last.unserved_today += today;
                    last.unserved_engine += engine;
                }
                _ => incidents.push(Incident {
                    ticks: tick..tick + 1,
                    unserved_today: today,
                    unserved_engine: engine,
                }),
            }
        }
        let size = |incident: &Incident| incident.unserved_today.max(incident.unserved_engine);
        incidents.sort_by(|a, b| size(b).total_cmp(&size(a)));
        incidents.truncate(count);
        incidents
    }
}
