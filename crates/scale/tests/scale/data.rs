//! Unknown is not zero.

use foresail_scale::{Demand, Input, Mode, Observation, Reason};
use foresail_series::{HOUR, MINUTE};
use foresail_service::TICK;

use crate::story::*;

#[test]
fn impossible_samples_are_unknown_and_leave_the_floor_and_the_models_alone() {
    let mut story = Story::after(settings(Mode::Floor), 3 * HOUR, |_| 1000.0);
    let before = story.asked();
    let samples = [1000.0, f64::NAN, f64::INFINITY, -1.0, 1e300, 1000.0];
    let moments = samples.map(|sample| story.tick(1000.0, |_| Demand::Exact(sample)));
    let unknown = samples.map(|sample| Demand::Exact(sample).rate().is_none());
    assert_eq!(unknown, [false, true, true, true, true, false]);
    assert_eq!(asked(&moments), [before; 6]);
    for moment in story.run(HOUR, |_| 1000.0) {
        let band = moment.decision.forecast.unwrap();
        assert!((band.p50 - 1000.0).abs() < 10.0 && band.p99 < 1100.0, "{band:?}");
        assert_eq!(moment.decision.replicas, before);
    }
}

#[test]
fn without_data_the_floor_is_held_for_a_while_and_then_released_in_steps() {
    let mut story = Story::after(settings(Mode::Floor), 3 * HOUR, about(4000.0, 0.02));
    let before = story.asked();
    let held = story.run_seeing(15 * MINUTE, |_| 4000.0, |_| Demand::Unknown);
    assert!(before >= 40 && fewest(&held) == before && most(&held) == before);
    assert!(held.iter().all(|moment| said(&[*moment], "no reliable data")), "{held:?}");

    let released = story.run_seeing(45 * MINUTE, |_| 4000.0, |_| Demand::Unknown);
    let counts = asked(&released);
    assert!(counts.windows(2).all(|pair| pair[1] <= pair[0] && pair[0] - pair[1] <= 5));
    assert_eq!(counts.last(), Some(&2));
    assert!(said(&released, "handing back to the HPA"));
}

#[test]
fn a_floor_is_also_released_if_the_data_fails_before_the_first_forecast() {
    let mut story = Story::after(settings(Mode::Floor), 5 * MINUTE, |_| 2100.0);
    let counts = asked(&story.run_seeing(HOUR, |_| 2100.0, |_| Demand::Unknown));
    assert_eq!((counts[58], counts.last()), (30, Some(&2)), "{counts:?}");
    assert!(counts.windows(2).all(|pair| pair[1] <= pair[0] && pair[0] - pair[1] <= 3));
}

#[test]
fn in_direct_mode_nothing_is_released_without_data() {
    let mut story = Story::after(settings(Mode::Direct), 3 * HOUR, about(4000.0, 0.02));
    let before = story.asked();
    assert_eq!(fewest(&story.run_seeing(2 * HOUR, |_| 4000.0, |_| Demand::Unknown)), before);
}

#[test]
fn the_low_samples_after_an_outage_lower_nothing_and_teach_nothing() {
    for mode in [Mode::Floor, Mode::Direct] {
        let mut story = Story::after(settings(mode), 3 * HOUR, about(4000.0, 0.02));
        let (before, running) = (story.asked(), story.service.pods().replicas());
        story.run_seeing(10 * MINUTE, |_| 4000.0, |_| Demand::Unknown);
        let back = [0.0, 300.0, 4000.0].map(|rate| story.tick(4000.0, |_| Demand::Exact(rate)));
        assert!(fewest(&back) >= before, "{back:?}");
        let after = story.run(30 * MINUTE, about(4000.0, 0.02));
        assert!(lost(&after) == 0.0 && most(&after) <= running + 3, "{:?}", asked(&after));
    }
}

#[test]
fn a_partial_answer_may_raise_the_floor_but_not_lower_it_or_train() {
    let mut story = Story::after(settings(Mode::Floor), 3 * HOUR, about(4000.0, 0.02));
    let before = story.asked();
    let halved = story.run_seeing(10 * MINUTE, |_| 4000.0, |_| Demand::Partial(2000.0));
    assert_eq!(fewest(&halved), before);
    let whole = story.run(MINUTE, |_| 4000.0);
    assert!(whole.iter().all(|moment| moment.decision.forecast.unwrap().p50 > 3800.0));
    assert!(story.tick(7000.0, |_| Demand::Partial(7000.0)).decision.replicas >= 70);
}

#[test]
fn a_stale_sample_is_no_data_and_a_repeated_time_no_decision() {
    let mut story = Story::after(settings(Mode::Direct), HOUR, |_| 1000.0);
    let (now, replicas) = (story.now(), story.asked());
    let demand = Demand::Exact(1.0);
    let seen = Observation { now, measured: now - HOUR, demand, replicas, ready: replicas };
    let decision = story.engine.step(Input::Observed(seen)).decision.unwrap();
    assert_eq!((decision.replicas, decision.reason), (replicas, Reason::NoData { seconds: 0 }));
    assert!(story.engine.step(Input::Observed(seen)).decision.is_none());
}

#[test]
fn with_few_samples_it_says_when_it_will_be_ready_and_follows_the_original_hpa() {
    let mut story = Story::new(settings(Mode::Direct), 15);
    let moments = story.run(40 * MINUTE, |_| 1000.0);
    // The first sample is seen two ticks late.
    for (samples, minutes) in [(0, 30), (1, 30), (100, 6)] {
        let decision = moments[samples + 1].decision;
        assert_eq!(decision.reason, Reason::Learning { minutes_left: minutes }, "{samples}");
        assert_eq!((decision.replicas, decision.leader), (15, "hpa"));
    }
    assert!(said(&moments[..1], "learning: forecasts begin in 30 min"));
    assert!(!said(&moments[(31 * MINUTE / TICK) as usize..], "learning"));
}
