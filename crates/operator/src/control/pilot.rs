//! Starts the engine once it has something to go on, and tells it what happens.

use foresail_cluster::ScalerSpec;
use foresail_forecast::{JobId, Roster, Weights};
use foresail_scale::{Checkpoint, Decision, Demand, Engine, Input, Observation, Policy, Settings};
use foresail_series::{MINUTE, Series, Time};
use foresail_service::{Capacity, whole_pods};

use super::earnings::Earnings;
use super::history::History;
use super::settings::Facts;
use super::{Logged, Plan};

/// How long capacity is held for an engine that has nothing to go on: as long as it would itself.
pub(super) const PATIENCE: i64 = 15 * MINUTE;

pub(super) struct Pilot {
    running: Option<Box<Running>>,
    past: Option<Series>,
    past_from_prometheus: bool,
    saved: Option<Checkpoint>,
    /// Since when there has been no engine, or no sample for it.
    waiting_since: Option<Time>,
    pub seated: bool,
    pub earnings: Earnings,
    pub log: Option<Vec<Logged>>,
}

struct Running {
    engine: Engine,
    settings: Settings,
    decision: Option<Decision>,
    stepped: Time,
}

impl Pilot {
    /// `hpa_alone` is from the status, which is written more often than a checkpoint.
    pub fn new(mut saved: Option<Checkpoint>, hpa_alone: Option<u32>, earnings: Earnings) -> Self {
        if hpa_alone.is_some() {
            saved.get_or_insert_default().original = hpa_alone;
        }
        Self {
            running: None,
            past: None,
            past_from_prometheus: false,
            saved,
            waiting_since: None,
            seated: false,
            earnings,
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

    pub fn capacity(&self) -> Option<Capacity> {
        self.running.as_ref().map(|running| running.settings.capacity)
    }

    /// Until the engine has started, what an earlier one last said.
    pub fn hpa_alone(&self) -> Option<u32> {
        let Some(Running { engine, settings, .. }) = self.running.as_deref() else {
            return self.saved.as_ref()?.original;
        };
        // The engine's HPA aims for its target of whatever fills a pod first. The user's sees only CPU.
        let pods = f64::from(engine.original_replicas()?) * settings.capacity.cpu_when_full();
        Some(settings.original.clamp(whole_pods(pods)))
    }

    /// The default policy's models, by their name in `--models`.
    pub fn models(&self) -> Option<&'static str> {
        let is_default = self.running.as_ref()?.settings.policy == Policy::Foresail;
        is_default.then_some(if self.seated { "full" } else { "light" })
    }

    /// Nothing to a policy with models of its own, or to an engine that has long been idle.
    pub fn worth(&self, now: Time) -> f64 {
        let in_use = self.running.as_ref().is_some_and(|running| now - running.stepped < PATIENCE);
        if in_use && self.models().is_some() { self.earnings.worth(now) } else { 0.0 }
    }

    pub fn seat(&mut self, seated: bool, now: Time) {
        self.seated = seated;
        self.earnings.begin_trial(now);
        if let Some(running) = &mut self.running {
            let settings = with_models(&running.settings, seated);
            let _ = running.engine.step(Input::Configured(Box::new(settings)));
            note(&mut self.log, || Logged::Seated(seated));
        }
    }

    pub(crate) fn wait_afresh(&mut self) {
        self.waiting_since = None;
    }

    pub(crate) fn has_waited_long(&self, now: Time) -> bool {
        self.waiting_since.is_some_and(|since| now - since >= PATIENCE)
    }

    /// Where Prometheus has no CPU history, the engine starts from our own.
    pub(crate) fn keep_history(
        &mut self,
        history: &mut History,
        container: &str,
        seen: &Observation,
    ) {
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
        plan: &mut Plan,
    ) -> Option<Decision> {
        if seen.demand.rate().and(facts.capacity).is_some() {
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
            let _ = running
                .engine
                .step(Input::Configured(Box::new(with_models(settings, self.seated))));
            note(&mut self.log, || Logged::Configured {
                spec: Box::new(spec.clone()),
                facts: facts.clone(),
            });
        }
        let mut output = running.engine.step(Input::Observed(seen));
        plan.jobs.append(&mut output.jobs);
        (plan.decided, running.stepped) = (output.decision.is_some(), seen.now);
        if let Some(decision) = output.decision {
            running.decision = Some(decision);
            if let Some(forecast) = decision.forecast {
                self.earnings.note(forecast, settings.capacity.pod_rate());
            }
            if self.seated {
                self.earnings.judge(seen.now, || running.engine.standings());
            }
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
        // No hold is longer than this, unless the clock that set it was ahead.
        let latest = now + settings.startup + 2 * MINUTE;
        let saved =
            saved.map(|saved| Checkpoint { held_until: saved.held_until.min(latest), ..saved });
        note(&mut self.log, || Logged::started(spec, facts, &past, saved.clone(), self.seated));
        let engine = Engine::start(with_models(settings, self.seated), &past, saved).ok();
        self.running = engine.map(|engine| {
            Box::new(Running { engine, settings: settings.clone(), decision: None, stepped: now })
        });
    }
}

/// The other policies keep the models that they were published with.
pub(super) fn with_models(settings: &Settings, seated: bool) -> Settings {
    let light = settings.policy == Policy::Foresail && !seated;
    Settings { roster: light.then_some(Roster::Light), ..settings.clone() }
}

fn note(log: &mut Option<Vec<Logged>>, entry: impl FnOnce() -> Logged) {
    if let Some(log) = log {
        log.push(entry());
    }
}
