//! The LSTM cell. Its gates are in PyTorch's order: input, forget, candidate, output.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::activation::{sigmoid, tanh, tanh_each};
use super::dense::Dense;
use super::lanes::{Grid, Lanes};

#[derive(Clone, Copy, Debug)]
pub(super) struct Cell {
    pub(super) units: usize,
    /// Reads the state and then the step's inputs.
    pub(super) gates: Dense,
}

/// What the forward pass leaves for the backward pass.
pub(super) struct CellTape {
    /// The state before each step, then that step's inputs. The last row has the final state.
    pub(super) joined: Grid,
    /// The memory before each step, and after the last.
    pub(super) memory: Grid,
    /// Going back, each row is replaced by its slopes.
    gates: Grid,
    squashed: Grid,
    panels: Vec<[f32; 4]>,
    /// The slopes of the row of `joined` that the backward pass has reached.
    pub(super) d_joined: Vec<Lanes>,
    pub(super) d_memory: Vec<Lanes>,
}

/// A cell at work on a single example.
pub(super) struct CellState {
    /// The state, then the next step's inputs.
    pub(super) joined: Vec<f32>,
    memory: Vec<f32>,
    gates: Vec<f32>,
}

impl Cell {
    pub(super) fn new(start: usize, inputs: usize, units: usize) -> Self {
        Self { units, gates: Dense::new(start, units + inputs, 4 * units) }
    }

    pub(super) fn tape(&self, steps: usize) -> CellTape {
        CellTape {
            joined: Grid::new(steps + 1, self.gates.inputs),
            memory: Grid::new(steps + 1, self.units),
            gates: Grid::new(steps, self.gates.outputs),
            squashed: Grid::new(steps, self.units),
            panels: vec![[0.0; 4]; self.units * (1 + self.gates.inputs)],
            d_joined: vec![Lanes::ZERO; self.gates.inputs],
            d_memory: vec![Lanes::ZERO; self.units],
        }
    }

    /// Steps must come in order from the first.
    #[simd]
    pub(super) fn forward<S: Simd>(
        &self,
        simd: S,
        weights: &[f32],
        tape: &mut CellTape,
        step: usize,
    ) {
        let (joined, state) = tape.joined.row_and_next(step);
        let (before, after) = tape.memory.row_and_next(step);
        let (gates, squashed) = (tape.gates.row_mut(step), tape.squashed.row_mut(step));
        if step == 0 {
            self.gates.pack(weights, &mut tape.panels);
        }
        self.gates.forward_packed(simd, &tape.panels, joined, gates);
        // Short loops without long chains, so that the processor overlaps their turns.
        let [input, forget, candidate, output] = quarters(gates);
        for gates in [&mut *input, &mut *forget, &mut *output] {
            for gate in gates {
                gate.set(sigmoid(gate.get(simd)));
            }
        }
        for gate in &mut *candidate {
            gate.set(tanh(gate.get(simd)));
        }
        for unit in 0..self.units {
            let kept = forget[unit].get(simd) * before[unit].get(simd);
            let memory = input[unit].get(simd).mul_add(candidate[unit].get(simd), kept);
            let shown = tanh(memory);
            after[unit].set(memory);
            squashed[unit].set(shown);
            state[unit].set(output[unit].get(simd) * shown);
        }
    }

    /// Runs through `past`, whose steps may have more features than this cell reads.
    #[inline(always)]
    pub(super) fn read<S: Simd, const F: usize>(
        &self,
        simd: S,
        weights: &[f32],
        past: &[[Lanes; F]],
        tape: &mut CellTape,
    ) {
        for (step, features) in past.iter().enumerate() {
            let inputs = &mut tape.joined.row_mut(step)[self.units..];
            inputs.copy_from_slice(&features[..inputs.len()]);
            self.forward(simd, weights, tape, step);
        }
    }

    /// Turns the slopes of the state after `step` into those of the first `wanted` values it read.
    #[simd]
    pub(super) fn backward<S: Simd>(
        &self,
        simd: S,
        weights: &[f32],
        tape: &mut CellTape,
        step: usize,
        wanted: usize,
    ) {
        let (before, squashed) = (tape.memory.row(step), tape.squashed.row(step));
        let gates = tape.gates.row_mut(step);
        let [input, forget, candidate, output] = quarters(gates);
        for unit in 0..self.units {
            let (i, f) = (input[unit].get(simd), forget[unit].get(simd));
            let (g, o) = (candidate[unit].get(simd), output[unit].get(simd));
            let (shown, d_state) = (squashed[unit].get(simd), tape.d_joined[unit].get(simd));
            let d_shown = d_state * o;
            let d_memory =
                d_shown.mul_add(shown.mul_add(-shown, 1.0), tape.d_memory[unit].get(simd));
            output[unit].set(d_state * shown * o.mul_add(-o, o));
            input[unit].set(d_memory * g * i.mul_add(-i, i));
            candidate[unit].set(d_memory * i * g.mul_add(-g, 1.0));
            forget[unit].set(d_memory * before[unit].get(simd) * f.mul_add(-f, f));
            tape.d_memory[unit].set(d_memory * f);
        }
        tape.d_joined.fill(Lanes::ZERO);
        self.gates.backward(simd, weights, gates, &mut tape.d_joined[..wanted]);
    }

    /// Adds the gradient of every step, once the backward pass has reached the first.
    #[inline(always)]
    pub(super) fn accumulate<S: Simd>(&self, simd: S, tape: &CellTape, gradient: &mut [f32]) {
        self.gates.accumulate(simd, tape.joined.rows_from(0), tape.gates.rows_from(0), gradient);
    }

    pub(super) fn at_rest(&self) -> CellState {
        CellState {
            joined: vec![0.0; self.gates.inputs],
            memory: vec![0.0; self.units],
            gates: vec![0.0; self.gates.outputs],
        }
    }

    /// One step of a single example, which first puts `inputs` at the end of `joined`.
    #[simd]
    pub(super) fn advance<S: Simd>(
        &self,
        simd: S,
        weights: &[f32],
        inputs: &[f32],
        cell: &mut CellState,
    ) {
        let CellState { joined, memory, gates } = cell;
        joined[self.gates.inputs - inputs.len()..].copy_from_slice(inputs);
        self.gates.apply(simd, weights, joined, gates);
        // One pass of tanh serves all the gates, since sigmoid(x) = (1 + tanh(x/2)) / 2.
        let [input, forget, _, output] = quarters(gates);
        for gates in [input, forget, output] {
            gates.iter_mut().for_each(|gate| *gate *= 0.5);
        }
        tanh_each(simd, gates);
        let [input, forget, candidate, output] = quarters(gates);
        let state = &mut joined[..self.units];
        for (unit, (memory, state)) in memory.iter_mut().zip(&mut *state).enumerate() {
            *memory =
                0.5 * ((1.0 + forget[unit]) * *memory + (1.0 + input[unit]) * candidate[unit]);
            *state = *memory;
        }
        tanh_each(simd, state);
        state.iter_mut().zip(output).for_each(|(state, gate)| *state *= 0.5 + 0.5 * *gate);
    }
}

#[inline(always)]
fn quarters<T>(gates: &mut [T]) -> [&mut [T]; 4] {
    let units = gates.len() / 4;
    let (input, rest) = gates.split_at_mut(units);
    let (forget, rest) = rest.split_at_mut(units);
    let (candidate, rest) = rest.split_at_mut(units);
    [input, forget, candidate, &mut rest[..units]]
}
