//! What a pod can serve: learned from the pods, joined with the user's measurements, and kept in the
//! workload's WorkloadProfile.

use std::collections::BTreeMap;
use std::sync::Arc;

use foresail_cluster::{
    Key, Pod, ProfileStatus, ProfileWrite, Scaler, ScalerSpec, TargetRef, WatchedProfile,
    WorkloadProfile,
};
use foresail_profile::{
    CostChange, Learner, Limit, LoadUnit, Plan, PodSize, Profile, Sample, rounded,
};
use foresail_scale::Demand;
use foresail_series::{HOUR, MINUTE, Time};
use foresail_service::Capacity;

use super::cpu::Cpu;
use super::{Intake, Notice, Seen};

/// New settings cost the engine its short-term memory, so a capacity stays in use while the estimate
/// is within these multiples of it. To think too much of a pod is the worse mistake.
const CLOSE: std::ops::RangeInclusive<f64> = 0.95..=1.1;
/// How often samples are saved that have changed no plan.
const REFRESH: i64 = HOUR;

#[derive(Default)]
pub(super) struct Profiler {
    learner: Learner,
    /// The resource at the last tick.
    stored: Option<Arc<WatchedProfile>>,
    /// What plans are of, once a tick has had a demand.
    subject: Option<(LoadUnit, Option<PodSize>)>,
    planned: Option<Plan>,
    planned_at: Time,
    /// The user's spec has changed since the status was written.
    edited: bool,
    /// When the status was last sent, and how often without being seen to arrive.
    sent: Option<(Time, u32)>,
    /// Whether what is stored is to be learned from: not after a change of the demand's source.
    ignores_stored: bool,
}

impl Profiler {
    /// The load is now counted in another way.
    pub fn forget(&mut self) {
        (self.learner, self.planned, self.subject) = Default::default();
        self.ignores_stored = true;
    }

    /// Learns from this tick, and gives what the engine should plan with.
    pub fn tick(
        &mut self,
        seen: &Seen,
        spec: &ScalerSpec,
        demand: Demand,
        cpu: Option<&Cpu>,
        plan: &mut super::Plan,
    ) -> Option<Capacity> {
        let unit = match seen.intake {
            Intake::Searching(_) => return None,
            Intake::Cpu => LoadUnit::Cores,
            Intake::Requests { .. } => LoadUnit::Requests,
        };
        let key = profile_key(&seen.scaler.meta.namespace, &spec.target_ref);
        self.follow(seen.profile.as_ref(), &key, &mut plan.notices);
        let pods = seen.workload.as_ref().map_or(&[][..], |workload| &workload.pods);
        let change = cpu.and_then(|cpu| {
            let reading = reading(seen.now, demand, cpu)?;
            self.learner.observe(reading, unit, cpu.size, release(pods))
        });

        let before = self.subject.filter(|&(before, _)| before == unit);
        let pod = cpu.map(|cpu| cpu.size).or(before.and_then(|(_, pod)| pod));
        if self.subject.replace((unit, pod)) != Some((unit, pod)) || change.is_some() {
            self.planned = None;
        }
        if self.planned.is_none() || seen.now - self.planned_at >= MINUTE {
            let estimate = self.estimate(unit, pod);
            let stands = self.planned.zip(estimate).is_some_and(|(old, new)| {
                CLOSE.contains(&(new.capacity.of(1) / old.capacity.of(1)))
            });
            self.planned = if stands { self.planned } else { estimate };
            self.planned_at = seen.now;
        }
        plan.notices.extend(change.map(|change| announce(&change, unit, self.planned)));
        if is_oldest(seen.scaler, seen.rivals) {
            plan.profile = self.write(seen.now, key).map(Box::new);
        }
        let given = spec.pod_capacity.filter(|_| unit == LoadUnit::Requests);
        given.map_or(self.planned.map(|plan| plan.capacity), |rate| Capacity::per_pod(rate).ok())
    }

    fn follow(&mut self, now: Option<&Arc<WatchedProfile>>, key: &Key, notices: &mut Vec<Notice>) {
        if self.stored.as_ref().map(Arc::as_ptr) == now.map(Arc::as_ptr) {
            return;
        }
        let before = std::mem::replace(&mut self.stored, now.cloned());
        let Some(now) = now else {
            // Deleting the profile is how a user has it learned again.
            (self.learner, self.planned, self.sent) = Default::default();
            return;
        };
        if before.is_none() && self.sent.is_none() && !self.ignores_stored {
            self.learner = Learner::resume(now.status.learned.clone());
        }
        if before.as_ref().map_or(&Ok(Profile::default()), |before| &before.spec) != &now.spec {
            (self.planned, self.edited) = (None, self.sent.is_some());
            notices.extend(now.spec.as_ref().err().map(|cause| Notice {
                warning: true,
                reason: "InvalidProfile".to_owned(),
                message: format!("the WorkloadProfile {} is not used: {cause}", key.name),
            }));
        }
    }

    fn estimate(&self, unit: LoadUnit, pod: Option<PodSize>) -> Option<Plan> {
        let none = Profile::default();
        let own =
            self.stored.as_ref().and_then(|stored| stored.spec.as_ref().ok()).unwrap_or(&none);
        let learned = Some(self.learner.profile()).filter(|learned| learned.unit() == unit);
        let plan_in = |unit, learned: &Profile| {
            let mut whole = own.updated(learned);
            whole.usage.iter_mut().zip(pod).for_each(|(usage, pod)| usage.pod = pod);
            whole.plan().filter(|_| whole.unit() == unit)
        };
        let plan = plan_in(unit, learned.unwrap_or(&none));
        if unit == LoadUnit::Requests {
            return plan;
        }
        // With no count of requests, a profile in requests still says at what CPU a pod is full.
        let in_cores = |share: f64, limit| {
            let capacity = Capacity::per_pod(share * pod?.cpu_cores?).ok()?;
            Some(Plan { capacity: capacity.full_at_cpu(share), limit })
        };
        let converted = plan_in(LoadUnit::Requests, &none)
            .and_then(|plan| in_cores(plan.capacity.cpu_when_full(), plan.limit));
        let plans = [in_cores(1.0, Limit::Cpu), plan, converted].into_iter().flatten();
        plans.min_by(|a, b| a.capacity.of(1).total_cmp(&b.capacity.of(1)))
    }

    /// News goes at once, and again less and less often until the watch shows it.
    fn write(&mut self, now: Time, key: Key) -> Option<ProfileWrite> {
        let (learned, stored) = (self.learner.profile(), self.stored.as_deref());
        let pod_capacity = self.planned.map(|plan| rounded(plan.capacity.of(1)));
        let limited_by = self.planned.map(|plan| plan.limit);
        let disown = stored.is_some_and(|own| own.is_at_risk);
        let is_told = |WatchedProfile { status, .. }: &WatchedProfile| {
            let both = pod_capacity.zip(status.pod_capacity);
            (status.limited_by, &status.learned.cost_changes) == (limited_by, &learned.cost_changes)
                && both.is_none_or(|(new, old)| CLOSE.contains(&(new / old)))
        };
        let has_any = learned.usage.is_some() || (stored.is_some() && pod_capacity.is_some());
        let is_news = disown || (has_any && (self.edited || !stored.is_some_and(is_told)));
        let is_due = match (&mut self.sent, is_news) {
            (None, true) => true,
            (Some((at, tries)), true) => now - *at >= (MINUTE << (*tries).min(6)) / 2,
            (_, false) if !has_any => false,
            (sent, false) => {
                let (at, tries) = sent.get_or_insert((now, 0));
                *tries = 0;
                now - *at >= REFRESH && stored.is_some_and(|own| own.status.learned != *learned)
            }
        };
        is_due.then(|| {
            self.sent = Some((now, self.sent.map_or(0, |(_, tries)| tries).saturating_add(1)));
            self.edited = false;
            let status = ProfileStatus { learned: learned.clone(), pod_capacity, limited_by };
            ProfileWrite { key, status, exists: stored.is_some(), disown }
        })
    }
}

pub fn profile_key(namespace: &str, target: &TargetRef) -> Key {
    Key::new(namespace, &WorkloadProfile::name_for(target))
}

/// The mean pod, if both its load and its CPU are known and neither is capped.
fn reading(now: Time, demand: Demand, cpu: &Cpu) -> Option<Sample> {
    let (Demand::Exact(load), Demand::Exact(cores)) = (demand, cpu.demand) else { return None };
    let pods = f64::from(cpu.reading?.pods);
    let (load, cpu_cores, memory_bytes) = (load / pods, cores / pods, cpu.memory_bytes);
    Some(Sample { at: now, load, cpu_cores, memory_bytes, latency_seconds: None })
}

/// The revision of most ready pods, so that a canary is no release.
fn release(pods: &[Pod]) -> &str {
    let mut counts = BTreeMap::new();
    for pod in pods.iter().filter(|pod| pod.ready_since.is_some()) {
        *counts.entry(pod.revision.as_str()).or_insert(0_u32) += 1;
    }
    counts.into_iter().max_by_key(|&(_, count)| count).map_or("", |(revision, _)| revision)
}

/// A workload has one profile, so only one of its scalers writes it.
fn is_oldest(scaler: &Scaler, rivals: &[Arc<Scaler>]) -> bool {
    let age = |scaler: &Scaler| (scaler.meta.creation_timestamp, scaler.meta.name.clone());
    rivals.iter().all(|rival| age(scaler) < age(rival))
}

fn announce(change: &CostChange, unit: LoadUnit, planned: Option<Plan>) -> Notice {
    let since = change.release.as_ref().filter(|release| !release.is_empty());
    let since = since.map(|release| format!("since the release {release}, ")).unwrap_or_default();
    let serves = planned
        .filter(|_| unit == LoadUnit::Requests)
        .map(|plan| format!("; a pod now serves {} a second", rounded(plan.capacity.of(1))));
    Notice {
        warning: change.ratio > 1.0,
        reason: "CostChanged".to_owned(),
        message: format!(
            "{since}a request takes {:.2} times the CPU that it took{}",
            change.ratio,
            serves.unwrap_or_default()
        ),
    }
}
