//! Joint, greedy allocation and assignment: how large, how many and where, as one decision.
//!
//! A [`Cluster`] is the ledger of what has been placed and promised. A `view` of it is taken for one
//! workload, `search` drafts a plan for each shape that the workload can take, and the cheapest
//! that meets the target is chosen.

mod adjust;
mod admit;
mod adopt;
mod ledger;
mod lend;
mod queue;
mod search;
mod view;
mod workload;

pub use self::adjust::{Adjustment, Step};
pub use self::admit::{Answer, Shortfall};
pub use self::adopt::Running;
pub use self::ledger::{Cluster, Id, Node, NodeType, Plan, Pod};
pub use self::queue::Queue;
pub use self::workload::{
    Interference, Profile, RESOURCES, Shape, Size, Target, Utility, Workload,
};

/// Sums of floats are compared with this much grace.
const ROUNDING: f64 = 1e-9;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum BadRequest {
    #[error("{0} must be finite, and not negative")]
    Amount(&'static str),
    #[error("{0} must be finite, and above zero")]
    Positive(&'static str),
    #[error("node {0} is of a type that the cluster does not have")]
    NoSuchType(usize),
    #[error("the profile must have a size and a rate for each shape on each node type")]
    Misshapen,
    #[error("workload {0} has no pod, or a shape or a node that does not exist or go together")]
    Stray(Id),
    #[error("a utility function needs at least one point")]
    NoUtility,
    #[error("workload {0} is already placed")]
    AlreadyPlaced(Id),
    #[error("workload {0} is not placed")]
    NotPlaced(Id),
}

fn amounts(what: &'static str, values: impl IntoIterator<Item = f64>) -> Result<(), BadRequest> {
    let sound = values.into_iter().all(|value| value.is_finite() && value >= 0.0);
    sound.then_some(()).ok_or(BadRequest::Amount(what))
}

fn positive(what: &'static str, values: impl IntoIterator<Item = f64>) -> Result<(), BadRequest> {
    let sound = values.into_iter().all(|value| value.is_finite() && value > 0.0);
    sound.then_some(()).ok_or(BadRequest::Positive(what))
}
