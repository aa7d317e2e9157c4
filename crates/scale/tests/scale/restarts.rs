//! Checkpoints and new settings.

use foresail_forecast::Roster;
use foresail_scale::{Checkpoint, Demand, Input, Mode, Settings};
use foresail_series::{DAY, HOUR, MINUTE};
use foresail_service::Capacity;

use crate::story::*;

fn through_json(checkpoint: &Checkpoint) -> Checkpoint {
    let text = serde_json::to_string(checkpoint).unwrap();
    assert!(text.len() < 4096, "{} bytes", text.len());
    serde_json::from_str(&text).unwrap()
}

#[test]
fn a_successor_keeps_the_floor_until_it_has_a_full_window() {
    let mut story = Story::after(settings(Mode::Floor), 3 * HOUR, about(3900.0, 0.02));
    let (floor, saved) = (story.asked(), through_json(&story.engine.checkpoint()));
    story.restart(&past(story.now(), 3 * HOUR, about(300.0, 0.02)), Some(saved));
    let moments = story.run(HOUR, about(300.0, 0.02));
    assert!(floor >= 40 && fewest(&moments[..7]) == floor, "{:?}", asked(&moments));
    assert!(story.asked() < floor / 2);
}

#[test]
fn an_emergency_hold_outlives_a_restart() {
    let mut story = Story::after(settings(Mode::Floor), 3 * HOUR, about(500.0, 0.05));
    let served = |sample: foresail_service::Sample| Demand::served(sample.served, 1.0);
    story.run_seeing(MINUTE, |_| 5000.0, served);
    let (floor, saved) = (story.asked(), through_json(&story.engine.checkpoint()));
    story.restart(&past(story.now(), 3 * HOUR, about(500.0, 0.05)), Some(saved));
    assert!(fewest(&story.run(150, |_| 500.0)) >= floor);
}

#[test]
fn the_original_hpa_goes_on_from_its_saved_count_unless_that_cannot_be_true() {
    let load = about(2100.0, 0.01);
    let minimums = vec!["00:00-24:00=60".parse().unwrap()];
    let resumed = |edit: fn(u32) -> u32| {
        let settings = Settings { minimums: minimums.clone(), ..settings(Mode::Floor) };
        let mut story = Story::after(settings, HOUR, load);
        let mut saved = through_json(&story.engine.checkpoint());
        saved.original = saved.original.map(edit);
        story.restart(&past(story.now(), HOUR, load), Some(saved));
        story.run(15, load);
        story.engine.original_replicas().unwrap()
    };
    let counts = [resumed(|count| count), resumed(|_| 1), resumed(|_| 500)];
    assert!(matches!(counts, [28..=33, 28..=33, 60]), "{counts:?}");
}

#[test]
fn started_on_history_it_plans_at_once_as_if_it_had_been_running() {
    let load = about(3000.0, 0.1);
    let mut story = Story::after(settings(Mode::Direct), DAY, load);
    let running = mean_pods(&story.run(HOUR, load));
    story.restart(&past(story.now(), DAY, load), None);
    let moments = story.run(HOUR, load);
    assert!(!said(&moments, "learning"));
    assert!((mean_pods(&moments) - running).abs() < 1.5, "{running}, {}", mean_pods(&moments));
}

#[test]
fn new_settings_take_effect_without_learning_again_and_bad_ones_are_refused() {
    let load = about(2000.0, 0.05);
    let mut story = Story::after(settings(Mode::Floor), 3 * HOUR, load);
    let before = story.asked();
    let bad = Settings { shortfall_cost: f64::NAN, ..story.settings.clone() };
    let refused = story.engine.step(Input::Configured(Box::new(bad))).refused.unwrap();
    assert!(refused.to_string().contains("shortfall cost"));

    let capacity = Capacity::per_pod(50.0).unwrap();
    let slower = Settings { capacity, startup: 300, ..story.settings.clone() };
    assert_eq!(story.engine.step(Input::Configured(Box::new(slower))).refused, None);
    let moments = story.run(10 * MINUTE, load);
    assert!(!said(&moments, "learning"));
    assert!(story.asked().abs_diff(2 * before) <= 4, "{before} then {:?}", asked(&moments));
}

#[test]
fn a_change_of_models_keeps_the_history_and_the_original_hpas_window() {
    let light = Settings { roster: Some(Roster::Light), ..settings(Mode::Floor) };
    let mut story = Story::after(light.clone(), 3 * HOUR, about(2000.0, 0.05));
    for roster in [Roster::Full, Roster::Light] {
        let original = story.engine.original_replicas();
        let settings = Settings { roster: Some(roster.clone()), ..light.clone() };
        assert_eq!(story.engine.step(Input::Configured(Box::new(settings))).refused, None);
        let moments = story.run(MINUTE, about(1700.0, 0.05));
        assert!(moments.iter().all(|moment| moment.decision.forecast.is_some()));
        assert_eq!(story.engine.original_replicas(), original);
        let models: Vec<_> = story.engine.standings().iter().map(|model| model.name).collect();
        assert_eq!(models, roster.names());
    }
}
