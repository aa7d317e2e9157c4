use foresail_sizer::control::{Action, Counter, Question, Tender};
use foresail_sizer::resource::{Findings, Run};
use serde_json::json;

use crate::story::*;

fn one_pod() -> serde_json::Value {
    service(json!({"limits": {"maxReplicas": 1}}))
}

#[test]
fn five_times_too_much_is_shrunk_by_halves_and_a_step_too_far_is_taken_back() {
    // The bound needs 264m.
    let mut story = Story::new(service(json!({})), 3, cpu("1300m"));
    story.load = 60.0;
    assert!(story.serve(50) > 0.95);
    assert!(story.cpus().iter().all(|cpu| (0.264..0.4).contains(cpu)), "{:?}", story.cpus());
    assert_eq!((story.cpus().len(), story.evictions()), (3, 0));
    assert!(story.serve(24 * 60) > 0.99);
}

#[test]
fn too_little_is_grown_until_the_bound_is_kept() {
    let mut story = Story::new(one_pod(), 1, cpu("50m"));
    story.serve(10);
    assert!(story.serve(30) == 1.0 && story.cores() < 0.6, "{}", story.cores());
}

#[test]
fn recommend_mode_and_a_pause_change_nothing() {
    let mut recommending = Story::new(service(json!({"mode": "Recommend"})), 1, cpu("2"));
    let mut paused = Story::new(service(json!({})), 1, cpu("2"));
    paused.seen.paused = Some("paused: drill".into());
    for story in [&mut recommending, &mut paused] {
        story.serve(30);
        assert!(story.actions.is_empty());
        let patch: serde_json::Value =
            serde_saphyr::from_str(story.status().patch.as_ref().unwrap()).unwrap();
        assert_eq!(
            patch["spec"]["template"]["spec"]["containers"],
            json!([merged(cpu("130m"), json!({"name": "app"}))])
        );
    }
    assert_eq!(recommending.status().new_pods, None);
}

#[test]
fn with_no_latency_to_watch_nothing_is_shrunk_and_no_status_is_written_again() {
    let mut story = Story::new(one_pod(), 1, cpu("2"));
    story.blind = true;
    story.serve(10);
    let writes = story.writes;
    story.serve(60);
    assert_eq!((story.cpus(), story.writes), (vec![2.0], writes));
    assert!(story.status().reason.starts_with("its latencyQuery has no result"));
}

#[test]
fn a_promised_rate_is_sized_for_before_it_comes() {
    let mut story = Story::new(service(json!({"service": {"rps": 500}})), 1, cpu("1"));
    story.load = 100.0;
    story.serve(20);
    story.load = 500.0;
    assert!(story.serve(5) == 1.0 && story.cores() < 4.0);
}

/// Case 25.
#[test]
fn a_resize_that_the_node_cannot_fit_is_reverted_and_pods_are_added_instead() {
    let mut story = Story::new(service(json!({})), 1, cpu("500m"));
    (story.load, story.node_room) = (200.0, 0.5);
    for _ in 0..15 {
        story.serve(1);
        let for_new_pods = story.status().new_pods.as_ref().and_then(|new| new.choice.as_ref());
        assert!(for_new_pods.is_none_or(|choice| choice.cpu.0 <= 0.5));
    }
    assert!(story.count("ResizeReverted") >= 1 && story.serve(5) == 1.0);
    assert!(story.cpus().len() > 1 && story.seen.pods.iter().all(|pod| pod.asked() == pod.actual));
}

#[test]
fn a_service_that_uses_one_core_is_scaled_out() {
    let mut story = Story::new(service(json!({})), 1, cpu("2"));
    (story.load, story.threads) = (300.0, 1.0);
    story.serve(12);
    assert!(story.latency() <= 0.1 && story.cpus().len() > 1, "{:?}", story.cpus());
}

#[test]
fn a_miss_after_large_pods_gave_way_to_more_small_ones_takes_none_away() {
    let mut story = Story::new(service(json!({})), 1, cpu("400m"));
    for _ in 0..20 {
        story.delay = if story.cores() > 0.4 { 0.4 } else { 0.5 };
        if story.cpus().len() < 2 {
            story.serve(1);
        }
    }
    story.delay = 0.0;
    story.serve(3);
    assert_eq!(story.cpus(), [0.4, 0.4]);
    story.delay = 0.5;
    story.serve(1);
    assert_eq!((story.cpus().len(), story.count("ResizeReverted")), (4, 0));
}

#[test]
fn cpu_that_does_not_help_is_given_back() {
    let mut story = Story::new(one_pod(), 1, cpu("1"));
    story.delay = 0.5;
    story.serve(30);
    assert_eq!(story.cpus(), [1.0]);
    assert!(story.status().reason.contains("more CPU has not helped"), "{}", story.status().reason);
}

#[test]
fn a_neighbour_is_told_from_a_change_of_phase() {
    for (share, cost, told) in [(0.4, 0.004, [1, 0]), (1.0, 0.012, [0, 1])] {
        let mut story = Story::new(
            service(json!({"limits": {"minCpu": "400m", "maxReplicas": 1}})),
            1,
            cpu("400m"),
        );
        story.serve(10);
        (story.share, story.cost) = (share, cost);
        story.serve(10);
        assert_eq!(story.serve(20), 1.0);
        assert_eq!([story.count("NoisyNeighbour"), story.count("PhaseChange")], told);
    }
}

#[test]
fn best_effort_yields_before_anything_is_grown() {
    let mut story = Story::new(service(json!({"limits": {"minCpu": "400m"}})), 1, cpu("400m"));
    story.serve(10);
    (story.share, story.seen.best_effort_nodes) = (0.4, vec!["node".into()]);
    story.serve(10);
    assert_eq!(
        Vec::from_iter(story.actions.iter().map(|it| &it.1)),
        [&Action::Clear("node".into())]
    );
}

#[test]
fn beside_an_hpa_the_size_settles_and_the_count_is_left_to_it() {
    let mut story = Story::new(service(json!({"service": {"latency": "400ms"}})), 2, cpu("4"));
    let (name, cpu_target) = ("the HPA web".to_owned(), Some(0.5));
    story.seen.counter = Some(Counter {
        name,
        least: 2,
        most: 20,
        cpu_target,
        outlook: None,
        fixes_capacity: false,
    });
    let mut sizes = Vec::new();
    for minute in 0..3 * 24 * 60 {
        story.load = 300.0 - 200.0 * (f64::from(minute) / 1440.0 * std::f64::consts::TAU).cos();
        story.serve(1);
        let ratio = story.load * story.cost / story.cores() / 0.5;
        if (ratio - 1.0).abs() > 0.1 {
            story.seen.workload.replicas =
                ((ratio * story.cpus().len() as f64).ceil() as u32).clamp(2, 20);
        }
        sizes.push(story.cpus()[0]);
    }
    assert!(
        sizes[1440] < 2.0 && sizes[1440..].iter().all(|size| *size == sizes[1440]),
        "{:?}",
        story.events
    );
    assert!(!story.actions.iter().any(|(_, action)| matches!(action, Action::Scale(_))));
}

#[test]
fn a_cost_limit_holds_and_is_named() {
    let mut story = Story::new(service(json!({"limits": {"cost": 0.25}})), 1, cpu("200m"));
    story.load = 200.0;
    story.serve(20);
    // Half of a pod's cost is for its memory, of which this one requests none.
    assert!((0.4..=0.5).contains(&story.cores()), "{}", story.cores());
    assert!(
        story.status().reason.contains("cost more than the limit"),
        "{}",
        story.status().reason
    );
}

#[test]
fn a_successor_goes_on_from_the_status_and_knows_the_users_count() {
    let mut story = Story::new(service(json!({"limits": {"maxCpu": "500m"}})), 2, cpu("500m"));
    story.load = 500.0;
    story.serve(15);
    let (pods, saved) = (story.cpus(), serde_json::from_value(json!(story.status())).unwrap());
    story.tender = Tender::new(Some(saved));
    story.serve(2);
    assert!(pods.len() > 4 && story.cpus() == pods);
    story.load = 10.0;
    story.serve(120);
    assert_eq!(story.cpus().len(), 2);
}

#[test]
fn copies_find_the_size_and_the_parameters_within_their_budget() {
    let parameters = json!([{"name": "THREADS", "values": ["1", "4"]}]);
    let spec = json!({"service": {"rps": 100, "latencyQuery": null, "http": {"port": 80, "path": "/"}}, "parameters": parameters});
    let mut story = Story::new(
        service(spec),
        2,
        merged(cpu("2"), json!({"env": [{"name": "THREADS", "value": "1"}]})),
    );
    let mut runs = 0;
    for _ in 0..180 {
        story.serve(1);
        if let Some(experiment) = story.experiment.take() {
            assert_eq!(experiment.question, Question::Rate);
            let speed = if experiment.run.parameters["THREADS"] == "4" { 400.0 } else { 200.0 };
            let run = Run {
                rate: speed * experiment.run.cpu.0 * f64::from(experiment.run.pods),
                ..experiment.run
            };
            story.tender.experiment_begun();
            story.tender.experiment_ended(
                story.seen.now,
                Ok(Findings { runs: vec![run], ..Findings::default() }),
            );
            runs += 1;
        }
    }
    assert!(
        story.seen.pods.iter().all(|pod| pod.parameters["THREADS"] == "4"),
        "{:?}",
        story.events
    );
    assert!((0.33..0.5).contains(&story.cores()) && runs <= 8, "{} after {runs}", story.cores());
    assert_eq!(story.evictions(), 2);
}
