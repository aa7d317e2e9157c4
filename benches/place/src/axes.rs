//! Each of the paper's matrices alone: slices of Scout in which only one thing changes.

use std::collections::BTreeSet;
use std::path::Path;

use foresail_bench_sections::tables::{mean, percent, quantile, row, table};
use foresail_place::classify::published::Factors;
use foresail_place::classify::{Classifier, Run};
use foresail_source::file::measurements::Cell;
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;

use crate::Result;
use crate::matrix::{Matrix, chosen, drawn, error, read, successes};

/// What stays the same within a slice, of a machine type's family and size and the node count.
type Slice = fn([&str; 3]) -> String;

const AXES: [(&str, Slice); 3] = [
    ("scale-up", |[family, _, nodes]| format!("{family} {nodes}")),
    ("scale-out", |[family, size, _]| format!("{family} {size}")),
    ("heterogeneity", |[_, size, nodes]| format!("{size} {nodes}")),
];

const METHODS: [&str; 7] = [
    "as published",
    "ours",
    "ours, median",
    "ours, Hadoop jobs alone",
    "ours, knowing the others' runs on every axis",
    "ours, the best two runs in hindsight",
    "ours, from all of the job's other runs",
];

pub fn run(folder: &Path) -> Result<String> {
    let scout = read(&folder.join("scout.csv"))?;
    let whole = Matrix::of(&scout, |_| true);
    let learn = |held_out| whole.learn(&whole.without(held_out));
    let wide: Vec<Classifier> = (0..whole.rows.len()).map(learn).collect::<Result<_>>()?;
    let (floor, mut columns) = (floor(&whole, &wide)?, Vec::new());
    for (_, slice) in AXES {
        let slice_of = |cells: &[Cell]| {
            let (family, size) = cells[0].text.split_once('.').unwrap_or_default();
            slice([family, size, &cells[1].text])
        };
        let slices: BTreeSet<_> =
            whole.configurations.iter().map(|cells| slice_of(cells)).collect();
        let mut errors = Errors::default();
        for name in slices {
            errors.of_slice(&Matrix::of(&scout, |cells| slice_of(cells) == name))?;
            for (runs, classifier) in whole.rows.iter().zip(&wide) {
                let mut truth = successes(runs);
                truth.retain(|run| slice_of(&whole.configurations[run.0]) == name);
                if truth.len() >= 3 {
                    errors.wide.push(error_after(
                        classifier,
                        &truth,
                        &chosen(classifier, &truth, 2)?,
                    )?);
                }
            }
        }
        let Errors { published, ours, hadoop, wide, hindsight } = &errors;
        columns.push([
            mean(published),
            mean(ours),
            quantile(ours, 0.5),
            mean(hadoop),
            mean(wide),
            mean(hindsight),
            floor,
        ]);
    }
    let rows = METHODS
        .iter()
        .enumerate()
        .map(|(at, name)| row(name, columns.iter().map(|it| percent(it[at]))));
    Ok(table(&row("error from two runs", AXES.map(|axis| axis.0.to_owned())), rows))
}

#[derive(Default)]
struct Errors {
    published: Vec<f64>,
    ours: Vec<f64>,
    hadoop: Vec<f64>,
    wide: Vec<f64>,
    hindsight: Vec<f64>,
}

impl Errors {
    /// The published method has random runs, and ours chosen ones.
    fn of_slice(&mut self, matrix: &Matrix) -> Result<()> {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
        for (held_out, runs) in matrix.rows.iter().enumerate() {
            let (known, truth) = (matrix.without(held_out), successes(runs));
            if truth.len() < 3 {
                continue;
            }
            let factors = Factors::learn(matrix.configurations.len(), &known, 0)?;
            for _ in 0..10 {
                let runs = drawn(&truth, 2, &mut random);
                let completed = factors.complete(&runs)?;
                self.published.push(error(&truth, &runs, |at| completed[at]));
            }
            let classifier = matrix.learn(&known)?;
            let ours = error_after(&classifier, &truth, &chosen(&classifier, &truth, 2)?)?;
            self.ours.push(ours);
            self.hadoop.extend(matrix.names[held_out].contains("hadoop").then_some(ours));
            let mut least = ours;
            for (first, second) in (0..truth.len()).flat_map(|a| (0..a).map(move |b| (a, b))) {
                least =
                    least.min(error_after(&classifier, &truth, &[truth[first], truth[second]])?);
            }
            self.hindsight.push(least);
        }
        Ok(())
    }
}

/// The error on each run, when every other run of its job is given.
fn floor(whole: &Matrix, classifiers: &[Classifier]) -> Result<f64> {
    let mut errors = Vec::new();
    for (runs, classifier) in whole.rows.iter().zip(classifiers) {
        let truth = successes(runs);
        for at in 0..truth.len() {
            errors.push(error_after(
                classifier,
                &truth,
                &[&truth[..at], &truth[at + 1..]].concat(),
            )?);
        }
    }
    Ok(mean(errors))
}

fn error_after(classifier: &Classifier, truth: &[Run], runs: &[Run]) -> Result<f64> {
    let belief = classifier.belief(runs)?;
    Ok(error(truth, runs, |at| belief.value(at)))
}
