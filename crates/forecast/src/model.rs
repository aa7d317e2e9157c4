//! The one trait that every model implements.

use crate::{Evidence, History, Ladder};

/// A model of one service's load.
///
/// Each minute the league appends to the history and calls [`observe`](Self::observe). It may call
/// [`predict`](Self::predict) at any time, also with one more minute, still under way, at the end of
/// the history than `observe` has seen.
///
/// A model either forecasts a path from the history, and the league gives it quantiles from its past
/// errors, or it [reads the evidence](Self::reads_evidence) and gives quantiles of its own.
pub trait Forecaster: Send {
    fn name(&self) -> &'static str;

    /// Learns from the newest minute, which may be unknown. Must be cheap.
    fn observe(&mut self, _history: &History) {}

    /// Forecasts the `horizon` minutes after the newest, or nothing while it cannot.
    fn predict(&mut self, _history: &History, _horizon: usize) -> Option<Prediction> {
        None
    }

    /// Whether it is asked for [`error_quantiles`](Self::error_quantiles) instead of a path.
    fn reads_evidence(&self) -> bool {
        false
    }

    /// How far from the evidence's centre the outcome may lie, in its spreads.
    fn error_quantiles(&self, _evidence: &Evidence) -> Option<Ladder> {
        None
    }

    /// Learns how far from its centre the outcome did lie, in its spreads. Must be cheap.
    fn learn(&mut self, _evidence: &Evidence, _error: f32) {}

    /// Costly learning that is now due. Not asked again until its result has been installed.
    fn training(&mut self, _history: &History) -> Option<Box<dyn Training>> {
        None
    }

    /// Takes the result of its own training. Weights that do not fit are ignored.
    fn install(&mut self, _weights: Weights) {}

    fn parameters(&self) -> Vec<Parameter> {
        Vec::new()
    }

    /// Changes a parameter while the model runs.
    fn set_parameter(&mut self, name: &str, _value: f64) -> Result<(), BadParameter> {
        Err(BadParameter::Unknown { model: self.name(), name: name.to_owned() })
    }

    /// Bytes that it holds between calls.
    fn memory(&self) -> usize;
}

/// One model's view of the coming minutes, in rates a second. Index 0 is one minute ahead.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Prediction {
    pub centre: Vec<f64>,
    /// The standard deviation at each minute, from models that estimate one.
    pub spread: Option<Vec<f64>>,
}

/// Work that owns its data and its seed, so that it gives the same weights on any thread.
pub trait Training: Send {
    /// About how many multiplications it takes. Budgets count this, never seconds.
    fn work(&self) -> u64;

    fn run(self: Box<Self>) -> Weights;
}

/// What a training produced. Only the model that asked for it knows the layout.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Weights(pub Vec<f32>);

#[derive(Clone, Debug, PartialEq)]
pub struct Parameter {
    pub name: &'static str,
    pub value: f64,
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum BadParameter {
    #[error("no model named {0:?} is in the league")]
    NoModel(String),
    #[error("{model} has no parameter {name:?}")]
    Unknown { model: &'static str, name: String },
    #[error("{name} must be between {least} and {most}")]
    OutOfRange { name: &'static str, least: f64, most: f64 },
}
