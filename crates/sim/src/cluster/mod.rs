//! A whole cluster of servers and workloads, under one way of sizing and placing them.
//!
//! The `world` knows how fast everything really runs. A manager sees only what it probes and the
//! pace of the pods that it has placed: `managed` is Foresail's, and `reserving` holds its peers.

mod census;
mod jobs;
mod life;
mod managed;
mod outcome;
mod probing;
mod reserving;
mod run;
mod scenario;
mod synthetic;
mod table;
mod world;

pub use self::outcome::{Allocation, Detection, KindSummary, Outcome, Rate, WorkloadOutcome};
pub use self::scenario::{BadScenario, Group, Kind, Policy, Scenario, Servers};
pub use self::table::{Measurements, Table};
