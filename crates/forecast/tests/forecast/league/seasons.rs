//! Cycles, the local clock, holidays and odd days.

use foresail_forecast::{Forecast, League, LeagueSettings, Roster};
use foresail_series::{Calendar, MINUTE, Time};

use super::{DAY, HORIZON, daily_wave, error_over, league, median_after, noisy, settings, walk};

#[test]
fn spikes_are_foreseen_whatever_their_period() {
    let cases = [Roster::Cheap, Roster::Light]
        .map(|roster| [5, 7, 15, 60, 97].map(|period| (roster.clone(), period)));
    for (roster, period) in cases.into_iter().flatten() {
        let rates = noisy(2 * DAY, 0.03, |at| if at % period == 0 { 300.0 } else { 100.0 });
        let mut league = league(settings(roster.clone()));
        let forecasts = walk(&mut league, &rates);
        let spike = (2 * DAY - 10) / period * period;
        let [before, at] = [spike - 1, spike].map(|at| median_after(&forecasts, at - HORIZON));
        assert!(before < 120.0 && at > 250.0, "every {period} minutes: {before} and {at}");
        let unlisted = period == 60 || roster == Roster::Light;
        assert!(unlisted || league.periods().contains(&period), "{:?}", league.periods());
    }
}

/// 100 at night. From 09:00 to 17:00 local time it is 500 on working days, and 200 at weekends.
fn office(calendar: &Calendar, start: Time, at: usize) -> f64 {
    let local = calendar.local(start + at as i64 * MINUTE);
    match (local.minute_of_day / 60, local.weekday) {
        (9..17, 0..5) => 500.0,
        (9..17, _) => 200.0,
        _ => 100.0,
    }
}

fn walk_in(calendar: &Calendar, start: Time, rates: &[f64]) -> Vec<Option<Forecast>> {
    let settings = LeagueSettings { calendar: calendar.clone(), ..settings(Roster::Cheap) };
    walk(&mut League::new(settings, start).unwrap(), rates)
}

#[test]
fn the_morning_follows_the_local_clock_through_a_clock_change() {
    let berlin = Calendar::in_zone("Europe/Berlin").unwrap();
    // Nine o'clock on the Monday after each change.
    for monday in ["2024-04-01T07:00:00Z", "2024-10-28T08:00:00Z"] {
        let (nine, start) = (10 * DAY, monday.parse::<Time>().unwrap() - 10 * DAY as i64 * MINUTE);
        let rates = noisy(nine + 5, 0.02, |at| office(&berlin, start, at));
        let foreseen =
            |calendar, at| median_after(&walk_in(calendar, start, &rates), at + 1 - HORIZON);
        let (local, an_hour_early) = (foreseen(&berlin, nine), foreseen(&berlin, nine - 60));
        let in_utc = foreseen(&Calendar::default(), nine);
        assert!(local > 300.0 && an_hour_early < 120.0, "{monday}: {local}, {an_hour_early}");
        assert!(in_utc < 150.0, "{monday}: {in_utc}");
    }
}

#[test]
fn a_holiday_applies_on_its_local_date_and_does_not_lower_the_next_monday() {
    let tokyo = Calendar::in_zone("Asia/Tokyo").unwrap();
    let declared = tokyo.clone().with_holidays(["2024-01-08".parse().unwrap()]);
    // Midnight in Tokyo, two weeks before. The holiday's first nine hours are Sunday's in UTC.
    let start: Time = "2023-12-24T15:00:00Z".parse().unwrap();
    // Work begins at 08:00, and so within those hours.
    let normal = noisy(22 * DAY, 0.02, |at| office(&tokyo, start, at + 60));
    let walk_with = |calendar: &Calendar, holiday: &dyn Fn(f64) -> f64| {
        let mut rates = normal.clone();
        rates[14 * DAY..15 * DAY].iter_mut().for_each(|rate| *rate = holiday(*rate));
        walk_in(calendar, start, &rates)
    };
    let morning =
        |forecasts: &[_], day: usize| median_after(forecasts, day * DAY + 8 * 60 + 1 - HORIZON);
    // Nothing before eight o'clock gives this holiday away.
    let quiet_office = |rate: f64| if rate > 300.0 { 0.2 * rate } else { rate };
    let (known, unawares) = (walk_with(&declared, &quiet_office), walk_with(&tokyo, &quiet_office));
    let (on_holiday, otherwise) = (morning(&known, 14), morning(&unawares, 14));
    assert!(on_holiday < 250.0 && otherwise > 380.0, "{on_holiday} against {otherwise}");

    let usual = walk_with(&tokyo, &|rate| rate);
    let monday =
        |forecasts: &[_]| (21 * DAY..22 * DAY).map(|at| median_after(forecasts, at)).sum::<f64>();
    for after in [known, walk_with(&declared, &|rate| 0.2 * rate)] {
        // The morning is foreseen from one Monday fewer.
        let shares = [monday(&after) / monday(&usual), morning(&after, 21) / morning(&usual, 21)];
        assert!(shares[0] > 0.998 && shares[1] > 0.9, "{shares:?}");
    }
}

#[test]
fn one_odd_day_or_a_gap_of_hours_costs_only_itself() {
    let normal = noisy(8 * DAY, 0.03, |at| daily_wave(at) * if at % 60 < 5 { 1.5 } else { 1.0 });
    let errors_after = |spoiled: std::ops::Range<usize>, factor: f64| {
        let mut rates = normal.clone();
        rates[spoiled].iter_mut().for_each(|rate| *rate *= factor);
        let forecasts = walk(&mut league(settings(Roster::Cheap)), &rates);
        [6 * DAY + 120..7 * DAY, 7 * DAY..8 * DAY].map(|day| error_over(&forecasts, &rates, day))
    };
    let usual = errors_after(0..0, 1.0);
    let (day, evening) = (5 * DAY..6 * DAY, 6 * DAY - 480..6 * DAY);
    for (spoiled, factor) in [(day.clone(), 5.0), (day, 0.1), (evening, f64::NAN)] {
        let errors = errors_after(spoiled, factor);
        let little = errors[0] < 1.3 * usual[0] && errors[1] < 1.15 * usual[1];
        assert!(little, "after ×{factor}: {errors:?} against {usual:?}");
    }
}
