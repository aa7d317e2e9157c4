//! Judges a cluster's workloads from their HPAs and their history.
//!
//! [`judge`] takes a [`Workload`] and its [`History`], and gives a [`Finding`]: first how the
//! workload should be scaled, then what its containers should request. A [`Scan`] ranks findings.

mod finding;
mod hpa;
mod judge;
mod lineage;
mod manifests;
mod requests;
mod scaling;
mod scan;
mod shard;
mod terms;
mod workload;

pub use finding::{Advice, ContainerAdvice, Finding, Requests, Scaling, Shortfall, TargetChange};
pub use hpa::Hpa;
pub use judge::judge;
pub use lineage::Lineage;
pub use scan::Scan;
pub use shard::Shard;
pub use terms::{Prices, Terms};
pub use workload::{Container, History, Usage, Workload};
