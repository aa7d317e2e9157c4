use crate::evidence::FEATURES;
use crate::ladder::{Ladder, RUNGS};

pub(super) const DEPTH: usize = 5;
pub(super) const LEAVES: usize = 1 << DEPTH;
const FORKS: usize = LEAVES - 1;

/// A complete binary tree whose leaves each move every rung.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Tree {
    /// A feature, and the value from which it goes right. Fork `n` leads to `2n + 1` and `2n + 2`.
    pub forks: [(u8, f32); FORKS],
    pub leaves: [Ladder; LEAVES],
}

impl Tree {
    pub(super) const NUMBERS: usize = 2 * FORKS + LEAVES * RUNGS;
    /// Sends everything left, and moves nothing.
    pub(super) const BARE: Self =
        Self { forks: [(0, f32::MAX); FORKS], leaves: [[0.0; RUNGS]; LEAVES] };

    #[inline]
    pub(super) fn leaf(&self, features: &[f32; FEATURES]) -> &Ladder {
        let mut node = 0;
        for _ in 0..DEPTH {
            let (feature, threshold) = self.forks[node];
            node =
                2 * node + 1 + usize::from(features[usize::from(feature) % FEATURES] >= threshold);
        }
        &self.leaves[node - FORKS]
    }

    pub(super) fn write(&self, numbers: &mut Vec<f32>) {
        numbers.extend(self.forks.iter().flat_map(|&(feature, at)| [f32::from(feature), at]));
        numbers.extend(self.leaves.as_flattened());
    }

    pub(super) fn read(numbers: &[f32; Self::NUMBERS]) -> Self {
        let (forks, leaves) = numbers.split_at(2 * FORKS);
        Self {
            forks: std::array::from_fn(|fork| (forks[2 * fork] as u8, forks[2 * fork + 1])),
            leaves: std::array::from_fn(|leaf| leaves.as_chunks().0[leaf]),
        }
    }
}
