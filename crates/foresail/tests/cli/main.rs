//! The binary, run as a user runs it.

mod backtest;
mod classify;
mod cluster;
mod contend;
mod forecast;
mod manual;
mod profile;
mod prometheus;
mod scan;
#[path = "../../../source/tests/prometheus/server.rs"]
mod server;
mod simulate;
mod simulate_cluster;
mod trace;
