//! Stories of an engine and a simulated service, in virtual time.

mod data;
mod planning;
mod properties;
mod restarts;
mod schedule;
mod story;
mod surges;
