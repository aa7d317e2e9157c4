//! How far a new workload may lie from the known one that it resembles.

use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;

use super::Row;
use super::matrix::{Cholesky, add};
use super::population::Population;

const TRIALS: usize = 240;
/// About as many runs as a new workload gets, and one to predict.
const RUNS_IN_A_TRIAL: usize = 6;
const ROUNDS: usize = 30;

/// A covariance, in multiples of the population's own.
#[derive(Clone, Copy, Debug, Default)]
pub struct Spread {
    seen: f64,
    described: f64,
    level: f64,
    noise: f64,
}

/// From a near twin to a stranger. How likely each is, is learned from the table.
pub const SPREADS: [Spread; 7] = [
    Spread { seen: 0.005, described: 0.001, level: 0.05, noise: 0.0 },
    Spread { seen: 0.02, described: 0.005, level: 0.05, noise: 0.2 },
    Spread { seen: 0.02, described: 0.02, level: 2.0, noise: 1.0 },
    Spread { seen: 0.1, described: 0.05, level: 2.0, noise: 1.0 },
    Spread { seen: 0.5, described: 0.1, level: 2.0, noise: 1.0 },
    Spread { seen: 1.0, described: 1.0, level: 8.0, noise: 1.0 },
    Spread { seen: 1.0, described: 5.0, level: 20.0, noise: 1.0 },
];
/// What the table's evidence is added to, in workloads. With few of them, expect a stranger.
const PRIOR: [f64; SPREADS.len()] = [0.1, 0.1, 0.1, 0.2, 0.4, 0.8, 0.3];

/// The prior chance of each spread: about a member, and about a relative of one.
pub type Shares = [[f64; 2]; SPREADS.len()];

impl Spread {
    /// With `held_out`, as if that known workload had not been seen.
    pub fn between(
        &self,
        population: &Population,
        held_out: Option<usize>,
        a: usize,
        b: usize,
    ) -> f64 {
        self.seen * population.seen_without(held_out, a, b)
            + self.described * population.described[a][b]
            + self.level * population.level_variance
            + self.noise * population.noise * f64::from(a == b)
            + population.doubt[a][b]
    }

    /// The spread whose covariance is the weighted sum of these.
    pub fn blend(parts: impl Iterator<Item = (f64, Self)>) -> Self {
        parts.fold(Self::default(), |sum, (weight, part)| Self {
            seen: sum.seen + weight * part.seen,
            described: sum.described + weight * part.described,
            level: sum.level + weight * part.level,
            noise: sum.noise + weight * part.noise,
        })
    }
}

/// The chance of each spread, from how well it predicts each known workload from the others.
pub fn learn_shares(population: &Population, rows: &[Row]) -> Shares {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
    let telling: Vec<usize> = (0..rows.len()).filter(|&at| rows[at].cells.len() >= 2).collect();
    let trials = if telling.len() < 3 { 0 } else { TRIALS };
    let trial = |index: usize| {
        let held_out = telling[index * telling.len() / TRIALS];
        let cells: Vec<usize> =
            rows[held_out].cells.sample(&mut random, RUNS_IN_A_TRIAL).copied().collect();
        likelihoods(population, held_out, &cells)
    };
    let trials: Vec<_> = (0..trials).map(trial).collect();
    let weight = telling.len() as f64 / TRIALS as f64;
    let prior =
        PRIOR.map(|all| if population.relatives.is_empty() { [all, 0.0] } else { [all / 2.0; 2] });
    let mut shares = normalised(prior);
    for _ in 0..ROUNDS {
        let mut counts = prior;
        for likelihoods in &trials {
            let joint =
                std::array::from_fn(|at| [0, 1].map(|kin| shares[at][kin] * likelihoods[at][kin]));
            add(counts.as_flattened_mut(), weight, normalised(joint).as_flattened());
        }
        shares = normalised(counts);
    }
    shares
}

/// Of one member's values in `cells`, under each spread about the other members.
fn likelihoods(population: &Population, held_out: usize, cells: &[usize]) -> Shares {
    let (own, centres) = (&population.members[held_out], population.centres(Some(held_out)));
    SPREADS.map(|spread| {
        let given = Cholesky::of(cells.len(), |i, j| {
            spread.between(population, Some(held_out), cells[i], cells[j])
        });
        let log_density = given.log_density();
        centres.each_ref().map(|centres| {
            let densities = centres.iter().map(|other| {
                let apart =
                    |&cell: &usize| own.level + own.shape[cell] - other.level - other.shape[cell];
                log_density(&given.whiten(cells.iter().map(apart))).exp() / centres.len() as f64
            });
            densities.sum::<f64>().max(1e-200)
        })
    })
}

fn normalised(values: Shares) -> Shares {
    let total: f64 = values.as_flattened().iter().sum();
    values.map(|pair| pair.map(|value| value / total))
}
