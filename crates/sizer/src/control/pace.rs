//! Jobs and throughput: the pace that the pods have, against the pace that they need.

use std::collections::VecDeque;

use foresail_profile::rounded;
use foresail_series::Time;

use super::Seen;
use super::plan::Ask;
use super::record::Record;
use super::study::Study;
use super::verdict::{Call, Verdict};
use crate::objects::{JobRun, Pod};
use crate::resource::{Choice, Cores, Job, Run, Throughput};

const HEADROOM: f64 = 0.08;
/// Pods that use less than this share of their request are waiting for something else than CPU.
const BUSY: f64 = 0.5;

#[derive(Clone, Debug, Default)]
pub(super) struct Judge {
    run: String,
    progress: VecDeque<(Time, f64)>,
    /// Of one pod, since the run began. `None` if its beginning was missed.
    spent: Option<Spent>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Spent {
    until: Time,
    seconds: f64,
    core_seconds: f64,
}

/// The cores that the pace is owed to. Pods with no limit use what they find, whatever they request.
fn working_cores(seen: &Seen, present: &Choice) -> Option<f64> {
    let pods = seen.running().count() as f64;
    match seen.running().all(|pod| pod.has().cpu_ratio() == Some(1.0)) {
        true => Some(present.cores()),
        false => seen.used().map(|(used, _)| used / pods * f64::from(present.replicas)),
    }
}

/// The call that brings the pace to `factor` times what it is.
fn steer(seen: &Seen, present: &Choice, factor: f64, why: String) -> (Call, String) {
    let Some(working) = working_cores(seen, present) else {
        return (
            Call::Learn,
            "its CPU limit is not its request, and its use has not been reported yet".to_owned(),
        );
    };
    let used = seen.used().map(|(used, _)| used / seen.running().count() as f64);
    if factor > 1.0 && used.is_some_and(|used| used < BUSY * present.cpu.0) {
        return (Call::Wait, format!("{why}, but it leaves half its CPU unused"));
    }
    let cores = (working * factor).max(present.cores() / 4.0);
    (
        Call::Plan {
            ask: Ask { rate: None, cores: Some(cores), headroom: HEADROOM },
            may_shrink: true,
        },
        why,
    )
}

pub(super) fn throughput(
    seen: &Seen,
    goal: &Throughput,
    present: &Choice,
    record: &Record,
) -> Verdict {
    let rate = seen.signals.rate;
    let is_warm =
        |pod: &Pod| pod.started.is_some_and(|started| seen.now - started >= seen.spec.settle());
    let (call, why) = match rate.filter(|rate| *rate > 0.0) {
        _ if present.replicas != 1 => {
            (Call::Learn, format!("throughput is of one pod, and there are {}", present.replicas))
        }
        None if goal.query.is_none() => (
            Call::Learn,
            "no instructions are counted for its pod; give throughput.query".to_owned(),
        ),
        None => (Call::Learn, "the query has no value above zero".to_owned()),
        Some(_)
            if record.steady_for(seen.now) < seen.spec.settle() || !seen.running().any(is_warm) =>
        {
            (Call::Wait, String::new())
        }
        Some(rate) => steer(
            seen,
            present,
            goal.rate / rate,
            format!("it makes {}/s on {}", rounded(rate), present.cpu),
        ),
    };
    let achieved = rate.map_or(String::new(), |rate| format!("{}/s", rounded(rate)));
    Verdict { met: rate.map(|rate| rate >= goal.rate), achieved, call, why }
}

impl Judge {
    /// What a complete run has shown, if its size is known.
    pub fn finding(&self, seen: &Seen, run: &JobRun, pod: &Pod) -> Option<Run> {
        let watched = self.spent.filter(|spent| self.run == run.meta.uid && spent.seconds > 0.0);
        let fixed =
            pod.asked().cpu.request.filter(|_| !pod.edited && pod.asked().cpu_ratio() == Some(1.0));
        let cpu = watched.map(|spent| spent.core_seconds / spent.seconds).or(fixed)?;
        Some(Run {
            at: run.completed?,
            cpu: Cores((cpu * 1e3).round().max(1.0) / 1e3),
            pods: 1,
            node_type: seen.type_of(pod).unwrap_or_default(),
            parameters: pod.parameters.clone(),
            rate: 1.0 / (run.completed? - run.started?).max(1) as f64,
            ..Run::default()
        })
    }

    pub fn judge(
        &mut self,
        seen: &Seen,
        job: &Job,
        present: &Choice,
        study: &Study,
        record: &Record,
    ) -> Verdict {
        let deadline = job.deadline.0;
        let Some(run) = seen.run.as_ref().filter(|run| !run.is_over()) else {
            let took = seen.run.as_ref().and_then(|run| Some(run.completed? - run.created()));
            let achieved = match (took, &seen.run) {
                (Some(took), _) => format!("done in {took}s"),
                (None, Some(_)) => "failed".to_owned(),
                (None, None) => String::new(),
            };
            let (call, why) = by_history(study, deadline);
            let met = seen.run.as_ref().map(|_| took.is_some_and(|took| took <= deadline));
            return Verdict { met, achieved, call, why };
        };
        self.follow(seen, run, present, record);
        let left = run.created() + deadline - seen.now;
        let done = progress(seen, run);
        let mut achieved = done.map_or(String::new(), |done| format!("{:.0}% done", 100.0 * done));
        let Some((pace, (at, done))) = self.pace(seen, run).zip(self.progress.back().copied())
        else {
            let (call, why) = match seen.running().next() {
                None if run.succeeded == 0 => by_history(study, left.max(deadline / 4)),
                _ if job.progress_query.is_some() || run.completions > run.parallelism => {
                    (Call::Wait, String::new())
                }
                _ => (
                    Call::Learn,
                    "with no progressQuery, a run is learned from when it has ended".to_owned(),
                ),
            };
            return Verdict { met: Some(false).filter(|_| left < 0), achieved, call, why };
        };
        let (needs, has) = ((1.0 - done) / pace, (run.created() + deadline - at) as f64);
        let ends = (at - run.created()) as f64 + needs;
        achieved += &format!(", to end at {ends:.0}s");
        let why = format!("at {} it would take {ends:.0}s", present.cpu);
        let (call, why) = match needs.min(has.abs()) < seen.spec.settle() as f64 && needs <= has {
            true => (Call::Wait, String::new()),
            false => steer(seen, present, needs / has.max(1.0), why),
        };
        Verdict { met: Some(needs <= has), achieved, call, why }
    }

    fn follow(&mut self, seen: &Seen, run: &JobRun, present: &Choice, record: &Record) {
        let (now, settle) = (seen.now, seen.spec.settle());
        if self.run != run.meta.uid {
            let from_start = run.started.is_none_or(|started| now - started <= settle.max(30));
            let spent = Spent { until: run.started.unwrap_or(now), ..Spent::default() };
            *self = Self {
                run: run.meta.uid.clone(),
                progress: VecDeque::new(),
                spent: from_start.then_some(spent),
            };
        }
        if let Some(spent) = &mut self.spent {
            let seconds = (now - std::mem::replace(&mut spent.until, now)) as f64;
            if let Some(cores) =
                working_cores(seen, present).filter(|_| seen.running().next().is_some())
            {
                spent.seconds += seconds;
                spent.core_seconds += seconds * cores / f64::from(present.replicas);
            }
        }
        let Some(done) = progress(seen, run) else { return };
        let at = if seen.signals.progress.is_empty() { now } else { seen.signals.at };
        // What was scraped soon after a change may be from before it.
        let is_early = record.steady_for(now) - (now - at) < settle / 4;
        if is_early || self.progress.back().is_some_and(|last| done < last.1) {
            self.progress.clear();
        }
        let counts_tasks = seen.signals.progress.is_empty();
        if !is_early
            && self
                .progress
                .back()
                .is_none_or(|last| at > last.0 && (done > last.1 || !counts_tasks))
        {
            self.progress.push_back((at, done));
        }
        while self
            .progress
            .get(1)
            .is_some_and(|&second| is_telling(seen, run, second, (at, done), 3))
        {
            self.progress.pop_front();
        }
    }

    /// The share of the job that is done in a second.
    fn pace(&self, seen: &Seen, run: &JobRun) -> Option<f64> {
        let (&first, &last) = self.progress.front().zip(self.progress.back())?;
        is_telling(seen, run, first, last, 1)
            .then(|| (last.1 - first.1) / (last.0 - first.0) as f64)
    }
}

/// Whether so many times enough has happened between two readings. Tasks end in waves.
fn is_telling(
    seen: &Seen,
    run: &JobRun,
    first: (Time, f64),
    last: (Time, f64),
    times: i64,
) -> bool {
    let wave = if seen.signals.progress.is_empty() {
        f64::from(run.parallelism) / f64::from(run.completions)
    } else {
        1e-6
    };
    last.0 - first.0 >= times * seen.spec.settle()
        && last.1 - first.1 >= times as f64 * wave * 0.999
}

/// The share that is done. Where all tasks run at once, the slowest decides.
fn progress(seen: &Seen, run: &JobRun) -> Option<f64> {
    let own = seen
        .running()
        .filter_map(|pod| seen.signals.progress.get(&pod.name))
        .map(|done| done.min(1.0));
    match run.completions > run.parallelism {
        true => Some((f64::from(run.succeeded) + own.sum::<f64>()) / f64::from(run.completions)),
        false => own.reduce(f64::min),
    }
}

fn by_history(study: &Study, seconds: i64) -> (Call, String) {
    let runs = study.setting.successes().count();
    if !study.has_rates() {
        return (Call::Learn, "no run has been measured yet".to_owned());
    }
    let ask = Ask { rate: Some(1.0 / seconds.max(1) as f64), cores: None, headroom: HEADROOM };
    let source =
        if runs == 1 { "an earlier run".to_owned() } else { format!("{runs} earlier runs") };
    (Call::Plan { ask, may_shrink: true }, format!("sized by {source}"))
}
