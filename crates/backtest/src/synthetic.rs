//! A made-up web shop, so that the backtest can be tried with no data.

use std::f64::consts::TAU;

use foresail_series::{Calendar, DAY, MINUTE, Series, SeriesError, Time, Unit};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

pub const NAME: &str = "synthetic web shop";
pub const DESCRIPTION: &str = "built in and synthetic: daily and weekly cycles, a mailing at 10:00 on weekdays, a job every \
                               hour, noise, and surges that nothing announces";
/// Requests a second that one of its pods serves.
pub const POD_CAPACITY: f64 = 50.0;

/// Monday 1 January 2024.
const START: Time = Time::from_unix(1_704_067_200);
const MEAN_RATE: f64 = 800.0;
const MINUTES_BETWEEN_SURGES: f64 = 3.0 * 1440.0;

/// Requests in each minute. A longer history begins with the shorter one.
pub fn web_shop(days: usize) -> Result<Series, SeriesError> {
    let minutes = days.saturating_mul((DAY / MINUTE) as usize);
    Series::check_size(MINUTE, minutes)?;
    let (calendar, mut random) = (Calendar::default(), Xoshiro256PlusPlus::seed_from_u64(1));
    let (mut drift, mut surge, mut surge_goal) = (0.0, 0.0, 0.0);
    let counts = (0..minutes as i64).map(|minute| {
        let local = calendar.local(START + minute * MINUTE);
        let (hour, weekend) = (local.minute_of_day as f64 / 60.0, local.weekday >= 5);
        let daily = 1.0 - 0.55 * (TAU * (hour - 3.0) / 24.0).cos()
            + 0.12 * (TAU * (hour - 8.0) / 12.0).cos();
        let mailing = if weekend || hour < 10.0 { 0.0 } else { 0.7 * (-(hour - 10.0) / 0.4).exp() };
        let hourly_job = if local.minute_of_day % 60 < 4 { 0.3 } else { 0.0 };
        drift = 0.995 * drift + 0.006 * random.sample::<f64, _>(StandardNormal);
        surge_goal = if random.random_bool(1.0 / MINUTES_BETWEEN_SURGES) {
            random.random_range(0.4..1.0)
        } else {
            0.96 * surge_goal
        };
        surge += 0.2 * (surge_goal - surge);
        let people =
            daily * if weekend { 0.75 } else { 1.0 } * (1.0 + mailing + surge) * f64::exp(drift);
        let noise = 1.0 + 0.02 * random.sample::<f64, _>(StandardNormal);
        (MEAN_RATE * MINUTE as f64 * (people + hourly_job) * noise).round()
    });
    Series::new(START, MINUTE, Unit::Count, counts.collect())
}
