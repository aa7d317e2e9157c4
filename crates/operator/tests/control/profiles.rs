//! What a pod can serve, as the operator learns it and as users tell it.

use foresail_cluster::WatchedProfile;
use foresail_profile::Limit;
use foresail_series::{HOUR, MINUTE};
use serde_json::{Value, json};

use crate::story::*;

/// With three hours of history, and no capacity given.
fn untold(mode: &str, load: f64) -> Story {
    let mut story = Story::new(mode, load, (load / 70.0).ceil() as usize);
    story.edit_spec(json!({"podCapacity": null}));
    story.read_history();
    story
}

fn capacity(story: &Story) -> f64 {
    story.control.status().pod_capacity.unwrap()
}

fn stored(story: &Story) -> WatchedProfile {
    WatchedProfile::of(story.profile.as_ref().unwrap())
}

fn apply(story: &mut Story, spec: Value) {
    story.profile.get_or_insert(json!({}))["spec"] = spec;
}

fn notices(story: &Story, reason: &str) -> Vec<String> {
    let chosen = story.notices.iter().filter(|notice| notice.reason == reason);
    chosen.map(|notice| notice.message.clone()).collect()
}

/// Case 12.
#[test]
fn pods_that_burn_five_times_the_cpu_at_first_cause_no_surge_and_teach_nothing() {
    for monitoring in [Monitoring::True, Monitoring::Cpu] {
        let counts = |warm_up_cores| {
            let mut story = Story::new("Direct", 1400.0, 20);
            story.edit_spec(json!({"podCapacity": null}));
            (story.monitoring, story.warm_up_cores) = (monitoring, warm_up_cores);
            story.sample_age = 45;
            let mut counts = story.watch(40 * MINUTE, Story::replicas);
            // Half the pods are replaced every four minutes, so some are nearly always warming up.
            for round in 0..8 {
                let ready_now = story.now - STARTUP;
                story.pods.iter_mut().skip(round % 2).step_by(2).for_each(|pod| *pod = ready_now);
                counts.extend(story.watch(4 * MINUTE, Story::replicas));
            }
            assert_eq!(notices(&story, "CostChanged"), [""; 0]);
            let usage = stored(&story).status.learned.usage.unwrap();
            assert!(usage.samples.len() > 30 && usage.samples.iter().all(|s| s.cpu_cores < 1.0));
            (counts, capacity(&story))
        };
        let (burning, capacity) = counts(4.0 * 0.7);
        assert_eq!(capacity, if matches!(monitoring, Monitoring::Cpu) { 1.0 } else { 100.0 });
        assert!(burning.iter().all(|&count| count <= 22), "{burning:?}");
        assert_eq!(burning, counts(0.0).0);
    }
}

#[test]
fn a_dearer_release_is_announced_and_planned_for_within_minutes_and_after_a_restart() {
    let mut story = untold("Floor", 1200.0);
    story.run(20 * MINUTE);
    let floor = story.floor();
    story.release = ("second", 0.013);
    story.run(5 * MINUTE);
    let told = notices(&story, "CostChanged");
    assert!(
        told.len() == 1 && told[0].contains("release second, a request takes 1.30"),
        "{told:?}"
    );
    assert_eq!((capacity(&story), stored(&story).status.pod_capacity), (76.9, Some(76.92)));
    assert!(story.floor() >= 16 && story.floor() > floor, "{floor} and {}", story.floor());

    // Pods this idle could teach nothing.
    story.load = 5.0;
    story.restart(false);
    story.tick();
    assert_eq!(capacity(&story), 76.9);
}

#[test]
fn a_steady_profile_is_small_and_written_once_an_hour() {
    let mut story = untold("Observe", 700.0);
    story.run(3 * HOUR + MINUTE);
    assert_eq!(story.profile_writes, 4);
    assert!(story.profile.unwrap().to_string().len() < 5000);
}

#[test]
fn memory_that_follows_the_load_is_learned_and_kept_within_its_threshold() {
    let mut story = untold("Floor", 1400.0);
    story.mebibytes_each = 16.0;
    story.edit_hpa("kubectl", &json!({"spec": {"minReplicas": 20}}));
    for load in [1400.0, 900.0, 600.0, 800.0, 1400.0] {
        story.load = load;
        story.run(6 * MINUTE);
    }
    let status = stored(&story).status;
    assert_eq!((status.pod_capacity, status.limited_by), (Some(50.0), Some(Limit::Memory)));
    story.run(30 * MINUTE);
    assert!(story.load_of_a_pod() <= 50.0, "{}", story.replicas());
    assert!(story.status().hpa_alone < Some(24), "{:?}", story.status());
}

#[test]
fn a_users_profile_limits_plans_whether_the_demand_is_requests_or_cpu() {
    let usage = json!({
        "pod": {"cpuCores": 1, "memoryLimitBytes": 1000.0 * MIB},
        "cpu": {"idle": 0, "perLoad": 0.01},
        "memory": {"idle": 100.0 * MIB, "perLoad": 16.0 * MIB},
        "highestLoad": 60,
    });
    for (monitoring, expected) in [(Monitoring::True, 50.0), (Monitoring::Cpu, 0.5)] {
        let mut story = Story::new("Direct", 1400.0, 20);
        story.edit_spec(json!({"podCapacity": null}));
        (story.monitoring, story.mebibytes_each) = (monitoring, 16.0);
        story.run(MINUTE);
        apply(&mut story, json!({"usage": usage}));
        story.run(10 * MINUTE);
        assert_eq!(capacity(&story), expected);
        assert!(story.load_of_a_pod() <= 50.0, "{}", story.replicas());
    }
}

#[test]
fn a_load_test_is_used_at_once_and_a_bad_one_is_named_and_left_out() {
    let test = |capacity: f64| json!({"loadTests": [{"at": START, "sweeps": [{"pods": 1, "capacity": capacity}]}]});
    let mut story = untold("Observe", 5.0);
    apply(&mut story, test(40.0));
    story.tick();
    assert_eq!(capacity(&story), 40.0);
    story.edit_spec(json!({"podCapacity": 25}));
    story.tick();
    assert_eq!(capacity(&story), 25.0);

    let mut story = untold("Observe", 700.0);
    apply(&mut story, test(1e300));
    story.run(5 * MINUTE);
    assert_eq!((capacity(&story), notices(&story, "InvalidProfile").len()), (100.0, 1));
}

#[test]
fn a_profile_that_is_deleted_is_learned_again() {
    let mut story = untold("Observe", 350.0);
    story.run(10 * MINUTE);
    (story.profile, story.release.1) = (None, 0.005);
    story.run(MINUTE);
    assert_eq!((capacity(&story), stored(&story).status.pod_capacity), (200.0, Some(200.0)));
}
