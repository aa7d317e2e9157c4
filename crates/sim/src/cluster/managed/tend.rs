//! Keeping a running workload on its target.

use foresail_place::adapt::{self, PATROL_SECONDS, Signal, Watch, median};
use foresail_place::classify::Outcome;
use foresail_place::library::Probe;

use super::Managed;
use crate::cluster::life::Life;
use crate::cluster::probing::{self, NOISE};
use crate::cluster::{BadScenario, Detection, Kind};

/// The readings of a pod that are kept.
const READINGS: usize = 4;
/// The tasks of a job differ by this deviation, whatever their pods do.
const TASK_SKEW: f64 = 0.2;
/// An alarm so long after a change has not caught it.
const IN_TIME: i64 = 300;
const GROW_EVERY: i64 = 120;
const SHRINK_EVERY: i64 = 300;
/// Over the target with its headroom, for a workload to be looked at for shrinking.
const AMPLE: f64 = 1.2;

impl Managed<'_> {
    pub(super) fn tend(
        &mut self,
        lives: &mut [Life],
        id: usize,
        slowdowns: &[f64],
        now: i64,
        seen: &mut Detection,
    ) -> Result<(), BadScenario> {
        let life = &mut lives[id];
        let Some(paces) = life.pods.iter().map(|pod| pod.pace).collect::<Option<Vec<f64>>>() else {
            return Ok(());
        };
        let paces: Vec<f64> =
            paces.into_iter().map(|pace| pace * self.draws.jitter(NOISE)).collect();
        let clean: Vec<f64> = paces.iter().zip(slowdowns).map(|(pace, by)| pace * by).collect();
        let charge = &mut self.charges[id];
        for (readings, &pace) in charge.paces.iter_mut().zip(&clean) {
            readings.push(pace);
            readings.drain(..readings.len().saturating_sub(READINGS));
        }
        let signal = charge.watch.observe(median(&clean));
        let due = self.is_due(id, slowdowns, signal == Signal::Settled, now);
        let alarm =
            signal == Signal::PhaseChange || (due && self.charges[id].watch.suspects_change());
        if alarm {
            self.charges[id].watch = Watch::default();
            let change = life.changed.take();
            seen.false_alarms.add(change.is_none());
            if let Some(change) = change.filter(|change| now - change.time <= IN_TIME) {
                seen.phase_changes.count += 1;
                seen.large_phase_changes.count += usize::from(change.large);
            }
        }
        let changed = self.patrol(id, life, now, seen) || alarm;
        if changed {
            let library = self.charges[id].library.clone();
            self.charges[id].findings = self.probe(&library, life)?;
        }
        let broken = paces.contains(&0.0);
        if changed || broken || due {
            return self.review(lives, id, slowdowns, now);
        }
        self.restart_straggler(lives, id, &clean, now, seen)
    }

    /// The rate achieved over the rate needed.
    fn supply(&self, id: usize, slowdowns: &[f64]) -> f64 {
        let charge = &self.charges[id];
        let rate: f64 =
            charge.paces.iter().zip(slowdowns).map(|(paces, by)| median(paces) / by).sum();
        rate / charge.workload.target.rate()
    }

    fn is_due(&self, id: usize, slowdowns: &[f64], settled: bool, now: i64) -> bool {
        let (supply, charge) = (self.supply(id, slowdowns), &self.charges[id]);
        let ((then, left_at), headroom) = (charge.reviewed, charge.workload.headroom);
        let short = supply < 1.0 + headroom / 4.0;
        let ample = supply > AMPLE * (1.0 + headroom);
        settled
            || (short && (now - then >= GROW_EVERY || supply < 0.9 * left_at))
            || (ample && now - then >= SHRINK_EVERY && supply > 1.1 * left_at)
    }

    /// What the pods achieve is a measurement like any probe, and replaces an older one.
    fn review(
        &mut self,
        lives: &mut [Life],
        id: usize,
        slowdowns: &[f64],
        now: i64,
    ) -> Result<(), BadScenario> {
        let (life, supply, charge) =
            (&lives[id], self.supply(id, slowdowns), &mut self.charges[id]);
        for node_type in 0..self.world.types.len() {
            let there = life
                .pods
                .iter()
                .zip(&charge.paces)
                .filter(|(pod, _)| self.world.nodes[pod.node] == node_type);
            let paces: Vec<f64> = there.map(|(_, readings)| median(readings)).collect();
            if !paces.is_empty() {
                let rate = paces.iter().sum::<f64>() / paces.len() as f64 * life.pods.len() as f64;
                let outcome = if rate > 0.0 { Outcome::Value(rate) } else { Outcome::Failed };
                charge.findings.insert(Probe::Rate { shape: life.shape, node_type }, outcome);
            }
        }
        charge.workload.profile = charge.library.profile(&charge.findings)?;
        charge.reviewed = (now, supply);
        let change = self.cluster.adjust(id, &charge.workload)?;
        self.carry_out(lives, id, now, change.shortfall, &change.evicted);
        Ok(())
    }

    /// Slowdowns under two of the microbenchmarks.
    pub(super) fn patrol_readings(&mut self, life: &Life) -> [f64; 2] {
        [1, 3].map(|resource| {
            let probe = Probe::Sensitivity { resource };
            1.0 + probing::measure(self.world, life.app(self.world), 1.0, probe, &mut self.draws)
                .value()
                .unwrap_or(0.0)
        })
    }

    /// Whether a probe was due, and found a change.
    fn patrol(&mut self, id: usize, life: &Life, now: i64, seen: &mut Detection) -> bool {
        if now % PATROL_SECONDS != 0 || !adapt::is_patrolled(id, (now / PATROL_SECONDS) as usize) {
            return false;
        }
        let readings = self.patrol_readings(life);
        let (was, before) =
            std::mem::replace(&mut self.charges[id].patrolled, (life.app, readings));
        let differs =
            before.into_iter().zip(readings).any(|(then, now)| adapt::probe_differs(then, now));
        (if was == life.app { &mut seen.patrol_false_alarms } else { &mut seen.patrol_finds })
            .add(differs);
        differs
    }

    fn restart_straggler(
        &mut self,
        lives: &mut [Life],
        id: usize,
        paces: &[f64],
        now: i64,
        seen: &mut Detection,
    ) -> Result<(), BadScenario> {
        let life = &mut lives[id];
        let Some(plan) = self.cluster.plan(id).filter(|_| life.kind == Kind::Job) else {
            return Ok(());
        };
        // Against the plan, so that a pod on a slower type of server is no laggard.
        let tasks = paces
            .iter()
            .zip(&plan.pods)
            .map(|(pace, pod)| pace / pod.rate * self.draws.jitter(TASK_SKEW));
        let laggards = adapt::laggards(&tasks.collect::<Vec<_>>());
        let confirmed = laggards.into_iter().find(|&at| {
            adapt::probe_differs(
                self.draws.jitter(NOISE),
                life.pods[at].drag * self.draws.jitter(NOISE),
            )
        });
        let Some(at) = confirmed else { return Ok(()) };
        if let Some(evicted) = self.cluster.restart(id, at, &self.charges[id].workload)? {
            let healthy = life.pods.remove(at).drag == 1.0;
            seen.needless_restarts.add(healthy);
            seen.stragglers.count += usize::from(!healthy);
            self.carry_out(lives, id, now, None, &evicted);
        }
        Ok(())
    }
}
