//! Adam, on a gradient whose length is limited.

use fearless_simd::{Level, dispatch, prelude::*};
use fearless_simd_macros::simd;
use rayon::prelude::*;

use super::batch::Batch;
use super::lanes::{LANES, Vector};
use super::network::Network;

const MOMENTUM: f32 = 0.9;
const SMOOTHING: f32 = 0.999;
const EPSILON: f32 = 1e-8;
const LONGEST_GRADIENT: f32 = 1.0;
/// Multiplications in a batch, about 0.2 ms of them, below which waking a thread does not pay.
const WORTH_A_THREAD: u64 = 8_000_000;

pub struct Trainer<N: Network> {
    network: N,
    size: usize,
    /// This and the moments and gradients are padded to whole vectors.
    weights: Vec<f32>,
    means: Vec<f32>,
    squares: Vec<f32>,
    steps: i32,
    /// One for each batch of a step. They are summed in order, whichever thread filled them.
    shares: Vec<Share>,
    /// One for each thread, so that it stays in that core's cache from batch to batch.
    tapes: Vec<N::Tape>,
}

struct Share {
    gradient: Vec<f32>,
    loss: f32,
}

impl<N: Network> Trainer<N> {
    pub fn new(network: N, mut weights: Vec<f32>) -> Self {
        let size = network.size();
        weights.resize(size.next_multiple_of(LANES), 0.0);
        let zeros = vec![0.0; weights.len()];
        Self {
            network,
            size,
            weights,
            means: zeros.clone(),
            squares: zeros,
            steps: 0,
            shares: Vec::new(),
            tapes: Vec::new(),
        }
    }

    /// Takes one step down the mean loss of `batches`, and returns that loss.
    pub fn step(&mut self, batches: &[Batch], rate: f32) -> f32 {
        let Self { network, weights, tapes, shares, size, .. } = self;
        let threads = if batches.len() > 1 && network.work() * LANES as u64 >= WORTH_A_THREAD {
            rayon::current_num_threads()
        } else {
            1
        };
        let run = batches.len().div_ceil(threads).max(1);
        tapes.resize_with(batches.len().div_ceil(run), || network.tape());
        shares
            .resize_with(batches.len(), || Share { gradient: vec![0.0; weights.len()], loss: 0.0 });
        let fill = |tape: &mut N::Tape, shares: &mut [Share], batches: &[Batch]| {
            for (Share { gradient, loss }, batch) in shares.iter_mut().zip(batches) {
                gradient.fill(0.0);
                *loss = network.gradient(&weights[..*size], batch, tape, &mut gradient[..*size]);
            }
        };
        if let [tape] = &mut tapes[..] {
            fill(tape, shares, batches);
        } else {
            let runs = (tapes, shares.par_chunks_mut(run), batches.par_chunks(run));
            runs.into_par_iter().for_each(|(tape, shares, batches)| fill(tape, shares, batches));
        }
        let Some((total, others)) = shares.split_first_mut() else { return 0.0 };
        for other in others {
            total.loss += other.loss;
            total.gradient.iter_mut().zip(&other.gradient).for_each(|(sum, slope)| *sum += slope);
        }
        self.steps = self.steps.saturating_add(1);
        let each = (batches.len() as f32).recip();
        let state = [&mut weights[..], &mut self.means, &mut self.squares];
        adam(state, &total.gradient, each, self.steps, rate);
        total.loss * each
    }

    pub fn into_weights(mut self) -> Vec<f32> {
        self.weights.truncate(self.size);
        self.weights
    }
}

fn adam(state: [&mut [f32]; 3], gradient: &[f32], scale: f32, steps: i32, rate: f32) {
    dispatch!(Level::new(), simd => adam_on(simd, state, gradient, scale, steps, rate));
}

#[simd]
fn adam_on<S: Simd>(
    simd: S,
    state: [&mut [f32]; 3],
    gradient: &[f32],
    scale: f32,
    steps: i32,
    rate: f32,
) {
    let gradient = gradient.as_chunks::<LANES>().0;
    let mut length = Vector::splat(simd, 0.0);
    for slopes in gradient {
        let slopes = Vector::load_array_ref(simd, slopes);
        length = slopes.mul_add(slopes, length);
    }
    let scale = scale.min(LONGEST_GRADIENT / length.reduce_sum().sqrt());
    let stride = rate / (1.0 - MOMENTUM.powi(steps));
    let unbias = (1.0 - SMOOTHING.powi(steps)).sqrt().recip();
    let [weights, means, squares] = state.map(|values| values.as_chunks_mut::<LANES>().0);
    for (((weights, means), squares), slopes) in
        weights.iter_mut().zip(means).zip(squares).zip(gradient)
    {
        let slope = Vector::load_array_ref(simd, slopes) * scale;
        let mean = Vector::load_array_ref(simd, means).mul_add(MOMENTUM, slope * (1.0 - MOMENTUM));
        let square = Vector::load_array_ref(simd, squares)
            .mul_add(SMOOTHING, slope * slope * (1.0 - SMOOTHING));
        let change = mean / square.sqrt().mul_add(unbias, EPSILON);
        change.mul_add(-stride, Vector::load_array_ref(simd, weights)).store_array(weights);
        mean.store_array(means);
        square.store_array(squares);
    }
}
