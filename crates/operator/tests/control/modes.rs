//! What each mode writes, and what holds it back.

use std::sync::Arc;

use foresail_cluster::Condition;
use foresail_operator::control::Budget;
use foresail_scale::{Demand, Policy};
use foresail_series::{HOUR, MINUTE};
use serde_json::json;

use crate::story::*;

#[test]
fn observe_mode_forecasts_at_once_from_history_and_writes_only_its_status() {
    let mut story = Story::new("Observe", 3000.0, 43);
    story.read_history();
    story.tick();
    assert!(story.status().forecast.is_some_and(|forecast| (forecast - 3000.0).abs() < 150.0));
    story.run(HOUR);
    assert_eq!((story.writes, story.floor(), story.state()), (0, 2, "Observing".to_owned()));
    let comparison = story.control.comparison();
    assert_eq!((comparison.seconds, comparison.hpa_alone.pod_seconds), (3615, 43 * 3615));
}

#[test]
fn every_policy_covers_a_steady_load_in_every_mode() {
    for (policy, mode) in Policy::ALL
        .iter()
        .flat_map(|policy| ["Floor", "Direct", "Metric"].map(|mode| (policy, mode)))
    {
        let mut story = Story::new(mode, 1000.0, 5);
        story.edit_spec(json!({"policy": policy}));
        story.read_history();
        let counts = story.watch(15 * MINUTE, Story::replicas);
        assert!(
            story.state() == "Scaling" && story.replicas() >= 10,
            "{policy:?} {mode}: {counts:?}"
        );
    }
}

#[test]
fn a_plan_within_the_hpas_tolerance_is_exact_as_a_floor_but_not_as_a_metric() {
    for (mode, replicas) in [("Floor", 24), ("Metric", 22)] {
        let mut story = Story::settled(mode, 1540.0);
        story.edit_spec(json!({"minimums": ["00:00-24:00=24"]}));
        story.run(MINUTE);
        assert_eq!((story.status().desired, story.replicas()), (24, replicas));
    }
}

#[test]
fn a_metric_with_no_forecast_is_zero_and_lets_the_hpa_scale_down() {
    for monitoring in [Monitoring::True, Monitoring::Says(Demand::Unknown)] {
        let mut story = Story::new("Metric", 350.0, 30);
        story.monitoring = monitoring;
        assert_eq!(story.watch(6 * MINUTE, |story| story.status().metric.unwrap()), [0; 24]);
        assert!(story.replicas() <= 5);
    }
}

#[test]
fn the_extra_pod_of_a_rollout_is_not_taken_for_the_count() {
    for mode in ["Floor", "Direct"] {
        let mut story = Story::new(mode, 300.0, 10);
        story.edit_spec(json!({"minimums": ["00:00-24:00=10"]}));
        story.surge = 1;
        assert_eq!(story.watch(10 * MINUTE, Story::replicas), [10; 40]);
        assert_eq!((story.status().desired, story.status().ready_replicas), (10, 11));
    }
}

#[test]
fn a_workload_at_zero_is_not_woken() {
    for mode in ["Floor", "Direct", "Metric"] {
        let mut story = Story::settled(mode, 2000.0);
        let writes = story.writes;
        story.pods.clear();
        story.run(10 * MINUTE);
        assert_eq!(
            (story.replicas(), story.writes, story.status().metric.unwrap_or(0)),
            (0, writes, 0)
        );
        assert!(story.condition(Condition::READY).message.contains("paused at zero"));
    }
}

#[test]
fn a_pause_holds_capacity_over_a_restart_and_a_resume_lowers_it_in_steps() {
    for mode in ["Floor", "Direct", "Metric"] {
        let mut story = Story::settled(mode, 4000.0);
        let (desired, writes) = (story.status().desired, story.writes);
        (story.paused, story.load) = (Some("paused: a drill".into()), 100.0);
        story.run(10 * MINUTE);
        story.restart(true);
        story.read_history();
        story.run(30 * MINUTE);
        assert_eq!(
            (story.status().desired, story.writes, story.state()),
            (desired, writes, "Paused".into())
        );
        assert!(story.replicas() >= desired, "{mode}");
        story.paused = None;
        let counts =
            [vec![desired], story.watch(30 * MINUTE, |story| story.status().desired)].concat();
        assert!(falls_in_steps(&counts) && story.replicas() < 10, "{mode}: {counts:?}");
    }
}

#[test]
fn the_cap_is_shared_and_takes_no_running_pod_away() {
    let budget = Arc::new(Budget::new(Some(25)));
    let mut stories = ["first", "second"].map(|name| {
        let mut story = Story::new("Floor", 700.0, 10);
        story.scaler["metadata"]["name"] = json!(name);
        story.budget = budget.clone();
        story.edit_spec(json!({"minimums": ["00:00-24:00=30"]}));
        story.run(MINUTE);
        story
    });
    assert_eq!((stories[0].floor(), stories[1].floor(), budget.added()), (30, 15, 25));
    assert_eq!(stories[1].state(), "Capped");
    stories[0].budget = Arc::new(Budget::new(Some(0)));
    assert_eq!(stories[0].watch(MINUTE, Story::floor), [30; 4]);
}

#[test]
fn what_has_not_changed_is_not_written() {
    let mut story = Story::new("Floor", 1000.0, 15);
    story.run(3 * HOUR);
    let (writes, status_writes) = (story.writes, story.status_writes);
    story.run(HOUR);
    assert_eq!((story.writes, story.status_writes), (writes, status_writes));
}

#[test]
fn a_spec_that_slipped_past_the_schema_is_named_and_changes_nothing() {
    let faults = [
        (json!({"timeZone": "Mars/Olympus"}), "Mars/Olympus"),
        (json!({"startup": "soon"}), "soon"),
        (json!({"minimums": ["always"]}), "always"),
        (json!({"mode": "Direct"}), "maxReplicas"),
    ];
    for (spec, cause) in faults {
        let mut story = Story::settled("Floor", 1000.0);
        let writes = story.writes;
        story.edit_spec(spec);
        story.tick();
        let ready = story.condition(Condition::READY);
        assert!(ready.reason == "InvalidSpec" && ready.message.contains(cause), "{ready:?}");
        assert_eq!(story.writes, writes);
    }
}

#[test]
fn a_target_above_the_request_does_not_multiply_the_pods() {
    let mut story = Story::new("Observe", 900.0, 10);
    story.edit_hpa("user", &cpu_target(210));
    story.monitoring = Monitoring::Cpu;
    story.tick();
    assert_eq!(story.status().pod_capacity, Some(3.0));
}
