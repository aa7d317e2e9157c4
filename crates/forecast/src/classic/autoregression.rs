use crate::linear::solve;
use crate::{Forecaster, History, Prediction};

const ORDER: usize = 32;
const SIZE: usize = ORDER + 1;

/// Least squares on a constant and the last minutes.
pub(crate) struct Autoregression {
    gram: Vec<f64>,
    moments: Vec<f64>,
    rows: usize,
    coefficients: Option<Vec<f64>>,
}

impl Autoregression {
    pub(crate) fn new() -> Self {
        Self { gram: vec![0.0; SIZE * SIZE], moments: vec![0.0; SIZE], rows: 0, coefficients: None }
    }
}

impl Forecaster for Autoregression {
    fn name(&self) -> &'static str {
        "ar"
    }

    fn observe(&mut self, history: &History) {
        let Some(mut row) = (0..SIZE).map(|lag| history.ago(lag)).collect::<Option<Vec<_>>>()
        else {
            return;
        };
        let target = std::mem::replace(&mut row[0], 1.0);
        for (index, value) in row.iter().enumerate() {
            self.moments[index] += value * target;
            for (sum, other) in self.gram[index * SIZE..].iter_mut().zip(&row[..=index]) {
                *sum += value * other;
            }
        }
        self.rows += 1;
        if self.rows >= 4 * ORDER && self.rows.is_multiple_of(60) {
            let mut gram = self.gram.clone();
            gram.iter_mut().step_by(SIZE + 1).for_each(|sum| *sum = *sum * (1.0 + 1e-8) + 1e-12);
            self.coefficients = solve(gram, self.moments.clone());
        }
    }

    fn predict(&mut self, history: &History, horizon: usize) -> Option<Prediction> {
        let (constant, weights) = self.coefficients.as_ref()?.split_first()?;
        let mut path = (0..ORDER).rev().map(|lag| history.ago(lag)).collect::<Option<Vec<_>>>()?;
        for _ in 0..horizon {
            let next: f64 = path.iter().rev().zip(weights).map(|(rate, w)| rate * w).sum();
            path.push((constant + next).max(0.0));
        }
        Some(Prediction { centre: path.split_off(ORDER), spread: None })
    }

    fn memory(&self) -> usize {
        8 * SIZE * (SIZE + 2)
    }
}
