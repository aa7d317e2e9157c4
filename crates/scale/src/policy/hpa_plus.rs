//! HPA+ (Toka et al.): the leading model's forecast over a fixed margin.

use foresail_forecast::Quantiles;
use foresail_service::whole_pods;

use super::{Context, Proposal, Proposer};

pub(super) struct HpaPlus;

impl Proposer for HpaPlus {
    fn propose(&mut self, context: &Context) -> Proposal {
        let forecast = match context.forecast() {
            Ok(forecast) if forecast.trusted => forecast,
            Ok(_) => return context.unsure(),
            Err(proposal) => return proposal,
        };
        // The paper's pods start within its one-minute forecast; slower ones need the minutes between.
        let rate = forecast.steps[..=context.lead_step()]
            .iter()
            .map(Quantiles::median)
            .fold(0.0, f64::max);
        let replicas =
            whole_pods(context.settings.capacity.pods_for(rate) / context.settings.excess);
        Proposal { replicas, reason: context.forecast_reason(replicas) }
    }
}
