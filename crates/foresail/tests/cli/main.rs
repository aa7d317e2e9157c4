//! The binary, run as a user runs it.

mod backtest;
mod forecast;
mod prometheus;
mod simulate;
mod trace;
