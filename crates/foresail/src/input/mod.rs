//! Where a command's history comes from: a file, Prometheus, or the built-in service.

mod file;
pub mod prometheus;
mod text;

use std::path::{Path, PathBuf};

use foresail_backtest::figures::count;
use foresail_backtest::{InputSummary, synthetic};
use foresail_series::{Calendar, spell_duration};
use foresail_source::{Input, Trace};

use self::file::FileArgs;
pub use self::file::{DecimalName, delimiter};
use self::prometheus::PrometheusArgs;
pub use self::text::{read_bytes, read_text};
use crate::args::CalendarArgs;
use crate::failure::Failure;
use crate::output;
use crate::progress::Progress;

const SYNTHETIC_DAYS: usize = 14;

#[derive(Debug, clap::Args)]
pub struct InputArgs {
    /// A CSV or TSV file, a monitoring export or an access log; - is standard input [default: a synthetic service]
    #[arg(value_name = "TRACE", conflicts_with = "prometheus", help_heading = "Arguments")]
    trace: Option<PathBuf>,

    #[command(flatten)]
    calendar: CalendarArgs,

    #[command(flatten)]
    file: FileArgs,

    #[command(flatten)]
    prometheus: PrometheusArgs,
}

impl InputArgs {
    pub fn path(&self) -> Option<&Path> {
        self.trace.as_deref()
    }

    pub fn is_synthetic(&self) -> bool {
        self.trace.is_none() && !self.prometheus.is_given()
    }

    pub fn calendar(&self) -> Result<Calendar, Failure> {
        self.calendar.calendar()
    }

    /// Reads the history, and passes the reader's warnings on to the user.
    pub fn read(&self, calendar: &Calendar) -> Result<Input, Failure> {
        let input = {
            let progress = Progress::new("reading");
            let report = |done, total| progress.count(done, total);
            match &self.trace {
                Some(path) => self.file.read(path, calendar, &report)?,
                None if self.prometheus.is_given() => {
                    self.prometheus.read(self.file.unit(), &report)?
                }
                None => built_in()?,
            }
        };
        input.warnings.iter().for_each(output::warn);
        Ok(input)
    }
}

fn built_in() -> Result<Input, Failure> {
    let series = synthetic::web_shop(SYNTHETIC_DAYS).map_err(Failure::failed)?;
    Ok(Input {
        origin: synthetic::DESCRIPTION.to_owned(),
        traces: vec![Trace { name: synthetic::NAME.to_owned(), series }],
        understood: Vec::new(),
        warnings: Vec::new(),
    })
}

/// How the input was understood, as topics and phrases. Of many services, it tells of the longest.
pub fn describe(input: &Input, calendar: &Calendar) -> Vec<(&'static str, String)> {
    let mut facts = vec![("source", input.origin.clone())];
    facts.extend(input.understood.iter().cloned());
    let Some(longest) = input.traces.iter().max_by_key(|trace| trace.series.len()) else {
        return facts;
    };
    let summary = InputSummary::of(&longest.series);
    let (step, unit) = (spell_duration(summary.step_seconds), summary.unit.describe());
    facts.push(("values", format!("{}, one each {step}, as {unit}", count(summary.points as f64))));
    if !longest.series.is_empty() {
        let (length, start) =
            (spell_duration(summary.end - summary.start), calendar.spell(summary.start));
        facts.push(("period", format!("{length} from {start}, zone {}", calendar.name())));
        facts.push(("gaps", summary.describe_gaps()));
    }
    facts
}
