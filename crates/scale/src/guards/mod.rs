//! What stands between a policy's proposal and the workload.
//!
//! The brakes and the traffic guards are the default policy's; the published policies run without
//! them. What the user announced, the bounds, and the rule that unknown is not zero hold for all.

mod brakes;
mod outage;
mod traffic;

use foresail_series::Time;
use foresail_service::whole_pods;

use self::brakes::Brakes;
pub(crate) use self::outage::HOLD;
use self::outage::OutageGuard;
use self::traffic::TrafficGuard;
use crate::policy::{Context, Proposal};
use crate::{Checkpoint, Limit, Mode, Policy, Reason};

pub(crate) struct Guards {
    /// The last count asked for.
    asked: Option<u32>,
    brakes: Brakes,
    traffic: TrafficGuard,
    outage: OutageGuard,
}

impl Guards {
    pub fn new(saved: Option<&Checkpoint>) -> Self {
        Self {
            asked: saved.map(|saved| saved.asked),
            brakes: Brakes::default(),
            traffic: saved.map_or_else(TrafficGuard::default, |saved| {
                TrafficGuard::holding(saved.asked, saved.held_until)
            }),
            outage: OutageGuard::default(),
        }
    }

    pub fn checkpoint(&self) -> Checkpoint {
        Checkpoint {
            asked: self.asked.unwrap_or(0),
            held_until: self.traffic.held_until(),
            ..Checkpoint::default()
        }
    }

    pub fn apply(
        &mut self,
        context: &Context,
        mut proposal: Proposal,
    ) -> (Proposal, Option<Limit>) {
        let (settings, seen) = (context.settings, context.seen);
        // In direct mode the count may have been set by hand or by a rollout, and that is where we are.
        let asked =
            if settings.mode == Mode::Direct { seen.replicas } else { self.asked.unwrap_or(0) };
        let mut limit = None;
        if settings.policy == Policy::Foresail {
            limit = self.brakes.apply(context, asked, &mut proposal.replicas);
            // Also on a tie: whoever is on call should hear of the emergency.
            if let Some(emergency) = self.traffic.minimum(context, asked)
                && emergency.replicas >= proposal.replicas
            {
                (proposal, limit) = (emergency, None);
            }
        }
        for minimum in [announced(context), scheduled(context), self.outage.minimum(context, asked)]
        {
            if proposal.raise(minimum) {
                limit = None;
            }
        }
        let bounded = settings.original.clamp(proposal.replicas);
        if bounded != proposal.replicas {
            limit = Some(if bounded < proposal.replicas { Limit::Maximum } else { Limit::Minimum });
        }
        self.asked = Some(bounded);
        (Proposal { replicas: bounded, ..proposal }, limit)
    }
}

/// The size of an event is a guess, so it gets the headroom that the original HPA would give.
fn announced(context: &Context) -> Option<Proposal> {
    let (event, rate) = context.outlook.event?;
    let planned = context.pods_at(rate, context.settings.original.target);
    let reason = Reason::Event { multiple: event.multiple as f32, until: event.end };
    Some(Proposal { replicas: whole_pods(planned).max(context.original), reason })
}

/// Pods start early enough to be ready when a window opens.
fn scheduled(context: &Context) -> Option<Proposal> {
    let (settings, now) = (context.settings, context.seen.now);
    let open_at = |time: Time| {
        let open =
            settings.minimums.iter().filter(|window| window.is_open(settings.calendar.local(time)));
        open.map(|window| window.replicas).max()
    };
    let replicas = open_at(now).max(open_at(now + settings.startup))?;
    Some(Proposal { replicas, reason: Reason::Schedule })
}
