//! Shows that long work is moving, on stderr.

use std::io::{IsTerminal, stderr};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::output;

/// Quick work shows nothing.
const PATIENCE: Duration = Duration::from_millis(400);
/// A log cannot be redrawn, so it gets a line now and then.
const SECONDS_BETWEEN_LINES: u64 = 10;

pub struct Progress {
    task: &'static str,
    started: Instant,
    bar: Option<ProgressBar>,
    lines: AtomicU64,
}

impl Progress {
    pub fn new(task: &'static str) -> Self {
        let style = ProgressStyle::with_template("{prefix} {bar:30} {msg}")
            .ok()
            .filter(|_| stderr().is_terminal());
        let bar = |style| {
            ProgressBar::new(1000)
                .with_style(style)
                .with_prefix(task)
                .with_finish(ProgressFinish::AndClear)
        };
        Self { task, started: Instant::now(), bar: style.map(bar), lines: AtomicU64::new(0) }
    }

    /// A pipe has no total.
    pub fn count(&self, done: u64, total: Option<u64>) {
        self.show(total.filter(|&total| total > 0).map(|total| done as f64 / total as f64));
    }

    pub fn share(&self, done: f64) {
        self.show(Some(done));
    }

    fn show(&self, done: Option<f64>) {
        let elapsed = self.started.elapsed();
        let due = elapsed.as_secs() / SECONDS_BETWEEN_LINES;
        let figure = || match done {
            Some(done) => format!("{:.0}%", 100.0 * done),
            None => format!("{} s so far", elapsed.as_secs()),
        };
        match &self.bar {
            Some(bar) if elapsed > PATIENCE => {
                bar.set_position((1000.0 * done.unwrap_or_default()) as u64);
                bar.set_message(figure());
            }
            None if self.lines.fetch_max(due, Ordering::Relaxed) < due => {
                output::note(self.task, figure());
            }
            _ => {}
        }
    }
}
