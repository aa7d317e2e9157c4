//! Runs each service on what its callers served.

use std::sync::atomic::{AtomicUsize, Ordering};

use foresail_backtest::{Load, Role, Run, replay_engine, replay_hpa};
use foresail_series::{MAX_RATE, Series, Unit};
use foresail_service::{Service, ServiceSpec, TICK};
use rayon::prelude::*;

use super::wiring::Wiring;
use super::{BadScenario, Node, Scenario, ServiceOutcome};
use crate::draws::Draws;

/// One service's whole run.
pub(super) struct Flow {
    pub outcome: ServiceOutcome,
    /// Requests from outside in each tick, NaN where a trace has a gap; empty if it has no load.
    pub outside: Vec<f64>,
    pub moments: Vec<Moment>,
}

/// One tick of one service, in requests.
#[derive(Clone, Copy)]
pub(super) struct Moment {
    pub arrived: f32,
    pub capacity: f32,
    /// At the tick's start.
    pub waiting: f32,
    pub served: f32,
    pub lost: f32,
}

/// A flow for each service, in the scenario's order.
pub(super) fn run(
    scenario: &Scenario,
    wiring: &Wiring,
    progress: &(dyn Fn(f64) + Sync),
) -> Result<Vec<Flow>, BadScenario> {
    let nodes = &scenario.services;
    let mut outside =
        nodes.iter().map(|node| from_outside(scenario, node)).collect::<Result<Vec<_>, _>>()?;
    // A gap in any trace leaves the load of every service unknown.
    let nothing = |tick: usize| {
        let gap =
            outside.iter().filter_map(|requests| requests.get(tick)).any(|count| count.is_nan());
        if gap { f64::NAN } else { 0.0 }
    };
    let nothing: Vec<f64> = (0..scenario.ticks()).map(nothing).collect();
    let mut arriving = vec![nothing.clone(); nodes.len()];
    for (sum, requests) in arriving.iter_mut().zip(&mut outside) {
        add(requests, nothing.iter().copied());
        add(sum, requests.iter().copied());
    }

    let (mut flows, done) = (Vec::new(), AtomicUsize::new(0));
    for tier in &wiring.tiers {
        let runs: Vec<_> = tier
            .par_iter()
            .map(|&node| {
                let run = serve(scenario, &nodes[node], &arriving[node]);
                progress((done.fetch_add(1, Ordering::Relaxed) + 1) as f64 / nodes.len() as f64);
                run
            })
            .collect();
        for (&node, run) in tier.iter().zip(runs) {
            let (outcome, moments) = run?;
            let mut draws = Draws::named(scenario.seed, &["calls", &nodes[node].name]);
            for edge in &wiring.edges[node] {
                let calls = moments.iter().map(|moment| match f64::from(moment.served) {
                    served if scenario.noise => draws.thin(served, edge.probability),
                    served => served * edge.probability,
                });
                add(
                    &mut arriving[edge.callee],
                    calls.map(|callers| callers * f64::from(edge.times)),
                );
            }
            flows.push((
                node,
                Flow { outcome, outside: std::mem::take(&mut outside[node]), moments },
            ));
        }
    }
    flows.sort_by_key(|&(node, _)| node);
    Ok(flows.into_iter().map(|(_, flow)| flow).collect())
}

fn add(sums: &mut [f64], requests: impl Iterator<Item = f64>) {
    sums.iter_mut().zip(requests).for_each(|(sum, count)| *sum += count);
}

fn from_outside(scenario: &Scenario, node: &Node) -> Result<Vec<f64>, BadScenario> {
    let mut draws = Draws::named(scenario.seed, &["load", &node.name]);
    let mut sums = vec![0.0; if node.load.is_empty() { 0 } else { scenario.ticks() }];
    for traffic in &node.load {
        let requests = traffic.requests(scenario.ticks(), scenario.noise, &mut draws);
        add(&mut sums, requests.map_err(|cause| node.refusal(cause))?.into_iter());
    }
    Ok(sums)
}

fn serve(
    scenario: &Scenario,
    node: &Node,
    requests: &[f64],
) -> Result<(ServiceOutcome, Vec<Moment>), BadScenario> {
    if requests.iter().any(|&count| count > MAX_RATE * TICK as f64) {
        return Err(BadScenario::TooMuchLoad(node.name.clone()));
    }
    let series = Series::new(scenario.start, TICK, Unit::Count, requests.to_vec());
    let (load, setup) =
        (Load::new(&series.map_err(|cause| node.refusal(cause))?, scenario.warm_up), &node.setup);
    let (run, policy) = if node.managed {
        (
            replay_engine(&load, setup).map_err(|cause| node.refusal(cause))?.0,
            setup.engine.policy.name(),
        )
    } else {
        (replay_hpa(&load, setup, &setup.engine.original, Role::Today), "hpa")
    };
    let outcome = ServiceOutcome {
        name: node.name.clone(),
        policy,
        requests: load.scored_requests(),
        most_replicas: run.ticks[scenario.first_scored()..]
            .iter()
            .map(|tick| tick.replicas)
            .max()
            .unwrap_or(0),
        totals: run.totals,
        latency: run.latency,
    };
    Ok((outcome, moments(&load, node, &run)))
}

/// A run keeps its ready pods but not its queue. Pods that start at once, told to be as many, retrace it.
fn moments(load: &Load, node: &Node, run: &Run) -> Vec<Moment> {
    let capacity = node.setup.engine.capacity;
    let spec =
        ServiceSpec { capacity, startup: 0, metric_delay: TICK, timeout: node.setup.timeout };
    let mut service = Service::new(&spec, load.time_of(0), 0);
    let moments = run.ticks.iter().enumerate().map(|(index, record)| {
        let waiting = service.waiting() as f32;
        let tick = service.run_tick(record.ready, load.rate(index));
        Moment {
            arrived: (load.rate(index).unwrap_or_default() * TICK as f64) as f32,
            capacity: (capacity.of(record.ready) * TICK as f64) as f32,
            waiting,
            served: tick.served as f32,
            lost: tick.lost as f32,
        }
    });
    moments.collect()
}
