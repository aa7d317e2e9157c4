//! What the default policy buys, and what it leaves.

use foresail_scale::{Mode, Settings};
use foresail_series::{DAY, HOUR, MINUTE, Time};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use crate::story::*;

fn at_risk(shortfall_cost: f64) -> Settings {
    Settings { shortfall_cost, ..settings(Mode::Direct) }
}

/// `high` for the first `busy` minutes of each `period`, and otherwise `low`.
fn pulses(period: i64, busy: i64, low: f64, high: f64) -> impl Fn(Time) -> f64 + Copy {
    move |time| {
        let rate = if time.unix() / MINUTE % period < busy { high } else { low };
        about(rate, 0.03)(time)
    }
}

#[test]
fn pods_are_ready_for_an_hourly_job_and_gone_between() {
    let load = pulses(60, 5, 500.0, 4000.0);
    let moments = Story::after(at_risk(100.0), 3 * DAY, load).run(DAY, load);
    let requests: f64 = moments.iter().map(|moment| moment.tick.served).sum();
    assert!(lost(&moments) < 0.001 * requests, "{} of {requests}", lost(&moments));
    // With foresight it takes 9.1 pods, and a fixed count 42.
    assert!(mean_pods(&moments) < 13.0, "{}", mean_pods(&moments));
}

#[test]
fn pods_are_kept_through_a_lull_that_is_shorter_than_their_start() {
    let load = pulses(5, 4, 1500.0, 3000.0);
    let moments = Story::after(at_risk(100.0), 2 * DAY, load).run(2 * HOUR, load);
    assert!(fewest(&moments) >= 30, "{:?}", asked(&moments));
}

#[test]
fn a_dearer_shortfall_buys_more_pods_and_loses_less() {
    let load = |time: Time| about(2000.0, 0.3)(time) * about(1.0, 0.3)(time + 1000 * DAY);
    let outcomes = [3.0, 30.0, 1000.0].map(|cost| {
        let moments = Story::after(at_risk(cost), DAY, load).run(DAY, load);
        (mean_pods(&moments), lost(&moments))
    });
    assert!(outcomes.is_sorted_by(|a, b| a.0 + 1.0 < b.0 && a.1 > 2.0 * b.1), "{outcomes:?}");
}

#[test]
fn on_noise_alone_it_costs_little_more_than_the_best_fixed_count() {
    let load = about(2000.0, 0.3);
    let moments = Story::after(at_risk(100.0), 2 * DAY, load).run(DAY, load);
    let cost = mean_pods(&moments) + 100.0 * lost(&moments) / (100.0 * DAY as f64);
    // The load is spread evenly over 14 to 26 pods, so 26 is the best count.
    assert!(cost < 26.0 * 1.04, "{cost}");
    let changes = asked(&moments).windows(2).filter(|pair| pair[0] != pair[1]).count();
    assert!(changes < 100, "{changes} changes");
}

#[test]
fn bursts_that_nothing_predicts_are_covered_only_where_that_pays() {
    let load = |time: Time| {
        let mut random = Xoshiro256PlusPlus::seed_from_u64((time.unix() / MINUTE) as u64);
        if random.random_bool(0.01) { 5000.0 } else { about(500.0, 0.1)(time) }
    };
    let [cheap, dear] =
        [10.0, 1000.0].map(|cost| Story::after(at_risk(cost), 3 * DAY, load).run(DAY, load));
    assert!(mean_pods(&cheap) < 10.0, "{}", mean_pods(&cheap));
    assert!(lost(&dear) < 0.05 * lost(&cheap), "{} against {}", lost(&dear), lost(&cheap));
    assert!(mean_pods(&dear) < 60.0, "{}", mean_pods(&dear));
}

#[test]
fn bursts_within_the_minute_are_planned_for() {
    let load = |time: Time| about(2000.0, 0.4)(Time::from_unix(4 * time.unix()));
    let moments = Story::after(at_risk(100.0), DAY, load).run(6 * HOUR, load);
    let requests: f64 = moments.iter().map(|moment| moment.tick.served).sum();
    assert!(lost(&moments) < 0.0005 * requests, "{} of {requests}", lost(&moments));
    assert!(mean_pods(&moments) < 31.0, "{}", mean_pods(&moments));
}
