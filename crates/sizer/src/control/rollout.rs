//! Bringing the pods to the choice: in place and one at a time, then the count, and then by moving.

use foresail_series::{MINUTE, Time};

use super::record::Record;
use super::{Action, Outcome, Seen};
use crate::objects::{Pod, Resize, Resources};
use crate::resource::{Choice, Cores};

/// How long a resize may wait for room, and how long it may take at all.
const LONGEST_DEFERRAL: i64 = 30;
const LONGEST_RESIZE: i64 = 2 * MINUTE;
/// How long new pods are waited for before their effect is judged.
const LONGEST_START: i64 = 5 * MINUTE;

#[derive(Clone, Debug, Default)]
pub(super) struct Rollout {
    /// The pod whose resize is awaited, as it was before, and since when.
    awaited: Option<(Pod, Time)>,
    /// When the first pod of this change was resized.
    first: Option<Time>,
    /// Pods that could not be resized, and until when they are left alone.
    spared: Vec<(String, Time)>,
    refusal: Option<String>,
    moved: Time,
}

/// What `pod` would be given in place. That may be less than the choice says.
fn in_place(seen: &Seen, pod: &Pod, choice: &Choice) -> Resources {
    let (template, has) = (&seen.workload.template, pod.asked());
    let mut new = has.at(choice, template.resources);
    let lowers_heap = template.fixed_heap && new.memory.request < has.memory.request;
    if !pod.memory_resizable || lowers_heap {
        new.memory = has.memory;
    }
    if !pod.cpu_resizable {
        new.cpu = has.cpu;
    }
    new
}

impl Rollout {
    /// The API server would not take the last resize.
    pub fn refused(&mut self, cause: String) {
        self.refusal = Some(cause);
    }

    /// Returns why the awaited resize has been given up, if it has. The choice is then taken back.
    pub fn review(
        &mut self,
        seen: &Seen,
        record: &mut Record,
        outcome: &mut Outcome,
    ) -> Option<String> {
        self.spared.retain(|&(_, until)| until > seen.now);
        let refusal = self.refusal.take();
        // One may be left over from another leader.
        let unfinished =
            seen.running().find(|pod| pod.resize != Resize::Done && !self.is_spared(pod));
        let (before, since) =
            self.awaited.take().or(unfinished.map(|pod| (pod.clone(), seen.now)))?;
        let pod = seen.running().find(|pod| pod.uid == before.uid)?;
        let waited = seen.now - since;
        let cause = match &pod.resize {
            _ if refusal.is_some() => refusal?,
            Resize::Done if pod.restarts > before.restarts && pod.killed_at.is_none() => {
                "it restarted".to_owned()
            }
            Resize::Done => return None,
            Resize::Failed(cause) => cause.clone(),
            Resize::Deferred(cause) if waited >= LONGEST_DEFERRAL => cause.clone(),
            Resize::Underway if waited >= LONGEST_RESIZE => {
                "the kubelet has not carried it out".to_owned()
            }
            waiting => {
                let crowded = pod.node.clone().filter(|node| seen.best_effort_nodes.contains(node));
                outcome
                    .actions
                    .extend(crowded.filter(|_| *waiting != Resize::Underway).map(Action::Clear));
                self.awaited = Some((before, since));
                return None;
            }
        };
        // An HPA divides by the spec, so a size that the pod does not have must not stay there.
        if !pod.asked().is_like(before.has()) {
            outcome.actions.push(Action::Resize(Box::new(pod.clone()), before.has()));
        }
        self.spared.push((pod.uid.clone(), seen.now + LONGEST_RESIZE));
        let (choice, had) = (record.choice.clone()?, before.has().cpu.request?);
        let why = format!("{} could not be resized to {}: {cause}", pod.name, choice.cpu);
        outcome.warn("ResizeReverted", &why);
        if choice.cpu.0 > had {
            record.cap_briefly(seen.now, had);
        } else if choice.cpu.0 < had {
            record.floor_briefly(seen.now, had);
        }
        record.choice = Some(Choice { cpu: Cores(had), ..choice });
        Some(why)
    }

    pub fn advance(&mut self, seen: &Seen, record: &mut Record, outcome: &mut Outcome) {
        let Some(choice) = record.choice.clone() else { return };
        let (now, replicas) = (seen.now, seen.workload.replicas);
        let differs =
            |pod: &&Pod| !self.is_spared(pod) && !in_place(seen, pod, &choice).is_like(pod.asked());
        let next = seen.running().filter(differs).min_by_key(|pod| pod.created);
        let counts = seen.spec.service.is_some() && seen.counter.is_none() && replicas > 0;
        let ready = seen.running().filter(|pod| pod.ready).count() as u32;
        let change = record.change.clone().filter(|change| change.done.is_none());
        let is_short = counts
            && ready < replicas
            && change
                .as_ref()
                .is_some_and(|it| it.from.replicas < replicas && now - it.at < LONGEST_START);
        // Pods are added at once, and taken away only when the rest have their size.
        if counts
            && (choice.replicas > replicas
                || (choice.replicas < replicas && next.is_none() && self.awaited.is_none()))
        {
            record.scaled = Some([replicas, choice.replicas]);
            outcome.actions.push(Action::Scale(choice.replicas));
        } else if self.awaited.is_some() {
        } else if let Some(pod) = next {
            let new = in_place(seen, pod, &choice);
            let shrinks = new.cpu.request < pod.asked().cpu.request;
            // The first pod to shrink shows what that does, before the others follow.
            let first =
                change.as_ref().and_then(|change| self.first.filter(|first| *first >= change.at));
            let on_trial = seen.spec.service.is_some()
                && first.is_some_and(|first| now - first < seen.spec.settle());
            if !(shrinks && (on_trial || is_short)) {
                self.first = first.or(Some(now));
                self.awaited = Some((pod.clone(), now));
                outcome.actions.push(Action::Resize(Box::new(pod.clone()), new));
            }
        } else if !is_short {
            record.change.iter_mut().for_each(|change| change.done = change.done.or(Some(now)));
            return self.move_a_stray(seen, &choice, record, outcome);
        }
        outcome.busy = true;
    }

    /// A pod is moved at most once for each choice, since the scheduler may put it back.
    fn move_a_stray(
        &mut self,
        seen: &Seen,
        choice: &Choice,
        record: &Record,
        outcome: &mut Outcome,
    ) {
        let Some(placed) = record.placed.filter(|&placed| seen.now - placed >= seen.spec.settle())
        else {
            return;
        };
        let is_stray = |pod: &&Pod| {
            let elsewhere = choice.node_type.is_some() && seen.type_of(pod) != choice.node_type;
            pod.created < placed && (elsewhere || pod.parameters != choice.parameters)
        };
        if let Some(pod) = seen.running().find(is_stray).filter(|_| self.may_move(seen)) {
            self.evict(seen, pod, &format!("for {choice}"), outcome);
        }
    }

    /// Moves the pod that works hardest for its share of the load, as one does whose caches are
    /// pressed on, if it has somewhere to go.
    pub fn move_the_slowest(&mut self, seen: &Seen, outcome: &mut Outcome) {
        let using = seen.running().filter_map(|pod| Some((seen.cores_of(pod)?, pod)));
        let Some((_, pod)) = using.max_by(|a, b| a.0.total_cmp(&b.0)) else { return };
        let Some(node) = pod.node.clone() else { return };
        let mut others =
            seen.nodes.iter().filter(|it| it.name != node && it.contended_until().is_none());
        if self.may_move(seen) && others.any(|it| it.admits(&seen.workload.template.spec)) {
            outcome.actions.push(Action::Shun(node.clone()));
            self.evict(
                seen,
                pod,
                &format!("in case a neighbour on {node} is what slows it"),
                outcome,
            );
        }
    }

    /// Never the last ready pod, and none while another is missing.
    fn may_move(&self, seen: &Seen) -> bool {
        let ready = seen.running().filter(|pod| pod.ready).count() as u32;
        seen.has_webhook
            && seen.spec.service.is_some()
            && ready >= seen.workload.replicas.max(2)
            && seen.now - self.moved >= seen.spec.settle()
    }

    fn evict(&mut self, seen: &Seen, pod: &Pod, why: &str, outcome: &mut Outcome) {
        self.moved = seen.now;
        outcome.actions.push(Action::Evict(Box::new(pod.clone())));
        outcome.tell("Moving", format!("{} is evicted, {why}", pod.name));
    }

    fn is_spared(&self, pod: &Pod) -> bool {
        self.spared.iter().any(|(uid, _)| *uid == pod.uid)
    }
}
