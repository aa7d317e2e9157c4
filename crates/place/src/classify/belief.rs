//! What is expected of one workload after its runs, and the questions that this answers.

use std::cell::OnceCell;

use super::calibration::Calibration;
use super::mixture::Mixture;
use super::posterior::Posterior;
use super::{Classifier, Row, Scale};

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
    posterior: Posterior,
    failure: Vec<f64>,
    /// Only intervals and chances need it.
    calibration: OnceCell<Calibration>,
}

impl<'a> Belief<'a> {
    pub(super) fn new(classifier: &'a Classifier, row: Row) -> Self {
        let everywhere: Vec<usize> = (0..classifier.configurations()).collect();
        let posterior = Posterior::new(classifier, &row, &everywhere, None);
        let failure = classifier.failures.chances(&row);
        Self { classifier, row, posterior, failure, calibration: OnceCell::new() }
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

    /// As likely too high as too low. A wide interval lowers [`value`](Self::value), and an
    /// allocator that went by that would shun whatever is larger than its probes.
    pub(crate) fn median(&self, configuration: usize) -> f64 {
        let known = self.row.value(configuration);
        self.classifier
            .scale
            .to_measure(known.unwrap_or_else(|| self.mixture(configuration).quantile(0.5)))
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
        let bound = |level| self.classifier.scale.to_measure(mixture.quantile(level));
        let [low, high] = self.calibration().levels().map(bound);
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
        let below = || self.calibration().chance(self.mixture(configuration).chance_below(bound));
        let met = match (self.row.value(configuration), goal) {
            (Some(value), Goal::AtMost(_)) => f64::from(value <= bound),
            (Some(value), Goal::AtLeast(_)) => f64::from(value >= bound),
            (None, Goal::AtMost(_)) => below(),
            (None, Goal::AtLeast(_)) => 1.0 - below(),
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
        let (mut covariance, mut chosen) =
            (self.posterior.covariance(&self.classifier.population), Vec::new());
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
        self.posterior.mixture(configuration)
    }

    fn calibration(&self) -> &Calibration {
        self.calibration.get_or_init(|| Calibration::of(self.classifier, &self.row.cells))
    }
}
