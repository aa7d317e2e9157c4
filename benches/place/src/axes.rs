//! Each of the paper's matrices alone: slices of Scout in which only one thing changes.

use std::collections::BTreeSet;
use std::path::Path;

use foresail_place::classify::published::Factors;
use foresail_source::file::measurements::Cell;
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;

use crate::Result;
use crate::matrix::{Matrix, chosen, drawn, error, read, successes};
use crate::tables::{Table, mean, percent, quantile};

/// What stays the same within a slice, of a machine type's family and size and the node count.
type Slice = fn([&str; 3]) -> String;

const AXES: [(&str, Slice); 3] = [
    ("scale-up", |[family, _, nodes]| format!("{family} {nodes}")),
    ("scale-out", |[family, size, _]| format!("{family} {size}")),
    ("heterogeneity", |[_, size, nodes]| format!("{size} {nodes}")),
];

pub fn run(folder: &Path) -> Result<String> {
    let scout = read(&folder.join("scout.csv"))?;
    let mut table = Table::new(&["two runs", "as published", "its median", "ours", "its median"]);
    for (axis, slice) in AXES {
        let slice_of = |cells: &[Cell]| {
            let (family, size) = cells[0].text.split_once('.').unwrap_or_default();
            slice([family, size, &cells[1].text])
        };
        let slices: BTreeSet<_> =
            scout.runs.iter().map(|run| slice_of(&run.configuration)).collect();
        let mut errors = [Vec::new(), Vec::new()];
        for name in slices {
            two_runs(&Matrix::of(&scout, |cells| slice_of(cells) == name), &mut errors)?;
        }
        table.row(axis, errors.iter().flat_map(|all| [mean(all), quantile(all, 0.5)]).map(percent));
    }
    Ok(table.text())
}

/// Adds the errors of the published method with random runs, and of ours with chosen ones.
fn two_runs(matrix: &Matrix, [published, ours]: &mut [Vec<f64>; 2]) -> Result<()> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
    for (held_out, row) in matrix.rows.iter().enumerate() {
        let (known, truth) = (matrix.without(held_out), successes(row));
        if truth.len() < 3 {
            continue;
        }
        let factors = Factors::learn(matrix.configurations.len(), &known, 0)?;
        for _ in 0..10 {
            let runs = drawn(&truth, 2, &mut random);
            let completed = factors.complete(&runs)?;
            published.push(error(&truth, &runs, |at| completed[at]));
        }
        let classifier = matrix.learn(&known)?;
        let runs = chosen(&classifier, &truth, 2)?;
        let belief = classifier.belief(&runs)?;
        ours.push(error(&truth, &runs, |at| belief.value(at)));
    }
    Ok(())
}
