//! How right each model was on a walk through the history, and what it cost.

use foresail_forecast::Standing;
use serde::Serialize;

use super::rows::Rows;
use super::walk::{Band, Walk};

#[derive(Serialize)]
pub struct Evaluation {
    pub warm_up_seconds: i64,
    /// The league first, unless it is one model.
    pub models: Vec<Line>,
}

#[derive(Serialize)]
pub struct Line {
    pub name: &'static str,
    #[serde(flatten)]
    pub scores: Scores,
    pub training_seconds: f64,
    /// To take in one minute and forecast from it.
    pub update_microseconds: f64,
    pub memory_bytes: usize,
    /// Of the league's minutes. Nothing for a model that is not in it.
    pub lead_share: Option<f64>,
}

impl Line {
    pub fn of(
        name: &'static str,
        rows: &Rows,
        walk: &Walk,
        first: usize,
        league: &[Standing],
    ) -> Self {
        let led: u64 = league.iter().map(|standing| standing.minutes_led).sum();
        let standing = league.iter().find(|standing| standing.name == name);
        let minutes = (rows.rates.len() * rows.minutes).max(1);
        Self {
            name,
            scores: Scores::of(rows.values(), &walk.bands, first),
            training_seconds: walk.training_seconds,
            update_microseconds: 1e6 * walk.update_seconds / minutes as f64,
            memory_bytes: walk.league.memory(),
            lead_share: standing
                .and_then(|standing| ratio(standing.minutes_led as f64, led as f64)),
        }
    }
}

/// The point forecast is the median. A figure that would divide by zero is left out.
#[derive(Debug, PartialEq, Serialize)]
pub struct Scores {
    /// Rows with both a value and a forecast.
    pub scored: usize,
    /// In standard deviations of the whole history.
    pub z_rmse: Option<f64>,
    pub r2: Option<f64>,
    /// One less the absolute errors over the load.
    pub accuracy: Option<f64>,
    pub within_10_percent: Option<f64>,
    /// The mean of p50's, p90's and p99's, over the mean load.
    pub quantile_loss: Option<f64>,
    pub p90_coverage: Option<f64>,
    pub p99_coverage: Option<f64>,
}

impl Scores {
    fn of(
        values: impl Iterator<Item = Option<f64>> + Clone,
        bands: &[Option<Band>],
        first: usize,
    ) -> Self {
        let pairs =
            values.clone().zip(bands).skip(first).filter_map(|(value, band)| value.zip(*band));
        let scored = pairs.clone().count();
        let sum =
            |of: fn(f64, Band) -> f64| pairs.clone().map(|(y, band)| of(y, band)).sum::<f64>();
        let mean = |of| ratio(sum(of), scored as f64);
        let (load, squared_error) = (sum(|y, _| y), mean(|y, band| (y - band.p50).powi(2)));
        let unexplained = |variance: Option<f64>| ratio(squared_error?, variance?);
        Self {
            scored,
            z_rmse: unexplained(variance(values.flatten())).map(f64::sqrt),
            r2: unexplained(variance(pairs.clone().map(|(y, _)| y))).map(|share| 1.0 - share),
            accuracy: ratio(sum(|y, band| (y - band.p50).abs()), load).map(|share| 1.0 - share),
            within_10_percent: mean(|y, band| f64::from((y - band.p50).abs() <= 0.1 * y)),
            quantile_loss: ratio(sum(quantile_loss), load),
            p90_coverage: mean(|y, band| f64::from(y <= band.p90)),
            p99_coverage: mean(|y, band| f64::from(y <= band.p99)),
        }
    }
}

fn quantile_loss(actual: f64, band: Band) -> f64 {
    let loss =
        |level: f64, forecast: f64| (level - f64::from(actual < forecast)) * (actual - forecast);
    (loss(0.5, band.p50) + loss(0.9, band.p90) + loss(0.99, band.p99)) / 3.0
}

fn variance(values: impl Iterator<Item = f64> + Clone) -> Option<f64> {
    // Measured from the first, so that equal values have a variance of exactly zero.
    let (first, count) = (values.clone().next()?, values.clone().count() as f64);
    let mean = values.clone().map(|value| value - first).sum::<f64>() / count;
    Some(values.map(|value| (value - first - mean).powi(2)).sum::<f64>() / count)
}

fn ratio(part: f64, whole: f64) -> Option<f64> {
    (whole > 0.0).then(|| part / whole)
}
