//! Everything that one tick may look at.

use std::collections::BTreeMap;
use std::sync::Arc;

use foresail_cluster::{Autoscaler, Pod, Scale, Scaler, Usage, WatchedProfile};
use foresail_scale::Demand;
use foresail_series::Time;

use super::Budget;

pub struct Seen<'a> {
    pub now: Time,
    pub scaler: &'a Scaler,
    /// The other scalers of the same workload.
    pub rivals: &'a [Arc<Scaler>],
    /// The HPAs of the workload.
    pub hpas: &'a [Arc<Autoscaler>],
    pub workload: Result<Workload, String>,
    pub intake: Intake,
    pub profile: Option<Arc<WatchedProfile>>,
    /// What is paused, and why.
    pub paused: Option<String>,
    pub budget: &'a Budget,
}

#[derive(Clone, Debug)]
pub struct Workload {
    pub scale: Scale,
    pub pods: Vec<Pod>,
    /// By the pod's name.
    pub usage: Result<BTreeMap<String, Usage>, String>,
}

/// Where the demand comes from.
#[derive(Clone, Debug)]
pub enum Intake {
    /// It is not known yet, for this reason.
    Searching(String),
    Cpu,
    Requests {
        query: String,
        demand: Demand,
        trouble: Option<String>,
    },
}
