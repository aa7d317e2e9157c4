//! The binary, run as a user runs it.

mod backtest;
mod classify;
mod cluster;
mod contend;
mod forecast;
#[cfg(target_os = "linux")]
mod interruptions;
mod manual;
mod profile;
mod prometheus;
mod reference;
mod samples;
mod scan;
#[path = "../../../source/tests/prometheus/server.rs"]
mod server;
mod simulate;
mod simulate_cluster;
mod stored;
mod trace;
