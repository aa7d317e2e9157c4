//! Slowdowns beside another program, in both directions.
//!
//! Pitot ran each program with a few hundred random pairs of neighbour and platform, so hardly two
//! share a cell. A column here is therefore a platform, and a run on it is with whichever neighbour
//! Pitot drew. The error is on single co-located runs, on the platforms that were not measured.

use std::collections::BTreeSet;
use std::path::Path;

use foresail_bench_sections::tables::{mean, percent, row, table};
use foresail_place::classify::published::Factors;
use foresail_source::file::measurements::Measurements;
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;

use crate::Result;
use crate::baselines::Gaussian;
use crate::matrix::{Matrix, chosen, drawn, error, read};

/// Workloads are left out a tenth at a time.
const FOLDS: usize = 10;

pub fn run(folder: &Path) -> Result<String> {
    let runs = read(&folder.join("pitot-interference.csv.gz"))?;
    let titles =
        ["slowdown", "none assumed", "mean offset, 2", "as published, 2", "ours, 2", "ours, 5"];
    let mut rows = Vec::new();
    for (direction, caused) in [("tolerated", false), ("caused", true)] {
        let mut by_platform = Measurements { columns: vec!["platform".to_owned()], ..runs.clone() };
        for run in &mut by_platform.runs {
            if caused {
                run.workload.clone_from(&run.configuration[0].text);
            }
            run.configuration = vec![run.configuration[1].clone()];
        }
        rows.push(row(direction, errors(&Matrix::of(&by_platform, |_| true))?.map(percent)));
    }
    Ok(table(&titles, rows))
}

fn errors(matrix: &Matrix) -> Result<[f64; 5]> {
    let (mut errors, size): ([Vec<f64>; 5], _) = (Default::default(), matrix.configurations.len());
    let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
    for fold in 0..FOLDS {
        let rows = |inside: bool| {
            let rows = matrix.rows.iter().enumerate();
            rows.filter(move |(at, _)| (at % FOLDS == fold) == inside).map(|(_, row)| row)
        };
        let known: Vec<_> = rows(false).cloned().collect();
        let (classifier, factors) = (matrix.learn(&known)?, Factors::learn(size, &known, 0)?);
        let gaussian = Gaussian::learn(size, &known);
        for truth in rows(true) {
            let mut platforms = BTreeSet::new();
            let offered: Vec<_> =
                truth.iter().copied().filter(|run| platforms.insert(run.0)).collect();
            if offered.len() <= 5 {
                continue;
            }
            let (two, five) = (drawn(&offered, 2, &mut random), chosen(&classifier, &offered, 5)?);
            let (offset, published) = (gaussian.mean_offset(&two), factors.complete(&two)?);
            let (early, late) = (classifier.belief(&five[..2])?, classifier.belief(&five)?);
            errors[0].push(error(truth, &[], |_| 1.0));
            errors[1].push(error(truth, &two, |at| offset[at]));
            errors[2].push(error(truth, &two, |at| published[at]));
            errors[3].push(error(truth, &five[..2], |at| early.value(at)));
            errors[4].push(error(truth, &five, |at| late.value(at)));
        }
    }
    Ok(errors.map(mean))
}
