//! The binary, run as a user runs it.

mod backtest;
mod classify;
mod cluster;
mod forecast;
mod prometheus;
mod scan;
mod simulate;
mod simulate_cluster;
mod trace;
