use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::{DAY, HOUR, Time, spell_duration};

/// A little over three years at one second.
pub const MAX_POINTS: usize = 100_000_000;
pub const MAX_SPAN_DAYS: i64 = 5 * 366;
pub const MAX_STEP: i64 = HOUR;
/// No service takes this many requests a second: a larger sample is a broken counter.
pub const MAX_RATE: f64 = 1e12;

/// The rate, if it can be believed. Anything else is unknown, never zero.
pub fn usable(rate: f64) -> Option<f64> {
    (0.0..=MAX_RATE).contains(&rate).then_some(rate.abs())
}

/// How the values were written where they came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Unit {
    /// Requests in the step that begins at the timestamp.
    Count,
    PerSecond,
    PerMinute,
    /// CPU seconds a second.
    Cores,
}

impl Unit {
    /// What a rate of one a second reads as in this unit.
    pub fn scale(self, step: i64) -> f64 {
        match self {
            Self::Count => step as f64,
            Self::PerMinute => 60.0,
            Self::PerSecond | Self::Cores => 1.0,
        }
    }

    pub fn describe(self) -> &'static str {
        match self {
            Self::Count => "requests in each step",
            Self::PerSecond => "requests a second",
            Self::PerMinute => "requests a minute",
            Self::Cores => "CPU cores",
        }
    }
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum SeriesError {
    #[error("the step is {}; it must be between 1 s and 1 h", spell_duration(*.0))]
    Step(i64),
    #[error("the history spans {days} days; the limit is {MAX_SPAN_DAYS}")]
    Span { days: i64 },
    #[error("the history has {0} steps; the limit is {MAX_POINTS}")]
    Points(usize),
}

/// Evenly spaced rates a second, any of which may be unknown. Each holds for the step it begins.
#[derive(Clone, Debug)]
pub struct Series {
    start: Time,
    step: i64,
    unit: Unit,
    /// NaN stands for unknown, and never leaves this type.
    rates: Vec<f64>,
}

impl Series {
    /// Takes `values` in `unit`. Those that are not [`usable`], NaN among them, become unknown.
    pub fn new(
        start: Time,
        step: i64,
        unit: Unit,
        mut values: Vec<f64>,
    ) -> Result<Self, SeriesError> {
        Self::check_size(step, values.len())?;
        let scale = unit.scale(step);
        for value in &mut values {
            *value = usable(*value / scale).unwrap_or(f64::NAN);
        }
        Ok(Self { start, step, unit, rates: values })
    }

    /// Lets a reader refuse a history before it allocates one.
    pub fn check_size(step: i64, points: usize) -> Result<(), SeriesError> {
        if !(1..=MAX_STEP).contains(&step) {
            return Err(SeriesError::Step(step));
        }
        let days = i64::try_from(points).unwrap_or(i64::MAX).saturating_mul(step) / DAY;
        if days > MAX_SPAN_DAYS {
            return Err(SeriesError::Span { days });
        }
        if points > MAX_POINTS { Err(SeriesError::Points(points)) } else { Ok(()) }
    }

    /// No history yet, as of `now`.
    pub fn empty(now: Time) -> Self {
        Self { start: now, step: 60, unit: Unit::PerSecond, rates: Vec::new() }
    }

    pub fn start(&self) -> Time {
        self.start
    }

    /// The end of the last step.
    pub fn end(&self) -> Time {
        self.time_of(self.len())
    }

    pub fn step(&self) -> i64 {
        self.step
    }

    pub fn unit(&self) -> Unit {
        self.unit
    }

    /// Steps from first to last, unknown ones included.
    pub fn len(&self) -> usize {
        self.rates.len()
    }

    pub fn is_empty(&self) -> bool {
        self.rates.is_empty()
    }

    pub fn time_of(&self, index: usize) -> Time {
        self.start + index as i64 * self.step
    }

    pub fn rate(&self, index: usize) -> Option<f64> {
        self.rates.get(index).copied().and_then(usable)
    }

    pub fn rates(&self) -> impl ExactSizeIterator<Item = Option<f64>> + Clone + '_ {
        self.rates.iter().copied().map(usable)
    }

    /// How many steps are known.
    pub fn known(&self) -> usize {
        self.rates().flatten().count()
    }

    /// Requests, or CPU seconds, in the known steps.
    pub fn total(&self) -> f64 {
        self.rates().flatten().fold(0.0, |sum, rate| sum + rate * self.step as f64)
    }

    /// Each unbroken run of unknown steps.
    pub fn gaps(&self) -> impl Iterator<Item = Range<Time>> + '_ {
        let mut next = 0;
        self.rates.chunk_by(|a, b| a.is_nan() == b.is_nan()).filter_map(move |run| {
            let first = next;
            next += run.len();
            run[0].is_nan().then(|| self.time_of(first)..self.time_of(next))
        })
    }

    /// The mean rate over the known part of `period`.
    pub fn mean_over(&self, period: Range<Time>) -> Option<f64> {
        let from = (period.start - self.start).max(0);
        let to = (period.end - self.start).min(self.end() - self.start);
        if from >= to {
            return None;
        }
        let (first, last) = (from / self.step, (to - 1) / self.step);
        if first == last {
            return self.rate(first as usize);
        }
        let (mut sum, mut seconds) = (0.0, 0.0);
        for index in first..=last {
            if let Some(rate) = self.rate(index as usize) {
                let overlap =
                    (to.min((index + 1) * self.step) - from.max(index * self.step)) as f64;
                sum += rate * overlap;
                seconds += overlap;
            }
        }
        (seconds > 0.0).then(|| sum / seconds)
    }

    /// The mean rate in each `step` seconds from the start, as far as the end of the last step.
    pub fn resampled(&self, step: i64) -> impl ExactSizeIterator<Item = Option<f64>> + '_ {
        let step = step.max(1);
        let count = ((self.end() - self.start) as usize).div_ceil(step as usize);
        (0..count).map(move |index| {
            let from = self.start + index as i64 * step;
            self.mean_over(from..from + step)
        })
    }
}

impl PartialEq for Series {
    fn eq(&self, other: &Self) -> bool {
        (self.start, self.step, self.unit) == (other.start, other.step, other.unit)
            && self.rates().eq(other.rates())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn counts(step: i64, values: &[f64]) -> Series {
        Series::new(Time::default(), step, Unit::Count, values.to_vec()).unwrap()
    }

    #[test]
    fn samples_that_cannot_be_true_are_unknown() {
        let series = counts(1, &[1000.0, f64::NAN, f64::INFINITY, -1.0, 1e300, 1000.0]);
        assert_eq!((series.known(), series.total()), (2, 2000.0));
        let gaps: Vec<_> = series.gaps().map(|gap| (gap.start.unix(), gap.end.unix())).collect();
        assert_eq!(gaps, [(1, 5)]);
    }

    #[test]
    fn resampling_keeps_every_request() {
        let series = counts(10, &[10.0, 40.0, 70.0]);
        assert_eq!(series.resampled(15).collect::<Vec<_>>(), [Some(2.0), Some(6.0)]);
    }

    #[test]
    fn a_gap_does_not_pull_a_mean_towards_zero() {
        let series = counts(30, &[300.0, f64::NAN, f64::NAN, f64::NAN]);
        assert_eq!(series.resampled(60).collect::<Vec<_>>(), [Some(10.0), None]);
    }

    #[test]
    fn a_century_is_refused_and_a_year_of_seconds_is_not() {
        assert_eq!(Series::check_size(3600, 876_000), Err(SeriesError::Span { days: 36_500 }));
        assert_eq!(Series::check_size(1, 366 * 86_400), Ok(()));
        assert_eq!(Series::check_size(0, 1), Err(SeriesError::Step(0)));
    }
}
