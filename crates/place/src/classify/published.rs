//! The paper's method: a singular value decomposition gives a start, and PQ reconstruction by
//! stochastic gradient descent fills the gaps. It runs on logarithms, with a bias for each row and
//! column, and gives no intervals.

use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};

use super::matrix::{add, dot, mean};
use super::{BadTable, Row, Run, Scale};

/// Factors are kept until they hold this share of the variance.
const VARIANCE_KEPT: f64 = 0.95;
const MOST_FACTORS: usize = 10;
const POWER_STEPS: usize = 30;
const EPOCHS: usize = 20;
const NEW_ROW_EPOCHS: usize = 300;
const LEARNING_RATE: f64 = 0.01;
const REGULARISATION: f64 = 0.02;

#[derive(Clone, Debug)]
pub struct Factors {
    biases: Vec<f64>,
    /// A row of Q for each configuration.
    columns: Vec<Vec<f64>>,
}

impl Factors {
    /// Values must be above zero. Failed runs are gaps.
    pub fn learn(configurations: usize, known: &[Vec<Run>], seed: u64) -> Result<Self, BadTable> {
        let rows = known.iter().map(|runs| Row::of(runs, configurations, Scale::POSITIVE));
        let rows: Vec<Row> = rows.collect::<Result<_, _>>()?;
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        let mut by_column = vec![Vec::new(); configurations];
        for row in &rows {
            let level = mean(&row.values);
            row.cells
                .iter()
                .zip(&row.values)
                .for_each(|(&at, value)| by_column[at].push(value - level));
        }
        let biases: Vec<f64> = by_column.iter().map(|values| mean(values)).collect();

        let (mut entries, mut left) = (Vec::new(), vec![vec![0.0; configurations]; rows.len()]);
        for (at, row) in rows.iter().enumerate() {
            let (level, deviations) = deviations(row, &biases);
            for (&cell, deviation) in row.cells.iter().zip(deviations) {
                left[at][cell] = deviation - level;
                entries.push((at, cell, deviation - level));
            }
        }
        let (mut p, mut q) = decompose(left, configurations, &mut random);
        for _ in 0..EPOCHS {
            entries.shuffle(&mut random);
            for &(row, cell, value) in &entries {
                let error = (value - dot(&p[row], &q[cell])).clamp(-1.0, 1.0);
                for (p, q) in p[row].iter_mut().zip(&mut q[cell]) {
                    (*p, *q) = (descend(*p, error * *q), descend(*q, error * *p));
                }
            }
        }
        Ok(Self { biases, columns: q })
    }

    /// A new workload's value in every configuration. Q stays as it is, and its row of P is fitted.
    pub fn complete(&self, runs: &[Run]) -> Result<Vec<f64>, BadTable> {
        let row = Row::of(runs, self.biases.len(), Scale::POSITIVE)?;
        let (mut level, deviations) = deviations(&row, &self.biases);
        let mut p = vec![0.0; self.columns.first().map_or(0, Vec::len)];
        for _ in 0..NEW_ROW_EPOCHS {
            for (&cell, deviation) in row.cells.iter().zip(&deviations) {
                let q = &self.columns[cell];
                let error = (deviation - level - dot(&p, q)).clamp(-1.0, 1.0);
                level += LEARNING_RATE * error;
                p.iter_mut().zip(q).for_each(|(p, q)| *p = descend(*p, error * q));
            }
        }
        let value = |cell: usize| {
            row.value(cell)
                .unwrap_or_else(|| level + self.biases[cell] + dot(&p, &self.columns[cell]))
        };
        Ok((0..self.biases.len()).map(|cell| value(cell).exp()).collect())
    }
}

/// A row's values less their columns' biases, after the mean of those.
fn deviations(row: &Row, biases: &[f64]) -> (f64, Vec<f64>) {
    let left: Vec<f64> = row.cells.iter().zip(&row.values).map(|(&at, v)| v - biases[at]).collect();
    (mean(&left), left)
}

fn descend(factor: f64, pull: f64) -> f64 {
    factor + LEARNING_RATE * (pull - REGULARISATION * factor)
}

/// The leading singular triples by power iteration, as `P = U √Σ` and `Q = V √Σ`.
fn decompose(
    mut left: Vec<Vec<f64>>,
    columns: usize,
    random: &mut Xoshiro256PlusPlus,
) -> (Vec<Vec<f64>>, Vec<Vec<f64>>) {
    let variance = |rows: &[Vec<f64>]| rows.iter().map(|row| dot(row, row)).sum::<f64>();
    let enough = ((1.0 - VARIANCE_KEPT) * variance(&left)).max(1e-12);
    let (mut p, mut q) = (vec![Vec::new(); left.len()], vec![Vec::new(); columns]);
    for _ in 0..MOST_FACTORS {
        if variance(&left) <= enough {
            break;
        }
        let mut v: Vec<f64> = (0..columns).map(|_| random.random_range(-1.0..1.0)).collect();
        for _ in 0..POWER_STEPS {
            let mut next = vec![0.0; columns];
            left.iter().for_each(|row| add(&mut next, dot(row, &v), row));
            let length = dot(&next, &next).sqrt();
            v = next.into_iter().map(|value| value / length).collect();
        }
        let scores: Vec<f64> = left.iter().map(|row| dot(row, &v)).collect();
        let root = dot(&scores, &scores).powf(0.25);
        for ((row, p), score) in left.iter_mut().zip(&mut p).zip(scores) {
            add(row, -score, &v);
            p.push(score / root);
        }
        q.iter_mut().zip(v).for_each(|(q, value)| q.push(value * root));
    }
    (p, q)
}
