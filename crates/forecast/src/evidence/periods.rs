//! Finds the cycles in a service's load.

use std::ops::RangeInclusive;

/// The hour and the day are always looked at, so these lie between them.
const RANGES: [RangeInclusive<usize>; 2] = [2..=59, 61..=720];
const SEARCH_EVERY: usize = 60;
/// A cycle must explain this share of the variance to be worth following.
const LEAST_STRENGTH: f32 = 0.03;

/// A running autocorrelation, and the strongest cycle under and over an hour.
#[derive(Clone, Debug)]
pub(super) struct Periods {
    /// Newest first from `newest`, and stored twice so that it can be read as one slice.
    recent: Vec<f32>,
    newest: usize,
    covariance: Vec<f32>,
    minutes: usize,
    found: [Option<usize>; 2],
}

impl Periods {
    pub(super) fn new(longest_lag: usize) -> Self {
        let lags = longest_lag + 1;
        Self {
            recent: vec![0.0; 2 * lags],
            newest: 0,
            covariance: vec![0.0; lags],
            minutes: 0,
            found: [None; 2],
        }
    }

    /// In minutes.
    pub(super) fn found(&self) -> [Option<usize>; 2] {
        self.found
    }

    /// Takes how far the newest minute stood from its surroundings, 0 if it is unknown.
    pub(super) fn add(&mut self, deviation: f32) {
        let lags = self.covariance.len();
        self.newest = (self.newest + lags - 1) % lags;
        self.recent[self.newest] = deviation;
        self.recent[self.newest + lags] = deviation;
        for (sum, earlier) in self.covariance.iter_mut().zip(&self.recent[self.newest..]) {
            *sum += deviation * earlier;
        }
        self.minutes += 1;
        if self.minutes.is_multiple_of(SEARCH_EVERY) {
            self.found = [0, 1].map(|slot| self.search(RANGES[slot].clone(), self.found[slot]));
            // Forgets over about four days.
            self.covariance.iter_mut().for_each(|sum| *sum *= 0.99);
        }
    }

    fn search(&self, range: RangeInclusive<usize>, current: Option<usize>) -> Option<usize> {
        let seen_twice =
            range.take_while(|period| 2 * period < self.minutes.min(self.covariance.len()));
        let strengths: Vec<_> = seen_twice.map(|period| (period, self.strength(period))).collect();
        let best = strengths.iter().map(|&(_, strength)| strength).fold(0.0, f32::max);
        if best < LEAST_STRENGTH.max(3.0 / (self.minutes as f32).sqrt()) {
            return None;
        }
        // Multiples of a period are as strong as itself, and a change costs what was learned.
        let shortest = strengths.iter().find(|&&(_, strength)| strength >= 0.9 * best)?.0;
        current.filter(|&period| self.strength(period) >= 0.8 * best).or(Some(shortest))
    }

    /// How much more alike the load is after whole periods than in between.
    fn strength(&self, period: usize) -> f32 {
        let repeats = ((self.covariance.len() - 1).min(self.minutes / 2) / period).clamp(1, 8);
        let contrast = |repeat: usize| {
            let lag = repeat * period;
            let between = self.covariance[lag - period / 2].max(0.0);
            self.covariance[lag] - between.min(self.covariance[lag - period / 3 - 1].max(0.0))
        };
        let mean = (1..=repeats).map(contrast).sum::<f32>() / repeats as f32;
        // Without its own first echo, it is only a divisor of a longer cycle.
        mean.min(1.5 * contrast(1)) / self.covariance[0].max(1e-30)
    }

    pub(super) fn memory(&self) -> usize {
        size_of_val(&self.recent[..]) + size_of_val(&self.covariance[..])
    }
}

#[cfg(test)]
mod tests {
    use rand::rngs::Xoshiro256PlusPlus;
    use rand::{RngExt, SeedableRng};

    use super::*;

    fn found_in(signal: impl Fn(usize) -> f32) -> [Option<usize>; 2] {
        let (mut periods, mut rng) = (Periods::new(1440), Xoshiro256PlusPlus::seed_from_u64(1));
        (0..4000).for_each(|minute| periods.add(signal(minute) + rng.random_range(-1.0..1.0)));
        periods.found()
    }

    #[test]
    fn odd_periods_are_found_and_noise_has_none() {
        let spikes = |period| move |minute| if minute % period == 0 { 6.0 } else { 0.0 };
        assert_eq!(found_in(spikes(7))[0], Some(7));
        assert_eq!(found_in(spikes(97)), [None, Some(97)]);
        assert_eq!(found_in(|_| 0.0), [None, None]);
    }
}
