//! Keeps a [`Usage`] true as traffic and releases come and go, in about 3 KiB.

use foresail_series::{DAY, MINUTE, Time, WEEK};
use serde::{Deserialize, Serialize};

use crate::numbers::{median, quantile, rounded};
use crate::usage::{TOLERANCE, regress_knowing};
use crate::{LoadUnit, PodSize, Profile, Sample, Usage, regress};

const KEPT_SAMPLES: usize = 40;
const KEPT_CHANGES: usize = 8;
/// CPU is also as expected within this share of a full pod.
const NOISE_OF_A_POD: f64 = 0.03;
/// A change this soon after a release is put down to it.
const RELEASE_WATCH: i64 = 30 * MINUTE;

/// Requests began to cost more, or less.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct CostChange {
    pub at: Time,
    /// The CPU that a load takes now, over what it took.
    pub ratio: f64,
    /// The release that brought it, if one did.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub release: Option<String>,
}

#[derive(Clone, Debug, Default)]
pub struct Learner {
    profile: Profile,
    /// The readings of this minute.
    open: Vec<Sample>,
    /// The last minutes, if all were on one side of the line: a blip, or the start of a change.
    doubts: Vec<Sample>,
    released_at: Option<Time>,
}

impl Learner {
    /// Goes on from what [`Self::profile`] gave.
    pub fn resume(profile: Profile) -> Self {
        Self { profile, ..Self::default() }
    }

    pub fn profile(&self) -> &Profile {
        &self.profile
    }

    /// Takes one reading of pods that all run `release`. The first counts at once, and later ones
    /// by the minute.
    pub fn observe(
        &mut self,
        reading: Sample,
        unit: LoadUnit,
        pod: PodSize,
        release: &str,
    ) -> Option<CostChange> {
        if self.profile.usage.as_ref().is_some_and(|usage| usage.unit != unit) {
            *self = Self::default();
        }
        if self.profile.release.as_deref() != Some(release) {
            let earlier = self.profile.release.replace(release.to_owned());
            self.released_at = earlier.map(|_| reading.at);
            (self.open, self.doubts) = Default::default();
        }
        if !reading.is_usable(&pod) {
            return None;
        }
        let Some(usage) = &mut self.profile.usage else {
            self.refit(vec![reading], unit, pod);
            return None;
        };
        usage.pod = pod;
        let is_due = self.open.first().is_some_and(|first| reading.at - first.at >= MINUTE);
        let minute = is_due.then(|| mean(self.open.drain(..).as_slice(), reading.at));
        self.open.push(reading);
        self.take(minute?)
    }

    fn take(&mut self, sample: Sample) -> Option<CostChange> {
        let usage = self.profile.usage.as_ref()?;
        let (unit, pod, side) = (usage.unit, usage.pod, side_of(usage, &sample));
        self.doubts.retain(|doubt| side_of(usage, doubt) == side);
        self.doubts.push(sample);
        let after_release = self.released_at.is_some_and(|at| sample.at - at <= RELEASE_WATCH);
        // Dearer requests are believed sooner, since that is the safe mistake.
        let minutes_to_believe = match (side, after_release) {
            (Side::Within, _) => 1,
            (Side::Above, true) => 3,
            (Side::Above, false) | (Side::Below, true) => 10,
            (Side::Below, false) => 20,
        };
        // So few samples, or such idle ones, are no yardstick.
        let is_settled = usage.samples.len() >= 3 && usage.cpu_capacity().is_some();
        // A line with no slope of its own charges idle use to the load, and overstates a higher one.
        let is_new_load = (side, usage.cpu.explained) == (Side::Below, None)
            && quantile(usage.samples.iter().map(|old| old.load), 0.9).is_some_and(|busy| {
                sample.load > (1.0 + TOLERANCE) * busy && sample.cpu_cores > usage.cpu.at(busy)
            });
        let is_settled = is_settled && !is_new_load;
        if is_settled && self.doubts.len() < minutes_to_believe {
            return None;
        }
        let news = std::mem::take(&mut self.doubts);
        let all = [&usage.samples[..], &news].concat();
        if side == Side::Within || !is_settled || (!after_release && share_a_line(&all, pod)) {
            self.refit(all, unit, pod);
            return None;
        }
        let ratio = median(news.iter().map(|new| new.cpu_cores / usage.cpu.at(new.load)));
        let change = ratio.filter(|ratio| ratio.is_normal() && *ratio > 0.0).map(|ratio| {
            let release = self.profile.release.clone().filter(|_| after_release);
            CostChange { at: sample.at, ratio: rounded(ratio), release }
        });
        let changes = &mut self.profile.cost_changes;
        changes.extend(change.clone());
        changes.drain(..changes.len().saturating_sub(KEPT_CHANGES));
        self.refit(news, unit, pod);
        change
    }

    fn refit(&mut self, mut samples: Vec<Sample>, unit: LoadUnit, pod: PodSize) {
        let now = samples.last().map(|sample| sample.at).unwrap_or_default();
        samples.retain(|sample| now - sample.at <= WEEK);
        while samples.len() > KEPT_SAMPLES {
            samples.remove(most_redundant(&samples));
        }
        let earlier = self.profile.usage.as_ref().and_then(|earlier| earlier.memory);
        let earlier = earlier.filter(|line| line.explained.is_some());
        let Some(mut usage) = regress_knowing(&samples, pod, None, earlier.is_some()) else {
            return;
        };
        // A change of cost drops the samples, and memory needs a day's rise and fall to show again.
        let just_changed = self.profile.cost_changes.last().is_some_and(|last| now - last.at < DAY);
        if just_changed && usage.memory.is_none_or(|line| line.explained.is_none()) {
            usage.memory = earlier.or(usage.memory);
        }
        self.profile.usage = Some(Usage { unit, ..usage });
    }
}

/// The samples since the cost of a request last changed, and by how much it did, if the line through
/// all of them no longer holds. Samples are oldest first.
pub fn since_last_change(samples: &[Sample], pod: PodSize) -> Option<(&[Sample], CostChange)> {
    let mut learner = Learner::default();
    let changes = samples.iter().map(|&next| learner.observe(next, LoadUnit::Requests, pod, ""));
    let change = changes.flatten().last()?;
    let since = &samples[samples.partition_point(|sample| sample.at < change.at)..];
    let whole = regress(samples, pod, None)?;
    let strays = since.iter().filter(|sample| side_of(&whole, sample) != Side::Within).count();
    (3 * strays > since.len()).then_some((since, change))
}

#[derive(Clone, Copy, PartialEq)]
enum Side {
    Below,
    Within,
    Above,
}

fn side_of(usage: &Usage, sample: &Sample) -> Side {
    let expected = usage.cpu.at(sample.load);
    let slack = (TOLERANCE * expected).max(NOISE_OF_A_POD * usage.pod.cpu_cores.unwrap_or(0.0));
    match sample.cpu_cores - expected {
        miss if miss > slack => Side::Above,
        miss if miss < -slack => Side::Below,
        _ => Side::Within,
    }
}

/// Whether what looked like a change was only a load that had not been seen before.
fn share_a_line(samples: &[Sample], pod: PodSize) -> bool {
    regress(samples, pod, None).is_some_and(|usage| {
        let strays = samples.iter().filter(|sample| side_of(&usage, sample) != Side::Within);
        usage.cpu.explained.is_some() && 10 * strays.count() <= samples.len()
    })
}

/// The oldest sample of the most crowded band of load, so that the night's are still there at noon.
fn most_redundant(samples: &[Sample]) -> usize {
    let bands: Vec<i32> = samples.iter().map(|s| (3.0 * s.load.log2()).floor() as i32).collect();
    let crowd = |index: &usize| bands.iter().filter(|&&band| band == bands[*index]).count();
    (0..bands.len()).rev().max_by_key(crowd).unwrap_or(0)
}

fn mean(readings: &[Sample], at: Time) -> Sample {
    let of = |part: fn(&Sample) -> Option<f64>| {
        Some(readings.iter().map(part).sum::<Option<f64>>()? / readings.len() as f64)
    };
    Sample {
        at,
        load: of(|reading| Some(reading.load)).unwrap_or_default(),
        cpu_cores: of(|reading| Some(reading.cpu_cores)).unwrap_or_default(),
        memory_bytes: of(|reading| reading.memory_bytes),
        latency_seconds: None,
    }
}
