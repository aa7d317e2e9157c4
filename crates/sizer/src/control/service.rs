//! A service: sized for its load, and corrected by its latency.

use foresail_place::adapt::service_rate;
use foresail_profile::rounded;
use foresail_series::Time;

use super::plan::{Ask, Room, round_up};
use super::record::{Hold, Record};
use super::study::Study;
use super::traffic::Traffic;
use super::verdict::{Call, Verdict};
use super::{Outcome, Seen, bounds};
use crate::resource::{Choice, Cores, Latency, Service};

/// The share of its request, or of its measured capacity, that a pod may be planned to use.
pub(super) const FILL: f64 = 0.75;
pub(super) const HEADROOM: f64 = 0.15;
/// Latency must be under this share of the bound for pods to be shrunk.
const CALM: f64 = 0.8;
/// CPU is scaled up from live traffic by no more than this, since an idle pod's is scaled with it.
const FARTHEST: f64 = 10.0;
/// In times `settle`: how long a miss is blamed on the last shrink, and how long a lesson is kept.
const PROBATION: i64 = 3;
const LESSON: i64 = 40;
/// Loads within this factor are the same.
const ALIKE: f64 = 1.25;
const USELESS_TRIES: u32 = 2;
/// A sample of CPU is a mean over about so long.
const SAMPLE_SECONDS: i64 = 20;

#[derive(Clone, Debug, Default)]
pub(super) struct Judge {
    traffic: Traffic,
    calm_since: Option<Time>,
    /// When the bound was last kept.
    good: Option<State>,
    spell: Option<Spell>,
    futile_until: Time,
}

#[derive(Clone, Debug)]
struct State {
    choice: Choice,
    rate: Option<f64>,
    used: Option<f64>,
}

/// A time of missing the bound.
#[derive(Clone, Debug)]
struct Spell {
    began: Time,
    from: Choice,
    before: Option<State>,
    /// When it last did something about it.
    acted: Option<Time>,
    /// The latency before CPU was added that the load did not seem to need.
    tried_at: Option<f64>,
    useless: u32,
}

/// One look at a service.
pub(super) struct Look<'a> {
    pub seen: &'a Seen,
    pub service: &'a Service,
    pub present: &'a Choice,
    pub study: &'a Study,
    /// Whether a call will be carried out, so that its effect can be judged.
    pub is_heeded: bool,
    /// What may be chosen.
    pub room: Room,
}

impl State {
    fn of(look: &Look) -> Self {
        Self {
            choice: look.present.clone(),
            rate: look.seen.signals.rate,
            used: look.seen.used().map(|it| it.0),
        }
    }

    fn is_no_busier_than(&self, other: &Self) -> bool {
        let pairs = [self.rate.zip(other.rate), self.used.zip(other.used)];
        pairs.iter().any(Option::is_some)
            && pairs.iter().flatten().all(|(now, then)| *now <= ALIKE * then)
    }
}

impl Judge {
    /// Returns whether it has changed phase, so that its findings no longer hold.
    pub fn observe(&mut self, seen: &Seen, record: &mut Record, outcome: &mut Outcome) -> bool {
        if let Some((cores, _)) = seen.used().filter(|_| seen.counter.is_some()) {
            record.note_use(cores);
        }
        let Some((before, after)) = self.traffic.observe(seen) else { return false };
        let (before, after) = (Latency(before), Latency(after));
        outcome
            .tell("PhaseChange", format!("a request takes {after} of CPU, where it took {before}"));
        (record.floor, self.futile_until) = (None, Time::default());
        true
    }

    pub fn judge(&mut self, look: &Look, record: &mut Record, outcome: &mut Outcome) -> Verdict {
        let Look { seen, service, .. } = *look;
        let latency = seen.signals.latency;
        let met = latency.map(|latency| latency <= service.latency.0);
        let is_calm = latency.is_some_and(|latency| latency <= CALM * service.latency.0);
        self.calm_since = self.calm_since.or(Some(seen.now)).filter(|_| is_calm);
        let remedy = match latency {
            Some(latency) if met == Some(false) => self.missed(look, latency, record),
            Some(_) => {
                self.kept(look, record, outcome);
                None
            }
            None => None,
        };
        let (call, why) = remedy.unwrap_or_else(|| self.by_load(look, record));
        let rate =
            seen.signals.rate.map(|rate| format!("{}/s", rounded((rate * 10.0).round() / 10.0)));
        let latency =
            latency.map(|latency| format!("p{} {}", service.percentile, Latency(latency)));
        Verdict {
            met,
            achieved: Vec::from_iter(rate.into_iter().chain(latency)).join(", "),
            call,
            why,
        }
    }

    fn kept(&mut self, look: &Look, record: &mut Record, outcome: &mut Outcome) {
        let (seen, now) = (look.seen, State::of(look));
        if record.steady_for(seen.now) < seen.spec.settle() {
            return;
        }
        // CPU is reported late, and only a sample from after the miss can tell what caused it.
        let is_told = |spell: &mut Spell| {
            seen.used().is_none_or(|(_, at)| {
                spell.acted.is_none_or(|acted| at - acted >= seen.spec.settle())
            })
        };
        if let Some(spell) = self.spell.take_if(is_told).filter(|spell| spell.acted.is_some()) {
            let was_enough = |it: &State| {
                it.choice.cores() <= spell.from.cores()
                    && it.used.is_some()
                    && now.is_no_busier_than(it)
            };
            let had_neighbour = spell.before.as_ref().is_some_and(was_enough);
            if had_neighbour {
                let message = format!(
                    "{} missed the bound with no more load or work than it had kept it under, so a \
                     neighbour, or throttling at its CPU limit, is the likely cause; the bound is kept again on {}",
                    spell.from, now.choice
                );
                outcome.warn("NoisyNeighbour", message);
            }
            if had_neighbour || spell.tried_at.is_some() {
                record.floor = Some(lesson(seen, now.choice.cpu.0, now.choice.replicas));
            }
        }
        if self.spell.is_none() {
            self.good = Some(now);
        }
    }

    fn missed(&mut self, look: &Look, latency: f64, record: &mut Record) -> Option<(Call, String)> {
        let Look { seen, service, present, .. } = *look;
        let (now, settle, state) = (seen.now, seen.spec.settle(), State::of(look));
        let miss =
            format!("p{} is {}, over {}", service.percentile, Latency(latency), service.latency);
        let is_as_before = self.good.as_ref().is_some_and(|good| state.is_no_busier_than(good));
        let shrunk = record
            .change
            .as_ref()
            // Pods that large may not be had again, and what is left of them may be less than now.
            .map(|it| bounds::within(look.room, &it.from))
            .filter(|from| from.cores() > present.cores());
        let on_probation = self.spell.is_none()
            && now >= self.futile_until
            && record.steady_for(now) <= PROBATION * settle;
        if let Some(from) = shrunk.filter(|_| on_probation && (is_as_before || self.good.is_none()))
        {
            let replicas = if from.replicas > present.replicas { from.replicas } else { 1 };
            let between = round_up((from.cpu.0 * present.cpu.0).sqrt()).min(from.cpu.0);
            record.floor = Some(lesson(seen, between, replicas));
            return Some((Call::Revert(from), format!("{miss}, since it was shrunk to {present}")));
        }
        let before = self.good.clone();
        let spell = Spell {
            began: now,
            from: present.clone(),
            before,
            acted: None,
            tried_at: None,
            useless: 0,
        };
        let spell = self.spell.get_or_insert(spell);
        let is_due = record.steady_for(now) >= settle
            && now - spell.began >= settle / 3
            && spell.acted.is_none_or(|acted| now - acted >= settle);
        if !is_due
            || (state.used.is_none()
                && seen.running().any(|pod| pod.started.is_none_or(|at| now - at < settle)))
        {
            return None;
        }
        let filled = filled(look, record);
        let is_full = filled.is_some_and(|filled| filled > FILL);
        if let Some(counter) = seen.counter.as_ref().filter(|it| present.replicas < it.most)
            && filled.zip(counter.cpu_target).is_some_and(|(filled, target)| filled > 1.1 * target)
            && now - spell.began < 2 * settle
        {
            return Some((
                Call::Wait,
                format!("{miss}, and {} is about to add pods", counter.name),
            ));
        }
        if now < self.futile_until && !is_full {
            return Some((
                Call::Wait,
                format!("{miss}, and more CPU has not helped; look at what it calls"),
            ));
        }
        let factor =
            if filled > Some(0.9) || latency > 2.0 * service.latency.0 { 2.0 } else { 1.5 };
        if !look.is_heeded {
            return Some((Call::Boost(factor * present.cores()), miss));
        }
        let hosts = |node: &&String| seen.running().any(|pod| pod.node.as_ref() == Some(node));
        let shared: Vec<String> = seen.best_effort_nodes.iter().filter(hosts).cloned().collect();
        if spell.acted.replace(now).is_none() && is_as_before && !shared.is_empty() {
            return Some((Call::Clear(shared), format!("{miss}, beside best-effort pods")));
        }
        if spell.tried_at.take().is_some_and(|before| latency > 0.9 * before) && !is_full {
            spell.useless += 1;
            if spell.useless >= USELESS_TRIES {
                let from = spell.from.clone();
                (self.spell, self.futile_until) = (None, now + LESSON * settle);
                (record.floor, record.ceiling) = (None, None);
                return Some((Call::GiveUp(from), format!("{miss}, and {present} did not help")));
            }
            if look.room.replicas.1 > present.replicas {
                // It may be unable to use more than one core, say.
                record.ceiling = Some(lesson(seen, spell.from.cpu.0, 0));
                spell.tried_at = Some(latency);
                return Some((
                    Call::Boost(2.0 * spell.from.cores()),
                    format!("{miss}, and larger pods did not help"),
                ));
            }
        }
        spell.tried_at = Some(latency).filter(|_| !is_full);
        Some((Call::Boost(factor * present.cores()), miss))
    }

    fn by_load(&self, look: &Look, record: &Record) -> (Call, String) {
        let Look { seen, service, present, study, .. } = *look;
        let (settle, live) = (seen.spec.settle(), self.traffic.peak_rate());
        let outlook = seen.counter.as_ref().and_then(|it| it.outlook).unwrap_or(1.0).max(1.0);
        let rps = service_rate(live.map(|live| live * outlook), service.rps);
        let by_cost =
            self.traffic.cost().zip(rps.zip(live)).filter(|_| !study.has_rates() || live >= rps);
        let by_cost = by_cost.map(|(cost, (rps, live))| cost * rps.min(FARTHEST * live));
        let used = self.traffic.peak_use().map(|used| (used * outlook).max(record.peak_use()));
        let cores = used.into_iter().chain(by_cost).reduce(f64::max);
        let rate = rps.filter(|_| study.has_rates());
        if cores.is_none() && rate.is_none() {
            return (
                Call::Learn,
                "the resource metrics API has no sample of its pods yet".to_owned(),
            );
        }
        let is_covered = service.rps.is_none_or(|rps| {
            study.has_rates()
                || (by_cost.is_some() && live.is_some_and(|live| rps <= FARTHEST * live))
        });
        let is_watched = service.latency_query.is_some();
        let is_calm = match is_watched {
            true => {
                self.calm_since.is_some_and(|since| seen.now - since >= 2 * settle)
                    && self.spell.is_none()
            }
            false => study.has_rates(),
        };
        // The findings alone can vouch for a size, where there is no live traffic to watch.
        let use_is_known =
            seen.used().is_some() && (!is_watched || self.traffic.span() >= 2 * settle);
        let may_shrink = is_covered
            && (seen.running().next().is_none() && study.has_rates() || is_calm && use_is_known)
            && record.steady_for(seen.now) >= 2 * settle;
        // By halves, so that a step too far is a small one.
        let half =
            Some(present.cores() / 2.0 / (1.0 + HEADROOM)).filter(|_| look.is_heeded && is_watched);
        let ask = Ask {
            rate: rate.map(|rate| rate / FILL),
            cores: cores.map(|cores| (cores / FILL).max(half.unwrap_or(0.0))),
            headroom: HEADROOM,
        };
        let why = match (rate, cores) {
            _ if !is_covered => {
                "live traffic is too far below rps to size for it, or is not counted; \
                                 give service.http or service.rateQuery"
                    .to_owned()
            }
            (None, _) if !is_watched => {
                "with no latencyQuery and no profile, it is grown with its CPU and never shrunk"
                    .to_owned()
            }
            _ if is_watched && seen.signals.latency.is_none() && !may_shrink => {
                "its latencyQuery has no result, so it is grown with its CPU and not shrunk"
                    .to_owned()
            }
            (Some(rate), _) => {
                format!("sized for {}/s, by what copies served", rounded(rate.round()))
            }
            (None, cores) => {
                format!("its load takes {} of CPU", Cores(round_up(cores.unwrap_or(0.0).max(1e-3))))
            }
        };
        (Call::Plan { ask, may_shrink }, why)
    }
}

/// The share of their CPU that the pods used. A sample may be from before the last change.
fn filled(look: &Look, record: &Record) -> Option<f64> {
    let (used, at) = look.seen.used()?;
    let unseen = record.change.as_ref().filter(|change| at - change.at < SAMPLE_SECONDS);
    Some(
        used / unseen
            .map_or(look.present.cores(), |change| change.from.cores().min(look.present.cores())),
    )
}

fn lesson(seen: &Seen, cpu: f64, replicas: u32) -> Hold {
    Hold { cpu, replicas, until: seen.now + LESSON * seen.spec.settle() }
}
