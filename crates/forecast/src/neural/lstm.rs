//! HPA+'s network: one LSTM layer, and a linear output for each coming minute.

use fearless_simd::{Level, dispatch, prelude::*};
use fearless_simd_macros::simd;

use super::batch::{Batch, CLOCK, Example};
use super::cell::{Cell, CellTape};
use super::dense::Dense;
use super::lanes::{Grid, LANES, Lanes, Vector};
use super::network::{Block, Network, Output, REACH, Reads, Shape};

/// The load difference, and the clock without its weekday.
const INPUTS: usize = CLOCK;

/// Its loss is the squared error of each minute, divided by how far ahead that minute is.
#[derive(Clone, Debug)]
pub struct LstmNetwork {
    shape: Shape,
    cell: Cell,
    /// Has every output within reach, so that a longer horizon keeps what was learned.
    head: Dense,
}

pub struct LstmTape {
    cell: CellTape,
    outputs: Grid,
}

impl LstmNetwork {
    pub fn new(shape: Shape) -> Self {
        let cell = Cell::new(0, INPUTS, shape.units);
        Self { shape, cell, head: Dense::new(cell.gates.end(), shape.units, REACH) }
    }

    #[simd]
    fn pass<S: Simd>(
        &self,
        simd: S,
        weights: &[f32],
        batch: &Example<Lanes>,
        tape: &mut LstmTape,
        gradient: &mut [f32],
    ) -> f32 {
        let Shape { units, past, ahead } = self.shape;
        let LstmTape { cell, outputs } = tape;
        self.cell.read(simd, weights, &batch.past, cell);
        let slopes = outputs.row_mut(0);
        self.head.forward(simd, weights, cell.joined.row(past), slopes);

        let mut loss = Vector::splat(simd, 0.0);
        for (minute, slope) in slopes[..ahead].iter_mut().enumerate() {
            let error = slope.get(simd) - batch.targets[minute].get(simd);
            let weighed = error * batch.known[minute].get(simd) / (LANES * (minute + 1)) as f32;
            loss = weighed.mul_add(error, loss);
            slope.set(weighed * 2.0);
        }
        slopes[ahead..].fill(Lanes::ZERO);

        cell.d_joined.fill(Lanes::ZERO);
        cell.d_memory.fill(Lanes::ZERO);
        self.head.backward(simd, weights, slopes, &mut cell.d_joined[..units]);
        self.head.accumulate(simd, cell.joined.rows_from(past), outputs.rows_from(0), gradient);
        for step in (0..past).rev() {
            self.cell.backward(simd, weights, cell, step, if step > 0 { units } else { 0 });
        }
        self.cell.accumulate(simd, cell, gradient);
        loss.reduce_sum()
    }

    #[simd]
    fn forecast<S: Simd>(&self, simd: S, weights: &[f32], example: &Example) -> Output {
        let mut cell = self.cell.at_rest();
        for features in &example.past {
            self.cell.advance(simd, weights, &features[..INPUTS], &mut cell);
        }
        let mut means = vec![0.0; REACH];
        self.head.apply(simd, weights, &cell.joined, &mut means);
        means.truncate(self.shape.ahead);
        Output { means, deviations: None }
    }
}

impl Network for LstmNetwork {
    type Tape = LstmTape;

    const READS: Reads = Reads::Differences;

    fn shape(&self) -> Shape {
        self.shape
    }

    fn reshaped(&self, shape: Shape) -> Self {
        Self::new(shape)
    }

    fn blocks(&self) -> Vec<Block> {
        // A head of zeros says that the load stays as it is.
        let gates = self.cell.gates;
        [gates.blocks("cell", gates.usual_bound()), self.head.blocks("head", 0.0)].concat()
    }

    fn work(&self) -> u64 {
        3 * (self.shape.past * self.cell.gates.end() + self.shape.units * REACH) as u64
    }

    fn tape(&self) -> LstmTape {
        LstmTape { cell: self.cell.tape(self.shape.past), outputs: Grid::new(1, REACH) }
    }

    fn gradient(
        &self,
        weights: &[f32],
        batch: &Batch,
        tape: &mut LstmTape,
        gradient: &mut [f32],
    ) -> f32 {
        dispatch!(Level::new(), simd => self.pass(simd, weights, &batch.examples, tape, gradient))
    }

    fn infer(&self, weights: &[f32], example: &Example) -> Output {
        dispatch!(Level::new(), simd => self.forecast(simd, weights, example))
    }
}
