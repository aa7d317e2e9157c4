//! The cap on the pods that one operator adds to what the HPAs alone would run.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use foresail_cluster::Key;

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
        let added = allowed.saturating_sub(hpa_alone);
        ledger.added.insert(key.clone(), added);
        ledger.total += u64::from(added);
        allowed
    }

    pub fn release(&self, key: &Key) {
        self.ledger().remove(key);
    }

    fn ledger(&self) -> MutexGuard<'_, Ledger> {
        self.ledger.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Ledger {
    fn remove(&mut self, key: &Key) {
        self.total -= u64::from(self.added.remove(key).unwrap_or(0));
    }
}
