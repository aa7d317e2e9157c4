//! Starts the engine once it has something to go on, and tells it what happens.

use foresail_cluster::ScalerSpec;
use foresail_forecast::{JobId, TrainJob, Weights};
use foresail_scale::{Checkpoint, Decision, Demand, Engine, Input, Observation, Settings};
use foresail_series::{MINUTE, Series, Time};

use super::Logged;
use super::history::History;
use super::settings::Facts;

/// How long capacity is held for an engine that has nothing to go on: as long as it would itself.
const PATIENCE: i64 = 15 * MINUTE;

pub(super) struct Pilot {
    running: Option<Box<Running>>,
    past: Option<Series>,
    past_from_prometheus: bool,
    saved: Option<Checkpoint>,
    /// Since when there has been no engine, or no sample for it.
    waiting_since: Option<Time>,
    pub log: Option<Vec<Logged>>,
}

struct Running {
    engine: Engine,
    settings: Settings,
    decision: Option<Decision>,
}

impl Pilot {
    pub fn new(saved: Option<Checkpoint>) -> Self {
        Self {
            running: None,
            past: None,
            past_from_prometheus: false,
            saved,
            waiting_since: None,
            log: None,
        }
    }

    pub fn restart(&mut self, past: Option<Series>) {
        self.saved = self.checkpoint();
        (self.running, self.past_from_prometheus, self.past) = (None, past.is_some(), past);
    }

    pub fn checkpoint(&self) -> Option<Checkpoint> {
        self.running.as_ref().map(|running| running.engine.checkpoint()).or(self.saved.clone())
    }

    pub fn pod_capacity(&self) -> Option<f64> {
        self.running.as_ref().map(|running| running.settings.capacity.pod_rate())
    }

    pub fn hpa_alone(&self) -> Option<u32> {
        self.running.as_ref()?.engine.original_replicas()
    }

    pub fn has_waited_long(&self, now: Time) -> bool {
        self.waiting_since.is_some_and(|since| now - since >= PATIENCE)
    }

    /// Where Prometheus has no CPU history, the engine starts from our own.
    pub fn keep_history(&mut self, history: &mut History, container: &str, seen: &Observation) {
        if self.past_from_prometheus {
            return;
        }
        if let Demand::Exact(cores) | Demand::AtLeast(cores) = seen.demand {
            history.add(container, seen.measured, cores);
        }
        if self.running.is_none() {
            self.past = history.series(container);
        }
    }

    /// `in_force` is the floor or the metric that an earlier engine left standing.
    pub fn step(
        &mut self,
        spec: &ScalerSpec,
        facts: &Facts,
        settings: &Settings,
        seen: Observation,
        in_force: Option<u32>,
        jobs: &mut Vec<TrainJob>,
    ) -> Option<Decision> {
        if seen.demand.rate().and(facts.pod_capacity).is_some() {
            self.waiting_since = None;
            if self.running.is_none() {
                self.start(spec, facts, settings, seen.measured, in_force);
            }
        } else {
            self.waiting_since.get_or_insert(seen.now);
        }
        let running = self.running.as_mut()?;
        if running.settings != *settings {
            running.settings = settings.clone();
            let _ = running.engine.step(Input::Configured(Box::new(settings.clone())));
            note(&mut self.log, || Logged::Configured {
                spec: Box::new(spec.clone()),
                facts: facts.clone(),
            });
        }
        let mut output = running.engine.step(Input::Observed(seen));
        jobs.append(&mut output.jobs);
        if let Some(decision) = output.decision {
            running.decision = Some(decision);
            let (replicas, reason) = (decision.replicas, || decision.explain().to_string());
            note(&mut self.log, || Logged::Observed { seen, replicas, reason: reason() });
        }
        running.decision
    }

    pub fn trained(&mut self, id: JobId, weights: Weights) {
        if let Some(running) = &mut self.running {
            let _ = running.engine.step(Input::Trained(id, weights));
            note(&mut self.log, || Logged::Trained(id));
        }
    }

    fn start(
        &mut self,
        spec: &ScalerSpec,
        facts: &Facts,
        settings: &Settings,
        now: Time,
        in_force: Option<u32>,
    ) {
        let past = self.past.take().unwrap_or_else(|| Series::empty(now.floor_to(MINUTE)));
        let saved = match (self.saved.take(), in_force) {
            (saved, Some(asked)) => Some(Checkpoint { asked, ..saved.unwrap_or_default() }),
            (saved, None) => saved,
        };
        note(&mut self.log, || Logged::started(spec, facts, &past, saved.clone()));
        let engine = Engine::start(settings.clone(), &past, saved).ok();
        self.running = engine
            .map(|engine| Box::new(Running { engine, settings: settings.clone(), decision: None }));
    }
}

fn note(log: &mut Option<Vec<Logged>>, entry: impl FnOnce() -> Logged) {
    if let Some(log) = log {
        log.push(entry());
    }
}
