//! What a workload's performance calls for.

use super::plan::Ask;
use crate::resource::Choice;

pub(super) struct Verdict {
    pub met: Option<bool>,
    pub achieved: String,
    pub call: Call,
    pub why: String,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Call {
    /// Too little is known.
    Learn,
    /// Until the last change shows, or there is something to size.
    Wait,
    Plan {
        ask: Ask,
        may_shrink: bool,
    },
    /// More than it has, whatever its load would seem to need: so many cores in all.
    Boost(f64),
    Revert(Choice),
    /// More CPU has not helped. Go back to this, and try another node.
    GiveUp(Choice),
    /// Best-effort neighbours are to go first.
    Clear(Vec<String>),
}
