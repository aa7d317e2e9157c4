//! Load forecasters, their league and calibrated quantiles.
//!
//! Everything here works on whole minutes and on rates a second.

mod classic;
mod history;
mod league;
mod linear;
mod model;
mod quantiles;
mod roster;

pub use history::History;
pub use league::{
    BadSettings, Combine, Forecast, JobId, League, LeagueSettings, MAX_HORIZON, Standing, TrainJob,
};
pub use model::{BadParameter, Forecaster, Parameter, Prediction, Training, Weights};
pub use quantiles::Quantiles;
pub use roster::{Roster, model_names};
