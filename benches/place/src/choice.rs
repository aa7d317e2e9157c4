//! The cheapest configuration that meets a deadline, chosen after five runs.

use std::path::Path;

use foresail_bench_sections::tables::{mean, percent, quantile, row, table};
use foresail_place::classify::{Classifier, Goal, Run};

use crate::Result;
use crate::matrix::{Matrix, chosen};

/// A job's deadlines, as quantiles of its own times: from hard to meet to easy.
const DEADLINES: [f64; 5] = [0.1, 0.25, 0.5, 0.75, 0.9];

/// Of a configuration that takes so many seconds.
type Cost<'a> = &'a dyn Fn(usize, f64) -> f64;

pub fn run(folder: &Path) -> Result<String> {
    let matrix = Matrix::scout(folder)?;
    let hourly = |at: usize| {
        let cells = &matrix.configurations[at];
        // An r4 core is taken to cost a third more than a c4 or m4 core.
        let price = if cells[0].text.starts_with("r4") { 1.33 } else { 1.0 };
        price * cells[1..3].iter().filter_map(|cell| cell.number).product::<f64>()
    };
    let costs: [(&str, Cost); 2] =
        [("the whole run", &|at, seconds| hourly(at) * seconds), ("an hour", &|at, _| hourly(at))];
    let cases = costs.map(|(name, cost)| [true, false].map(|aimed| (name, cost, aimed))).concat();
    let mut results: [[Vec<f64>; 3]; 4] = Default::default();
    for (held_out, truth) in matrix.rows.iter().enumerate() {
        let classifier = matrix.learn(&matrix.without(held_out))?;
        let blind = chosen(&classifier, truth, 5)?;
        let times: Vec<_> = truth.iter().filter_map(|&(at, it)| Some((at, it.value()?))).collect();
        let seconds: Vec<f64> = times.iter().map(|time| time.1).collect();
        for deadline in DEADLINES.map(|level| quantile(&seconds, level)) {
            for (&(_, cost, aimed), [met, promised, excess]) in cases.iter().zip(&mut results) {
                let runs = match aimed {
                    true => aimed_runs(&classifier, truth, deadline, cost)?,
                    false => blind.clone(),
                };
                let belief = classifier.belief(&runs)?;
                let choice =
                    belief.cheapest(Goal::AtMost(deadline), 0.9, |at, it| Some(cost(at, it)));
                let choice = choice.ok_or("nothing was chosen")?;
                let in_time = times.iter().filter(|time| time.1 <= deadline);
                let least = in_time.map(|&(at, it)| cost(at, it)).fold(f64::INFINITY, f64::min);
                let actual = times.iter().find(|time| time.0 == choice.configuration);
                met.push(f64::from(actual.is_some_and(|time| time.1 <= deadline)));
                promised.push(choice.chance);
                excess.push(actual.map_or(f64::INFINITY, |&(at, it)| cost(at, it) / least - 1.0));
            }
        }
    }
    let titles =
        ["cost of", "deadlines met", "chance stated", "median extra cost", "upper quartile"];
    let mut rows = Vec::new();
    for (&(name, _, aimed), [met, promised, excess]) in cases.iter().zip(&results) {
        let figures = [mean(met), mean(promised), quantile(excess, 0.5), quantile(excess, 0.75)];
        let runs = if aimed { "for the deadline" } else { "blind to it" };
        rows.push(row(format!("{name}, runs chosen {runs}"), figures.map(percent)));
    }
    Ok(table(&titles, rows))
}

/// The runs that `classify --at-most DEADLINE --suggest 1` asks for, one after another.
fn aimed_runs(
    classifier: &Classifier,
    truth: &[Run],
    deadline: f64,
    cost: Cost,
) -> Result<Vec<Run>> {
    let mut runs = Vec::new();
    for _ in 0..5 {
        let belief = classifier.belief(&runs)?;
        let bargain = belief.bargain(Goal::AtMost(deadline), 0.9, |at, it| Some(cost(at, it)));
        let next = bargain.or_else(|| belief.suggestions(1, |_| true).pop());
        runs.extend(truth.iter().find(|run| Some(run.0) == next));
    }
    Ok(runs)
}
