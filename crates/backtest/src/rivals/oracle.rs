use foresail_service::{RecentMax, TICK, whole_pods};

use crate::replay::Recording;
use crate::{Load, Role, Run, Setup};

/// The fewest pods that serve every request: each is asked for exactly one start-up time ahead.
pub(crate) fn oracle(load: &Load, setup: &Setup) -> Run {
    let engine = &setup.engine;
    let ahead = (engine.startup as usize).div_ceil(TICK as usize);
    let mut peak = RecentMax::new((ahead as i64 + 1) * TICK);
    let mut see = |tick: usize| peak.push(load.time_of(tick), load.rate(tick).unwrap_or_default());
    for tick in 0..ahead {
        see(tick);
    }
    let scaler = |tick: usize, _: &_| {
        engine.original.clamp(whole_pods(engine.capacity.pods_for(see(tick + ahead))))
    };
    Recording::of(load, setup, scaler).finish(
        Role::Oracle,
        "oracle",
        "Oracle",
        "knows the future".to_owned(),
    )
}
