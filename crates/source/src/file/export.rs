//! The JSON that Prometheus, CloudWatch and Datadog answer queries with.

use std::collections::BTreeMap;

use foresail_series::Unit;
use serde::Deserialize;
use serde_json::Value;

use super::meaning::Meaning;
use super::notes::{Notes, listed, quoted, shortened};
use super::samples::{Reading, Samples, Unknowns};
use super::time::{Clock, Spelling};
use super::{Error, Options, limits};

/// The three systems use different keys, so one shape takes them all.
#[derive(Deserialize)]
struct Export {
    data: Option<PrometheusData>,
    #[serde(default)]
    warnings: Vec<String>,
    error: Option<String>,

    series: Option<Vec<DatadogSeries>>,
    query: Option<String>,
    #[serde(default)]
    errors: Vec<String>,

    #[serde(rename = "Label")]
    label: Option<String>,
    #[serde(rename = "Datapoints")]
    datapoints: Option<Vec<Datapoint>>,
    #[serde(rename = "MetricDataResults")]
    results: Option<Vec<MetricDataResult>>,
    #[serde(rename = "NextToken")]
    next_token: Option<String>,
}

#[derive(Deserialize)]
struct PrometheusData {
    result: Vec<PrometheusSeries>,
}

#[derive(Deserialize)]
struct PrometheusSeries {
    #[serde(default)]
    metric: BTreeMap<String, String>,
    #[serde(default)]
    values: Vec<Point>,
    value: Option<Point>,
}

#[derive(Deserialize)]
struct DatadogSeries {
    expression: Option<String>,
    metric: Option<String>,
    #[serde(default)]
    interval: Value,
    pointlist: Vec<Point>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Datapoint {
    timestamp: Value,
    unit: Option<String>,
    #[serde(flatten)]
    statistics: BTreeMap<String, Value>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct MetricDataResult {
    id: Option<String>,
    label: Option<String>,
    timestamps: Vec<Value>,
    values: Vec<Value>,
}

/// A time and a value, each of which may be a number or a string.
type Point = (Value, Value);

#[derive(Default)]
struct Named {
    name: String,
    points: Vec<Point>,
    step: Option<i64>,
}

pub fn read(json: &str, options: &Options, notes: &mut Notes) -> Result<Reading, Error> {
    let export: Export = serde_json::from_str(json)
        .map_err(|cause| Error::Json(shortened(&cause.to_string(), 200)))?;
    if let Some(message) = export.error.iter().chain(&export.errors).find(|text| !text.is_empty()) {
        return Err(Error::ExportedError { message: quoted(message) });
    }
    for warning in export.warnings.iter().take(5) {
        notes.warn(format!("the export carries a warning: {}", quoted(warning)));
    }
    if export.next_token.is_some() {
        notes.warn("the export has a NextToken, so it is only one page of the history");
    }
    let (series, meaning) = if let Some(data) = export.data {
        notes.understand("format", "Prometheus query result");
        prometheus(data.result)
    } else if let Some(series) = export.series {
        notes.understand("format", "Datadog query result");
        datadog(series, &export.query.unwrap_or_default())
    } else if let Some(datapoints) = export.datapoints {
        notes.understand("format", "CloudWatch get-metric-statistics");
        let label = export.label.unwrap_or_else(|| "metric".to_owned());
        metric_statistics(label, datapoints, options, notes)?
    } else if let Some(results) = export.results {
        notes.understand("format", "CloudWatch get-metric-data");
        metric_data(results)?
    } else {
        let keys = "it has none of the keys data, Datapoints, MetricDataResults and series";
        return Err(Error::Json(keys.to_owned()));
    };
    Ok(Reading { samples: samples(series, options, notes)?, meaning })
}

fn prometheus(result: Vec<PrometheusSeries>) -> (Vec<Named>, Meaning) {
    let (mut all, mut metrics) = (Vec::new(), Vec::new());
    for PrometheusSeries { mut metric, mut values, value } in result {
        let base = metric.remove("__name__").unwrap_or_default();
        let labels: Vec<_> = metric.iter().map(|(key, text)| format!("{key}={text:?}")).collect();
        let name = match (base.as_str(), labels.join(",").as_str()) {
            ("", "") => "query".to_owned(),
            (base, "") => base.to_owned(),
            (base, labels) => format!("{base}{{{labels}}}"),
        };
        values.extend(value);
        all.push(Named { name, points: values, step: None });
        metrics.push(base);
    }
    let mut meaning = Meaning { rates_are_usual: true, ..Meaning::of(&metrics) };
    // A metric that kept its name has been through no rate(), and Prometheus has no counts per step.
    meaning.unit = meaning.unit.filter(|(unit, _)| *unit != Unit::Count);
    meaning.named_as_counter |= metrics.iter().all(|metric| metric.ends_with("_count"));
    (all, meaning)
}

fn datadog(series: Vec<DatadogSeries>, query: &str) -> (Vec<Named>, Meaning) {
    let named = series.into_iter().map(|series| Named {
        name: series.expression.or(series.metric).unwrap_or_else(|| "query".to_owned()),
        points: series.pointlist,
        step: number(&series.interval).filter(|&seconds| seconds >= 1.0).map(|s| s as i64),
    });
    let mut meaning = Meaning { rates_are_usual: true, ..Meaning::of(&[query]) };
    // Without as_count(), even a count is averaged over each interval.
    meaning.unit =
        meaning.unit.filter(|(unit, _)| *unit != Unit::Count || query.contains("as_count"));
    (named.collect(), meaning)
}

fn metric_statistics(
    label: String,
    datapoints: Vec<Datapoint>,
    options: &Options,
    notes: &mut Notes,
) -> Result<(Vec<Named>, Meaning), Error> {
    let Some(first) = datapoints.first() else { return Ok((Vec::new(), Meaning::default())) };
    let unit = first.unit.clone().unwrap_or_default();
    let found: Vec<_> = first.statistics.keys().cloned().collect();
    // Only counts add up. Of anything else, such as a latency, each sample is a request.
    let preferred = match unit.as_str() {
        "Count" | "None" | "" => ["Sum", "SampleCount", "Average", "Maximum", "Minimum"],
        _ => ["Average", "Maximum", "SampleCount", "Sum", "Minimum"],
    };
    let find = |name: &str| found.iter().find(|key| key.eq_ignore_ascii_case(name));
    let statistic = match options.value_columns.first() {
        Some(name) => find(name).ok_or_else(|| Error::NoSuchColumn {
            flag: "--column",
            name: quoted(name),
            found: listed(&found),
        })?,
        None => (preferred.into_iter().find_map(find))
            .ok_or_else(|| Error::NoValueColumn { columns: listed(&found) })?,
    };
    notes.understand("column", format!("{} of {}", quoted(statistic), quoted(&label)));
    let described = quoted(&format!("{statistic} of {label} ({unit})"));
    let meaning = match (statistic.as_str(), unit.as_str()) {
        ("SampleCount", _) | ("Sum", "Count" | "None" | "") => {
            Meaning { unit: Some((Unit::Count, described)), ..Meaning::default() }
        }
        (_, "Count/Second") => {
            Meaning { unit: Some((Unit::PerSecond, described)), ..Meaning::default() }
        }
        _ => Meaning { other_measure: Some(described), ..Meaning::default() },
    };
    let point = |mut point: Datapoint| {
        (point.timestamp, point.statistics.remove(statistic).unwrap_or_default())
    };
    let points = datapoints.into_iter().map(point).collect();
    Ok((vec![Named { name: label, points, step: None }], meaning))
}

fn metric_data(results: Vec<MetricDataResult>) -> Result<(Vec<Named>, Meaning), Error> {
    // The command line tool lists a metric once for each page. Labels need not be unique.
    let mut by_id = BTreeMap::<_, Named>::new();
    for MetricDataResult { id, label, timestamps, values } in results {
        let name = label
            .filter(|label| !label.is_empty())
            .or_else(|| id.clone())
            .unwrap_or_else(|| "metric".to_owned());
        if timestamps.len() != values.len() {
            let name = quoted(&name);
            return Err(Error::Json(format!("{name} has not as many Values as Timestamps")));
        }
        let named = by_id.entry((id, name.clone())).or_insert(Named { name, ..Named::default() });
        named.points.extend(timestamps.into_iter().zip(values));
    }
    let all: Vec<_> = by_id.into_values().collect();
    let meaning = Meaning::of(&all.iter().map(|named| &named.name).collect::<Vec<_>>());
    Ok((all, meaning))
}

fn samples(all: Vec<Named>, options: &Options, notes: &mut Notes) -> Result<Vec<Samples>, Error> {
    limits::check_services(all.len())?;
    options.check_services(&all.iter().map(|named| named.name.as_str()).collect::<Vec<_>>())?;
    if all.is_empty() {
        notes.warn("the export holds no series; check its query and its period");
        return Ok(vec![Samples::single("query".to_owned(), Vec::new(), Vec::new())]);
    }
    let first_time = all.iter().find_map(|named| named.points.first()).map(|point| plain(&point.0));
    let is_epoch = first_time.is_some_and(|time| Spelling::Epoch.read(&time).is_some());
    let spelling = if is_epoch { Spelling::Epoch } else { Spelling::Written };
    let mut clock = Clock::new(spelling.clone(), options);
    let (mut samples, mut unknowns) = (Vec::new(), Unknowns::new(options));
    for Named { name, points, step } in all.into_iter().filter(|named| options.wants(&named.name)) {
        let (mut stamps, mut values) = (Vec::new(), Vec::new());
        for (time, value) in points {
            let time = plain(&time);
            let unreadable = || Error::Json(format!("{} is not a timestamp", quoted(&time)));
            stamps.push(spelling.read(&time).ok_or_else(unreadable)?.0);
            let place = || format!("{} at {}", quoted(&plain(&value)), quoted(&time));
            values.push(unknowns.screen(number(&value).unwrap_or(f64::NAN), place));
        }
        let mut series = Samples { step, ..Samples::single(name, Vec::new(), values) };
        clock.date(&mut series, stamps);
        samples.push(series);
    }
    clock.report(notes);
    unknowns.report(notes);
    Ok(samples)
}

fn number(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| value.as_str()?.parse().ok())
}

fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}
