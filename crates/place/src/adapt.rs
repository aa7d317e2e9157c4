//! Noticing that a running workload is no longer what it was classified as.

use crate::allocate::Id;

/// So many readings make a baseline, and so many in a row away from it make an alarm.
const READINGS: usize = 4;
/// As the logarithm of a ratio.
const PHASE_SHIFT: f64 = 0.1;
/// The paper's figures.
pub const PATROL_SECONDS: i64 = 600;
const PATROL_ONE_IN: usize = 5;
const STRAGGLING: f64 = 1.5;
const PROBE_SHIFT: f64 = 1.2;

/// Reactive detection of phase changes. Start a new one whenever the workload's pods change.
#[derive(Clone, Debug, Default)]
pub struct Watch {
    baseline: Option<f64>,
    recent: Vec<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signal {
    Quiet,
    /// The first readings are in, and say what this plan really gives.
    Settled,
    PhaseChange,
}

impl Watch {
    /// `pace` is the median pod's rate, with its neighbours' predicted effect taken out. One that
    /// is not above zero is unknown.
    pub fn observe(&mut self, pace: f64) -> Signal {
        if !(pace.is_finite() && pace > 0.0) {
            return Signal::Quiet;
        }
        self.recent.push(pace.ln());
        if self.recent.len() < READINGS {
            return Signal::Quiet;
        }
        let level = median(&self.recent);
        let all_beyond = |baseline: f64, side: f64| {
            self.recent.iter().all(|log| side * (log - baseline) > PHASE_SHIFT / 2.0)
                && side * (level - baseline) > PHASE_SHIFT
        };
        let signal = match self.baseline {
            None => Signal::Settled,
            Some(old) if all_beyond(old, 1.0) || all_beyond(old, -1.0) => Signal::PhaseChange,
            Some(_) => Signal::Quiet,
        };
        // Neighbours come and go one at a time, which the baseline follows, but not so fast that a
        // blip could drag it away. A phase is a jump.
        self.baseline = Some(match (signal, self.baseline) {
            (Signal::Quiet, Some(old)) => {
                old + 0.2 * (self.recent[0] - old).clamp(-PHASE_SHIFT, PHASE_SHIFT)
            }
            _ => level,
        });
        self.recent.drain(..if signal == Signal::Quiet { 1 } else { READINGS });
        signal
    }

    /// Whether the latest reading is far from the baseline. Ask before adjusting a workload that is
    /// off its target, since new pods would hide a change that is not yet certain.
    pub fn suspects_change(&self) -> bool {
        self.baseline
            .zip(self.recent.last())
            .is_some_and(|(old, last)| (last - old).abs() > 1.5 * PHASE_SHIFT)
    }
}

/// Whether a workload is probed in this round of the patrol. Each is, once in five.
pub fn is_patrolled(id: Id, round: usize) -> bool {
    id % PATROL_ONE_IN == round % PATROL_ONE_IN
}

/// Whether a slowdown under a microbenchmark differs from an earlier one by more than 20%.
pub fn probe_differs(before: f64, now: f64) -> bool {
    now > before * PROBE_SHIFT || before > now * PROBE_SHIFT
}

/// The tasks that take at least half as long again as the median. Each is to be probed, and
/// restarted if [`probe_differs`].
pub fn laggards(paces: &[f64]) -> Vec<usize> {
    let usual = median(paces);
    (0..paces.len()).filter(|&task| usual > 0.0 && paces[task] * STRAGGLING <= usual).collect()
}

/// The rate to allocate a service for: the forecast peak until new pods could be ready, and never
/// less than the load now. Nothing if both are unknown, so that the allocation is left alone.
pub fn service_rate(load: Option<f64>, forecast_peak: Option<f64>) -> Option<f64> {
    load.into_iter()
        .chain(forecast_peak)
        .filter(|rate| rate.is_finite() && *rate >= 0.0)
        .reduce(f64::max)
}

/// Zero if there are none.
pub fn median(values: &[f64]) -> f64 {
    let mut values = values.to_vec();
    values.sort_by(f64::total_cmp);
    match values.len() {
        0 => 0.0,
        count => f64::midpoint(values[(count - 1) / 2], values[count / 2]),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn alarms(paces: impl IntoIterator<Item = f64>) -> usize {
        let mut watch = Watch::default();
        paces.into_iter().filter(|&pace| watch.observe(pace) == Signal::PhaseChange).count()
    }

    #[test]
    fn a_lasting_jump_is_one_alarm_and_a_blip_or_a_gap_is_none() {
        let around = |middle: &[f64]| [&[100.0; 8], middle, &[100.0; 8]].concat();
        assert_eq!(alarms([[100.0; 10], [70.0; 10]].concat()), 1);
        assert_eq!(alarms([[100.0; 10], [130.0; 10]].concat()), 1);
        assert_eq!(alarms(around(&[50.0, 50.0])), 0);
        assert_eq!(alarms(around(&[f64::NAN, 0.0, 0.0, 0.0, -1.0])), 0);
        assert_eq!(alarms((0..100).map(|step| 100.0 * 0.995_f64.powi(step))), 0);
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

    #[test]
    fn a_laggard_takes_half_as_long_again_as_the_median() {
        assert_eq!(laggards(&[9.0, 6.0, 9.0, 6.1, 30.0]), [1]);
        assert!(probe_differs(1.3, 1.6) && !probe_differs(1.3, 1.5));
    }

    #[test]
    fn an_unknown_load_is_not_zero() {
        assert_eq!(service_rate(Some(f64::NAN), None), None);
        assert_eq!(service_rate(Some(80.0), Some(50.0)), Some(80.0));
        assert_eq!(service_rate(None, Some(50.0)), Some(50.0));
    }
}
