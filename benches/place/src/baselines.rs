//! Two simple peers, both on logarithms.

use foresail_bench_sections::tables::mean;
use foresail_place::classify::Run;

/// The share of the covariance that is moved to its diagonal.
const SHRINKAGE: f64 = 0.05;
const ANY_LEVEL: f64 = 100.0;

/// One Gaussian over whole rows.
#[derive(Clone)]
pub struct Gaussian {
    means: Vec<f64>,
    covariance: Vec<Vec<f64>>,
}

fn logs(runs: &[Run]) -> impl Iterator<Item = (usize, f64)> {
    runs.iter().filter_map(|&(at, outcome)| Some((at, outcome.value()?.ln())))
}

fn offset(means: &[f64], runs: &[Run]) -> f64 {
    mean(logs(runs).map(|(at, log)| log - means[at]))
}

impl Gaussian {
    /// Gaps are filled with the column's mean, at the row's level.
    pub fn learn(size: usize, known: &[Vec<Run>]) -> Self {
        let (mut columns, zero) = (vec![Vec::new(); size], vec![0.0; size]);
        for runs in known {
            let level = offset(&zero, runs);
            logs(runs).for_each(|(at, log)| columns[at].push(log - level));
        }
        let means: Vec<f64> =
            columns.iter().map(|logs| if logs.is_empty() { 0.0 } else { mean(logs) }).collect();
        let mut covariance = vec![zero.clone(); size];
        for runs in known {
            let (level, mut shape) = (offset(&means, runs), zero.clone());
            logs(runs).for_each(|(at, log)| shape[at] = log - level - means[at]);
            for (row, own) in covariance.iter_mut().zip(&shape) {
                add(row, own * (1.0 - SHRINKAGE) / known.len() as f64, &shape);
            }
        }
        let variance = mean((0..size).map(|at| covariance[at][at]));
        for (at, row) in covariance.iter_mut().enumerate() {
            row.iter_mut().for_each(|entry| *entry += ANY_LEVEL);
            row[at] += SHRINKAGE * variance;
        }
        Self { means, covariance }
    }

    /// The columns' means, moved by the runs' mean distance from them.
    pub fn mean_offset(&self, runs: &[Run]) -> Vec<f64> {
        let offset = offset(&self.means, runs);
        self.means.iter().map(|mean| (mean + offset).exp()).collect()
    }

    /// Takes the run that removes most variance, and returns it.
    pub fn measure_next(&mut self, offered: &[Run]) -> Option<Run> {
        let lesson = |&(at, _): &Run| {
            let row = &self.covariance[at];
            row.iter().map(|shared| shared * shared).sum::<f64>() / row[at].max(1e-9)
        };
        let run = *offered.iter().max_by(|a, b| lesson(a).total_cmp(&lesson(b)))?;
        let (at, shared) = (run.0, self.covariance[run.0].clone());
        let surprise = run.1.value()?.ln() - self.means[at];
        add(&mut self.means, surprise / shared[at], &shared);
        for (row, own) in self.covariance.iter_mut().zip(&shared) {
            add(row, -own / shared[at], &shared);
        }
        Some(run)
    }

    pub fn value(&self, configuration: usize) -> f64 {
        self.means[configuration].exp()
    }
}

fn add(to: &mut [f64], weight: f64, other: &[f64]) {
    to.iter_mut().zip(other).for_each(|(to, other)| *to += weight * other);
}
