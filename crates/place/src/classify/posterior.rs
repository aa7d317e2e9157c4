//! The mixture once it has been reweighed and bent by a workload's runs.

use super::matrix::{Cholesky, Matrix, add, dot};
use super::mixture::{Bell, Mixture};
use super::population::{Member, Population};
use super::spread::{SPREADS, Spread};
use super::{Classifier, Row};

/// The mixture is thinned to at most so many components.
const COMPONENTS: usize = 128;

pub struct Posterior(Vec<Group>);

/// The components of one spread, which share their covariance.
struct Group {
    spread: Spread,
    /// For each configuration, its whitened covariance with the runs.
    reaches: Vec<Vec<f64>>,
    deviations: Vec<f64>,
    /// Weights and means.
    components: Vec<(f64, Vec<f64>)>,
}

impl Posterior {
    /// Of the configurations `wanted`, as if the known workload `held_out` were not known.
    pub fn new(
        classifier: &Classifier,
        row: &Row,
        wanted: &[usize],
        held_out: Option<usize>,
    ) -> Self {
        let (population, cells) = (&classifier.population, &row.cells);
        let nobody = [Member { level: 0.0, shape: vec![0.0; population.mean.len()] }];
        let centres = match population.members.len() {
            0 => [vec![&nobody[0]], Vec::new()],
            _ => population.centres(held_out),
        };
        let givens = SPREADS.map(|spread| {
            Cholesky::of(cells.len(), |i, j| {
                spread.between(population, held_out, cells[i], cells[j])
            })
        });
        let expected =
            |member: &Member, at: usize| population.mean[at] + member.level + member.shape[at];
        let surprise = |given: &Cholesky, member: &Member| {
            given.whiten(
                row.values.iter().zip(cells).map(|(value, &at)| value - expected(member, at)),
            )
        };
        let mut evidence = Vec::new();
        for (given, shares) in givens.iter().zip(classifier.shares) {
            let log_density = given.log_density();
            for (centres, share) in centres.iter().zip(shares) {
                let prior = (share / centres.len() as f64).ln();
                evidence.extend(
                    centres.iter().map(|centre| prior + log_density(&surprise(given, centre))),
                );
            }
        }
        let (members, weights) = (centres.concat(), thinned(&evidence));
        let spreads = SPREADS.into_iter().zip(&givens).zip(weights.chunks(members.len()));
        let groups = spreads.filter(|(_, weights)| weights.iter().any(|&weight| weight > 0.0));
        let groups = groups.map(|((spread, given), weights)| {
            let between = |a, b| spread.between(population, held_out, a, b);
            let reach = |&cell: &usize| given.whiten(cells.iter().map(|&run| between(run, cell)));
            let reaches: Vec<Vec<f64>> = wanted.iter().map(reach).collect();
            let each = || wanted.iter().copied().zip(&reaches);
            let deviations =
                each().map(|(at, reach)| (between(at, at) - dot(reach, reach)).max(1e-12).sqrt());
            let likely = members.iter().zip(weights).filter(|pair| *pair.1 > 0.0);
            let components = likely.map(|(member, &weight)| {
                let surprise = surprise(given, member);
                (
                    weight,
                    each()
                        .map(|(at, reach)| expected(member, at) + dot(reach, &surprise))
                        .collect(),
                )
            });
            Group {
                spread,
                deviations: deviations.collect(),
                components: components.collect(),
                reaches,
            }
        });
        Self(groups.collect())
    }

    /// `at` is a place among the configurations that were wanted.
    pub fn mixture(&self, at: usize) -> Mixture {
        let bells = self.0.iter().flat_map(|group| {
            let deviation = group.deviations[at];
            group.components.iter().map(move |(weight, means)| Bell {
                weight: *weight,
                mean: means[at],
                deviation,
            })
        });
        Mixture(bells.collect())
    }

    /// Within the components and between them, if every configuration was wanted.
    pub fn covariance(&self, population: &Population) -> Matrix {
        let (size, mut terms) = (population.mean.len(), Vec::new());
        for group in &self.0 {
            let taught = |run: usize| group.reaches.iter().map(|reach| reach[run]).collect();
            terms.extend((0..group.reaches[0].len()).map(|run| (-group.weight(), taught(run))));
        }
        let components = || self.0.iter().flat_map(|group| &group.components);
        let mut centre = vec![0.0; size];
        components().for_each(|(weight, means)| add(&mut centre, *weight, means));
        for (weight, means) in components() {
            let mut apart = means.clone();
            add(&mut apart, -1.0, &centre);
            terms.push((*weight, apart));
        }
        let blend = Spread::blend(self.0.iter().map(|group| (group.weight(), group.spread)));
        let mut covariance = Matrix::symmetric(size, |a, b| blend.between(population, None, a, b));
        covariance.add_outers(&terms);
        covariance
    }
}

impl Group {
    fn weight(&self) -> f64 {
        self.components.iter().map(|(weight, _)| weight).sum()
    }
}

/// Weights from their logarithms, rounded by systematic resampling so that most are zero.
fn thinned(logs: &[f64]) -> Vec<f64> {
    let largest = logs.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    let weights: Vec<f64> = logs.iter().map(|log| (log - largest).exp()).collect();
    let (total, mut sum, mut drawn) = (weights.iter().sum::<f64>(), 0.0, 0.0);
    let draw = |weight: f64| {
        sum += weight;
        let before = std::mem::replace(&mut drawn, (sum / total * COMPONENTS as f64).round());
        (drawn - before) / COMPONENTS as f64
    };
    weights.into_iter().map(draw).collect()
}
