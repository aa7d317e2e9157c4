use super::forest::Forest;
use crate::examples::Errors;
use crate::{
    BadParameter, Evidence, Forecaster, History, Ladder, LeagueSettings, Parameter, Training,
    Weights,
};

/// Learns the errors of the regressions, in their spreads, from features that have no unit.
/// What it learns at one level of load holds at any other.
pub(crate) struct Boosted {
    examples: Errors,
    forest: Forest,
}

impl Boosted {
    pub(crate) fn new(settings: &LeagueSettings) -> Self {
        Self { examples: Errors::new(settings), forest: Forest::new(40, 2 * 1440) }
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
        self.forest.forecast(&evidence.features, self.examples.start(evidence))
    }

    fn learn(&mut self, evidence: &Evidence, error: f32) {
        self.examples.add(evidence, error);
    }

    fn training(&mut self, _history: &History) -> Option<Box<dyn Training>> {
        Some(Box::new(self.forest.training(self.examples.minutes(), || self.examples.lesson())?))
    }

    fn install(&mut self, Weights(numbers): Weights) {
        self.forest.install(&numbers);
    }

    fn parameters(&self) -> Vec<Parameter> {
        self.forest.parameters()
    }

    fn set_parameter(&mut self, name: &str, value: f64) -> Result<(), BadParameter> {
        self.forest.set(self.name(), name, value)
    }

    fn memory(&self) -> usize {
        self.examples.memory() + self.forest.memory()
    }
}
