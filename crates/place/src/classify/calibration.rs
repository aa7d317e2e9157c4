//! How far the model's chances can be trusted, found by rehearsal: each known workload is given the
//! runs that the new one has had, and is predicted from the others.

use super::matrix::spaced;
use super::posterior::Posterior;
use super::{Classifier, Row};

/// Outside a 90% interval, on each side.
const TAIL: f64 = 0.05;
const REHEARSALS: usize = 120;
const CELLS_IN_A_REHEARSAL: usize = 32;
/// The model's own word counts as so many workloads, against widening and against narrowing. A
/// rehearsal flatters it, since the kernel was fitted with that workload among the rest.
const TRUST: [f64; 2] = [10.0, 60.0];
/// With more runs than this a rehearsal is costly, and the runs speak for themselves.
const MOST_RUNS: usize = 32;

/// The tail, as the model has it, that really holds [`TAIL`] of the truth.
pub struct Calibration(f64);

impl Calibration {
    pub fn of(classifier: &Classifier, runs: &[usize]) -> Self {
        let rows = &classifier.rows;
        let can_rehearse = |&at: &usize| {
            rows[at].cells.len() > runs.len()
                && runs.iter().all(|&run| rows[at].value(run).is_some())
        };
        let able: Vec<usize> = (0..rows.len()).filter(can_rehearse).collect();
        if able.len() < 3 || runs.len() > MOST_RUNS {
            return Self(TAIL);
        }
        let rehearsals = spaced(able.len(), REHEARSALS).into_iter();
        let rehearsals: Vec<_> =
            rehearsals.map(|at| rehearse(classifier, able[at], runs)).collect();
        let outside = |tail: f64| {
            let share = |tails: &Vec<f64>| {
                tails.iter().filter(|&&it| it < tail).count() as f64 / tails.len() as f64
            };
            let seen: f64 = rehearsals.iter().map(share).sum();
            let trust = TRUST[usize::from(tail > TAIL)];
            (seen + trust * 2.0 * tail) / (rehearsals.len() as f64 + trust)
        };
        let (mut low, mut high) = (TAIL / 10.0, 4.0 * TAIL);
        for _ in 0..12 {
            let middle = f64::midpoint(low, high);
            *(if outside(middle) < 2.0 * TAIL { &mut low } else { &mut high }) = middle;
        }
        Self(low)
    }

    /// The model's quantiles that bound a 90% interval.
    pub fn levels(&self) -> [f64; 2] {
        [self.0, 1.0 - self.0]
    }

    /// A chance by the model, corrected to agree with the intervals.
    pub fn chance(&self, stated: f64) -> f64 {
        match stated {
            _ if stated > 0.5 => 1.0 - self.chance(1.0 - stated),
            _ if stated < self.0 => TAIL * stated / self.0,
            _ => TAIL + (0.5 - TAIL) * (stated - self.0) / (0.5 - self.0),
        }
    }
}

/// For some of a known workload's other values, the chance that was given to one so far out on its side.
fn rehearse(classifier: &Classifier, known: usize, runs: &[usize]) -> Vec<f64> {
    let truth = &classifier.rows[known];
    let values = runs.iter().filter_map(|&run| truth.value(run)).collect();
    let given = Row { cells: runs.to_vec(), values, failed: Vec::new() };
    let rest: Vec<usize> = truth.cells.iter().copied().filter(|at| !runs.contains(at)).collect();
    // Each starts elsewhere, so that together they cover the table.
    let wanted = spaced(rest.len(), CELLS_IN_A_REHEARSAL).into_iter();
    let wanted: Vec<usize> = wanted.map(|at| rest[(at + known) % rest.len()]).collect();
    let posterior = Posterior::new(classifier, &given, &wanted, Some(known));
    let tail = |(at, &cell): (usize, &usize)| {
        let below = posterior.mixture(at).chance_below(truth.value(cell)?);
        Some(below.min(1.0 - below))
    };
    wanted.iter().enumerate().filter_map(tail).collect()
}
