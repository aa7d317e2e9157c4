//! A task of a known amount of CPU, which reports its progress.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use cpu_time::ThreadTime;

use crate::service;

const STEPS: u32 = 1000;

static DONE: AtomicU64 = AtomicU64::new(0);

pub fn run(work: Duration) {
    for _ in 0..STEPS {
        let start = ThreadTime::now();
        while start.elapsed() < service::slowed(work / STEPS) {}
        DONE.fetch_add(1, Ordering::Relaxed);
    }
}

pub fn progress() -> f64 {
    DONE.load(Ordering::Relaxed) as f64 / f64::from(STEPS)
}
