//! A scenario as it is written in YAML.

use std::collections::BTreeMap;
use std::path::PathBuf;

use foresail_scale::{Mode, Policy};
use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer};

use crate::args;

const VERSION: u32 = 1;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    CallGraph,
    Cluster,
}

/// Read first, so that a file of another kind or version is refused as such, and not for its fields.
#[derive(Deserialize)]
struct Header {
    version: Option<u32>,
    kind: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct CallGraph {
    #[serde(rename = "version")]
    pub _version: u32,
    #[serde(rename = "kind")]
    pub _kind: String,
    pub duration: Seconds,
    #[serde(default)]
    pub warm_up: Seconds,
    #[serde(default)]
    pub seed: u64,
    pub noise: Option<bool>,
    pub time_zone: Option<String>,
    #[serde(default)]
    pub defaults: Service,
    pub services: BTreeMap<String, Option<Service>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct Service {
    pub pod_capacity: Option<f64>,
    pub service_time: Option<FractionalSeconds>,
    pub startup: Option<Seconds>,
    pub timeout: Option<Seconds>,
    pub metric_delay: Option<Seconds>,
    pub hpa: Hpa,
    pub policy: Option<Scaler>,
    pub mode: Option<ModeName>,
    pub safety_target: Option<Percent>,
    pub shortfall_cost: Option<f64>,
    pub excess: Option<f64>,
    pub models: Option<Vec<String>>,
    pub parallel: Option<bool>,
    pub load: Vec<Load>,
    pub calls: Vec<Call>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct Hpa {
    pub target: Option<Percent>,
    pub min_replicas: Option<u32>,
    pub max_replicas: Option<u32>,
    pub scale_down_window: Option<Seconds>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Call {
    pub service: String,
    pub probability: Option<f64>,
    pub times: Option<u32>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub enum Load {
    Constant(f64),
    Ramp(Rise),
    Exponential(Rise),
    Sine { low: f64, high: f64, period: Seconds },
    Spike { rate: f64, after: Seconds, lasting: Seconds },
    Mmpp { file: PathBuf, volume: Option<f64> },
    Trace { file: PathBuf, service: Option<String>, volume: Option<f64> },
}

#[derive(Clone, Copy, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rise {
    pub from: f64,
    pub to: f64,
    #[serde(default)]
    pub after: Seconds,
    pub over: Seconds,
}

#[derive(Clone, Copy, Default)]
pub struct Seconds(pub i64);

#[derive(Clone, Copy)]
pub struct FractionalSeconds(pub f64);

#[derive(Clone, Copy)]
pub struct Percent(pub u32);

#[derive(Clone, Copy)]
pub struct ModeName(pub Mode);

/// A policy, or none for the HPA alone.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scaler(pub Option<Policy>);

impl Scaler {
    pub fn name(self) -> &'static str {
        self.0.map_or("hpa", Policy::name)
    }

    pub fn parse(text: &str) -> Result<Self, String> {
        let all: Vec<Self> = [None].into_iter().chain(Policy::ALL.map(Some)).map(Self).collect();
        choose(text, &all, Self::name)
    }
}

pub fn choose<T: Copy>(text: &str, all: &[T], name: fn(T) -> &'static str) -> Result<T, String> {
    let names = || all.iter().map(|&choice| name(choice)).collect::<Vec<_>>().join(", ");
    let chosen = all.iter().copied().find(|&choice| name(choice).eq_ignore_ascii_case(text));
    chosen.ok_or_else(|| format!("write one of {}", names()))
}

/// Reads a scalar as the command line would read a flag.
fn spelled<'de, D: Deserializer<'de>, T>(
    from: D,
    parse: fn(&str) -> Result<T, String>,
) -> Result<T, D::Error> {
    let text = String::deserialize(from)?;
    parse(&text).map_err(|cause| D::Error::custom(format!("{text:?}: {cause}")))
}

impl<'de> Deserialize<'de> for Seconds {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        spelled(from, args::duration).map(Self)
    }
}

impl<'de> Deserialize<'de> for FractionalSeconds {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        spelled(from, args::fractional_duration).map(Self)
    }
}

impl<'de> Deserialize<'de> for Percent {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        spelled(from, args::percent).map(Self)
    }
}

impl<'de> Deserialize<'de> for ModeName {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        spelled(from, |text| choose(text, &Mode::ALL, Mode::name)).map(Self)
    }
}

impl<'de> Deserialize<'de> for Scaler {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        spelled(from, Self::parse)
    }
}

pub fn parse<T: DeserializeOwned>(text: &str) -> Result<T, String> {
    let describe = |error: serde_saphyr::Error| {
        let cause = error.without_snippet().to_string();
        // The parser speaks of events, and the user wrote maps and lists.
        let cause = cause
            .replace("mapping start", "`field: value` pairs")
            .replace("sequence start", "a list");
        let line =
            error.location().and_then(|at| text.lines().nth((at.line() as usize).checked_sub(1)?));
        match line {
            Some(line) => format!("{cause}\n  {:.100}", line.trim()),
            None => cause,
        }
    };
    serde_saphyr::from_str(text).map_err(describe)
}

pub fn kind(text: &str) -> Result<Kind, String> {
    let Header { version, kind } = parse(text)?;
    match (version, kind.as_deref()) {
        (Some(VERSION), Some("CallGraph")) => Ok(Kind::CallGraph),
        (Some(VERSION), Some("Cluster")) => Ok(Kind::Cluster),
        (Some(VERSION), Some(other)) => {
            Err(format!("its kind is {other:?}, and only CallGraph and Cluster can be simulated"))
        }
        (Some(other), Some(_)) => {
            Err(format!("it is of version {other}, and this program reads version {VERSION}"))
        }
        _ => Err(format!(
            "a scenario begins with `version: {VERSION}`, and `kind: CallGraph` or `kind: Cluster`"
        )),
    }
}
