//! What training and forecasting need of a network.

use std::ops::Range;

use rand::RngExt;
use rand::rngs::Xoshiro256PlusPlus;

use super::batch::{Batch, Example};

/// The most minutes ahead that a network learns. Further out its last forecast holds.
pub const REACH: usize = 60;

/// Each is at least 1, and `ahead` is at most [`REACH`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Shape {
    pub units: usize,
    /// Minutes read.
    pub past: usize,
    /// Minutes written.
    pub ahead: usize,
}

/// How a network wants the load of a past minute.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reads {
    /// Less the minute before.
    Differences,
    /// Less the newest minute.
    Levels,
}

/// A named run of weights.
#[derive(Clone, Debug)]
pub struct Block {
    pub name: String,
    pub range: Range<usize>,
    /// Its first values are uniform within this of zero.
    pub bound: f32,
}

/// A forecast, in the unit of the targets.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Output {
    pub means: Vec<f32>,
    pub deviations: Option<Vec<f32>>,
}

/// The layout and the mathematics. The weights are a plain slice that the caller keeps.
pub trait Network: Clone + Send + Sync + 'static {
    /// Room for one batch's forward and backward pass.
    type Tape: Send;

    const READS: Reads;

    fn shape(&self) -> Shape;

    /// Weights fit both networks if the number of units is the same.
    #[must_use]
    fn reshaped(&self, shape: Shape) -> Self;

    /// In order, and covering all the weights.
    fn blocks(&self) -> Vec<Block>;

    fn size(&self) -> usize {
        self.blocks().last().map_or(0, |block| block.range.end)
    }

    fn first_weights(&self, random: &mut Xoshiro256PlusPlus) -> Vec<f32> {
        let bounds = self.blocks().into_iter().flat_map(|b| b.range.map(move |_| b.bound));
        bounds.map(|bound| bound * random.random_range(-1.0..1.0)).collect()
    }

    /// How many standard normal draws each example needs.
    fn draws(&self) -> usize {
        0
    }

    /// Multiplications in the forward and backward pass of one example.
    fn work(&self) -> u64;

    fn tape(&self) -> Self::Tape;

    /// Returns the batch's mean loss, and adds its gradient to `gradient`.
    fn gradient(
        &self,
        weights: &[f32],
        batch: &Batch,
        tape: &mut Self::Tape,
        gradient: &mut [f32],
    ) -> f32;

    fn infer(&self, weights: &[f32], example: &Example) -> Output;
}
