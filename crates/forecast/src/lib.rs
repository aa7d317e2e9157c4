//! Load forecasters, their league and calibrated quantiles.
//!
//! Everything here works on whole minutes and on rates a second.

mod history;
mod model;
mod quantiles;

pub use history::History;
pub use model::{BadParameter, Forecaster, Parameter, Prediction, Training, Weights};
pub use quantiles::Quantiles;
