//! Keeping a running workload on its target.

use foresail_place::adapt::{self, Advice, PATROL_RESOURCES, PATROL_SECONDS, Reading};
use foresail_place::classify::Outcome;
use foresail_place::library::Probe;

use super::Managed;
use crate::cluster::life::Life;
use crate::cluster::probing::{self, NOISE};
use crate::cluster::{BadScenario, Detection, Kind};

/// The tasks of a job differ by this deviation, whatever their pods do.
const TASK_SKEW: f64 = 0.2;
/// An alarm so long after a change has not caught it.
const IN_TIME: i64 = 300;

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
        let reading = |(&pace, &slowdown): (&f64, &f64)| Reading {
            pace: if pace > 0.0 { Outcome::Value(pace) } else { Outcome::Failed },
            slowdown,
        };
        let readings: Vec<Reading> = paces.iter().zip(slowdowns).map(reading).collect();
        let charge = &mut self.charges[id];
        let advice = charge.monitor.observe(now, &charge.workload, &readings);
        if advice == Advice::Reclassify {
            let change = life.changed.take().filter(|change| now - change.time <= IN_TIME);
            seen.false_alarms.add(change.is_none());
            if let Some(change) = change {
                seen.phase_changes.count += 1;
                seen.large_phase_changes.count += usize::from(change.large);
            }
        }
        if self.patrol(id, life, now, seen) || advice == Advice::Reclassify {
            (self.charges[id].library, self.charges[id].findings) = self.classify(life)?;
        } else if advice == Advice::Leave {
            let alone = Vec::from_iter(paces.iter().zip(slowdowns).map(|(pace, by)| pace * by));
            return self.restart_straggler(lives, id, &alone, seen);
        }
        let charge = &mut self.charges[id];
        let running = self.lent.as_ref().unwrap_or(&self.cluster);
        charge.monitor.record(running, id, &charge.workload, &mut charge.findings);
        charge.workload.profile = charge.library.profile(&charge.findings)?;
        charge.allow(&self.cluster);
        let change = self.cluster.adjust(id, &charge.workload)?;
        self.note(lives, id, change.shortfall, &change.evicted);
        Ok(())
    }

    /// Slowdowns under the patrol's microbenchmarks.
    pub(super) fn patrol_readings(&mut self, life: &Life) -> [f64; PATROL_RESOURCES.len()] {
        PATROL_RESOURCES.map(|resource| {
            let probe = Probe::Sensitivity { resource };
            let added =
                probing::measure(self.world, life.app(self.world), 1.0, probe, &mut self.draws);
            1.0 + added.value().unwrap_or(0.0)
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
            before.into_iter().zip(readings).any(|(then, now)| adapt::patrol_differs(then, now));
        (if was == life.app { &mut seen.patrol_false_alarms } else { &mut seen.patrol_finds })
            .add(differs);
        differs
    }

    fn restart_straggler(
        &mut self,
        lives: &mut [Life],
        id: usize,
        paces: &[f64],
        seen: &mut Detection,
    ) -> Result<(), BadScenario> {
        let life = &mut lives[id];
        let running = self.lent.as_ref().unwrap_or(&self.cluster);
        let Some(plan) = running.plan(id).filter(|_| life.kind == Kind::Job) else {
            return Ok(());
        };
        // Against the plan, so that a pod on a slower type of server is no laggard.
        let tasks = paces
            .iter()
            .zip(&plan.pods)
            .map(|(pace, pod)| pace / pod.rate * self.draws.jitter(TASK_SKEW));
        let laggards = adapt::laggards(&tasks.collect::<Vec<_>>());
        let confirmed = laggards.into_iter().find(|&at| {
            adapt::straggler_differs(
                self.draws.jitter(NOISE),
                life.pods[at].drag * self.draws.jitter(NOISE),
            )
        });
        let Some(at) = confirmed else { return Ok(()) };
        if let Some(evicted) = self.cluster.restart(id, at, &self.charges[id].workload)? {
            let healthy = life.pods.remove(at).drag == 1.0;
            seen.needless_restarts.add(healthy);
            seen.stragglers.count += usize::from(!healthy);
            self.note(lives, id, None, &evicted);
        }
        Ok(())
    }
}
