//! Adaptive conformal calibration: each rung moves until it is passed as often as it says.

use std::array;

use crate::Ladder;
use crate::ladder::{LEVELS, MEDIAN, RUNGS};

/// The rung at p90, whose distance from the median is the least unit of a move.
const SHOULDER: usize = 3;
/// The move for one standard deviation of a miss, one minute ahead.
const PACE: f32 = 0.002;

/// The corrections for one target, in distances from the median.
#[derive(Clone, Debug, Default)]
pub(super) struct Calibration {
    always: Ladder,
    /// Added in full in the busiest hours, where a miss costs most.
    busy: Ladder,
}

impl Calibration {
    /// `busy` runs from 0 to 1.
    pub(super) fn apply(&self, ladder: &Ladder, busy: f32) -> Ladder {
        let least = (ladder[SHOULDER] - ladder[MEDIAN]).abs();
        let mut highest = 0.0;
        array::from_fn(|rung| {
            let unit = (ladder[rung] - ladder[MEDIAN]).abs().max(least);
            let correction = (self.always[rung] + busy * self.busy[rung]).max(-0.7);
            highest = (ladder[rung] + correction * unit).max(highest);
            highest
        })
    }

    /// Learns that `rate` came where `calibrated` had been forecast.
    pub(super) fn learn(&mut self, calibrated: &Ladder, busy: f32, rate: f32, lead: usize) {
        // Misses far ahead come in runs, which are one piece of news.
        let pace = PACE / (lead as f32).sqrt().sqrt();
        for rung in 0..RUNGS {
            // A rung at zero cannot be lowered, and silence must not wind it down.
            if rate == 0.0 && calibrated[rung] == 0.0 {
                continue;
            }
            let miss = f32::from(u8::from(rate > calibrated[rung])) - (1.0 - LEVELS[rung]);
            let step = pace * miss / (LEVELS[rung] * (1.0 - LEVELS[rung])).max(0.03).sqrt();
            self.always[rung] = (self.always[rung] + step).clamp(-0.5, 2.0);
            self.busy[rung] = (self.busy[rung] + busy * step).clamp(-0.5, 2.0);
        }
    }
}

/// Tells how a rate ranks among those of the last days.
#[derive(Clone, Debug, Default)]
pub(super) struct Busyness {
    /// One rate of each ten minutes, in the order they came.
    samples: std::collections::VecDeque<f32>,
    minutes: usize,
    /// Where busy begins and where it is complete.
    ramp: Option<(f32, f32)>,
}

impl Busyness {
    pub(super) fn add(&mut self, rate: f32) {
        self.minutes += 1;
        if self.minutes.is_multiple_of(10) {
            self.samples.truncate(7 * 144);
            self.samples.push_front(rate);
        }
        if self.minutes.is_multiple_of(240) {
            let mut samples = Vec::from(self.samples.clone());
            let count = samples.len();
            let mut percentile = |percent: usize| {
                *samples.select_nth_unstable_by(count * percent / 100, f32::total_cmp).1
            };
            self.ramp = Some((percentile(75), percentile(90)));
        }
    }

    pub(super) fn of(&self, rate: f32) -> f32 {
        self.ramp
            .map_or(0.0, |(low, high)| ((rate - low) / (high - low).max(1e-20)).clamp(0.0, 1.0))
    }
}
