//! Elascale: one pod more above an upper threshold, one fewer below a lower one.

use super::{Context, Proposal, Proposer};

/// The thresholds lie this far above and below the original HPA's target.
const BAND: f64 = 0.1;

pub(super) struct Elascale;

impl Proposer for Elascale {
    fn propose(&mut self, context: &Context) -> Proposal {
        let target = f64::from(context.settings.original.target) / 100.0;
        let current = context.seen.replicas;
        let replicas = match context.utilisation() {
            Some(utilisation) if utilisation >= (target + BAND).min(1.0) => {
                current.saturating_add(1)
            }
            Some(utilisation) if utilisation < (target - BAND).max(target / 2.0) => {
                current.saturating_sub(1)
            }
            Some(_) => current,
            None => 0,
        };
        Proposal { replicas, reason: context.utilisation_reason() }
    }
}
