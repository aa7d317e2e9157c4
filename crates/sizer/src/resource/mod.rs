//! The PerformanceTarget resource. Its schema is `charts/foresail/crds/performancetargets.yaml`.

mod amounts;
mod findings;
mod spec;
mod status;

use std::collections::BTreeMap;

use foresail_cluster::{API_VERSION, Kind, Meta};
use serde::Deserialize;
use serde_json::Value;

pub use self::amounts::{Bytes, Cores, Latency};
pub use self::findings::{Contention, Findings, Run};
pub use self::spec::{
    Goal, Http, Job, Limits, Mode, Parameter, Profiling, Service, Spec, Throughput, WorkloadKind,
    WorkloadRef,
};
pub use self::status::{Choice, NewPods, Status};

pub const TARGET: Kind = Kind { api_version: API_VERSION, plural: "performancetargets" };

/// Environment variables. An empty value stands for one that is not set.
pub type Parameters = BTreeMap<String, String>;

#[derive(Clone, Debug, PartialEq)]
pub struct Target {
    pub meta: Meta,
    /// An error, so that one unreadable resource does not hide the others.
    pub spec: Result<Spec, String>,
    pub status: Option<Status>,
}

impl Target {
    pub fn of(object: &Value) -> Self {
        let spec = Spec::deserialize(&object["spec"]).map_err(|cause| cause.to_string());
        Self {
            meta: Meta::of(object),
            spec: spec.and_then(|spec| spec.check().map(|()| spec)),
            status: Status::deserialize(&object["status"]).ok(),
        }
    }

    /// Its spec, if that is in Apply mode.
    pub fn applying(&self) -> Option<&Spec> {
        self.spec.as_ref().ok().filter(|spec| spec.mode == Mode::Apply)
    }
}
