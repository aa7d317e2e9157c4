//! Follows sampled requests through the graph. A request meets every service as it is at one instant.

use foresail_service::{Latency, TICK};

use super::Scenario;
use super::flow::{Flow, Moment};
use super::histogram::Histogram;
use super::wiring::Wiring;
use crate::draws::Draws;

/// Visits to services that the samples may make in all, unless one sample a tick needs more.
const VISITS: f64 = 2e7;
const MOST_SAMPLES: f64 = 2e5;
/// As in a single service's latency: past this the queue takes over from a pod's own slowdown.
const BUSIEST: f64 = 0.95;

pub(super) struct Journeys {
    pub requests: f64,
    pub failed: f64,
    pub latency: Latency,
}

pub(super) fn follow(scenario: &Scenario, wiring: &Wiring, flows: &[Flow]) -> Journeys {
    let scored = scenario.first_scored()..scenario.ticks();
    let samples =
        ((VISITS / wiring.longest_journey).min(MOST_SAMPLES) / scored.len() as f64).ceil();
    let mut draws = Draws::named(scenario.seed, &["journeys"]);
    let (mut requests, mut failed, mut times) = (0.0, 0.0, Histogram::default());
    for tick in scored {
        let mut entering: Vec<f64> =
            flows.iter().map(|flow| flow.outside.get(tick).map_or(0.0, |&count| count)).collect();
        let arrived: f64 = entering.iter().sum();
        if arrived.is_nan() || arrived == 0.0 {
            continue;
        }
        let graph = Tick { scenario, wiring, flows, tick };
        requests += arrived;
        failed += graph
            .successes()
            .iter()
            .zip(&entering)
            .map(|(success, count)| (1.0 - success) * count)
            .sum::<f64>();
        entering.iter_mut().for_each(|count| *count /= arrived);
        for _ in 0..samples as usize {
            let (entry, elapsed) = (draws.index(&entering), draws.uniform());
            let mut weight = arrived / samples;
            let seconds = graph.visit(entry, elapsed, &mut weight, &mut draws);
            times.add(seconds, weight);
        }
    }
    Journeys { requests, failed, latency: times.latency() }
}

/// The whole graph in one tick.
struct Tick<'a> {
    scenario: &'a Scenario,
    wiring: &'a Wiring,
    flows: &'a [Flow],
    tick: usize,
}

impl Tick<'_> {
    /// The chance that a service answers a call rather than losing it.
    fn answered(&self, node: usize) -> f64 {
        let Moment { served, lost, .. } = self.flows[node].moments[self.tick];
        if lost > 0.0 { f64::from(served) / (f64::from(served) + f64::from(lost)) } else { 1.0 }
    }

    /// For each service, the chance that a call to it succeeds with all that it leads to.
    fn successes(&self) -> Vec<f64> {
        let mut chances = vec![1_f64; self.flows.len()];
        for node in self.wiring.order().rev() {
            let calls = self.wiring.edges[node].iter();
            let below = calls.map(|edge| {
                1.0 - edge.probability * (1.0 - chances[edge.callee].powi(edge.times as i32))
            });
            chances[node] = self.answered(node) * below.product::<f64>();
        }
        chances
    }

    /// The seconds that one call takes, `elapsed` of the way through the tick. `weight` is
    /// multiplied by its chance of not being lost.
    fn visit(&self, node: usize, elapsed: f64, weight: &mut f64, draws: &mut Draws) -> f64 {
        let (service, moment) =
            (&self.scenario.services[node], self.flows[node].moments[self.tick]);
        *weight *= self.answered(node);
        let wait = self.wait(node, elapsed);
        let busy = if wait > 0.0 { 1.0 } else { f64::from(moment.served / moment.capacity) };
        let own = wait + draws.exponential(service.setup.service_time / (1.0 - busy.min(BUSIEST)));
        let mut below = 0_f64;
        for edge in &self.wiring.edges[node] {
            if draws.uniform() < edge.probability {
                let seconds: f64 =
                    (0..edge.times).map(|_| self.visit(edge.callee, elapsed, weight, draws)).sum();
                below = if service.parallel { below.max(seconds) } else { below + seconds };
            }
        }
        own + below
    }

    /// The age of the call at the head of the queue: how long all those behind it took to arrive.
    fn wait(&self, node: usize, elapsed: f64) -> f64 {
        let moments = &self.flows[node].moments[..=self.tick];
        let Moment { arrived, capacity, waiting, .. } = moments[self.tick];
        let timeout = self.scenario.services[node].setup.timeout as f64;
        let mut behind = f64::from(waiting) + f64::from(arrived - capacity) * elapsed;
        let (mut ticks, mut part) = (0.0, elapsed);
        for moment in moments.iter().rev() {
            if behind <= 0.0 || ticks * TICK as f64 >= timeout {
                break;
            }
            let arrived = f64::from(moment.arrived);
            ticks += part.min(behind / arrived);
            (behind, part) = (behind - arrived * part, 1.0);
        }
        (ticks * TICK as f64).min(timeout)
    }
}
