//! What may be chosen: the user's limits, what has been learned, and who else sets the count.

use super::plan::{Ask, Planner, Room, round_up};
use super::record::Record;
use super::service::{FILL, HEADROOM};
use super::study::Study;
use super::{Counter, Seen};
use crate::resource::{Choice, Cores, WorkloadKind};

pub(super) const MOST_PODS: u32 = 500;
const LEAST_CPU: f64 = 0.01;
const USUAL_MOST_REPLICAS: u32 = 10;
/// In times `settle`: after a move, so long passes before the next is thought of.
const BETWEEN_MOVES: i64 = 40;

/// Bounds that even the present choice is brought within.
pub(super) fn firm(seen: &Seen, record: &Record, present: &Choice) -> Room {
    let (limits, range) = (&seen.spec.limits, seen.cpu_range);
    let ratio = seen.running().find_map(|pod| pod.asked().cpu_ratio());
    let ratio = ratio.or(seen.workload.template.resources.cpu_ratio()).unwrap_or(1.0);
    let by_range = range.most.map(|most| (most / ratio * 1e3).floor() / 1e3);
    let most = [limits.max_cpu.map(|it| it.0), by_range, record.ceiling.map(|it| it.cpu)];
    let most = most.into_iter().flatten().fold(f64::INFINITY, f64::min);
    let least = [limits.min_cpu.map(|it| it.0), range.least]
        .into_iter()
        .flatten()
        .fold(LEAST_CPU, f64::max);
    let replicas = if seen.spec.service.is_some() && seen.counter.is_none() {
        let baseline = record.baseline.max(1);
        let usual = match seen.spec.target_ref.kind {
            WorkloadKind::Deployment => baseline.max(USUAL_MOST_REPLICAS),
            _ => baseline,
        };
        let most = limits.max_replicas.unwrap_or(usual.max(limits.min_replicas.unwrap_or(1)));
        (limits.min_replicas.unwrap_or(baseline).min(most), most)
    } else {
        (present.replicas, present.replicas)
    };
    let is_running =
        seen.spec.target_ref.kind.is_batch() && seen.pods.iter().any(|pod| pod.node.is_some());
    let moved_lately =
        record.placed.is_some_and(|at| seen.now - at < BETWEEN_MOVES * seen.spec.settle());
    let is_stuck = is_running || (moved_lately && !seen.pods.is_empty());
    let may_move = !seen.acts() || (seen.has_webhook && !is_stuck);
    Room { cpu: (least.min(most), most), replicas, cost: limits.cost, may_move }
}

pub(super) fn within(room: Room, choice: &Choice) -> Choice {
    let cpu = Cores(choice.cpu.0.clamp(room.cpu.0, room.cpu.1));
    Choice {
        cpu,
        replicas: choice.replicas.clamp(room.replicas.0, room.replicas.1),
        ..choice.clone()
    }
}

/// With floors that only keep the present choice from shrinking.
pub(super) fn cautious(
    seen: &Seen,
    record: &Record,
    present: &Choice,
    study: &Study,
    mut room: Room,
) -> Room {
    let smallest = study.setting.successes().map(|run| run.cpu.0).reduce(f64::min);
    let unwatched = match &seen.spec.service {
        Some(service) => smallest.filter(|_| service.latency_query.is_none()),
        None => smallest.filter(|_| seen.running().next().is_none()).map(|cpu| round_up(cpu / 2.0)),
    };
    let floor = unwatched.into_iter().chain(record.floor.map(|it| it.cpu)).fold(0.0, f64::max);
    room.cpu.0 = room.cpu.0.max(floor.min(present.cpu.0));
    room.replicas.0 =
        room.replicas.0.max(record.floor.map_or(0, |it| it.replicas).min(present.replicas));
    room
}

/// One pod's load is the counter's own doing, and a size that followed it would shrink for ever as
/// pods were added. So the size goes by the whole load and the counter's bounds, and never by its
/// count: it is lowered only to what leaves the counter idle at its minimum all day, and raised only
/// to what the load needs at its maximum.
pub(super) fn under(counter: &Counter, planner: &Planner, ask: Ask) -> Ask {
    let present = planner.present;
    let stretch = counter.cpu_target.map_or(1.0, |target| (FILL / target).max(1.0));
    let idle = Ask { cores: ask.cores.map(|cores| cores * stretch), ..ask };
    let may_shrink = !counter.fixes_capacity && present.replicas <= counter.least;
    let most = if may_shrink { planner.least_cpu(idle, counter.least) } else { f64::INFINITY };
    let cpu = present.cpu.0.min(most).max(planner.least_cpu(ask, counter.most));
    Ask {
        rate: None,
        cores: Some(cpu * f64::from(present.replicas) / (1.0 + HEADROOM) * 0.999),
        ..ask
    }
}
