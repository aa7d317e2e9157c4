//! Takes a league through a history, as if the rows came one by one.

use std::collections::VecDeque;

use cpu_time::ThreadTime;
use foresail_forecast::{JobId, League, LeagueSettings, Quantiles, Weights};
use serde::Serialize;

use super::args::Setting;
use super::rows::{Rows, rounded};
use crate::failure::Failure;

/// How long a training job takes in virtual time, as in a backtest.
const TRAINING_MINUTES: usize = 5;
const ROWS_A_REPORT: usize = 256;
/// The models work in single precision, so further figures are noise.
const FIGURES: u8 = 6;

/// In the history's own unit.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Band {
    pub p10: f64,
    pub p50: f64,
    pub p90: f64,
    pub p99: f64,
    pub p999: f64,
}

impl Band {
    pub fn of(quantiles: &Quantiles, scale: f64) -> Self {
        let [p10, p50, p90, p99, p999] =
            [0.1, 0.5, 0.9, 0.99, 0.999].map(|level| rounded(quantiles.at(level) * scale, FIGURES));
        Self { p10, p50, p90, p99, p999 }
    }
}

pub struct Walk {
    /// Having seen the last row.
    pub league: League,
    /// For each row, what was forecast when the row one horizon earlier was the last known.
    pub bands: Vec<Option<Band>>,
    /// CPU time in training jobs, and in all else.
    pub training_seconds: f64,
    pub update_seconds: f64,
}

impl Walk {
    /// The horizon is a whole number of rows. `progress` hears of the rows done since its last call.
    pub fn run<'a>(
        rows: &Rows,
        settings: LeagueSettings,
        parameters: impl IntoIterator<Item = &'a Setting>,
        progress: &dyn Fn(usize),
    ) -> Result<Self, Failure> {
        let mut bands = vec![None; settings.horizon / rows.minutes];
        let mut league = League::new(settings, rows.start).map_err(Failure::bad_input)?;
        for Setting { model, name, value } in parameters {
            league.set_parameter(model, name, *value).map_err(Failure::bad_input)?;
        }
        let (started, mut training_seconds) = (ThreadTime::now(), 0.0);
        let mut trained: VecDeque<(usize, JobId, Weights)> = VecDeque::new();
        for (row, &rate) in rows.rates.iter().enumerate() {
            for minute in row * rows.minutes..(row + 1) * rows.minutes {
                while let Some((_, id, weights)) = trained.pop_front_if(|(due, ..)| *due <= minute)
                {
                    league.trained(id, weights);
                }
                for job in league.observe(rate) {
                    let started = ThreadTime::now();
                    trained.push_back((minute + TRAINING_MINUTES, job.id, job.run()));
                    training_seconds += started.elapsed().as_secs_f64();
                }
            }
            bands.push(league.last_step().map(|quantiles| Band::of(&quantiles, rows.scale)));
            if (row + 1) % ROWS_A_REPORT == 0 {
                progress(ROWS_A_REPORT);
            }
        }
        bands.truncate(rows.rates.len());
        let update_seconds = started.elapsed().as_secs_f64() - training_seconds;
        Ok(Self { league, bands, training_seconds, update_seconds })
    }
}
