//! What must outlive the process. It is kept in the status, so it changes only when it must.

use foresail_series::{DAY, MINUTE, Time};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Seen;
use super::footprint::Footprint;
use crate::objects::Resources;
use crate::resource::Choice;

const VERSION: u32 = 1;
const BRIEFLY: i64 = 10 * MINUTE;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(super) struct Record {
    version: u32,
    pub manifest: Resources,
    image: String,
    /// The count that the user last set, and those before and after Foresail's last write.
    pub baseline: u32,
    pub scaled: Option<[u32; 2]>,
    /// What pods are brought to, in Apply mode.
    pub choice: Option<Choice>,
    pub change: Option<Change>,
    /// The least that has been found to do.
    pub floor: Option<Hold>,
    /// The most that a pod can be given, or can use.
    pub ceiling: Option<Hold>,
    /// When the node type or the parameters were last chosen. Older pods may be moved.
    pub placed: Option<Time>,
    /// The most cores used, today and yesterday.
    peaks: [f64; 2],
    day: Time,
    pub experiments_today: u32,
    /// The end of the newest run that has been learned from.
    pub learned_to: Time,
    /// The run's UID, and the indexes of its tasks that have been restarted.
    pub restarted: (String, Vec<u32>),
    pub footprint: Footprint,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Change {
    pub at: Time,
    pub from: Choice,
    /// When every pod had it.
    pub done: Option<Time>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Hold {
    pub cpu: f64,
    pub replicas: u32,
    pub until: Time,
}

impl Record {
    /// One of another version is dropped, and sizing starts again from the pods as they are.
    pub fn read(saved: &Value) -> Self {
        let record = Self::deserialize(saved).ok().filter(|record| record.version == VERSION);
        record.unwrap_or(Self { version: VERSION, ..Self::default() })
    }

    /// Drops what time, or the user, has overtaken.
    pub fn refresh(&mut self, seen: &Seen) {
        let (template, replicas) = (&seen.workload.template, seen.workload.replicas);
        if self.manifest != template.resources {
            (self.manifest, self.choice, self.change) = (template.resources, None, None);
        }
        if self.image != template.image {
            self.image.clone_from(&template.image);
            self.footprint.restart();
        }
        match self.scaled {
            Some([_, to]) if to == replicas => self.scaled = Some([to, to]),
            Some([from, _]) if from == replicas => {}
            _ if seen.counter.is_none() => (self.baseline, self.scaled) = (replicas, None),
            _ => {}
        }
        for hold in [&mut self.floor, &mut self.ceiling] {
            hold.take_if(|hold| hold.until <= seen.now);
        }
        let today = seen.now.floor_to(DAY);
        if today != self.day {
            (self.day, self.peaks, self.experiments_today) = (today, [0.0, self.peaks[0]], 0);
        }
    }

    pub(crate) fn note_use(&mut self, cores: f64) {
        if cores > 1.05 * self.peaks[0] {
            self.peaks[0] = cores;
        }
    }

    /// Over at least a day, once there has been one.
    pub(crate) fn peak_use(&self) -> f64 {
        self.peaks[0].max(self.peaks[1])
    }

    pub fn choose(&mut self, now: Time, from: &Choice, to: Choice) {
        if (&from.node_type, &from.parameters) != (&to.node_type, &to.parameters) {
            self.placed = Some(now);
        }
        self.change = Some(Change { at: now, from: from.clone(), done: None });
        self.choice = Some(to);
    }

    pub(crate) fn is_changing(&self) -> bool {
        self.change.as_ref().is_some_and(|change| change.done.is_none())
    }

    /// For how long the pods have been as they are.
    pub(crate) fn steady_for(&self, now: Time) -> i64 {
        self.change.as_ref().map_or(DAY, |change| now - change.done.unwrap_or(now))
    }

    /// A node that was too full may not be so for long.
    pub(crate) fn cap_briefly(&mut self, now: Time, cpu: f64) {
        self.ceiling = Some(Hold { cpu, replicas: 0, until: now + BRIEFLY });
    }

    pub(crate) fn floor_briefly(&mut self, now: Time, cpu: f64) {
        self.floor = Some(Hold { cpu, replicas: 0, until: now + BRIEFLY });
    }
}
