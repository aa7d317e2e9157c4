//! Unknown is not zero: nothing is lowered on missing, stale or partial data.

use foresail_series::{MINUTE, Time};
use foresail_service::whole_pods;

use crate::policy::{Context, Proposal};
use crate::{Mode, Reason};

/// After this long without data, an HPA that still has its own metrics knows better than we do.
pub(crate) const HOLD: i64 = 15 * MINUTE;
/// The share that is then kept from each minute to the next.
const KEPT_SHARE: f64 = 0.9;
/// Rates are too low for the first samples after an outage, until their window has filled.
const GOOD_SAMPLES: u32 = 8;

#[derive(Default)]
pub(super) struct OutageGuard {
    /// When the data failed, and what was asked for then.
    outage: Option<(Time, u32)>,
    good_in_a_row: u32,
}

impl OutageGuard {
    pub fn minimum(&mut self, context: &Context, asked: u32) -> Option<Proposal> {
        let now = context.seen.now;
        if context.outlook.reliable {
            self.outage = None;
            self.good_in_a_row = self.good_in_a_row.saturating_add(1);
            return (self.good_in_a_row < GOOD_SAMPLES)
                .then_some(Proposal { replicas: asked, reason: Reason::Settling });
        }
        self.good_in_a_row = 0;
        let (since, held) = self.outage.get_or_insert((now, asked));
        let (lasted, seconds) = (now - *since, u32::try_from(now - *since).unwrap_or(u32::MAX));
        // A partial answer is a lower bound.
        let rate = context.outlook.rate.unwrap_or_default();
        let seen = whole_pods(context.settings.capacity.pods_for(rate));
        // In direct mode there is no HPA to hand back to.
        if lasted < HOLD || context.settings.mode == Mode::Direct {
            *held = asked.max(seen);
            return Some(Proposal { replicas: *held, reason: Reason::NoData { seconds } });
        }
        let steps = ((lasted - HOLD) / MINUTE + 1) as f64;
        let replicas = seen.max((f64::from(*held) * KEPT_SHARE.powf(steps)) as u32);
        Some(Proposal { replicas, reason: Reason::Releasing { seconds } })
    }
}
