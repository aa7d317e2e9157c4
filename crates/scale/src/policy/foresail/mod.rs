//! The default policy: a floor for the forecast peak over the start-up time.

use foresail_series::MINUTE;
use foresail_service::{RecentMax, whole_pods};

use super::{Context, Proposal, Proposer};
use crate::Settings;

pub(super) struct Foresail {
    recent: RecentMax<u32>,
}

impl Foresail {
    pub fn new(settings: &Settings) -> Self {
        Self { recent: RecentMax::new(settings.startup + MINUTE) }
    }
}

impl Proposer for Foresail {
    fn propose(&mut self, context: &Context) -> Proposal {
        let forecast = match context.forecast() {
            Ok(forecast) => forecast,
            Err(proposal) => return proposal,
        };
        let rate = forecast.peak.at(1.0 - 2.0 / context.settings.shortfall_cost);
        let replicas = self
            .recent
            .push(context.seen.now, whole_pods(context.settings.capacity.pods_for(rate)));
        Proposal { replicas, reason: context.forecast_reason(replicas) }
    }
}
