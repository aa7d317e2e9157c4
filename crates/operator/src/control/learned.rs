//! How long pods take to start. The estimate is sticky, since new settings cost the engine its
//! short-term memory.

use foresail_cluster::{Pod, Seconds, Startup};
use foresail_series::Time;
use foresail_service::TICK;
use serde::{Deserialize, Serialize};

const USUAL_STARTUP: i64 = 120;
const KEPT_STARTS: usize = 50;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Startups {
    /// Oldest first.
    seconds: Vec<i64>,
    /// When the last pod counted became ready.
    newest: Time,
    planned: Option<i64>,
}

impl Startups {
    /// Plans allow for the 90th percentile, unless the time is `given`.
    pub fn learn(&mut self, pods: &[Pod], given: Option<Seconds>) -> Startup {
        let starts = pods.iter().filter_map(Pod::start);
        let mut starts: Vec<_> = starts.filter(|&(ready, _)| ready > self.newest).collect();
        starts.sort_unstable();
        self.newest = starts.last().map_or(self.newest, |&(ready, _)| ready);
        self.seconds.extend(starts.iter().map(|&(_, took)| took));
        self.seconds.drain(..self.seconds.len().saturating_sub(KEPT_STARTS));

        let mut sorted = self.seconds.clone();
        sorted.sort_unstable();
        let percentile =
            |percent: usize| sorted.get((sorted.len() * percent).div_ceil(100).max(1) - 1).copied();
        if let Some(slow) = percentile(90).map(|seconds| (seconds + TICK - 1) / TICK * TICK) {
            self.planned.take_if(|planned| slow > *planned || 4 * slow < 3 * *planned);
            self.planned.get_or_insert(slow);
        }
        Startup {
            planned_seconds: given.map(|given| given.0).or(self.planned).unwrap_or(USUAL_STARTUP),
            median_seconds: percentile(50).unwrap_or(0),
            longest_seconds: percentile(100).unwrap_or(0),
            samples: sorted.len(),
        }
    }
}
