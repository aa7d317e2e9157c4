//! Answers to traffic that no forecast saw coming: a surge, saturation, a collapse.

use foresail_series::{MINUTE, Time};
use foresail_service::{TICK, whole_pods};

use crate::Reason;
use crate::lookout::Collapse;
use crate::policy::{Context, Proposal};

/// A ramp is followed up to this multiple of the present load.
const FURTHEST_RAMP: f64 = 4.0;
/// A slope is a mean over the ticks gone by, and so trails that of a ramp that steepens.
const STEEPENING: f64 = 1.2;

#[derive(Default)]
pub(super) struct TrafficGuard {
    /// Pods asked for in an emergency stay until they have been ready for a while.
    hold: Option<(Proposal, Time)>,
}

impl TrafficGuard {
    pub fn holding(replicas: u32, until: Time) -> Self {
        Self { hold: Some((Proposal { replicas, reason: Reason::Settling }, until)) }
    }

    pub fn held_until(&self) -> Time {
        self.hold.map_or(Time::default(), |(_, until)| until)
    }

    pub fn minimum(&mut self, context: &Context, asked: u32) -> Option<Proposal> {
        let now = context.seen.now;
        self.hold = self.hold.filter(|&(_, until)| now < until);
        // Full pods do not stop a ramp, which may well ask for more than saturation does.
        let answers = [surge(context), saturation(context)].into_iter().flatten();
        if let Some(mut emergency) = answers.max_by_key(|answer| answer.replicas) {
            emergency.raise(self.hold.map(|(held, _)| held));
            self.hold = Some((emergency, now + context.settings.startup + MINUTE));
        }
        let held = self.hold.map(|(held, _)| held);
        let reason = match context.outlook.collapse {
            None => return held,
            Some(Collapse::Rebound { .. }) => Reason::Rebound,
            Some(Collapse::Dip { expected, until }) => {
                let rate = context.outlook.rate.unwrap_or_default() as f32;
                Reason::Collapse { rate, expected: expected as f32, until }
            }
        };
        // Under a floor the HPA may have been running more pods than we asked for, and would let them go.
        let mut holding = Proposal { replicas: asked.max(context.seen.replicas), reason };
        holding.raise(held);
        Some(holding)
    }
}

fn saturation(context: &Context) -> Option<Proposal> {
    let saturation = context.outlook.saturation?;
    let replicas = whole_pods(context.settings.capacity.pods_for(saturation.feared_demand()));
    Some(Proposal { replicas, reason: Reason::Saturated { rate: saturation.served as f32 } })
}

/// The planner knows bursts that the service has had before. This answers a ramp, by where it will
/// be when pods are ready, and a jump to a load that the last day has not seen.
fn surge(context: &Context) -> Option<Proposal> {
    let (settings, outlook) = (context.settings, context.outlook);
    let surge = outlook.surge.filter(|surge| surge.climbing || outlook.record)?;
    let present = settings.capacity.pods_for(surge.rate);
    let replicas = whole_pods(if surge.climbing {
        let ticks = ((settings.metric_delay + settings.startup) / TICK) as f64;
        // Growth is taken to compound, so the margin is small for pods that start soon.
        present * (STEEPENING * surge.slope / present * ticks).exp().min(FURTHEST_RAMP)
    } else {
        present
    });
    (replicas > context.seen.replicas)
        .then(|| Proposal { replicas, reason: context.surge_reason(surge) })
}
