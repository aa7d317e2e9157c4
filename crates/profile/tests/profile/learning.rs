use std::ops::Range;

use foresail_profile::{
    CostChange, Learner, Limit, LoadUnit, Profile, Sample, regress, since_last_change,
};

use crate::{MIB, POD, assert_near, daily_load, sample};

fn watch(
    learner: &mut Learner,
    minutes: Range<i64>,
    release: &str,
    pod: impl Fn(i64) -> Sample,
) -> Vec<CostChange> {
    minutes.filter_map(|at| learner.observe(pod(at), LoadUnit::Requests, POD, release)).collect()
}

fn rate(learner: &Learner) -> f64 {
    learner.profile().plan().unwrap().capacity.pod_rate()
}

fn usual(minute: i64) -> Sample {
    sample(minute, daily_load(minute))
}

fn costing(multiple: f64, sample: Sample) -> Sample {
    Sample { cpu_cores: multiple * sample.cpu_cores, ..sample }
}

#[test]
fn a_week_is_learned_in_forty_samples_with_no_false_alarm() {
    let mut learner = Learner::default();
    let blips = |minute| costing(if minute % 100 > 96 { 3.0 } else { 1.0 }, usual(minute));
    assert_eq!(watch(&mut learner, 720..10_080, "a", blips), []);
    assert_near(rate(&learner), 100.0, 0.05);
    assert_eq!(learner.profile().usage.as_ref().unwrap().samples.len(), 40);
}

#[test]
fn a_dearer_release_is_believed_in_minutes_and_a_cheaper_one_later() {
    let mut learner = Learner::default();
    watch(&mut learner, 0..60, "a", |minute| sample(minute, 60.0));
    let before = rate(&learner);
    assert_eq!(watch(&mut learner, 60..120, "same", |minute| sample(minute, 60.0)), []);

    let mut learner = Learner::resume(learner.profile().clone());
    let changes = watch(&mut learner, 120..124, "b", |minute| costing(1.5, sample(minute, 60.0)));
    assert_eq!(changes[0].release.as_deref(), Some("b"));
    assert_near(changes[0].ratio, 1.5, 0.05);
    assert_near(rate(&learner), before / 1.5, 0.05);

    assert_eq!(watch(&mut learner, 124..132, "c", |minute| sample(minute, 60.0)), []);
    assert_eq!(watch(&mut learner, 132..140, "c", |minute| sample(minute, 60.0)).len(), 1);
    assert_near(rate(&learner), before, 0.05);
}

#[test]
fn a_change_with_no_release_is_followed_though_an_hpa_has_hidden_it() {
    let mut learner = Learner::default();
    watch(&mut learner, 0..60, "a", |minute| sample(minute, 60.0));
    let before = rate(&learner);
    let spread = |minute| Sample { load: 30.0, ..sample(minute, 60.0) };
    let changes = watch(&mut learner, 60..75, "a", spread);
    assert_eq!((changes.len(), &changes[0].release), (1, &None));
    assert_near(rate(&learner), before / 2.0, 0.05);
}

#[test]
fn a_load_never_seen_before_is_no_change_of_cost() {
    let mut learner = Learner::default();
    watch(&mut learner, 0..60, "a", |minute| sample(minute, 10.0));
    assert_eq!(watch(&mut learner, 60..90, "a", |minute| sample(minute, 60.0)), []);
    assert_near(rate(&learner), 100.0, 0.05);
}

#[test]
fn the_memory_limit_holds_through_days_and_through_a_change_of_cost() {
    let mut learner = Learner::default();
    let hungry = |minute| {
        let bytes = (100.0 + 16.0 * daily_load(minute)) * MIB;
        Sample { memory_bytes: Some(bytes), ..usual(minute) }
    };
    watch(&mut learner, 0..1440, "a", hungry);
    for minute in 1440..5000 {
        let (release, cost) = if minute < 3600 { ("a", 1.0) } else { ("b", 1.4) };
        watch(&mut learner, minute..minute + 1, release, |minute| costing(cost, hungry(minute)));
        assert_eq!(learner.profile().plan().unwrap().limit, Limit::Memory, "at {minute}");
        assert_near(rate(&learner), 50.0, 0.02);
    }
}

#[test]
fn a_history_is_cut_at_a_lasting_change_and_not_at_an_incident() {
    let history = |dear: Range<i64>| -> Vec<Sample> {
        (0..3000).map(|at| costing(if dear.contains(&at) { 2.0 } else { 1.0 }, usual(at))).collect()
    };
    assert_eq!(since_last_change(&history(2000..2060), POD), None);
    let changed = history(2500..3000);
    let (since, change) = since_last_change(&changed, POD).unwrap();
    assert!((480..=500).contains(&since.len()), "{}", since.len());
    assert_near(change.ratio, 2.0, 0.1);
}

#[test]
fn a_start_at_night_does_not_understate_a_pod_through_the_morning() {
    let mut learner = Learner::default();
    watch(&mut learner, 0..60, "a", |minute| sample(minute, 3.0));
    assert!(rate(&learner) < 30.0);
    assert_eq!(watch(&mut learner, 60..66, "a", |minute| sample(minute, 20.0)), []);
    assert_near(rate(&learner), 100.0, 0.15);
}

#[test]
fn a_users_lines_stand_until_live_traffic_contradicts_them() {
    let hungry = |sample: Sample| Sample {
        memory_bytes: Some((100.0 + 10.0 * sample.load) * MIB),
        latency_seconds: Some(if sample.load > 65.0 { 1.0 } else { 0.01 }),
        ..sample
    };
    let day: Vec<_> = (0..1440).map(|minute| hungry(usual(minute))).collect();
    let planned = |bound, live: &dyn Fn(Sample) -> Sample| {
        let own = Profile { usage: regress(&day, POD, bound), ..Profile::default() }.slimmed();
        let mut learner = Learner::default();
        watch(&mut learner, 0..10, "a", |minute| live(sample(minute, 20.0)));
        own.updated(learner.profile()).plan().unwrap()
    };
    let by_memory = planned(None, &hungry);
    assert_near(by_memory.capacity.of(1), 80.0, 0.02);
    assert_near(by_memory.capacity.cpu_when_full(), 0.82, 0.03);
    let cured = planned(None, &|live| Sample { memory_bytes: Some(150.0 * MIB), ..live });
    assert_near(cured.capacity.of(1), 100.0, 0.02);
    let dearer = planned(Some(0.5), &|live| costing(2.0, hungry(live)));
    assert_near(dearer.capacity.of(1), 65.0 / 2.0, 0.06);
    assert_eq!(
        [by_memory, cured, dearer].map(|plan| plan.limit),
        [Limit::Memory, Limit::Cpu, Limit::Latency]
    );
}

#[test]
fn a_change_of_cost_counts_once_though_an_export_was_applied_again() {
    let change = CostChange { at: usual(5).at, ratio: 2.0, release: None };
    let learned = Profile { cost_changes: vec![change], ..Profile::default() };
    assert_eq!(learned.updated(&learned), learned);
}
