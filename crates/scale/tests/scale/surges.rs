//! Traffic that no forecast saw coming.

use foresail_scale::{Demand, Limit, Mode, PodCpu, Settings};
use foresail_series::{HOUR, MINUTE, Time};
use foresail_service::{Sample, TICK};

use crate::story::*;

fn served(sample: Sample) -> Demand {
    Demand::served(sample.served, sample.utilisation)
}

#[test]
fn saturation_is_recognised_and_its_pods_are_held_until_they_are_ready() {
    for mode in [Mode::Floor, Mode::Direct] {
        let settings = Settings { startup: 180, ..settings(mode) };
        let mut story = Story::new(settings, 8);
        story.run_seeing(3 * HOUR, about(500.0, 0.05), served);
        let step = story.run_seeing(30 * MINUTE, |_| 5000.0, served);
        assert!(said(&step[..4], "saturated"), "{:?}", &step[..4]);
        let covered = step.iter().position(|moment| moment.tick.lost == 0.0).unwrap();
        assert!(asked(&step[..=covered]).is_sorted(), "{:?}", asked(&step));
        // The stock HPA, at 70%, takes a quarter of an hour.
        assert!(covered as i64 * TICK <= 11 * MINUTE, "{mode:?} took {covered} ticks");
        assert_eq!(lost(&step[covered..]), 0.0);
    }
}

#[test]
fn pods_that_burn_cpu_as_they_start_set_off_no_runaway() {
    let load = 1950.0;
    let mut story = Story::after(settings(Mode::Direct), 3 * HOUR, |_| load);
    let settled = story.asked();
    // A rollout has just replaced a third of the pods.
    let mut ready_since: Vec<Time> = vec![START; settled as usize];
    ready_since[..settled as usize / 3].fill(story.now());
    let see = |sample: Sample| {
        ready_since.resize(sample.ready as usize, sample.at);
        let share = sample.served / f64::from(sample.ready);
        let pod = |&since: &Time| {
            let age = sample.at - since;
            PodCpu { cores: if age < 120 { 5.0 * share } else { share }, age }
        };
        Demand::from_cpu(&ready_since.iter().map(pod).collect::<Vec<_>>(), 100.0, 120)
    };
    let moments = story.run_seeing(HOUR, |_| load, see);
    assert!(!said(&moments, "surge"));
    assert!(most(&moments) <= settled + 1, "{settled} then {:?}", asked(&moments));
    assert!(moments.iter().all(|moment| moment.decision.forecast.unwrap().p50 < 1970.0));
}

#[test]
fn a_ramp_in_the_first_minute_gets_pods_before_the_hpa_would_ask() {
    let mut story = Story::new(settings(Mode::Direct), 15);
    let ramp = |time: Time| 1000.0 + 20.0 * (time - START) as f64;
    let moments = story.run(90, ramp);
    assert!(said(&moments, "surge"), "{moments:?}");
    // Full pods read 100%, so an HPA at 70% asks for 22 and then waits for them.
    assert!(most(&moments) > 30, "{:?}", asked(&moments));
}

#[test]
fn an_exponential_ramp_is_kept_ahead_of_and_leaves_no_more_pods_than_the_hpa_would_want() {
    let mut story = Story::new(Settings { startup: 30, ..settings(Mode::Floor) }, 2);
    let doubling = |time: Time| (100.0 * ((time - START) as f64 / 120.0).exp2()).min(5000.0);
    let moments = story.run(15 * MINUTE, doubling);
    assert_eq!(lost(&moments[16..]), 0.0, "{:?}", asked(&moments));
    assert!(most(&moments) <= 78, "{:?}", asked(&moments));
}

#[test]
fn a_ramp_is_still_followed_when_the_pods_are_full() {
    let asked_when = |see: fn(f64) -> Demand| {
        let mut story = Story::new(Settings { startup: 60, ..settings(Mode::Direct) }, 10);
        let ramp = |time: Time| 1000.0 + 10.0 * (time - START) as f64;
        most(&story.run_seeing(75, ramp, |sample| see(sample.demand)))
    };
    assert!(asked_when(Demand::Exact) > 22, "{}", asked_when(Demand::Exact));
    assert_eq!(asked_when(Demand::AtLeast), asked_when(Demand::Exact));
}

#[test]
fn the_growth_cap_takes_back_none_of_the_pods_asked_for_a_steep_ramp() {
    let settings = Settings { max_growth: 1.0, ..settings(Mode::Floor) };
    let mut story = Story::after(settings, HOUR, about(200.0, 0.05));
    let start = story.now();
    let moments = story.run(3 * MINUTE, |time| 200.0 + 30.0 * (time - start).min(60) as f64);
    assert!(most(&moments) >= 60 && asked(&moments).is_sorted(), "{:?}", asked(&moments));
}

#[test]
fn capacity_is_held_through_a_callers_outage_and_its_rebound_is_not_learned() {
    let normal = about(3000.0, 0.03);
    let mut story = Story::after(settings(Mode::Direct), 6 * HOUR, normal);
    let before = story.asked();
    let dip = story.run(10 * MINUTE, |_| 100.0);
    assert!(fewest(&dip) >= before - 1 && said(&dip, "collapsed to 100/s"), "{:?}", asked(&dip));
    assert_eq!(lost(&story.run(MINUTE, |_| 3000.0)), 0.0);
    story.run(2 * MINUTE, |_| 4500.0);
    story.run(10 * MINUTE, normal);
    let later = story.run(HOUR, normal);
    assert!(lost(&later) < 1000.0 && most(&later) <= before + 2, "{:?}", asked(&later));
}

#[test]
fn a_lasting_fall_becomes_the_new_level_and_pods_go_in_steps() {
    let mut story = Story::after(settings(Mode::Direct), 6 * HOUR, about(6000.0, 0.03));
    let fall = story.run(3 * HOUR, about(500.0, 0.03));
    assert!(mean_pods(&fall[480..]) < 9.0, "{:?}", asked(&fall));
    assert!(asked(&fall).windows(5).all(|minute| 2 * minute[4] + 1 >= minute[0]));
    assert!(fall.iter().any(|moment| moment.decision.limit == Some(Limit::Release)));
}
