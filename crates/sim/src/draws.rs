//! Seeded random draws that are defined at every edge of their range.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::{Binomial, Poisson};

pub(crate) struct Draws(Xoshiro256PlusPlus);

impl Draws {
    pub fn new(seed: u64) -> Self {
        Self(Xoshiro256PlusPlus::seed_from_u64(seed))
    }

    /// A stream of its own for each list of names, so that adding a service changes no other's.
    pub fn named(seed: u64, names: &[&str]) -> Self {
        let bytes = names.iter().flat_map(|name| name.bytes().chain([0xff]));
        Self::new(bytes.fold(seed, |hash, byte| Self::new(hash ^ u64::from(byte)).0.random()))
    }

    /// From 0 up to, but never, 1.
    pub fn uniform(&mut self) -> f64 {
        self.0.random()
    }

    /// Evenly spread in its logarithm.
    pub fn between(&mut self, low: f64, high: f64) -> f64 {
        low * (high / low).powf(self.uniform())
    }

    /// A factor around 1, whose logarithm has this deviation.
    pub fn jitter(&mut self, deviation: f64) -> f64 {
        (deviation * self.0.sample::<f64, _>(rand_distr::StandardNormal)).exp()
    }

    pub fn below(&mut self, count: usize) -> usize {
        (self.uniform() * count as f64) as usize
    }

    pub fn exponential(&mut self, mean: f64) -> f64 {
        -mean * (1.0 - self.uniform()).ln()
    }

    pub fn poisson(&mut self, mean: f64) -> f64 {
        Poisson::new(mean).map_or(mean, |counts| self.0.sample(counts))
    }

    /// How many of `requests` take a branch. A fraction of a request is split exactly.
    pub fn thin(&mut self, requests: f64, probability: f64) -> f64 {
        match Binomial::new(requests as u64, probability) {
            Ok(whole) if requests < 1e15 => {
                self.0.sample(whole) as f64 + requests.fract() * probability
            }
            _ => requests * probability,
        }
    }

    /// An index, with the chance that `shares` gives it. They sum to 1.
    pub fn index(&mut self, shares: &[f64]) -> usize {
        let mut left = self.uniform();
        let drawn = shares.iter().position(|share| {
            left -= share;
            left < 0.0
        });
        drawn.or_else(|| shares.iter().rposition(|&share| share > 0.0)).unwrap_or(0)
    }
}
