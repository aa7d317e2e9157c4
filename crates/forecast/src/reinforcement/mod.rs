//! HPA+'s reinforcement learners: a tabular agent, and the forecaster that is made from it.

mod agent;
mod forecaster;

pub use agent::{Action, Agent, Learning, Rule, State};
pub use forecaster::Reinforcement;
