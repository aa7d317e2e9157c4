//! The best HPA that a patient engineer could find: its target, scale-down window and minimum.

use foresail_service::{Behavior, HpaSpec};
use rayon::prelude::*;

use super::search::{cheapest, covering_counts, totals_within};
use crate::{Load, Setup, Totals};

/// Above 90%, full pods are within the HPA's tolerance and it never scales up.
const TARGETS: [u32; 15] = [90, 85, 80, 75, 70, 65, 60, 55, 50, 45, 40, 35, 30, 25, 20];
const DOWN_WINDOWS: [i64; 4] = [60, 300, 900, 3600];
/// Minimums cover these shares of the time on their own.
const COVERED: [f64; 5] = [0.0, 0.5, 0.9, 0.99, 0.999];

pub(crate) fn best_hpa(load: &Load, setup: &Setup) -> HpaSpec {
    let today = &setup.engine.original;
    let windows = DOWN_WINDOWS.map(|seconds| Some(Behavior::with_down_window(seconds)));
    let minimums = covering_counts(setup, load.known_rates(), &COVERED);
    let mut candidates = vec![today.clone()];
    for target in TARGETS {
        for behavior in std::iter::once(&today.behavior).chain(&windows) {
            let spec = |&min_replicas| HpaSpec {
                target,
                min_replicas,
                behavior: behavior.clone(),
                ..today.clone()
            };
            candidates.extend(minimums.iter().map(spec));
        }
    }
    cheapest(&candidates, setup, |spec, limit| totals_within(limit, load, setup, spec, |_| 0))
        .unwrap_or(today)
        .clone()
}

/// Today's HPA at each target: the trade between pods and lost requests that the user has now.
pub(crate) fn target_sweep(load: &Load, setup: &Setup) -> Vec<(u32, Totals)> {
    let totals = |target| {
        totals_within(f64::INFINITY, load, setup, &setup.engine.original.with_target(target), |_| 0)
    };
    TARGETS.par_iter().filter_map(|&target| Some((target, totals(target)?))).collect()
}
