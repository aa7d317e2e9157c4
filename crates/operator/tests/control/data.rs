//! Data that is missing, partial or misleading, and what is learned from good data.

use foresail_cluster::Condition;
use foresail_scale::Demand;
use foresail_series::{HOUR, MINUTE};
use serde_json::json;

use crate::story::*;

#[test]
fn an_empty_answer_is_reported_and_the_floor_is_held_and_then_released_in_steps() {
    let mut story = Story::settled("Floor", 4000.0);
    let floor = story.floor();
    assert!(floor >= 40, "{floor}");
    story.monitoring = Monitoring::Says(Demand::Unknown);
    assert!([vec![floor], story.watch(15 * MINUTE, Story::floor)].concat().is_sorted());
    assert_eq!(story.condition(Condition::DATA).reason, "NoData");
    let floors = story.watch(45 * MINUTE, Story::floor);
    assert!(falls_in_steps(&floors) && floors[20] > floor / 3, "{floors:?}");
    assert_eq!(story.floor(), 2);
    assert_eq!(story.notices.iter().filter(|notice| notice.reason == "NoData").count(), 1);
}

#[test]
fn a_ramp_seen_through_a_long_rate_window_is_taken_to_have_gone_further() {
    let asked = |query| {
        let mut story = Story::new("Floor", 2000.0, 29);
        story.query = query;
        story.run(5 * MINUTE);
        for _ in 0..4 {
            story.load += 200.0;
            story.tick();
        }
        story.status().desired
    };
    let [short, long] = ["sum(rate(requests[30s]))", "sum(rate(requests[2m]))"].map(asked);
    // It is three ticks older, and each has added two pods or more.
    assert!(long >= short + 6, "{short} and {long}");
    assert_eq!(asked("sum(irate(requests[2m]))"), short);
    assert_eq!(asked("sum(rate(requests[1d]))"), asked("sum(rate(requests[330s]))"));
}

#[test]
fn the_low_rates_after_an_outage_lower_nothing() {
    let mut story = Story::settled("Floor", 4000.0);
    let floor = story.floor();
    story.monitoring = Monitoring::Says(Demand::Unknown);
    story.run(10 * MINUTE);
    for rate in [0.0, 300.0, 4000.0] {
        story.monitoring = Monitoring::Says(Demand::Exact(rate));
        story.tick();
        assert!(story.floor() >= floor);
    }
    assert!(story.condition(Condition::DATA).holds());
}

#[test]
fn a_partial_answer_may_raise_the_floor_but_not_lower_it() {
    let mut story = Story::settled("Floor", 4000.0);
    let floor = story.floor();
    story.monitoring = Monitoring::Says(Demand::Partial(2000.0));
    assert!([vec![floor], story.watch(10 * MINUTE, Story::floor)].concat().is_sorted());
    assert_eq!(story.condition(Condition::DATA).reason, "PartialData");
    story.monitoring = Monitoring::Says(Demand::Partial(7000.0));
    story.tick();
    assert!(story.floor() >= 70);
}

#[test]
fn a_rate_that_is_capped_by_full_pods_is_taken_for_a_lower_bound() {
    for (monitoring, saturated) in [(Monitoring::Served, true), (Monitoring::True, false)] {
        let mut story = Story::settled("Direct", 500.0);
        (story.monitoring, story.load) = (monitoring, 5000.0);
        let says_so =
            story.watch(MINUTE, |story| story.status().reason.contains("saturated").into());
        assert_eq!(says_so.contains(&1), saturated, "{}", story.status().reason);
        let counts = story.watch(10 * MINUTE, Story::replicas);
        assert!(story.replicas() >= 50, "{counts:?}");
    }
}

#[test]
fn cpu_still_gets_its_thirty_pods_while_prometheus_is_dead() {
    for (mode, ever_alive) in
        [("Floor", true), ("Metric", true), ("Direct", true), ("Direct", false)]
    {
        let mut story =
            if ever_alive { Story::settled(mode, 500.0) } else { Story::new(mode, 500.0, 8) };
        (story.monitoring, story.load) = (Monitoring::Says(Demand::Unknown), 2100.0);
        let counts = story.watch(30 * MINUTE, Story::replicas);
        // The HPA's tolerance is a tenth.
        assert!((27..=33).contains(&story.replicas()), "{mode}: {counts:?}");
    }
}

#[test]
fn direct_mode_lowers_nothing_while_prometheus_is_dead() {
    let mut story = Story::settled("Direct", 3000.0);
    let count = story.replicas();
    (story.monitoring, story.load) = (Monitoring::Says(Demand::Unknown), 100.0);
    assert!([vec![count], story.watch(30 * MINUTE, Story::replicas)].concat().is_sorted());
}

#[test]
fn a_floor_does_not_stay_for_ever_when_data_fails_before_the_first_forecast() {
    let mut story = Story::new("Floor", 2100.0, 30);
    story.run(5 * MINUTE);
    story.monitoring = Monitoring::Says(Demand::Unknown);
    let floors = story.watch(45 * MINUTE, Story::floor);
    assert!(floors[58] == 30 && falls_in_steps(&floors) && story.floor() == 2, "{floors:?}");

    let mut story = Story::new("Metric", 2100.0, 30);
    story.run(5 * MINUTE);
    story.monitoring = Monitoring::Says(Demand::Unknown);
    let metrics = story.watch(30 * MINUTE, |story| story.status().metric.unwrap());
    assert!(metrics.iter().all(|&metric| metric == 0), "{metrics:?}");
}

#[test]
fn cpu_demand_leaves_out_sidecars_and_pods_that_are_warming_up() {
    let mut story = Story::new("Direct", 900.0, 10);
    (story.monitoring, story.warm_up_cores) = (Monitoring::Cpu, 4.0);
    let counts = story.watch(20 * MINUTE, Story::replicas);
    assert!(
        counts.iter().all(|count| (10..=14).contains(count)) && story.replicas() > 10,
        "{counts:?}"
    );
    let status = story.status();
    assert_eq!((status.demand, status.pod_capacity), (Some(9.0), Some(1.0)));
    assert_eq!(status.source, "CPU of the container app");
}

#[test]
fn a_pods_capacity_in_requests_is_what_its_cpu_request_serves() {
    let mut story = Story::new("Observe", 20.0, 10);
    story.edit_spec(json!({"podCapacity": null}));
    story.tick();
    assert!(story.status().reason.contains("podCapacity"), "{}", story.status().reason);
    story.load = 700.0;
    story.run(2 * MINUTE);
    assert_eq!(story.status().pod_capacity, Some(100.0));
}

#[test]
fn start_up_time_is_learned_and_pods_without_a_node_are_reported() {
    let mut story = Story::new("Direct", 2000.0, 10);
    story.room = 12;
    story.run(HOUR / 6);
    let status = story.status();
    assert_eq!((status.startup.planned_seconds, status.startup.samples), (STARTUP, 12));
    assert_eq!(status.pending_replicas, status.replicas - 12);
    assert_eq!(story.condition(Condition::SCHEDULED).reason, "WaitingForNodes");
}
