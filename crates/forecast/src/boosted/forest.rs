//! The trees of one model, and when and how they are grown anew.

use std::array;

use super::training::Boosting;
use super::tree::Tree;
use crate::dial::{Dial, turn};
use crate::evidence::FEATURES;
use crate::examples::{Lesson, rounded};
use crate::{BadParameter, Ladder, Parameter};

const FIRST_TRAINING_MINUTES: usize = 720;

pub(super) struct Forest {
    trees: Vec<Tree>,
    due: usize,
    longest_wait: usize,
    size: Dial,
    pace: Dial,
}

impl Forest {
    /// The wait between trainings grows with the history, up to `longest_wait` minutes.
    pub(super) fn new(size: u8, longest_wait: usize) -> Self {
        Self {
            trees: Vec::new(),
            due: FIRST_TRAINING_MINUTES,
            longest_wait,
            size: Dial::new("trees", size.into(), 1.0, 1000.0),
            pace: Dial::new("learning-rate", 0.1, 0.001, 1.0),
        }
    }

    /// Where the trees move `start` to. Nothing before the first training.
    pub(super) fn forecast(&self, features: &[f32; FEATURES], start: Ladder) -> Option<Ladder> {
        let features = rounded(features);
        let leaves = self.trees.iter().map(|tree| tree.leaf(&features));
        let add = |sum: Ladder, leaf: &Ladder| array::from_fn(|rung| sum[rung] + leaf[rung]);
        (!self.trees.is_empty()).then(|| leaves.fold(start, add))
    }

    /// The job that is due after `minutes` of outcomes, if any.
    pub(super) fn training(
        &mut self,
        minutes: usize,
        lesson: impl FnOnce() -> Option<Lesson>,
    ) -> Option<Boosting> {
        if minutes < self.due {
            return None;
        }
        self.due = minutes + (minutes / 3).min(self.longest_wait);
        Some(Boosting {
            lesson: lesson()?,
            trees: self.size.count(),
            pace: self.pace.value() as f32,
        })
    }

    /// Tells whether `numbers` were trees.
    pub(super) fn install(&mut self, numbers: &[f32]) -> bool {
        let (trees, rest) = numbers.as_chunks();
        let sound = !trees.is_empty() && rest.is_empty() && numbers.iter().all(|n| n.is_finite());
        if sound {
            self.trees = trees.iter().map(Tree::read).collect();
        }
        sound
    }

    pub(super) fn parameters(&self) -> Vec<Parameter> {
        vec![self.size.parameter(), self.pace.parameter()]
    }

    /// Takes effect at the next training.
    pub(super) fn set(
        &mut self,
        model: &'static str,
        name: &str,
        value: f64,
    ) -> Result<(), BadParameter> {
        turn(model, [&mut self.size, &mut self.pace], name, value)
    }

    pub(super) fn memory(&self) -> usize {
        size_of_val(&self.trees[..])
    }
}
