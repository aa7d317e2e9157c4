//! A linear layer, and the three matrix products in which training spends its time.
//!
//! Each product works on a small tile whose sums stay in registers.

use std::slice::ChunksExact;

use fearless_simd::{f32x4, f32x8, prelude::*};
use fearless_simd_macros::simd;

use super::lanes::{Lanes, Vector};
use super::network::Block;

/// Where a layer lies in the weights: a row of `outputs` for each input, then any bias.
#[derive(Clone, Copy, Debug)]
pub(super) struct Dense {
    start: usize,
    pub(super) inputs: usize,
    pub(super) outputs: usize,
    biased: bool,
}

impl Dense {
    pub(super) fn new(start: usize, inputs: usize, outputs: usize) -> Self {
        Self { start, inputs, outputs, biased: true }
    }

    pub(super) fn without_bias(self) -> Self {
        Self { biased: false, ..self }
    }

    fn bias_start(&self) -> usize {
        self.start + self.inputs * self.outputs
    }

    pub(super) fn end(&self) -> usize {
        self.bias_start() + usize::from(self.biased) * self.outputs
    }

    /// Its matrix and its bias, whose first values lie within `bound` of zero.
    pub(super) fn blocks(&self, name: &str, bound: f32) -> Vec<Block> {
        let matrix = Block { name: name.to_owned(), range: self.start..self.bias_start(), bound };
        let bias =
            Block { name: format!("{name} bias"), range: self.bias_start()..self.end(), bound };
        [matrix].into_iter().chain(self.biased.then_some(bias)).collect()
    }

    pub(super) fn usual_bound(&self) -> f32 {
        (self.inputs as f32).sqrt().recip()
    }

    /// The matrix and the bias, which is empty if it has none.
    #[inline(always)]
    pub(super) fn split<'a>(&self, weights: &'a [f32]) -> (&'a [f32], &'a [f32]) {
        weights[self.start..self.end()].split_at(self.inputs * self.outputs)
    }

    #[simd]
    pub(super) fn forward<S: Simd>(&self, simd: S, weights: &[f32], x: &[Lanes], y: &mut [Lanes]) {
        let done = self.forward_tiles::<S, 4>(simd, weights, x, y, 0);
        self.forward_tiles::<S, 1>(simd, weights, x, y, done);
    }

    #[inline(always)]
    fn forward_tiles<S: Simd, const N: usize>(
        &self,
        simd: S,
        weights: &[f32],
        x: &[Lanes],
        y: &mut [Lanes],
        mut first: usize,
    ) -> usize {
        let (matrix, bias) = self.split(weights);
        let x = &x[..self.inputs];
        while first + N <= self.outputs {
            let mut sums = [Vector::splat(simd, 0.0); N];
            if let Some(bias) = bias.get(first..first + N) {
                for (sum, &bias) in sums.iter_mut().zip(bias) {
                    *sum = Vector::splat(simd, bias);
                }
            }
            let mut at = first;
            for x in x {
                let x = x.get(simd);
                for (sum, &weight) in sums.iter_mut().zip(&matrix[at..at + N]) {
                    *sum = x.mul_add(weight, *sum);
                }
                at += self.outputs;
            }
            for (y, sum) in y[first..first + N].iter_mut().zip(sums) {
                y.set(sum);
            }
            first += N;
        }
        first
    }

    /// Copies a biased layer into the order in which `forward_packed` reads it: for each four
    /// outputs, their bias and then each input's weights. A wide matrix read down its columns
    /// would miss the cache at every row.
    pub(super) fn pack(&self, weights: &[f32], panels: &mut [[f32; 4]]) {
        let (matrix, bias) = self.split(weights);
        let (matrix, bias) = (matrix.as_chunks::<4>().0, bias.as_chunks::<4>().0);
        for (index, panel) in panels.chunks_exact_mut(1 + self.inputs).enumerate() {
            panel[0] = bias[index];
            for (input, weights) in panel[1..].iter_mut().enumerate() {
                *weights = matrix[input * bias.len() + index];
            }
        }
    }

    #[inline(always)]
    pub(super) fn forward_packed<S: Simd>(
        &self,
        simd: S,
        panels: &[[f32; 4]],
        x: &[Lanes],
        y: &mut [Lanes],
    ) {
        for (panel, y) in panels.chunks_exact(1 + self.inputs).zip(y.as_chunks_mut::<4>().0) {
            let mut sums = [Vector::splat(simd, 0.0); 4];
            for (sum, bias) in sums.iter_mut().zip(panel[0]) {
                *sum = Vector::splat(simd, bias);
            }
            for (x, weights) in x.iter().zip(&panel[1..]) {
                let x = x.get(simd);
                for (sum, &weight) in sums.iter_mut().zip(weights) {
                    *sum = x.mul_add(weight, *sum);
                }
            }
            for (y, sum) in y.iter_mut().zip(sums) {
                y.set(sum);
            }
        }
    }

    /// Adds to the slopes of as many of the first inputs as `dx` has room for.
    #[simd]
    pub(super) fn backward<S: Simd>(
        &self,
        simd: S,
        weights: &[f32],
        dy: &[Lanes],
        dx: &mut [Lanes],
    ) {
        let (matrix, dy) = (self.split(weights).0, &dy[..self.outputs]);
        let done = backward_tiles::<S, 4>(simd, matrix, dy, dx, 0);
        let done = backward_tiles::<S, 2>(simd, matrix, dy, dx, done);
        backward_tiles::<S, 1>(simd, matrix, dy, dx, done);
    }

    /// Adds the gradient of a whole sequence, so that lanes are summed once and not at each step.
    #[simd]
    pub(super) fn accumulate<S: Simd>(
        &self,
        simd: S,
        x: ChunksExact<'_, Lanes>,
        dy: ChunksExact<'_, Lanes>,
        gradient: &mut [f32],
    ) {
        let gradient = &mut gradient[self.start..self.end()];
        let (matrix, bias) = gradient.split_at_mut(self.inputs * self.outputs);
        let steps = x.zip(dy.clone());
        let done = self.accumulate_columns::<S, 4>(simd, &steps, matrix, 0);
        self.accumulate_columns::<S, 1>(simd, &steps, matrix, done);
        for (output, slope) in bias.iter_mut().enumerate() {
            let mut sum = Vector::splat(simd, 0.0);
            for dy in dy.clone() {
                sum += dy[output].get(simd);
            }
            *slope += sum.reduce_sum();
        }
    }

    #[inline(always)]
    fn accumulate_columns<S: Simd, const N: usize>(
        &self,
        simd: S,
        steps: &Steps<'_>,
        matrix: &mut [f32],
        mut output: usize,
    ) -> usize {
        while output + N <= self.outputs {
            let tripled = self.inputs - self.inputs % 3;
            for input in (0..tripled).step_by(3) {
                self.accumulate_tile::<S, 3, N>(simd, steps, matrix, input, output);
            }
            for input in tripled..self.inputs {
                self.accumulate_tile::<S, 1, N>(simd, steps, matrix, input, output);
            }
            output += N;
        }
        output
    }

    /// Half vectors, so that twelve sums fit the sixteen registers of AVX2.
    #[inline(always)]
    fn accumulate_tile<S: Simd, const M: usize, const N: usize>(
        &self,
        simd: S,
        steps: &Steps<'_>,
        matrix: &mut [f32],
        input: usize,
        output: usize,
    ) {
        let mut sums = [[f32x8::splat(simd, 0.0); N]; M];
        for (x, dy) in steps.clone() {
            let (x, dy) = (&x[input..input + M], &dy[output..output + N]);
            for half in [0, 8] {
                for (n, dy) in dy.iter().enumerate() {
                    let dy = f32x8::from_slice(simd, &dy.0[half..half + 8]);
                    for (sums, x) in sums.iter_mut().zip(x) {
                        sums[n] =
                            f32x8::from_slice(simd, &x.0[half..half + 8]).mul_add(dy, sums[n]);
                    }
                }
            }
        }
        for (m, sums) in sums.iter().enumerate() {
            let slopes = &mut matrix[(input + m) * self.outputs + output..][..N];
            if let [a, b, c, d] = sums[..] {
                let totals = add_pairs(add_pairs(fold(a), fold(b)), add_pairs(fold(c), fold(d)));
                (f32x4::from_slice(simd, slopes) + totals).store_slice(slopes);
            } else {
                for (slope, sum) in slopes.iter_mut().zip(sums) {
                    *slope += sum.reduce_sum();
                }
            }
        }
    }

    /// The forward product for a single example.
    #[simd]
    pub(super) fn apply<S: Simd>(&self, _: S, weights: &[f32], x: &[f32], y: &mut [f32]) {
        let done = self.apply_tiles::<64>(weights, x, y, 0);
        let done = self.apply_tiles::<8>(weights, x, y, done);
        self.apply_tiles::<1>(weights, x, y, done);
    }

    #[inline(always)]
    fn apply_tiles<const N: usize>(
        &self,
        weights: &[f32],
        x: &[f32],
        y: &mut [f32],
        mut first: usize,
    ) -> usize {
        let (matrix, bias) = self.split(weights);
        while first + N <= self.outputs {
            let mut sums = [0.0; N];
            if let Some(bias) = bias.get(first..first + N) {
                sums.copy_from_slice(bias);
            }
            for (input, x) in x[..self.inputs].iter().enumerate() {
                let row = &matrix[input * self.outputs + first..][..N];
                for (sum, weight) in sums.iter_mut().zip(row) {
                    *sum += x * weight;
                }
            }
            y[first..first + N].copy_from_slice(&sums);
            first += N;
        }
        first
    }
}

/// The inputs and the outputs' slopes at each step.
type Steps<'a> = std::iter::Zip<ChunksExact<'a, Lanes>, ChunksExact<'a, Lanes>>;

#[inline(always)]
fn backward_tiles<S: Simd, const N: usize>(
    simd: S,
    matrix: &[f32],
    dy: &[Lanes],
    dx: &mut [Lanes],
    mut first: usize,
) -> usize {
    while let Some(dx) = dx.get_mut(first..first + N) {
        let mut sums = [Vector::splat(simd, 0.0); N];
        let rows: [_; N] = std::array::from_fn(|n| &matrix[(first + n) * dy.len()..][..dy.len()]);
        for (output, dy) in dy.iter().enumerate() {
            let dy = dy.get(simd);
            for (sum, row) in sums.iter_mut().zip(rows) {
                *sum = dy.mul_add(row[output], *sum);
            }
        }
        for (dx, sum) in dx.iter_mut().zip(sums) {
            dx.add(simd, sum);
        }
        first += N;
    }
    first
}

#[inline(always)]
fn fold<S: Simd>(vector: f32x8<S>) -> f32x4<S> {
    let (low, high) = vector.split();
    low + high
}

#[inline(always)]
fn add_pairs<S: Simd>(a: f32x4<S>, b: f32x4<S>) -> f32x4<S> {
    a.unzip_low(b) + a.unzip_high(b)
}
