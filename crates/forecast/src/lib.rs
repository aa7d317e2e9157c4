//! Load forecasters, their league and calibrated quantiles.
//!
//! Everything here works on whole minutes and on rates a second.

mod classic;
mod cycles;
mod days;
mod errors;
mod evidence;
mod history;
mod ladder;
mod league;
mod linear;
mod model;
mod quantiles;
mod roster;
mod targets;

pub use classic::Autoregression;
pub use evidence::Evidence;
pub use history::History;
pub use ladder::Ladder;
pub use league::{
    BadSettings, Combine, Forecast, JobId, League, LeagueSettings, MAX_HORIZON, Standing, TrainJob,
};
pub use model::{BadParameter, Forecaster, Parameter, Prediction, Training, Weights};
pub use quantiles::Quantiles;
pub use roster::{Roster, model_names};
