//! Gradient-boosted quantile regression of the evidence's errors.
//!
//! One forest serves every step, the peak and every rung, so that they learn from each other.

mod training;
mod tree;

use self::training::Boosting;
use self::tree::Tree;
use crate::dial::{Dial, turn};
use crate::examples::{Examples, rounded};
use crate::{
    BadParameter, Evidence, Forecaster, History, Ladder, LeagueSettings, Parameter, Training,
    Weights,
};

const FIRST_TRAINING_MINUTES: usize = 720;
const LONGEST_WAIT_MINUTES: usize = 2 * 1440;

pub(crate) struct Boosted {
    examples: Examples,
    forest: Vec<Tree>,
    due: usize,
    trees: Dial,
    pace: Dial,
}

impl Boosted {
    pub(crate) fn new(settings: &LeagueSettings) -> Self {
        Self {
            examples: Examples::new(settings),
            forest: Vec::new(),
            due: FIRST_TRAINING_MINUTES,
            trees: Dial::new("trees", 48.0, 1.0, 1000.0),
            pace: Dial::new("learning-rate", 0.12, 0.001, 1.0),
        }
    }
}

impl Forecaster for Boosted {
    fn name(&self) -> &'static str {
        "boosted"
    }

    fn reads_evidence(&self) -> bool {
        true
    }

    fn error_quantiles(&self, evidence: &Evidence) -> Option<Ladder> {
        let features = rounded(&evidence.features);
        let leaves = self.forest.iter().map(|tree| tree.leaf(&features));
        let add = |sum: Ladder, leaf: &Ladder| std::array::from_fn(|rung| sum[rung] + leaf[rung]);
        (!self.forest.is_empty()).then(|| leaves.fold(self.examples.start(evidence), add))
    }

    fn learn(&mut self, evidence: &Evidence, error: f32) {
        self.examples.add(evidence, error);
    }

    fn training(&mut self, _history: &History) -> Option<Box<dyn Training>> {
        let minutes = self.examples.minutes();
        if minutes < self.due {
            return None;
        }
        self.due = minutes + (minutes / 3).min(LONGEST_WAIT_MINUTES);
        let (trees, pace) = (self.trees.count(), self.pace.value() as f32);
        Some(Box::new(Boosting { lesson: self.examples.lesson()?, trees, pace }))
    }

    fn install(&mut self, Weights(numbers): Weights) {
        let (trees, rest) = numbers.as_chunks();
        if !trees.is_empty() && rest.is_empty() && numbers.iter().all(|number| number.is_finite()) {
            self.forest = trees.iter().map(Tree::read).collect();
        }
    }

    fn parameters(&self) -> Vec<Parameter> {
        vec![self.trees.parameter(), self.pace.parameter()]
    }

    /// Takes effect at the next training.
    fn set_parameter(&mut self, name: &str, value: f64) -> Result<(), BadParameter> {
        turn(self.name(), [&mut self.trees, &mut self.pace], name, value)
    }

    fn memory(&self) -> usize {
        self.examples.memory() + size_of_val(&self.forest[..])
    }
}
