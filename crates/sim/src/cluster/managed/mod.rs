//! Foresail as a cluster's manager: probe, classify, place, and then `tend`.

mod tend;

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::rc::Rc;

use foresail_forecast::{League, LeagueSettings, Roster};
use foresail_place::adapt::{Monitor, PATROL_RESOURCES, service_rate};
use foresail_place::allocate::{Cluster, Node, Queue, Shortfall, Size, Target, Workload};
use foresail_place::library::{Findings, Library, Method};
use foresail_series::{MINUTE, Time};
use foresail_service::TICK;

use super::life::{Life, STARTUP};
use super::run::Manager;
use super::world::{World, family_of};
use super::{BadScenario, Detection, Kind, Scenario, probing};
use crate::draws::Draws;

/// A new workload waits so long for its probes.
const PROBING: i64 = 15;
const HEADROOM: f64 = 0.03;
/// A service cannot make up later for what it loses now.
const SERVICE_HEADROOM: f64 = 0.08;
/// One that is behind may ask for up to so many times its first rate.
const CATCHING_UP: f64 = 1.5;
/// In a tick, the queue is tried until so many in it are held again.
const REFUSALS: usize = 24;
const RETRY_AFTER: i64 = 60;

pub struct Managed<'a> {
    world: &'a World,
    method: Method,
    draws: Draws,
    cluster: Cluster,
    /// The same with its loans, if the scenario lends.
    lent: Option<Cluster>,
    queue: Queue,
    libraries: BTreeMap<(usize, usize), Rc<Library>>,
    /// For each workload that has been probed.
    charges: Vec<Charge>,
}

struct Charge {
    library: Rc<Library>,
    findings: Findings,
    workload: Workload,
    monitor: Monitor,
    league: Option<League>,
    forecast: Option<f64>,
    /// When it was last submitted.
    submitted: i64,
    /// What it was at its last patrol, and its slowdowns under the microbenchmarks then.
    patrolled: (usize, [f64; PATROL_RESOURCES.len()]),
}

impl<'a> Managed<'a> {
    pub fn new(world: &'a World, method: Method, scenario: &Scenario) -> Result<Self, BadScenario> {
        let nodes =
            world.nodes.iter().map(|&node_type| Node { node_type, outside: Size::default() });
        let mut draws = Draws::named(scenario.seed, &["probes"]);
        let cluster = Cluster::new(probing::node_types(world, &mut draws), nodes.collect())?;
        Ok(Self {
            world,
            method,
            draws,
            lent: scenario.lend.then(|| cluster.clone()),
            cluster,
            queue: Queue::default(),
            libraries: BTreeMap::new(),
            charges: Vec::new(),
        })
    }

    /// Probes it as it now is. The library is one that has never seen that application.
    fn classify(&mut self, life: &Life) -> Result<(Rc<Library>, Findings), BadScenario> {
        let key = (family_of(life.kind), if life.kind == Kind::Job { life.app } else { 0 });
        let library = match self.libraries.entry(key) {
            Entry::Occupied(known) => known.get().clone(),
            Entry::Vacant(new) => new
                .insert(Rc::new(probing::library(self.world, self.method, life.kind, life.app)?))
                .clone(),
        };
        let (mut findings, seed) = (Findings::new(), self.draws.uniform().to_bits());
        while let Some(probe) = library.next_probe(&findings, seed)? {
            let outcome = probing::measure(
                self.world,
                life.app(self.world),
                life.scale,
                probe,
                &mut self.draws,
            );
            findings.insert(probe, outcome);
        }
        Ok((library, findings))
    }

    fn welcome(&mut self, life: &Life) -> Result<(), BadScenario> {
        let (library, findings) = self.classify(life)?;
        // `aim` sets the target, but keeps this one for a service whose load is unknown.
        let first = Target::Service { rps: 0.0 };
        let workload = Workload {
            utility: life.utility.clone(),
            startup: STARTUP as f64,
            priority: life.priority,
            cost_limit: life.cost_limit,
            ..Workload::new(library.profile(&findings)?, first)
        };
        let settings = LeagueSettings {
            horizon: 2,
            peak_minutes: 2,
            roster: Roster::Cheap,
            ..Default::default()
        };
        let forecasts = life.kind == Kind::Service && self.method == Method::Joint;
        let league = forecasts.then(|| League::new(settings, Time::default())).transpose();
        let league = league.map_err(|cause| BadScenario::Invalid(cause.to_string()))?;
        let patrolled = (life.app, self.patrol_readings(life));
        let mut charge = Charge {
            library,
            findings,
            workload,
            monitor: Monitor::default(),
            league,
            forecast: None,
            submitted: -RETRY_AFTER,
            patrolled,
        };
        charge.aim(life, life.arrival);
        self.queue.hold(self.charges.len(), &charge.workload);
        self.charges.push(charge);
        Ok(())
    }

    fn admit(&mut self, lives: &mut [Life], now: i64) -> Result<(), BadScenario> {
        let mut refusals = 0;
        let mut waiting = self.queue.waiting();
        // Best effort takes turns, or the few at its head that fit nowhere would hold up the rest.
        waiting.sort_by_key(|&id| {
            (lives[id].kind == Kind::BestEffort).then_some(self.charges[id].submitted)
        });
        for id in waiting {
            let charge = &mut self.charges[id];
            if refusals == REFUSALS || now < charge.submitted + RETRY_AFTER {
                continue;
            }
            charge.submitted = now;
            charge.allow(&self.cluster);
            let answer = self.cluster.submit(id, &charge.workload)?;
            refusals += usize::from(!answer.admitted);
            if answer.admitted {
                self.queue.release(id);
            }
            self.note(lives, id, answer.shortfall, &answer.evicted);
        }
        Ok(())
    }

    /// Takes in what the allocator answered.
    fn note(&mut self, lives: &mut [Life], id: usize, short: Option<Shortfall>, evicted: &[usize]) {
        for &other in evicted {
            lives[other].pods.clear();
            self.queue.hold(other, &self.charges[other].workload);
        }
        lives[id].note = short.map(|why| why.to_string()).or(lives[id].note.take());
    }

    fn lend(&mut self) -> Result<(), BadScenario> {
        if let Some(lent) = &mut self.lent {
            let workloads = self.charges.iter().map(|charge| &charge.workload).enumerate();
            *lent = self.cluster.with_loans(&Vec::from_iter(workloads), Some(lent))?;
        }
        Ok(())
    }

    /// Makes the pods match the ledger.
    fn carry_out(&mut self, lives: &mut [Life], now: i64) {
        for (id, (life, charge)) in lives.iter_mut().zip(&mut self.charges).enumerate() {
            let Some(plan) = self.lent.as_ref().unwrap_or(&self.cluster).plan(id) else { continue };
            let nodes = plan.pods.iter().map(|pod| pod.node);
            if plan.shape != life.shape || !nodes.clone().eq(life.pods.iter().map(|pod| pod.node)) {
                let shapes = &charge.workload.profile.shapes;
                if shapes[plan.shape].parameters != shapes[life.shape].parameters {
                    life.pods.clear();
                }
                life.place(plan.shape, nodes, now);
                charge.monitor.restart();
            }
        }
    }
}

impl Charge {
    fn allow(&mut self, cluster: &Cluster) {
        let own = match self.workload.target {
            Target::BestEffort => return,
            Target::Service { .. } => SERVICE_HEADROOM,
            Target::Job { .. } | Target::Throughput { .. } => HEADROOM,
        };
        self.workload.headroom = own + cluster.allowance(&self.workload.profile.interference);
    }

    /// Sets the target from what has happened up to now.
    fn aim(&mut self, life: &Life, now: i64) {
        let load = life.load(now - TICK);
        if let Some(league) = self.league.as_mut().filter(|_| now % MINUTE == 0) {
            league.observe(Some(load));
            self.forecast = league.forecast(None).map(|forecast| forecast.peak.at(0.9));
        }
        let work = life.work() - life.done;
        let seconds =
            ((life.arrival + life.allowed - now) as f64).max(work / (CATCHING_UP * life.target));
        self.workload.target = match life.kind {
            Kind::Service => service_rate(Some(load), self.forecast)
                .map_or(self.workload.target, |rps| Target::Service { rps }),
            Kind::Job => Target::Job { work, seconds },
            Kind::Throughput => Target::Throughput { rate: life.target.max(work / seconds) },
            Kind::BestEffort => Target::BestEffort,
        };
    }
}

impl Manager for Managed<'_> {
    fn act(
        &mut self,
        lives: &mut [Life],
        now: i64,
        seen: &mut Detection,
    ) -> Result<(), BadScenario> {
        // As things stood in the tick whose paces are about to be read.
        let slowdowns = self.lent.as_ref().unwrap_or(&self.cluster).slowdowns();
        for (id, life) in lives.iter().enumerate().take(self.charges.len()) {
            if life.ended.is_none() {
                self.charges[id].aim(life, now);
            } else if self.cluster.remove(id).is_none() && life.ended >= Some((now - TICK) as f64) {
                self.queue.release(id);
            }
        }
        while let Some(life) =
            lives.get(self.charges.len()).filter(|life| life.arrival + PROBING <= now)
        {
            self.welcome(life)?;
            if life.ended.is_some() {
                self.queue.release(self.charges.len() - 1);
            }
        }
        for (id, slowdowns) in slowdowns {
            if lives[id].kind != Kind::BestEffort && self.cluster.plan(id).is_some() {
                self.tend(lives, id, &slowdowns, now, seen)?;
            }
        }
        self.admit(lives, now)?;
        self.lend()?;
        self.carry_out(lives, now);
        Ok(())
    }
}
