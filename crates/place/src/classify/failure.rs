//! The chance that a run fails, as a linear prediction from the runs that did and did not.

use super::matrix::{Cholesky, Matrix, dot};
use super::{Row, Space};

/// Failures that have no pattern, as a variance.
const FLUKES: f64 = 0.02;
/// The variance shared by configurations that are described alike.
const CONTAGION: f64 = 0.04;

#[derive(Clone, Debug)]
pub struct Failures {
    rates: Vec<f64>,
    covariance: Matrix,
}

impl Failures {
    pub fn learn(space: &Space, rows: &[Row]) -> Self {
        let (mut failed, mut tried) = (vec![0.0; space.len()], vec![0.0; space.len()]);
        for row in rows {
            row.failed.iter().for_each(|&cell| failed[cell] += 1.0);
            row.failed.iter().chain(&row.cells).for_each(|&cell| tried[cell] += 1.0);
        }
        let overall = failed.iter().sum::<f64>() / tried.iter().sum::<f64>().max(1.0);
        let rate = |(failed, tried): (&f64, &f64)| (failed + overall) / (tried + 1.0);
        let rates: Vec<f64> = failed.iter().zip(&tried).map(rate).collect();
        let mut covariance = Matrix::symmetric(space.len(), |a, b| {
            let shared = space.groupings.iter().filter(|groups| groups[a] == groups[b]).count();
            let alike = (1 + shared) as f64 / (1 + space.groupings.len()) as f64;
            CONTAGION * alike * space.nearness(a, b).powi(2) + FLUKES * f64::from(a == b)
        });
        let deviations = rows.iter().filter(|_| overall > 0.0).map(|row| {
            let mut deviation = vec![0.0; space.len()];
            row.cells.iter().for_each(|&cell| deviation[cell] = -rates[cell]);
            row.failed.iter().for_each(|&cell| deviation[cell] = 1.0 - rates[cell]);
            (1.0 / rows.len() as f64, deviation)
        });
        covariance.add_outers(&deviations.collect::<Vec<_>>());
        Self { rates, covariance }
    }

    pub fn chances(&self, row: &Row) -> Vec<f64> {
        let tried: Vec<usize> = row.cells.iter().chain(&row.failed).copied().collect();
        let given = Cholesky::of(tried.len(), |i, j| self.covariance[tried[i]][tried[j]]);
        let surprise =
            given.whiten(tried.iter().map(|&at| f64::from(row.has_failed(at)) - self.rates[at]));
        let chance = |cell: usize| {
            if tried.contains(&cell) {
                return f64::from(row.has_failed(cell));
            }
            let reach = given.whiten(tried.iter().map(|&at| self.covariance[at][cell]));
            (self.rates[cell] + dot(&reach, &surprise)).clamp(0.0, 0.99)
        };
        (0..self.rates.len()).map(chance).collect()
    }
}
