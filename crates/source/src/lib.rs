//! Reads load history from files and Prometheus.

mod input;

pub use input::{Input, Trace};
