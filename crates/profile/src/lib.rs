//! What a pod can serve: curves and regressions from measurements.
//!
//! A [`Profile`] holds two kinds of measurement, and turns them into the [`Plan`] that the engine
//! uses:
//!
//! - [`LoadTest`]s. A [`Search`] chooses the rates to try, and ends in a [`Sweep`] of judged
//!   [`Step`]s. Sweeps at several counts of pods give a [`Curve`].
//! - [`Usage`], which [`regress`] works out from [`Sample`]s of live traffic, and which a
//!   [`Learner`] keeps up to date.

mod curve;
mod knee;
mod learner;
mod line;
mod numbers;
mod profile;
pub mod requests;
mod search;
mod sweep;
mod usage;

pub use curve::{Curve, Shape};
pub use knee::Knee;
pub use learner::{CostChange, Learner, since_last_change};
pub use line::Line;
pub use numbers::{median, rounded};
pub use profile::{BadProfile, Limit, LoadTest, Plan, Profile, Tool};
pub use search::{LOWEST_RATE, Search};
pub use sweep::{Bound, Ending, Step, Sweep, Verdict};
pub use usage::{LoadUnit, MEMORY_THRESHOLD, PodSize, Sample, Usage, regress};
