//! Notices traffic falling far below all expectation, as when a caller is down. It will come back
//! all at once, with retries, faster than pods can start.

use foresail_forecast::{History, Quantiles};
use foresail_series::{MINUTE, Time};
use foresail_service::TICK;

/// A collapse is load under this share of the lowest expectation.
const DEPTH: f64 = 0.4;
/// It is over when load regains this share.
const RECOVERY: f64 = 0.7;
/// One that lasts longer is the new level.
const LONGEST: i64 = 15 * MINUTE;
const REBOUND: i64 = 5 * MINUTE;
/// A level seen in this many recent minutes is not unexpected.
const RECENT_MINUTES: usize = 60;
/// With fewer requests expected in a tick, a quiet one is chance.
const FEWEST_REQUESTS: f64 = 20.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Collapse {
    Dip { expected: f64, until: Time },
    Rebound { until: Time },
}

#[derive(Clone, Debug, Default)]
pub(super) struct CollapseWatch {
    state: Option<Collapse>,
    lowest_expected: f64,
    /// After accepting a new level, the models need a while to agree with it.
    quiet_until: Option<Time>,
}

impl CollapseWatch {
    pub fn watch(
        &mut self,
        now: Time,
        rate: Option<f64>,
        forecast: Option<&Quantiles>,
        history: &History,
    ) -> Option<Collapse> {
        self.state = match self.state {
            Some(Collapse::Dip { until, .. }) if now >= until => {
                self.quiet_until = Some(now + LONGEST);
                None
            }
            Some(Collapse::Dip { .. })
                if rate.is_some_and(|rate| rate >= RECOVERY * self.lowest_expected) =>
            {
                Some(Collapse::Rebound { until: now + REBOUND })
            }
            Some(Collapse::Rebound { until }) if now >= until => None,
            None if !self.is_settling(now) => rate
                .zip(forecast)
                .and_then(|(rate, forecast)| self.begin(now, rate, forecast, history)),
            state => state,
        };
        self.state
    }

    pub fn is_settling(&self, now: Time) -> bool {
        self.quiet_until.is_some_and(|until| now < until)
    }

    fn begin(
        &mut self,
        now: Time,
        rate: f64,
        forecast: &Quantiles,
        history: &History,
    ) -> Option<Collapse> {
        if rate >= DEPTH * forecast.at(0.1) {
            return None;
        }
        // A drop that came at this time yesterday or last week is the service's routine.
        let around = |days: i64| {
            let ago = (history.time_ahead(0) - history.calendar().days_before(now, days)) / MINUTE;
            (ago - 5..=ago + 5).map(|ago| ago.max(0) as usize)
        };
        let precedents = (0..RECENT_MINUTES).chain(around(1)).chain(around(7));
        self.lowest_expected =
            precedents.filter_map(|ago| history.ago(ago)).fold(forecast.at(0.1), f64::min);
        let collapsed = rate < DEPTH * self.lowest_expected
            && self.lowest_expected * TICK as f64 >= FEWEST_REQUESTS;
        collapsed.then(|| Collapse::Dip { expected: forecast.median(), until: now + LONGEST })
    }
}
