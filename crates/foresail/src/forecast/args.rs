use std::path::PathBuf;

use foresail_forecast::{Combine, MAX_HORIZON, Roster, model_names};
use foresail_series::MINUTE;

use crate::args::{duration, roster};
use crate::input::InputArgs;

const MODELS: &str = "The models";
const RESULT: &str = "The result";

#[derive(Debug, clap::Args)]
pub struct ForecastArgs {
    /// How far ahead, up to 24h
    #[arg(long, value_name = "DURATION", default_value = "30m", value_parser = lead)]
    pub horizon: i64,

    /// Also forecast the highest minute of this coming stretch, such as a pod's start-up time
    #[arg(long, value_name = "DURATION", default_value = "3m", value_parser = lead)]
    pub peak: i64,

    #[arg(long, value_name = "NAME", default_value = "full", value_parser = roster, help_heading = MODELS)]
    #[arg(help = format!("light, cheap, full, or names with commas: {}", model_names().join(", ")))]
    pub model: Roster,

    /// Let the model that was best in the last five minutes speak alone, as HPA+ does, instead of blending
    #[arg(long, help_heading = MODELS)]
    leader: bool,

    /// A model's parameter, such as ar.order=32; --json lists them all (repeatable)
    #[arg(long = "set", value_name = "MODEL.NAME=VALUE", value_parser = setting, help_heading = MODELS)]
    pub settings: Vec<Setting>,

    /// For the models that draw random numbers
    #[arg(long, value_name = "N", default_value_t = 0, help_heading = MODELS)]
    pub seed: u64,

    /// Walk every model through the history, and compare their errors and their cost
    #[arg(long, help_heading = RESULT)]
    pub evaluate: bool,

    /// How much of the history is not scored [default: a quarter, and at most 3d]
    #[arg(long, value_name = "DURATION", value_parser = duration, requires = "evaluate", help_heading = RESULT)]
    pub warm_up: Option<i64>,

    /// Write each value of the history beside what was forecast for it one horizon earlier
    #[arg(long, value_name = "FILE.csv", help_heading = RESULT)]
    pub predictions: Option<PathBuf>,

    /// Draw the forecast and its band as one offline HTML page
    #[arg(long, visible_alias = "report", value_name = "FILE.html", help_heading = RESULT)]
    pub plot: Option<PathBuf>,

    /// Print JSON in place of the tables
    #[arg(long, help_heading = RESULT)]
    pub json: bool,

    #[command(flatten)]
    pub input: InputArgs,
}

impl ForecastArgs {
    pub fn combine(&self) -> Combine {
        if self.leader { Combine::Leader } else { Combine::Blend }
    }
}

#[derive(Clone, Debug)]
pub struct Setting {
    pub model: String,
    pub name: String,
    pub value: f64,
}

fn setting(text: &str) -> Result<Setting, &'static str> {
    let parts = || {
        let (path, value) = text.split_once('=')?;
        let (model, name) = path.split_once('.')?;
        Some(Setting { model: model.to_owned(), name: name.to_owned(), value: value.parse().ok()? })
    };
    parts().ok_or("write MODEL.NAME=NUMBER, such as ar.order=32")
}

fn lead(text: &str) -> Result<i64, String> {
    let seconds = duration(text)?;
    let within = (MINUTE..=MAX_HORIZON as i64 * MINUTE).contains(&seconds);
    within.then_some(seconds).ok_or_else(|| "it must be between 1m and 24h".to_owned())
}
