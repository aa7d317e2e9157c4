use crate::linear::{Cholesky, dot};

/// Rows between solutions: at first, and once a few more change little.
const SOLVE_EVERY: [usize; 2] = [32, 96];
const YOUNG_ROWS: usize = 2048;

/// Online least squares on `N` columns that shrinks towards zero and slowly forgets. Rows enter
/// the sums `BATCH` at a time, which lets those use vector instructions.
#[derive(Clone, Debug)]
pub(super) struct Ridge<const N: usize, const BATCH: usize> {
    penalty: f64,
    /// Rows after which one counts for 1/e.
    memory: f64,
    columns: [[f32; BATCH]; N],
    outcomes: [f32; BATCH],
    rows: usize,
    /// The lower triangle, row after row.
    gram: Vec<f64>,
    moments: [f64; N],
    weights: [f32; N],
}

impl<const N: usize, const BATCH: usize> Ridge<N, BATCH> {
    pub(super) fn new(penalty: f32, memory: f32) -> Self {
        Self {
            penalty: penalty.into(),
            memory: memory.into(),
            columns: [[0.0; BATCH]; N],
            outcomes: [0.0; BATCH],
            rows: 0,
            gram: vec![0.0; triangle(N)],
            moments: [0.0; N],
            weights: [0.0; N],
        }
    }

    pub(super) fn predict(&self, row: &[f32; N]) -> f32 {
        dot(&self.weights, row)
    }

    /// Learns from the row and its outcome, both multiplied by `scale`.
    pub(super) fn add(&mut self, row: &[f32; N], outcome: f32, scale: f32) {
        let slot = self.rows % BATCH;
        for (column, value) in self.columns.iter_mut().zip(row) {
            column[slot] = value * scale;
        }
        self.outcomes[slot] = outcome * scale;
        self.rows += 1;
        if slot + 1 == BATCH {
            self.absorb();
            if self.rows.is_multiple_of(SOLVE_EVERY[usize::from(self.rows >= YOUNG_ROWS)]) {
                self.solve();
            }
        }
    }

    fn absorb(&mut self) {
        // The first rows had no earlier days to read, so a young regression forgets faster.
        let memory = self.memory.min(0.7 * (self.rows + 1440) as f64);
        let keep = 1.0 - BATCH as f64 / memory;
        for (index, column) in self.columns.iter().enumerate() {
            let moment = &mut self.moments[index];
            *moment = *moment * keep + f64::from(dot(column, &self.outcomes));
            for (sum, other) in self.gram[triangle(index)..].iter_mut().zip(&self.columns[..=index])
            {
                *sum = *sum * keep + f64::from(dot(column, other));
            }
        }
    }

    fn solve(&mut self) {
        let mut gram = vec![0.0; N * N];
        for (index, row) in gram.chunks_exact_mut(N).enumerate() {
            row[..=index].copy_from_slice(&self.gram[triangle(index)..][..=index]);
        }
        // The factor covers the rounding of each batch's sums.
        gram.iter_mut().step_by(N + 1).for_each(|sum| *sum = *sum * (1.0 + 1e-5) + self.penalty);
        if let Some(weights) = Cholesky::new(gram, N).solve(&self.moments) {
            self.weights = std::array::from_fn(|index| weights[index] as f32);
        }
    }

    pub(super) fn memory(&self) -> usize {
        size_of::<Self>() + size_of_val(&self.gram[..])
    }
}

const fn triangle(rows: usize) -> usize {
    rows * (rows + 1) / 2
}
