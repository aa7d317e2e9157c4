//! Adaptive conformal calibration: each rung moves until it is passed as often as it says.

use std::array;
use std::collections::VecDeque;

use crate::Ladder;
use crate::ladder::{LEVELS, MEDIAN, RUNGS};

/// The rung at p90, whose distance from the median is the least unit of a move.
const SHOULDER: usize = 3;
/// The move for one standard deviation of a miss, one minute ahead.
const PACE: f32 = 0.0012;
/// How much faster the busy hours learn, being few.
const BUSY_PACE: Ladder = [0.5, 0.5, 3.0, 3.0, 3.0, 3.0, 3.0, 3.0, 3.0];
/// The share of its usual misses that a rung aims for in busy hours. A surge makes an hour busy
/// before any forecast says so, and those misses must be made up for.
const BUSY_MISSES: Ladder = [1.0, 1.0, 0.8, 0.8, 0.8, 0.4, 0.4, 0.4, 0.4];
/// The least correction in busy hours from `SLOW_LEAD` minutes ahead, where a run of misses is
/// over before the first of them is known.
const BUSY_MARGIN: Ladder = [0.0, 0.0, 0.1, 0.18, 0.25, 0.4, 0.4, 0.4, 0.4];
const SLOW_LEAD: f32 = 30.0;

/// The corrections for one target, in distances from the median.
#[derive(Clone, Debug)]
pub(super) struct Calibration {
    pace: f32,
    always: Ladder,
    /// Added in full in the busiest hours, where a miss costs most.
    busy: Ladder,
    least_busy: Ladder,
}

impl Calibration {
    pub(super) fn new(lead: usize) -> Self {
        let lead = lead as f32;
        let busy = BUSY_MARGIN.map(|margin| margin * (lead / SLOW_LEAD).min(1.0).powi(2));
        Self {
            // Misses far ahead come in runs, which are one piece of news.
            pace: PACE / lead.powf(0.3) / (lead / SLOW_LEAD).max(1.0).sqrt(),
            always: [0.0; RUNGS],
            busy,
            least_busy: array::from_fn(|rung| if rung > MEDIAN { busy[rung] } else { -0.5 }),
        }
    }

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
    pub(super) fn learn(&mut self, calibrated: &Ladder, busy: f32, rate: f32) {
        for rung in 0..RUNGS {
            // A rung at zero cannot be lowered, and silence must not wind it down.
            if rate == 0.0 && calibrated[rung] == 0.0 {
                continue;
            }
            let (missed, usual) = (f32::from(rate > calibrated[rung]), 1.0 - LEVELS[rung]);
            let pace = self.pace / (LEVELS[rung] * usual).max(0.03).sqrt();
            self.always[rung] = (self.always[rung] + pace * (missed - usual)).clamp(-0.5, 2.0);
            let step = busy * BUSY_PACE[rung] * pace * (missed - BUSY_MISSES[rung] * usual);
            self.busy[rung] = (self.busy[rung] + step).clamp(self.least_busy[rung], 2.0);
        }
    }
}

/// Tells how a rate ranks among those of the last days.
#[derive(Clone, Debug, Default)]
pub(super) struct Busyness {
    /// One rate of each ten minutes, in the order they came.
    samples: VecDeque<f32>,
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
            self.ramp = Some((percentile(65), percentile(87)));
        }
    }

    pub(super) fn of(&self, rate: f32) -> f32 {
        self.ramp
            .map_or(0.0, |(low, high)| ((rate - low) / (high - low).max(1e-20)).clamp(0.0, 1.0))
    }
}
