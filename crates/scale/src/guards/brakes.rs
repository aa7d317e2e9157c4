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
        // Load that is here, or was within a day, is no wild guess and is never held back.
        let outlook = context.outlook;
        let known = outlook.rate.unwrap_or_default().max(outlook.precedents.peak_of_day());
        // A guard may have asked for more than the cap, and the cap takes nothing away.
        let most = grown.max(whole_pods(context.pods_at(known, settings.safety_target))).max(asked);
        let least = ((f64::from(self.most_asked.push(now, asked)) * KEPT_SHARE) as u32).min(asked);
        let wanted = std::mem::replace(replicas, (*replicas).clamp(least, most));
        match wanted {
            _ if wanted > most => Some(Limit::Growth),
            _ if wanted < least => Some(Limit::Release),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use foresail_series::Time;
    use foresail_service::{Capacity, HpaSpec, Pods};

    use super::*;
    use crate::{Demand, Observation, Outlook, Settings};

    /// The count in each minute, from five, while a thousand pods are proposed.
    fn climb(rate: f64) -> Vec<u32> {
        let settings = &Settings::new(Capacity::default(), HpaSpec::stock(70, 1, 1000));
        let outlook = &Outlook { rate: Some(rate), ..Outlook::default() };
        let (mut brakes, mut count) = (Brakes::default(), 5);
        let mut tick = |now: Time| {
            let (demand, pods) = (Demand::Exact(rate), &Pods::new(count, 0));
            let seen = &Observation { now, measured: now, demand, replicas: count, ready: count };
            let context = Context { settings, seen, outlook, original: count, pods };
            let asked = std::mem::replace(&mut count, 1000);
            let limit = brakes.apply(&context, asked, &mut count);
            assert_eq!(limit, (count < 1000).then_some(Limit::Growth));
            count
        };
        let counts: Vec<u32> = (0..16).map(|index| tick(Time::from_unix(15 * index))).collect();
        counts.into_iter().skip(3).step_by(4).collect()
    }

    #[test]
    fn a_forecast_may_multiply_the_count_by_four_in_a_minute() {
        assert_eq!(climb(4.0), [20, 80, 320, 1000]);
    }

    #[test]
    fn load_that_is_here_is_not_held_back() {
        assert_eq!(climb(400.0), [500, 1000, 1000, 1000]);
    }
}
