use foresail_forecast::{JobId, Standing, TrainJob, Weights};
use foresail_series::{Series, Time};
use serde::{Deserialize, Serialize};

use crate::lookout::Lookout;
use crate::{BadSettings, Decider, Decision, Observation, Outlook, Settings};

/// Everything that can change an engine. A log of these replays it exactly.
#[derive(Debug)]
pub enum Input {
    Observed(Observation),
    Configured(Box<Settings>),
    Trained(JobId, Weights),
}

#[derive(Default)]
#[must_use]
pub struct Output {
    /// One for each observation, unless its time is not after the last one's.
    pub decision: Option<Decision>,
    /// The caller runs these when it can, and gives the results back as [`Input::Trained`].
    pub jobs: Vec<TrainJob>,
    /// Why new settings were not taken. The old ones stay.
    pub refused: Option<BadSettings>,
}

/// What history cannot rebuild after a restart.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Checkpoint {
    pub asked: u32,
    /// Nothing is lowered before this.
    pub held_until: Time,
    /// The count that the user's original HPA would have had.
    pub original: Option<u32>,
    pub scores: Option<Scores>,
}

/// How the default policy's rules have fared.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Scores {
    pub(crate) shortfall_cost: f64,
    pub(crate) ticks: u64,
    pub(crate) costs: Vec<f32>,
}

pub struct Engine {
    lookout: Lookout,
    decider: Decider,
    last: Option<Time>,
}

impl Engine {
    /// Fits the cheap models to `past`. Observations go on from its end.
    pub fn start(
        settings: Settings,
        past: &Series,
        saved: Option<Checkpoint>,
    ) -> Result<Self, BadSettings> {
        let decider = Decider::new(settings.clone(), saved)?;
        Ok(Self { lookout: Lookout::start(settings, past)?, decider, last: None })
    }

    pub fn step(&mut self, input: Input) -> Output {
        match input {
            Input::Observed(seen) if self.last.is_none_or(|last| seen.now > last) => {
                self.last = Some(seen.now);
                let jobs = self.lookout.observe(&seen);
                let decision = self.decider.decide(&seen, self.lookout.outlook());
                Output { decision: Some(decision), jobs, refused: None }
            }
            Input::Observed(_) => Output::default(),
            Input::Configured(settings) => {
                Output { refused: self.configure(*settings).err(), ..Output::default() }
            }
            Input::Trained(id, weights) => {
                self.lookout.trained(id, weights);
                Output::default()
            }
        }
    }

    pub fn checkpoint(&self) -> Checkpoint {
        self.decider.checkpoint()
    }

    /// What the last decision was made from.
    pub fn outlook(&self) -> &Outlook {
        self.lookout.outlook()
    }

    /// The count that the user's original HPA would have had at the last decision.
    pub fn original_replicas(&self) -> Option<u32> {
        self.decider.original_replicas()
    }

    pub fn standings(&self) -> Vec<Standing> {
        self.lookout.standings()
    }

    fn configure(&mut self, settings: Settings) -> Result<(), BadSettings> {
        if settings == *self.decider.settings() {
            return Ok(());
        }
        let decider = Decider::new(settings.clone(), Some(self.checkpoint()))?;
        self.lookout.configure(settings.clone())?;
        if !self.decider.take_models(&settings) {
            self.decider = decider;
        }
        Ok(())
    }
}
