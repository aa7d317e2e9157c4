//! The cap on the pods that one operator adds to what the HPAs alone would run.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use foresail_cluster::{Condition, Key, Mode, Scaler};

#[derive(Default)]
pub struct Budget {
    cap: Option<u32>,
    ledger: Mutex<Ledger>,
}

#[derive(Default)]
struct Ledger {
    added: HashMap<Key, u32>,
    total: u64,
}

impl Budget {
    pub fn new(cap: Option<u32>) -> Self {
        Self { cap, ledger: Mutex::default() }
    }

    pub fn cap(&self) -> Option<u32> {
        self.cap
    }

    pub fn added(&self) -> u64 {
        self.ledger().total
    }

    /// As much of `wanted` as the cap leaves room for. It stops growth, and never takes away pods
    /// that are `running`.
    pub(super) fn allow(&self, key: &Key, wanted: u32, hpa_alone: u32, running: u32) -> u32 {
        let mut ledger = self.ledger();
        ledger.remove(key);
        let taken = u32::try_from(ledger.total).unwrap_or(u32::MAX);
        let room = self.cap.map_or(u32::MAX, |cap| cap.saturating_sub(taken));
        let allowed = wanted.min(hpa_alone.saturating_add(room).max(running));
        ledger.set(key, allowed.saturating_sub(hpa_alone));
        allowed
    }

    /// Counts pods that have been added already, whatever the cap.
    pub(super) fn carry(&self, key: &Key, added: u32) {
        self.ledger().set(key, added);
    }

    /// Counts what the last leader added for a scaler, so that others do not take that room before
    /// its first tick.
    pub fn inherit(&self, scaler: &Scaler) {
        let acted = |ready: &Condition| matches!(&*ready.reason, "Scaling" | "Capped" | "Paused");
        if let (Ok(spec), Some(status)) = (&scaler.spec, &scaler.status)
            && let Some(hpa_alone) = status.hpa_alone
            && spec.mode != Mode::Observe
            && status.condition(Condition::READY).is_some_and(acted)
        {
            self.carry(&scaler.meta.key(), status.desired.saturating_sub(hpa_alone));
        }
    }

    pub fn release(&self, key: &Key) {
        self.ledger().remove(key);
    }

    fn ledger(&self) -> MutexGuard<'_, Ledger> {
        self.ledger.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Ledger {
    fn set(&mut self, key: &Key, added: u32) {
        self.remove(key);
        self.added.insert(key.clone(), added);
        self.total += u64::from(added);
    }

    fn remove(&mut self, key: &Key) {
        self.total -= u64::from(self.added.remove(key).unwrap_or(0));
    }
}
