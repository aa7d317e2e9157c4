//! One hidden layer, whose outputs shift a ladder's median and stretch the gaps between its rungs.

use std::array;

use rand::{Rng, RngExt};

use crate::evidence::FEATURES;
use crate::ladder::{Ladder, MEDIAN, RUNGS, slopes};
use crate::linear::dot;

const UNITS: usize = 32;
/// A row of weights for each feature, the hidden units' biases, and a row for each rung.
const ROWS: usize = FEATURES + 1 + RUNGS;
const FIRST_OUTPUT: usize = FEATURES + 1;
/// What each rung's loss counts, `(level · (1 − level))^−0.4`, or the tail would hardly be heard.
const EMPHASIS: Ladder = [2.62, 1.74, 1.95, 2.62, 3.38, 4.82, 6.33, 10.2, 15.9];
/// In spreads. Rungs that start together must be able to part.
const LEAST_GAP: f32 = 0.05;

type Units = [f32; UNITS];

#[derive(Clone)]
pub(super) struct Network([Units; ROWS]);

struct Pass {
    inputs: [f32; FEATURES],
    hidden: Units,
    ladder: Ladder,
    /// How fast each rung moves from its inner neighbour as its stretch grows.
    gap_slopes: Ladder,
}

impl Network {
    pub(super) const NUMBERS: usize = ROWS * UNITS;
    pub(super) const ZERO: Self = Self([[0.0; UNITS]; ROWS]);

    /// Its outputs are zero, so it begins by leaving every ladder as it is.
    pub(super) fn random(rng: &mut impl Rng) -> Self {
        let mut network = Self::ZERO;
        network.0[..FIRST_OUTPUT].as_flattened_mut().fill_with(|| rng.random_range(-0.2..0.2));
        network
    }

    pub(super) fn read(numbers: &[f32]) -> Option<Self> {
        let (rows, rest) = numbers.as_chunks();
        let sane = rest.is_empty() && numbers.iter().all(|number| number.abs() < 1e3);
        rows.try_into().ok().filter(|_| sane).map(Self)
    }

    pub(super) fn numbers(&self) -> &[f32] {
        self.0.as_flattened()
    }

    pub(super) fn numbers_mut(&mut self) -> &mut [f32] {
        self.0.as_flattened_mut()
    }

    pub(super) fn forecast(&self, features: &[f32; FEATURES], start: &Ladder) -> Ladder {
        self.forward(features, start).ladder
    }

    #[inline]
    fn forward(&self, features: &[f32; FEATURES], start: &Ladder) -> Pass {
        let inputs = features.map(squash);
        let mut sums = self.0[FEATURES];
        for (row, input) in self.0.iter().zip(inputs) {
            sums = array::from_fn(|unit| sums[unit] + row[unit] * input);
        }
        let hidden = sums.map(|sum| if sum > 0.0 { sum } else { 0.0 });
        let outputs: Ladder = array::from_fn(|rung| dot(&self.0[FIRST_OUTPUT + rung], &hidden));

        let (mut ladder, mut gap_slopes) = ([start[MEDIAN] + outputs[MEDIAN]; RUNGS], [0.0; RUNGS]);
        let (gap, slope) = stretched(start[MEDIAN] - start[0], outputs[0]);
        (ladder[0], gap_slopes[0]) = (ladder[MEDIAN] - gap, -slope);
        // Each gap takes the stretch of those below it too, so the far rungs learn from the near.
        let mut stretch = 0.0;
        for rung in MEDIAN + 1..RUNGS {
            stretch += outputs[rung];
            let (gap, slope) = stretched(start[rung] - start[rung - 1], stretch);
            (ladder[rung], gap_slopes[rung]) = (ladder[rung - 1] + gap, slope);
        }
        Pass { inputs, hidden, ladder, gap_slopes }
    }

    /// Adds the gradient of the quantile loss at `error`.
    #[inline]
    pub(super) fn add_gradient(
        &self,
        features: &[f32; FEATURES],
        start: &Ladder,
        error: f32,
        Self(gradient): &mut Self,
    ) {
        let Pass { inputs, hidden, ladder, gap_slopes } = self.forward(features, start);
        let slopes = slopes(&ladder, error);
        let slopes: Ladder = array::from_fn(|rung| slopes[rung] * EMPHASIS[rung]);
        let mut by_output = [0.0; RUNGS];
        let (mut by_gap, mut by_stretch) = (0.0, 0.0);
        for rung in (MEDIAN + 1..RUNGS).rev() {
            by_gap += slopes[rung];
            by_stretch += by_gap * gap_slopes[rung];
            by_output[rung] = by_stretch;
        }
        by_output[MEDIAN] = by_gap + slopes[MEDIAN] + slopes[0];
        by_output[0] = slopes[0] * gap_slopes[0];

        let mut by_unit = [0.0; UNITS];
        for (row, slope) in (FIRST_OUTPUT..).zip(by_output) {
            add_scaled(&mut by_unit, slope, &self.0[row]);
            add_scaled(&mut gradient[row], slope, &hidden);
        }
        let by_sum = array::from_fn(|unit| if hidden[unit] > 0.0 { by_unit[unit] } else { 0.0 });
        for (row, input) in gradient.iter_mut().zip(inputs) {
            add_scaled(row, input, &by_sum);
        }
        add_scaled(&mut gradient[FEATURES], 1.0, &by_sum);
    }
}

/// Grows as a root, so that a wild feature does not drown the others.
#[inline]
fn squash(feature: f32) -> f32 {
    let feature = feature.clamp(-50.0, 50.0);
    0.7 * feature / (1.0 + feature.abs()).sqrt()
}

/// The gap times a smooth, positive factor that is 1 at no stretch, and the slope of that.
#[inline]
fn stretched(gap: f32, stretch: f32) -> (f32, f32) {
    let root = (stretch * stretch + 1.0).sqrt();
    let gap = gap.max(LEAST_GAP) * (stretch + root);
    (gap, gap / root)
}

#[inline]
fn add_scaled(sums: &mut Units, scale: f32, values: &Units) {
    *sums = array::from_fn(|unit| sums[unit] + scale * values[unit]);
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;
    use rand::rngs::Xoshiro256PlusPlus;

    use super::*;
    use crate::ladder::{USUAL_ERRORS, losses};

    #[test]
    fn the_gradient_agrees_with_finite_differences() {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(3);
        let mut network = Network::ZERO;
        network.numbers_mut().fill_with(|| rng.random_range(-0.15..0.15));
        let features = array::from_fn(|_| rng.random_range(-2.0..2.0));
        for error in [-9.0, 1.1, 40.0] {
            let mut gradient = Network::ZERO;
            network.add_gradient(&features, &USUAL_ERRORS, error, &mut gradient);
            let nudged = |index: usize, by: f32| {
                let mut network = network.clone();
                network.numbers_mut()[index] += by;
                losses(&network.forecast(&features, &USUAL_ERRORS), error)
            };
            for (index, exact) in gradient.numbers().iter().enumerate() {
                let (up, down) = (nudged(index, 2e-3), nudged(index, -2e-3));
                let slope: f32 = (0..RUNGS).map(|r| EMPHASIS[r] * (up[r] - down[r]) / 4e-3).sum();
                assert!((slope - exact).abs() < 0.06 + 0.01 * exact.abs(), "{slope} {exact}");
            }
        }
    }
}
