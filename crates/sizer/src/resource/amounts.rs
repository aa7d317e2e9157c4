//! Amounts that are written with a unit.

use std::fmt;

use foresail_profile::requests::{spell_cpu, spell_memory};
use foresail_profile::rounded;
use jiff::SignedDuration;
use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Value", into = "String")]
pub struct Cores(pub f64);

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Value", into = "String")]
pub struct Bytes(pub f64);

/// In seconds.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Value", into = "String")]
pub struct Latency(pub f64);

fn positive(value: &Value, parse: fn(&str) -> Option<f64>, such_as: &str) -> Result<f64, String> {
    let amount = value.as_str().map_or(value.as_f64(), parse).filter(|amount| *amount > 0.0);
    amount.ok_or_else(|| format!("{value} is not an amount above zero, such as {such_as}"))
}

impl TryFrom<Value> for Cores {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        positive(&value, foresail_cluster::cores, "250m or 2").map(Self)
    }
}

impl TryFrom<Value> for Bytes {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        positive(&value, foresail_cluster::bytes, "512Mi").map(Self)
    }
}

impl TryFrom<Value> for Latency {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        let parse = |text: &str| Some(text.parse::<SignedDuration>().ok()?.as_secs_f64());
        positive(&value, parse, "100ms").map(Self)
    }
}

impl fmt::Display for Cores {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&spell_cpu(self.0))
    }
}

impl fmt::Display for Bytes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&spell_memory(self.0))
    }
}

impl fmt::Display for Latency {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let milliseconds = 1e3 * self.0;
        write!(
            f,
            "{}ms",
            rounded(if milliseconds < 10.0 { milliseconds } else { milliseconds.round() })
        )
    }
}

impl From<Cores> for String {
    fn from(cores: Cores) -> Self {
        cores.to_string()
    }
}

impl From<Bytes> for String {
    fn from(bytes: Bytes) -> Self {
        bytes.to_string()
    }
}

impl From<Latency> for String {
    fn from(latency: Latency) -> Self {
        latency.to_string()
    }
}
