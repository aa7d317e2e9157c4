//! The loop: the manager acts, time passes, and now and then a workload changes.

use foresail_place::library::Method;
use foresail_series::HOUR;
use foresail_service::TICK;

use super::life::{self, Change, Life};
use super::managed::Managed;
use super::outcome::Recorder;
use super::probing::may_run;
use super::reserving::Reserving;
use super::world::World;
use super::{BadScenario, Detection, Kind, Outcome, Policy, Scenario, census, synthetic};
use crate::draws::Draws;

pub trait Manager {
    /// Places, changes and evicts. The pods of a workload that has ended are taken away after it.
    fn act(
        &mut self,
        lives: &mut [Life],
        now: i64,
        seen: &mut Detection,
    ) -> Result<(), BadScenario>;
}

impl Scenario {
    /// `progress` hears the share that is done.
    pub fn run(&self, policy: Policy, progress: &dyn Fn(f64)) -> Result<Outcome, BadScenario> {
        self.check()?;
        let world = match &self.measurements {
            Some(measured) => World::new(self, measured),
            None => World::new(self, &synthetic::measurements(self)),
        }?;
        let mut lives = life::cast(self, &world)?;
        let mut manager: Box<dyn Manager> = match policy {
            Policy::Reservations | Policy::Kubernetes => {
                Box::new(Reserving::new(&world, policy, self.seed))
            }
            Policy::Quasar => Box::new(Managed::new(&world, Method::Published, self)?),
            Policy::Foresail => Box::new(Managed::new(&world, Method::Joint, self)?),
        };
        let (mut recorder, mut seen) = (Recorder::new(self, &world), Detection::default());
        let mut events: Vec<Draws> = (0..lives.len())
            .map(|id| Draws::named(self.seed, &["events", &id.to_string()]))
            .collect();
        for tick in 0..self.ticks() {
            let now = tick as i64 * TICK;
            manager.act(&mut lives, now, &mut seen)?;
            for (life, draws) in lives.iter_mut().zip(&mut events) {
                if life.ended.is_some() {
                    life.pods.clear();
                }
                self.disturb(&world, life, now, draws, &mut seen);
            }
            recorder.add(tick, &census::advance(&world, &mut lives, now));
            progress(tick as f64 / self.ticks() as f64);
        }
        Ok(recorder.finish(policy, &lives, seen))
    }

    /// In a new phase a workload scales and interferes as another application does, and its best
    /// rate is from 0.6 to 1.4 times what it first was.
    fn disturb(
        &self,
        world: &World,
        life: &mut Life,
        now: i64,
        draws: &mut Draws,
        seen: &mut Detection,
    ) {
        // Drawn in every tick, so that each policy meets the same events.
        let [phase, straggler, pick, size] = [(); 4].map(|()| draws.uniform());
        if life.pods.is_empty() || life.kind == Kind::BestEffort {
            return;
        }
        let happens = |drawn: f64, hourly: f64| drawn < hourly * TICK as f64 / HOUR as f64;
        let apps = &world.family(life.kind).apps;
        if happens(phase, self.phase_changes) {
            let rate = |life: &Life| {
                let rates = &life.app(world).rates[life.shape];
                life.scale * life.pods.iter().map(|pod| rates[world.nodes[pod.node]]).sum::<f64>()
            };
            let before = rate(life);
            let others: Vec<usize> =
                (0..apps.len()).filter(|&app| may_run(life.kind, app)).collect();
            life.app = others[(pick * others.len() as f64) as usize];
            life.scale =
                apps[life.first_app].best_rate() / apps[life.app].best_rate() * (0.6 + 0.8 * size);
            let large = (rate(life) / before - 1.0).abs() > 0.15;
            life.changed = Some(Change { time: now, large });
            seen.large_phase_changes.out_of += usize::from(large);
            seen.phase_changes.out_of += 1;
        } else if life.kind == Kind::Job && happens(straggler, self.stragglers) {
            let at = (pick * life.pods.len() as f64) as usize;
            seen.stragglers.out_of += usize::from(life.pods[at].drag == 1.0);
            life.pods[at].drag = 1.5 + 2.5 * size;
        }
    }
}
