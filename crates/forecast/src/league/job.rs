use serde::{Deserialize, Serialize};

use crate::{Training, Weights};

/// Tells a league which of its jobs a result belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct JobId(pub(super) u64);

/// Costly learning, for the caller to run where it delays no decision.
pub struct TrainJob {
    pub id: JobId,
    pub model: &'static str,
    pub(super) training: Box<dyn Training>,
}

impl TrainJob {
    /// About how many multiplications it takes.
    pub fn work(&self) -> u64 {
        self.training.work()
    }

    pub fn run(self) -> Weights {
        self.training.run()
    }
}

impl std::fmt::Debug for TrainJob {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("TrainJob").field("id", &self.id).field("model", &self.model).finish()
    }
}
