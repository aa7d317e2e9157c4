//! The known workloads with their gaps filled, and how they vary.

use std::f64::consts::SQRT_2;

use super::kernel::Kernel;
use super::matrix::{Cholesky, Matrix, add, dot, mean, spaced};
use super::{Row, Scale, Space};

const FILLING_ROUNDS: usize = 3;
/// A row's gaps are filled from at most so many of its runs.
const FILLING_RUNS: usize = 96;
/// What stays unknown about gaps is summed over a sample of rows: this over the configurations squared.
const DOUBT_BUDGET: usize = 20_000_000;
const FEWEST_DOUBTED: usize = 4;
/// The typical row is smoothed through at most so many configurations, since that costs their cube.
const ANCHORS: usize = 256;
/// A variance so large that a level is as good as free.
const ANY_LEVEL: f64 = 100.0;
/// Workloads are first taken to differ from each other by this share of how configurations do.
const USUAL_DIFFERENCE: f64 = 0.5;

/// A workload's row is `mean + level + shape`.
#[derive(Clone, Debug)]
pub struct Population {
    pub mean: Vec<f64>,
    /// The covariance of the error in `mean`. It is large where few workloads have run.
    pub doubt: Matrix,
    pub members: Vec<Member>,
    /// Each member as it would be with somewhat more input, and then with less: the same bends and
    /// cliffs, at other counts of processors. Empty if the configurations have no such count.
    pub relatives: Vec<Member>,
    /// The covariance of the shapes that were seen.
    pub seen: Matrix,
    /// The same, as far as the descriptions of configurations explain it, with `noise`.
    pub described: Matrix,
    pub noise: f64,
    pub level_variance: f64,
}

#[derive(Clone, Debug)]
pub struct Member {
    pub level: f64,
    pub shape: Vec<f64>,
}

impl Population {
    /// Every row has at least one value.
    pub fn learn(space: &Space, scale: Scale, rows: &[Row]) -> Self {
        let (mean, doubt) = typical_row(space, scale, rows);
        let mut kernel = Kernel::vague(space, USUAL_DIFFERENCE);
        let vague = kernel.matrix();
        let mut population = Self {
            mean,
            doubt,
            members: Vec::new(),
            relatives: Vec::new(),
            seen: vague.clone(),
            described: vague.clone(),
            noise: kernel.noise(),
            level_variance: ANY_LEVEL,
        };
        if rows.is_empty() {
            return population;
        }
        // The mean uses up one workload, and the prior counts as one.
        let count = rows.len() as f64;
        let everywhere: Vec<usize> = (0..space.len()).collect();
        for _ in 0..FILLING_ROUNDS {
            let mut scatter = population.fill(rows);
            let prior = |a: usize, b: usize| vague[a][b] / count;
            kernel.fit(&everywhere, |a, b| (scatter[a][b] + prior(a, b)) / count);
            population.described = kernel.matrix();
            scatter.add(1.0, &population.described);
            scatter.scale(1.0 / count);
            population.seen = scatter;
        }
        let relatives = population.members.iter().flat_map(|member| {
            [SQRT_2, 1.0 / SQRT_2].into_iter().filter_map(|factor| {
                Some(Member { level: member.level, shape: space.slid(&member.shape, factor)? })
            })
        });
        population.relatives = relatives.collect();
        let levels: f64 = population.members.iter().map(|member| member.level.powi(2)).sum();
        Self { noise: kernel.noise(), level_variance: (levels + 1.0) / count, ..population }
    }

    /// The members and their relatives, but for one member and its own.
    pub fn centres(&self, held_out: Option<usize>) -> [Vec<&Member>; 2] {
        [&self.members, &self.relatives].map(|centres| {
            let each = centres.len() / self.members.len().max(1);
            let others = centres.iter().enumerate().filter(|&(at, _)| Some(at / each) != held_out);
            others.map(|(_, centre)| centre).collect()
        })
    }

    pub(crate) fn seen_without(&self, held_out: Option<usize>, a: usize, b: usize) -> f64 {
        let Some(own) = held_out.map(|at| &self.members[at]) else { return self.seen[a][b] };
        let count = self.members.len() as f64;
        let its_part = own.shape[a] * own.shape[b] * count / (count - 1.0);
        (self.seen[a][b] * count - its_part) / (count - 1.0)
    }

    /// One round of expectation-maximisation. Returns the expected scatter of the shapes.
    fn fill(&mut self, rows: &[Row]) -> Matrix {
        let size = self.mean.len();
        let mut scatter = Matrix::zero(size);
        let gappy: Vec<usize> = (0..rows.len()).filter(|&at| rows[at].cells.len() < size).collect();
        let sample = spaced(gappy.len(), (DOUBT_BUDGET / (size * size)).max(FEWEST_DOUBTED));
        let mut weights = vec![0.0; rows.len()];
        sample.iter().for_each(|&at| weights[gappy[at]] = gappy.len() as f64 / sample.len() as f64);
        let filled =
            rows.iter().zip(weights).map(|(row, weight)| self.filled(row, weight, &mut scatter));
        let filled: Vec<Vec<f64>> = filled.collect();
        self.mean.fill(0.0);
        filled.iter().for_each(|row| add(&mut self.mean, 1.0 / rows.len() as f64, row));
        let member = |mut shape: Vec<f64>| {
            add(&mut shape, -1.0, &self.mean);
            let level = mean(&shape);
            shape.iter_mut().for_each(|value| *value -= level);
            Member { level, shape }
        };
        self.members = filled.into_iter().map(member).collect();
        // This also mirrors the lower triangle, which is all that `filled` wrote.
        scatter.add_outers(&Vec::from_iter(self.members.iter().map(|member| (1.0, &member.shape))));
        scatter
    }

    /// Adds to `scatter` what stays unknown about the gaps, `weight` times.
    fn filled(&self, row: &Row, weight: f64, scatter: &mut Matrix) -> Vec<f64> {
        let mut filled = self.mean.clone();
        row.cells.iter().zip(&row.values).for_each(|(&cell, &value)| filled[cell] = value);
        let gaps: Vec<usize> = (0..filled.len()).filter(|&at| row.value(at).is_none()).collect();
        if gaps.is_empty() {
            return filled;
        }
        let runs: Vec<usize> =
            spaced(row.cells.len(), FILLING_RUNS).into_iter().map(|at| row.cells[at]).collect();
        let covariance =
            |a: usize, b: usize| 0.9 * self.seen[a][b] + 0.1 * self.described[a][b] + ANY_LEVEL;
        let given = Cholesky::of(runs.len(), |i, j| covariance(runs[i], runs[j]));
        let deviations: Vec<f64> = runs.iter().map(|&run| filled[run] - self.mean[run]).collect();
        let level = mean(&deviations);
        let surprise = given.whiten(deviations.iter().map(|deviation| deviation - level));
        let reach = |&gap: &usize| given.whiten(runs.iter().map(|&run| covariance(run, gap)));
        let reaches: Vec<Vec<f64>> = gaps.iter().map(reach).collect();
        for (&gap, reach) in gaps.iter().zip(&reaches) {
            filled[gap] += level + dot(reach, &surprise);
            let lower = gaps.iter().zip(&reaches).take_while(|it| weight > 0.0 && *it.0 <= gap);
            for (&other, its_reach) in lower {
                scatter[gap][other] += weight * (covariance(gap, other) - dot(reach, its_reach));
            }
        }
        filled
    }
}

/// Each configuration's effect, and the covariance of its error. One that no workload has run is
/// inferred from those that are described like it.
fn typical_row(space: &Space, scale: Scale, rows: &[Row]) -> (Vec<f64>, Matrix) {
    let size = space.len();
    let mut typical = match scale {
        Scale::Ratios { .. } => space.trend.clone(),
        Scale::Differences { .. } => vec![0.0; size],
    };
    let mut kernel = Kernel::vague(space, 1.0);
    let mut counts = vec![0.0; size];
    rows.iter().flat_map(|row| &row.cells).for_each(|&cell| counts[cell] += 1.0);
    let run: Vec<usize> = (0..size).filter(|&cell| counts[cell] > 0.0).collect();
    if run.is_empty() {
        return (typical, kernel.matrix());
    }
    let (effects, misfit) = column_effects(rows, &counts, &typical);
    let level = mean(&run.iter().map(|&cell| effects[cell]).collect::<Vec<_>>());
    let vague = kernel.clone();
    let spread = |a: usize, b: usize| (effects[a] - level) * (effects[b] - level);
    kernel.fit(&run, |a, b| 0.9 * spread(a, b) + 0.1 * vague.between(a, b));
    let prior = kernel.matrix();
    let (all_run, run) =
        (&run, Vec::from_iter(spaced(run.len(), ANCHORS).into_iter().map(|at| run[at])));
    let given = Cholesky::of(run.len(), |i, j| {
        prior[run[i]][run[j]] + f64::from(i == j) * misfit / counts[run[i]] + ANY_LEVEL
    });
    let surprise = given.whiten(run.iter().map(|&cell| effects[cell] - level));
    let reach = |cell: usize| given.whiten(run.iter().map(|&other| prior[other][cell] + ANY_LEVEL));
    let reaches: Vec<Vec<f64>> = (0..size).map(reach).collect();
    let left = |a: usize, b: usize| prior[a][b] + ANY_LEVEL - dot(&reaches[a], &reaches[b]);
    let mut smooth: Vec<f64> = reaches.iter().map(|reach| dot(reach, &surprise)).collect();
    // Where many have run, a new workload's distance from them already includes this error.
    let mut novelty: Vec<f64> = counts.iter().map(|count| 1.0 / (1.0 + count)).collect();
    // One that has been run but is no anchor corrects only itself.
    for &cell in all_run.iter().filter(|cell| run.binary_search(cell).is_err()) {
        let noise = misfit / counts[cell];
        let kept = noise / (noise + left(cell, cell).max(0.0));
        smooth[cell] = kept * smooth[cell] + (1.0 - kept) * (effects[cell] - level);
        novelty[cell] *= kept.sqrt();
    }
    add(&mut typical, 1.0, &smooth);
    let doubt = Matrix::symmetric(size, |a, b| left(a, b) * novelty[a] * novelty[b]);
    (typical, doubt)
}

/// Fits `value = trend + row's level + column's effect`, and returns the variance left too.
fn column_effects(rows: &[Row], counts: &[f64], trend: &[f64]) -> (Vec<f64>, f64) {
    let (mut effects, mut misfit) = (vec![0.0; counts.len()], 0.0);
    for _ in 0..20 {
        let (mut steps, mut squares) = (vec![0.0; counts.len()], 0.0);
        for row in rows {
            let cells = row.cells.iter().zip(&row.values);
            let left: Vec<f64> =
                cells.map(|(&at, value)| value - trend[at] - effects[at]).collect();
            let level = mean(&left);
            for (&cell, left) in row.cells.iter().zip(left) {
                steps[cell] += (left - level) / counts[cell];
                squares += (left - level).powi(2);
            }
        }
        add(&mut effects, 1.0, &steps);
        misfit = (squares + 0.01) / counts.iter().sum::<f64>();
    }
    (effects, misfit)
}
