//! Bounds on how fast the count moves, so that a wrong forecast does bounded harm.

use std::cmp::Reverse;

use foresail_series::MINUTE;
use foresail_service::{RecentMax, whole_pods};

use crate::Limit;
use crate::policy::Context;

/// A factor alone would pin a small service: four times one pod is still only four.
const ALWAYS_ALLOWED_PODS: u32 = 10;
/// The share of the count that stays for at least another minute.
const KEPT_SHARE: f64 = 0.5;

pub(super) struct Brakes {
    fewest_running: RecentMax<Reverse<u32>>,
    most_asked: RecentMax<u32>,
}

impl Default for Brakes {
    fn default() -> Self {
        Self { fewest_running: RecentMax::new(MINUTE), most_asked: RecentMax::new(MINUTE) }
    }
}

impl Brakes {
    pub fn apply(&mut self, context: &Context, asked: u32, replicas: &mut u32) -> Option<Limit> {
        let (now, settings) = (context.seen.now, context.settings);
        let Reverse(base) =
            self.fewest_running.push(now, Reverse(context.seen.replicas.max(asked)));
        let grown = whole_pods(f64::from(base) * settings.max_growth)
            .max(base.saturating_add(ALWAYS_ALLOWED_PODS));
        // Load that is already here is no forecast, and is never held back.
        let present = whole_pods(
            context.pods_at(context.outlook.rate.unwrap_or_default(), settings.safety_target),
        );
        let most = grown.max(present).max(asked);
        let least = ((f64::from(self.most_asked.push(now, asked)) * KEPT_SHARE) as u32).min(asked);
        let wanted = std::mem::replace(replicas, (*replicas).clamp(least, most));
        match wanted {
            _ if wanted > most => Some(Limit::Growth),
            _ if wanted < least => Some(Limit::Release),
            _ => None,
        }
    }
}
