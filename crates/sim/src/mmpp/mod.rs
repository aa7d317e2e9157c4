//! A Markov-modulated Poisson process: a hidden chain of states, each with its own request rate.

mod baum_welch;
mod fit;
mod saved;

use foresail_series::{MAX_RATE, Series, SeriesError, Time, Unit};
use foresail_service::{Capacity, whole_pods};
use serde::{Deserialize, Serialize};

pub use self::fit::{Fit, MAX_FITTED_STEPS, fit};
use crate::draws::Draws;

pub const MAX_STATES: usize = 32;
/// Nearly four months at one second.
pub const MAX_GENERATED_STEPS: usize = 10_000_000;
/// Leaves room for the noise, since a series takes anything above [`MAX_RATE`] for unknown.
const MAX_GENERATED_RATE: f64 = MAX_RATE / 10.0;
/// Hand-written probabilities such as three of 0.333 are near enough.
const ROW_TOLERANCE: f64 = 0.002;

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum BadMmpp {
    #[error("a model has from 1 to {MAX_STATES} states, not {0}")]
    States(usize),
    #[error("each rate must be between 0 and {MAX_RATE:e} a second")]
    Rate,
    #[error("the transitions must be {0} rows of {0}, as there are {0} rates")]
    Shape(usize),
    #[error("row {0} of the transitions must be probabilities that sum to 1")]
    Row(usize),
    #[error("the history has {0} known steps, and a fit needs at least 10")]
    TooShort(usize),
    #[error(
        "the history has {0} steps, and a fit takes at most {MAX_FITTED_STEPS}; use a longer step or less of it"
    )]
    TooLong(usize),
    #[error("the history is of CPU cores, and the model is of requests")]
    NotRequests,
    #[error("that is {0} steps; from 1 to {MAX_GENERATED_STEPS} can be generated")]
    Length(usize),
    #[error(
        "the volume must be above 0, and keep every rate under {MAX_GENERATED_RATE:e} a second"
    )]
    Volume,
    #[error(transparent)]
    Series(#[from] SeriesError),
}

/// The state holds for a step, and then moves by a matrix of probabilities.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "saved::Saved", into = "saved::Saved")]
pub struct Mmpp {
    step: i64,
    rates: Vec<f64>,
    transitions: Vec<Vec<f64>>,
}

/// A stream's rate a second, over the long run.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Moments {
    pub mean: f64,
    pub deviation: f64,
    /// Between one step and the next.
    pub autocorrelation: f64,
}

impl Moments {
    /// Of the known steps.
    pub fn of(series: &Series) -> Self {
        let mean = average(series.rates().flatten());
        let centred = || series.rates().map(|rate| rate.map(|rate| rate - mean));
        let products = centred().zip(centred().skip(1)).filter_map(|(a, b)| Some(a? * b?));
        Self::new(mean, average(centred().flatten().map(|rate| rate * rate)), average(products))
    }

    fn new(mean: f64, variance: f64, covariance: f64) -> Self {
        let autocorrelation = if variance > 0.0 { covariance / variance } else { 0.0 };
        Self { mean, deviation: variance.sqrt(), autocorrelation }
    }
}

fn average(values: impl Iterator<Item = f64>) -> f64 {
    let (sum, count) = values.fold((0.0, 0_f64), |(sum, count), value| (sum + value, count + 1.0));
    sum / count.max(1.0)
}

fn normalise(shares: &mut [f64]) {
    let sum: f64 = shares.iter().sum();
    shares.iter_mut().for_each(|share| *share /= sum);
}

impl Mmpp {
    /// `rates` are a second, and `transitions[from][to]` is a probability for each `step` seconds.
    pub fn new(
        step: i64,
        rates: Vec<f64>,
        mut transitions: Vec<Vec<f64>>,
    ) -> Result<Self, BadMmpp> {
        Series::check_size(step, 1)?;
        let states = rates.len();
        if !(1..=MAX_STATES).contains(&states) {
            return Err(BadMmpp::States(states));
        }
        if !rates.iter().all(|rate| (0.0..=MAX_RATE).contains(rate)) {
            return Err(BadMmpp::Rate);
        }
        if transitions.len() != states || transitions.iter().any(|row| row.len() != states) {
            return Err(BadMmpp::Shape(states));
        }
        for (index, row) in transitions.iter_mut().enumerate() {
            let error = (row.iter().sum::<f64>() - 1.0).abs();
            if !(row.iter().all(|&chance| chance >= 0.0) && error <= ROW_TOLERANCE) {
                return Err(BadMmpp::Row(index + 1));
            }
            normalise(row);
        }
        Ok(Self { step, rates, transitions })
    }

    /// Seconds.
    pub fn step(&self) -> i64 {
        self.step
    }

    /// A second, for each state.
    pub fn rates(&self) -> &[f64] {
        &self.rates
    }

    pub fn transitions(&self) -> &[Vec<f64>] {
        &self.transitions
    }

    /// The share of the time in each state, `π = πQ`. If the chain has parts that it never leaves,
    /// each state is taken to be as likely a start.
    pub fn stationary(&self) -> Vec<f64> {
        let states = 0..self.rates.len();
        // Staying put half the time keeps π, and makes the powers of a periodic chain settle.
        let mut power = self.transitions.clone();
        states.clone().for_each(|state| power[state][state] += 1.0);
        for _ in 0..64 {
            power.iter_mut().for_each(|row| normalise(row));
            let via = |row: &[f64], to: usize| row.iter().zip(&power).map(|(a, b)| a * b[to]).sum();
            power =
                power.iter().map(|row| states.clone().map(|to| via(row, to)).collect()).collect();
        }
        states.map(|to| average(power.iter().map(|row| row[to]))).collect()
    }

    pub fn moments(&self) -> Moments {
        let shares = self.stationary();
        let weighed = |shares: &[f64], value: &dyn Fn(usize) -> f64| -> f64 {
            shares.iter().enumerate().map(|(state, share)| share * value(state)).sum()
        };
        let mean = weighed(&shares, &|state| self.rates[state]);
        let centred = |state: usize| self.rates[state] - mean;
        let counting = mean / self.step as f64;
        Moments::new(
            mean,
            weighed(&shares, &|state| centred(state).powi(2)) + counting,
            weighed(&shares, &|state| centred(state) * weighed(&self.transitions[state], &centred)),
        )
    }

    /// Whole requests in each step, with every rate multiplied by `volume`. One seed gives the same
    /// states at every volume, and a longer series begins with the shorter one.
    pub fn generate(
        &self,
        start: Time,
        steps: usize,
        volume: f64,
        seed: u64,
    ) -> Result<Series, BadMmpp> {
        if !(1..=MAX_GENERATED_STEPS).contains(&steps) {
            return Err(BadMmpp::Length(steps));
        }
        Series::check_size(self.step, steps)?;
        if !(volume > 0.0 && self.rates.iter().all(|rate| rate * volume <= MAX_GENERATED_RATE)) {
            return Err(BadMmpp::Volume);
        }
        let (mut chain, mut arrivals) = (Draws::new(seed), Draws::named(seed, &["arrivals"]));
        let first = chain.index(&self.stationary());
        let states = std::iter::successors(Some(first), |&state| {
            Some(chain.index(&self.transitions[state]))
        });
        let counts = states
            .take(steps)
            .map(|state| arrivals.poisson(self.rates[state] * volume * self.step as f64));
        Ok(Series::new(start, self.step, Unit::Count, counts.collect())?)
    }

    /// The MMPP/M/c model of an HPA: each count that it will run, rising, with its share of the time.
    pub fn pod_distribution(&self, capacity: &Capacity, target: f64) -> Vec<(u32, f64)> {
        let mut shares = std::collections::BTreeMap::new();
        for (&rate, share) in self.rates.iter().zip(self.stationary()) {
            *shares.entry(lossless_pods(rate, capacity, target)).or_default() += share;
        }
        shares.into_iter().collect()
    }
}

/// What the MMPP/M/c model runs in the step after one at this rate: `⌈λ / ρμ⌉`. It loses no request,
/// so it sees the whole rate, and it has no tolerance, window or bounds.
pub fn lossless_pods(rate: f64, capacity: &Capacity, target: f64) -> u32 {
    whole_pods(capacity.pods_for(rate / target))
}
