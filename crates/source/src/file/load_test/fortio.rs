//! What `fortio load -json` writes: one run. Several may follow each other, or stand in a list.

use std::collections::BTreeMap;

use foresail_series::{Time, usable};
use serde::Deserialize;
use serde_json::Value;

use super::{Error, Results, Run, Tester};

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Report {
    start_time: Option<jiff::Timestamp>,
    /// A number in a string, or `max`.
    #[serde(rename = "RequestedQPS", default)]
    requested: Value,
    #[serde(rename = "ActualQPS")]
    actual: f64,
    duration_histogram: Histogram,
    /// Older versions have none.
    errors_duration_histogram: Option<Histogram>,
    ret_codes: Option<BTreeMap<String, f64>>,
}

/// In seconds.
#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Histogram {
    count: f64,
    data: Option<Vec<Bucket>>,
    percentiles: Option<Vec<Percentile>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Bucket {
    start: f64,
    end: f64,
    /// Of all requests, up to its end.
    percent: f64,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Percentile {
    percentile: f64,
    value: f64,
}

pub(super) fn read(text: &str, percentile: f64) -> Result<Results, Error> {
    let not_fortio = |cause: serde_json::Error| Error::NotFortio(cause.to_string());
    let mut results =
        Results { tester: Tester::Fortio, at: None, runs: Vec::new(), warnings: Vec::new() };
    for value in serde_json::Deserializer::from_str(text).into_iter() {
        let reports = match value.map_err(not_fortio)? {
            Value::Array(reports) => reports,
            report => vec![report],
        };
        for report in reports {
            let report = Report::deserialize(report).map_err(not_fortio)?;
            results.at = results.at.max(report.start_time.map(Time::from));
            if report.duration_histogram.count > 0.0 {
                results.runs.push(report.run(percentile)?);
            }
        }
    }
    Ok(results)
}

impl Report {
    fn run(&self, percentile: f64) -> Result<Run, Error> {
        let is_good = |code: &str| {
            matches!(code, "SERVING" | "OK") || (code.len() == 3 && code.starts_with('2'))
        };
        let by_code = self.ret_codes.iter().flatten().filter(|(code, _)| !is_good(code));
        let failed = match (&self.ret_codes, &self.errors_duration_histogram) {
            (None, Some(errors)) => errors.count,
            _ => by_code.fold(0.0, |failed, (_, count)| failed + count),
        };
        let latency =
            self.duration_histogram.at(percentile).ok_or(Error::NoPercentile(percentile))?;
        let asked = self.requested.as_f64().or_else(|| self.requested.as_str()?.parse().ok());
        let amount = |name: &str, value: f64| {
            usable(value).ok_or_else(|| Error::NotFortio(format!("{name} is {value}")))
        };
        Ok(Run {
            asked: asked.and_then(usable).filter(|rate| *rate > 0.0),
            answered: amount("ActualQPS", self.actual)?,
            latency_seconds: amount("a latency", latency)?,
            errors: amount("the share of failures", failed / self.duration_histogram.count)?
                .min(1.0),
        })
    }
}

impl Histogram {
    fn at(&self, percentile: f64) -> Option<f64> {
        let listed = self.percentiles.iter().flatten().filter(|own| own.percentile >= percentile);
        let listed = listed.min_by(|a, b| a.percentile.total_cmp(&b.percentile));
        let exact = listed.filter(|own| own.percentile == percentile);
        let within_bucket = || {
            let buckets = self.data.as_ref()?;
            let index = buckets.iter().position(|bucket| bucket.percent >= percentile)?;
            let before = index.checked_sub(1).map_or(0.0, |before| buckets[before].percent);
            let Bucket { start, end, percent } = buckets[index];
            Some(start + (end - start) * (percentile - before) / (percent - before))
        };
        exact.map(|own| own.value).or_else(within_bucket).or(listed.map(|own| own.value))
    }
}
