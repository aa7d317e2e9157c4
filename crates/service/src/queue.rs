use std::collections::VecDeque;

use crate::TICK;

/// Requests waiting for a pod, first in first out, in one-second intervals.
///
/// Always: arrived = served + lost + waiting.
#[derive(Clone, Debug)]
pub(crate) struct Queue {
    timeout: usize,
    /// What is left of each second's arrivals, the oldest first.
    by_age: VecDeque<f64>,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Flow {
    pub served: f64,
    pub lost: f64,
}

impl Queue {
    pub fn new(timeout: i64) -> Self {
        Self { timeout: timeout.max(0) as usize, by_age: VecDeque::new() }
    }

    pub fn waiting(&self) -> f64 {
        self.by_age.iter().sum()
    }

    /// Runs a tick at these rates a second. `on_wait` hears of the requests served after a wait,
    /// as seconds and a count.
    #[inline]
    pub fn run_tick(
        &mut self,
        demand: f64,
        capacity: f64,
        on_wait: impl FnMut(usize, f64),
    ) -> Flow {
        if self.by_age.is_empty() && (demand <= capacity || self.timeout == 0) {
            let served = demand.min(capacity);
            return Flow { served: served * TICK as f64, lost: (demand - served) * TICK as f64 };
        }
        self.run_seconds(demand, capacity, on_wait)
    }

    fn run_seconds(
        &mut self,
        demand: f64,
        capacity: f64,
        mut on_wait: impl FnMut(usize, f64),
    ) -> Flow {
        let mut flow = Flow::default();
        for _ in 0..TICK {
            self.by_age.push_back(demand);
            let mut free = capacity;
            while let Some(&oldest) = self.by_age.front() {
                let taken = oldest.min(free);
                free -= taken;
                flow.served += taken;
                if self.by_age.len() > 1 {
                    on_wait(self.by_age.len() - 1, taken);
                }
                if taken < oldest {
                    self.by_age[0] -= taken;
                    break;
                }
                self.by_age.pop_front();
            }
            if self.by_age.len() > self.timeout {
                flow.lost += self.by_age.pop_front().unwrap_or_default();
            }
        }
        flow
    }
}
