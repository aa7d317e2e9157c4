//! Load forecasters, their league and calibrated quantiles.
//!
//! Everything here works on whole minutes and on rates a second.

mod boosted;
mod classic;
mod cycles;
mod days;
mod dial;
mod errors;
mod evidence;
mod examples;
mod history;
mod htm;
mod ladder;
mod league;
mod linear;
mod model;
pub mod neural;
mod perceptron;
mod quantiles;
pub mod reinforcement;
mod roster;
mod shelf;
mod targets;
mod typical;

pub use classic::Autoregression;
pub use evidence::Evidence;
pub use history::History;
pub use htm::Htm;
pub use ladder::Ladder;
pub use league::{
    BadSettings, Combine, Forecast, JobId, League, LeagueSettings, MAX_HORIZON, Standing, TrainJob,
};
pub use model::{BadParameter, Forecaster, Parameter, Prediction, Training, Weights};
pub use quantiles::Quantiles;
pub use roster::{Roster, model_names};
