//! Each of the paper's matrices alone: slices of Scout in which only one thing changes.

use std::collections::BTreeSet;
use std::path::Path;

use foresail_bench_sections::tables::{mean, median, percent, quantile, row, table};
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

const METHODS: [&str; 9] = [
    "as published",
    "ours",
    "ours, median",
    "ours, Hadoop jobs alone",
    "ours, knowing the others' runs on every axis",
    "the mean of ours and the published",
    "the three nearest jobs, with our runs",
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
        let Errors { published, ours, hadoop, wide, blend, nearest, hindsight } = &errors;
        columns.push([
            mean(published),
            mean(ours),
            quantile(ours, 0.5),
            mean(hadoop),
            mean(wide),
            mean(blend),
            mean(nearest),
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
    blend: Vec<f64>,
    nearest: Vec<f64>,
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
            let runs = chosen(&classifier, &truth, 2)?;
            let (belief, completed) = (classifier.belief(&runs)?, factors.complete(&runs)?);
            let ours = error(&truth, &runs, |at| belief.value(at));
            self.blend.push(error(&truth, &runs, |at| (belief.value(at) * completed[at]).sqrt()));
            let by_nearest = |at| nearest(&known, &runs, at).unwrap_or_else(|| belief.value(at));
            self.nearest.push(error(&truth, &runs, by_nearest));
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

/// The median of the three known jobs whose two runs are most nearly in the same ratio.
fn nearest(known: &[Vec<Run>], runs: &[Run], wanted: usize) -> Option<f64> {
    let guess = |row: &Vec<Run>| {
        let at = |cell: usize| row.iter().find(|run| run.0 == cell)?.1.value();
        let ratio = |run: &Run| Some(run.1.value()? / at(run.0)?);
        let (first, second) = (ratio(runs.first()?)?, ratio(runs.last()?)?);
        Some(((first / second).ln().abs(), at(wanted)? * (first * second).sqrt()))
    };
    let mut guesses: Vec<(f64, f64)> = known.iter().filter_map(guess).collect();
    guesses.sort_by(|a, b| a.0.total_cmp(&b.0));
    (!guesses.is_empty()).then(|| median(guesses.iter().take(3).map(|guess| guess.1)))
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
