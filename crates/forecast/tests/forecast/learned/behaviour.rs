//! What every learned model promises, whatever it is given.

use foresail_forecast::neural::{Lstm, Seq2seq};
use foresail_forecast::reinforcement::Reinforcement;
use foresail_forecast::{BadParameter, Htm, MAX_HORIZON, Prediction, Weights};
use rand::RngExt;

use super::{DAY, Run, random};

fn all(seed: u64, horizon: usize) -> [Run; 5] {
    [
        Run::new(Lstm::new(seed), horizon),
        Run::new(Seq2seq::new(seed), horizon),
        Run::new(Htm::new(seed), horizon),
        Run::new(Reinforcement::q_learning(seed), horizon),
        Run::new(Reinforcement::sarsa(seed), horizon),
    ]
}

fn noisy(level: f64, minutes: usize) -> impl Iterator<Item = f64> {
    let mut random = random(7);
    (0..minutes).map(move |_| level * random.random_range(0.85..1.15))
}

fn assert_near(forecast: Option<Prediction>, level: f64, run: &Run) {
    let (name, centre) = (run.model.name(), forecast.expect("a forecast").centre);
    assert_eq!(centre.len(), run.horizon);
    assert!(
        centre.iter().all(|rate| (rate - level).abs() <= 0.3 * level),
        "{name} at {level}: {centre:?}"
    );
}

#[test]
fn any_magnitude_is_forecast_zero_included() {
    for level in [0.0, 1e-6, 1.0, 8e11] {
        for mut run in all(1, 8) {
            assert_near(run.minutes(noisy(level, 500)), level, &run);
        }
    }
}

#[test]
fn any_horizon_is_forecast_also_one_that_was_not_trained_for() {
    for mut run in all(1, 1) {
        run.minutes(noisy(50.0, 300));
        for horizon in [0, 9, 45, MAX_HORIZON] {
            run.horizon = horizon;
            assert_near(run.minute(Some(50.0)), 50.0, &run);
        }
        assert_near(run.minutes(noisy(50.0, 200)), 50.0, &run);
    }
}

#[test]
fn a_gap_of_hours_and_a_wild_minute_cost_only_themselves() {
    for mut run in all(1, 8) {
        run.minutes(noisy(50.0, 500).chain([1e12]).chain(noisy(50.0, 30)));
        assert_eq!((0..300).fold(None, |_, _| run.minute(None)), None);
        assert_near(run.minutes(noisy(50.0, 20)), 50.0, &run);
        assert_near(run.minutes(noisy(50.0, 500)), 50.0, &run);
    }
}

#[test]
fn no_history_gives_a_forecast_that_is_negative_or_not_finite() {
    for mut run in all(1, 8) {
        let (mut random, mut forecasts) = (random(3), 0);
        for _ in 0..60 {
            let level = [0.0, 1e-40, 1e-9, 3.0, 1e12][random.random_range(0..5)];
            let known = [0.0, 0.5, 1.0, 1.0][random.random_range(0..4)];
            for _ in 0..random.random_range(1..60) {
                let rate = random.random_bool(known).then(|| level * random.random::<f64>());
                let Some(Prediction { centre, spread }) = run.minute(rate) else { continue };
                let mut values = centre.iter().chain(spread.iter().flatten());
                assert!(values.all(|value| (0.0..1e15).contains(value)), "{centre:?} {spread:?}");
                forecasts += 1;
            }
        }
        assert!(forecasts > 500, "{} gave {forecasts}", run.model.name());
    }
}

#[test]
fn the_seed_decides_the_forecasts_and_a_minute_under_way_leaves_no_trace() {
    for ((mut run, mut peeking), mut other) in all(1, 8).into_iter().zip(all(1, 8)).zip(all(2, 8)) {
        let (mut seeds_differ, mut peeks_differ) = (false, false);
        for rate in noisy(50.0, 300) {
            let forecast = run.minute(Some(rate));
            assert_eq!(forecast, peeking.minute(Some(rate)));
            seeds_differ |= forecast != other.minute(Some(rate));
            let mut ahead = peeking.history.clone();
            ahead.push(Some(40.0));
            peeks_differ |= forecast != peeking.model.predict(&ahead, 8);
        }
        assert!(seeds_differ && peeks_differ, "{}", run.model.name());
    }
}

#[test]
fn every_parameter_can_change_while_a_model_runs() {
    for mut run in all(1, 8) {
        run.minutes(noisy(50.0, 200));
        for parameter in run.model.parameters() {
            for bad in [-1.0, f64::NAN, 1e9] {
                let refusal = run.model.set_parameter(parameter.name, bad);
                assert!(matches!(refusal, Err(BadParameter::OutOfRange { .. })));
            }
            run.model.set_parameter(parameter.name, 1.5 * parameter.value).unwrap();
            assert!(!run.model.parameters().contains(&parameter));
            assert_near(run.minutes(noisy(50.0, 60)), 50.0, &run);
        }
        let refusal = run.model.set_parameter("colour", 1.0);
        assert!(matches!(refusal, Err(BadParameter::Unknown { .. })));
    }
}

#[test]
fn more_units_take_effect_with_the_next_job() {
    let mut run = Run::new(Lstm::new(1), 8);
    run.minutes(noisy(50.0, 200));
    let before = run.model.memory();
    run.model.set_parameter("units", 40.0).unwrap();
    assert_near(run.minutes(noisy(50.0, 300)), 50.0, &run);
    assert!(run.model.memory() > 3 * before);
}

#[test]
fn weights_that_do_not_fit_are_ignored() {
    let mut run = Run::new(Seq2seq::new(1), 8);
    let before = run.minutes(noisy(50.0, 119));
    let mut later = run.history.clone();
    later.push(Some(50.0));
    run.model.observe(&later);
    let expected = run.model.predict(&later, 8);
    let size = run.model.training(&later).unwrap().run().0.len();
    for weights in [vec![], vec![0.1; size + 1], vec![f32::NAN; size], vec![1e30; size]] {
        run.model.install(Weights(weights));
        assert_eq!(run.model.predict(&later, 8), expected);
    }
    assert!(before.is_some() && expected.is_some());
}

#[test]
fn htm_memory_stops_growing_on_noise() {
    let (mut run, mut random) = (Run::new(Htm::new(1), 8), random(1));
    let mut memory_after = |days: usize| {
        run.minutes((0..days * DAY).map(|_| random.random_range(0.0..9.0_f64).exp()));
        run.model.memory()
    };
    let (early, late) = (memory_after(3), memory_after(7));
    assert!(late < early + early / 10 && late < 1_500_000, "{early} and {late}");
}
