//! The binary, run as a user runs it.

mod backtest;
mod classify;
mod cluster;
mod forecast;
mod profile;
mod manual;
mod prometheus;
mod scan;
#[path = "../../../source/tests/prometheus/server.rs"]
mod server;
mod simulate;
mod simulate_cluster;
mod trace;
