//! Noticing that a running workload is no longer what it was classified as.

mod monitor;
mod watch;

pub use self::monitor::{Advice, Monitor, Reading};
pub use self::watch::{Signal, Watch};
use crate::allocate::Id;

/// The microbenchmarks of a patrol, as places in [`RESOURCES`](crate::allocate::RESOURCES).
pub const PATROL_RESOURCES: [usize; 3] = [0, 1, 3];
/// The paper's figures.
pub const PATROL_SECONDS: i64 = 600;
const PATROL_ONE_IN: usize = 5;
const STRAGGLING: f64 = 1.5;
const STRAGGLER_SHIFT: f64 = 1.2;
/// A false alarm here costs some probes, and not a restart.
const PATROL_SHIFT: f64 = 1.12;

/// Whether a workload is probed in this round of the patrol. Each is, once in five.
pub fn is_patrolled(id: Id, round: usize) -> bool {
    id % PATROL_ONE_IN == round % PATROL_ONE_IN
}

/// Whether a patrol's slowdown under a microbenchmark says that the workload has changed.
pub fn patrol_differs(before: f64, now: f64) -> bool {
    (now / before).max(before / now) > PATROL_SHIFT
}

/// Whether a laggard's slowdown under a microbenchmark says that its node is at fault.
pub fn straggler_differs(before: f64, now: f64) -> bool {
    (now / before).max(before / now) > STRAGGLER_SHIFT
}

/// The tasks that take at least half as long again as the median. Each is to be probed, and
/// restarted if [`straggler_differs`].
pub fn laggards(paces: &[f64]) -> Vec<usize> {
    let usual = median(paces);
    (0..paces.len()).filter(|&task| usual > 0.0 && paces[task] * STRAGGLING <= usual).collect()
}

/// The rate to allocate a service for: the forecast peak until new pods could be ready, and never
/// less than the load now. Nothing if both are unknown, so that the allocation is left alone.
pub fn service_rate(load: Option<f64>, forecast_peak: Option<f64>) -> Option<f64> {
    load.into_iter()
        .chain(forecast_peak)
        .filter(|rate| rate.is_finite() && *rate >= 0.0)
        .reduce(f64::max)
}

/// Zero if there are none.
pub(crate) fn median(values: &[f64]) -> f64 {
    let mut values = values.to_vec();
    values.sort_by(f64::total_cmp);
    match values.len() {
        0 => 0.0,
        count => f64::midpoint(values[(count - 1) / 2], values[count / 2]),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_laggard_takes_half_as_long_again_as_the_median() {
        assert_eq!(laggards(&[9.0, 6.0, 9.0, 6.1, 30.0]), [1]);
        assert!(straggler_differs(1.3, 1.6) && !straggler_differs(1.3, 1.5));
    }

    #[test]
    fn an_unknown_load_is_not_zero() {
        assert_eq!(service_rate(Some(f64::NAN), None), None);
        assert_eq!(service_rate(Some(80.0), Some(50.0)), Some(80.0));
        assert_eq!(service_rate(None, Some(50.0)), Some(50.0));
    }
}
