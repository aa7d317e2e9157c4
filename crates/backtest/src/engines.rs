//! Runs the engine against a simulated service, as the operator runs it against a real one.

use std::collections::VecDeque;

use foresail_forecast::{JobId, Weights};
use foresail_scale::{
    BadSettings, Decider, Decision, Demand, Engine, Input, Mode, Observation, Settings,
};
use foresail_series::{MINUTE, Series, Time};
use foresail_service::{Hpa, Metrics, Service};
use rayon::prelude::*;

use crate::replay::{Recording, sync};
use crate::{DemandSource, Load, Role, Run, Setup};

/// How long training takes in virtual time: more than it needs on a busy operator.
const TRAINING_DELAY: i64 = 5 * MINUTE;
const TICKS_A_REPORT: usize = 1024;

/// The engine as `setup` has it, with one decision for each tick.
pub fn replay_engine(load: &Load, setup: &Setup) -> Result<(Run, Vec<Decision>), BadSettings> {
    setup.check()?;
    let Engines { main, decisions, .. } = Engines::replay(load, setup, &[], &|_| {})?;
    Ok((main, decisions))
}

/// As [`replay_engine`], and a run for each of `others` on the same forecast. That is exact if they
/// count requests and differ from `setup` in nothing that the lookout reads.
pub fn replay_on_one_forecast(
    load: &Load,
    setup: &Setup,
    others: &[Setup],
) -> Result<(Run, Vec<Decision>, Vec<Run>), BadSettings> {
    std::iter::once(setup).chain(others).try_for_each(Setup::check)?;
    let managed =
        |setup: &Setup| Managed::new(load, setup, Role::Engine, setup.engine.safety_target);
    let Engines { main, decisions, variants } = Engines::share_a_forecast(
        load,
        managed(setup),
        others.iter().map(managed).collect(),
        &|_| {},
    )?;
    Ok((main, decisions, variants))
}

pub(crate) struct Engines {
    pub main: Run,
    pub decisions: Vec<Decision>,
    /// The same under HPAs with other targets.
    pub variants: Vec<Run>,
}

impl Engines {
    /// `progress` hears how many ticks are done.
    pub fn replay(
        load: &Load,
        setup: &Setup,
        variants: &[(Role, u32)],
        progress: &(dyn Fn(usize) + Sync),
    ) -> Result<Self, BadSettings> {
        let managed = |&(role, target): &(Role, u32)| Managed::new(load, setup, role, target);
        let main = managed(&(Role::Engine, setup.engine.safety_target));
        if setup.demand == DemandSource::Requests {
            // The forecast does not depend on the pods, so one serves every variant.
            return Self::share_a_forecast(
                load,
                main,
                variants.iter().map(managed).collect(),
                progress,
            );
        }
        let alone = |variant: &(Role, u32)| {
            Ok(Self::share_a_forecast(load, managed(variant), Vec::new(), &|_| {})?.main)
        };
        let (engines, variants) = rayon::join(
            || Self::share_a_forecast(load, main, Vec::new(), progress),
            || variants.par_iter().map(alone).collect::<Result<_, BadSettings>>(),
        );
        Ok(Self { variants: variants?, ..engines? })
    }

    fn share_a_forecast(
        load: &Load,
        mut main: Managed,
        variants: Vec<Managed>,
        progress: &dyn Fn(usize),
    ) -> Result<Self, BadSettings> {
        let mut engine =
            Engine::start(main.settings.clone(), &Series::empty(load.time_of(0)), None)?;
        let mut others = Vec::new();
        for managed in variants {
            others.push((Decider::new(managed.settings.clone(), None)?, managed));
        }
        let mut training: VecDeque<(Time, JobId, Weights)> = VecDeque::new();
        let mut decisions = Vec::with_capacity(load.ticks());
        for tick in 0..load.ticks() {
            let now = load.time_of(tick);
            while let Some((_, id, weights)) = training.pop_front_if(|(due, ..)| *due <= now) {
                let _ = engine.step(Input::Trained(id, weights));
            }
            let output = engine.step(Input::Observed(main.observe()));
            if !output.jobs.is_empty() {
                training.par_extend(
                    output
                        .jobs
                        .into_par_iter()
                        .map(|job| (now + TRAINING_DELAY, job.id, job.run())),
                );
            }
            main.apply(output.decision.map_or(0, |decision| decision.replicas));
            decisions.extend(output.decision);
            for (decider, managed) in &mut others {
                managed.apply(decider.decide(&managed.observe(), engine.outlook()).replicas);
            }
            if tick % TICKS_A_REPORT == 0 {
                progress(tick);
            }
        }
        Ok(Self {
            main: main.finish(),
            decisions,
            variants: others.into_iter().map(|(_, managed)| managed.finish()).collect(),
        })
    }
}

/// A service whose count Foresail has a hand in.
struct Managed<'a> {
    role: Role,
    settings: Settings,
    source: DemandSource,
    burst: f64,
    hpa: Hpa,
    recording: Recording<'a>,
}

impl<'a> Managed<'a> {
    fn new(load: &'a Load, setup: &Setup, role: Role, safety_target: u32) -> Self {
        let settings = Settings { safety_target, ..setup.engine.clone() };
        let hpa = Hpa::new(settings.safety_net());
        Self {
            role,
            settings,
            source: setup.demand,
            burst: setup.burst,
            hpa,
            recording: Recording::new(load, setup),
        }
    }

    fn observe(&self) -> Observation {
        let service = self.recording.service();
        let sample = service.sample();
        let demand = sample.map_or(Demand::Unknown, |sample| match self.source {
            DemandSource::Requests => Demand::Exact(sample.demand),
            DemandSource::Cpu => Demand::served(sample.served, sample.utilisation / self.burst),
        });
        Observation {
            now: service.now(),
            measured: sample.map_or(service.now() - self.settings.metric_delay, |sample| sample.at),
            demand,
            replicas: service.pods().replicas(),
            ready: sample.map_or(service.pods().ready(), |sample| sample.ready),
        }
    }

    fn apply(&mut self, asked: u32) {
        let service: &Service = self.recording.service();
        let replicas = match self.settings.mode {
            Mode::Floor => sync(&mut self.hpa, service, asked),
            Mode::Direct => asked,
            Mode::Metric => {
                let metrics =
                    Metrics::CpuAndCount(service.sample().map(|sample| sample.cpu()), Some(asked));
                self.hpa.sync(service.now(), service.pods().replicas(), 0, metrics)
            }
        };
        self.recording.step(replicas);
    }

    fn finish(self) -> Run {
        let Settings { policy, mode, safety_target, .. } = self.settings;
        let detail = match mode {
            Mode::Floor => format!("a floor under your HPA at {safety_target}%"),
            Mode::Direct => "sets the count itself, with no HPA".to_owned(),
            Mode::Metric => format!("a metric for your HPA at {safety_target}%"),
        };
        let (name, label) = match self.role {
            Role::Engine => (policy.name().to_owned(), policy.title().to_owned()),
            _ => (
                format!("{}-at-{safety_target}", policy.name()),
                format!("{}, HPA at {safety_target}%", policy.title()),
            ),
        };
        self.recording.finish(self.role, &name, &label, detail)
    }
}
