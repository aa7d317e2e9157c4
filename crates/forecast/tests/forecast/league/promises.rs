//! What the engine relies on, whatever the load does.

use foresail_forecast::{
    BadSettings, League, LeagueSettings, MAX_HORIZON, Roster, Weights, model_names,
};
use foresail_series::{MINUTE, Series, Time, Unit};
use rand::RngExt;

use super::{
    DAY, daily_wave, error_over, league, median_after, minute, noisy, only, random, settings, walk,
};

#[test]
fn steady_load_is_forecast_once_the_league_is_ready() {
    let mut league = league(LeagueSettings::default());
    while league.minutes_until_ready() > 0 {
        assert_eq!(league.forecast(Some(100.0)), None);
        league.observe(Some(100.0));
    }
    assert!((league.forecast(Some(100.0)).unwrap().peak.median() - 100.0).abs() < 1.0);
}

#[test]
fn a_minute_under_way_is_forecast_from_and_leaves_no_trace() {
    [Roster::Full, Roster::Light].into_iter().for_each(peek_at_each_minute);
}

fn peek_at_each_minute(roster: Roster) {
    let (mut plain, mut peeking) = (league(settings(roster.clone())), league(settings(roster)));
    for (at, rate) in noisy(DAY, 0.05, daily_wave).into_iter().enumerate() {
        let (surge, early) = (peeking.forecast(Some(9.0 * rate)), peeking.forecast(Some(rate)));
        let on_record = minute(&mut plain, Some(rate));
        assert_eq!(on_record, minute(&mut peeking, Some(rate)));
        if at > 30 {
            assert_eq!(early, on_record);
            assert_ne!(surge, on_record);
        }
    }
}

#[test]
fn a_warm_league_is_one_that_has_lived_through_the_past() {
    let rates = noisy(2 * DAY, 0.05, daily_wave);
    let lived = walk(&mut league(settings(Roster::Cheap)), &rates).pop().unwrap();
    let past = Series::new(Time::default(), MINUTE, Unit::PerSecond, rates).unwrap();
    assert!(lived.is_some());
    assert_eq!(League::warm(settings(Roster::Cheap), &past).unwrap().forecast(None), lived);
}

#[test]
fn a_light_league_starts_on_two_weeks_as_well_as_it_would_have_lived_through_them() {
    let rates = noisy(15 * DAY, 0.05, daily_wave);
    let light = || LeagueSettings { roster: Roster::Light, ..LeagueSettings::default() };
    let lived = error_over(&walk(&mut league(light()), &rates), &rates, 14 * DAY + 8..15 * DAY);
    let (past, day) = rates.split_at(14 * DAY);
    let past = Series::new(Time::default(), MINUTE, Unit::PerSecond, past.to_vec()).unwrap();
    let mut league = League::warm(light(), &past).unwrap();
    assert_eq!(league.history().len(), 14 * DAY);
    let started = error_over(&walk(&mut league, day), day, 8..DAY);
    assert!(started < 1.02 * lived && lived < 0.043, "{started} against {lived}");
    assert!(league.memory() < 56 << 10, "{}", league.memory());
}

#[test]
fn a_successor_takes_no_result_of_the_jobs_of_the_league_before() {
    let mut first = league(only(&["lstm"]));
    let jobs = |league: &mut League| {
        noisy(100, 0.05, daily_wave)
            .into_iter()
            .flat_map(|rate| league.observe(Some(rate)))
            .collect()
    };
    let earlier: Vec<_> = jobs(&mut first);
    let later: Vec<_> = jobs(&mut first.successor(only(&["lstm"])).unwrap());
    assert!(earlier[0].id < later[0].id);
}

#[test]
fn the_peak_is_nowhere_under_one_of_its_own_minutes() {
    let rates = noisy(DAY, 0.2, |at| if at % 7 == 0 { 300.0 } else { 100.0 });
    for forecast in walk(&mut league(settings(Roster::Cheap)), &rates).into_iter().flatten() {
        assert!(forecast.steps.iter().all(|step| forecast.peak.max(step) == forecast.peak));
    }
}

#[test]
fn the_size_of_a_service_does_not_change_how_well_it_is_forecast() {
    let error_at = |size: f64| {
        let rates = noisy(2 * DAY, 0.03, |at| size * daily_wave(at));
        error_over(&walk(&mut league(settings(Roster::Full)), &rates), &rates, DAY..2 * DAY)
    };
    let errors = [1e-6, 1.0, 1e9].map(error_at);
    assert!(errors.iter().all(|error| (0.02..0.027).contains(error)), "{errors:?}");
}

#[test]
fn no_load_makes_a_forecast_negative_or_endless() {
    let all = LeagueSettings { horizon: 20, ..only(&model_names()) };
    for settings in [settings(Roster::Full), settings(Roster::Light), all] {
        let (mut league, mut random) = (league(settings), random());
        for _ in 0..50 {
            let levels = [0.0, 1e-40, 1e-9, 3.0, 1e12, 1e300, -1.0, f64::NAN];
            let level = levels[random.random_range(0..levels.len())];
            for _ in 0..random.random_range(1..150) {
                let forecast = minute(&mut league, Some(level * random.random::<f64>()));
                let values = forecast.iter().flat_map(|forecast| forecast.peak.values());
                assert!(values.clone().all(|value| (0.0..1e16).contains(value)), "{forecast:?}");
            }
        }
        assert!(minute(&mut league, Some(3.0)).is_some());
    }
}

#[test]
fn a_wild_minute_is_soon_forgotten_and_a_true_leap_is_followed() {
    let mut rates = noisy(3 * DAY, 0.03, daily_wave);
    rates[DAY + 700] = 1e11;
    rates.extend([1e6; 20]);
    let forecasts = walk(&mut league(settings(Roster::Full)), &rates);
    let error = error_over(&forecasts, &rates, DAY + 900..3 * DAY);
    assert!(error < 0.04, "{error}");
    let followed = median_after(&forecasts, 3 * DAY + 19);
    assert!((0.5e6..2e6).contains(&followed), "{followed}");
}

#[test]
fn a_long_silence_stays_a_forecast_of_nothing() {
    let forecast = walk(&mut league(settings(Roster::Full)), &[0.0; 2 * DAY]).pop().unwrap();
    assert!(forecast.unwrap().peak.at(0.999) < 1e-6);
}

#[test]
fn training_never_holds_up_a_forecast_and_bad_weights_are_ignored() {
    let (mut waiting, mut misled) =
        (league(settings(Roster::Full)), league(settings(Roster::Full)));
    let mut asked = Vec::new();
    for (at, rate) in noisy(DAY, 0.05, daily_wave).into_iter().enumerate() {
        asked.extend(waiting.observe(Some(rate)).into_iter().map(|job| job.model));
        for job in misled.observe(Some(rate)) {
            let (id, size) = (job.id, job.run().0.len());
            misled.trained(
                id,
                Weights(if at % 120 == 59 { vec![1.0; 7] } else { vec![f32::NAN; size] }),
            );
        }
        assert_eq!(waiting.forecast(None).is_some(), at >= 29);
        assert_eq!(waiting.forecast(None), misled.forecast(None));
    }
    asked.sort_unstable();
    assert_eq!(asked, ["boosted", "direct", "lstm", "perceptron", "seq2seq"]);
}

#[test]
fn the_longest_horizon_is_forecast_and_a_longer_one_refused() {
    let far = |horizon| LeagueSettings { horizon, ..settings(Roster::Cheap) };
    let past =
        Series::new(Time::default(), MINUTE, Unit::PerSecond, noisy(5 * DAY, 0.03, daily_wave));
    let forecast = League::warm(far(MAX_HORIZON), &past.unwrap()).unwrap().forecast(None).unwrap();
    for (ahead, step) in forecast.steps.iter().enumerate() {
        assert!((step.median() / daily_wave(ahead) - 1.0).abs() < 0.15, "{step:?} at {ahead}");
    }
    let refusal = |settings| League::new(settings, Time::default()).err();
    assert_eq!(refusal(far(MAX_HORIZON + 1)), Some(BadSettings::Horizon(MAX_HORIZON + 1)));
    assert_eq!(refusal(only(&["ar", "oracle"])), Some(BadSettings::UnknownModel("oracle".into())));
    assert_eq!(refusal(only(&[])), Some(BadSettings::NoModels));
}
