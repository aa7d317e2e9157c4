//! Workloads that admission has held back.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::{Id, Workload};

/// The highest priority comes first, then the lowest id. Best effort comes last.
#[derive(Clone, Debug, Default)]
pub struct Queue(BTreeSet<(Reverse<Option<i32>>, Id)>);

impl Queue {
    pub fn hold(&mut self, id: Id, workload: &Workload) {
        self.release(id);
        self.0.insert((Reverse(workload.rank()), id));
    }

    pub fn release(&mut self, id: Id) {
        self.0.retain(|&(_, held)| held != id);
    }

    /// The order in which to submit them again.
    pub fn waiting(&self) -> Vec<Id> {
        self.0.iter().map(|&(_, id)| id).collect()
    }
}
