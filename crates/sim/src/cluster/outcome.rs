//! What a run came to.

use std::collections::BTreeMap;

use foresail_series::HOUR;
use foresail_service::TICK;
use serde::Serialize;

use super::census::{Census, Cores};
use super::life::Life;
use super::world::World;
use super::{Kind, Policy, Scenario};

const HEAT_COLUMNS: usize = 96;
const HEAT_ROWS: usize = 100;
/// Of its target, for a workload to count as on it.
const CLOSE_ENOUGH: f64 = 0.95;

/// Shares of cores are means over the time after the warm-up.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Outcome {
    pub policy: &'static str,
    pub utilisation: f64,
    /// Utilisation, less the time lost to neighbours.
    pub useful: f64,
    pub reserved: f64,
    /// The price of what was reserved, over the whole run.
    pub cost: f64,
    /// Of the workloads that have a target, those within 5% of it or above.
    pub on_target: Rate,
    pub kinds: Vec<KindSummary>,
    pub detection: Detection,
    pub workloads: Vec<WorkloadOutcome>,
    /// Utilisation over the whole run. A row is a server, or several, in the order of their types.
    pub heat: Vec<Vec<f64>>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct KindSummary {
    pub kind: Kind,
    pub on_target: Rate,
    /// The mean distance below the target, in which a workload above it counts as none.
    pub shortfall: f64,
    /// Its parts of the cluster's `reserved` and `utilisation`.
    pub reserved: f64,
    pub busy: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct WorkloadOutcome {
    pub name: String,
    pub kind: Kind,
    pub arrival_seconds: i64,
    /// None if it never ran.
    pub waited_seconds: Option<i64>,
    /// Performance over the target: the share of a service's requests that were within the bound,
    /// or the time allowed over the time taken. Best effort is set against running alone.
    pub attained: f64,
    /// The last that it ran on.
    pub allocation: Option<Allocation>,
    /// The last reason that the allocator gave for not meeting the target.
    pub note: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Allocation {
    pub pods: usize,
    /// Of each pod.
    pub cores: f64,
    pub parameters: BTreeMap<String, String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Rate {
    pub count: usize,
    pub out_of: usize,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Detection {
    /// Changes that watching caught within five minutes.
    pub phase_changes: Rate,
    /// The same, of the changes that moved the rate by more than 15%.
    pub large_phase_changes: Rate,
    /// Alarms with no change in the five minutes before, out of all alarms.
    pub false_alarms: Rate,
    /// Patrol probes that found a change, out of those on a workload changed since its last.
    pub patrol_finds: Rate,
    /// The same, out of those on a workload that had not changed.
    pub patrol_false_alarms: Rate,
    pub stragglers: Rate,
    /// Restarts of a healthy pod, out of all restarts.
    pub needless_restarts: Rate,
}

impl WorkloadOutcome {
    pub fn is_on_target(&self) -> bool {
        self.attained >= CLOSE_ENOUGH
    }
}

impl Rate {
    pub(super) fn add(&mut self, counts: bool) {
        *self = Self { count: self.count + usize::from(counts), out_of: self.out_of + 1 };
    }

    pub fn share(self) -> Option<f64> {
        (self.out_of > 0).then(|| self.count as f64 / self.out_of as f64)
    }
}

impl Detection {
    pub fn named(&self) -> [(&'static str, Rate); 7] {
        [
            ("phase changes caught by watching", self.phase_changes),
            ("of those that moved the rate by 15%", self.large_phase_changes),
            ("alarms that were false or late", self.false_alarms),
            ("changes found when probed", self.patrol_finds),
            ("probes that raised a false alarm", self.patrol_false_alarms),
            ("stragglers restarted", self.stragglers),
            ("restarts that were needless", self.needless_restarts),
        ]
    }
}

pub struct Recorder<'a> {
    scenario: &'a Scenario,
    world: &'a World,
    /// Each server's row of `heat`.
    rows: Vec<usize>,
    /// Busy cores, and all cores.
    heat: Vec<Vec<(f64, f64)>>,
    scored: Scored,
    cost: f64,
}

/// Cores, summed over the ticks after the warm-up.
#[derive(Default)]
struct Scored {
    all: f64,
    reserved: f64,
    busy: f64,
    useful: f64,
    kinds: [Cores; Kind::ALL.len()],
}

impl Scored {
    fn add(&mut self, census: &Census, all: f64) {
        self.all += all;
        self.reserved += census.kinds.iter().map(|kind| kind.reserved).sum::<f64>();
        self.busy += census.busy.iter().sum::<f64>();
        self.useful += census.useful;
        for (sum, now) in self.kinds.iter_mut().zip(census.kinds) {
            *sum = Cores { reserved: sum.reserved + now.reserved, busy: sum.busy + now.busy };
        }
    }
}

impl<'a> Recorder<'a> {
    pub fn new(scenario: &'a Scenario, world: &'a World) -> Self {
        let (servers, height) = (world.nodes.len(), world.nodes.len().min(HEAT_ROWS));
        let (mut order, mut rows) = (Vec::from_iter(0..servers), vec![0; servers]);
        order.sort_by_key(|&node| world.nodes[node]);
        order.iter().enumerate().for_each(|(rank, &node)| rows[node] = rank * height / servers);
        let heat = vec![vec![(0.0, 0.0); scenario.ticks().min(HEAT_COLUMNS)]; height];
        Self { scenario, world, rows, heat, scored: Scored::default(), cost: 0.0 }
    }

    pub fn add(&mut self, tick: usize, census: &Census) {
        let (column, mut all) = (tick * self.heat[0].len() / self.scenario.ticks(), 0.0);
        for (node, busy) in census.busy.iter().enumerate() {
            let (cell, cores) =
                (&mut self.heat[self.rows[node]][column], self.world.type_of(node).size.cores);
            *cell = (cell.0 + busy, cell.1 + cores);
            all += cores;
        }
        self.cost += census.cost * TICK as f64 / HOUR as f64;
        if (tick as i64 + 1) * TICK > self.scenario.warm_up {
            self.scored.add(census, all);
        }
    }

    pub fn finish(self, policy: Policy, lives: &[Life], detection: Detection) -> Outcome {
        let workloads = lives.iter().map(|life| WorkloadOutcome {
            name: self.world.family(life.kind).apps[life.first_app].name.clone(),
            kind: life.kind,
            arrival_seconds: life.arrival,
            waited_seconds: life.started.map(|started| started - life.arrival),
            attained: life.attained(self.scenario.ticks() as i64 * TICK),
            allocation: life.started.map(|_| {
                let shape = &self.world.family(life.kind).shapes[life.shape];
                let cores = shape.sizes.iter().flatten().next().map_or(0.0, |size| size.cores);
                Allocation {
                    pods: shape.count,
                    cores,
                    parameters: shape.parameters.iter().cloned().collect(),
                }
            }),
            note: life.note.clone(),
        });
        let workloads: Vec<_> = workloads.collect();
        let summary = |wanted: &dyn Fn(Kind) -> bool| {
            let (mut on_target, mut short) = (Rate::default(), 0.0);
            for workload in workloads.iter().filter(|workload| wanted(workload.kind)) {
                on_target.add(workload.is_on_target());
                short += (1.0 - workload.attained).max(0.0);
            }
            (on_target, short / on_target.out_of.max(1) as f64)
        };
        let scored = &self.scored;
        let kinds = Kind::ALL.into_iter().map(|kind| {
            let (on_target, shortfall) = summary(&|other| other == kind);
            let Cores { reserved, busy } = scored.kinds[kind as usize];
            let (reserved, busy) = (reserved / scored.all, busy / scored.all);
            KindSummary { kind, on_target, shortfall, reserved, busy }
        });
        let share = |&(busy, all): &(f64, f64)| (100.0 * busy / all).round() / 100.0;
        Outcome {
            policy: policy.name(),
            utilisation: scored.busy / scored.all,
            useful: scored.useful / scored.all,
            reserved: scored.reserved / scored.all,
            cost: self.cost,
            on_target: summary(&|kind| kind != Kind::BestEffort).0,
            kinds: kinds.filter(|summary| summary.on_target.out_of > 0).collect(),
            detection,
            heat: self.heat.iter().map(|row| row.iter().map(share).collect()).collect(),
            workloads,
        }
    }
}
