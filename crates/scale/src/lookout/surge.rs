//! p-HPA's detector: a surge shows in the request rate before it shows in CPU.

use std::collections::VecDeque;

use foresail_series::MINUTE;
use foresail_service::TICK;

/// The widest window, in ticks.
const WIDEST: usize = 12;
/// The sum of angles that makes a surge: half a pod's worth of new load, or about.
const THRESHOLD: f64 = 0.5;
/// A rise must be this many deviations of the noise. Flat Poisson traffic then fires in fewer than
/// one tick in 10,000, which is four a week.
const SIGNIFICANT: f64 = 4.5;
/// Noise is a mean over about this many ticks.
const NOISE_MEMORY: f64 = 960.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Surge {
    pub rate: f64,
    /// Pods' worth of new load in each tick.
    pub slope: f64,
    /// The last two ticks rose alike, so that it is a ramp and not one jump; or the last two pairs
    /// did, so that one noisy tick does not end a ramp.
    pub climbing: bool,
}

#[derive(Clone, Debug, Default)]
pub(super) struct SurgeDetector {
    /// Newest first.
    rates: VecDeque<f64>,
    /// The mean square of the root rate's second difference over a minute, in which a ramp mostly
    /// cancels. It is six times the variance of independent noise.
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
        let angle = |ago: usize| {
            self.rates
                .get(ago)
                .map_or(0.0, |earlier| ((self.rates[ago - 1] - earlier) / pod_rate).atan())
        };
        let mut angles = 0.0;
        let width = (1..=widest).find(|&width| {
            angles += angle(width);
            angles >= THRESHOLD && self.rates[width] < highest_start
        })?;
        // The tangent of one angle would undo its bound, and take a single jump for a lasting slope.
        let mean = if width == 1 {
            f64::midpoint(angles, angle(2).max(0.0))
        } else {
            angles / width as f64
        };
        let alike = |later: f64, earlier: f64| earlier > 0.0 && (later / earlier - 1.0).abs() < 0.8;
        let climbing = alike(angle(1), angle(2))
            || angle(1) > 0.0 && alike(angle(1) + angle(2), angle(3) + angle(4));
        Some(Surge { rate, slope: mean.tan(), climbing })
    }

    /// The deviation of the difference between two ticks' roots. Counting alone makes a root's
    /// variance 1 / (4·TICK). That is the least, and all there is to go by for two minutes.
    fn noise(&self) -> f64 {
        (2.0 * (self.roughness / 6.0).max(0.25 / TICK as f64)).sqrt()
    }

    fn learn_noise(&mut self) {
        let root = |minutes: i64| {
            self.rates.get((minutes * MINUTE / TICK) as usize).map(|rate| rate.sqrt())
        };
        if let (Some(now), Some(before), Some(earliest)) = (root(0), root(1), root(2)) {
            // Capped, so that one huge surge does not deafen the detector for hours.
            let square = (now - 2.0 * before + earliest).powi(2).min(100.0 * self.noise().powi(2));
            self.ticks = (self.ticks + 1.0).min(NOISE_MEMORY);
            self.roughness += (square - self.roughness) / self.ticks;
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::rngs::Xoshiro256PlusPlus;
    use rand::{RngExt, SeedableRng};
    use rand_distr::Poisson;

    use super::*;

    const WEEK: usize = 7 * 5760;

    fn watch(rates: impl IntoIterator<Item = f64>, pod_rate: f64) -> Vec<Option<Surge>> {
        let mut detector = SurgeDetector::default();
        rates.into_iter().map(|rate| detector.watch(Some(rate), pod_rate)).collect()
    }

    fn poisson(rate: f64, seed: u64) -> impl Iterator<Item = f64> {
        let counts = Xoshiro256PlusPlus::seed_from_u64(seed)
            .sample_iter(Poisson::new(rate * TICK as f64).unwrap());
        counts.map(|count: f64| count / TICK as f64)
    }

    #[test]
    fn flat_poisson_traffic_fires_in_fewer_than_one_tick_in_ten_thousand() {
        for rate in [0.05, 1.0, 30.0, 1e4] {
            // Pods so small that every rise is steep enough, and only the test of noise holds it back.
            let fired = watch(poisson(rate, 1).take(8 * WEEK), rate / 1e4).iter().flatten().count();
            assert!(fired < 8 * WEEK / 10_000, "{fired} times at {rate}/s");
        }
    }

    #[test]
    fn flat_traffic_does_not_fire_while_its_noise_is_unknown() {
        let fired = |seed| watch(poisson(30.0, seed).take(20), 0.1).iter().flatten().count();
        assert!((0..2000).map(fired).sum::<usize>() <= 4);
    }

    #[test]
    fn a_ramp_is_seen_in_the_first_minute_with_its_slope() {
        let surges = watch([1000.0, 1200.0, 1400.0, 1600.0], 100.0);
        assert!(surges[0].is_none() && surges[1].is_some());
        assert!((surges[3].unwrap().slope - 2.0).abs() < 1e-9);
    }

    #[test]
    fn a_gentle_rise_needs_a_wider_window() {
        let surges = watch((0..10).map(|tick| 1000.0 + 110.0 * f64::from(tick)), 1000.0);
        assert_eq!(surges.iter().position(Option::is_some), Some(5));
        assert!((surges[5].unwrap().slope - 0.11).abs() < 1e-9);
    }

    #[test]
    fn an_uneven_ramp_is_climbing_and_a_jump_among_small_rises_is_not() {
        let climbing = |rates: [f64; 5]| watch(rates, 100.0)[4].unwrap().climbing;
        assert!(climbing([1000.0, 1040.0, 1080.0, 1100.0, 1160.0]));
        assert!(!climbing([1000.0, 1002.0, 1004.0, 1006.0, 1160.0]));
        assert!(!climbing([1000.0, 1002.0, 1004.0, 1158.0, 1160.0]));
    }

    #[test]
    fn one_huge_jump_is_not_taken_for_a_slope() {
        let surge = watch([100.0, 100.0, 100.0, 10_000.0], 100.0)[3].unwrap();
        assert!(surge.slope <= 1.0, "{surge:?}");
    }

    #[test]
    fn an_hour_after_a_huge_surge_a_small_one_is_seen() {
        let flat = |seed, ticks| poisson(100.0, seed).take(ticks);
        let rates = flat(1, 960).chain([1e5; 8]).chain(flat(2, 240)).chain([125.0, 150.0]);
        assert!(watch(rates, 10.0).last().unwrap().is_some());
    }

    #[test]
    fn a_rise_across_a_gap_is_no_surge() {
        let mut detector = SurgeDetector::default();
        let surges = [Some(100.0), None, Some(900.0)].map(|rate| detector.watch(rate, 100.0));
        assert_eq!(surges, [None; 3]);
    }
}
