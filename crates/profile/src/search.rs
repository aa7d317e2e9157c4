//! Chooses the rates of a sweep: up until one breaks the bound, and then by halves.

use std::ops::ControlFlow;

use crate::numbers::rounded;
use crate::{Ending, Step, Verdict};

/// Requests a second. A slower step would take minutes to say anything.
pub const LOWEST_RATE: f64 = 0.5;
/// The search ends when a good rate and a bad one are this close.
const RESOLUTION: f64 = 1.02;
/// A rate must fail this often, since the service or the machine may merely have paused.
const TRIES: usize = 2;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Search {
    pub first_rate: f64,
    /// From one rate to the next, until the capacity is bracketed.
    pub growth: f64,
    pub highest_rate: f64,
}

impl Search {
    /// The rate to try after these steps, or why there is none.
    pub fn next(&self, steps: &[Step]) -> ControlFlow<Ending, f64> {
        let highest = rounded(self.highest_rate);
        let try_at = |rate: f64| ControlFlow::Continue(rounded(rate).min(highest));
        let Some(last) = steps.last() else { return try_at(self.first_rate) };
        let tries = || steps.iter().filter(|step| step.offered == last.offered);
        let judged = tries().filter(|step| step.verdict != Verdict::Unsent).count();
        if last.verdict != Verdict::Within && judged < TRIES && tries().count() < 2 * TRIES {
            return try_at(last.offered);
        }
        let within = steps.iter().filter(|step| step.verdict == Verdict::Within);
        let good = within.map(|step| step.offered).fold(0.0, f64::max);
        let above = || steps.iter().filter(|step| step.offered > good);
        let Some(bad) = above().map(|step| step.offered).min_by(f64::total_cmp) else {
            return match good < highest {
                true => try_at(good * self.growth),
                false => ControlFlow::Break(Ending::HighestRate),
            };
        };
        // A rate that was slow, but kept up with, is no ceiling until the next one fails too.
        let may_be_pause = |step: &Step| step.offered == bad && !step.is_overload();
        if bad < highest && above().all(may_be_pause) {
            try_at(bad * self.growth)
        } else if good == 0.0 && bad > LOWEST_RATE {
            try_at((bad / 2.0).max(LOWEST_RATE))
        } else if good > 0.0 && bad > good * RESOLUTION {
            try_at((good * bad).sqrt())
        } else if good > 0.0 && last.offered != bad {
            // What failed may have failed in a bad minute that has passed.
            try_at(bad)
        } else {
            let at_bad = above().rfind(|step| step.offered == bad);
            let unsent = at_bad.is_some_and(|step| step.verdict == Verdict::Unsent);
            ControlFlow::Break(if unsent { Ending::Generator } else { Ending::Service })
        }
    }
}
