//! The policies. Each proposes a count from the same outlook, and the guards do the rest.

mod elascale;
mod foresail;
mod hpa_plus;
mod madu;
mod p_hpa;
mod rl;

use foresail_forecast::Forecast;
use foresail_series::{MINUTE, Time};
use foresail_service::{Pods, TICK};

use crate::lookout::Surge;
use crate::{Observation, Outlook, Policy, Reason, Scores, Settings};

pub(crate) fn proposer(settings: &Settings) -> Box<dyn Proposer> {
    match settings.policy {
        Policy::Foresail => Box::new(foresail::Foresail::new(settings)),
        Policy::HpaPlus => Box::new(EveryMinute::new(hpa_plus::HpaPlus)),
        Policy::PHpa => Box::new(p_hpa::PHpa::new(settings)),
        Policy::Madu => Box::new(EveryMinute::new(madu::Madu)),
        Policy::Elascale => Box::new(EveryMinute::new(elascale::Elascale)),
        Policy::Rl => Box::new(EveryMinute::new(rl::Rl::new(settings))),
    }
}

pub(crate) trait Proposer: Send {
    /// Called once for each observation.
    fn propose(&mut self, context: &Context) -> Proposal;

    /// Whether it only adds to what an HPA does, so that direct mode must supply one.
    fn runs_beside_an_hpa(&self) -> bool {
        false
    }

    /// What it has learned that is worth keeping over a restart.
    fn scores(&self) -> Option<Scores> {
        None
    }

    fn restore(&mut self, _scores: &Scores) {}
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Proposal {
    pub replicas: u32,
    pub reason: Reason,
}

impl Proposal {
    /// Takes `minimum`, with its reason, if it is higher; and says whether it was.
    pub fn raise(&mut self, minimum: Option<Self>) -> bool {
        minimum
            .filter(|minimum| minimum.replicas > self.replicas)
            .map(|minimum| *self = minimum)
            .is_some()
    }
}

/// All that a policy or a guard may look at.
pub(crate) struct Context<'a> {
    pub settings: &'a Settings,
    pub seen: &'a Observation,
    pub outlook: &'a Outlook,
    /// The count that the user's original HPA would now have; 0 once it has long had no data.
    pub original: u32,
    /// The pods that Foresail has asked for. An HPA may be running more.
    pub pods: &'a Pods,
}

impl Context<'_> {
    /// The forecast, or what to propose without one.
    pub fn forecast(&self) -> Result<&Forecast, Proposal> {
        if self.outlook.rate.is_none() && self.outlook.minutes_until_ready == 0 {
            // The outage guard decides how long capacity is held.
            return Err(Proposal { replicas: 0, reason: Reason::Untrusted });
        }
        self.outlook.forecast.as_ref().ok_or_else(|| self.unsure())
    }

    /// When unsure, ask for what the original HPA would: its target may have been raised because of us.
    pub fn unsure(&self) -> Proposal {
        let reason = match self.outlook.minutes_until_ready {
            0 => Reason::Untrusted,
            minutes => Reason::Learning { minutes_left: minutes as u32 },
        };
        Proposal { replicas: self.original, reason }
    }

    /// The forecast's step in which a pod asked for now becomes ready.
    pub fn lead_step(&self) -> usize {
        self.outlook.step_index(self.seen.now + self.settings.startup)
    }

    /// The pods that serve `rate` at this utilisation.
    pub fn pods_at(&self, rate: f64, percent: u32) -> f64 {
        self.settings.capacity.pods_for(rate * 100.0 / f64::from(percent))
    }

    /// Of the pods that were ready in the measured tick, and never above 1.
    pub fn utilisation(&self) -> Option<f64> {
        let capacity = self.settings.capacity.of(self.seen.ready.max(1));
        self.outlook.rate.map(|rate| (rate / capacity).min(1.0))
    }

    pub fn utilisation_reason(&self) -> Reason {
        Reason::Utilisation { percent: (100.0 * self.utilisation().unwrap_or_default()) as u16 }
    }

    pub fn forecast_reason(&self, replicas: u32) -> Reason {
        let expected = self
            .outlook
            .at(self.seen.now + self.settings.startup)
            .map_or(0.0, |step| step.median());
        Reason::Forecast {
            expected: expected as f32,
            covered: self.settings.capacity.of(replicas) as f32,
        }
    }

    pub fn surge_reason(&self, surge: Surge) -> Reason {
        let rise = surge.slope * self.settings.capacity.pod_rate() * (MINUTE / TICK) as f64;
        Reason::Surge { rate: surge.rate as f32, rise_per_minute: rise as f32 }
    }
}

/// Runs a policy once a minute, as most of the papers do, and repeats its answer in between.
struct EveryMinute<P> {
    policy: P,
    last: Option<(Time, Proposal)>,
}

impl<P> EveryMinute<P> {
    fn new(policy: P) -> Self {
        Self { policy, last: None }
    }
}

impl<P: Proposer> Proposer for EveryMinute<P> {
    fn propose(&mut self, context: &Context) -> Proposal {
        // Counted in measured time, so that each run has the first sample of a new minute.
        let minute = context.seen.measured.floor_to(MINUTE);
        match self.last {
            Some((last, proposal)) if last == minute => proposal,
            _ => self.last.insert((minute, self.policy.propose(context))).1,
        }
    }
}
