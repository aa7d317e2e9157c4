//! Real batch work.

use foresail_series::Time;
use serde_json::{Value, json};

use super::stage::*;

fn deadline(seconds: u32) -> Value {
    json!({"job": {"deadline": format!("{seconds}s"), "progressQuery": "sample_progress"}, "limits": {"maxCpu": "500m"}})
}

/// The seconds from its creation.
fn finish(stage: &Stage, name: &str) -> i64 {
    let job = stage.wait(&format!("job/{name}"), "completion", |job| {
        job["status"]["completionTime"].is_string()
    });
    let time = |time: &Value| serde_json::from_value::<Time>(time.clone()).unwrap();
    let took = time(&job["status"]["completionTime"]) - time(&job["metadata"]["creationTimestamp"]);
    eprintln!("{name} took {took} s");
    took
}

#[test]
#[ignore = "takes minutes"]
fn a_job_ends_near_its_deadline_whether_it_asked_for_too_much_or_too_little() {
    let Some(stage) = Stage::with_prometheus("test-perf-deadline") else { return };
    // Left alone, they would take 100 s and 600 s.
    for (name, cpu) in [("ample", "300m"), ("scant", "50m")] {
        stage.put(&job(1, template(name, "batch 30", cpu)));
        stage.aim("Job", name, deadline(220));
    }
    stage.sized("ample", "less", |cpu| cpu < 200);
    stage.sized("scant", "more, and less than the most", |cpu| (100..400).contains(&cpu));
    for name in ["ample", "scant"] {
        assert!((198..=242).contains(&finish(&stage, name)));
    }
}

#[test]
#[ignore = "takes minutes"]
fn a_cron_jobs_next_run_is_sized_at_admission_by_the_last() {
    let Some(stage) = Stage::bare("test-perf-cron") else { return };
    let spec = json!({"schedule": "0 0 1 1 *", "jobTemplate": {"spec": job(1, template("nightly", "batch 9", "250m"))["spec"]}});
    stage.put(&json!({"apiVersion": "batch/v1", "kind": "CronJob", "metadata": {"name": "nightly"}, "spec": spec}));
    stage.aim("CronJob", "nightly", json!({"job": {"deadline": "70s"}}));
    stage.kubectl("create job nightly-1 --from cronjob/nightly");
    assert!(finish(&stage, "nightly-1") < 55);
    stage.status("nightly", "a size", |it| it["newPods"]["choice"].is_object());
    stage.kubectl("create job nightly-2 --from cronjob/nightly");
    assert!((56..=77).contains(&finish(&stage, "nightly-2")));
    stage.wait("workloadprofile/nightly-cronjob", "both runs", |it| {
        it["findings"]["runs"][1].is_object()
    });
}

#[test]
#[ignore = "takes minutes"]
fn a_slowed_task_is_restarted() {
    let Some(stage) = Stage::with_prometheus("test-perf-straggler") else { return };
    stage.put(&job(3, template("tasks", "batch 12", "80m")));
    let mut target = deadline(600);
    target["job"]["restartStragglers"] = json!(true);
    target["limits"] = json!({"minCpu": "80m", "maxCpu": "80m"});
    stage.aim("Job", "tasks", target);
    let pods =
        stage.pods("tasks", "three tasks", |pods| pods.iter().filter_map(millicores).count() == 3);
    // It would take a quarter of an hour.
    stage.slow_down(&pods[1], 6);
    assert!(
        stage
            .event("tasks", "StragglerRestarted")
            .contains(pods[1]["metadata"]["name"].as_str().unwrap())
    );
    finish(&stage, "tasks");
    assert_eq!(stage.get("job/tasks")["status"]["failed"], 1);
}
