//! Other controllers, and people, who also change the HPA.

use std::sync::Arc;

use foresail_cluster::{Condition, MARK, Meta, Scaler, Selector};
use foresail_operator::control::{Enrolment, enrolment, release_step};
use foresail_series::MINUTE;
use serde_json::{Value, json};

use crate::story::*;

fn minimum(pods: u32) -> Value {
    json!({"spec": {"minReplicas": pods}})
}

#[test]
fn a_minimum_that_the_user_sets_is_the_new_baseline_and_the_floor_is_back_at_once() {
    let mut story = Story::settled("Floor", 4000.0);
    let floor = story.floor();
    for pods in [5, 6, 7, 8] {
        story.edit_hpa("kubectl", &minimum(pods));
        story.mend();
        assert_eq!(
            (story.floor(), story.autoscaler().mark().unwrap().unwrap().baseline),
            (floor, pods)
        );
    }
    story.edit_hpa("kubectl", &minimum(90));
    assert_eq!(story.watch(5 * MINUTE, Story::floor), [90; 20]);
}

#[test]
fn a_fight_is_given_up_after_three_resets_with_the_rule_that_ends_it() {
    for (manager, rule) in [
        ("argocd-controller", "RespectIgnoreDifferences"),
        ("kustomize-controller", "Kustomization"),
    ] {
        let mut story = Story::settled("Floor", 4000.0);
        let mut resets = 0;
        for _ in 0..80 {
            while story.floor() > 2 {
                resets += 1;
                story.edit_hpa(manager, &minimum(2));
                story.mend();
            }
            story.tick();
        }
        let ready = story.condition(Condition::READY);
        assert_eq!((resets, ready.reason.as_str()), (3, "Contested"));
        assert!(ready.message.contains(manager) && ready.message.contains(rule), "{ready:?}");
        story.run(11 * MINUTE);
        assert!(story.floor() >= 40 && story.state() == "Scaling");
    }
}

#[test]
fn our_own_floor_is_not_taken_for_the_baseline_when_the_mark_is_dropped() {
    let mut story = Story::settled("Floor", 4000.0);
    story.edit_hpa("kubectl", &json!({"metadata": {"annotations": null}}));
    story.tick();
    assert_eq!(story.autoscaler().mark().unwrap().unwrap().baseline, 2);
}

#[test]
fn a_damaged_mark_stops_all_writes() {
    let mut story = Story::settled("Floor", 4000.0);
    let writes = story.writes;
    story.edit_hpa("kubectl", &json!({"metadata": {"annotations": {MARK: "{"}}}));
    story.run(MINUTE);
    assert_eq!((story.state().as_str(), story.writes), ("DamagedMark", writes));
}

#[test]
fn a_deleted_hpa_is_reported_and_gets_its_floor_when_it_returns() {
    let mut story = Story::settled("Floor", 4000.0);
    let (replicas, floor) = (story.replicas(), story.floor());
    story.hpa = None;
    story.run(5 * MINUTE);
    assert_eq!((story.state().as_str(), story.replicas()), ("NoHpa", replicas));
    story.hpa = Story::new("Floor", 0.0, 0).hpa;
    story.hpa.as_mut().unwrap()["metadata"]["resourceVersion"] = json!("1000");
    story.tick();
    assert!(story.floor().abs_diff(floor) <= 1, "{floor}, then {}", story.floor());
}

#[test]
fn it_stays_out_of_what_another_controls() {
    let mut keda = Story::new("Floor", 4000.0, 50);
    keda.edit_hpa(
        "keda",
        &json!({"metadata": {"ownerReferences": [{"kind": "ScaledObject", "controller": true}]}}),
    );
    let mut direct = Story::new("Direct", 4000.0, 50);
    direct.hpa = Story::new("Floor", 0.0, 0).hpa;
    let mut second = Story::new("Floor", 4000.0, 50);
    let mut older = Scaler::of(&second.scaler);
    older.meta.creation_timestamp = Some(START - 1);
    second.rivals.push(Arc::new(older));
    for (mut story, state) in [(keda, "HpaOwned"), (direct, "HpaExists"), (second, "Duplicate")] {
        story.run(5 * MINUTE);
        assert_eq!((story.state().as_str(), story.writes), (state, 0));
    }
}

#[test]
fn another_mode_gives_back_the_target_and_then_the_minimum_in_steps() {
    let mut story = Story::settled("Floor", 4000.0);
    story.edit_hpa("user", &cpu_target(85));
    story.run(5 * MINUTE);
    story.edit_spec(json!({"mode": "Observe"}));
    let floors = [vec![story.floor()], story.watch(5 * MINUTE, Story::floor)].concat();
    assert!(floors[0] >= 40 && floors[4] >= 10 && falls_in_steps(&floors), "{floors:?}");
    let hpa = story.autoscaler();
    assert_eq!((hpa.min_replicas, hpa.cpu_target, hpa.mark()), (2, Some(70), Ok(None)));
}

#[test]
fn the_hpa_alone_is_enough_to_restore_it_and_a_later_edit_is_kept() {
    for (edit, baseline) in [(None, 2), (Some(9), 9)] {
        let mut story = Story::settled("Floor", 4000.0);
        edit.inspect(|&pods| story.edit_hpa("user", &minimum(pods)));
        for minute in 1..10 {
            release_step(story.now + minute * MINUTE, &story.autoscaler(), None)
                .inspect(|write| story.patch(write));
        }
        assert_eq!((story.floor(), story.autoscaler().mark()), (baseline, Ok(None)));
    }
}

#[test]
fn an_annotation_enrols_an_hpa_unless_it_opts_out_or_has_a_scaler() {
    let mut story = Story::new("Floor", 0.0, 0);
    let asks = |mode: &str| json!({"metadata": {"annotations": {"foresail.dev/mode": mode}, "labels": {"app": "web"}}});
    let namespace = Meta::of(&asks("Observe"));
    let step = |story: &Story, scalers: &[&Value]| {
        let scalers: Vec<_> = scalers.iter().map(|scaler| Arc::new(Scaler::of(scaler))).collect();
        enrolment(&story.autoscaler(), Some(&namespace), &scalers, &Selector::default())
    };
    assert_eq!(enrolment(&story.autoscaler(), None, &[], &Selector::default()), None);
    assert_eq!(step(&story, &[&story.scaler]), None);
    let Some(Enrolment::Create(made)) = step(&story, &[]) else { panic!("not enrolled") };
    assert_eq!((step(&story, &[&made]), &made["spec"]["mode"]), (None, &json!("Observe")));
    assert!(matches!(step(&story, &[&made, &story.scaler]), Some(Enrolment::Delete(_))));

    story.edit_hpa("user", &asks("Floor"));
    assert!(
        matches!(step(&story, &[&made]), Some(Enrolment::Patch(patch)) if patch["spec"]["mode"] == "Floor")
    );
    assert_eq!(enrolment(&story.autoscaler(), None, &[], &"app=api".parse().unwrap()), None);
    story.edit_hpa("user", &asks("Off"));
    assert!(matches!(step(&story, &[&made]), Some(Enrolment::Delete(_))));
}
