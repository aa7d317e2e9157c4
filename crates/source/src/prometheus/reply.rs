//! Makes sense of one HTTP answer.

use std::collections::BTreeMap;

use reqwest::StatusCode;
use serde::Deserialize;
use serde_json::Value;

use super::Error;
use super::secret::Redactor;

/// How Prometheus, Thanos, Mimir and VictoriaMetrics say that a shorter range might pass.
const LIMIT_PHRASES: [&str; 10] = [
    "maximum resolution",
    "too many points",
    "too many samples",
    "maxsamplesper",
    "maxuniquetimeseries",
    "exceeds the limit",
    "exceeded the maximum",
    "err-mimir-max-",
    "resourceexhausted",
    "limit exceeded",
];

pub(super) type Labels = BTreeMap<String, String>;

/// A successful answer to a range query.
pub(super) struct Matrix {
    pub rows: Vec<Row>,
    /// Why it may be incomplete. Empty when it is whole.
    pub doubts: Vec<String>,
}

#[derive(Deserialize)]
pub(super) struct Row {
    #[serde(default, rename = "metric")]
    pub labels: Labels,
    values: Option<Vec<(f64, Value)>>,
    histograms: Option<serde::de::IgnoredAny>,
}

impl Row {
    /// Seconds and value. What is not a number comes as NaN.
    pub fn points(&self) -> impl Iterator<Item = (f64, f64)> + '_ {
        self.values.iter().flatten().map(|(seconds, value)| {
            let number = value.as_str().and_then(|text| text.parse().ok()).or(value.as_f64());
            (*seconds, number.unwrap_or(f64::NAN))
        })
    }

    pub fn is_histogram(&self) -> bool {
        self.histograms.is_some()
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Envelope {
    status: String,
    data: Option<Data>,
    error_type: Option<String>,
    error: Option<String>,
    warnings: Option<Vec<String>>,
    is_partial: Option<bool>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Data {
    result_type: Option<String>,
    result: Option<Vec<Row>>,
}

pub(super) fn interpret(
    server: &str,
    status: StatusCode,
    body: &[u8],
    redactor: &Redactor,
) -> Result<Matrix, Error> {
    let server = server.to_owned();
    let (said, kind) = match serde_json::from_slice::<Envelope>(body) {
        Ok(Envelope { status: word, data: Some(data), warnings, is_partial, .. })
            if word == "success"
                && status.is_success()
                && data.result_type.as_deref().is_none_or(|kind| kind == "matrix") =>
        {
            // Before `infos` existed, Prometheus put its harmless notes among the warnings.
            let warnings = warnings.iter().flatten().filter(|w| !w.starts_with("PromQL info:"));
            let mut doubts: Vec<_> = warnings.take(3).map(|w| redactor.quote(w)).collect();
            if is_partial == Some(true) {
                doubts.push("some storage nodes did not answer".to_owned());
            }
            return Ok(Matrix { rows: data.result.unwrap_or_default(), doubts });
        }
        Ok(Envelope { error: Some(error), error_type, .. }) => {
            (error, Some(error_type.unwrap_or_default()))
        }
        Err(cause) if cause.is_eof() && status.is_success() && body.starts_with(b"{") => {
            return Err(Error::Failing { server, answer: "its answer was cut short".into() });
        }
        _ => (gist(&String::from_utf8_lossy(body)), None),
    };

    let lowered = said.to_lowercase();
    let said = redactor.quote(&said);
    let answer = format!("HTTP {status}, {said}");
    // Thanos reports a store that is down as it does a query that cannot run.
    let store_down = lowered.contains("rpc error") || lowered.contains("partial response");
    let over_limit = LIMIT_PHRASES.iter().any(|phrase| lowered.contains(phrase))
        || (lowered.contains("exceeded") && lowered.contains(" limit"));
    Err(match status.as_u16() {
        401 | 403 | 407 => Error::Denied { server, answer },
        429 => Error::Failing { server, answer },
        400.. if over_limit => Error::TooHeavy(said),
        408 | 504 => Error::Timeout { server, cause: answer },
        _ if kind.as_deref() == Some("timeout") => Error::Timeout { server, cause: answer },
        500.. => Error::Failing { server, answer },
        400 | 422 if store_down => Error::Failing { server, answer },
        200 | 400 | 422 if kind.is_some() => Error::Rejected(said),
        _ => Error::NotPrometheus { server, answer },
    })
}

/// What a body that is not the API's own has to say.
fn gist(body: &str) -> String {
    let body = body.trim();
    if body.is_empty() {
        return "with no body".to_owned();
    }
    if !body.starts_with('<') {
        return body.to_owned();
    }
    let lowered = body.to_ascii_lowercase();
    let from = lowered.find("<title>").map(|at| at + "<title>".len());
    match from.zip(lowered.find("</title>")).and_then(|(from, to)| body.get(from..to)) {
        Some(title) => format!("a web page titled \"{}\"", title.trim()),
        None => "a web page".to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn refusal(status: u16, error: &str) -> Error {
        let body = serde_json::json!({"status": "error", "errorType": "any", "error": error});
        let status = StatusCode::from_u16(status).unwrap();
        interpret("", status, body.to_string().as_bytes(), &Redactor::default()).err().unwrap()
    }

    #[test]
    fn each_backend_s_limit_is_told_from_a_bad_query() {
        for error in [
            "exceeded maximum resolution of 11,000 points per timeseries",
            "query processing would load too many samples into memory in query execution",
            "too many points for the given start=1, end=2 and step=3",
            "the query exceeded the maximum number of chunks (err-mimir-max-chunks-per-query)",
            "rpc error: code = Code(422) desc = exceeded chunks limit",
        ] {
            assert!(matches!(refusal(422, error), Error::TooHeavy(_)), "{error}");
        }
        assert!(matches!(refusal(400, "1:5: parse error"), Error::Rejected(_)));
        assert!(matches!(refusal(429, "rate limit exceeded"), Error::Failing { .. }));
        assert!(matches!(refusal(422, "rpc error: code = Unavailable"), Error::Failing { .. }));
    }
}
