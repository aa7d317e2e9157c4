//! The control loops: observations in, decisions applied.
//!
//! [`control`] is pure: it is handed the time and what was read, and returns what to write. [`run`]
//! does the reading and writing, with a task for each scaler, so that none waits for another.

pub mod control;
mod run;

pub use run::{Found, Host, Options, Prometheus, Rates, StartError, find_demand, run};
