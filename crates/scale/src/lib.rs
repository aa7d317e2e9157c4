//! The engine that decides replica counts. It has no clock: it is handed each observation and
//! returns a decision with its reason, so a backtest and a cluster run the same code.
//!
//! An [`Engine`] is a lookout, which turns observations into an [`Outlook`], and a [`Decider`],
//! which runs a policy on that outlook and passes its proposal through the guards.

mod decider;
mod decision;
mod engine;
mod guards;
mod lookout;
mod observation;
mod policy;
mod schedule;
mod settings;
mod shadow;

pub use decider::Decider;
pub use decision::{Band, Decision, Limit, Reason, spell_rate};
pub use engine::{Checkpoint, Engine, Input, Output, Scores};
pub use lookout::Outlook;
pub use observation::{Demand, Observation, PodCpu};
pub use schedule::{BadSchedule, Event, Window};
pub use settings::{BadSettings, MAX_METRIC_DELAY, MAX_STARTUP, Mode, Policy, Settings};
