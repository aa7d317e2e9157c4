//! A performance matrix, and trials on one of its rows.

use std::collections::BTreeMap;
use std::path::Path;

use foresail_bench_sections::tables::mean;
use foresail_place::classify::{Better, Classifier, Outcome, Run, Scale, Setting, Space};
use foresail_source::file::Location;
use foresail_source::file::measurements::{self, Cell, Measurements, Options, Reading};
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;

use crate::Result;

pub struct Matrix {
    pub columns: Vec<String>,
    pub configurations: Vec<Vec<Cell>>,
    /// Of the rows.
    pub names: Vec<String>,
    pub rows: Vec<Vec<Run>>,
}

pub fn read(path: &Path) -> Result<Measurements> {
    let table = measurements::read(Location::Path(path), &Options::default());
    Ok(table.map_err(|cause| format!("{}: {cause}", path.display()))?)
}

impl Matrix {
    pub fn scout(folder: &Path) -> Result<Self> {
        Ok(Self::of(&read(&folder.join("scout.csv"))?, |_| true))
    }

    /// The configurations that `keep` accepts.
    pub fn of(table: &Measurements, keep: impl Fn(&[Cell]) -> bool) -> Self {
        let (mut places, mut configurations) = (BTreeMap::new(), Vec::new());
        let mut rows: BTreeMap<&str, Vec<Run>> = BTreeMap::new();
        for run in table.runs.iter().filter(|run| keep(&run.configuration)) {
            let key: Vec<&str> = run.configuration.iter().map(|cell| cell.text.as_str()).collect();
            let place = *places.entry(key).or_insert_with(|| {
                configurations.push(run.configuration.clone());
                configurations.len() - 1
            });
            let outcome = match run.reading {
                Reading::Value(value) => Outcome::Value(value),
                Reading::Failed => Outcome::Failed,
                Reading::NotRun => continue,
            };
            rows.entry(&run.workload).or_default().push((place, outcome));
        }
        let names = rows.keys().map(|&name| name.to_owned()).collect();
        Self {
            columns: table.columns.clone(),
            configurations,
            names,
            rows: rows.into_values().collect(),
        }
    }

    pub fn without(&self, held_out: usize) -> Vec<Vec<Run>> {
        [&self.rows[..held_out], &self.rows[held_out + 1..]].concat()
    }

    pub fn learn(&self, known: &[Vec<Run>]) -> Result<Classifier> {
        let setting = |cell: &Cell| {
            cell.number.map_or_else(|| Setting::Name(cell.text.clone()), Setting::Number)
        };
        let settings: Vec<Vec<Setting>> =
            self.configurations.iter().map(|cells| cells.iter().map(setting).collect()).collect();
        let space = Space::new(&self.columns, &settings, Some(Better::Lower))?;
        Ok(Classifier::learn(&space, Scale::POSITIVE, known)?)
    }
}

pub fn successes(row: &[Run]) -> Vec<Run> {
    row.iter().copied().filter(|run| run.1 != Outcome::Failed).collect()
}

/// The runs that the classifier asks for, one after another, from those on offer.
pub fn chosen(classifier: &Classifier, offered: &[Run], count: usize) -> Result<Vec<Run>> {
    let (mut runs, find) = (Vec::new(), |at: usize| offered.iter().find(|run| run.0 == at));
    for _ in 0..count {
        let next = classifier.belief(&runs)?.suggestions(1, |at| find(at).is_some());
        runs.extend(next.into_iter().filter_map(find));
    }
    Ok(runs)
}

pub fn drawn(offered: &[Run], count: usize, random: &mut Xoshiro256PlusPlus) -> Vec<Run> {
    offered.sample(random, count).copied().collect()
}

/// The mean of `score`, given a configuration and its true value, over the cells not among `runs`.
pub fn over_unseen(truth: &[Run], runs: &[Run], score: impl Fn(usize, f64) -> f64) -> f64 {
    let unseen = truth.iter().filter(|run| runs.iter().all(|seen| seen.0 != run.0));
    mean(unseen.filter_map(|&(at, outcome)| Some(score(at, outcome.value()?))))
}

pub fn error(truth: &[Run], runs: &[Run], estimate: impl Fn(usize) -> f64) -> f64 {
    over_unseen(truth, runs, |at, value| (estimate(at) / value - 1.0).abs())
}
