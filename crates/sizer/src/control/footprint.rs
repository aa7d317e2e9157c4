//! Memory: a pod's peak, and its kills.

use foresail_profile::requests::{self, Allotment};
use foresail_series::{DAY, MINUTE, Time};
use serde::{Deserialize, Serialize};

use super::Seen;
use crate::resource::Bytes;

/// A sample from so soon after a container's start shows what starting takes.
const EARLY: i64 = MINUTE;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(super) struct Footprint {
    peak: f64,
    since: Option<Time>,
    saw_a_start: bool,
    /// The highest limit at which a container was killed.
    killed_at: f64,
}

pub(super) struct Advice {
    /// `None` leaves memory as the manifest has it.
    pub memory: Option<Bytes>,
    pub cap_too_low: Option<String>,
}

impl Footprint {
    /// For a new release. The old peak stands until this one has been watched as long.
    pub fn restart(&mut self) {
        (self.since, self.saw_a_start) = (None, false);
    }

    pub fn observe(&mut self, seen: &Seen) {
        for pod in &seen.pods {
            self.killed_at = self.killed_at.max(pod.killed_at.unwrap_or(0.0));
            let Some(usage) = seen.fresh_usage(pod) else { continue };
            let Some(&bytes) = usage.bytes.get(&seen.workload.template.container) else { continue };
            self.since.get_or_insert(seen.now);
            self.saw_a_start |=
                pod.started.is_some_and(|started| (0..=EARLY).contains(&(usage.at - started)));
            if bytes > 1.02 * self.peak {
                self.peak = bytes;
            }
        }
    }

    /// `chosen` is the last advice that was taken.
    pub fn advise(&self, seen: &Seen, chosen: Option<Bytes>) -> Advice {
        let manifest = seen.workload.template.resources;
        let today = Allotment {
            request: chosen.map(|it| it.0).or(manifest.memory.request),
            ..manifest.memory
        };
        let wanted = requests::memory(today, &[self.peak], &[self.killed_at]).advised.request;
        // A leak would otherwise be followed for ever, so the user's own cap is raised only once.
        let one_raise = |limit| requests::memory(manifest.memory, &[], &[limit]).advised.limit;
        let most = seen
            .spec
            .limits
            .max_memory
            .map(|most| most.0)
            .or(manifest.memory.limit.and_then(one_raise));
        let allowed = wanted.map(|wanted| wanted.min(most.unwrap_or(wanted)));
        let is_known = self.saw_a_start && self.since.is_some_and(|since| seen.now - since >= DAY);
        let is_raise = today.request.is_some() && allowed > today.request;
        let changes =
            allowed != today.request && (is_raise || (is_known && !manifest.is_guaranteed()));
        let cap =
            manifest.memory.limit.filter(|&limit| self.killed_at >= limit || wanted > Some(limit));
        Advice {
            memory: if changes { allowed.map(Bytes) } else { chosen },
            cap_too_low: cap.map(|limit| {
                let (limit, peak, killed_at) = (Bytes(limit), Bytes(self.peak), Bytes(self.killed_at));
                let cause = match self.killed_at >= limit.0 {
                    true => format!("a container was killed at {killed_at}"),
                    false => format!("a container has used {peak}"),
                };
                format!("the cap of {limit} is too low: {cause}. Raise it in the manifest, or set limits.maxMemory")
            }),
        }
    }
}
