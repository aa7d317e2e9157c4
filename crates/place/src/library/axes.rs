//! The paper's scale-up, scale-out and heterogeneity matrices. Each is a line of configurations
//! through one reference, and a configuration off the lines gets the product of their ratios.

use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IteratorRandom;

use crate::allocate::Shape;
use crate::classify::published::Factors;
use crate::classify::{BadTable, Run};

#[derive(Clone, Debug)]
pub struct Axes {
    reference: usize,
    lines: Vec<Line>,
}

#[derive(Clone, Debug)]
struct Line {
    cells: Vec<usize>,
    /// For every cell, the place on this line that has its size, its count or its type.
    shadows: Vec<Option<usize>>,
    factors: Factors,
}

impl Axes {
    pub fn learn(
        shapes: &[Shape],
        cells: &[(usize, usize)],
        largest_probe: usize,
        known: &[Vec<Run>],
    ) -> Result<Self, BadTable> {
        let agree = |axis: usize, a: usize, b: usize| {
            let (first, second) = (&shapes[cells[a].0], &shapes[cells[b].0]);
            match axis {
                0 => first.sizes == second.sizes && first.parameters == second.parameters,
                1 => first.count == second.count,
                _ => cells[a].1 == cells[b].1,
            }
        };
        let line = |axis: usize, through: usize| -> Vec<usize> {
            let on_it =
                |&cell: &usize| (0..3).all(|other| other == axis || agree(other, cell, through));
            (0..cells.len()).filter(on_it).collect()
        };
        // The reference that most known workloads could run, and then the one with the longest lines.
        let merit = |&cell: &usize| {
            let ran = known.iter().flatten().filter(|run| run.0 == cell && run.1.value().is_some());
            (ran.count(), (0..3).map(|axis| line(axis, cell).len()).sum::<usize>())
        };
        let small = (0..cells.len()).filter(|&cell| shapes[cells[cell].0].count <= largest_probe);
        let reference = small.max_by_key(merit).ok_or(BadTable::NoConfigurations)?;
        let lines = (0..3).map(|axis| {
            let on_it = line(axis, reference);
            let rows: Vec<Vec<Run>> = known.iter().map(|runs| along(&on_it, runs)).collect();
            let shadow = |cell| on_it.iter().position(|&other| agree(axis, cell, other));
            let shadows = (0..cells.len()).map(shadow).collect();
            Ok(Line { factors: Factors::learn(on_it.len(), &rows, 0)?, shadows, cells: on_it })
        });
        Ok(Self { reference, lines: lines.collect::<Result<_, _>>()? })
    }

    /// The reference, and one more on each line.
    pub fn probes(
        &self,
        allowed: impl Fn(usize) -> bool,
        random: &mut Xoshiro256PlusPlus,
    ) -> Vec<usize> {
        let others = self.lines.iter().filter_map(|line| {
            line.cells
                .iter()
                .copied()
                .filter(|&at| at != self.reference && allowed(at))
                .choose(random)
        });
        [self.reference].into_iter().chain(others).collect()
    }

    /// Zero for what has failed or cannot be estimated.
    pub fn complete(&self, runs: &[Run]) -> Result<Vec<f64>, BadTable> {
        let mut rates = vec![1.0; self.lines[0].shadows.len()];
        for line in &self.lines {
            let values = line.factors.complete(&along(&line.cells, runs))?;
            let value = |cell: usize| line.shadows[cell].map_or(0.0, |at| values[at]);
            let reference = value(self.reference);
            rates.iter_mut().enumerate().for_each(|(cell, rate)| *rate *= value(cell) / reference);
        }
        let measured = runs.iter().filter(|run| rates[run.0] > 0.0);
        let levels: Vec<f64> =
            measured.filter_map(|run| Some(run.1.value()? / rates[run.0])).collect();
        let level = crate::adapt::median(&levels);
        rates.iter_mut().for_each(|rate| *rate *= level);
        runs.iter().for_each(|&(cell, outcome)| rates[cell] = outcome.value().unwrap_or(0.0));
        Ok(rates)
    }
}

fn along(line: &[usize], runs: &[Run]) -> Vec<Run> {
    runs.iter()
        .filter_map(|&(cell, outcome)| Some((line.binary_search(&cell).ok()?, outcome)))
        .collect()
}
