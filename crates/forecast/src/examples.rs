//! Past evidence with its errors, for models that train in jobs.

use std::collections::VecDeque;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use crate::errors::ErrorQuantiles;
use crate::evidence::FEATURES;
use crate::{Evidence, Ladder, LeagueSettings};

/// About two weeks of them.
const KEPT: usize = 50_000;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Example {
    /// The upper half of each float's bits: three digits are enough.
    features: [u16; FEATURES],
    pub target: usize,
    pub error: f32,
}

impl Example {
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

/// A sample of the evidence, and for each target the quantiles that a model starts from.
pub(crate) struct Examples {
    kept: VecDeque<Example>,
    errors: Vec<ErrorQuantiles>,
    rng: Xoshiro256PlusPlus,
    /// Minutes whose outcome was seen.
    minutes: usize,
}

/// What a job takes with it.
pub(crate) struct Lesson {
    pub examples: Vec<Example>,
    /// For each target.
    pub starts: Vec<Ladder>,
    pub rng: Xoshiro256PlusPlus,
}

impl Examples {
    pub(crate) fn new(settings: &LeagueSettings) -> Self {
        Self {
            kept: VecDeque::new(),
            errors: vec![ErrorQuantiles::default(); settings.targets().learned().len()],
            rng: Xoshiro256PlusPlus::seed_from_u64(settings.seed),
            minutes: 0,
        }
    }

    pub(crate) fn add(&mut self, evidence: &Evidence, error: f32) {
        let target = evidence.aim.target;
        self.errors[target].add(error, evidence.stake);
        self.minutes += usize::from(target == 0);
        // The targets of one minute tell much the same story, so a few of them will do: more
        // often those with much at stake, and the peak, which has no neighbours to learn from.
        let importance = evidence.stake.sqrt();
        let share = if evidence.aim.peak { 0.6 } else { 2.0 / self.errors.len() as f32 };
        let chance = (share * importance).min(1.0);
        if self.rng.random::<f32>() < chance {
            if self.kept.len() == KEPT {
                self.kept.pop_front();
            }
            let features = evidence.features.map(|feature| (feature.to_bits() >> 16) as u16);
            self.kept.push_back(Example { features, target, error });
        }
    }

    pub(crate) fn minutes(&self) -> usize {
        self.minutes
    }

    pub(crate) fn start(&self, evidence: &Evidence) -> Ladder {
        *self.errors[evidence.aim.target].quantiles()
    }

    /// Nothing while there is no example.
    pub(crate) fn lesson(&mut self) -> Option<Lesson> {
        (!self.kept.is_empty()).then(|| Lesson {
            examples: self.kept.iter().copied().collect(),
            starts: self.errors.iter().map(|errors| *errors.quantiles()).collect(),
            rng: Xoshiro256PlusPlus::seed_from_u64(self.rng.random()),
        })
    }

    pub(crate) fn memory(&self) -> usize {
        self.kept.capacity() * size_of::<Example>() + size_of_val(&self.errors[..])
    }
}
