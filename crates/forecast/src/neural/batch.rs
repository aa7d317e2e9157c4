//! Examples as the networks read them.

use rand::RngExt;
use rand::rngs::Xoshiro256PlusPlus;
use rand_distr::StandardNormal;

use super::lanes::Lanes;
use super::network::{Network, Shape};

/// Sine and cosine of the time since midnight at four periods, then the weekday.
pub const CLOCK: usize = 9;
/// The load's change, the clock, and the load against its usual level.
pub const FEATURES: usize = CLOCK + 2;

/// One window of history. With [`Lanes`] for `T`, a batch of them.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Example<T = f32> {
    /// Oldest first.
    pub past: Vec<[T; FEATURES]>,
    pub coming: Vec<[T; CLOCK]>,
    pub targets: Vec<T>,
    /// 1 where the target is known, else 0.
    pub known: Vec<T>,
}

impl<T: Copy + Default> Example<T> {
    pub fn blank(shape: Shape) -> Self {
        Self {
            past: vec![[T::default(); FEATURES]; shape.past],
            coming: vec![[T::default(); CLOCK]; shape.ahead],
            targets: vec![T::default(); shape.ahead],
            known: vec![T::default(); shape.ahead],
        }
    }
}

/// An example in each lane, and the random draws that the network will use on them.
#[derive(Clone, Debug)]
pub struct Batch {
    pub(super) examples: Example<Lanes>,
    pub noise: Vec<Lanes>,
}

impl Batch {
    pub fn blank(network: &impl Network) -> Self {
        Self {
            examples: Example::blank(network.shape()),
            noise: vec![Lanes::ZERO; network.draws()],
        }
    }

    pub fn place(&mut self, lane: usize, example: &Example) {
        let place = |slots: &mut [Lanes], values: &[f32]| {
            slots.iter_mut().zip(values).for_each(|(slot, value)| slot.0[lane] = *value);
        };
        place(self.examples.past.as_flattened_mut(), example.past.as_flattened());
        place(self.examples.coming.as_flattened_mut(), example.coming.as_flattened());
        place(&mut self.examples.targets, &example.targets);
        place(&mut self.examples.known, &example.known);
    }

    pub fn draw_noise(&mut self, random: &mut Xoshiro256PlusPlus) {
        for lanes in &mut self.noise {
            lanes.0.fill_with(|| random.sample(StandardNormal));
        }
    }
}
