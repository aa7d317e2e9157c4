//! Reads a service's past, and says how it was understood.

use foresail_series::{DAY, MINUTE, Series, Time, Unit, spell_duration};

use super::feed::read_samples;
use super::promql::Outline;
use super::samples::Grid;
use super::secret::one_line;
use super::{Client, Error, Feed, Preset, Reading, Samples, Workload, diagnosis, scrape};
use crate::{Input, Trace};

/// Data that stops sooner than this before the end is merely on its way.
const INGEST_DELAY: i64 = 5 * MINUTE;

#[derive(Clone, Debug, PartialEq)]
pub enum Query {
    Custom(String),
    /// With no `window`, in seconds, one is chosen to suit the scrape interval.
    Ready {
        preset: Preset,
        workload: Workload,
        window: Option<i64>,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub struct HistoryRequest {
    pub query: Query,
    pub end: Time,
    /// Seconds before `end`. What the server no longer has is trimmed away.
    pub span: i64,
    /// With none, one is chosen to suit the scrape interval.
    pub step: Option<i64>,
    /// With none, it is cores for a CPU metric and requests a second for any other.
    pub unit: Option<Unit>,
}

impl HistoryRequest {
    /// Two weekly cycles.
    pub const USUAL_SPAN: i64 = 14 * DAY;

    pub fn new(query: Query, end: Time) -> Self {
        Self { query, end, span: Self::USUAL_SPAN, step: None, unit: None }
    }

    fn grid(&self, step: i64) -> Result<Grid, Error> {
        if self.span < 1 {
            return Err(Error::Setup("the history must be longer than 0 s".into()));
        }
        let end = self.end.max(Time::default()).floor_to(step);
        Grid::between(end - self.span, end, step)
    }

    fn promql(&self, scrape_interval: Option<i64>) -> Result<String, Error> {
        match &self.query {
            Query::Custom(query) => Ok(query.clone()),
            Query::Ready { preset, workload, window } => {
                preset.query(workload, window.unwrap_or(scrape::window_for(scrape_interval)))
            }
        }
    }
}

#[derive(Clone, Debug)]
pub struct History {
    /// It has exactly one trace, whose first and last steps are known.
    pub input: Input,
    /// Goes on from the step after the trace's last.
    pub feed: Feed,
}

/// `progress` is told how many points have been read, and how many there are.
pub async fn read_history(
    client: &Client,
    request: &HistoryRequest,
    progress: impl Fn(u64, u64),
) -> Result<History, Error> {
    let draft = request.promql(None)?;
    let draft = Outline::of(&draft);
    diagnosis::check_text(&draft)?;
    let selectors: Vec<_> = draft.selectors.iter().take(4).map(|selector| selector.text).collect();
    let rough_grid = request.grid(request.step.unwrap_or(MINUTE))?;
    let interval = scrape::interval(client, &selectors, rough_grid).await?;

    let query = request.promql(interval)?;
    let outline = Outline::of(&query);
    let step = request.step.unwrap_or(scrape::step_for(interval, outline.window()));
    let grid = request.grid(step)?;
    let report = |covered| progress(covered as u64, grid.len as u64);
    let samples = read_samples(client, &query, grid, report).await?;

    let is_whole = |reading: &Reading| reading.whole().is_some();
    let readings = &samples.readings;
    let Some((first, last)) =
        readings.iter().position(is_whole).zip(readings.iter().rposition(is_whole))
    else {
        return Err(diagnosis::nothing_usable(client, &outline, &samples, interval).await);
    };
    diagnosis::check_not_counter(&outline, &samples)?;
    let values = readings[first..=last].iter().map(|r| r.whole().unwrap_or(f64::NAN)).collect();
    let unit = request.unit.unwrap_or_else(|| unit_of(&outline));
    let series = Series::new(grid.time_of(first), step, unit, values)?;

    let mut warnings = data_warnings(&samples, &series);
    warnings.extend(window_warning(&outline, interval, step));
    if client.transport.sends_credentials_in_clear() {
        warnings.push("the credentials were sent unencrypted; use an https:// URL".to_owned());
    }
    let name = match &request.query {
        Query::Ready { workload, .. } => one_line(&workload.name),
        Query::Custom(_) => outline.shown(),
    };
    let feed = Feed::new(query.as_str(), step, series.end());
    let input = Input {
        origin: format!("{} at {}", outline.shown(), client.server()),
        understood: understood(&outline, interval, grid, &series),
        traces: vec![Trace { name, series }],
        warnings,
    };
    Ok(History { input, feed })
}

fn unit_of(outline: &Outline) -> Unit {
    let is_cpu = |name: &str| name.contains("cpu_usage_seconds") || name.contains("cpu_seconds");
    let first = outline.selectors.first();
    if first.is_some_and(|selector| is_cpu(selector.metric)) {
        Unit::Cores
    } else {
        Unit::PerSecond
    }
}

fn understood(
    outline: &Outline,
    interval: Option<i64>,
    asked: Grid,
    series: &Series,
) -> Vec<(&'static str, String)> {
    let mut understood = Vec::new();
    if series.start() > asked.start {
        let wanted = spell_duration(asked.last() - asked.start);
        let from = series.start();
        understood.push(("history", format!("asked for {wanted}; the data begins at {from}")));
    }
    if let Some(interval) = interval {
        understood.push(("scrapes", format!("about every {}", spell_duration(interval))));
    }
    if let Some(window) = outline.averaging_window() {
        let window = spell_duration(window);
        let phrase =
            format!("each point averages {window}, so shorter bursts look lower than they were");
        understood.push(("smoothing", phrase));
    }
    understood
}

fn data_warnings(samples: &Samples, series: &Series) -> Vec<String> {
    let mut warnings = Vec::new();
    if !samples.doubts.is_empty() {
        let partial = samples.count(|reading| matches!(reading, Reading::Partial(_)));
        warnings.push(format!(
            "the server called some answers incomplete, so their points ({partial}) are unknown: {}",
            samples.doubts.join("; ")
        ));
    }
    let unusable = samples.count(|reading| *reading == Reading::Unusable);
    if unusable > 0 {
        warnings.push(format!(
            "values that are NaN, infinite, negative or absurdly large ({unusable}) are unknown"
        ));
    }
    let silence = samples.grid.last() - series.end();
    if silence > INGEST_DELAY {
        let (at, early) = (series.end(), spell_duration(silence + series.step()));
        warnings.push(format!("the data stops at {at}, {early} before the end that was asked for"));
    }
    warnings
}

fn window_warning(outline: &Outline, interval: Option<i64>, step: i64) -> Option<String> {
    let window = outline.window()?;
    let spelled = spell_duration(window);
    if outline.calls("irate") {
        Some("irate() sees only the last two scrapes before each point; rate() sees all".to_owned())
    } else if let Some(interval) = interval.filter(|interval| window < 2 * interval) {
        let interval = spell_duration(interval);
        Some(format!(
            "a window of {spelled} often lacks two scrapes {interval} apart, leaving gaps"
        ))
    } else if step > window {
        Some(format!(
            "the step is longer than the window of {spelled}, so some traffic is not seen"
        ))
    } else if window >= 5 * MINUTE && window > scrape::window_for(interval) {
        let enough = spell_duration(scrape::window_for(interval));
        Some(format!(
            "a window of {spelled} hides bursts and flatters every policy; {enough} would do"
        ))
    } else {
        None
    }
}
