//! Gathers ticks into the minutes that the models work on.

use foresail_forecast::Quantiles;
use foresail_series::{MINUTE, Time};
use foresail_service::TICK;

const TICKS: f64 = (MINUTE / TICK) as f64;
/// Burstiness is a mean over about this many minutes.
const BURST_MEMORY: f64 = 240.0;
/// Between p10 and p90 of a normal distribution, in deviations.
const DECILE_SPAN: f64 = 2.563;

#[derive(Clone, Debug)]
pub(super) struct OpenMinute {
    start: Time,
    /// What the last forecast said of this minute.
    expected: Option<Quantiles>,
    ticks: f64,
    mean: f64,
    root_mean: f64,
    root_squares: f64,
    spoiled: bool,
    /// The usual variance of a tick's square root within its minute.
    variance: f64,
    minutes_measured: f64,
}

impl OpenMinute {
    pub fn new(start: Time) -> Self {
        Self {
            start,
            expected: None,
            ticks: 0.0,
            mean: 0.0,
            root_mean: 0.0,
            root_squares: 0.0,
            spoiled: false,
            variance: 0.0,
            minutes_measured: 0.0,
        }
    }

    pub fn start(&self) -> Time {
        self.start
    }

    pub fn expected(&self) -> Option<&Quantiles> {
        self.expected.as_ref()
    }

    pub fn burstiness(&self) -> f64 {
        self.variance.sqrt()
    }

    pub fn add(&mut self, rate: f64) {
        self.ticks += 1.0;
        self.mean += (rate - self.mean) / self.ticks;
        let (root, before) = (rate.sqrt(), self.root_mean);
        self.root_mean += (root - before) / self.ticks;
        self.root_squares += (root - before) * (root - self.root_mean);
    }

    /// Keeps the whole minute out of training.
    pub fn spoil(&mut self) {
        self.spoiled = true;
    }

    /// What the minute's mean will probably be. One tick of bursty traffic is mostly noise, so it
    /// is weighed against the forecast by their variances.
    pub fn estimate(&self) -> Option<f64> {
        let mean = self.mean()?;
        let noise = self.variance * (1.0 / self.ticks - 1.0 / TICKS);
        let Some(expected) = self.expected.filter(|_| noise > 0.0) else { return Some(mean) };
        let doubt = ((expected.at(0.9).sqrt() - expected.at(0.1).sqrt()) / DECILE_SPAN).powi(2);
        Some(mean + noise / (noise + doubt) * (expected.median() - mean))
    }

    /// Returns the minute's mean and opens the next, of which `expected` is the forecast.
    pub fn close(&mut self, expected: Option<Quantiles>) -> Option<f64> {
        let mean = self.mean();
        let (mut variance, mut minutes_measured) = (self.variance, self.minutes_measured);
        if mean.is_some() && self.ticks > 1.0 {
            minutes_measured = (minutes_measured + 1.0).min(BURST_MEMORY);
            variance += (self.root_squares / (self.ticks - 1.0) - variance) / minutes_measured;
        }
        *self = Self { expected, variance, minutes_measured, ..Self::new(self.start + MINUTE) };
        mean
    }

    fn mean(&self) -> Option<f64> {
        (self.ticks > 0.0 && !self.spoiled).then_some(self.mean)
    }
}
