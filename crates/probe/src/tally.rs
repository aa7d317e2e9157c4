//! The outcomes of one step, and its verdict.

use std::ops::ControlFlow;
use std::time::Duration;

use foresail_profile::{Bound, Step, Verdict, median};
use hdrhistogram::Histogram;

use crate::{Fault, Outcome};

/// A step is given up once this share of it has broken the bound, to spare the service.
const HOPELESS: f64 = 0.1;
/// Latencies kept, evenly through the step, to see whether a queue grows.
const TREND_POINTS: f64 = 2000.0;

pub(crate) struct Tally {
    bound: Bound,
    rate: f64,
    planned: f64,
    /// In microseconds.
    latencies: Histogram<u64>,
    lateness: Histogram<u64>,
    /// The due time and the latency, in seconds.
    trend: Vec<(f64, f64)>,
    slow: u64,
    failed: u64,
    unsent: u64,
    pub last_fault: Option<Fault>,
}

impl Tally {
    pub fn new(bound: Bound, rate: f64, length: Duration) -> Self {
        let histogram = || Histogram::new(3).expect("three figures are allowed");
        Self {
            bound,
            rate,
            planned: rate * length.as_secs_f64(),
            latencies: histogram(),
            lateness: histogram(),
            trend: Vec::new(),
            slow: 0,
            failed: 0,
            unsent: 0,
            last_fault: None,
        }
    }

    pub fn sent(&self) -> u64 {
        self.latencies.len()
    }

    pub fn take(&mut self, outcome: Outcome) -> ControlFlow<()> {
        let latency = outcome.latency.as_secs_f64();
        // They grow to fit any value.
        let _ = self.lateness.record(outcome.late.as_micros() as u64);
        if outcome.fault == Some(Fault::Unsent) {
            self.unsent += 1;
            return ControlFlow::Break(());
        }
        let _ = self.latencies.record(outcome.latency.as_micros() as u64);
        if outcome.fault.is_some() {
            self.failed += 1;
            self.last_fault = outcome.fault;
        } else {
            self.slow += u64::from(self.bound.latency_seconds.is_some_and(|most| latency > most));
            if self.sent().is_multiple_of((self.planned / TREND_POINTS).ceil().max(1.0) as u64) {
                self.trend.push((outcome.due.as_secs_f64(), latency));
            }
        }
        let exceeds =
            |count: u64, allowed: f64| count as f64 > allowed.max(HOPELESS) * self.planned;
        let slow_allowed = 1.0 - self.bound.percentile / 100.0;
        match exceeds(self.failed, self.bound.errors) || exceeds(self.slow, slow_allowed) {
            true => ControlFlow::Break(()),
            false => ControlFlow::Continue(()),
        }
    }

    pub fn step(&mut self) -> Step {
        let answered = self.rate / (1.0 + self.queue_growth());
        let at_percentile = |micros: &Histogram<u64>| {
            micros.value_at_percentile(self.bound.percentile) as f64 / 1e6
        };
        let (latency, late) = (at_percentile(&self.latencies), at_percentile(&self.lateness));
        let errors = self.failed as f64 / self.sent().max(1) as f64;
        let step = self.bound.judge(self.rate, answered, latency, errors);
        // A generator that sends late reads its answers as late again.
        let is_ours = match step.verdict {
            Verdict::Within => self.unsent > 0,
            Verdict::Failing if self.last_fault != Some(Fault::Timeout) => false,
            _ => late > latency / 4.0,
        };
        if is_ours { Step { verdict: Verdict::Unsent, ..step } } else { step }
    }

    /// The seconds that latency gained in each second. It must rise through all three thirds of the
    /// step, and by more than it scatters, which a pause or a wide spread of latencies does not.
    fn queue_growth(&mut self) -> f64 {
        self.trend.sort_by(|a, b| a.0.total_cmp(&b.0));
        let middle = |third: &[(f64, f64)]| {
            median(third.iter().map(|point| point.0)).zip(median(third.iter().map(|point| point.1)))
        };
        let thirds = self.trend.chunks(self.trend.len().div_ceil(3).max(1));
        let [first, second, last] = thirds.filter_map(middle).collect::<Vec<_>>()[..] else {
            return 0.0;
        };
        let growth = (last.1 - first.1) / (last.0 - first.0);
        let miss =
            |(due, latency): &(f64, f64)| (latency - first.1 - growth * (due - first.0)).abs();
        let scatter = median(self.trend.iter().map(miss)).unwrap_or(0.0);
        let least_rise = (last.1 - first.1) / 5.0;
        let is_steady = second.1 - first.1 > least_rise && last.1 - second.1 > least_rise;
        if is_steady && last.1 - first.1 > 2.0 * scatter { growth.max(0.0) } else { 0.0 }
    }
}
