//! One target's decisions. Nothing here has a clock or does I/O.
//!
//! In each step a judge (`service` or `pace`) says what the performance calls for, the `plan` turns
//! that into a choice within the `bounds` by what the `study` expects, and the `rollout` brings the
//! pods to it.

mod admit;
mod bounds;
mod choose;
mod experiment;
mod footprint;
mod mutate;
mod pace;
mod plan;
mod record;
mod report;
mod rollout;
mod seen;
mod service;
mod stragglers;
mod study;
mod traffic;
mod verdict;

use foresail_cluster::Condition;
use foresail_place::allocate::Size;
use foresail_profile::requests::MEBIBYTE;
use foresail_series::{MINUTE, Time};
use serde_json::json;

pub use self::admit::{Admission, Claim, admit};
pub use self::experiment::{Experiment, Question};
pub use self::mutate::mutation;
pub(crate) use self::mutate::set_parameters;
use self::record::Record;
use self::report::Reporter;
use self::rollout::Rollout;
pub use self::seen::{Action, Counter, Outcome, Seen, Signals};
use self::stragglers::Stragglers;
use self::study::{Setting, Study};
use crate::objects::requested;
use crate::resource::{Choice, Cores, Findings, Goal, Mode, NewPods, Status};

/// For a container that requests none.
const FIRST_CPU: f64 = 0.1;
const AFTER_A_FAILED_EXPERIMENT: i64 = 10 * MINUTE;

/// Tends one target.
#[derive(Clone, Debug)]
pub struct Tender {
    record: Record,
    reporter: Reporter,
    rollout: Rollout,
    study: Option<Study>,
    service: service::Judge,
    pace: pace::Judge,
    stragglers: Stragglers,
    laboratory: Laboratory,
    /// Why admission holds its Job.
    held: Option<String>,
}

#[derive(Clone, Debug, Default)]
struct Laboratory {
    running: bool,
    results: Findings,
    failure: Option<(Time, String)>,
}

/// The Ready condition.
struct State {
    reason: &'static str,
    holds: bool,
    why: String,
}

impl State {
    fn good(reason: &'static str, why: impl Into<String>) -> Self {
        Self { reason, holds: true, why: why.into() }
    }

    fn bad(reason: &'static str, why: impl Into<String>) -> Self {
        Self { holds: false, ..Self::good(reason, why) }
    }
}

impl Tender {
    pub fn new(status: Option<Status>) -> Self {
        let status = status.unwrap_or_default();
        Self {
            record: Record::read(&status.record),
            reporter: Reporter::new(status),
            rollout: Rollout::default(),
            study: None,
            service: service::Judge::default(),
            pace: pace::Judge::default(),
            stragglers: Stragglers::default(),
            laboratory: Laboratory::default(),
            held: None,
        }
    }

    pub fn status(&self) -> &Status {
        &self.reporter.status
    }

    /// Runs that ended by this time have been learned from.
    pub fn learned_to(&self) -> Time {
        self.record.learned_to
    }

    /// The last outcome's status was not written, so its actions were not taken.
    pub fn unwritten(&mut self) {
        self.reporter.unwritten();
    }

    pub fn resize_refused(&mut self, cause: String) {
        self.rollout.refused(cause);
    }

    pub fn hold(&mut self, why: Option<String>) {
        self.held = why;
    }

    pub fn experiment_begun(&mut self) {
        self.laboratory.running = true;
        self.record.experiments_today += 1;
    }

    pub fn experiment_ended(&mut self, now: Time, result: Result<Findings, String>) {
        self.laboratory.running = false;
        self.laboratory.failure = result.as_ref().err().map(|cause| (now, cause.clone()));
        self.laboratory.results.add(result.unwrap_or_default());
    }

    /// For a target that cannot be looked at. New pods keep their size only if the trouble may pass.
    pub fn stall(
        &mut self,
        now: Time,
        generation: i64,
        reason: &'static str,
        why: &str,
    ) -> Option<Status> {
        self.reporter.status.observed_generation = generation;
        self.reporter.status.new_pods.take_if(|_| reason != "Unreadable");
        self.reporter.set(now, Status::MET, None, "Unknown", "");
        self.conclude(now, State::bad(reason, why))
    }

    #[must_use]
    pub fn step(&mut self, seen: &Seen) -> Outcome {
        let mut outcome = Outcome::default();
        if self.reporter.status.observed_generation != seen.meta.generation {
            // What was learned under another target need not hold under this one.
            (self.record.floor, self.laboratory.failure) = (None, None);
        }
        self.reporter.status.observed_generation = seen.meta.generation;
        self.reporter.status.target = seen.spec.goal().to_string();
        self.record.refresh(seen);
        if seen.spec.mode == Mode::Recommend {
            (self.record.choice, self.record.change) = (None, None);
        }
        let state =
            self.tend(seen, &mut outcome).unwrap_or_else(|cause| State::bad("Unplanned", cause));
        let state = match (&seen.paused, &self.held) {
            (Some(pause), _) => State::bad("Paused", pause),
            (_, Some(why)) if seen.run.as_ref().is_some_and(|run| run.is_held()) => {
                State::good("Held", why)
            }
            _ => state,
        };
        self.publish_new_pods(seen);
        outcome.status = self.conclude(seen.now, state);
        outcome
    }

    fn tend(&mut self, seen: &Seen, outcome: &mut Outcome) -> Result<State, String> {
        if seen.workload.replicas > bounds::MOST_PODS {
            return Err(format!(
                "it has {} pods, and the limit is {}",
                seen.workload.replicas,
                bounds::MOST_PODS
            ));
        }
        let reverted =
            seen.acts().then(|| self.rollout.review(seen, &mut self.record, outcome)).flatten();
        let findings = self.learn(seen, outcome);
        let present = self.present(seen);
        let setting = Setting::of(seen, &findings, &present_parameters(seen, &present));
        let study = match self.study.take().filter(|study| study.setting == setting) {
            Some(study) => study,
            None => Study::of(setting).map_err(|cause| cause.to_string())?,
        };
        let state = match seen.spec.goal() {
            Goal::BestEffort => {
                Ok(State::good("BestEffort", "its pods yield to those of other targets"))
            }
            _ => self.choose(seen, &study, &present, outcome),
        };
        self.study = Some(study);
        if let Goal::Job(job) = seen.spec.goal() {
            self.stragglers.check(seen, job, &mut self.record, outcome);
        }
        if seen.acts() {
            self.rollout.advance(seen, &mut self.record, outcome);
        }
        reverted.map_or(state, |why| Ok(State::bad("ResizeReverted", why)))
    }

    /// The workload's findings, with what has just been measured.
    fn learn(&mut self, seen: &Seen, outcome: &mut Outcome) -> Findings {
        let mut findings = seen.findings.clone();
        self.record.footprint.observe(seen);
        if seen.spec.service.is_some() && self.service.observe(seen, &mut self.record, outcome) {
            // Only what a copy can measure again is dropped.
            findings.runs.retain(|run| run.image.is_empty());
        }
        for (run, pod) in seen.finished.iter().filter(|_| seen.spec.job.is_some()) {
            self.record.learned_to = run.completed.unwrap_or(seen.now);
            self.laboratory.results.runs.extend(self.pace.finding(seen, run, pod));
        }
        findings.add(std::mem::take(&mut self.laboratory.results));
        outcome.findings = Some(findings.clone()).filter(|findings| *findings != seen.findings);
        findings
    }

    /// The choice, where the pods have it or are being brought to it, and otherwise what they have.
    fn present(&self, seen: &Seen) -> Choice {
        let (template, chosen) = (&seen.workload.template, self.record.choice.as_ref());
        let has = seen.running().filter_map(|pod| pod.has().cpu.request).reduce(f64::max);
        let cpu = chosen.map(|it| it.cpu.0).filter(|_| is_resizable(seen)).or(has);
        let is_counted =
            seen.spec.service.is_some() && seen.counter.is_none() && self.record.is_changing();
        Choice {
            cpu: Cores(cpu.or(template.resources.cpu.request).unwrap_or(FIRST_CPU)),
            replicas: chosen
                .filter(|_| is_counted)
                .map_or(seen.workload.replicas, |it| it.replicas)
                .max(1),
            ..chosen
                .cloned()
                .unwrap_or(Choice { parameters: template.parameters.clone(), ..Choice::default() })
        }
    }

    /// A size is given to new pods only once a running one has it, since a node may be unable to.
    fn publish_new_pods(&mut self, seen: &Seen) {
        let before = self.reporter.status.new_pods.take();
        let Some(study) =
            self.study.as_ref().filter(|_| seen.spec.mode == Mode::Apply && seen.has_webhook)
        else {
            return;
        };
        let manifest = seen.workload.template.resources;
        let is_proven = |choice: &&Choice| {
            let has_it = |pod: &crate::objects::Pod| pod.has().cpu.request == Some(choice.cpu.0);
            !is_resizable(seen) || seen.running().next().is_none() || seen.running().any(has_it)
        };
        let earlier = before.filter(|it| it.manifest == manifest && self.record.choice.is_some());
        let choice = self
            .record
            .choice
            .as_ref()
            .filter(is_proven)
            .cloned()
            .or(earlier.and_then(|it| it.choice));
        let [minds, presses] = mutate::contended(&study.interference);
        let container = seen.workload.template.container.clone();
        self.reporter.status.new_pods =
            Some(NewPods { container, manifest, choice, minds, presses });
    }

    fn conclude(&mut self, now: Time, state: State) -> Option<Status> {
        if !state.why.is_empty() {
            self.reporter.status.reason = state.why;
        }
        let why = self.reporter.status.reason.clone();
        self.reporter.set(now, Condition::READY, Some(state.holds), state.reason, &why);
        self.reporter.status.record = json!(self.record);
        self.reporter.due(now)
    }

    /// Its part in admission. A Job with a deadline waits for half of that at most, since pods that
    /// are pending are what makes a cluster autoscaler add a node.
    pub fn claim(&self, seen: &Seen) -> Claim {
        let (template, mut size) =
            (&seen.workload.template, requested(&seen.workload.template.spec));
        if let Some(choice) = &self.record.choice {
            let (old, new) =
                (template.resources, template.resources.at(choice, template.resources));
            let more = |new: Option<f64>, old: Option<f64>| new.unwrap_or(0.0) - old.unwrap_or(0.0);
            let memory_gib = more(new.memory.request, old.memory.request) / (1024.0 * MEBIBYTE);
            size = size.plus(Size { cores: more(new.cpu.request, old.cpu.request), memory_gib });
        }
        let nodes: Vec<String> = seen.pods.iter().filter_map(|pod| pod.node.clone()).collect();
        let waits = seen.run.as_ref().filter(|run| {
            let has_time = seen
                .spec
                .job
                .as_ref()
                .is_none_or(|job| seen.now - run.created() < job.deadline.0 / 2);
            let is_new = !run.suspended && !run.is_over() && run.succeeded == 0;
            seen.acts() && has_time && nodes.is_empty() && (run.is_held() || is_new)
        });
        Claim {
            key: seen.meta.key(),
            size,
            pods: seen.workload.replicas,
            interference: self.study.as_ref().map(|study| study.interference).unwrap_or_default(),
            priority: Some(seen.spec.priority)
                .filter(|_| seen.spec.best_effort.is_none() || !seen.acts()),
            waiting_since: waits.map(|run| run.created()),
            spec: template.spec.clone(),
            nodes,
        }
    }
}

fn is_resizable(seen: &Seen) -> bool {
    seen.running().next().is_none() || seen.running().any(|pod| pod.cpu_resizable)
}

/// The oldest pod's, which is the last to be moved.
fn present_parameters(seen: &Seen, present: &Choice) -> crate::resource::Parameters {
    seen.pods
        .iter()
        .min_by_key(|pod| pod.created)
        .map_or(&present.parameters, |pod| &pod.parameters)
        .clone()
}
