//! Tasks of an Indexed Job that have fallen far behind the others.

use std::collections::{BTreeMap, VecDeque};

use foresail_place::adapt::laggards;
use foresail_profile::median;
use foresail_series::Time;

use super::record::Record;
use super::{Action, Outcome, Seen};
use crate::objects::{JobRun, Pod};
use crate::resource::Job;

/// With fewer, there is no telling which is the odd one.
const FEWEST_TASKS: usize = 3;
/// A fresh start must promise to be this much quicker.
const WORTH_A_RESTART: f64 = 1.2;

#[derive(Clone, Debug, Default)]
pub(super) struct Stragglers {
    /// By the pod's name.
    progress: BTreeMap<String, VecDeque<(Time, f64)>>,
    reported: Vec<String>,
}

impl Stragglers {
    pub fn check(&mut self, seen: &Seen, job: &Job, record: &mut Record, outcome: &mut Outcome) {
        let Some(run) = &seen.run else { return };
        self.follow(seen, record);
        let pace = |pod| self.pace(pod, seen.spec.settle()).map(|pace| (pod, pace));
        let (pods, paces): (Vec<&Pod>, Vec<f64>) =
            seen.running().filter(|pod| pod.index.is_some()).filter_map(pace).unzip();
        let Some(usual) = median(paces.iter().copied()).filter(|_| pods.len() >= FEWEST_TASKS)
        else {
            return;
        };
        for at in laggards(&paces) {
            let (pod, pace) = (pods[at], paces[at]);
            let done = seen.signals.progress.get(&pod.name).copied().unwrap_or(1.0);
            let slow = format!("{} has {:.0}% of the median pace", pod.name, 100.0 * pace / usual);
            let obstacle = match (1.0 - done) * usual > WORTH_A_RESTART * pace {
                true => obstacle(seen, job, run, pod, record),
                false => Some("it will still end before a new one would"),
            };
            let Some(obstacle) = obstacle else {
                record.restarted.0.clone_from(&run.meta.uid);
                record.restarted.1.extend(pod.index);
                outcome.actions.push(Action::Evict(Box::new(pod.clone())));
                return outcome.warn("StragglerRestarted", format!("{slow}, and is evicted"));
            };
            if !self.reported.contains(&pod.name) {
                self.reported.push(pod.name.clone());
                outcome.warn("Straggler", format!("{slow}, and is left: {obstacle}"));
            }
        }
    }

    fn follow(&mut self, seen: &Seen, record: &mut Record) {
        let is_running = |name: &String| seen.running().any(|pod| pod.name == *name);
        // While pods are resized one by one, their paces cannot be compared.
        self.progress.retain(|name, _| is_running(name) && !record.is_changing());
        self.reported.retain(is_running);
        if seen.run.as_ref().is_some_and(|run| run.meta.uid != record.restarted.0) {
            record.restarted = Default::default();
        }
        for (name, &done) in seen.signals.progress.iter().filter(|(name, _)| is_running(name)) {
            let readings = self.progress.entry(name.clone()).or_default();
            readings.push_back((seen.signals.at, done));
            while readings
                .get(1)
                .is_some_and(|second| seen.signals.at - second.0 >= seen.spec.settle())
            {
                readings.pop_front();
            }
        }
    }

    fn pace(&self, pod: &Pod, settle: i64) -> Option<f64> {
        let readings = self.progress.get(&pod.name)?;
        let (first, last) = readings.front().zip(readings.back())?;
        let is_telling = last.0 - first.0 >= settle && last.1 >= first.1 && last.1 < 1.0;
        is_telling.then(|| (last.1 - first.1) / (last.0 - first.0) as f64)
    }
}

fn obstacle(
    seen: &Seen,
    job: &Job,
    run: &JobRun,
    pod: &Pod,
    record: &Record,
) -> Option<&'static str> {
    if !job.restart_stragglers || !seen.acts() {
        Some("restarts need Apply mode and job.restartStragglers")
    } else if pod.index.is_some_and(|index| record.restarted.1.contains(&index)) {
        Some("it has been restarted once, so its work is what is slow")
    } else if run.spare_failures < 2 {
        Some("an eviction would bring the Job too near its backoffLimit")
    } else {
        None
    }
}
