//! From a history to a model: where the search starts, and how many states there are.

use foresail_series::{MAX_RATE, Series, Unit};

use super::baum_welch::Chain;
use super::{BadMmpp, MAX_STATES, Mmpp};

/// More than a year of minutes.
pub const MAX_FITTED_STEPS: usize = 600_000;
const FEWEST_STEPS: usize = 10;
/// The numbers of states that are tried when none is given.
const CANDIDATES: [usize; 9] = [1, 2, 3, 4, 5, 6, 8, 12, 16];
const CLUSTERING_ROUNDS: usize = 100;

#[derive(Clone, Debug)]
pub struct Fit {
    /// Its states are in rising order. There are fewer than were asked for if the history has
    /// fewer levels.
    pub model: Mmpp,
    /// Each number of states that was tried, and its Bayesian information criterion less a constant.
    pub tried: Vec<(usize, f64)>,
}

/// Fits by Baum-Welch. Without `states`, adds states for as long as the criterion improves.
/// `progress` hears the share that is done.
pub fn fit(series: &Series, states: Option<usize>, progress: &dyn Fn(f64)) -> Result<Fit, BadMmpp> {
    let known = series.known();
    match states {
        Some(states) if !(1..=MAX_STATES).contains(&states) => return Err(BadMmpp::States(states)),
        _ if series.unit() == Unit::Cores => return Err(BadMmpp::NotRequests),
        _ if series.len() > MAX_FITTED_STEPS => return Err(BadMmpp::TooLong(series.len())),
        _ if known < FEWEST_STEPS => return Err(BadMmpp::TooShort(known)),
        _ => {}
    }
    let seconds = series.step() as f64;
    let counts: Vec<_> = series.rates().map(|rate| rate.map(|rate| rate * seconds)).collect();
    // Poisson noise is equally large at every level of the square root.
    let mut roots: Vec<f64> = counts.iter().flatten().map(|count| count.sqrt()).collect();
    roots.sort_by(f64::total_cmp);

    let candidates = states.as_ref().map_or(&CANDIDATES[..], std::slice::from_ref);
    let (mut best, mut tried) = (None::<(f64, Chain)>, Vec::new());
    for (index, &states) in candidates.iter().enumerate() {
        let report = |done: f64| progress((index as f64 + done) / candidates.len() as f64);
        let chain = Chain::learn(&counts, first_means(&roots, states), &report);
        let parameters = chain.means.len().pow(2) as f64;
        let criterion = parameters * (known as f64).ln() - 2.0 * chain.log_likelihood;
        tried.push((chain.means.len(), criterion));
        if best.as_ref().is_some_and(|(lowest, _)| *lowest <= criterion) {
            break;
        }
        best = Some((criterion, chain));
    }
    let (_, Chain { means, transitions, .. }) = best.ok_or(BadMmpp::States(0))?;
    let mut order: Vec<usize> = (0..means.len()).collect();
    order.sort_by(|&a, &b| means[a].total_cmp(&means[b]));
    let rates = order.iter().map(|&state| (means[state] / seconds).min(MAX_RATE)).collect();
    let row = |&from: &usize| order.iter().map(|&to| transitions[from][to]).collect();
    Ok(Fit { model: Mmpp::new(series.step(), rates, order.iter().map(row).collect())?, tried })
}

/// Clusters the sorted roots, by splitting the loosest cluster until there are enough. Unlike
/// quantiles, that gives a rare burst a state of its own.
fn first_means(roots: &[f64], states: usize) -> Vec<f64> {
    let mean = |cluster: &[f64]| cluster.iter().sum::<f64>() / cluster.len() as f64;
    let looseness = |cluster: &[f64]| {
        let centre = mean(cluster);
        cluster.iter().map(|root| (root - centre).powi(2)).sum::<f64>()
    };
    let clusters = |borders: &[usize]| -> Vec<&[f64]> {
        borders.windows(2).map(|pair| &roots[pair[0]..pair[1]]).collect()
    };
    let above = |level: f64| roots.partition_point(|&root| root <= level);
    let mut borders = vec![0, roots.len()];
    for _ in 1..states {
        let by_looseness = |a: &&[f64], b: &&[f64]| looseness(a).total_cmp(&looseness(b));
        let Some(loosest) = clusters(&borders).into_iter().max_by(by_looseness) else { break };
        borders.push(above(mean(loosest)));
        borders.sort_unstable();
        borders.dedup();
        // Lloyd's rounds: each border moves to halfway between its neighbours' centres.
        for _ in 0..CLUSTERING_ROUNDS {
            let centres: Vec<f64> = clusters(&borders).into_iter().map(mean).collect();
            let inner = centres.windows(2).map(|pair| above(f64::midpoint(pair[0], pair[1])));
            let mut moved: Vec<usize> = [0].into_iter().chain(inner).chain([roots.len()]).collect();
            moved.sort_unstable();
            moved.dedup();
            if std::mem::replace(&mut borders, moved) == borders {
                break;
            }
        }
    }
    clusters(&borders).into_iter().map(|cluster| mean(cluster).powi(2)).collect()
}
