//! Madu's stochastic attention. With encoder states `h_j` and the decoder's state `h`:
//!
//! ```text
//! a_j = tanh(W·h + U·h_j)
//! s_j = w_μ·a_j + b_μ + softplus(w_σ·a_j + b_σ)·ε_j,  with ε_j standard normal
//! context = Σ softmax(s)_j·h_j
//! ```

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::activation::{exp, sigmoid, softplus, tanh, tanh_each};
use super::dense::Dense;
use super::lanes::{Grid, Lanes, Vector};
use super::network::{Block, Shape};

#[derive(Clone, Copy, Debug)]
pub(super) struct Attention {
    past: usize,
    /// `W`
    query: Dense,
    /// `U`
    key: Dense,
    /// A score's mean, and its deviation before the softplus.
    score: Dense,
}

/// Grids of pairs have a row for each decoder step and encoder state.
pub(super) struct AttentionTape {
    keys: Grid,
    d_keys: Grid,
    /// Going back, each row is replaced by its slopes.
    queries: Grid,
    /// `a`, for each pair.
    alignments: Grid,
    /// For each pair: how the score moves with its two parts, and then their slopes.
    scores: Grid,
    shares: Grid,
    d_shares: Vec<Lanes>,
    /// The slopes of the encoder's states.
    pub(super) d_states: Grid,
}

/// What a single example's decoder attends to.
pub(super) struct Memory {
    states: Vec<f32>,
    keys: Vec<f32>,
    query: Vec<f32>,
    alignments: Vec<f32>,
    shares: Vec<f32>,
}

impl Attention {
    pub(super) fn new(start: usize, shape: Shape) -> Self {
        let width = shape.units.div_ceil(2);
        let query = Dense::new(start, shape.units, width).without_bias();
        let key = Dense::new(query.end(), shape.units, width).without_bias();
        Self { past: shape.past, query, key, score: Dense::new(key.end(), width, 2) }
    }

    pub(super) fn end(&self) -> usize {
        self.score.end()
    }

    pub(super) fn blocks(&self) -> Vec<Block> {
        let layers = [("query", self.query), ("key", self.key), ("score", self.score)];
        layers.iter().flat_map(|(name, layer)| layer.blocks(name, layer.usual_bound())).collect()
    }

    pub(super) fn tape(&self, steps: usize) -> AttentionTape {
        let (past, width) = (self.past, self.key.outputs);
        AttentionTape {
            keys: Grid::new(past, width),
            d_keys: Grid::new(past, width),
            queries: Grid::new(steps, width),
            alignments: Grid::new(steps * past, width),
            scores: Grid::new(steps * past, 2),
            shares: Grid::new(steps, past),
            d_shares: vec![Lanes::ZERO; past],
            d_states: Grid::new(past, self.key.inputs),
        }
    }

    /// Begins a batch. Here and below, `encoded` has the encoder's states from its second row on.
    #[inline(always)]
    pub(super) fn begin<S: Simd>(
        &self,
        simd: S,
        weights: &[f32],
        encoded: &Grid,
        tape: &mut AttentionTape,
    ) {
        for (index, state) in encoded.rows_from(1).enumerate() {
            self.key.forward(simd, weights, state, tape.keys.row_mut(index));
        }
        tape.d_keys.clear();
        tape.d_states.clear();
    }

    /// Draws the share of attention that each encoder state gets at `step`.
    #[simd]
    pub(super) fn weigh<S: Simd>(
        &self,
        simd: S,
        weights: &[f32],
        state: &[Lanes],
        noise: &[Lanes],
        tape: &mut AttentionTape,
        step: usize,
    ) {
        let (query, shares) = (tape.queries.row_mut(step), tape.shares.row_mut(step));
        self.query.forward(simd, weights, state, query);
        let (matrix, bias) = self.score.split(weights);
        let first = step * self.past;
        for (index, share) in shares.iter_mut().enumerate() {
            let (mut mean, mut raw) = (Vector::splat(simd, bias[0]), Vector::splat(simd, bias[1]));
            let terms = query.iter().zip(tape.keys.row(index)).zip(matrix.as_chunks::<2>().0);
            for (slot, ((query, key), weight)) in
                tape.alignments.row_mut(first + index).iter_mut().zip(terms)
            {
                let alignment = tanh(query.get(simd) + key.get(simd));
                slot.set(alignment);
                mean = alignment.mul_add(weight[0], mean);
                raw = alignment.mul_add(weight[1], raw);
            }
            share.set(mean);
            tape.scores.row_mut(first + index)[1].set(raw);
        }
        let mut highest = Vector::splat(simd, f32::MIN);
        for (index, share) in shares.iter_mut().enumerate() {
            let slot = &mut tape.scores.row_mut(first + index)[1];
            let (raw, noise) = (slot.get(simd), noise[first + index].get(simd));
            share.add(simd, softplus(raw) * noise);
            slot.set(sigmoid(raw) * noise);
            highest = highest.max(share.get(simd));
        }
        let mut total = Vector::splat(simd, 0.0);
        for share in &mut *shares {
            share.set(exp(share.get(simd) - highest));
            total += share.get(simd);
        }
        let each = total.recip();
        for share in shares {
            share.set(share.get(simd) * each);
        }
    }

    #[simd]
    pub(super) fn blend<S: Simd>(
        &self,
        simd: S,
        encoded: &Grid,
        tape: &AttentionTape,
        step: usize,
        context: &mut [Lanes],
    ) {
        context.fill(Lanes::ZERO);
        for (state, share) in encoded.rows_from(1).zip(tape.shares.row(step)) {
            let share = share.get(simd);
            for (sum, state) in context.iter_mut().zip(state) {
                sum.set(state.get(simd).mul_add(share, sum.get(simd)));
            }
        }
    }

    /// Carries the context's slopes back to the shares and the encoder's states.
    #[simd]
    pub(super) fn blend_backward<S: Simd>(
        &self,
        simd: S,
        encoded: &Grid,
        tape: &mut AttentionTape,
        step: usize,
        d_context: &[Lanes],
    ) {
        for (index, (state, share)) in encoded.rows_from(1).zip(tape.shares.row(step)).enumerate() {
            let (share, mut d_share) = (share.get(simd), Vector::splat(simd, 0.0));
            let units = state.iter().zip(tape.d_states.row_mut(index));
            for (d_context, (state, d_state)) in d_context.iter().zip(units) {
                let d_context = d_context.get(simd);
                d_share = d_context.mul_add(state.get(simd), d_share);
                d_state.set(d_context.mul_add(share, d_state.get(simd)));
            }
            tape.d_shares[index].set(d_share);
        }
    }

    /// Carries the shares' slopes back to the keys, and adds to those of the decoder's state.
    #[simd]
    pub(super) fn weigh_backward<S: Simd>(
        &self,
        simd: S,
        weights: &[f32],
        tape: &mut AttentionTape,
        step: usize,
        d_state: &mut [Lanes],
    ) {
        let shares = tape.shares.row(step).iter().zip(&tape.d_shares);
        let mut d_mean_share = Vector::splat(simd, 0.0);
        for (share, d_share) in shares.clone() {
            d_mean_share = share.get(simd).mul_add(d_share.get(simd), d_mean_share);
        }
        let matrix = self.score.split(weights).0.as_chunks::<2>().0;
        let d_query = tape.queries.row_mut(step);
        d_query.fill(Lanes::ZERO);
        for (index, (share, d_share)) in shares.enumerate() {
            let pair = step * self.past + index;
            let score = tape.scores.row_mut(pair);
            let d_mean = share.get(simd) * (d_share.get(simd) - d_mean_share);
            let d_raw = d_mean * score[1].get(simd);
            score[0].set(d_mean);
            score[1].set(d_raw);
            let slopes = d_query.iter_mut().zip(tape.d_keys.row_mut(index));
            for ((alignment, weight), (d_query, d_key)) in
                tape.alignments.row(pair).iter().zip(matrix).zip(slopes)
            {
                let alignment = alignment.get(simd);
                let slope = d_mean.mul_add(weight[0], d_raw * weight[1])
                    * alignment.mul_add(-alignment, 1.0);
                d_query.add(simd, slope);
                d_key.add(simd, slope);
            }
        }
        self.query.backward(simd, weights, d_query, d_state);
    }

    /// Adds the gradient and completes `d_states`, once every decoder step has been gone back over.
    #[inline(always)]
    pub(super) fn finish<S: Simd>(
        &self,
        simd: S,
        weights: &[f32],
        (encoded, decoded): (&Grid, &Grid),
        tape: &mut AttentionTape,
        gradient: &mut [f32],
    ) {
        for (index, d_key) in tape.d_keys.rows_from(0).enumerate() {
            self.key.backward(simd, weights, d_key, tape.d_states.row_mut(index));
        }
        self.key.accumulate(simd, encoded.rows_from(1), tape.d_keys.rows_from(0), gradient);
        self.query.accumulate(simd, decoded.rows_from(0), tape.queries.rows_from(0), gradient);
        self.score.accumulate(
            simd,
            tape.alignments.rows_from(0),
            tape.scores.rows_from(0),
            gradient,
        );
    }

    /// Prepares a single example's encoder states, given one after another.
    #[inline(always)]
    pub(super) fn remember<S: Simd>(&self, simd: S, weights: &[f32], states: Vec<f32>) -> Memory {
        let width = self.key.outputs;
        let mut keys = vec![0.0; self.past * width];
        for (state, key) in states.chunks(self.key.inputs).zip(keys.chunks_mut(width)) {
            self.key.apply(simd, weights, state, key);
        }
        let (query, shares) = (vec![0.0; width], vec![0.0; self.past]);
        Memory { states, alignments: keys.clone(), keys, query, shares }
    }

    /// A single example's context, with each score at its mean.
    #[simd]
    pub(super) fn recall<S: Simd>(
        &self,
        simd: S,
        weights: &[f32],
        memory: &mut Memory,
        state: &[f32],
        context: &mut [f32],
    ) {
        let Memory { states, keys, query, alignments, shares } = memory;
        self.query.apply(simd, weights, state, query);
        alignments.copy_from_slice(keys);
        for alignment in alignments.chunks_mut(query.len()) {
            alignment.iter_mut().zip(&*query).for_each(|(sum, query)| *sum += query);
        }
        tanh_each(simd, alignments);
        let matrix = self.score.split(weights).0.as_chunks::<2>().0;
        for (share, alignment) in shares.iter_mut().zip(alignments.chunks(query.len())) {
            *share = alignment.iter().zip(matrix).map(|(value, weight)| value * weight[0]).sum();
        }
        let highest = shares.iter().copied().fold(f32::MIN, f32::max);
        shares.iter_mut().for_each(|share| *share = (*share - highest).exp());
        let each = shares.iter().sum::<f32>().recip();
        context.fill(0.0);
        for (state, share) in states.chunks(context.len()).zip(shares) {
            context.iter_mut().zip(state).for_each(|(sum, state)| *sum += *share * each * state);
        }
    }
}
