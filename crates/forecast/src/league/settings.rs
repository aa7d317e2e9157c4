use foresail_series::Calendar;

use crate::targets::Targets;
use crate::{Roster, model_names};

/// The furthest that a league looks ahead, in minutes.
pub const MAX_HORIZON: usize = 1440;

#[derive(Clone, Debug, PartialEq)]
pub struct LeagueSettings {
    /// Minutes to forecast.
    pub horizon: usize,
    /// The peak is the highest of this many coming minutes.
    pub peak_minutes: usize,
    pub roster: Roster,
    pub combine: Combine,
    pub calendar: Calendar,
    pub seed: u64,
}

impl Default for LeagueSettings {
    fn default() -> Self {
        Self {
            horizon: 8,
            peak_minutes: 3,
            roster: Roster::default(),
            combine: Combine::default(),
            calendar: Calendar::default(),
            seed: 0,
        }
    }
}

impl LeagueSettings {
    pub(crate) fn targets(&self) -> Targets {
        Targets::new(self.horizon, self.peak_minutes)
    }

    pub(super) fn check(&self) -> Result<(), BadSettings> {
        if !(1..=MAX_HORIZON).contains(&self.horizon) {
            return Err(BadSettings::Horizon(self.horizon));
        }
        if !(1..=self.horizon).contains(&self.peak_minutes) {
            return Err(BadSettings::Peak { minutes: self.peak_minutes, horizon: self.horizon });
        }
        Ok(())
    }
}

/// How the models' forecasts become one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Combine {
    /// As HPA+ was published: the model with the least relative difference of late speaks alone.
    Leader,
    /// Models are weighed by their quantile loss.
    #[default]
    Blend,
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum BadSettings {
    #[error("the horizon is {0} minutes; it must be between 1 and {MAX_HORIZON}")]
    Horizon(usize),
    #[error("the peak spans {minutes} minutes; it must be between 1 and the horizon of {horizon}")]
    Peak { minutes: usize, horizon: usize },
    #[error("there is no model {:?}; the models are {}", .0, model_names().join(", "))]
    UnknownModel(String),
    #[error("the league needs at least one model")]
    NoModels,
}
