//! Sentences that compare a run with today's.

use foresail_series::spell_duration;

use crate::figures::{HOURS_A_MONTH, count, money, share};
use crate::{Backtest, Run};

pub(super) struct Phrases<'a> {
    backtest: &'a Backtest,
    months: f64,
    requests: f64,
}

impl<'a> Phrases<'a> {
    pub fn new(backtest: &'a Backtest) -> Self {
        let months = backtest.load.scored_seconds() as f64 / 3600.0 / HOURS_A_MONTH;
        Self { backtest, months, requests: backtest.load.scored_requests() }
    }

    pub fn today(&self) -> String {
        let Backtest { today, setup, input, .. } = self.backtest;
        let monthly = self.monthly(today.totals.money(setup));
        match today.totals.unserved {
            0.0 => format!("Your HPA spends {monthly} on pods, and served every request."),
            unserved => format!(
                "Your HPA spends {monthly} on pods. In these {} it left {} {} unserved ({}), in {} minutes over capacity.",
                spell_duration(self.backtest.load.scored_seconds()),
                count(unserved),
                input.noun(),
                share(unserved / self.requests),
                count(today.totals.minutes_over_capacity),
            ),
        }
    }

    /// What `subject` would have done differently.
    pub fn outcome(&self, subject: &str, run: &Run) -> String {
        format!("{subject} would have used {} and left {}.", self.pods(run), self.unserved(run))
    }

    pub fn pods(&self, run: &Run) -> String {
        let Backtest { today, setup, .. } = self.backtest;
        let difference = run.totals.pod_minutes / today.totals.pod_minutes - 1.0;
        let monthly = self.monthly((run.totals.money(setup) - today.totals.money(setup)).abs());
        match difference {
            ..-0.005 => format!("{} less pod time (saving {monthly})", share(-difference)),
            0.005.. => format!("{} more pod time (adding {monthly})", share(difference)),
            _ => "the same pod time".to_owned(),
        }
    }

    pub fn unserved(&self, run: &Run) -> String {
        let (noun, before, after) =
            (self.backtest.input.noun(), self.backtest.today.totals.unserved, run.totals.unserved);
        if after == 0.0 {
            format!("no {noun} unserved")
        } else if after < 0.995 * before {
            // 99.7% fewer must not read as all of them.
            format!("{} fewer {noun} unserved", share((1.0 - after / before).min(0.99)))
        } else if after <= 1.005 * before {
            format!("as many {noun} unserved")
        } else {
            format!("more {noun} unserved: {} ({})", count(after), share(after / self.requests))
        }
    }

    fn monthly(&self, amount: f64) -> String {
        format!("{} a month", money(amount / self.months, &self.backtest.setup.price))
    }
}
