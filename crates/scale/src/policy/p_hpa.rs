//! p-HPA: extra pods while the request rate is climbing. Otherwise the HPA decides alone.

use foresail_series::Time;
use foresail_service::{TICK, whole_pods};

use super::{Context, Proposal, Proposer};
use crate::{Reason, Settings};

pub(super) struct PHpa {
    /// From the measured tick until a pod asked for now is ready.
    lead: i64,
    hold: Option<(Proposal, Time)>,
}

impl PHpa {
    pub fn new(settings: &Settings) -> Self {
        Self { lead: settings.startup + settings.metric_delay, hold: None }
    }
}

impl Proposer for PHpa {
    fn propose(&mut self, context: &Context) -> Proposal {
        let seen = context.seen;
        // The HPA's window does not remember a floor, so the pods are held until it can see them work.
        self.hold = self.hold.filter(|&(_, until)| seen.now < until);
        if let Some((surge, utilisation)) = context.outlook.surge.zip(context.utilisation()) {
            let extra = whole_pods(surge.slope * utilisation * (self.lead / TICK) as f64);
            // On top of what the HPA wants. On top of the ready pods, each that arrived would bring the next.
            let target = f64::from(context.settings.safety_target) / 100.0;
            let wanted = whole_pods(f64::from(seen.ready) * utilisation / target);
            let mut proposal = Proposal {
                replicas: wanted.saturating_add(extra),
                reason: context.surge_reason(surge),
            };
            proposal.raise(self.hold.map(|(held, _)| held));
            self.hold = Some((proposal, seen.now + self.lead + TICK));
        }
        self.hold.map_or(Proposal { replicas: 0, reason: Reason::NoSurge }, |(held, _)| held)
    }

    fn runs_beside_an_hpa(&self) -> bool {
        true
    }
}
