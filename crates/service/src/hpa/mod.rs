//! Kubernetes' HorizontalPodAutoscaler, API version 2.

mod controller;
mod cooldown;
mod gitops;
mod manifest;
mod proposal;
mod spec;

pub use controller::Hpa;
pub use cooldown::CooldownHpa;
pub use gitops::SyncRule;
pub use manifest::{Manifest, ManifestError};
pub use proposal::{CpuReading, Metrics};
pub use spec::{Behavior, Change, HpaSpec, RatePolicy, Rules, Select};
