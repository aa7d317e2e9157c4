//! Each model finds what it was made to find.

use foresail_forecast::neural::{Lstm, Seq2seq};
use foresail_forecast::{Autoregression, Htm};
use rand::RngExt;
use rand_distr::StandardNormal;

use super::{DAY, Run, random};

#[test]
fn the_networks_see_a_spike_coming_that_is_further_off_than_they_look_back() {
    for mut run in [Run::new(Lstm::new(1), 30), Run::new(Seq2seq::new(1), 30)] {
        let mut random = random(1);
        let level = |minute: usize| if minute % 60 < 5 { 200.0 } else { 100.0 };
        // The last minute is 00:39, so the spike is 21 to 25 minutes ahead.
        let rates = (0..3 * DAY + 40).map(|minute| level(minute) + random.random_range(-8.0..8.0));
        let centre = run.minutes(rates).unwrap().centre;
        let name = run.model.name();
        assert!(centre[21..24].iter().all(|&rate| rate > 150.0), "{name}: {centre:?}");
        assert!(centre[..15].iter().all(|&rate| rate < 120.0), "{name}: {centre:?}");
    }
}

#[test]
fn the_spread_follows_a_variance_that_changes_with_the_hour() {
    let deviation =
        |minute: usize| if (9..17).contains(&(minute % DAY / 60)) { 80.0 } else { 20.0 };
    let (mut run, mut random) = (Run::new(Seq2seq::new(1), 30), random(1));
    let mut spreads = Vec::new();
    for minute in 0..7 * DAY {
        let rate = 1000.0 + deviation(minute) * random.sample::<f64, _>(StandardNormal);
        spreads.push(run.minute(Some(rate)).map(|forecast| forecast.spread.unwrap()));
    }
    for (hour, spreads) in spreads[6 * DAY..].chunks(60).enumerate() {
        let spread = spreads.iter().flatten().map(|spread| spread[0]).sum::<f64>() / 60.0;
        let ratio = spread / deviation(60 * hour);
        assert!((0.65..1.6).contains(&ratio), "at {hour}:00 the spread is {spread}");
    }
    // The minutes that it reads are as calm at 08:50 as at 05:50. Only the clock can warn it.
    let half_an_hour_after = |minute: usize| spreads[6 * DAY + minute].as_ref().unwrap()[29];
    let (early, late) = (half_an_hour_after(5 * 60 + 50), half_an_hour_after(8 * 60 + 50));
    assert!(late > 1.5 * early, "{early} and {late}");
}

/// Words of two random cues, a shared middle, and an ending that is high if the cues were alike.
/// No weighted sum of past minutes can tell the ending. Returns the rates and where words end.
fn words(count: usize) -> (Vec<f64>, Vec<usize>) {
    let (mut random, mut rates, mut endings) = (random(1), Vec::new(), Vec::new());
    for _ in 0..count {
        let (first, second) = (random.random_bool(0.5), random.random_bool(0.5));
        let pick =
            |high: bool, low_rate: f64, high_rate: f64| if high { high_rate } else { low_rate };
        rates.extend([pick(first, 10.0, 25.0), pick(second, 60.0, 150.0), 4.0]);
        endings.push(rates.len());
        rates.extend([pick(first == second, 100.0, 300.0), 0.0, 0.0]);
    }
    (rates, endings)
}

#[test]
fn htm_learns_a_higher_order_sequence_that_ar_cannot() {
    let (rates, endings) = words(1500);
    let share_right = |mut run: Run| {
        let forecasts: Vec<_> = rates.iter().map(|&rate| run.minute(Some(rate))).collect();
        let right = |&&end: &&usize| {
            (forecasts[end - 1].as_ref().unwrap().centre[0] > 190.0) == (rates[end] > 200.0)
        };
        endings[1200..].iter().filter(right).count() as f64 / 300.0
    };
    let htm = |cells: f64| {
        let mut run = Run::new(Htm::new(1), 1);
        run.model.set_parameter("cells-per-column", cells).unwrap();
        run
    };
    // With one cell in a column it has no context, so the credit is the temporal memory's.
    let shares = [htm(16.0), htm(1.0), Run::new(Autoregression::default(), 1)].map(share_right);
    assert!(shares[0] > 0.8 && shares[1] < 0.6 && shares[2] < 0.6, "{shares:?}");
}
