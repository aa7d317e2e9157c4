//! Finds the cheapest of many settings, with hindsight.

use std::sync::atomic::{AtomicU64, Ordering};

use foresail_service::{Hpa, HpaSpec, whole_pods};
use rayon::prelude::*;

use crate::replay::{Replay, sync};
use crate::{Load, Setup, Totals};

const TICKS_BETWEEN_CHECKS: usize = 512;

/// The candidate of least cost, and the first of several equal ones. `replay` is given a cost at
/// which it may give up.
pub(super) fn cheapest<'a, T: Sync>(
    candidates: &'a [T],
    setup: &Setup,
    replay: impl Fn(&T, f64) -> Option<Totals> + Sync,
) -> Option<&'a T> {
    // The bits of floats that are not negative sort as the floats do.
    let best = AtomicU64::new(f64::INFINITY.to_bits());
    let costs = candidates.par_iter().enumerate().filter_map(|(index, candidate)| {
        let cost =
            replay(candidate, f64::from_bits(best.load(Ordering::Relaxed)))?.cost(setup).to_bits();
        best.fetch_min(cost, Ordering::Relaxed);
        Some((cost, index))
    });
    costs.min().map(|(_, index)| &candidates[index])
}

/// The totals of an HPA over a floor for each tick, unless they come to cost more than `limit`.
pub(super) fn totals_within(
    limit: f64,
    load: &Load,
    setup: &Setup,
    spec: &HpaSpec,
    floor: impl Fn(usize) -> u32,
) -> Option<Totals> {
    let (mut replay, mut hpa) = (Replay::new(load, setup), Hpa::new(spec.clone()));
    for tick in 0..load.ticks() {
        replay.step(|service| sync(&mut hpa, service, floor(tick)));
        if tick % TICKS_BETWEEN_CHECKS == 0 && replay.totals().cost(setup) > limit {
            return None;
        }
    }
    Some(replay.totals())
}

/// The distinct counts, within the user's bounds, that cover these shares of `rates`.
pub(super) fn covering_counts(
    setup: &Setup,
    rates: impl Iterator<Item = f64>,
    shares: &[f64],
) -> Vec<u32> {
    let mut rates: Vec<f64> = rates.collect();
    rates.sort_unstable_by(f64::total_cmp);
    let cover = |&share: &f64| {
        let rate = rates.get((share * rates.len() as f64) as usize).filter(|_| share > 0.0);
        setup
            .engine
            .original
            .clamp(rate.map_or(0, |&rate| whole_pods(setup.engine.capacity.pods_for(rate))))
    };
    let mut counts: Vec<u32> = shares.iter().map(cover).collect();
    counts.dedup();
    counts
}
