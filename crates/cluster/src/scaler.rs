//! The PredictiveScaler resource. Its schema is `charts/foresail/crds/predictivescalers.yaml`.

use foresail_scale::Policy;
use foresail_series::Time;
use jiff::SignedDuration;
use jiff::civil::Date;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Meta, Status};

pub const API_VERSION: &str = "foresail.dev/v1alpha1";

#[derive(Clone, Debug, PartialEq)]
pub struct Scaler {
    pub meta: Meta,
    /// An error, so that one unreadable resource does not hide the others.
    pub spec: Result<ScalerSpec, String>,
    pub status: Option<Status>,
}

impl Scaler {
    pub fn of(object: &Value) -> Self {
        Self {
            meta: Meta::of(object),
            spec: ScalerSpec::deserialize(&object["spec"]).map_err(|cause| cause.to_string()),
            status: Status::deserialize(&object["status"]).ok(),
        }
    }

    pub fn mode(&self) -> Option<Mode> {
        self.spec.as_ref().ok().map(|spec| spec.mode)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct ScalerSpec {
    pub target_ref: TargetRef,
    pub mode: Mode,
    pub demand: DemandSpec,
    /// Requests a second.
    pub pod_capacity: Option<f64>,
    pub startup: Option<Seconds>,
    pub risk: Risk,
    pub policy: Policy,
    pub excess: Option<f64>,
    pub max_growth: Option<f64>,
    pub original_target: Option<u32>,
    pub min_replicas: Option<u32>,
    pub max_replicas: Option<u32>,
    pub time_zone: Option<String>,
    pub holidays: Vec<Date>,
    pub events: Vec<EventSpec>,
    pub minimums: Vec<String>,
}

/// A workload in the scaler's own namespace.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct TargetRef {
    pub api_version: String,
    pub kind: String,
    pub name: String,
}

impl TargetRef {
    /// Whether both name one workload, if by different versions of its API.
    pub fn is_same(&self, other: &Self) -> bool {
        fn group(target: &TargetRef) -> &str {
            target.api_version.split_once('/').map_or("", |(group, _)| group)
        }
        // An HPA may leave the API version out.
        let unversioned = self.api_version.is_empty() || other.api_version.is_empty();
        (&self.kind, &self.name) == (&other.kind, &other.name)
            && (unversioned || group(self) == group(other))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Mode {
    #[default]
    Observe,
    Floor,
    Direct,
    Metric,
}

impl Mode {
    pub const ALL: [Self; 4] = [Self::Observe, Self::Floor, Self::Direct, Self::Metric];

    pub fn name(self) -> &'static str {
        match self {
            Self::Observe => "Observe",
            Self::Floor => "Floor",
            Self::Direct => "Direct",
            Self::Metric => "Metric",
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct DemandSpec {
    pub query: Option<String>,
    /// The container whose CPU counts. Naming one, and no query, makes CPU the demand.
    pub container: Option<String>,
    /// How long a ready pod still burns CPU on itself.
    pub warm_up: Option<Seconds>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Risk {
    Conservative,
    #[default]
    Normal,
    BestEffort,
}

impl Risk {
    pub const ALL: [Self; 3] = [Self::Conservative, Self::Normal, Self::BestEffort];

    pub fn shortfall_cost(self) -> f64 {
        match self {
            Self::Conservative => 1000.0,
            Self::Normal => 100.0,
            Self::BestEffort => 10.0,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct EventSpec {
    pub start: Time,
    pub duration: Seconds,
    pub multiple: f64,
}

/// A length of time, written such as `90s` or `1h30m`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Seconds(pub i64);

impl TryFrom<String> for Seconds {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let seconds = text.parse::<SignedDuration>().ok().map(|duration| duration.as_secs());
        let seconds = seconds.filter(|seconds| *seconds >= 0).map(Self);
        seconds.ok_or_else(|| format!("{text:?} is not a length of time, such as 90s or 2m"))
    }
}

impl From<Seconds> for String {
    fn from(seconds: Seconds) -> Self {
        format!("{}s", seconds.0)
    }
}
