//! Experiments on copies, one at a time for the whole operator.

mod bench;
mod load;

use std::sync::Arc;

use foresail_cluster::Key;
use tokio::sync::oneshot;
use tokio::task::JoinHandle;
use tracing::info;

use super::round::{Entries, Entry};
use super::{Shared, now};
use crate::resource::Findings;

#[derive(Default)]
pub(super) struct Laboratory {
    running: Option<Running>,
    /// Targets take turns.
    last: Key,
}

struct Running {
    /// The target's UID and generation. An edit may have withdrawn what allowed the experiment.
    version: (String, i64),
    /// Dropping it ends the experiment, and removes its pods.
    leave: Option<oneshot::Sender<()>>,
    task: JoinHandle<Result<Findings, String>>,
}

fn version(entry: &Entry) -> (String, i64) {
    (entry.target.meta.uid.clone(), entry.target.meta.generation)
}

impl Laboratory {
    pub async fn attend(&mut self, shared: &Arc<Shared>, entries: &mut Entries) {
        let Some(running) = &mut self.running else { return self.begin(shared, entries) };
        let entry = entries.get_mut(&self.last);
        let is_wanted = entry.as_deref().is_some_and(|entry| version(entry) == running.version);
        if !is_wanted || !shared.host.is_leading() || shared.host.pause_of(&self.last).is_some() {
            running.leave = None;
        }
        if let Some(Running { task, .. }) =
            self.running.take_if(|running| running.task.is_finished())
        {
            let result = task.await.unwrap_or_else(|cause| Err(cause.to_string()));
            info!("{}: the copy gave {result:?}", self.last);
            entry
                .into_iter()
                .for_each(|entry| entry.tender.experiment_ended(now(), result.clone()));
        }
    }

    fn begin(&mut self, shared: &Arc<Shared>, entries: &mut Entries) {
        let is_current = |entry: &Entry| {
            entry.seen.as_ref().is_some_and(|it| it.meta.generation == entry.target.meta.generation)
        };
        let waiting =
            entries.iter_mut().filter(|(_, entry)| entry.experiment.is_some() && is_current(entry));
        let Some((key, entry)) = waiting.min_by_key(|(key, _)| **key <= self.last) else { return };
        let Some((experiment, seen)) =
            entry.experiment.take().zip(entry.seen.clone()).filter(|_| shared.host.is_leading())
        else {
            return;
        };
        let (leave, left) = oneshot::channel();
        let task = tokio::spawn(bench::conduct(shared.clone(), seen, experiment, left));
        entry.tender.experiment_begun();
        (self.last, self.running) =
            (key.clone(), Some(Running { version: version(entry), leave: Some(leave), task }));
    }
}
