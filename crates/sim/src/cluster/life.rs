//! One workload, from its arrival to its end.

use foresail_place::allocate::Utility;
use foresail_service::TICK;

use super::probing::may_run;
use super::scenario::require;
use super::world::{App, World};
use super::{BadScenario, Kind, Scenario};
use crate::draws::Draws;

/// From placing a pod until it works.
pub const STARTUP: i64 = 30;

#[derive(Clone, Debug)]
pub struct Life {
    pub kind: Kind,
    /// What it arrived as, and what it behaves as now, at `scale` times that one's rates.
    pub first_app: usize,
    pub app: usize,
    pub scale: f64,
    pub arrival: i64,
    /// A service's life, or the time allowed for the work.
    pub allowed: i64,
    /// The rate asked for; a service's peak.
    pub target: f64,
    /// A service's load in each tick of its life.
    pub loads: Vec<f64>,
    pub priority: i32,
    pub cost_limit: Option<f64>,
    pub utility: Option<Utility>,

    pub shape: usize,
    pub pods: Vec<Pod>,
    /// Until when a service's old pods go on serving at this rate, while new ones start.
    pub handover: (i64, f64),
    /// In the last tick.
    pub rate: f64,
    pub started: Option<i64>,
    pub ended: Option<f64>,
    /// Work done, or requests served within the bound.
    pub done: f64,
    /// The requests that came.
    pub offered: f64,
    /// Its last change of phase, until that is noticed.
    pub changed: Option<Change>,
    pub note: Option<String>,
}

#[derive(Clone, Copy, Debug)]
pub struct Change {
    pub time: i64,
    /// It moved the rate of the pods that were running by more than 15%.
    pub large: bool,
}

#[derive(Clone, Debug)]
pub struct Pod {
    pub node: usize,
    pub ready: i64,
    /// A straggler is this many times slower, for a cause outside the cluster's workloads.
    pub drag: f64,
    /// Its rate in the last tick, if it was ready.
    pub pace: Option<f64>,
}

/// In order of arrival. Those that would come after the end are left out.
pub fn cast(scenario: &Scenario, world: &World) -> Result<Vec<Life>, BadScenario> {
    let mut lives = Vec::new();
    for (index, group) in scenario.workloads.iter().enumerate() {
        let (family, mut draws) =
            (world.family(group.kind), Draws::named(scenario.seed, &[&index.to_string()]));
        let fits =
            |&app: &usize| may_run(group.kind, app) && family.apps[app].name.contains(&group.named);
        let apps: Vec<usize> = (0..family.apps.len()).filter(fits).collect();
        let rule = format!(
            "no measured {} on these servers has {:?} in its name",
            group.kind.name(),
            group.named
        );
        require(!apps.is_empty(), &rule)?;
        let first = draws.below(apps.len());
        let arrivals = (0..group.count).map(|at| (at, group.after + at as i64 * group.every));
        for (at, arrival) in arrivals.take_while(|&(_, arrival)| arrival < scenario.duration) {
            let app = apps[if group.kind == Kind::Job {
                (first + at) % apps.len()
            } else {
                draws.below(apps.len())
            }];
            let target = match group.kind {
                Kind::BestEffort => family.apps[app].rates[0].iter().copied().fold(0.0, f64::max),
                _ => {
                    family.apps[app].best_rate()
                        * draws.between(group.ambition[0], group.ambition[1])
                }
            };
            let ticks = if group.kind == Kind::Service {
                scenario.ticks().min((group.lasting / TICK) as usize)
            } else {
                0
            };
            let mut loads = vec![f64::from(group.load.is_empty()); ticks];
            for traffic in &group.load {
                let requests =
                    traffic.requests(ticks, false, &mut draws).map_err(BadScenario::Invalid)?;
                loads.iter_mut().zip(requests).for_each(|(load, more)| *load += more.max(0.0));
            }
            let peak = loads.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
            lives.push(Life {
                kind: group.kind,
                first_app: app,
                app,
                scale: 1.0,
                arrival,
                allowed: if group.kind == Kind::Job {
                    target.recip().ceil().min(1e15) as i64
                } else {
                    group.lasting
                },
                target,
                loads: loads.into_iter().map(|load| target * (load / peak)).collect(),
                priority: group.priority,
                cost_limit: group.cost_limit,
                utility: group.utility.clone(),
                shape: 0,
                pods: Vec::new(),
                handover: (0, 0.0),
                rate: 0.0,
                started: None,
                ended: None,
                done: 0.0,
                offered: 0.0,
                changed: None,
                note: None,
            });
        }
    }
    lives.sort_by_key(|life| life.arrival);
    Ok(lives)
}

impl Life {
    pub fn app<'a>(&self, world: &'a World) -> &'a App {
        &world.family(self.kind).apps[self.app]
    }

    pub fn is_present(&self, now: i64) -> bool {
        self.arrival <= now && self.ended.is_none()
    }

    pub fn work(&self) -> f64 {
        if self.kind == Kind::Job { 1.0 } else { self.target * self.allowed as f64 }
    }

    /// A service's load at a time, or its first before it has begun.
    pub fn load(&self, time: i64) -> f64 {
        let tick = ((time - self.arrival) / TICK).max(0) as usize;
        self.loads.get(tick).or(self.loads.last()).copied().unwrap_or(0.0)
    }

    /// A pod that is on one of the nodes already goes on running, at its new size.
    pub fn place(&mut self, shape: usize, nodes: impl Iterator<Item = usize>, now: i64) {
        let mut old = std::mem::take(&mut self.pods);
        for node in nodes {
            let kept = old.iter().position(|pod| pod.node == node).map(|at| old.remove(at));
            let new = Pod { node, ready: now + STARTUP, drag: 1.0, pace: None };
            self.pods.push(Pod { pace: None, ..kept.unwrap_or(new) });
        }
        if self.kind == Kind::Service && self.pods.iter().any(|pod| pod.ready > now) {
            self.handover = (now + STARTUP, self.rate);
        }
        self.shape = shape;
        self.started.get_or_insert(now);
    }

    /// Performance over the target. What has not finished is taken to go on at its last rate.
    pub fn attained(&self, end: i64) -> f64 {
        if self.kind == Kind::Service {
            return if self.offered > 0.0 { self.done / self.offered } else { 1.0 };
        }
        let since =
            if self.kind == Kind::BestEffort { self.started.unwrap_or(end) } else { self.arrival };
        let so_far = self.done / (end - since).max(1) as f64;
        let rate = if self.pods.iter().all(|pod| pod.pace.is_some()) && self.rate > 0.0 {
            self.rate
        } else {
            so_far
        };
        let finish = self.ended.unwrap_or_else(|| end as f64 + (self.work() - self.done) / rate);
        self.allowed as f64 / (finish - since as f64)
    }
}
