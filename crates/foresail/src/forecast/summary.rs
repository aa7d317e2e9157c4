//! What the command found, as `--json` prints it.

use std::collections::BTreeMap;

use foresail_backtest::InputSummary;
use foresail_forecast::{Forecast, League, LeagueSettings, Quantiles, Standing};
use foresail_series::{MINUTE, Time, spell_duration};
use foresail_source::Trace;
use serde::Serialize;

use super::evaluation::Evaluation;
use super::rows::Rows;
use super::walk::Band;

#[derive(Serialize)]
pub struct Summary<'a> {
    pub name: &'a str,
    pub input: InputSummary,
    pub horizon_seconds: i64,
    /// Why the forecast is empty, if it is.
    pub no_forecast: Option<String>,
    pub forecast: Vec<Step>,
    pub peak: Option<Peak>,
    leader: Option<&'static str>,
    /// Besides the hour, the day and the week.
    periods_minutes: Vec<usize>,
    models: Vec<Model>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub evaluation: Option<Evaluation>,
}

#[derive(Serialize)]
pub struct Step {
    pub timestamp: Time,
    #[serde(flatten)]
    pub band: Band,
}

#[derive(Serialize)]
pub struct Peak {
    pub within_seconds: i64,
    #[serde(flatten)]
    pub band: Band,
}

#[derive(Serialize)]
struct Model {
    name: &'static str,
    retired: bool,
    relative_difference: Option<f64>,
    relative_loss: Option<f64>,
    parameters: BTreeMap<&'static str, f64>,
}

impl From<Standing> for Model {
    fn from(standing: Standing) -> Self {
        let Standing { name, retired, relative_difference, relative_loss, parameters, .. } =
            standing;
        let parameters = parameters.iter().map(|each| (each.name, each.value)).collect();
        Self { name, retired, relative_difference, relative_loss, parameters }
    }
}

impl<'a> Summary<'a> {
    /// `league` has seen all the `rows` of `trace`.
    pub fn new(
        trace: &'a Trace,
        rows: &Rows,
        settings: &LeagueSettings,
        league: &mut League,
    ) -> Self {
        let forecast = league.forecast(None);
        let steps = forecast.iter().flat_map(|forecast| forecast.steps.chunks_exact(rows.minutes));
        let steps = steps.zip(rows.rates.len()..).map(|(minutes, row)| Step {
            timestamp: rows.time_of(row),
            band: Band::of(&minutes[rows.minutes - 1], rows.scale),
        });
        Self {
            name: &trace.name,
            input: InputSummary::of(&trace.series),
            horizon_seconds: settings.horizon as i64 * MINUTE,
            no_forecast: forecast.is_none().then(|| why_not(rows, league)),
            forecast: steps.collect(),
            peak: forecast.as_ref().map(|forecast| Peak {
                within_seconds: settings.peak_minutes as i64 * MINUTE,
                band: Band::of(&peak(forecast, settings.peak_minutes, rows), rows.scale),
            }),
            leader: forecast.as_ref().map(|forecast| forecast.leader),
            periods_minutes: league.periods(),
            models: league.standings().into_iter().map(Model::from).collect(),
            evaluation: None,
        }
    }

    /// How the forecast was made, as topics and phrases.
    pub fn describe(&self, rows: &Rows) -> Vec<(&'static str, String)> {
        let names = |retired: bool| -> Vec<_> {
            let models = self.models.iter().filter(|model| model.retired == retired);
            models.map(|model| model.name).collect()
        };
        let periods =
            self.periods_minutes.iter().map(|&period| spell_duration(period as i64 * MINUTE));
        let mut facts = Vec::new();
        if rows.step() != self.input.step_seconds {
            facts.push(("averaged", format!("over each {}", spell_duration(rows.step()))));
        }
        facts.extend([
            ("models", names(false).join(", ")),
            ("retired", names(true).join(", ")),
            ("leader", self.leader.unwrap_or_default().to_owned()),
            ("cycles", periods.collect::<Vec<_>>().join(", ")),
        ]);
        facts.retain(|(_, phrase)| !phrase.is_empty());
        facts
    }
}

/// The peak of one row is that row.
fn peak(forecast: &Forecast, minutes: usize, rows: &Rows) -> Quantiles {
    if minutes > rows.minutes { forecast.peak } else { forecast.steps[minutes - 1] }
}

fn why_not(rows: &Rows, league: &League) -> String {
    let spell = |minutes: usize| spell_duration(minutes as i64 * MINUTE);
    let unknown = rows.rates.iter().rev().take_while(|rate| rate.is_none()).count();
    match (league.minutes_until_ready(), unknown) {
        (0, 0) => "Still learning: the chosen models need a longer history.".to_owned(),
        (0, _) => format!(
            "No forecast: the last {} of the history are unknown.",
            spell(unknown * rows.minutes)
        ),
        (minutes, _) => {
            format!("Still learning: the first forecast needs {} more of history.", spell(minutes))
        }
    }
}
