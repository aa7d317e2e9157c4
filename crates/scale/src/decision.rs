//! What the engine answers, and how it explains itself.

use std::fmt;

use foresail_series::{MINUTE, Time, spell_duration};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Decision {
    /// The floor, the replica count or the metric's value, by the mode.
    pub replicas: u32,
    pub reason: Reason,
    pub limit: Option<Limit>,
    /// The model with the most say, or `hpa` when the user's original HPA is followed.
    pub leader: &'static str,
    /// The load expected one start-up time from now.
    pub forecast: Option<Band>,
}

/// A forecast in rates a second.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Band {
    pub p10: f32,
    pub p50: f32,
    pub p99: f32,
}

/// Why this count. Rates are a second.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reason {
    Learning {
        minutes_left: u32,
    },
    /// No model has been accurate enough of late.
    Untrusted,
    Forecast {
        expected: f32,
        covered: f32,
    },
    /// Pods that the forecast alone would let go are worth keeping.
    Keeping {
        covered: f32,
    },
    /// A simple rule has been doing better than the forecast.
    Rule {
        name: &'static str,
    },
    Surge {
        rate: f32,
        rise_per_minute: f32,
    },
    NoSurge,
    Saturated {
        rate: f32,
    },
    Utilisation {
        percent: u16,
    },
    Collapse {
        rate: f32,
        expected: f32,
        until: Time,
    },
    Rebound,
    Event {
        multiple: f32,
        until: Time,
    },
    Schedule,
    NoData {
        seconds: u32,
    },
    Releasing {
        seconds: u32,
    },
    /// Data is back, or the engine has restarted, and a few good samples are still needed.
    Settling,
}

/// What kept the count from being the one that the reason called for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    Growth,
    Release,
    Maximum,
    Minimum,
}

impl Decision {
    /// The reason and its limit, in a phrase without commas or quotes.
    pub fn explain(&self) -> impl fmt::Display + '_ {
        fmt::from_fn(|f| {
            write!(f, "{}", self.reason)?;
            f.write_str(match self.limit {
                None => "",
                Some(Limit::Growth) => "; held back by the growth cap",
                Some(Limit::Release) => "; releasing in steps",
                Some(Limit::Maximum) => "; capped at the maximum",
                Some(Limit::Minimum) => "; at the minimum",
            })
        })
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rate = |rate: f32| spell_rate(f64::from(rate));
        let lasting = |seconds: u32| spell_duration(i64::from(seconds));
        match *self {
            Self::Learning { minutes_left } => write!(
                f,
                "learning: forecasts begin in {}; following the original HPA",
                spell_duration(i64::from(minutes_left) * MINUTE)
            ),
            Self::Untrusted => {
                write!(f, "no forecast is good enough now; following the original HPA")
            }
            Self::Forecast { expected, covered } => {
                write!(
                    f,
                    "expecting {}/s when new pods are ready; covering {}/s",
                    rate(expected),
                    rate(covered)
                )
            }
            Self::Keeping { covered } => {
                write!(
                    f,
                    "keeping pods for {}/s: stopping and restarting them would cost more",
                    rate(covered)
                )
            }
            Self::Rule { name } => {
                write!(f, "covering {name}: lately that has cost less than the forecast")
            }
            Self::Surge { rate: now, rise_per_minute } => {
                write!(
                    f,
                    "surge: {}/s and climbing by {}/s each minute",
                    rate(now),
                    rate(rise_per_minute)
                )
            }
            Self::NoSurge => write!(f, "no surge; the HPA decides alone"),
            Self::Saturated { rate: served } => {
                write!(f, "pods were saturated at {}/s so the true demand is higher", rate(served))
            }
            Self::Utilisation { percent } => write!(f, "reacting to utilisation of {percent}%"),
            Self::Collapse { rate: now, expected, until } => write!(
                f,
                "traffic collapsed to {}/s from an expected {}/s; holding for its return until {until}",
                rate(now),
                rate(expected)
            ),
            Self::Rebound => {
                write!(f, "traffic is back after a collapse; holding through the rebound")
            }
            Self::Event { multiple, until } => {
                write!(f, "announced event at {multiple} times normal until {until}")
            }
            Self::Schedule => write!(f, "scheduled minimum"),
            Self::NoData { seconds } => {
                write!(f, "no reliable data for {}; holding", lasting(seconds))
            }
            Self::Releasing { seconds } => {
                write!(
                    f,
                    "no reliable data for {}; handing back to the HPA in steps",
                    lasting(seconds)
                )
            }
            Self::Settling => write!(f, "holding until there are enough good samples in a row"),
        }
    }
}

/// A rate to three figures, or whole if it is larger.
pub fn spell_rate(rate: f64) -> impl fmt::Display {
    let decimals =
        if rate > 0.0 { (2.0 - rate.log10().floor()).clamp(0.0, 6.0) as usize } else { 0 };
    fmt::from_fn(move |f| write!(f, "{rate:.decimals$}"))
}
