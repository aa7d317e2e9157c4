//! Bayes by backpropagation: each weight of a network becomes a normal distribution.
//!
//! Around a network with a fixed deviation this is the BNN, and around one that writes its own
//! deviation it is the DUBNN.

use std::sync::Arc;

use foresail_forecast::neural::{Batch, Block, Example, LANES, Network, Output, Reads, Shape};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

/// A weight's deviation is this times the exponential of its parameter, which starts at zero.
const FIRST_DEVIATION: f32 = 0.02;
/// The loss is that of one target, so the prior is shared among a week's. It is standard normal.
const TARGETS: f32 = 8.0 * 10_080.0;
/// Networks that are drawn for a forecast.
const DRAWS: usize = 8;

/// Its weights are the means of the inner network's, and then their deviations' parameters.
#[derive(Clone)]
pub struct Bayesian<N> {
    inner: N,
    /// The same for every forecast.
    forecast_noise: Arc<[f32]>,
}

pub struct Tape<N: Network> {
    inner: N::Tape,
    deviations: Vec<f32>,
    drawn: Vec<f32>,
}

impl<N: Network> Bayesian<N> {
    pub fn new(inner: N) -> Self {
        let noise = Xoshiro256PlusPlus::seed_from_u64(0).sample_iter(StandardNormal);
        Self { forecast_noise: noise.take(DRAWS * inner.size()).collect(), inner }
    }
}

impl<N: Network> Network for Bayesian<N> {
    type Tape = Tape<N>;

    const READS: Reads = N::READS;

    fn shape(&self) -> Shape {
        self.inner.shape()
    }

    fn reshaped(&self, shape: Shape) -> Self {
        Self::new(self.inner.reshaped(shape))
    }

    fn blocks(&self) -> Vec<Block> {
        let size = self.inner.size();
        let deviations = Block { name: "deviations".to_owned(), range: size..2 * size, bound: 0.0 };
        [self.inner.blocks(), vec![deviations]].concat()
    }

    /// A batch shares one drawn network.
    fn draws(&self) -> usize {
        self.inner.draws() + self.inner.size().div_ceil(LANES)
    }

    fn work(&self) -> u64 {
        self.inner.work()
    }

    fn tape(&self) -> Tape<N> {
        let zeros = vec![0.0; self.inner.size()];
        Tape { inner: self.inner.tape(), deviations: zeros.clone(), drawn: zeros }
    }

    fn gradient(
        &self,
        weights: &[f32],
        batch: &Batch,
        tape: &mut Tape<N>,
        gradient: &mut [f32],
    ) -> f32 {
        let (means, spreads) = weights.split_at(tape.drawn.len());
        let (d_means, d_spreads) = gradient.split_at_mut(means.len());
        let noise = &batch.noise[self.inner.draws()..];
        let noise = |index: usize| noise[index / LANES].0[index % LANES];
        for (index, drawn) in tape.drawn.iter_mut().enumerate() {
            tape.deviations[index] = FIRST_DEVIATION * spreads[index].exp();
            *drawn = means[index] + tape.deviations[index] * noise(index);
        }
        let loss = self.inner.gradient(&tape.drawn, batch, &mut tape.inner, d_means);
        let mut divergence = 0.0;
        for (index, deviation) in tape.deviations.iter().enumerate() {
            let logarithm = FIRST_DEVIATION.ln() + spreads[index];
            divergence += (deviation.powi(2) + means[index].powi(2) - 1.0) / 2.0 - logarithm;
            d_spreads[index] =
                d_means[index] * deviation * noise(index) + (deviation.powi(2) - 1.0) / TARGETS;
            d_means[index] += means[index] / TARGETS;
        }
        loss + divergence / TARGETS
    }

    /// The variance is that between the drawn networks plus the mean of their own.
    fn infer(&self, weights: &[f32], example: &Example) -> Output {
        let (means, spreads) = weights.split_at(weights.len() / 2);
        let deviations: Vec<_> =
            spreads.iter().map(|spread| FIRST_DEVIATION * spread.exp()).collect();
        let (mut first, mut second) =
            (vec![0.0; self.shape().ahead], vec![0.0; self.shape().ahead]);
        for noise in self.forecast_noise.chunks(means.len()) {
            let drawn = means
                .iter()
                .zip(&deviations)
                .zip(noise)
                .map(|((mean, deviation), noise)| mean + deviation * noise);
            let output = self.inner.infer(&drawn.collect::<Vec<_>>(), example);
            for (minute, mean) in output.means.iter().enumerate() {
                let own = output.deviations.as_ref().map_or(1.0, |deviations| deviations[minute]);
                first[minute] += mean / DRAWS as f32;
                second[minute] += (mean * mean + own * own) / DRAWS as f32;
            }
        }
        let deviations =
            first.iter().zip(second).map(|(mean, second)| (second - mean * mean).max(0.0).sqrt());
        Output { deviations: Some(deviations.collect()), means: first }
    }
}

#[cfg(test)]
mod tests {
    use foresail_forecast::neural::{Parts, Seq2seqNetwork};

    use super::*;

    #[test]
    fn the_gradients_of_means_and_deviations_match_finite_differences() {
        let shape = Shape { units: 3, past: 3, ahead: 2 };
        let network =
            Bayesian::new(Seq2seqNetwork::new(shape, Parts { attention: false, deviation: true }));
        let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
        let (mut batch, mut example) = (Batch::blank(&network), Example::blank(shape));
        example.past.as_flattened_mut().fill_with(|| random.random());
        (example.targets, example.known) = (vec![2.0, -1.0], vec![1.0; 2]);
        (0..LANES).for_each(|lane| batch.place(lane, &example));
        batch.draw_noise(&mut random);
        let size = network.inner.size();
        let weight = |index| random.random_range(-0.5..0.5) + if index < size { 0.0 } else { 2.5 };
        let weights: Vec<f32> = (0..2 * size).map(weight).collect();
        let evaluate = |weights: &[f32]| {
            let mut gradient = vec![0.0; weights.len()];
            (network.gradient(weights, &batch, &mut network.tape(), &mut gradient), gradient)
        };
        for (index, slope) in evaluate(&weights).1.into_iter().enumerate() {
            let loss_at = |nudge: f32| {
                let mut weights = weights.clone();
                weights[index] += nudge;
                evaluate(&weights).0
            };
            let measured = (loss_at(0.01) - loss_at(-0.01)) / 0.02;
            assert!(
                (measured - slope).abs() < 2e-4 + 0.01 * slope.abs(),
                "{index}: {measured} and {slope}"
            );
        }
    }
}
