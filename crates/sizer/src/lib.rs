//! The control loop of PerformanceTargets: size, count and place for real pods.
//!
//! [`resource`] is what users write and read, and [`objects`] is what is kept of Kubernetes' own
//! objects. [`control`] is pure: it is handed the time and what was read, and returns what to write.
//! [`run`] does the reading and writing, beside the operator and under its Lease.

pub mod control;
pub mod objects;
pub mod resource;
mod run;

pub use run::{Options, Webhook, run};
