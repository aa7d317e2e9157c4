//! Error and coverage from one to five runs, leaving one workload out at a time.

use std::path::Path;

use foresail_bench_sections::tables::{mean, percent, row, table};
use foresail_place::classify::published::Factors;
use foresail_place::classify::{Classifier, Outcome, Run};
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;

use crate::Result;
use crate::baselines::Gaussian;
use crate::matrix::{Matrix, chosen, drawn, error, over_unseen, read, successes};

const MOST_RUNS: usize = 5;

/// Named rows of figures, with a column for each number of runs.
#[derive(Default)]
struct Scores(Vec<(String, [Vec<f64>; MOST_RUNS])>);

impl Scores {
    fn add(&mut self, name: &str, runs: usize, score: f64) {
        let at = self.0.iter().position(|row| row.0 == name).unwrap_or_else(|| {
            self.0.push((name.to_owned(), Default::default()));
            self.0.len() - 1
        });
        self.0[at].1[runs - 1].push(score);
    }

    fn table(&self, title: &str) -> String {
        let rows =
            self.0.iter().map(|(name, scores)| row(name, scores.iter().map(mean).map(percent)));
        table(&[title, "1 run", "2", "3", "4", "5"], rows)
    }
}

#[derive(Default)]
struct Trials {
    errors: Scores,
    coverage: Scores,
    failures: Scores,
}

pub fn scout(folder: &Path) -> Result<String> {
    let matrix = Matrix::scout(folder)?;
    let mut trials = Trials::default();
    let alone = matrix.learn(&[])?;
    for (held_out, truth) in matrix.rows.iter().enumerate() {
        let classifier = trials.compare(&matrix, held_out, 40)?;
        let known = matrix.without(held_out);
        // Rows are sorted by name, and each program is there with two inputs.
        let mut strangers = matrix.rows.clone();
        strangers.drain(held_out / 2 * 2..held_out / 2 * 2 + 2);
        let three: Vec<_> =
            (0..3).map(|at| known[(held_out + 2 + 5 * at) % known.len()].clone()).collect();
        let offered = successes(truth);
        trials.ours("ours, where a run may fail and be wasted", &classifier, truth, truth)?;
        trials.ours(
            "ours, without the program's other input",
            &matrix.learn(&strangers)?,
            truth,
            &offered,
        )?;
        trials.ours("ours, three known workloads", &matrix.learn(&three)?, truth, &offered)?;
        trials.ours("ours, no known workload", &alone, truth, &offered)?;
        trials.failures(&classifier, truth)?;
    }
    Ok(format!("{}\n{}", trials.tables(), trials.failures.table("Brier score of failures")))
}

pub fn pitot(folder: &Path) -> Result<String> {
    let matrix = Matrix::of(&read(&folder.join("pitot-runtime.csv"))?, |_| true);
    let mut trials = Trials::default();
    for held_out in 0..matrix.rows.len() {
        trials.compare(&matrix, held_out, 4)?;
    }
    Ok(trials.tables())
}

impl Trials {
    /// Each method with random runs gets the same `draws` of them.
    fn compare(&mut self, matrix: &Matrix, held_out: usize, draws: usize) -> Result<Classifier> {
        let (known, truth) = (matrix.without(held_out), &successes(&matrix.rows[held_out]));
        let size = matrix.configurations.len();
        let (classifier, factors) = (matrix.learn(&known)?, Factors::learn(size, &known, 0)?);
        let mut gaussian = Gaussian::learn(size, &known);
        let mut random = Xoshiro256PlusPlus::seed_from_u64(held_out as u64);
        for count in (1..=MOST_RUNS).flat_map(|count| vec![count; draws]) {
            let runs = drawn(truth, count, &mut random);
            let (offset, published) = (gaussian.mean_offset(&runs), factors.complete(&runs)?);
            let belief = classifier.belief(&runs)?;
            self.errors.add("mean offset, random", count, error(truth, &runs, |at| offset[at]));
            self.errors.add("as published, random", count, error(truth, &runs, |at| published[at]));
            self.errors.add("ours, random", count, error(truth, &runs, |at| belief.value(at)));
        }
        let mut runs = Vec::new();
        for count in 1..=MOST_RUNS {
            runs.extend(gaussian.measure_next(truth));
            self.errors.add(
                "Gaussian, chosen",
                count,
                error(truth, &runs, |at| gaussian.value(at)),
            );
        }
        self.ours("ours, chosen", &classifier, truth, truth)?;
        Ok(classifier)
    }

    fn ours(
        &mut self,
        name: &str,
        classifier: &Classifier,
        truth: &[Run],
        offered: &[Run],
    ) -> Result<()> {
        let runs = chosen(classifier, offered, MOST_RUNS)?;
        for count in 1..=MOST_RUNS {
            let (runs, belief) = (&runs[..count], classifier.belief(&runs[..count])?);
            self.errors.add(name, count, error(truth, runs, |at| belief.value(at)));
            let holds = |at: usize, value: f64| {
                let estimate = belief.estimate(at);
                f64::from((estimate.low..=estimate.high).contains(&value))
            };
            self.coverage.add(name, count, over_unseen(truth, runs, holds));
        }
        Ok(())
    }

    fn failures(&mut self, classifier: &Classifier, truth: &[Run]) -> Result<()> {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
        for count in (1..=MOST_RUNS).flat_map(|count| [count; 20]) {
            let runs = drawn(truth, count, &mut random);
            for (name, given) in [("before the runs", &[][..]), ("after random runs", &runs)] {
                let belief = classifier.belief(given)?;
                for &(at, outcome) in truth.iter().filter(|run| !runs.contains(run)) {
                    let miss = belief.failure(at) - f64::from(outcome == Outcome::Failed);
                    self.failures.add(name, count, miss * miss);
                }
            }
        }
        Ok(())
    }

    fn tables(&self) -> String {
        format!(
            "{}\n{}",
            self.errors.table("error"),
            self.coverage.table("within the 90% interval")
        )
    }
}
