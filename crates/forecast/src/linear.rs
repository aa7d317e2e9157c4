//! The little linear algebra that least squares needs.

use std::iter::Sum;
use std::ops::{Add, Mul};

/// Sums in separate lanes, so that the compiler may use vector instructions.
#[inline]
pub(crate) fn dot<T>(left: &[T], right: &[T]) -> T
where
    T: Copy + Default + Add<Output = T> + Mul<Output = T> + Sum,
{
    let length = left.len().min(right.len());
    let (left, left_rest) = left[..length].as_chunks::<4>();
    let (right, right_rest) = right[..length].as_chunks::<4>();
    let mut lanes = [T::default(); 4];
    for (left, right) in left.iter().zip(right) {
        lanes = std::array::from_fn(|lane| lanes[lane] + left[lane] * right[lane]);
    }
    let rest: T = left_rest.iter().zip(right_rest).map(|(&a, &b)| a * b).sum();
    (lanes[0] + lanes[2]) + (lanes[1] + lanes[3]) + rest
}

/// The Cholesky factor of a symmetric, positive definite matrix.
pub(crate) struct Cholesky {
    size: usize,
    lower: Vec<f64>,
}

impl Cholesky {
    /// Reads only the lower triangle of the row-major `matrix`.
    pub(crate) fn new(mut matrix: Vec<f64>, size: usize) -> Self {
        for row in 0..size {
            let (above, rest) = matrix.split_at_mut(row * size);
            for (column, other) in above.chunks_exact(size).enumerate() {
                rest[column] = (rest[column] - dot(&rest[..column], other)) / other[column];
            }
            rest[row] = (rest[row] - dot(&rest[..row], &rest[..row])).sqrt();
        }
        Self { size, lower: matrix }
    }

    /// Solves the leading `target.len()` equations in as many unknowns, if they are sound.
    pub(crate) fn solve(&self, target: &[f64]) -> Option<Vec<f64>> {
        let mut solution = target.to_vec();
        let rows = self.lower.chunks_exact(self.size).take(target.len()).enumerate();
        for (index, row) in rows.clone() {
            solution[index] = (solution[index] - dot(&solution[..index], row)) / row[index];
        }
        for (index, row) in rows.rev() {
            let value = solution[index] / row[index];
            solution[index] = value;
            solution[..index].iter_mut().zip(row).for_each(|(rest, entry)| *rest -= value * entry);
        }
        solution.iter().all(|value| value.is_finite()).then_some(solution)
    }
}
