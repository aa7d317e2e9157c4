//! What holds for every workload of a scan.

use foresail_backtest::Price;
use foresail_backtest::figures::{count, money};
use foresail_forecast::Roster;
use foresail_profile::requests::MEBIBYTE;
use foresail_series::spell_duration;
use serde::{Deserialize, Serialize};

const ALL_MODELS: &str = "--models full runs them all, and takes longer";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Terms {
    pub history_seconds: i64,
    pub prices: Prices,
    /// Unserved work costs as much as serving this many times it.
    pub shortfall_cost: f64,
    /// The roster, as the user wrote it.
    pub models: String,
    #[serde(skip)]
    pub roster: Roster,
    /// In place of the pods' own.
    pub startup_seconds: Option<i64>,
    pub time_zone: String,
    pub holidays: Vec<jiff::civil::Date>,
}

/// For an hour of what is requested.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Prices {
    pub core_hour: f64,
    pub gib_hour: f64,
    pub currency: String,
}

/// About what a general-purpose node costs on demand in a large cloud.
impl Default for Prices {
    fn default() -> Self {
        Self { core_hour: 0.032, gib_hour: 0.004, currency: Price::default().currency }
    }
}

impl Prices {
    pub(crate) fn of(&self, cores: f64, bytes: f64) -> f64 {
        cores * self.core_hour + bytes / (1024.0 * MEBIBYTE) * self.gib_hour
    }

    pub fn spell(&self, amount: f64) -> String {
        let sign = if amount <= -0.005 { "-" } else { "" };
        let price = Price { currency: self.currency.clone(), ..Price::default() };
        format!("{sign}{}", money(amount.abs(), &price))
    }
}

impl Terms {
    /// As topics and phrases.
    pub(crate) fn describe(&self) -> Vec<(&'static str, String)> {
        let Prices { core_hour, gib_hour, currency } = &self.prices;
        let models = match &*self.models {
            "full" => "all".to_owned(),
            "cheap" => format!("only the cheap ones; {ALL_MODELS}"),
            others => format!("only {others}; {ALL_MODELS}"),
        };
        let mut facts = vec![
            ("models", models),
            (
                "prices",
                format!(
                    "{core_hour} a core and {gib_hour} a GiB, in {currency} an hour, for what is \
                     requested; give yours with --cpu-price and --memory-price"
                ),
            ),
            (
                "risk",
                format!(
                    "CPU that pods want beyond their requests is a shortfall, and costs as much as \
                     {} times that CPU; change it with --risk",
                    count(self.shortfall_cost)
                ),
            ),
        ];
        facts.extend(self.startup_seconds.map(|seconds| ("start-up", spell_duration(seconds))));
        facts
    }
}
