//! Who leads, who is retired, and what the quantile learners add.

use foresail_forecast::{BadParameter, Combine, League, LeagueSettings, Roster, Standing};
use rand::RngExt;

use super::{DAY, daily_wave, error_over, league, minute, noisy, only, random, settings, walk};

fn standing(league: &League, name: &str) -> Standing {
    league.standings().into_iter().find(|standing| standing.name == name).unwrap()
}

#[test]
fn the_quantile_learners_find_a_rule_that_no_regression_can() {
    // Like a queue that is flushed: the load climbs by chance, and falls back once it passes a limit.
    let (mut random, mut rate) = (random(), 100.0);
    let next = |_| {
        rate = if rate > 200.0 { 100.0 } else { rate + random.random_range(0.0..20.0) };
        rate
    };
    let rates: Vec<_> = (0..5 * DAY).map(next).collect();
    let error = |name| {
        let settings = LeagueSettings { horizon: 1, peak_minutes: 1, ..only(&[name]) };
        error_over(&walk(&mut league(settings), &rates), &rates, 4 * DAY..5 * DAY)
    };
    let linear = error("cycles");
    for name in ["boosted", "direct", "perceptron"] {
        let error = error(name);
        assert!(error < 0.85 * linear, "{name}: {error} against {linear}");
    }
}

#[test]
fn as_published_the_least_relative_difference_of_five_minutes_leads_if_it_is_good_enough() {
    let mut league =
        league(LeagueSettings { combine: Combine::Leader, ..only(&["last-value", "daily"]) });
    let zigzag: Vec<_> = (0..DAY + 60).map(|at| [100.0, 300.0][at % 2]).collect();
    let forecasts = walk(&mut league, &zigzag);
    let lead =
        |at: usize| forecasts[at].as_ref().map(|forecast| (forecast.leader, forecast.trusted));
    assert_eq!((lead(100), lead(DAY + 59)), (Some(("last-value", false)), Some(("daily", true))));
    assert!((standing(&league, "last-value").relative_difference.unwrap() - 1.0).abs() < 1e-5);
    let forecast = walk(&mut league, &[300.0; 5]).pop().unwrap().unwrap();
    assert_eq!((forecast.leader, forecast.trusted), ("last-value", true));
}

#[test]
fn a_blend_is_as_good_as_its_best_model_also_when_that_changes() {
    // A random walk suits the last value, and a jagged day that repeats suits the daily model.
    let (jagged, mut level) = (noisy(DAY, 0.2, |_| 300.0), 1.0);
    let steps = noisy(3 * DAY, 0.02, |_| 300.0).into_iter().map(|step| {
        level *= step / 300.0;
        300.0 * level
    });
    let rates: Vec<_> = steps.chain(noisy(5 * DAY, 0.02, |at| jagged[at % DAY])).collect();
    let errors = |names: &[&str]| {
        let forecasts = walk(&mut league(only(names)), &rates);
        [2, 7].map(|day| error_over(&forecasts, &rates, day * DAY..(day + 1) * DAY))
    };
    let (both, last, daily) =
        (errors(&["last-value", "daily"]), errors(&["last-value"]), errors(&["daily"]));
    assert!(both[0] < 1.05 * last[0] && both[1] < 1.05 * daily[1], "{both:?} {last:?} {daily:?}");
}

#[test]
fn a_costly_model_that_earns_nothing_stops_working_until_its_next_trial() {
    // Only yesterday tells of these minutes, and the recurrent networks do not look that far back.
    let jagged = noisy(DAY, 0.2, |_| 300.0);
    let rates = noisy(18 * DAY, 0.01, |at| jagged[at % DAY]);
    let short = |settings| LeagueSettings { horizon: 1, peak_minutes: 1, ..settings };
    let (mut full, mut named) =
        (league(short(settings(Roster::Full))), league(short(only(&["daily", "lstm"]))));
    walk(&mut named, &rates[..4 * DAY]);
    assert!(!standing(&named, "lstm").retired);

    walk(&mut full, &rates[..4 * DAY]);
    let retired = full.standings().into_iter().filter(|standing| standing.retired);
    assert_eq!(
        retired.map(|standing| standing.name).collect::<Vec<_>>(),
        ["lstm", "seq2seq", "htm"]
    );
    let work = standing(&full, "lstm").work;
    walk(&mut full, &rates[4 * DAY..15 * DAY]);
    assert_eq!(standing(&full, "lstm").work, work);
    walk(&mut full, &rates[15 * DAY..]);
    assert!(standing(&full, "lstm").work > work);
}

#[test]
fn every_parameter_can_change_while_the_league_runs() {
    let mut league = league(settings(Roster::Full));
    let mut rates = noisy(2 * DAY, 0.02, daily_wave).into_iter();
    rates.by_ref().take(DAY).for_each(|rate| drop(minute(&mut league, Some(rate))));
    for Standing { name, parameters, .. } in league.standings() {
        for parameter in parameters {
            let refusal = league.set_parameter(name, parameter.name, f64::NAN);
            assert!(matches!(refusal, Err(BadParameter::OutOfRange { .. })));
            league.set_parameter(name, parameter.name, 2.0 * parameter.value).unwrap();
            assert!(!standing(&league, name).parameters.contains(&parameter));
        }
    }
    let forecast = rates.fold(None, |_, rate| minute(&mut league, Some(rate))).unwrap();
    assert!((forecast.steps[0].median() - 100.0).abs() < 5.0, "{forecast:?}");
    assert_eq!(league.set_parameter("sarsa", "x", 1.0), Err(BadParameter::NoModel("sarsa".into())));
}
