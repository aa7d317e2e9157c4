//! Past evidence with its outcomes, for models that train in jobs.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use crate::errors::ErrorQuantiles;
use crate::evidence::FEATURES;
use crate::shelf::Shelf;
use crate::targets::{Aim, DENSE_MINUTES};
use crate::{Evidence, Ladder, LeagueSettings};

/// About two weeks of them.
const KEPT: usize = 50_000;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Example {
    /// The upper half of each float's bits: three digits are enough.
    features: [u16; FEATURES],
    target: u16,
    pub outcome: f32,
}

impl Example {
    #[inline]
    pub(crate) fn target(&self) -> usize {
        self.target.into()
    }

    #[inline]
    pub(crate) fn features(&self) -> [f32; FEATURES] {
        self.features.map(|half| f32::from_bits(u32::from(half) << 16))
    }
}

/// The features as an [`Example`] would hold them.
#[inline]
pub(crate) fn rounded(features: &[f32; FEATURES]) -> [f32; FEATURES] {
    features.map(|feature| f32::from_bits(feature.to_bits() & 0xffff_0000))
}

/// What a job takes with it.
pub(crate) struct Lesson {
    pub examples: Shelf<Example>,
    /// For each target, the quantiles that a model starts from.
    pub starts: Vec<Ladder>,
    pub rng: Xoshiro256PlusPlus,
}

/// A sample of the recent examples.
pub(crate) struct Examples {
    kept: Shelf<Example>,
    targets: usize,
    rng: Xoshiro256PlusPlus,
    minutes: usize,
}

impl Examples {
    pub(crate) fn new(targets: usize, seed: u64) -> Self {
        Self {
            kept: Shelf::new(KEPT),
            targets,
            rng: Xoshiro256PlusPlus::seed_from_u64(seed),
            minutes: 0,
        }
    }

    pub(crate) fn offer(&mut self, evidence: &Evidence, features: &[f32; FEATURES], outcome: f32) {
        let target = evidence.aim.target;
        self.minutes += usize::from(target == 0);
        // The targets of one minute tell much the same story, so a few of them will do: more
        // often those with much at stake, and those with no close neighbours to learn from.
        let share = match evidence.aim {
            Aim { peak: true, .. } => 0.6,
            Aim { lead: ..=DENSE_MINUTES, .. } => 2.0 / self.targets as f32,
            _ => 5.0 / self.targets as f32,
        };
        if self.rng.random::<f32>() < share * evidence.stake.sqrt() {
            let features = features.map(|feature| (feature.to_bits() >> 16) as u16);
            self.kept.push(Example { features, target: target as u16, outcome });
        }
    }

    /// Those whose outcome was offered.
    pub(crate) fn minutes(&self) -> usize {
        self.minutes
    }

    /// Nothing while there is no example.
    pub(crate) fn lesson(&mut self, starts: Vec<Ladder>) -> Option<Lesson> {
        let examples = self.kept.clone();
        (examples.len() > 0).then(|| Lesson { examples, starts, rng: self.rng.fork() })
    }

    pub(crate) fn memory(&self) -> usize {
        self.kept.memory()
    }
}

/// Examples of the regressions' errors, with the quantiles of all those of each target.
pub(crate) struct Errors {
    examples: Examples,
    quantiles: Vec<ErrorQuantiles>,
}

impl Errors {
    pub(crate) fn new(settings: &LeagueSettings) -> Self {
        let targets = settings.targets().learned().len();
        Self {
            examples: Examples::new(targets, settings.seed),
            quantiles: vec![ErrorQuantiles::default(); targets],
        }
    }

    pub(crate) fn add(&mut self, evidence: &Evidence, error: f32) {
        self.quantiles[evidence.aim.target].add(error, evidence.stake);
        self.examples.offer(evidence, &evidence.features, error);
    }

    pub(crate) fn minutes(&self) -> usize {
        self.examples.minutes
    }

    pub(crate) fn start(&self, evidence: &Evidence) -> Ladder {
        *self.quantiles[evidence.aim.target].quantiles()
    }

    pub(crate) fn lesson(&mut self) -> Option<Lesson> {
        self.examples.lesson(self.quantiles.iter().map(|errors| *errors.quantiles()).collect())
    }

    pub(crate) fn memory(&self) -> usize {
        self.examples.memory() + size_of_val(&self.quantiles[..])
    }
}
