//! PerformanceTargets, each test with an operator of its own. Those that take minutes are ignored.

mod copies;
mod jobs;
mod placement;
mod services;
pub mod stage;
