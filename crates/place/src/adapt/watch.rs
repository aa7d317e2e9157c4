//! Phase changes, by a cumulative sum of readings' distances from their baseline. Distances are in
//! units of the workload's own noise, so a steady one is watched closely and a jittery one is not.

use super::median;

/// So many readings make a baseline.
pub const READINGS: usize = 4;
/// The baseline and the noise are means over about so many readings.
const MEMORY: f64 = 24.0;
/// As logarithms of ratios. Neighbours move the steadiest workload by the least.
const FIRST_NOISE: f64 = 0.05;
const LEAST_NOISE: f64 = 0.025;
/// In units of noise. A reading adds its distance, up to `FARTHEST`, less `SLACK`, so it takes four
/// to raise an alarm however far out they are.
const FARTHEST: f64 = 3.0;
const SLACK: f64 = 0.75;
const ALARM: f64 = 7.0;
const SUSPICIOUS: f64 = 4.5;

#[derive(Clone, Debug)]
pub struct Watch {
    first: Vec<f64>,
    baseline: f64,
    /// The readings in the baseline, and in the noise.
    counts: [f64; 2],
    noise: f64,
    last: f64,
    /// The evidence of a rise, and of a fall.
    sums: [f64; 2],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signal {
    Quiet,
    /// The first readings are in, and say what this plan really gives.
    Settled,
    PhaseChange,
}

impl Default for Watch {
    fn default() -> Self {
        let counts = [READINGS as f64; 2];
        Self {
            first: Vec::new(),
            baseline: 0.0,
            counts,
            noise: FIRST_NOISE,
            last: 0.0,
            sums: [0.0; 2],
        }
    }
}

impl Watch {
    /// Forgets the level, and keeps the noise.
    pub fn restart(&mut self) {
        *self = Self {
            noise: self.noise,
            counts: [READINGS as f64, self.counts[1]],
            ..Self::default()
        };
    }

    /// `pace` is above zero.
    pub fn observe(&mut self, pace: f64) -> Signal {
        let (log, unit) = (pace.ln(), self.unit());
        let step = (log - std::mem::replace(&mut self.last, log)).abs();
        if !self.first.is_empty() {
            // From one reading to the next, so that a change of level counts once.
            let seen = step.min(2.0 * FARTHEST * unit) * std::f64::consts::PI.sqrt() / 2.0;
            self.counts[1] = MEMORY.min(self.counts[1] + 1.0);
            self.noise += (seen - self.noise) / self.counts[1];
        }
        if self.first.len() < READINGS {
            self.first.push(log);
            self.baseline = median(&self.first);
            return if self.first.len() == READINGS { Signal::Settled } else { Signal::Quiet };
        }
        let distance = ((log - self.baseline) / unit).clamp(-FARTHEST, FARTHEST);
        for (sum, side) in self.sums.iter_mut().zip([1.0, -1.0]) {
            *sum = (*sum + side * distance - SLACK).max(0.0);
        }
        self.counts[0] = MEMORY.min(self.counts[0] + 1.0);
        self.baseline += distance * unit / self.counts[0];
        if self.sums.iter().any(|&sum| sum > ALARM) { Signal::PhaseChange } else { Signal::Quiet }
    }

    /// Whether the latest reading is far from the baseline. Ask before adjusting a workload that is
    /// off its target, since new pods would hide a change that is not yet certain.
    pub(crate) fn suspects_change(&self) -> bool {
        self.first.len() > 1 && (self.last - self.baseline).abs() > SUSPICIOUS * self.unit()
    }

    fn unit(&self) -> f64 {
        self.noise.max(LEAST_NOISE)
    }
}

#[cfg(test)]
mod tests {
    use rand::rngs::Xoshiro256PlusPlus;
    use rand::{RngExt, SeedableRng};

    use super::*;

    fn alarms(paces: impl IntoIterator<Item = f64>) -> usize {
        let mut watch = Watch::default();
        let alarm = |&pace: &f64| {
            let changed = watch.observe(pace) == Signal::PhaseChange;
            changed.then(|| watch.restart()).is_some()
        };
        paces.into_iter().filter(alarm).count()
    }

    #[test]
    fn a_lasting_jump_is_one_alarm_and_a_blip_or_a_creep_is_none() {
        for after in [50.0, 92.0, 108.0, 130.0] {
            assert_eq!(alarms([[100.0; 20], [after; 20]].concat()), 1, "{after}");
        }
        assert_eq!(alarms([&[100.0; 8][..], &[50.0; 3], &[100.0; 8]].concat()), 0);
        assert_eq!(alarms((0..200).map(|step| 100.0 * 0.9995_f64.powi(step))), 0);
    }

    #[test]
    fn a_jittery_workload_raises_few_alarms_until_it_halves() {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
        let mut paces: Vec<f64> = (0..2000).map(|_| random.random_range(75.0..125.0)).collect();
        let calm = alarms(paces.clone());
        paces[1980..].iter_mut().for_each(|pace| *pace /= 2.0);
        assert!(calm <= 2 && alarms(paces) == calm + 1, "{calm}");
    }

    #[test]
    fn one_far_reading_is_a_suspicion() {
        let mut watch = Watch::default();
        let suspicions = [100.0, 100.0, 100.0, 100.0, 95.0, 70.0].map(|pace| {
            watch.observe(pace);
            watch.suspects_change()
        });
        assert_eq!(suspicions, [false, false, false, false, false, true]);
    }
}
