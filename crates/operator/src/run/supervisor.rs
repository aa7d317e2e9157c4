//! Keeps one task running for each of the leader's scalers.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use foresail_cluster::{Key, Scaler, TargetRef};
use tokio::task::JoinHandle;

use super::turns::Turns;
use super::worker;
use super::world::{Live, World};

/// Well inside the 30 s that Kubernetes allows a pod.
const TIME_TO_SAVE: Duration = Duration::from_secs(10);
/// A task that has panicked is started again, but no sooner than this after its last start.
const RESTART_WAIT: Duration = Duration::from_secs(15);

#[derive(Default)]
pub(super) struct Supervisor {
    tasks: HashMap<Key, Task>,
    turns: Turns,
    /// When it last went through the scalers, and for which of them and which role.
    looked: Option<(Instant, (u64, bool))>,
}

struct Task {
    subject: (String, Option<TargetRef>),
    started: Instant,
    handle: JoinHandle<()>,
}

/// A scaler that is made anew, or given another workload, starts afresh.
fn subject(scaler: &Scaler) -> (String, Option<TargetRef>) {
    (scaler.meta.uid.clone(), scaler.spec.as_ref().ok().map(|spec| spec.target_ref.clone()))
}

impl Supervisor {
    pub(crate) fn reconcile(&mut self, world: &Arc<World>) {
        let is_standby = world.is_standby();
        let state = (world.scalers.membership(), is_standby);
        let unchanged = |(at, then): (Instant, _)| then == state && at.elapsed() < RESTART_WAIT;
        if !world.edited.swap(false, Ordering::AcqRel) && self.looked.is_some_and(unchanged) {
            return;
        }
        self.looked = Some((Instant::now(), state));
        // Tasks outlast an API server that is away, and only cannot write meanwhile.
        let scalers = if is_standby { Vec::new() } else { world.own_scalers() };
        let wanted: BTreeMap<Key, _> =
            scalers.into_iter().map(|scaler| (scaler.meta.key(), scaler)).collect();
        self.tasks.retain(|key, task| {
            let died = task.handle.is_finished() && task.started.elapsed() > RESTART_WAIT;
            let keep =
                !died && wanted.get(key).is_some_and(|scaler| subject(scaler) == task.subject);
            if !keep {
                task.handle.abort();
                world.live().remove(key);
                world.budget.release(key);
                world.pool.release(key);
            }
            keep
        });
        // Before any task starts, or the first would find the whole cap free.
        let new = wanted.iter().filter(|(key, _)| !self.tasks.contains_key(key));
        new.for_each(|(_, scaler)| world.budget.inherit(scaler));
        for (key, scaler) in wanted {
            self.tasks.entry(key).or_insert_with_key(|key| {
                let live = Live::default();
                let wake = live.wake.clone();
                world.live().insert(key.clone(), live);
                let (subject, turn) = (subject(&scaler), self.turns.next(&key.namespace));
                Task {
                    subject,
                    started: Instant::now(),
                    handle: tokio::spawn(worker::work(world.clone(), scaler, wake, turn)),
                }
            });
        }
    }

    /// Lets each task finish its tick and save its record.
    pub async fn stop(self, world: &World) {
        world.stopping.store(true, Ordering::Release);
        world.live().values().for_each(|live| live.wake.notify_one());
        let deadline = tokio::time::Instant::now() + TIME_TO_SAVE;
        for mut task in self.tasks.into_values() {
            let _ = tokio::time::timeout_at(deadline, &mut task.handle).await;
            task.handle.abort();
        }
    }
}
