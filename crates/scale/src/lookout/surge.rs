//! p-HPA's detector: a surge shows in the request rate before it shows in CPU.

use std::collections::VecDeque;

use foresail_series::MINUTE;
use foresail_service::TICK;

/// The widest window, in ticks.
const WIDEST: usize = 12;
/// The sum of angles that makes a surge: half a pod's worth of new load, or about.
const THRESHOLD: f64 = 0.5;
/// A rise must be this many deviations of the noise. Flat Poisson traffic then fires a few times a week.
const SIGNIFICANT: f64 = 4.5;
/// Noise is a mean over about this many ticks.
const NOISE_MEMORY: f64 = 960.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Surge {
    pub rate: f64,
    /// Pods' worth of new load in each tick.
    pub slope: f64,
}

#[derive(Clone, Debug, Default)]
pub(super) struct SurgeDetector {
    /// Newest first.
    rates: VecDeque<f64>,
    /// The mean square of the root rate's second difference over a minute, in which a ramp cancels.
    roughness: f64,
    ticks: f64,
}

impl SurgeDetector {
    pub fn watch(&mut self, rate: Option<f64>, pod_rate: f64) -> Option<Surge> {
        let Some(rate) = rate else {
            self.rates.clear();
            return None;
        };
        self.rates.truncate(WIDEST);
        self.rates.push_front(rate);
        let surge = self.widen(pod_rate);
        self.learn_noise();
        surge
    }

    /// Widens the window backwards until the angles in it add up to a surge.
    fn widen(&self, pod_rate: f64) -> Option<Surge> {
        let rate = self.rates[0];
        let highest_start = (rate.sqrt() - SIGNIFICANT * self.noise()).max(0.0).powi(2);
        let widest = self.rates.iter().rposition(|&earlier| earlier < highest_start)?;
        let mut angles = 0.0;
        (1..=widest).find_map(|width| {
            angles += ((self.rates[width - 1] - self.rates[width]) / pod_rate).atan();
            let surging = angles >= THRESHOLD && self.rates[width] < highest_start;
            surging.then(|| Surge { rate, slope: (angles / width as f64).tan() })
        })
    }

    /// The deviation of the difference between two ticks' roots. Counting alone makes a root's
    /// variance 1 / (4·TICK), which serves until the traffic's own noise is known.
    fn noise(&self) -> f64 {
        (2.0 * (self.roughness / 6.0).max(0.25 / TICK as f64)).sqrt()
    }

    fn learn_noise(&mut self) {
        let root = |minutes: i64| {
            self.rates.get((minutes * MINUTE / TICK) as usize).map(|rate| rate.sqrt())
        };
        if let (Some(now), Some(before), Some(earliest)) = (root(0), root(1), root(2)) {
            // A surge must not deafen the detector to the next one.
            let square = (now - 2.0 * before + earliest).powi(2).min(100.0 * self.noise().powi(2));
            self.ticks = (self.ticks + 1.0).min(NOISE_MEMORY);
            self.roughness += (square - self.roughness) / self.ticks;
        }
    }
}
