//! The little dense algebra that Gaussians need.

use std::ops::{Index, IndexMut};

/// Square. Indexing gives a row.
#[derive(Clone, Debug)]
pub struct Matrix {
    size: usize,
    values: Vec<f64>,
}

impl Matrix {
    pub fn zero(size: usize) -> Self {
        Self { size, values: vec![0.0; size * size] }
    }

    pub fn symmetric(size: usize, entry: impl Fn(usize, usize) -> f64) -> Self {
        Self::by_rows(size, |i, row| {
            row.iter_mut().enumerate().for_each(|(j, to)| *to = entry(i, j))
        })
    }

    /// Symmetric, from `fill`, which is given each row as far as the diagonal.
    pub fn by_rows(size: usize, fill: impl FnMut(usize, &mut [f64])) -> Self {
        let mut matrix = Self::zero(size);
        matrix.rewrite(fill);
        matrix
    }

    fn rewrite(&mut self, mut fill: impl FnMut(usize, &mut [f64])) {
        /// Rows are mirrored so many at a time, to stay in the cache.
        const BAND: usize = 16;
        (0..self.size).for_each(|i| fill(i, &mut self[i][..=i]));
        for band in (0..self.size).step_by(BAND) {
            let end = self.size.min(band + BAND);
            for j in 0..end {
                (band.max(j)..end).for_each(|i| self[j][i] = self[i][j]);
            }
        }
    }

    pub fn size(&self) -> usize {
        self.size
    }

    pub fn add(&mut self, weight: f64, other: &Self) {
        add(&mut self.values, weight, &other.values);
    }

    pub fn add_outer(&mut self, weight: f64, vector: &[f64]) {
        for (i, value) in vector.iter().enumerate() {
            add(&mut self[i], weight * value, vector);
        }
    }

    /// Many weighted outer products in one pass. Only the lower triangle is read.
    pub fn add_outers(&mut self, terms: &[(f64, impl AsRef<[f64]>)]) {
        self.rewrite(|i, row| {
            for (weight, vector) in terms {
                add(row, weight * vector.as_ref()[i], vector.as_ref());
            }
        });
    }

    pub fn scale(&mut self, factor: f64) {
        self.values.iter_mut().for_each(|value| *value *= factor);
    }

    /// The trace of the product of two symmetric matrices.
    pub fn inner(&self, other: &Self) -> f64 {
        dot(&self.values, &other.values)
    }

    /// `self · filling · self`, of two symmetric matrices.
    pub fn around(&self, filling: &Self) -> Self {
        let mut half = Self::zero(self.size);
        for i in 0..self.size {
            for j in 0..self.size {
                half[i][j] = dot(&self[i], &filling[j]);
            }
        }
        Self::symmetric(self.size, |i, j| dot(&half[i], &self[j]))
    }
}

impl Index<usize> for Matrix {
    type Output = [f64];

    fn index(&self, row: usize) -> &[f64] {
        &self.values[row * self.size..][..self.size]
    }
}

impl IndexMut<usize> for Matrix {
    fn index_mut(&mut self, row: usize) -> &mut [f64] {
        &mut self.values[row * self.size..][..self.size]
    }
}

/// A covariance as `L Lᵀ`.
pub struct Cholesky(Matrix);

impl Cholesky {
    pub fn of(size: usize, covariance: impl Fn(usize, usize) -> f64) -> Self {
        let mut lower = Matrix::zero(size);
        for i in 0..size {
            for j in 0..=i {
                let entry = covariance(i, j);
                let left = entry - dot(&lower[i][..j], &lower[j][..j]);
                // Rounding can leave a cell that others determine with no variance, or less.
                lower[i][j] = if i == j {
                    left.max(1e-12 * entry).max(1e-30).sqrt()
                } else {
                    left / lower[j][j]
                };
            }
        }
        Self(lower)
    }

    /// `L⁻¹ vector`: deviations with this covariance become independent, with variance 1.
    pub fn whiten(&self, vector: impl IntoIterator<Item = f64>) -> Vec<f64> {
        let mut white = Vec::with_capacity(self.0.size);
        for (i, value) in vector.into_iter().enumerate() {
            white.push((value - dot(&self.0[i][..i], &white)) / self.0[i][i]);
        }
        white
    }

    /// The log density, but for a constant, of a whitened deviation.
    pub fn log_density(&self) -> impl Fn(&[f64]) -> f64 + use<> {
        let volume: f64 = (0..self.0.size).map(|i| self.0[i][i].ln()).sum();
        move |white| -0.5 * dot(white, white) - volume
    }

    pub fn inverse(&self) -> Matrix {
        let size = self.0.size;
        let unit = |at: usize| self.whiten((0..size).map(|i| f64::from(i == at)));
        let columns: Vec<_> = (0..size).map(unit).collect();
        Matrix::symmetric(size, |i, j| dot(&columns[i], &columns[j]))
    }
}

pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    // Four sums side by side, which the compiler may not arrange by itself with floats.
    let ((a_fours, a_rest), (b_fours, b_rest)) = (a.as_chunks::<4>(), b.as_chunks::<4>());
    let mut sums = [0.0; 4];
    for (a, b) in a_fours.iter().zip(b_fours) {
        sums = std::array::from_fn(|lane| sums[lane] + a[lane] * b[lane]);
    }
    sums.iter().sum::<f64>() + a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum::<f64>()
}

pub fn add(to: &mut [f64], weight: f64, other: &[f64]) {
    to.iter_mut().zip(other).for_each(|(to, other)| *to += weight * other);
}

/// Zero if there are none.
pub fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len().max(1) as f64
}

/// At most `most` of the numbers below `count`, evenly spread.
pub fn spaced(count: usize, most: usize) -> Vec<usize> {
    let taken = count.min(most);
    (0..taken).map(|index| index * count / taken).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_inverse_undoes_its_matrix() {
        let entry = |i: usize, j: usize| 0.8_f64.powi(i.abs_diff(j) as i32);
        let (matrix, inverse) = (Matrix::symmetric(7, entry), Cholesky::of(7, entry).inverse());
        let back = matrix.around(&inverse);
        for (i, j) in (0..7).flat_map(|i| (0..7).map(move |j| (i, j))) {
            assert!((dot(&matrix[i], &inverse[j]) - f64::from(i == j)).abs() < 1e-12);
            assert!((back[i][j] - matrix[i][j]).abs() < 1e-12);
        }
    }
}
