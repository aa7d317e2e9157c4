//! Load tests at several rates, and what they say of one set of pods.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::numbers::rounded;

/// A service that answers less than this share of the rate has a queue that will grow for ever,
/// however short the test was.
const KEEPING_UP: f64 = 0.985;

/// What a rate must keep to.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
pub struct Bound {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub latency_seconds: Option<f64>,
    pub percentile: f64,
    /// The share of requests that may fail.
    pub errors: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Verdict {
    Within,
    Slow,
    Failing,
    Behind,
    /// The generator could not send the rate, so the step says nothing of the service.
    Unsent,
}

/// One test at one rate. Rates are requests a second.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Step {
    pub offered: f64,
    /// The pace of the answers, good or bad.
    pub answered: f64,
    /// At the bound's percentile.
    pub latency_seconds: f64,
    pub errors: f64,
    pub verdict: Verdict,
}

/// Why no higher rate was found.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Ending {
    /// A higher rate broke the bound. After any other ending, the capacity is a lower bound.
    #[default]
    Service,
    Generator,
    HighestRate,
    Time,
    Interrupted,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Sweep {
    pub pods: u32,
    /// The highest rate that they served together within the bound; 0 if there was none.
    pub capacity: f64,
    #[serde(default)]
    pub ending: Ending,
    #[serde(default)]
    pub steps: Vec<Step>,
}

impl Default for Bound {
    fn default() -> Self {
        Self { latency_seconds: None, percentile: 99.0, errors: 0.01 }
    }
}

impl Bound {
    pub fn judge(&self, offered: f64, answered: f64, latency_seconds: f64, errors: f64) -> Step {
        let verdict = if errors > self.errors {
            Verdict::Failing
        } else if self.latency_seconds.is_some_and(|most| latency_seconds > most) {
            Verdict::Slow
        } else if answered < KEEPING_UP * offered {
            Verdict::Behind
        } else {
            Verdict::Within
        };
        let [offered, answered, latency_seconds, errors] =
            [offered, answered, latency_seconds, errors].map(rounded);
        Step { offered, answered, latency_seconds, errors, verdict }
    }
}

impl fmt::Display for Bound {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(seconds) = self.latency_seconds {
            write!(f, "p{} within {} ms and ", self.percentile, rounded(1e3 * seconds))?;
        }
        write!(f, "at most {}% failing", rounded(100.0 * self.errors))
    }
}

impl Step {
    pub(crate) fn is_overload(&self) -> bool {
        self.verdict == Verdict::Failing || self.answered < KEEPING_UP * self.offered
    }
}

impl Verdict {
    pub fn describe(self) -> &'static str {
        match self {
            Self::Within => "within the bound",
            Self::Slow => "too slow",
            Self::Failing => "too many failed",
            Self::Behind => "fell behind",
            Self::Unsent => "the generator could not keep up",
        }
    }
}

impl Ending {
    /// Why the capacity may be higher than was found.
    pub fn caveat(self) -> Option<&'static str> {
        match self {
            Self::Service => None,
            Self::Generator => Some("the load generator was the limit, not the service"),
            Self::HighestRate => Some("the highest rate tried was within the bound"),
            Self::Time => Some("the time ran out before the search had ended"),
            Self::Interrupted => Some("the search was interrupted"),
        }
    }
}

impl Sweep {
    pub fn of(pods: u32, steps: Vec<Step>, ending: Ending) -> Self {
        let within = steps.iter().filter(|step| step.verdict == Verdict::Within);
        let served = within.map(|step| step.offered.min(step.answered) * (1.0 - step.errors));
        Self { pods, capacity: rounded(served.fold(0.0, f64::max)), ending, steps }
    }
}
