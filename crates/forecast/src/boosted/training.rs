//! Grows trees on histograms of the quantile loss's gradient.

use std::array;

use rand::RngExt;
use rand::seq::SliceRandom;

use super::tree::{DEPTH, LEAVES, Tree};
use crate::evidence::FEATURES;
use crate::examples::{Example, Lesson};
use crate::ladder::{LEVELS, Ladder, RUNGS, slopes};
use crate::{Training, Weights};

const BINS: usize = 64;
/// Features that one tree may use.
const TRIED: usize = 16;
/// Examples that one tree is grown on, at most.
const BAG: usize = 12_000;
const LEAST_EXAMPLES: f32 = 40.0;
/// Each side of a fork is shrunk as if it also held this many examples that need no move.
const PRIOR_EXAMPLES: f32 = 50.0;
/// About what the best fork gains on noise.
const LEAST_GAIN: f32 = 12.0;
/// In usual errors.
const LARGEST_EXCESS: f32 = 20.0;

/// A count, then the gradients of the body, the shoulder and the tail.
type Sums = [f32; 4];
type Histogram = [[Sums; BINS]; TRIED];

pub(super) struct Boosting {
    pub lesson: Lesson,
    pub trees: usize,
    pub pace: f32,
}

/// An example while the forest grows.
struct Row {
    bins: [u8; FEATURES],
    outcome: f32,
    forecast: Ladder,
}

/// An example in one tree's bag.
struct Drawn {
    row: u32,
    /// Within the current depth.
    node: u8,
    bins: [u8; TRIED],
    gradient: Sums,
}

impl Training for Boosting {
    fn work(&self) -> u64 {
        let rows = self.lesson.examples.len();
        (self.trees * (rows.min(BAG) * TRIED * DEPTH * 4 + rows * RUNGS)) as u64
    }

    fn run(self: Box<Self>) -> Weights {
        self.boost(|example| example.outcome)
    }
}

impl Boosting {
    /// Grows the forest towards each example's `outcome`.
    pub(super) fn boost(mut self, outcome: impl Fn(&Example) -> f32) -> Weights {
        let edges = self.edges();
        let row = |example: &Example| {
            let features = example.features();
            let bin = |f: usize| edges[f].partition_point(|&edge| edge <= features[f]) as u8;
            let forecast = self.lesson.starts[example.target()];
            Row { bins: array::from_fn(bin), outcome: outcome(example), forecast }
        };
        let mut rows = Vec::with_capacity(self.lesson.examples.len());
        rows.extend(self.lesson.examples.iter().map(row));
        let mut order: [usize; FEATURES] = array::from_fn(|feature| feature);
        let mut numbers = Vec::with_capacity(self.trees * Tree::NUMBERS);
        for _ in 0..self.trees {
            order.shuffle(&mut self.lesson.rng);
            let tried = array::from_fn(|slot| order[slot]);
            let mut bag = self.draw(&rows, &tried);
            let forks = grow(&mut bag);
            let mut tree = Tree { leaves: leaves(&bag, &rows, self.pace), ..Tree::BARE };
            let forks = forks.map(|(slot, bin)| (tried[slot], bin));
            for (fork, (feature, bin)) in tree.forks.iter_mut().zip(forks) {
                *fork = (feature as u8, edges[feature].get(bin).copied().unwrap_or(f32::MAX));
            }
            for row in &mut rows {
                let node = (0..DEPTH).fold(0, |node, _| {
                    let (feature, bin) = forks[node];
                    2 * node + 1 + usize::from(usize::from(row.bins[feature % FEATURES]) > bin)
                });
                let leaf = &tree.leaves[node + 1 - LEAVES];
                row.forecast = array::from_fn(|rung| row.forecast[rung] + leaf[rung]);
            }
            tree.write(&mut numbers);
        }
        Weights(numbers)
    }

    /// For each feature, the values at which its bins part.
    fn edges(&self) -> [Vec<f32>; FEATURES] {
        let examples = &self.lesson.examples;
        let sample = examples.iter().step_by(examples.len() / 2000 + 1);
        let sample: Vec<_> = sample.map(|example| example.features()).collect();
        array::from_fn(|feature| {
            let mut values: Vec<_> = sample.iter().map(|features| features[feature]).collect();
            values.sort_unstable_by(f32::total_cmp);
            let at_ranks = (1..BINS).filter_map(|bin| values.get(bin * values.len() / BINS));
            let mut edges: Vec<_> = at_ranks.copied().collect();
            values.dedup();
            edges.dedup();
            if values.len() < BINS { values } else { edges }
        })
    }

    fn draw(&mut self, rows: &[Row], tried: &[usize; TRIED]) -> Vec<Drawn> {
        let stride = rows.len().div_ceil(BAG).max(2);
        let scale = LEVELS.map(|level| 1.0 / (level * (1.0 - level)).sqrt());
        let drawn = (0..rows.len() / stride).map(|group| {
            let index = group * stride + self.lesson.rng.random_range(0..stride);
            let row = &rows[index];
            let slopes = slopes(&row.forecast, row.outcome);
            let g: Ladder = array::from_fn(|rung| slopes[rung] * scale[rung]);
            Drawn {
                row: index as u32,
                node: 0,
                bins: tried.map(|feature| row.bins[feature % FEATURES]),
                gradient: [
                    1.0,
                    0.5 * (g[1] + g[2]),
                    0.5 * (g[3] + g[4]),
                    0.3 * (g[5] + g[6] + g[7]),
                ],
            }
        });
        drawn.collect()
    }
}

/// Chooses each fork's slot among the tried features and its last bin on the left, and leaves
/// each drawn example at its leaf.
fn grow(bag: &mut [Drawn]) -> [(usize, usize); LEAVES - 1] {
    let mut forks = [(0, BINS); LEAVES - 1];
    let mut parents: Vec<Histogram> = Vec::new();
    // Which child of each parent has fewer examples. The other's histogram is the difference.
    let mut smaller = vec![0];
    for depth in 0..DEPTH {
        let nodes = 1 << depth;
        let mut histograms = vec![[[[0.0; 4]; BINS]; TRIED]; nodes];
        for drawn in bag.iter().filter(|drawn| drawn.node == smaller[usize::from(drawn.node / 2)]) {
            for (bins, bin) in histograms[usize::from(drawn.node)].iter_mut().zip(drawn.bins) {
                let sums = &mut bins[usize::from(bin) % BINS];
                *sums = plus(*sums, drawn.gradient);
            }
        }
        for (parent, &small) in parents.iter().zip(&smaller) {
            let small = usize::from(small);
            histograms[small ^ 1] = array::from_fn(|slot| {
                array::from_fn(|bin| minus(parent[slot][bin], histograms[small][slot][bin]))
            });
        }
        smaller.clear();
        for (node, histogram) in histograms.iter().enumerate() {
            let (fork, left_is_larger) = best_fork(histogram);
            forks[nodes - 1 + node] = fork;
            smaller.push(2 * node as u8 + u8::from(left_is_larger));
        }
        for drawn in bag.iter_mut() {
            let (slot, bin) = forks[nodes - 1 + usize::from(drawn.node)];
            drawn.node = 2 * drawn.node + u8::from(usize::from(drawn.bins[slot % TRIED]) > bin);
        }
        parents = histograms;
    }
    forks
}

fn best_fork(histogram: &Histogram) -> ((usize, usize), bool) {
    let merit = |[count, a, b, c]: Sums| (a * a + b * b + c * c) / (count + PRIOR_EXAMPLES);
    let total = histogram[0].iter().copied().fold([0.0; 4], plus);
    let (mut best, mut choice) = (merit(total) + LEAST_GAIN, ((0, BINS), true));
    for (slot, bins) in histogram.iter().enumerate() {
        let mut left = [0.0; 4];
        for (bin, sums) in bins.iter().enumerate() {
            left = plus(left, *sums);
            let right = minus(total, left);
            let merit = merit(left) + merit(right);
            if merit > best && left[0].min(right[0]) >= LEAST_EXAMPLES {
                (best, choice) = (merit, ((slot, bin), left[0] > right[0]));
            }
        }
    }
    choice
}

/// Moves each rung of each leaf towards the quantile of its examples.
///
/// A far rung is passed too seldom to read that quantile off. But in an exponential tail it lies
/// the mean excess away, times the logarithm of how much too often the rung is passed.
fn leaves(bag: &[Drawn], rows: &[Row], pace: f32) -> [Ladder; LEAVES] {
    let mut counts = [0.0_f32; LEAVES];
    let (mut passes, mut excess) = ([[0.0; RUNGS]; LEAVES], [[0.0; RUNGS]; LEAVES]);
    for drawn in bag {
        let (leaf, row) = (usize::from(drawn.node), &rows[drawn.row as usize]);
        let over = row.forecast.map(|forecast| (row.outcome - forecast).clamp(0.0, LARGEST_EXCESS));
        counts[leaf] += 1.0;
        passes[leaf] = array::from_fn(|r| passes[leaf][r] + f32::from(u8::from(over[r] > 0.0)));
        excess[leaf] = array::from_fn(|r| excess[leaf][r] + over[r]);
    }
    array::from_fn(|leaf| {
        array::from_fn(|rung| {
            let (count, passed, level) = (counts[leaf], passes[leaf][rung], LEVELS[rung]);
            let prior = 2.0 + PRIOR_EXAMPLES * level * (1.0 - level);
            let odds = |passed: f32| (passed + prior) / (count - passed + prior);
            let reach =
                if rung == 0 { 0.5 } else { level * (excess[leaf][rung] + 2.0) / (passed + 2.0) };
            pace * reach * (odds(passed) / odds(count * (1.0 - level))).ln()
        })
    })
}

#[inline]
fn plus(a: Sums, b: Sums) -> Sums {
    array::from_fn(|lane| a[lane] + b[lane])
}

#[inline]
fn minus(a: Sums, b: Sums) -> Sums {
    array::from_fn(|lane| a[lane] - b[lane])
}
