//! Estimates a workload's performance in every configuration from a few runs of it.
//!
//! A new workload is taken to resemble one of the known ones, more or less closely. That is a
//! mixture of Gaussians, with a component for each known workload at each `spread`. Runs reweigh the
//! components and bend each of them, which gives a [`Belief`]. [`published`] is the paper's method.

mod belief;
mod calibration;
mod failure;
mod kernel;
mod matrix;
mod mixture;
mod population;
mod posterior;
pub mod published;
mod scale;
mod space;
mod spread;

pub use self::belief::{Belief, Choice, Estimate, Goal};
use self::failure::Failures;
use self::population::Population;
pub use self::scale::Scale;
pub use self::space::{Better, Setting, Space, counts_processors};
use self::spread::Shares;

pub const MAX_COLUMNS: usize = 32;
pub const MAX_CONFIGURATIONS: usize = 2000;
/// Known workloads times configurations.
pub const MAX_CELLS: usize = 1_000_000;

/// How a run ended.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outcome {
    Value(f64),
    Failed,
}

impl Outcome {
    pub fn value(self) -> Option<f64> {
        match self {
            Self::Value(value) => Some(value),
            Self::Failed => None,
        }
    }
}

/// A configuration, by its place in the [`Space`], and what happened in it.
pub type Run = (usize, Outcome);

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum BadTable {
    #[error("there is no configuration to estimate")]
    NoConfigurations,
    #[error("{0} columns describe a configuration, and the limit is {MAX_COLUMNS}")]
    TooManyColumns(usize),
    #[error(
        "there are {0} configurations, and the limit is {MAX_CONFIGURATIONS}; \
         leave out any column that differs from run to run"
    )]
    TooManyConfigurations(usize),
    #[error("workloads times configurations come to {0}, and the limit is {MAX_CELLS}")]
    TooManyCells(usize),
    #[error("configuration {0} does not have one setting for each column")]
    Ragged(usize),
    #[error("there is no configuration {0}")]
    NoSuchConfiguration(usize),
    #[error("{0:e} is outside the range of what can be measured here")]
    OutOfRange(f64),
}

/// What earlier workloads teach about the next.
#[derive(Clone, Debug)]
pub struct Classifier {
    scale: Scale,
    /// The known workloads that had a success, in the order of the population's members.
    rows: Vec<Row>,
    population: Population,
    shares: Shares,
    failures: Failures,
}

impl Classifier {
    /// `known` holds the runs of each earlier workload. It may be sparse, or empty.
    pub fn learn(space: &Space, scale: Scale, known: &[Vec<Run>]) -> Result<Self, BadTable> {
        let cells = known.len() * space.len();
        if cells > MAX_CELLS {
            return Err(BadTable::TooManyCells(cells));
        }
        let rows = known.iter().map(|runs| Row::of(runs, space.len(), scale));
        let rows: Vec<Row> = rows.collect::<Result<_, _>>()?;
        let failures = Failures::learn(space, &rows);
        let rows: Vec<Row> = rows.into_iter().filter(|row| !row.cells.is_empty()).collect();
        let population = Population::learn(space, scale, &rows);
        let shares = spread::learn_shares(&population, &rows);
        Ok(Self { scale, rows, population, shares, failures })
    }

    pub fn configurations(&self) -> usize {
        self.population.mean.len()
    }

    /// What is to be expected of a workload that has had these runs.
    pub fn belief(&self, runs: &[Run]) -> Result<Belief<'_>, BadTable> {
        Ok(Belief::new(self, Row::of(runs, self.configurations(), self.scale)?))
    }
}

/// One workload's runs on the model's scale. Repeats are averaged, and a success outweighs a failure.
#[derive(Clone, Debug, Default)]
struct Row {
    /// Ascending, as is `failed`.
    cells: Vec<usize>,
    values: Vec<f64>,
    failed: Vec<usize>,
}

impl Row {
    fn of(runs: &[Run], configurations: usize, scale: Scale) -> Result<Self, BadTable> {
        let mut runs = runs.to_vec();
        runs.sort_by_key(|&(cell, _)| cell);
        let mut row = Self::default();
        for repeats in runs.chunk_by(|a, b| a.0 == b.0) {
            let cell = repeats[0].0;
            if cell >= configurations {
                return Err(BadTable::NoSuchConfiguration(cell));
            }
            let values = repeats.iter().filter_map(|(_, outcome)| outcome.value());
            let values =
                values.map(|value| scale.to_model(value).ok_or(BadTable::OutOfRange(value)));
            let values: Vec<f64> = values.collect::<Result<_, _>>()?;
            if values.is_empty() {
                row.failed.push(cell);
            } else {
                row.cells.push(cell);
                row.values.push(matrix::mean(&values));
            }
        }
        Ok(row)
    }

    fn value(&self, cell: usize) -> Option<f64> {
        self.cells.binary_search(&cell).ok().map(|at| self.values[at])
    }

    fn has_failed(&self, cell: usize) -> bool {
        self.failed.binary_search(&cell).is_ok()
    }
}
