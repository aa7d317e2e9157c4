use std::ops::RangeInclusive;

use foresail_forecast::{Combine, LeagueSettings, Roster};
use foresail_series::{Calendar, HOUR, MINUTE};
use foresail_service::{Capacity, HpaSpec, MAX_REPLICAS, TICK};
use serde::{Deserialize, Serialize};

use crate::{Event, Window};

pub const MAX_STARTUP: i64 = HOUR;
pub const MAX_METRIC_DELAY: i64 = 3 * MINUTE;

/// Minutes that a plan looks past the start-up time, to see whether a change will last.
const PLANNED_MINUTES: usize = 5;

/// How decisions reach the workload.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Mode {
    /// As the `minReplicas` of the user's HPA.
    #[default]
    Floor,
    /// As the replica count, with no HPA.
    Direct,
    /// As one more metric of the user's HPA.
    Metric,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Policy {
    #[default]
    Foresail,
    HpaPlus,
    PHpa,
    Madu,
    Elascale,
    Rl,
}

impl Mode {
    pub const ALL: [Self; 3] = [Self::Floor, Self::Direct, Self::Metric];

    pub fn name(self) -> &'static str {
        match self {
            Self::Floor => "floor",
            Self::Direct => "direct",
            Self::Metric => "metric",
        }
    }
}

impl Policy {
    pub const ALL: [Self; 6] =
        [Self::Foresail, Self::HpaPlus, Self::PHpa, Self::Madu, Self::Elascale, Self::Rl];

    pub fn name(self) -> &'static str {
        match self {
            Self::Foresail => "foresail",
            Self::HpaPlus => "hpa-plus",
            Self::PHpa => "p-hpa",
            Self::Madu => "madu",
            Self::Elascale => "elascale",
            Self::Rl => "rl",
        }
    }

    /// The name as it is written in a sentence.
    pub fn title(self) -> &'static str {
        match self {
            Self::Foresail => "Foresail",
            Self::HpaPlus => "HPA+",
            Self::PHpa => "p-HPA",
            Self::Madu => "Madu",
            Self::Elascale => "Elascale",
            Self::Rl => "Q-learning",
        }
    }

    fn roster(self) -> Roster {
        let names: &[&str] = match self {
            Self::Foresail => return Roster::Full,
            Self::HpaPlus => &["ar", "lstm", "htm"],
            Self::Madu => &["seq2seq"],
            Self::PHpa | Self::Elascale | Self::Rl => &["last-value"],
        };
        Roster::Only(names.iter().map(|&name| name.to_owned()).collect())
    }
}

/// Everything that the engine is told about a service. Times are in seconds.
#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    pub policy: Policy,
    pub mode: Mode,
    pub capacity: Capacity,
    pub startup: i64,
    /// How old the newest sample usually is.
    pub metric_delay: i64,
    /// An unserved request costs as much as serving this many.
    pub shortfall_cost: f64,
    /// The user's HPA before Foresail. It gives the bounds, and what to ask for when unsure.
    pub original: HpaSpec,
    /// The target, in percent, of the HPA that runs beside Foresail, or of direct mode's own rule.
    pub safety_target: u32,
    /// The mean utilisation that HPA+ and Madu aim for.
    pub excess: f64,
    /// The most that a forecast may multiply the count by in a minute.
    pub max_growth: f64,
    /// Past this share of their capacity, pods cannot be told from saturated ones.
    pub fullest: Option<f64>,
    pub calendar: Calendar,
    pub events: Vec<Event>,
    pub minimums: Vec<Window>,
    /// `None` is the policy's own models.
    pub roster: Option<Roster>,
    pub seed: u64,
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum BadSettings {
    #[error("{name} must be between {least} and {most}")]
    OutOfRange { name: &'static str, least: f64, most: f64 },
    #[error("an event must end after it starts")]
    EmptyEvent,
    #[error("{0}")]
    League(String),
}

impl BadSettings {
    pub fn unless_within(
        name: &'static str,
        value: f64,
        range: RangeInclusive<f64>,
    ) -> Result<(), Self> {
        match range.contains(&value) {
            true => Ok(()),
            false => Err(Self::OutOfRange { name, least: *range.start(), most: *range.end() }),
        }
    }
}

impl Settings {
    /// The defaults, for a service that runs under `original` today.
    pub fn new(capacity: Capacity, original: HpaSpec) -> Self {
        Self {
            policy: Policy::default(),
            mode: Mode::default(),
            capacity,
            startup: 120,
            metric_delay: 2 * TICK,
            shortfall_cost: 100.0,
            // Higher, an HPA on its own is too slow a safety net: see docs/backtest.md.
            safety_target: original.target.max(80),
            original,
            excess: 0.9,
            max_growth: 4.0,
            fullest: None,
            calendar: Calendar::default(),
            events: Vec::new(),
            minimums: Vec::new(),
            roster: None,
            seed: 0,
        }
    }

    /// The HPA that runs beside Foresail.
    pub fn safety_net(&self) -> HpaSpec {
        self.original.with_target(self.safety_target)
    }

    pub fn check(&self) -> Result<(), BadSettings> {
        let within = BadSettings::unless_within;
        let (min, max) =
            (f64::from(self.original.min_replicas), f64::from(self.original.max_replicas));
        within("the start-up time, in seconds,", self.startup as f64, 0.0..=MAX_STARTUP as f64)?;
        within(
            "the metric delay, in seconds,",
            self.metric_delay as f64,
            TICK as f64..=MAX_METRIC_DELAY as f64,
        )?;
        within("the shortfall cost", self.shortfall_cost, 1.0..=1e6)?;
        within("the HPA's target", f64::from(self.original.target), 1.0..=100.0)?;
        within("the safety target", f64::from(self.safety_target), 1.0..=100.0)?;
        within("the minimum of replicas", min, 1.0..=f64::from(MAX_REPLICAS))?;
        within("the maximum of replicas", max, min..=f64::from(MAX_REPLICAS))?;
        within("the excess", self.excess, 0.1..=1.0)?;
        within("the growth cap", self.max_growth, 1.0..=1000.0)?;
        within("the fullest that a pod may be", self.fullest.unwrap_or(1.0), 0.1..=1.0)?;
        self.events.iter().try_for_each(|event| {
            within("an event's multiple", event.multiple, 1.0..=1000.0)?;
            if event.start < event.end { Ok(()) } else { Err(BadSettings::EmptyEvent) }
        })
    }

    /// Minutes from the newest one seen to the last in which a pod asked for now could be ready.
    pub(crate) fn lead_minutes(&self) -> usize {
        ((MINUTE - TICK + self.metric_delay + self.startup) / MINUTE) as usize
    }

    pub(crate) fn league(&self) -> LeagueSettings {
        LeagueSettings {
            horizon: self.lead_minutes() + PLANNED_MINUTES,
            peak_minutes: self.lead_minutes(),
            roster: self.roster.clone().unwrap_or_else(|| self.policy.roster()),
            combine: if self.policy == Policy::Foresail { Combine::Blend } else { Combine::Leader },
            calendar: self.calendar.clone(),
            seed: self.seed,
        }
    }
}

impl From<foresail_forecast::BadSettings> for BadSettings {
    fn from(cause: foresail_forecast::BadSettings) -> Self {
        Self::League(cause.to_string())
    }
}
