//! What the name of a column or a metric says about it.

use foresail_series::Unit;

const TIME: &[&str] = &["timestamp", "time", "datetime", "date", "ts", "t", "epoch", "unixtime"];
const TIME_ABROAD: &[&str] = &["zeit", "datum", "zeitstempel", "fecha", "hora", "heure"];
const ELAPSED: [(&[&str], i64); 4] = [
    (&["ms", "millis", "milliseconds"], 1),
    (&["minute", "minutes", "min"], 60_000),
    (&["hour", "hours"], 3_600_000),
    (&["second", "seconds", "sec", "s", "elapsed"], 1000),
];
const TIME_QUALIFIERS: &[&str] = &["utc", "gmt", "local", "unix", "start", "end", "stamp", "iso"];
const SERVICE: &[&str] = &[
    "service",
    "svc",
    "series",
    "app",
    "application",
    "deployment",
    "workload",
    "function",
    "job",
    "metric",
    "namespace",
    "cluster",
    "name",
];
const COUNTED: &[&str] = &[
    "requests",
    "request",
    "req",
    "reqs",
    "count",
    "hits",
    "calls",
    "invocations",
    "queries",
    "increase",
];
const PER_SECOND: &[&str] = &["rps", "qps", "tps", "reqps", "rate", "irate", "sec"];
const PER_MINUTE: &[&str] = &["rpm", "qpm", "tpm"];
const LOAD_QUALIFIERS: &[&str] =
    &["http", "total", "num", "number", "of", "n", "sum", "per", "s", "second", "min", "minute"];
/// Measures that are no stand-in for load.
const OTHER_MEASURES: &[&str] = &[
    "percent",
    "utilization",
    "utilisation",
    "cpu",
    "memory",
    "disk",
    "bytes",
    "packets",
    "latency",
    "duration",
];
/// What tables keep beside the load.
const ASIDES: &[&str] = &[
    "id", "index", "row", "status", "code", "errors", "failures", "replicas", "pods", "ms", "p50",
    "p90", "p95", "p99",
];

/// Prometheus ends the name of a counter with `_total`.
pub fn is_counter(name: &str) -> bool {
    let words = Words::of(name);
    (name.contains("_total") || words.any(&["counter", "cumulative"]))
        && !words.any(&["rate", "irate", "increase"])
}

/// A name as lower-case words: `RequestCount/s` is `request count per s`.
pub struct Words(Vec<String>);

impl Words {
    pub fn of(name: &str) -> Self {
        let mut spaced = String::new();
        let mut after_lower_case = false;
        for character in name.chars().take(500) {
            if after_lower_case && character.is_uppercase() {
                spaced.push(' ');
            }
            after_lower_case = character.is_lowercase();
            match character {
                '/' => spaced.push_str(" per "),
                '%' => spaced.push_str(" percent "),
                _ if character.is_alphanumeric() => spaced.extend(character.to_lowercase()),
                _ => spaced.push(' '),
            }
        }
        Self(spaced.split_whitespace().map(str::to_owned).collect())
    }

    fn any(&self, vocabulary: &[&str]) -> bool {
        self.0.iter().any(|word| vocabulary.contains(&word.as_str()))
    }

    fn only(&self, vocabularies: &[&[&str]]) -> bool {
        let known = |word: &String| vocabularies.iter().any(|list| list.contains(&word.as_str()));
        !self.0.is_empty() && self.0.iter().all(known)
    }

    fn per(&self, periods: &[&str]) -> bool {
        self.0.windows(2).any(|pair| pair[0] == "per" && periods.contains(&pair[1].as_str()))
    }

    pub fn is_time(&self) -> bool {
        let [ms, minutes, hours, seconds] = ELAPSED.map(|(words, _)| words);
        self.only(&[TIME, TIME_ABROAD, TIME_QUALIFIERS, ms, minutes, hours, seconds])
            && !self.only(&[TIME_QUALIFIERS])
    }

    /// Milliseconds in one unit of a column that counts time from zero.
    pub fn elapsed_unit(&self) -> i64 {
        ELAPSED.iter().find(|(words, _)| self.any(words)).map_or(1000, |&(_, unit)| unit)
    }

    pub fn is_service(&self) -> bool {
        self.any(SERVICE) && self.only(&[SERVICE, &["id", "destination", "k8s"]])
    }

    /// Whether it names the load itself, as `requests` does, and not a service that has some.
    pub fn is_load(&self) -> bool {
        let nouns = [COUNTED, PER_SECOND, PER_MINUTE, &["value"]];
        nouns.iter().any(|list| self.any(list)) && self.only(&[&nouns.concat(), LOAD_QUALIFIERS])
    }

    pub fn is_aside(&self) -> bool {
        self.any(&["unnamed"]) || self.only(&[ASIDES, OTHER_MEASURES])
    }

    pub fn is_other_measure(&self) -> bool {
        // A latency histogram's `_count` counts requests.
        self.any(OTHER_MEASURES) && !self.any(&["count"]) && self.unit() != Some(Unit::Cores)
    }

    pub fn is_total(&self) -> bool {
        self.any(&["total"])
    }

    pub fn is_cpu_seconds(&self) -> bool {
        self.any(&["cpu"]) && self.any(&["seconds"])
    }

    pub fn unit(&self) -> Option<Unit> {
        if self.any(&["cores"]) || (self.is_cpu_seconds() && self.any(PER_SECOND)) {
            Some(Unit::Cores)
        } else if self.any(PER_MINUTE) || self.per(&["m", "min", "minute"]) {
            Some(Unit::PerMinute)
        } else if self.any(PER_SECOND) || self.per(&["s", "second"]) {
            Some(Unit::PerSecond)
        } else {
            (self.any(COUNTED) && !self.per(&["h", "hour", "day"])).then_some(Unit::Count)
        }
    }
}
