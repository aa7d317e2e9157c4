//! From a verdict to a choice, and to the next experiment.

use foresail_place::allocate::Shortfall;

use super::plan::{Ask, Planner, Room};
use super::service::{HEADROOM, Look};
use super::study::Study;
use super::verdict::{Call, Verdict};
use super::{
    AFTER_A_FAILED_EXPERIMENT, Action, Outcome, Seen, State, Tender, bounds, experiment,
    is_resizable, pace, present_parameters, report,
};
use crate::resource::{Choice, Goal, Mode, Status, WorkloadKind};

impl Tender {
    pub(super) fn choose(
        &mut self,
        seen: &Seen,
        study: &Study,
        present: &Choice,
        outcome: &mut Outcome,
    ) -> Result<State, String> {
        let verdict = self.judge(seen, study, present, outcome);
        self.report(seen, &verdict);
        let Verdict { mut call, mut why, .. } = verdict;
        let firm = bounds::firm(seen, &self.record, present);
        let bounded = bounds::within(firm, present);
        let planner = planner(seen, study, &bounded);
        let is_profiling = self.profile(seen, &planner, &call, outcome);
        let has_ended = seen.spec.target_ref.kind == WorkloadKind::Job
            && seen.run.as_ref().is_some_and(|run| run.is_over());
        if has_ended
            || (matches!(call, Call::Plan { .. }) && (is_profiling || self.record.is_changing()))
        {
            (call, why) = (
                Call::Wait,
                if is_profiling { "copies are being measured".to_owned() } else { String::new() },
            );
        }
        let (mut choice, shortfall) = match self.answer(seen, &planner, firm, &call, outcome)? {
            (choice, shortfall) if !matches!(call, Call::Wait | Call::Learn) => (choice, shortfall),
            _ => (bounded.clone(), None),
        };
        if bounded != *present && choice == bounded {
            why = "brought within its limits".to_owned();
        }
        self.try_parameters(seen, study, firm, &mut choice);
        let advice = self.record.footprint.advise(seen, present.memory);
        choice.memory = advice.memory;
        match &advice.cap_too_low {
            Some(message) => {
                self.reporter.set(seen.now, Status::MEMORY, Some(false), "CapTooLow", message)
            }
            None => self.reporter.unset(Status::MEMORY),
        }
        if let Some(shortfall) = shortfall {
            why = format!("{why}; {}", self.explain(seen, shortfall));
        }
        let is_a_guess = call == Call::Learn && self.record.choice.is_none() && choice == *present;
        if seen.acts() && !is_a_guess {
            self.adopt(seen, present, &choice, &call, &why, outcome);
        }
        self.reporter.status.patch =
            report::patch(seen, &choice, self.record.baseline).filter(|_| !is_a_guess);
        self.reporter.status.choice = Some(choice).filter(|_| !is_a_guess);
        Ok(match (&call, &seen.signals.trouble) {
            (_, Some(trouble)) => State::bad("NoData", trouble),
            _ if shortfall.is_some() => State::bad("Limited", why),
            _ if seen.acts() && !is_resizable(seen) => State::bad(
                "NotResizable",
                "its pods cannot be resized in place: they request nothing, or their resizePolicy restarts them",
            ),
            _ if has_ended => State::good("Finished", why),
            _ if is_profiling => State::good("Profiling", why),
            (Call::Learn, _) => State::good("Learning", why),
            _ if seen.spec.mode == Mode::Recommend => State::good("Recommending", why),
            _ => State::good(if self.record.is_changing() { "Resizing" } else { "Sized" }, why),
        })
    }

    fn judge(
        &mut self,
        seen: &Seen,
        study: &Study,
        present: &Choice,
        outcome: &mut Outcome,
    ) -> Verdict {
        match seen.spec.goal() {
            Goal::Service(service) => {
                let room = bounds::firm(seen, &self.record, present);
                let is_heeded = seen.acts() && is_resizable(seen);
                let look = Look { seen, service, present, study, is_heeded, room };
                self.service.judge(&look, &mut self.record, outcome)
            }
            Goal::Job(job) => self.pace.judge(seen, job, present, study, &self.record),
            Goal::Throughput(goal) => pace::throughput(seen, goal, present, &self.record),
            Goal::BestEffort => {
                Verdict { met: None, achieved: String::new(), call: Call::Wait, why: String::new() }
            }
        }
    }

    fn report(&mut self, seen: &Seen, Verdict { met, achieved, .. }: &Verdict) {
        let reason = met.map_or("Unknown", |met| if met { "Met" } else { "Missed" });
        self.reporter.set(seen.now, Status::MET, *met, reason, achieved);
        self.reporter.status.achieved.clone_from(achieved);
    }

    fn answer(
        &mut self,
        seen: &Seen,
        planner: &Planner,
        firm: Room,
        call: &Call,
        outcome: &mut Outcome,
    ) -> Result<(Choice, Option<Shortfall>), String> {
        let present = planner.present;
        let room = bounds::cautious(seen, &self.record, present, planner.study, firm);
        let plan = |ask, room| planner.plan(ask, room).map_err(|cause| cause.to_string());
        let back_to = |from: &Choice| {
            bounds::within(
                firm,
                &Choice { cpu: from.cpu, replicas: from.replicas, ..present.clone() },
            )
        };
        match call {
            Call::Plan { ask, may_shrink } => {
                let ask = seen
                    .counter
                    .as_ref()
                    .map_or(*ask, |counter| bounds::under(counter, planner, *ask));
                // Added pods go before any pod shrinks: on the same CPU, fewer and larger answer sooner.
                let fewer = plan(ask, Room { cpu: (present.cpu.0, present.cpu.0), ..room })?;
                let sheds = fewer.1.is_none() && fewer.0.replicas < present.replicas;
                let (choice, shortfall) = if sheds { fewer } else { plan(ask, room)? };
                let is_needed = shortfall == Some(Shortfall::CostLimit) || !planner.supplies(ask);
                let holds = choice.cores() <= present.cores() && !may_shrink && !is_needed;
                Ok((if holds { present.clone() } else { choice }, shortfall))
            }
            Call::Boost(cores) => {
                let ask = Ask {
                    rate: None,
                    cores: Some(cores / (1.0 + HEADROOM) * 0.999),
                    headroom: HEADROOM,
                };
                plan(
                    ask,
                    Room {
                        may_move: false,
                        cpu: (present.cpu.0, room.cpu.1),
                        replicas: (present.replicas, room.replicas.1),
                        ..room
                    },
                )
            }
            Call::Revert(from) => Ok((back_to(from), None)),
            Call::GiveUp(from) => {
                self.rollout.move_the_slowest(seen, outcome);
                Ok((back_to(from), None))
            }
            Call::Clear(nodes) => {
                outcome.actions.extend(nodes.iter().cloned().map(Action::Clear));
                Ok((present.clone(), None))
            }
            Call::Learn | Call::Wait => Ok((present.clone(), None)),
        }
    }

    fn adopt(
        &mut self,
        seen: &Seen,
        present: &Choice,
        choice: &Choice,
        call: &Call,
        why: &str,
        outcome: &mut Outcome,
    ) {
        if choice == present || self.record.choice.as_ref() == Some(choice) {
            self.record.choice = Some(choice.clone());
            return;
        }
        self.record.choose(seen.now, present, choice.clone());
        let why =
            if choice.memory == present.memory { why } else { "its memory has been measured" };
        let message = format!("from {present} to {choice}: {why}");
        match call {
            Call::Revert(_) | Call::GiveUp(_) => outcome.warn("ResizeReverted", message),
            _ => outcome.tell("Resizing", message),
        }
    }

    fn explain(&self, seen: &Seen, shortfall: Shortfall) -> String {
        match (shortfall, self.record.ceiling) {
            (Shortfall::OutOfReach, Some(_)) => {
                "its pods cannot be made larger for now, and no more may be added".to_owned()
            }
            (Shortfall::OutOfReach, None) if seen.spec.limits != Default::default() => {
                "its limits, or a step of four times, allow no more".to_owned()
            }
            (Shortfall::OutOfReach, None) => {
                "no size or count within one step would meet the target".to_owned()
            }
            _ => shortfall.to_string(),
        }
    }

    /// Each set of a CronJob's parameters gets one run, at the size of the last.
    fn try_parameters(&self, seen: &Seen, study: &Study, room: Room, choice: &mut Choice) {
        let setting = &study.setting;
        let Some(last) = setting
            .successes()
            .last()
            .filter(|_| seen.spec.job.is_some() && seen.acts() && room.may_move)
        else {
            return;
        };
        let mut sets = seen.spec.combinations().into_iter();
        if let Some(untried) =
            sets.find(|set| setting.findings.runs.iter().all(|run| run.parameters != *set))
        {
            choice.cpu.0 = choice.cpu.0.max(last.cpu.0).min(room.cpu.1);
            choice.parameters = untried;
        }
    }

    /// Asks for the next experiment. Returns whether planning should wait for it.
    fn profile(
        &mut self,
        seen: &Seen,
        planner: &Planner,
        call: &Call,
        outcome: &mut Outcome,
    ) -> bool {
        let Some(service) = seen.spec.service.as_ref().filter(|service| service.http.is_some())
        else {
            self.reporter.unset(Status::PROFILED);
            return false;
        };
        // Live traffic is not to make it stop short of the size that is really needed.
        let ask = match call {
            Call::Plan { ask, .. } => Some(ask.rate.map_or(*ask, |_| Ask { cores: None, ..*ask })),
            _ => None,
        };
        let essential = experiment::essential(seen, planner, ask);
        let waits = essential.is_some() && service.latency_query.is_none();
        let laboratory = &mut self.laboratory;
        laboratory.failure.take_if(|(at, _)| seen.now - *at >= AFTER_A_FAILED_EXPERIMENT);
        let next =
            essential.or_else(|| experiment::further(seen, planner).filter(|_| ask.is_some()));
        let is_spent = self.record.experiments_today >= seen.spec.profiling.runs;
        let runs = format!(
            "{} runs are in its WorkloadProfile",
            planner.study.setting.findings.runs.len()
        );
        let (holds, reason, message) = match &laboratory.failure {
            Some((_, cause)) => (false, "CopyFailed", cause.clone()),
            None if laboratory.running => (true, "Running", runs),
            None if next.is_some() && is_spent => (planner.study.has_rates(), "BudgetSpent", runs),
            None if next.is_some() => (true, "Waiting", runs),
            None if planner.study.has_rates() => (true, "Measured", runs),
            None => (
                false,
                "BoundNeverKept",
                "no copy up to profiling.maxCpu kept the bound, even with little load".to_owned(),
            ),
        };
        self.reporter.set(seen.now, Status::PROFILED, Some(holds), reason, &message);
        outcome.experiment = next.filter(|_| reason == "Waiting" && seen.paused.is_none());
        waits && matches!(reason, "Waiting" | "Running")
    }
}

/// Pods on several types of node are all taken to be on the slowest.
fn planner<'a>(seen: &Seen, study: &'a Study, present: &'a Choice) -> Planner<'a> {
    let (setting, parameters) = (&study.setting, present_parameters(seen, present));
    let set = setting.sets.iter().position(|set| *set == parameters).unwrap_or(0);
    let place = |name: String| setting.types.iter().position(|it| it.name == name);
    let in_use = seen.pods.iter().filter_map(|pod| place(seen.type_of(pod)?));
    let rate = |&node_type: &usize| study.rate(present.cpu.0, 1, set, node_type);
    let slowest = in_use.min_by(|a, b| rate(a).total_cmp(&rate(b)));
    let manifest = seen.workload.template.resources.memory.request;
    Planner {
        study,
        present,
        set,
        node_type: slowest.or_else(|| place(present.node_type.clone()?)).unwrap_or(0),
        is_placed: seen.pods.iter().any(|pod| pod.node.is_some()),
        memory: present.memory.map(|it| it.0).or(manifest).unwrap_or(0.0),
    }
}
