use std::num::NonZeroUsize;
use std::path::PathBuf;

use foresail_backtest::Price;
use foresail_forecast::{BadSettings as BadLeague, Roster, model_names};
use foresail_scale::{BadSettings, MAX_STARTUP};
use foresail_scan::{Prices, Shard, Terms};
use foresail_series::{DAY, HOUR, Time};
use foresail_source::prometheus::Secret;

use crate::args::{CalendarArgs, Risk, duration, price, roster};
use crate::cluster::name;
use crate::failure::Failure;
use crate::input::prometheus::{ConnectionArgs, instant};

const LONGEST_HISTORY: i64 = 90 * DAY;

const SCOPE: &str = "What to scan";
const PROMETHEUS: &str = "Reading Prometheus";
const JUDGING: &str = "Judging";
const RESULT: &str = "The result";

#[derive(Debug, clap::Args)]
pub struct ScanArgs {
    /// Only this namespace (repeatable, or comma-separated) [default: all]
    #[arg(short, long, value_name = "NAME", value_parser = name, value_delimiter = ',', help_heading = SCOPE)]
    pub namespace: Vec<String>,

    /// Accepted as in kubectl; it is the default
    #[arg(short = 'A', long, conflicts_with = "namespace", hide = true)]
    all_namespaces: bool,

    /// Only HPAs with these labels, such as team=shop
    #[arg(short = 'l', long, value_name = "LABELS", help_heading = SCOPE)]
    pub selector: Option<String>,

    /// Only the workloads of this name (repeatable, or comma-separated)
    #[arg(long, value_name = "NAME", value_parser = name, value_delimiter = ',', help_heading = SCOPE)]
    pub workload: Vec<String>,

    /// The kubeconfig's context [default: its current one]
    #[arg(long, value_name = "NAME", help_heading = SCOPE)]
    pub context: Option<String>,

    /// Only one of N parts, counted from 0 or from 1
    #[arg(long, value_name = "I/N", help_heading = SCOPE)]
    pub shard: Option<Shard>,

    /// Scan nothing, but join the JSON of earlier scans or shards; - is stdin
    #[arg(long, value_name = "FILE", num_args = 1.., help_heading = SCOPE)]
    #[arg(conflicts_with_all = [
        "namespace", "selector", "workload", "shard", "history", "end", "cpu_price", "memory_price",
        "risk", "shortfall_cost", "startup", "models",
    ])]
    pub merge: Vec<PathBuf>,

    /// Its URL, or NAMESPACE/SERVICE:PORT to reach it through the API server [default: found in the cluster]
    #[arg(long, value_name = "URL", env = "FORESAIL_PROMETHEUS", hide_env_values = true, help_heading = PROMETHEUS)]
    pub prometheus: Option<Secret>,

    /// A label that every series must have, such as cluster=prod
    #[arg(long, value_name = "NAME=VALUE", help_heading = PROMETHEUS)]
    pub label: Vec<String>,

    /// How far back to read
    #[arg(long, value_name = "DURATION", default_value = "14d", value_parser = duration, help_heading = PROMETHEUS)]
    history: i64,

    /// Where the history ends: 2025-03-01T12:00:00Z, a date in UTC or epoch seconds [default: now]
    #[arg(long, value_name = "TIME", value_parser = instant, help_heading = PROMETHEUS)]
    pub end: Option<Time>,

    /// What a requested core costs for an hour, with any currency: 0.03, €0.03, "3 INR" [default: $0.032]
    #[arg(long, value_name = "PRICE", value_parser = price, help_heading = JUDGING)]
    cpu_price: Option<Price>,

    /// What a requested GiB costs for an hour [default: $0.004]
    #[arg(long, value_name = "PRICE", value_parser = price, help_heading = JUDGING)]
    memory_price: Option<Price>,

    /// A shortfall of CPU costs as much as 1000, 100 or 10 times that CPU
    #[arg(long, default_value = "normal", help_heading = JUDGING)]
    risk: Risk,

    /// In place of --risk: it costs as much as P times that CPU
    #[arg(long, value_name = "P", conflicts_with = "risk", help_heading = JUDGING)]
    shortfall_cost: Option<f64>,

    /// From asking for a pod until it serves [default: each workload's own, or 120s if no pod runs]
    #[arg(long, value_name = "DURATION", value_parser = duration, help_heading = JUDGING)]
    startup: Option<i64>,

    /// The forecasting models: light, cheap, full, or names with commas
    #[arg(long, default_value = "cheap", help_heading = JUDGING)]
    models: String,

    /// How many workloads to work on at once [default: one more than the cores, up to 8]
    #[arg(long, value_name = "N", help_heading = JUDGING)]
    pub jobs: Option<NonZeroUsize>,

    /// Write one offline HTML page
    #[arg(long, value_name = "FILE.html", help_heading = RESULT)]
    pub report: Option<PathBuf>,

    /// Write a row for each workload
    #[arg(long, value_name = "FILE.csv", help_heading = RESULT)]
    pub csv: Option<PathBuf>,

    /// Write the advice as manifests, into a new or empty folder
    #[arg(long, value_name = "FOLDER", help_heading = RESULT)]
    pub manifests: Option<PathBuf>,

    /// Print JSON in place of the tables
    #[arg(long, help_heading = RESULT)]
    pub json: bool,

    /// Say nothing on stderr but errors
    #[arg(short, long, help_heading = RESULT)]
    pub quiet: bool,

    #[command(flatten)]
    calendar: CalendarArgs,

    #[command(flatten)]
    pub connection: ConnectionArgs,
}

impl ScanArgs {
    pub fn terms(&self) -> Result<Terms, Failure> {
        if !(HOUR..=LONGEST_HISTORY).contains(&self.history) {
            return Err(Failure::bad_input("--history must be between 1h and 90d"));
        }
        let terms = Terms {
            history_seconds: self.history,
            prices: self.prices()?,
            shortfall_cost: self.shortfall_cost.unwrap_or(self.risk.shortfall_cost()),
            models: self.models.clone(),
            roster: self.roster()?,
            startup_seconds: self.startup,
            time_zone: self.calendar.calendar()?.name().to_owned(),
            holidays: self.calendar.holidays.clone(),
        };
        let startup = self.startup.unwrap_or_default() as f64;
        for (name, value, range) in [
            ("--cpu-price", terms.prices.core_hour, 1e-9..=1e6),
            ("--memory-price", terms.prices.gib_hour, 0.0..=1e6),
            ("--shortfall-cost", terms.shortfall_cost, 1.0..=1e6),
            ("--startup, in seconds,", startup, 0.0..=MAX_STARTUP as f64),
        ] {
            BadSettings::unless_within(name, value, range).map_err(Failure::bad_input)?;
        }
        Ok(terms)
    }

    /// A wrong name would otherwise fail every workload in turn.
    fn roster(&self) -> Result<Roster, Failure> {
        let Ok(roster) = roster(&self.models);
        if let Roster::Only(names) = &roster
            && let Some(name) = names.iter().find(|name| !model_names().contains(&name.as_str()))
        {
            return Err(Failure::bad_input(BadLeague::UnknownModel(name.clone())));
        }
        Ok(roster)
    }

    fn prices(&self) -> Result<Prices, Failure> {
        let usual = Prices::default();
        let [(core_hour, currency), (gib_hour, other)] =
            [(&self.cpu_price, usual.core_hour), (&self.memory_price, usual.gib_hour)].map(
                |(given, default)| match given {
                    Some(price) => (price.per_pod_hour, price.currency.clone()),
                    None => (default, usual.currency.clone()),
                },
            );
        match currency == other {
            true => Ok(Prices { core_hour, gib_hour, currency }),
            false => Err(Failure::bad_input("give --cpu-price and --memory-price in one currency")),
        }
    }
}
