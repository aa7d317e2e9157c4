//! The quantiles mean what they say.

use foresail_forecast::{Combine, Forecast, LeagueSettings, Quantiles, Roster};
use rand::RngExt;
use rand_distr::LogNormal;

use super::{DAY, HORIZON, daily_wave, league, noisy, only, random, settings, walk};

/// Asserts that after each of `origins`, the outcome passed each level about as often as it should.
#[track_caller]
fn assert_calibrated(
    origins: impl Iterator<Item = usize> + Clone,
    levels: &[f64],
    forecast_and_outcome: impl Fn(usize) -> (Quantiles, f64),
) {
    for &level in levels {
        let pairs = origins.clone().map(&forecast_and_outcome);
        let passed =
            pairs.filter(|(forecast, outcome)| *outcome > forecast.at(level)).count() as f64;
        let expected = (1.0 - level) * origins.clone().count() as f64;
        let allowed = 3.0 * expected.sqrt() + 0.05 * expected;
        assert!(
            (passed - expected).abs() < allowed,
            "{level} was passed {passed} times, not {expected}"
        );
    }
}

fn step(
    forecasts: &[Option<Forecast>],
    rates: &[f64],
    origin: usize,
    lead: usize,
) -> (Quantiles, f64) {
    (forecasts[origin].as_ref().unwrap().steps[lead - 1], rates[origin + lead])
}

#[test]
fn each_step_and_the_peak_are_calibrated_out_to_one_in_a_thousand() {
    let (mut random, skewed) = (random(), LogNormal::new(0.0, 0.25).unwrap());
    let rates: Vec<_> = (0..12 * DAY).map(|at| daily_wave(at) * random.sample(skewed)).collect();
    let leader = LeagueSettings { combine: Combine::Leader, ..settings(Roster::Cheap) };
    for settings in [settings(Roster::Full), leader] {
        let forecasts = walk(&mut league(settings), &rates);
        let (origins, levels) = (2 * DAY..rates.len() - HORIZON, [0.5, 0.9, 0.99, 0.999]);
        for lead in 1..=HORIZON {
            assert_calibrated(origins.clone(), &levels, |at| step(&forecasts, &rates, at, lead));
        }
        assert_calibrated(origins.step_by(HORIZON), &levels, |at| {
            let highest = rates[at + 1..=at + HORIZON].iter().copied().fold(0.0, f64::max);
            (forecasts[at].as_ref().unwrap().peak, highest)
        });
    }
}

#[test]
fn the_band_is_right_both_in_wild_busy_hours_and_in_calm_ones() {
    let busy = |at: &usize| (11..14).contains(&(at % DAY / 60));
    let noise = noisy(8 * DAY, 0.01, |_| 1.0).into_iter().map(|factor| factor - 1.0).enumerate();
    let rates: Vec<_> = noise
        .map(|(at, noise)| daily_wave(at) * (1.0 + noise * if busy(&at) { 15.0 } else { 1.0 }))
        .collect();
    let forecasts = walk(&mut league(settings(Roster::Cheap)), &rates);
    let width = |at: usize| {
        let (quantiles, _) = step(&forecasts, &rates, 7 * DAY + at, 1);
        quantiles.at(0.9) / quantiles.median() - 1.0
    };
    assert!(width(12 * 60) > 6.0 * width(18 * 60), "{} and {}", width(12 * 60), width(18 * 60));
    let origins = (3 * DAY..rates.len() - 1).filter(busy);
    assert_calibrated(origins, &[0.9, 0.99], |at| step(&forecasts, &rates, at, 1));
}

#[test]
fn it_is_useful_after_an_hour_and_better_after_days() {
    let rates = noisy(4 * DAY, 0.02, |at| 200.0 + 100.0 * f64::from(at % DAY % 173 < 20));
    let forecasts = walk(&mut league(settings(Roster::Full)), &rates);
    for at in 60..120 {
        let (forecast, _) = step(&forecasts, &rates, at, HORIZON);
        assert!((forecast.median() - 200.0).abs() < 20.0, "{forecast:?} at {at}");
        assert!((200.0..330.0).contains(&forecast.at(0.99)), "{forecast:?} at {at}");
    }
    let error = |day: usize| super::error_over(&forecasts, &rates, day * DAY + 60..(day + 1) * DAY);
    assert!(error(3) < 0.8 * error(0), "{} and {}", error(0), error(3));
}

#[test]
fn the_tail_of_rare_bursts_neither_forgets_them_nor_runs_away() {
    let (mut random, mut left) = (random(), 0);
    let burst = |_| {
        left = if random.random_bool(0.004) { 6 } else { (left - 1).max(0) };
        if left > 0 { random.random_range(50.0..100.0) } else { 0.0 }
    };
    let rates: Vec<_> = (0..7 * DAY).map(burst).collect();
    let forecasts = walk(&mut league(only(&["cycles", "boosted", "direct"])), &rates);
    let tails = forecasts[4 * DAY..].iter().flatten().map(|forecast| forecast.peak.at(0.999));
    let sensible = tails.clone().filter(|tail| (40.0..200.0).contains(tail)).count();
    assert!(sensible > 3 * DAY * 8 / 10, "{sensible}");
    assert!(tails.fold(0.0, f64::max) < 400.0);
}
