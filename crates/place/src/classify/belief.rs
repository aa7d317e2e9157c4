//! What is expected of one workload after its runs, and the questions that this answers.

use super::matrix::{Cholesky, Matrix, add, dot};
use super::mixture::{Bell, Mixture};
use super::population::{Member, Population};
use super::spread::{SPREADS, Spread};
use super::{Classifier, Row, Scale};

/// The mixture is thinned to at most so many components.
const COMPONENTS: usize = 128;
/// A run that is expected to save less than this share of the cost is better spent on learning.
const LEAST_SAVING: f64 = 0.02;

/// `low` and `high` bound a 90% interval, given that the run succeeds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    pub value: f64,
    pub low: f64,
    pub high: f64,
    /// The chance that a run fails.
    pub failure: f64,
    pub measured: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Goal {
    AtMost(f64),
    AtLeast(f64),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Choice {
    pub configuration: usize,
    /// That a run succeeds and meets the goal.
    pub chance: f64,
    pub cost: f64,
    /// False if nothing was likely enough, and this is only the likeliest.
    pub confident: bool,
}

pub struct Belief<'a> {
    classifier: &'a Classifier,
    row: Row,
    groups: Vec<Group>,
    failure: Vec<f64>,
}

/// The components of one spread, which share their covariance.
struct Group {
    spread: Spread,
    /// For each configuration, its whitened covariance with the runs.
    reaches: Vec<Vec<f64>>,
    deviations: Vec<f64>,
    /// Weights and means.
    components: Vec<(f64, Vec<f64>)>,
}

impl<'a> Belief<'a> {
    pub(super) fn new(classifier: &'a Classifier, row: Row) -> Self {
        let population = &classifier.population;
        let nobody = [Member { level: 0.0, shape: vec![0.0; population.mean.len()] }];
        let members = if population.members.is_empty() { &nobody[..] } else { &population.members };
        let centres = [members, &population.relatives];
        let cells = &row.cells;
        let givens = SPREADS.map(|spread| {
            Cholesky::of(cells.len(), |i, j| spread.between(population, cells[i], cells[j]))
        });
        let surprise = |given: &Cholesky, member: &Member| {
            let expected = cells.iter().map(|&cell| expected(population, member, cell));
            given.whiten(row.values.iter().zip(expected).map(|(value, expected)| value - expected))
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
        let members: Vec<&Member> = centres.into_iter().flatten().collect();
        let weights = thinned(&evidence);
        let spreads = SPREADS.into_iter().zip(&givens).zip(weights.chunks(members.len()));
        let groups = spreads.filter(|(_, weights)| weights.iter().any(|&weight| weight > 0.0));
        let groups = groups.map(|((spread, given), weights)| {
            let mut group = Group::new(population, spread, given, cells);
            for (member, &weight) in members.iter().zip(weights).filter(|pair| *pair.1 > 0.0) {
                let surprise = surprise(given, member);
                let means = (group.reaches.iter().enumerate()).map(|(cell, reach)| {
                    expected(population, member, cell) + dot(reach, &surprise)
                });
                group.components.push((weight, means.collect()));
            }
            group
        });
        let groups = groups.collect();
        Self { classifier, failure: classifier.failures.chances(&row), row, groups }
    }

    /// False while no value at all has been seen, so that not even the unit is known.
    pub fn has_evidence(&self) -> bool {
        !self.row.cells.is_empty() || !self.classifier.population.members.is_empty()
    }

    /// The estimate with the least expected relative error or, before any run, the median.
    pub fn value(&self, configuration: usize) -> f64 {
        let scale = self.classifier.scale;
        // With few known workloads the widths are a cautious guess, and no ground for a lower value.
        let known = self.classifier.population.members.len() as f64;
        scale.to_measure(self.row.value(configuration).unwrap_or_else(|| match scale {
            Scale::Ratios { .. } if !self.row.cells.is_empty() => {
                self.mixture(configuration).least_relative_error(known / (known + 2.0))
            }
            _ => self.mixture(configuration).quantile(0.5),
        }))
    }

    pub fn failure(&self, configuration: usize) -> f64 {
        self.failure[configuration]
    }

    pub fn estimate(&self, configuration: usize) -> Estimate {
        let (value, failure) = (self.value(configuration), self.failure(configuration));
        if self.row.value(configuration).is_some() {
            return Estimate { value, low: value, high: value, failure, measured: true };
        }
        let mixture = self.mixture(configuration);
        let [low, high] =
            [0.05, 0.95].map(|level| self.classifier.scale.to_measure(mixture.quantile(level)));
        let measured = self.row.has_failed(configuration);
        Estimate { value, low: low.min(value), high: high.max(value), failure, measured }
    }

    /// That a run succeeds and meets the goal.
    pub fn chance(&self, configuration: usize, goal: Goal) -> f64 {
        let (Goal::AtMost(bound) | Goal::AtLeast(bound)) = goal;
        let bound = self.classifier.scale.to_model(bound).unwrap_or(if bound > 0.0 {
            f64::INFINITY
        } else {
            f64::NEG_INFINITY
        });
        let met = match (self.row.value(configuration), goal) {
            (Some(value), Goal::AtMost(_)) => f64::from(value <= bound),
            (Some(value), Goal::AtLeast(_)) => f64::from(value >= bound),
            (None, Goal::AtMost(_)) => self.mixture(configuration).chance_below(bound),
            (None, Goal::AtLeast(_)) => 1.0 - self.mixture(configuration).chance_below(bound),
        };
        met * (1.0 - self.failure(configuration))
    }

    /// The cheapest configuration that meets the goal with at least the chance `confidence`, or
    /// else the likeliest. `cost` is given a configuration and its estimate, and may rule it out.
    pub fn cheapest(
        &self,
        goal: Goal,
        confidence: f64,
        cost: impl Fn(usize, f64) -> Option<f64>,
    ) -> Option<Choice> {
        let untainted = (0..self.failure.len()).filter(|&at| !self.row.has_failed(at));
        let choices = untainted.filter_map(|configuration| {
            let (chance, value) = (self.chance(configuration, goal), self.value(configuration));
            let cost = cost(configuration, value)?;
            let choice = Choice { configuration, chance, cost, confident: chance >= confidence };
            let distance = if matches!(goal, Goal::AtMost(_)) { value } else { -value };
            // Chances under 1% are tails of the model, and rank nothing.
            let rank =
                if choice.confident { (0.0, cost) } else { (2.0 - chance.max(0.01), distance) };
            Some((rank, choice))
        });
        let best = choices.min_by(|(a, _), (b, _)| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)));
        best.map(|(_, choice)| choice)
    }

    /// Up to `count` configurations to run next, best first. Each is the one expected to narrow all
    /// the estimates most, if it succeeds, once those before it have been run.
    pub fn suggestions(&self, count: usize, allowed: impl Fn(usize) -> bool) -> Vec<usize> {
        let mut candidates: Vec<usize> =
            (0..self.failure.len()).filter(|&at| self.is_untried(at) && allowed(at)).collect();
        let (mut covariance, mut chosen) = (self.covariance(), Vec::new());
        while chosen.len() < count {
            let variances: Vec<f64> =
                (0..covariance.size()).map(|at| covariance[at][at].max(1e-12)).collect();
            let now: f64 = variances.iter().map(|variance| variance.sqrt()).sum();
            let lesson = |candidate: usize| {
                let precision = 1.0 / variances[candidate];
                let left =
                    (variances.iter().zip(&covariance[candidate])).map(|(variance, shared)| {
                        (variance - shared * shared * precision).max(0.0).sqrt()
                    });
                (now - left.sum::<f64>()) * (1.0 - self.failure[candidate])
            };
            let lessons = candidates.iter().map(|&candidate| lesson(candidate)).enumerate();
            let Some((at, _)) = lessons.max_by(|a, b| a.1.total_cmp(&b.1)) else { break };
            let best = candidates.remove(at);
            let shared = covariance[best].to_vec();
            covariance.add_outer(-1.0 / variances[best], &shared);
            chosen.push(best);
        }
        chosen
    }

    /// The untried configuration whose run is expected to take most off the cost of the
    /// [`cheapest`](Self::cheapest) choice. None until there are runs enough to have a choice worth
    /// improving on, or if nothing cheaper has a chance.
    pub fn bargain(
        &self,
        goal: Goal,
        confidence: f64,
        cost: impl Fn(usize, f64) -> Option<f64>,
    ) -> Option<usize> {
        let choice =
            self.cheapest(goal, confidence, &cost).filter(|_| self.row.cells.len() >= 2)?;
        if !choice.confident {
            return self.is_untried(choice.configuration).then_some(choice.configuration);
        }
        let savings = (0..self.failure.len()).filter(|&at| self.is_untried(at)).filter_map(|at| {
            let saving = self.chance(at, goal) * (choice.cost - cost(at, self.value(at))?);
            (saving > LEAST_SAVING * choice.cost).then_some((at, saving))
        });
        savings.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(at, _)| at)
    }

    fn is_untried(&self, configuration: usize) -> bool {
        self.row.value(configuration).is_none() && !self.row.has_failed(configuration)
    }

    fn mixture(&self, configuration: usize) -> Mixture {
        let bells = self.groups.iter().flat_map(|group| {
            let deviation = group.deviations[configuration];
            (group.components.iter()).map(move |(weight, means)| Bell {
                weight: *weight,
                mean: means[configuration],
                deviation,
            })
        });
        Mixture(bells.collect())
    }

    /// Within the components and between them.
    fn covariance(&self) -> Matrix {
        let (population, size) = (&self.classifier.population, self.failure.len());
        let blend = Spread::blend(self.groups.iter().map(|group| (group.weight(), group.spread)));
        let mut covariance = Matrix::symmetric(size, |a, b| blend.between(population, a, b));
        for group in &self.groups {
            for run in 0..self.row.cells.len() {
                let taught: Vec<f64> = group.reaches.iter().map(|reach| reach[run]).collect();
                covariance.add_outer(-group.weight(), &taught);
            }
        }
        let components = || self.groups.iter().flat_map(|group| &group.components);
        let mut centre = vec![0.0; size];
        components().for_each(|(weight, means)| add(&mut centre, *weight, means));
        for (weight, means) in components() {
            let mut apart = means.clone();
            add(&mut apart, -1.0, &centre);
            covariance.add_outer(*weight, &apart);
        }
        covariance
    }
}

impl Group {
    fn new(population: &Population, spread: Spread, given: &Cholesky, runs: &[usize]) -> Self {
        let reach =
            |cell| given.whiten(runs.iter().map(|&run| spread.between(population, run, cell)));
        let reaches: Vec<Vec<f64>> = (0..population.mean.len()).map(reach).collect();
        let deviation = |(cell, reach): (usize, &Vec<f64>)| {
            (spread.between(population, cell, cell) - dot(reach, reach)).max(1e-12).sqrt()
        };
        let deviations = reaches.iter().enumerate().map(deviation).collect();
        Self { spread, reaches, deviations, components: Vec::new() }
    }

    fn weight(&self) -> f64 {
        self.components.iter().map(|(weight, _)| weight).sum()
    }
}

fn expected(population: &Population, member: &Member, cell: usize) -> f64 {
    population.mean[cell] + member.level + member.shape[cell]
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
