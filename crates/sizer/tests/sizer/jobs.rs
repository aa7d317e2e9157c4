use foresail_sizer::objects::JobRun;
use serde_json::{Value, json};

use crate::story::*;

fn job(kind: &str, more: Value) -> Value {
    merged(json!({"mode": "Apply", "targetRef": {"kind": kind}, "job": {"deadline": "1h"}}), more)
}

/// Runs tasks that each take `work` core-seconds, and returns the seconds until all had ended.
/// A task goes at the `speed` of its index and its count of attempts.
fn run(story: &mut Story, work: f64, speed: impl Fn(u32, usize) -> f64) -> i64 {
    let (began, tasks) = (story.seen.now, story.seen.workload.replicas);
    let mut run = JobRun {
        started: Some(began),
        completions: tasks,
        parallelism: tasks,
        spare_failures: 6,
        ..JobRun::default()
    };
    (run.meta.uid, run.meta.creation_timestamp) = (began.to_string(), Some(began));
    story.seen.run = Some(run);
    let (mut attempts, mut done) = (vec![0; tasks as usize], vec![0.0; tasks as usize]);
    loop {
        for index in 0..tasks {
            if done[index as usize] < 1.0
                && story.seen.pods.iter().all(|pod| pod.index != Some(index))
            {
                story.add_pod();
                story.seen.pods.last_mut().unwrap().index = Some(index);
                (attempts[index as usize], done[index as usize]) =
                    (attempts[index as usize] + 1, 0.0);
            }
        }
        let last = story.seen.pods[0].clone();
        story.seen.signals.progress.clear();
        for (pod, cpu) in story.seen.pods.iter().zip(story.cpus()) {
            let (index, at) = (pod.index.unwrap(), pod.index.unwrap() as usize);
            let tuning = if pod.parameters.get("BUFFER").is_some_and(|it| it == "large") {
                2.0
            } else {
                1.0
            };
            done[at] += TICK as f64 * cpu * tuning * speed(index, attempts[at]) / work;
            if story.seen.spec.job.as_ref().unwrap().progress_query.is_some() {
                story.seen.signals.progress.insert(pod.name.clone(), done[at]);
            }
        }
        story.seen.pods.retain(|pod| done[pod.index.unwrap() as usize] < 1.0);
        if story.seen.pods.is_empty() {
            let run = story.seen.run.as_mut().unwrap();
            run.completed = Some(story.seen.now + TICK);
            story.seen.finished = vec![(run.clone(), last)];
            let took = story.seen.now + TICK - began;
            (0..4).for_each(|_| story.tick(0.0));
            return took;
        }
        story.tick(64.0);
    }
}

#[test]
fn a_job_ends_within_a_tenth_of_its_deadline_from_any_size() {
    for size in ["100m", "1", "4"] {
        let mut story =
            Story::new(job("Job", json!({"job": {"progressQuery": "done"}})), 2, cpu(size));
        let took = run(&mut story, 3000.0, |_, _| 1.0);
        assert!((3240..=3600).contains(&took), "{size}: {took}");
    }
}

#[test]
fn a_cron_job_learns_its_size_and_parameters_from_its_runs() {
    let parameters = json!([{"name": "BUFFER", "values": ["small", "large"]}]);
    let container = merged(cpu("4"), json!({"env": [{"name": "BUFFER", "value": "small"}]}));
    let mut story = Story::new(job("CronJob", json!({"parameters": parameters})), 1, container);
    let times = [(); 8].map(|()| run(&mut story, 3000.0, |_, _| 1.0));
    assert!(times.iter().all(|took| *took <= 3600) && times[7] >= 2800, "{times:?}");
    assert_eq!(story.status().choice.as_ref().unwrap().parameters["BUFFER"], "large");
}

#[test]
fn a_straggler_is_restarted_once_and_only_by_leave() {
    for (leave, slow_attempts, evictions) in [(true, 1, 1), (true, 9, 1), (false, 1, 0)] {
        let spec = json!({"job": {"progressQuery": "done", "restartStragglers": leave}, "limits": {"maxCpu": 1}});
        let mut story = Story::new(job("Job", spec), 4, cpu("1"));
        let took =
            run(
                &mut story,
                3000.0,
                |index, attempt| if index == 2 && attempt <= slow_attempts { 0.3 } else { 1.0 },
            );
        assert_eq!((story.evictions(), took <= 3600), (evictions, leave && slow_attempts == 1));
        assert!(story.count("Straggler") >= 1);
    }
}

#[test]
fn throughput_is_reached_on_little_more_than_it_needs() {
    for size in ["100m", "8"] {
        let mut story =
            Story::new(json!({"mode": "Apply", "throughput": {"rate": 3e9}}), 1, cpu(size));
        story.add_pod();
        for _ in 0..80 {
            story.seen.signals.rate = Some(2e9 * story.cores());
            story.tick(64.0);
        }
        assert!((1.5..1.95).contains(&story.cores()), "{size}: {}", story.cores());
    }
}
