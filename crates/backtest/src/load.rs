use foresail_series::{Series, Time};
use foresail_service::{TICK, whole_pods};

/// A history spread over ticks: a coarser step evenly, and a finer one by its mean.
#[derive(Clone, Debug)]
pub struct Load {
    start: Time,
    /// NaN stands for unknown.
    rates: Vec<f64>,
    first_scored: usize,
    /// Empty, or the pods that run in each tick whatever a policy asks.
    held: Vec<u32>,
}

impl Load {
    /// The first `warm_up` seconds are not scored.
    pub fn new(series: &Series, warm_up: i64) -> Self {
        Self {
            start: series.start(),
            rates: series.resampled(TICK).map(|rate| rate.unwrap_or(f64::NAN)).collect(),
            first_scored: (warm_up.max(0) as usize).div_ceil(TICK as usize),
            held: Vec::new(),
        }
    }

    /// With at least `pods` running under every policy. The count stands through a gap.
    #[must_use]
    pub fn holding(self, pods: &Series) -> Self {
        let counts = (0..self.ticks()).scan(0, |count, tick| {
            let from = self.time_of(tick);
            *count = pods.mean_over(from..from + TICK).map_or(*count, whole_pods);
            Some(*count)
        });
        Self { held: counts.collect(), ..self }
    }

    #[inline]
    pub(crate) fn held(&self, tick: usize) -> u32 {
        self.held.get(tick).copied().unwrap_or(0)
    }

    pub fn ticks(&self) -> usize {
        self.rates.len()
    }

    pub fn time_of(&self, tick: usize) -> Time {
        self.start + tick as i64 * TICK
    }

    /// Requests a second, unless the tick is in a gap or past the end.
    #[inline]
    pub fn rate(&self, tick: usize) -> Option<f64> {
        self.rates.get(tick).copied().filter(|rate| !rate.is_nan())
    }

    /// Neither the warm-up nor a gap counts for or against a policy.
    #[inline]
    pub fn is_scored(&self, tick: usize) -> bool {
        tick >= self.first_scored && self.rate(tick).is_some()
    }

    pub(crate) fn known_rates(&self) -> impl Iterator<Item = f64> + '_ {
        (0..self.ticks()).filter_map(|tick| self.rate(tick))
    }

    pub(crate) fn scored_rates(&self) -> impl Iterator<Item = f64> + '_ {
        (self.first_scored..self.ticks()).filter_map(|tick| self.rate(tick))
    }

    pub fn scored_seconds(&self) -> i64 {
        self.scored_rates().count() as i64 * TICK
    }

    pub fn scored_requests(&self) -> f64 {
        self.scored_rates().fold(0.0, |sum, rate| sum + rate * TICK as f64)
    }
}
