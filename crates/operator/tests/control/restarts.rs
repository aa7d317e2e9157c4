//! A leader's successor, and a recording's replay.

use std::sync::Arc;

use foresail_cluster::Scaler;
use foresail_operator::control::{Logged, Replay};
use foresail_scale::Demand;
use foresail_series::{HOUR, MINUTE};
use serde_json::json;

use crate::story::*;

#[test]
fn the_successor_of_a_killed_leader_keeps_the_floor_and_knows_the_baseline() {
    let mut story = Story::settled("Floor", 4000.0);
    let floor = story.floor();
    story.restart(false);
    story.load = 100.0;
    story.read_history();
    let floors = story.watch(HOUR, Story::floor);
    assert!(
        floor >= 40 && floors[..7].iter().all(|&kept| kept >= floor) && story.floor() < 10,
        "{floors:?}"
    );
    assert_eq!(story.status().baseline, Some(2));
}

#[test]
fn a_successor_without_data_holds_for_fifteen_minutes_and_then_hands_back() {
    for mode in ["Floor", "Metric"] {
        let mut story = Story::settled(mode, 4000.0);
        let desired = story.status().desired;
        story.restart(false);
        story.monitoring = Monitoring::Says(Demand::Unknown);
        let counts = story.watch(20 * MINUTE, |story| story.status().desired);
        assert!(counts[..60] == [desired; 60] && falls_in_steps(&counts), "{counts:?}");
        assert!(desired >= 40 && story.status().desired <= 2, "{counts:?}");
    }
}

#[test]
fn a_successor_holds_for_as_long_as_its_history_is_in_its_own_queue() {
    let mut story = Story::settled("Floor", 4000.0);
    let floor = story.floor();
    story.restart(false);
    story.monitoring = Monitoring::Says(Demand::Unknown);
    for _ in 0..160 {
        story.control.queued();
        story.tick();
    }
    assert!(floor >= 40 && story.floor() == floor, "{floor} became {}", story.floor());
}

#[test]
fn added_pods_count_against_the_cap_through_a_restart_and_new_settings() {
    for (mode, saved) in [("Floor", true), ("Floor", false), ("Direct", false), ("Metric", false)] {
        let mut story = Story::new(mode, 700.0, 10);
        story.edit_spec(json!({"minimums": ["00:00-24:00=30"]}));
        story.run(10 * MINUTE);
        let added = |story: &Story| story.budget.added() as u32;
        assert_eq!((story.replicas(), added(&story)), (30, 20), "{mode}");

        story.restart(saved);
        story.budget = Arc::default();
        story.budget.inherit(&Scaler::of(&story.scaler));
        assert_eq!(added(&story), 20, "{mode}, before its first tick");
        story.monitoring = Monitoring::Says(Demand::Unknown);
        assert_eq!(story.watch(MINUTE, added), [20; 4], "{mode}, before its engine starts");
        story.monitoring = Monitoring::True;
        assert_eq!(story.watch(MINUTE, added), [20; 4], "{mode}, with an engine");
        story.edit_spec(json!({"risk": "Conservative"}));
        assert_eq!(story.watch(MINUTE, added), [20; 4], "{mode}, with new settings");
    }
}

#[test]
fn with_no_prometheus_the_history_survives_a_restart() {
    for saved in [true, false] {
        let mut story = Story::new("Floor", 1000.0, 15);
        story.monitoring = Monitoring::Cpu;
        story.run(HOUR);
        story.restart(saved);
        story.tick();
        assert_eq!(story.control.status().forecast.is_some(), saved);
    }
}

#[test]
fn a_recording_replays_to_the_same_decisions_and_a_changed_one_does_not() {
    let mut story = Story::new("Floor", 1000.0, 15);
    story.control.keep_log();
    story.read_history();
    for tick in 0..240 {
        story.load = 1000.0 + f64::from(tick) * 7.3 + 90.0 * f64::from(tick).sin();
        story.monitoring = if (60..70).contains(&tick) {
            Monitoring::Says(Demand::Unknown)
        } else {
            Monitoring::True
        };
        if tick == 100 {
            story.edit_spec(json!({"risk": "Conservative"}));
        }
        story.tick();
    }
    let text = serde_json::to_string(&story.control.take_log()).unwrap();
    let replay = |text: &str| {
        let mut replay = Replay::default();
        serde_json::from_str::<Vec<Logged>>(text)
            .unwrap()
            .into_iter()
            .for_each(|entry| replay.feed(entry).unwrap());
        (replay.decisions, replay.differences)
    };
    assert_eq!(replay(&text), (240, Vec::new()));
    assert!(!replay(&text.replace("Conservative", "BestEffort")).1.is_empty());
}
