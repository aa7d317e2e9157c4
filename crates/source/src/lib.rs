//! Reads load history from files and Prometheus.

pub mod file;
mod input;

pub use input::{Input, Trace};
