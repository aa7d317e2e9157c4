//! Madu's network: an LSTM encoder, and an LSTM decoder that writes a mean and a deviation.

use std::ops::Range;

use fearless_simd::{Level, dispatch, prelude::*};
use fearless_simd_macros::simd;

use super::activation::{sigmoid, softplus};
use super::attention::{Attention, AttentionTape};
use super::batch::{Batch, CLOCK, Example, FEATURES};
use super::cell::{Cell, CellTape};
use super::dense::Dense;
use super::lanes::{Grid, LANES, Lanes, Vector};
use super::network::{Block, Network, Output, Reads, Shape};

/// Without a floor, a run of equal values would make the likelihood grow without end.
const LEAST_DEVIATION: f32 = 0.05;

/// What Madu adds to a plain sequence-to-sequence network.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Parts {
    pub attention: bool,
    /// Without it the deviation is 1, and the loss is half the squared error.
    pub deviation: bool,
}

impl Parts {
    pub const MADU: Self = Self { attention: true, deviation: true };
}

/// Its loss is the Gaussian negative log-likelihood, `(y − μ)² / 2σ² + ln σ`, of the mean minute.
#[derive(Clone, Debug)]
pub struct Seq2seqNetwork {
    shape: Shape,
    parts: Parts,
    encoder: Cell,
    attention: Option<Attention>,
    /// Reads its state, the mean and deviation that it last wrote, any context, and the clock.
    decoder: Cell,
    head: Dense,
}

pub struct Seq2seqTape {
    encoder: CellTape,
    attention: Option<AttentionTape>,
    decoder: CellTape,
    /// The head's outputs. Going back, each row is replaced by its slopes.
    outputs: Grid,
}

impl Seq2seqNetwork {
    pub fn new(shape: Shape, parts: Parts) -> Self {
        let encoder = Cell::new(0, FEATURES, shape.units);
        let attention = parts.attention.then(|| Attention::new(encoder.gates.end(), shape));
        let (start, context) =
            attention.map_or((encoder.gates.end(), 0), |attention| (attention.end(), shape.units));
        let decoder = Cell::new(start, 2 + context + CLOCK, shape.units);
        let head = Dense::new(decoder.gates.end(), shape.units, 2);
        Self { shape, parts, encoder, attention, decoder, head }
    }

    /// Where the context lies in what the decoder reads.
    fn context(&self) -> Range<usize> {
        self.shape.units + 2..self.decoder.gates.inputs - CLOCK
    }

    #[inline(always)]
    fn deviation<S: Simd>(&self, raw: Vector<S>) -> Vector<S> {
        if self.parts.deviation {
            softplus(raw) + LEAST_DEVIATION
        } else {
            Vector::splat(raw.simd, 1.0)
        }
    }

    #[simd]
    fn forward<S: Simd>(&self, simd: S, weights: &[f32], batch: &Batch, tape: &mut Seq2seqTape) {
        let (Shape { units, past, .. }, context) = (self.shape, self.context());
        let Seq2seqTape { encoder, attention, decoder, outputs } = tape;
        self.encoder.read(simd, weights, &batch.examples.past, encoder);
        let mut attention = self.attention.as_ref().zip(attention.as_mut());
        if let Some((attention, tape)) = &mut attention {
            attention.begin(simd, weights, &encoder.joined, tape);
        }
        decoder.joined.row_mut(0)[..units].copy_from_slice(&encoder.joined.row(past)[..units]);
        decoder.memory.row_mut(0).copy_from_slice(encoder.memory.row(past));
        for (step, clock) in batch.examples.coming.iter().enumerate() {
            let joined = decoder.joined.row_mut(step);
            joined[context.end..].copy_from_slice(clock);
            if let Some((attention, tape)) = &mut attention {
                attention.weigh(simd, weights, joined, &batch.noise, tape, step);
                attention.blend(simd, &encoder.joined, tape, step, &mut joined[context.clone()]);
            }
            self.decoder.forward(simd, weights, decoder, step);
            let (next, output) = (decoder.joined.row_mut(step + 1), outputs.row_mut(step));
            self.head.forward(simd, weights, next, output);
            next[units] = output[0];
            next[units + 1].set(self.deviation(output[1].get(simd)));
        }
    }

    /// Goes back through the decoder, and returns the loss.
    #[simd]
    fn decoder_backward<S: Simd>(
        &self,
        simd: S,
        weights: &[f32],
        batch: &Example<Lanes>,
        tape: &mut Seq2seqTape,
    ) -> f32 {
        let (Shape { units, ahead, .. }, context) = (self.shape, self.context());
        let Seq2seqTape { encoder, attention, decoder, outputs } = tape;
        decoder.d_joined.fill(Lanes::ZERO);
        decoder.d_memory.fill(Lanes::ZERO);
        let mut loss = Vector::splat(simd, 0.0);
        for step in (0..ahead).rev() {
            let (written, output) = (&decoder.joined.row(step + 1)[units..], outputs.row_mut(step));
            let (mean, deviation) = (written[0].get(simd), written[1].get(simd));
            let share = batch.known[step].get(simd) / (LANES * ahead) as f32;
            let error = (mean - batch.targets[step].get(simd)) / deviation;
            let logarithm = Vector::load_array(simd, written[1].0.map(f32::ln));
            loss += share * (error * error).mul_add(0.5, logarithm);

            // The next step read both values, so its slopes join those of the loss.
            let (scale, fed) = (share / deviation, &decoder.d_joined[units..]);
            let d_deviation = scale.mul_add(error.mul_add(-error, 1.0), fed[1].get(simd));
            let learned = f32::from(u8::from(self.parts.deviation));
            let d_raw = d_deviation * sigmoid(output[1].get(simd)) * learned;
            output[0].set(scale.mul_add(error, fed[0].get(simd)));
            output[1].set(d_raw);

            self.head.backward(simd, weights, output, &mut decoder.d_joined[..units]);
            self.decoder.backward(simd, weights, decoder, step, context.end);
            if let Some((attention, tape)) = self.attention.as_ref().zip(attention.as_mut()) {
                let d_context = &decoder.d_joined[context.clone()];
                attention.blend_backward(simd, &encoder.joined, tape, step, d_context);
                attention.weigh_backward(simd, weights, tape, step, &mut decoder.d_joined[..units]);
            }
        }
        loss.reduce_sum()
    }

    /// Goes on back through the encoder, and adds the gradient of every layer.
    #[simd]
    fn finish<S: Simd>(
        &self,
        simd: S,
        weights: &[f32],
        tape: &mut Seq2seqTape,
        gradient: &mut [f32],
    ) {
        let Shape { units, past, .. } = self.shape;
        let Seq2seqTape { encoder, attention, decoder, outputs } = tape;
        self.head.accumulate(simd, decoder.joined.rows_from(1), outputs.rows_from(0), gradient);
        self.decoder.accumulate(simd, decoder, gradient);
        if let Some((attention, tape)) = self.attention.as_ref().zip(attention.as_mut()) {
            attention.finish(simd, weights, (&encoder.joined, &decoder.joined), tape, gradient);
        }
        encoder.d_joined[..units].copy_from_slice(&decoder.d_joined[..units]);
        encoder.d_memory.copy_from_slice(&decoder.d_memory);
        for step in (0..past).rev() {
            if let Some(attention) = attention {
                for (sum, slope) in encoder.d_joined.iter_mut().zip(attention.d_states.row(step)) {
                    sum.add(simd, slope.get(simd));
                }
            }
            self.encoder.backward(simd, weights, encoder, step, if step > 0 { units } else { 0 });
        }
        self.encoder.accumulate(simd, encoder, gradient);
    }

    #[simd]
    fn forecast<S: Simd>(&self, simd: S, weights: &[f32], example: &Example) -> Output {
        let (Shape { units, past, ahead }, context) = (self.shape, self.context());
        let (mut cell, mut states) = (self.encoder.at_rest(), Vec::with_capacity(past * units));
        for features in &example.past {
            self.encoder.advance(simd, weights, features, &mut cell);
            states.extend_from_slice(&cell.joined[..units]);
        }
        let mut attention =
            self.attention.map(|layer| (layer, layer.remember(simd, weights, states)));
        cell.joined.truncate(units);
        cell.joined.resize(self.decoder.gates.inputs, 0.0);
        let (mut means, mut deviations) = (Vec::with_capacity(ahead), Vec::with_capacity(ahead));
        for clock in &example.coming {
            if let Some((attention, memory)) = &mut attention {
                let (state, rest) = cell.joined.split_at_mut(context.start);
                attention.recall(simd, weights, memory, state, &mut rest[..context.len()]);
            }
            self.decoder.advance(simd, weights, clock, &mut cell);
            let (state, written) = cell.joined.split_at_mut(units);
            self.head.apply(simd, weights, state, written);
            written[1] = self.deviation(Vector::splat(simd, written[1]))[0];
            means.push(written[0]);
            deviations.push(written[1]);
        }
        Output { means, deviations: self.parts.deviation.then_some(deviations) }
    }
}

impl Network for Seq2seqNetwork {
    type Tape = Seq2seqTape;

    const READS: Reads = Reads::Levels;

    fn shape(&self) -> Shape {
        self.shape
    }

    fn reshaped(&self, shape: Shape) -> Self {
        Self::new(shape, self.parts)
    }

    fn blocks(&self) -> Vec<Block> {
        let (encoder, decoder) = (self.encoder.gates, self.decoder.gates);
        [
            encoder.blocks("encoder", encoder.usual_bound()),
            self.attention.map_or(Vec::new(), |attention| attention.blocks()),
            decoder.blocks("decoder", decoder.usual_bound()),
            self.head.blocks("head", 0.0),
        ]
        .concat()
    }

    fn draws(&self) -> usize {
        self.attention.map_or(0, |_| self.shape.ahead * self.shape.past)
    }

    fn work(&self) -> u64 {
        let Shape { units, past, ahead } = self.shape;
        let cells = past * self.encoder.gates.inputs + ahead * self.decoder.gates.inputs;
        3 * (units * (4 * cells + 3 * self.draws())) as u64
    }

    fn tape(&self) -> Seq2seqTape {
        let Shape { past, ahead, .. } = self.shape;
        Seq2seqTape {
            encoder: self.encoder.tape(past),
            attention: self.attention.map(|attention| attention.tape(ahead)),
            decoder: self.decoder.tape(ahead),
            outputs: Grid::new(ahead, 2),
        }
    }

    fn gradient(
        &self,
        weights: &[f32],
        batch: &Batch,
        tape: &mut Seq2seqTape,
        gradient: &mut [f32],
    ) -> f32 {
        dispatch!(Level::new(), simd => {
            self.forward(simd, weights, batch, tape);
            let loss = self.decoder_backward(simd, weights, &batch.examples, tape);
            self.finish(simd, weights, tape, gradient);
            loss
        })
    }

    fn infer(&self, weights: &[f32], example: &Example) -> Output {
        dispatch!(Level::new(), simd => self.forecast(simd, weights, example))
    }
}
