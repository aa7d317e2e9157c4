//! Reads load history from files and Prometheus.

pub mod file;
mod input;
#[cfg(feature = "prometheus")]
pub mod prometheus;

pub use input::{Input, Trace};
