//! What one workload's containers have used, from cAdvisor's series, and what kube-state-metrics
//! adds if it is there.

use std::collections::{BTreeMap, BTreeSet};

use foresail_series::{DAY, HOUR, MINUTE, Series, Time, Unit};

use super::promql::{is_label_name, literal_pattern, quote, spell_window};
use super::reply::Labels;
use super::samples::Grid;
use super::{Client, Error, scrape};

const CPU: &str = "container_cpu_usage_seconds_total";
const MEMORY: &str = "container_memory_working_set_bytes";
/// A pod's own total has no container name.
const REAL_CONTAINERS: &str = r#"container!="",container!="POD""#;
/// The step of what changes slowly.
const COARSE: i64 = 10 * MINUTE;
/// Kubernetes ends a generated name with this many random characters.
const RANDOM_ENDING: usize = 5;

/// A period of one cluster's series.
pub struct Archive {
    client: Client,
    /// Matchers that every query gets, each with a comma after it.
    labels: String,
    end: Time,
    span: i64,
}

/// What controls a pod, as a kind and a name.
pub type Owner = (String, String);

/// The pods of the period that might be a workload's.
#[derive(Debug, Default)]
pub struct Sightings {
    pub pods: BTreeMap<String, Option<Owner>>,
    /// Those that the workload is known to own.
    pub replica_sets: BTreeSet<String>,
}

/// Some pods of an archive. Each reading is by the container's name.
pub struct Containers<'a> {
    archive: &'a Archive,
    matchers: String,
    interval: Option<i64>,
}

impl Archive {
    /// Only series that have `labels` are read.
    pub fn new(
        client: Client,
        labels: &[(String, String)],
        end: Time,
        span: i64,
    ) -> Result<Self, Error> {
        Grid::between(end - span, end, MINUTE)?;
        let matcher = |(label, value): &(String, String)| match is_label_name(label) {
            true => Ok(format!("{label}={},", quote(value))),
            false => Err(Error::Setup(format!("{label:?} is not a label name"))),
        };
        let labels = labels.iter().map(matcher).collect::<Result<_, _>>()?;
        Ok(Self { client, labels, end, span })
    }

    pub fn client(&self) -> &Client {
        &self.client
    }

    /// The `cluster` labels of the containers' series, where no label counts as an empty one. There
    /// are none if the server has no such series in `namespaces`, or in any if none is given.
    pub async fn clusters(&self, namespaces: &[String]) -> Result<BTreeSet<String>, Error> {
        let mut matchers = format!("{}{REAL_CONTAINERS}", self.labels);
        if !namespaces.is_empty() {
            let names = namespaces.iter().map(|name| literal_pattern(name));
            matchers += &format!(",namespace=~{}", any_of(names.collect()));
        }
        let query = format!("count by (cluster) ({CPU}{{{matchers}}})");
        let now = Grid { start: self.end, step: MINUTE, len: 1 };
        let mut rows = self.read(&query, now).await?;
        if rows.is_empty() {
            rows = self.read(&query, self.windows(HOUR).thinned()).await?;
        }
        Ok(rows.keys().map(|labels| label(labels, "cluster")).collect())
    }

    /// Every pod whose name begins with `prefix`, or that is known to be `workload`'s.
    pub async fn sightings(
        &self,
        namespace: &str,
        workload: &Owner,
        prefix: &str,
    ) -> Result<Sightings, Error> {
        let (kind, name) = workload;
        let here = format!("{}namespace={}", self.labels, quote(namespace));
        let alike = format!("{here},pod=~{}", quote(&format!("{}.*", literal_pattern(prefix))));
        let owned = format!("owner_kind={},owner_name={}", quote(kind), quote(name));
        let sets = [format!("kube_replicaset_owner{{{here},{owned}}}")];
        let sets = self.ever("replicaset", &sets).await?;
        let replica_sets: BTreeSet<_> =
            sets.iter().map(|labels| label(labels, "replicaset")).collect();
        let owners = replica_sets.iter().chain([name]).map(|owner| literal_pattern(owner));
        let selectors = [
            format!("{CPU}{{{alike},{REAL_CONTAINERS}}}"),
            format!("kube_pod_owner{{{alike}}}"),
            format!("kube_pod_owner{{{here},owner_name=~{}}}", any_of(owners.collect())),
        ];
        let mut pods = BTreeMap::<_, Option<Owner>>::new();
        for labels in self.ever("pod, owner_kind, owner_name", &selectors).await? {
            let known = pods.entry(label(&labels, "pod")).or_default();
            if labels.contains_key("owner_kind") {
                *known = Some((label(&labels, "owner_kind"), label(&labels, "owner_name")));
            }
        }
        Ok(Sightings { pods, replica_sets })
    }

    /// Those of `pods`, and of any others from the same ReplicaSets.
    pub async fn containers(
        &self,
        namespace: &str,
        pods: &[&str],
    ) -> Result<Containers<'_>, Error> {
        let pods = any_of(pods.iter().map(|pod| siblings(pod)).collect());
        let matchers =
            format!("{}namespace={},pod=~{pods},{REAL_CONTAINERS}", self.labels, quote(namespace));
        let selector = format!("{CPU}{{{matchers}}}");
        let interval = scrape::interval(&self.client, &[&selector], self.steps(MINUTE)?).await?;
        Ok(Containers { archive: self, matchers, interval })
    }

    /// The values of the labels `by` that any of `selectors` has had.
    async fn ever(&self, by: &str, selectors: &[String]) -> Result<Vec<Labels>, Error> {
        let window = self.span.min(DAY);
        let seen = |selector| format!("count by ({by}) (last_over_time({selector}[{window}s]))");
        let query = selectors.iter().map(seen).collect::<Vec<_>>().join(" or ");
        Ok(self.read(&query, self.windows(window)).await?.into_keys().collect())
    }

    fn steps(&self, step: i64) -> Result<Grid, Error> {
        Grid::between(self.end - self.span, self.end, step)
    }

    /// The ends of windows that cover the period, up to its very end.
    fn windows(&self, window: i64) -> Grid {
        let len = ((self.span + window - 1) / window).max(1);
        Grid { start: self.end - (len - 1) * window, step: window, len: len as usize }
    }

    /// Each series' points, as indexes into `grid`. An answer that may be partial is refused, since
    /// a sum or a peak of some pods would advise too little.
    async fn read(
        &self,
        query: &str,
        grid: Grid,
    ) -> Result<BTreeMap<Labels, Vec<(usize, f64)>>, Error> {
        let mut rows = BTreeMap::<_, Vec<_>>::new();
        let read = self.client.each_chunk(query, grid, |matrix, _| {
            if !matrix.doubts.is_empty() {
                return Err(Error::Partial(matrix.doubts.join("; ")));
            }
            for row in matrix.rows {
                let points =
                    row.points().filter_map(|(at, value)| Some((grid.nearest(at)?, value)));
                rows.entry(row.labels.clone()).or_default().extend(points);
            }
            Ok(())
        });
        read.await?;
        Ok(rows)
    }
}

impl Containers<'_> {
    /// The seconds that each point of CPU averages.
    pub fn window(&self) -> i64 {
        scrape::window_for(self.interval)
    }

    /// The cores of all pods together.
    pub async fn cpu(&self) -> Result<BTreeMap<String, Series>, Error> {
        let step = scrape::step_for(self.interval, Some(self.window())).max(MINUTE);
        self.series(&format!("sum by (container) ({})", self.cpu_of_each()), step, 1.0).await
    }

    /// How many pods were running it.
    pub async fn counts(&self) -> Result<BTreeMap<String, Series>, Error> {
        self.series(&format!("count by (container) ({})", self.cpu_of_each()), COARSE, 1.0).await
    }

    /// The memory of all pods together, in multiples of `bytes`.
    pub async fn memory(&self, bytes: f64) -> Result<BTreeMap<String, Series>, Error> {
        // A pod that has gone would be counted for five more minutes without a window.
        let window = spell_window(self.window() / 2);
        let latest = format!("last_over_time({MEMORY}{{{}}}[{window}])", self.matchers);
        let query = format!("sum by (container) (max by (pod, container) ({latest}))");
        self.series(&query, COARSE / 2, bytes).await
    }

    /// The highest sample of any one pod in each hour, in bytes.
    pub async fn memory_peaks(&self) -> Result<BTreeMap<String, Vec<f64>>, Error> {
        let query =
            format!("max by (container) (max_over_time({MEMORY}{{{}}}[1h]))", self.matchers);
        self.values(&query, HOUR).await
    }

    /// The memory limits at which it was killed, in bytes, with 0 for one that is not known.
    pub async fn kills(&self) -> Result<BTreeMap<String, Vec<f64>>, Error> {
        let of = |function: &str, metric: &str, more: &str| {
            format!("max by (pod, container) ({function}({metric}{{{}{more}}}[6h]))", self.matchers)
        };
        let reason = "kube_pod_container_status_last_terminated_reason";
        let killed = format!(
            "({} > 0 or {} > 0)",
            of("max_over_time", reason, r#",reason="OOMKilled""#),
            of("max_over_time", "container_oom_events_total", ""),
        );
        let highest = |each: String| format!("max by (container) ({each})");
        if self.values(&highest(killed.clone()), 6 * HOUR).await?.is_empty() {
            return Ok(BTreeMap::new());
        }
        let limit = format!(
            "({} or {})",
            of("min_over_time", "kube_pod_container_resource_limits", r#",resource="memory""#),
            of("min_over_time", "container_spec_memory_limit_bytes", ""),
        );
        self.values(&highest(format!("{limit} and {killed} or 0 * {killed}")), 6 * HOUR).await
    }

    fn cpu_of_each(&self) -> String {
        cpu_of_each(&self.matchers, self.window())
    }

    async fn series(
        &self,
        query: &str,
        step: i64,
        unit: f64,
    ) -> Result<BTreeMap<String, Series>, Error> {
        let grid = self.archive.steps(step)?;
        let series = |(labels, points): (Labels, Vec<(usize, f64)>)| {
            let mut values = vec![f64::NAN; grid.len];
            points.into_iter().for_each(|(index, value)| values[index] = value / unit);
            Ok((label(&labels, "container"), Series::new(grid.start, step, Unit::Cores, values)?))
        };
        self.archive.read(query, grid).await?.into_iter().map(series).collect()
    }

    async fn values(&self, query: &str, window: i64) -> Result<BTreeMap<String, Vec<f64>>, Error> {
        let rows = self.archive.read(query, self.archive.windows(window)).await?;
        let values = |(labels, points): (Labels, Vec<(usize, f64)>)| {
            (label(&labels, "container"), points.into_iter().map(|(_, value)| value).collect())
        };
        Ok(rows.into_iter().map(values).collect())
    }
}

/// The cores of each container of each pod, once, though two scrape jobs may report it.
pub(super) fn cpu_of_each(matchers: &str, window: i64) -> String {
    format!("max by (pod, container) (rate({CPU}{{{matchers}}}[{}]))", spell_window(window))
}

fn label(labels: &Labels, name: &str) -> String {
    labels.get(name).cloned().unwrap_or_default()
}

fn any_of(patterns: BTreeSet<String>) -> String {
    quote(&Vec::from_iter(patterns).join("|"))
}

/// A pattern for `pod` and the others of its ReplicaSet, so that thousands make a short query.
fn siblings(pod: &str) -> String {
    let is_random = |ending: &str| ending.bytes().all(|byte| byte.is_ascii_alphanumeric());
    match pod.split_at_checked(pod.len().saturating_sub(RANDOM_ENDING)) {
        Some((stem, ending)) if is_random(ending) && (stem.ends_with('-') || pod.len() == 63) => {
            format!("{}[a-z0-9]{{{RANDOM_ENDING}}}", literal_pattern(stem))
        }
        _ => literal_pattern(pod),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_random_ending_is_left_open() {
        let patterns = ["web-5d4f8c7b9-x7k2p", "db.eu-0", "webapi", "é"].map(siblings);
        assert_eq!(patterns, ["web-5d4f8c7b9-[a-z0-9]{5}", r"db\.eu-0", "webapi", "é"]);
    }
}
