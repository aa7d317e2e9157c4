//! The league as the engine drives it, on made-up traffic whose truth is known.

mod autoregression;
mod calibration;
mod models;
mod promises;
mod seasons;

use foresail_forecast::{Forecast, League, LeagueSettings, Roster};
use foresail_series::Time;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

const DAY: usize = 1440;
const HORIZON: usize = 3;

fn settings(roster: Roster) -> LeagueSettings {
    LeagueSettings { horizon: HORIZON, roster, ..LeagueSettings::default() }
}

fn only(names: &[&str]) -> LeagueSettings {
    settings(Roster::Only(names.iter().map(|&name| name.to_owned()).collect()))
}

/// Starts at midnight UTC.
fn league(settings: LeagueSettings) -> League {
    League::new(settings, Time::default()).unwrap()
}

/// Closes a minute, and runs any jobs at once.
fn minute(league: &mut League, rate: Option<f64>) -> Option<Forecast> {
    for job in league.observe(rate) {
        league.trained(job.id, job.run());
    }
    league.forecast(None)
}

/// The forecast after each minute. NaN is unknown.
fn walk(league: &mut League, rates: &[f64]) -> Vec<Option<Forecast>> {
    rates.iter().map(|&rate| minute(league, Some(rate))).collect()
}

/// `level` at each minute, times Gaussian noise of that share.
fn noisy(minutes: usize, share: f64, level: impl Fn(usize) -> f64) -> Vec<f64> {
    let mut random = random();
    let mut noise = || 1.0 + share * random.sample::<f64, _>(StandardNormal);
    (0..minutes).map(|minute| level(minute) * noise()).collect()
}

fn random() -> Xoshiro256PlusPlus {
    Xoshiro256PlusPlus::seed_from_u64(5)
}

/// From 100 at midnight to 500 at noon.
fn daily_wave(minute: usize) -> f64 {
    300.0 - 200.0 * (std::f64::consts::TAU * minute as f64 / DAY as f64).cos()
}

/// The last step's median, forecast after `minute`.
fn median_after(forecasts: &[Option<Forecast>], minute: usize) -> f64 {
    forecasts[minute].as_ref().unwrap().steps.last().unwrap().median()
}

/// The errors of the last step's median at `minutes`, as a share of the load.
fn error_over(
    forecasts: &[Option<Forecast>],
    rates: &[f64],
    minutes: std::ops::Range<usize>,
) -> f64 {
    let lead = forecasts.iter().flatten().next().unwrap().steps.len();
    let errors = minutes.clone().map(|at| (median_after(forecasts, at - lead) - rates[at]).abs());
    errors.sum::<f64>() / rates[minutes].iter().sum::<f64>()
}
