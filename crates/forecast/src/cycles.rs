use crate::errors::ErrorQuantiles;
use crate::{Evidence, Forecaster, Ladder, LeagueSettings};

/// The regressions as they are, with the quantiles of their past errors.
pub(crate) struct Cycles {
    errors: Vec<ErrorQuantiles>,
}

impl Cycles {
    pub(crate) fn new(settings: &LeagueSettings) -> Self {
        Self { errors: vec![ErrorQuantiles::default(); settings.targets().learned().len()] }
    }
}

impl Forecaster for Cycles {
    fn name(&self) -> &'static str {
        "cycles"
    }

    fn reads_evidence(&self) -> bool {
        true
    }

    fn error_quantiles(&self, evidence: &Evidence) -> Option<Ladder> {
        Some(*self.errors[evidence.aim.target].quantiles())
    }

    fn learn(&mut self, evidence: &Evidence, error: f32) {
        self.errors[evidence.aim.target].add(error, evidence.stake);
    }

    fn memory(&self) -> usize {
        size_of_val(&self.errors[..])
    }
}
