//! The binary, run as a user runs it.

mod backtest;
mod prometheus;
mod simulate;
mod trace;
