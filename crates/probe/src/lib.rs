//! Measuring a real workload with load sweeps, and beside a [`Contender`].
//!
//! [`send`] is an open-loop generator: a [`Sender`]'s requests leave at their times, whatever became
//! of the earlier ones. [`sweep`] uses it to find the highest rate within a bound.

mod contention;
mod generator;
mod request;
mod sweep;
mod tally;

pub use contention::{Contender, Resource};
pub use generator::{Outcome, send, times};
pub use request::{BadRequest, Fault, Protocol, Request, Sender};
pub use sweep::{Pace, SweepError, SweepPlan, Trial, sweep};
