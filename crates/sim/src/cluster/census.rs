//! One tick of the truth: what every pod achieves, and what every server does.

use foresail_service::TICK;

use super::Kind;
use super::life::Life;
use super::world::World;

/// A service that serves all it can within its latency bound keeps its cores this busy.
pub const BUSY_AT_THE_BOUND: f64 = 0.8;

/// In cores, but for the cost.
#[derive(Default)]
pub struct Census {
    /// On each server.
    pub busy: Vec<f64>,
    /// Busy, less the time lost to neighbours.
    pub useful: f64,
    pub kinds: [Cores; Kind::ALL.len()],
    /// An hour.
    pub cost: f64,
}

/// What one kind of workload has.
#[derive(Clone, Copy, Default)]
pub struct Cores {
    pub reserved: f64,
    pub busy: f64,
}

pub fn advance(world: &World, lives: &mut [Life], now: i64) -> Census {
    let mut census = Census { busy: vec![0.0; world.nodes.len()], ..Census::default() };
    let size = |life: &Life, node: usize| {
        world.family(life.kind).shapes[life.shape].sizes[world.nodes[node]].unwrap_or_default()
    };
    let mut residents: Vec<Vec<(usize, f64)>> = vec![Vec::new(); world.nodes.len()];
    for life in lives.iter() {
        for pod in life.pods.iter().filter(|pod| pod.ready <= now) {
            let share = size(life, pod.node).cores / world.type_of(pod.node).size.cores;
            residents[pod.node].push((life.app(world).program, share));
        }
    }
    for life in lives.iter_mut().filter(|life| life.is_present(now)) {
        let (app, count) = (life.app(world), life.pods.len() as f64);
        let (clashes, mut uses) = (&world.clashes[app.program], Vec::new());
        for at in 0..life.pods.len() {
            let node = life.pods[at].node;
            let (size, node_type, kind) =
                (size(life, node), world.type_of(node), world.nodes[node]);
            let share = size.cores / node_type.size.cores;
            census.kinds[life.kind as usize].reserved += size.cores;
            census.cost += node_type.price * size.share_of(node_type.size);
            if life.pods[at].ready <= now {
                let all: f64 =
                    residents[node].iter().map(|&(other, share)| clashes[other] * share).sum();
                let added = node_type.contention * (all - clashes[app.program] * share).max(0.0);
                let (alone, slowdown) =
                    (app.rates[life.shape][kind] / count, (1.0 + added) * life.pods[at].drag);
                life.pods[at].pace = Some(alone * life.scale / slowdown);
                uses.push((node, alone / app.core_rates[kind], slowdown));
            }
        }
        // An empty sum is -0.0, by which work left divides into a time in the past.
        life.rate = life.pods.iter().filter_map(|pod| pod.pace).fold(0.0, |sum, pace| sum + pace);
        let duty = progress(life, now);
        for (node, cores, slowdown) in uses {
            census.busy[node] += cores * duty;
            census.kinds[life.kind as usize].busy += cores * duty;
            census.useful += cores * duty / slowdown;
        }
    }
    census
}

/// Returns the share of the tick for which its pods had work.
fn progress(life: &mut Life, now: i64) -> f64 {
    let seconds = TICK as f64;
    if life.kind == Kind::Service {
        if now < life.handover.0 {
            life.rate = life.rate.max(life.handover.1);
        }
        let load = life.load(now);
        life.offered += load * seconds;
        life.done += load.min(life.rate) * seconds;
        life.ended = (now + TICK >= life.arrival + life.allowed).then_some((now + TICK) as f64);
        return (BUSY_AT_THE_BOUND * load / life.rate).min(1.0);
    }
    let needed = (life.work() - life.done) / life.rate;
    life.ended = (needed <= seconds).then_some(now as f64 + needed);
    life.done += life.rate * seconds.min(needed);
    (needed / seconds).min(1.0)
}
