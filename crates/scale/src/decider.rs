use foresail_series::Time;
use foresail_service::{Hpa, Pods, whole_pods};

use crate::guards::{Guards, HOLD};
use crate::policy::{self, Context, Proposal, Proposer};
use crate::shadow::{ShadowHpa, cpu_metrics};
use crate::{
    BadSettings, Band, Checkpoint, Decision, Mode, Observation, Outlook, Reason, Settings,
};

/// The engine's deciding half. Several can share one engine's [`Outlook`], to compare settings
/// that do not bear on the forecast.
pub struct Decider {
    settings: Settings,
    proposer: Box<dyn Proposer>,
    guards: Guards,
    /// The user's HPA as it would run without Foresail, from the first observation.
    original: Option<ShadowHpa>,
    /// Its count under an earlier decider.
    inherited: Option<u32>,
    /// The pods that were asked for, from the first count seen.
    pods: Option<Pods>,
    /// In direct mode, for a policy that was made to run beside an HPA.
    built_in: Option<Hpa>,
}

impl Decider {
    pub fn new(settings: Settings, saved: Option<Checkpoint>) -> Result<Self, BadSettings> {
        settings.check()?;
        let mut proposer = policy::proposer(&settings);
        if let Some(scores) = saved.as_ref().and_then(|saved| saved.scores.as_ref()) {
            proposer.restore(scores);
        }
        let needs_hpa = settings.mode == Mode::Direct && proposer.runs_beside_an_hpa();
        Ok(Self {
            built_in: needs_hpa.then(|| Hpa::new(settings.safety_net())),
            guards: Guards::new(saved.as_ref()),
            original: None,
            inherited: saved.and_then(|saved| saved.original),
            pods: None,
            proposer,
            settings,
        })
    }

    pub fn decide(&mut self, seen: &Observation, outlook: &Outlook) -> Decision {
        let settings = &self.settings;
        let original = self
            .original
            .get_or_insert_with(|| {
                // The present count includes what Foresail added. The inherited one may be old, so
                // it is kept between the pods that the load fills and those that there are.
                let filled = outlook.rate.map_or(0.0, |rate| settings.capacity.pods_for(rate));
                let replicas = self.inherited.unwrap_or(seen.replicas);
                let replicas = replicas.max(whole_pods(filled)).min(seen.replicas);
                ShadowHpa::new(settings.original.clone(), replicas, settings.startup)
            })
            .step(seen, &settings.capacity, outlook.rate);
        // With no data the HPA on paper stands still, and following it would keep pods for ever.
        let original = if outlook.silence < HOLD { original } else { 0 };
        let pods = self.pods.get_or_insert_with(|| Pods::new(seen.replicas, settings.startup));
        if settings.mode == Mode::Direct {
            pods.scale(seen.now, seen.replicas);
        }
        let context = Context { settings, seen, outlook, original, pods };
        let proposal = self.proposer.propose(&context);
        let (Proposal { mut replicas, mut reason }, limit) = self.guards.apply(&context, proposal);
        if let Some(hpa) = &mut self.built_in {
            let metrics = cpu_metrics(
                &settings.capacity,
                seen.ready,
                outlook.rate.filter(|_| outlook.reliable),
            );
            let reactive = hpa.sync(seen.now, seen.replicas.max(1), replicas, metrics);
            if reactive > replicas {
                (replicas, reason) = (reactive, context.utilisation_reason());
            }
        }
        pods.scale(seen.now, replicas);
        Decision {
            replicas,
            reason,
            limit,
            leader: leader(outlook, reason),
            forecast: band(outlook, seen.now + settings.startup),
        }
    }

    pub(crate) fn original_replicas(&self) -> Option<u32> {
        self.original.as_ref().map(ShadowHpa::replicas)
    }

    pub(crate) fn settings(&self) -> &Settings {
        &self.settings
    }

    /// Takes settings that differ only in the models, so that its short-term memory stays. Tells
    /// whether they do.
    pub(crate) fn take_models(&mut self, settings: &Settings) -> bool {
        let same =
            Settings { roster: settings.roster.clone(), ..self.settings.clone() } == *settings;
        if same {
            self.settings = settings.clone();
        }
        same
    }

    pub(crate) fn checkpoint(&self) -> Checkpoint {
        let original = self.original_replicas().or(self.inherited);
        Checkpoint { original, scores: self.proposer.scores(), ..self.guards.checkpoint() }
    }
}

fn leader(outlook: &Outlook, reason: Reason) -> &'static str {
    match (reason, &outlook.forecast) {
        (
            Reason::Learning { .. }
            | Reason::Untrusted
            | Reason::NoSurge
            | Reason::Utilisation { .. },
            _,
        )
        | (_, None) => "hpa",
        (Reason::Rule { .. }, _) => "simple-rule",
        (_, Some(forecast)) => forecast.leader,
    }
}

fn band(outlook: &Outlook, time: Time) -> Option<Band> {
    let quantiles = outlook.at(time)?;
    let [p10, p50, .., p99, _, _] = *quantiles.values();
    Some(Band { p10: p10 as f32, p50: p50 as f32, p99: p99 as f32 })
}
