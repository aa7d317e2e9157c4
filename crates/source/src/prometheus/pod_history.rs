//! A workload's load beside what its mean pod used, for a profile.

use foresail_series::{MINUTE, Time};

use super::promql::{Outline, quote, spell_window};
use super::reply::Labels;
use super::samples::Grid;
use super::{Client, Error, HistoryRequest, Reading, Workload, feed, read_history};

const CPU: &str = "container_cpu_usage_seconds_total";
const HISTOGRAMS: &str =
    ".*(request|response|rq|http|grpc).*(duration|latency|time|seconds).*_bucket";
/// A history of fewer minutes is read again in finer steps.
const SHORT: usize = 120;
const FINE_STEP: i64 = 15;
/// cAdvisor's samples can be 15 s old when they are scraped.
const SHORTEST_SILENCE: i64 = 30;

pub struct PodRequest {
    /// Of the load.
    pub history: HistoryRequest,
    pub workload: Workload,
    /// With none, it is the one that uses most CPU.
    pub container: Option<String>,
    /// Seconds from a container's start in which it is left out.
    pub warm_up: i64,
    /// The selector of a latency histogram's buckets. With none, one is sought beside the load.
    pub histogram: Option<String>,
    pub percentile: f64,
}

#[derive(Debug)]
pub struct PodHistory {
    pub points: Vec<PodPoint>,
    pub cpu_request: Option<f64>,
    pub cpu_limit: Option<f64>,
    pub memory_limit: Option<f64>,
    /// Topics and phrases.
    pub understood: Vec<(&'static str, String)>,
    pub warnings: Vec<String>,
}

/// The mean pod at one time.
#[derive(Clone, Copy, Debug)]
pub struct PodPoint {
    pub at: Time,
    pub load: f64,
    pub cores: f64,
    pub bytes: Option<f64>,
    pub latency_seconds: Option<f64>,
}

struct Reader<'a> {
    client: &'a Client,
    grid: Grid,
}

pub async fn read_pod_history(client: &Client, request: &PodRequest) -> Result<PodHistory, Error> {
    let history = read_history(client, &request.history, |_, _| {}).await?;
    let (query, series) = (history.feed.query(), &history.input.traces[0].series);
    let is_short = series.end() - series.start() < SHORT as i64 * MINUTE;
    let step = request.history.step.unwrap_or(if is_short { FINE_STEP } else { series.step() });
    let grid = Grid::between(series.start(), series.end() - series.step(), step)?;
    let reader = Reader { client, grid };
    let outline = Outline::of(query);
    // The load's own window, so that both sides of a regression lag alike.
    let seconds = outline.window().unwrap_or(2 * MINUTE);
    let window = spell_window(seconds);

    let pods = request.workload.containers()?;
    let container = match &request.container {
        Some(container) => container.clone(),
        None => reader.busiest_container(&pods, &window).await?,
    };
    let matchers = format!("{pods},container={}", quote(&container));
    let cpu = format!("rate({CPU}{{{matchers}}}[{window}])");
    // The rate is there from the second scrape, so this looks back from the start of its window.
    let age = spell_window(request.warm_up + seconds);
    let was_there = format!("{CPU}{{{matchers}}} offset {age}");
    // cAdvisor's series of a deleted pod linger for five minutes, and would take a share of the load.
    let silence = (seconds / 2).max(SHORTEST_SILENCE);
    let live = format!("(time() - timestamp({CPU}{{{matchers}}}) < {silence})");
    let settled =
        |metric: &str| format!("avg(max by (pod) ({metric} and on (pod, id) {was_there}))");
    let loads = reader.values(query).await?;
    let counts = reader.values(&format!("count(count by (pod) ({live}))")).await?;
    let cores = reader.values(&settled(&format!("{cpu} and {live}"))).await?;
    let memory =
        format!("avg_over_time(container_memory_working_set_bytes{{{matchers}}}[{window}])");
    let bytes = reader.values(&settled(&format!("{memory} and {live}"))).await?;

    let mut understood = vec![("load", history.input.origin.clone())];
    understood.push(("pods", format!("the container {container}, once it is past its warm-up")));
    let histogram = match &request.histogram {
        Some(selector) => Some(selector.clone()),
        None => reader.histogram_beside(&outline).await?,
    };
    let mut latencies = Vec::new();
    if let Some(selector) = histogram {
        let level = request.percentile / 100.0;
        let query =
            format!("histogram_quantile({level}, sum by (le) (rate({selector}[{window}])))");
        let name = selector.split('{').next().unwrap_or_default();
        let is_milli = ["milliseconds", "_ms_", "_rq_time_"].iter().any(|unit| name.contains(unit));
        let in_seconds = |value: Option<f64>| Some(value? / if is_milli { 1e3 } else { 1.0 });
        latencies = reader.values(&query).await?.into_iter().map(in_seconds).collect();
        if latencies.iter().all(Option::is_none) && request.histogram.is_some() {
            return Err(Error::Setup(format!(
                "the histogram {name} has no buckets in this period"
            )));
        }
        understood.push(("latency", format!("p{} of {name}", request.percentile)));
    }

    let point = |index: usize| {
        Some(PodPoint {
            at: grid.time_of(index),
            load: loads[index]? / counts[index]?,
            cores: cores[index]?,
            bytes: bytes[index],
            latency_seconds: latencies.get(index).copied().flatten(),
        })
    };
    let given = |kind: &str, resource: &str| {
        format!("kube_pod_container_resource_{kind}{{{matchers},resource=\"{resource}\"}}")
    };
    let spec = |name: &str| format!("container_spec_{name}{{{matchers}}}");
    // A container with no request has two shares.
    let shares = format!("({} > 2) / 1024", spec("cpu_shares"));
    let quota = format!("{} / {}", spec("cpu_quota"), spec("cpu_period"));
    Ok(PodHistory {
        points: (0..grid.len).filter_map(point).collect(),
        cpu_request: reader.latest(&given("requests", "cpu"), &shares).await?,
        cpu_limit: reader.latest(&given("limits", "cpu"), &quota).await?,
        memory_limit: reader
            .latest(&given("limits", "memory"), &spec("memory_limit_bytes"))
            .await?,
        understood,
        warnings: history.input.warnings,
    })
}

impl Reader<'_> {
    async fn values(&self, query: &str) -> Result<Vec<Option<f64>>, Error> {
        let samples = feed::read_samples(self.client, query, self.grid, |_| {}).await?;
        Ok(samples.readings.into_iter().map(Reading::whole).collect())
    }

    /// From kube-state-metrics, or else from cAdvisor, at the end of the history.
    async fn latest(&self, declared: &str, enforced: &str) -> Result<Option<f64>, Error> {
        let end = Self { grid: Grid { start: self.grid.last(), len: 1, ..self.grid }, ..*self };
        let query = format!("min({declared}) > 0 or min({enforced}) > 0");
        Ok(end.values(&query).await?.pop().flatten())
    }

    /// Each series of the query, with the sum of its values at a few times.
    async fn survey(&self, query: &str) -> Result<Vec<(Labels, f64)>, Error> {
        let mut sums = std::collections::BTreeMap::new();
        let read = self.client.each_chunk(query, self.grid.thinned(), |matrix, _| {
            for row in matrix.rows {
                let sum: f64 = row.points().map(|(_, value)| value).filter(|v| v.is_finite()).sum();
                *sums.entry(row.labels).or_insert(0.0) += sum;
            }
            Ok(())
        });
        read.await?;
        Ok(sums.into_iter().collect())
    }

    async fn busiest_container(&self, pods: &str, window: &str) -> Result<String, Error> {
        let query = format!("sum by (container) (rate({CPU}{{{pods}}}[{window}]))");
        let busiest = self.survey(&query).await?.into_iter().max_by(|a, b| a.1.total_cmp(&b.1));
        busiest.and_then(|(mut labels, _)| labels.remove("container")).ok_or_else(|| {
            Error::Setup(format!(
                "the server has no {CPU} for this workload's pods; check its name and namespace"
            ))
        })
    }

    /// A latency histogram with the labels of the load's metric, and the name most like it.
    async fn histogram_beside(&self, load: &Outline<'_>) -> Result<Option<String>, Error> {
        let Some(selector) = load.selectors.first() else { return Ok(None) };
        let matchers = selector.text.split_once('{').map_or("}", |(_, matchers)| matchers);
        let query = format!("count by (__name__) ({{__name__=~\"{HISTOGRAMS}\",{matchers})");
        let in_common = |name: &String| {
            name.split('_').zip(selector.metric.split('_')).take_while(|(a, b)| a == b).count()
        };
        let found = match self.survey(&query).await {
            Err(Error::TooHeavy(_)) => return Ok(None),
            found => found?,
        };
        let names = found.into_iter().filter_map(|(mut labels, _)| labels.remove("__name__"));
        // With no labels to go by, every histogram of the server has been found.
        let names = names.filter(|name| !selector.labels.is_empty() || in_common(name) > 0);
        Ok(names.max_by_key(in_common).map(|name| format!("{name}{{{matchers}")))
    }
}
