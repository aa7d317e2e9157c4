use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use foresail_backtest::{DemandSource, Price};
use foresail_forecast::Roster;
use foresail_scale::{Event, Mode, Policy, Window};
use foresail_service::Capacity;

use crate::args::{Risk, duration, fractional_duration, percent, price, roster};
use crate::input::InputArgs;

const SERVICE: &str = "Your service";
const HPA: &str = "Your HPA today";
const FORESAIL: &str = "Foresail";
const RESULT: &str = "The result";

#[derive(Debug, clap::Args)]
pub struct BacktestArgs {
    /// Requests a second, or cores, at which one pod is full [default: the mean load fills ten pods]
    #[arg(long, value_name = "RPS", value_parser = pod_capacity, help_heading = SERVICE)]
    pub pod_capacity: Option<Capacity>,

    /// What c pods serve, where that is not proportional: BASE + PER_POD·c + BEND·c²
    #[arg(long, value_name = "BASE,PER_POD[,BEND]", value_parser = capacity_curve, conflicts_with = "pod_capacity")]
    #[arg(allow_hyphen_values = true, help_heading = SERVICE)]
    pub capacity_curve: Option<Capacity>,

    /// A WorkloadProfile, from `foresail profile` or from the cluster, in place of those two
    #[arg(long, value_name = "FILE", conflicts_with_all = ["pod_capacity", "capacity_curve"], help_heading = SERVICE)]
    pub profile: Option<PathBuf>,

    /// How many times a full pod's CPU a pod can use, such as its limit over its request; scalers see that use
    #[arg(long, value_name = "FACTOR", default_value_t = 1.0, help_heading = SERVICE)]
    pub burst: f64,

    /// From asking for a pod until it serves
    #[arg(long, value_name = "DURATION", default_value = "120s", value_parser = duration, help_heading = SERVICE)]
    pub startup: i64,

    /// How old a measurement is when a scaler acts on it
    #[arg(long, value_name = "DURATION", default_value = "30s", value_parser = duration, help_heading = SERVICE)]
    pub metric_delay: i64,

    /// The longest that a request may wait for a pod; 0s is no queue
    #[arg(long, value_name = "DURATION", default_value = "1s", value_parser = duration, help_heading = SERVICE)]
    pub timeout: i64,

    /// What a request takes on an idle pod; it bears only on the latency shown
    #[arg(long, value_name = "DURATION", default_value = "50ms", value_parser = fractional_duration, help_heading = SERVICE)]
    pub service_time: f64,

    /// What a pod costs for an hour, with any currency: 0.04, €0.05, "3 INR" [default: $0.04]
    #[arg(long, value_name = "PRICE", value_parser = price, help_heading = SERVICE)]
    pub pod_price: Option<Price>,

    /// Its manifest, in YAML or JSON; the flags below replace what it says
    #[arg(long, value_name = "FILE", help_heading = HPA)]
    pub hpa: Option<PathBuf>,

    /// Its CPU target, as a percentage of a full pod [default: 70]
    #[arg(long, value_name = "PERCENT", value_parser = percent, help_heading = HPA)]
    pub hpa_target: Option<u32>,

    /// The fewest pods, under every policy [default: 1]
    #[arg(long, value_name = "N", help_heading = HPA)]
    pub min_replicas: Option<u32>,

    /// The most pods, under every policy [default: 10000]
    #[arg(long, value_name = "N", help_heading = HPA)]
    pub max_replicas: Option<u32>,

    /// The controller's sync period, in multiples of 15s
    #[arg(long, value_name = "DURATION", default_value = "15s", value_parser = duration, help_heading = HPA)]
    pub hpa_sync_period: i64,

    /// Do not round utilisation down to a whole percent, as the real controller does
    #[arg(long, help_heading = HPA)]
    pub no_truncation: bool,

    /// How it acts: as your HPA's minimum, in the HPA's place, or as one of its metrics
    #[arg(long, default_value = "floor", value_parser = named(Mode::ALL, Mode::name), help_heading = FORESAIL)]
    pub mode: Mode,

    /// The target of the HPA that runs beside it [default: 80, or yours if that is higher]
    #[arg(long, value_name = "PERCENT", value_parser = percent, help_heading = FORESAIL)]
    pub safety_target: Option<u32>,

    /// An unserved request costs as much as serving 1000, 100 or 10
    #[arg(long, default_value = "normal", help_heading = FORESAIL)]
    pub risk: Risk,

    /// In place of --risk: an unserved request costs as much as serving P
    #[arg(long, value_name = "P", conflicts_with = "risk", help_heading = FORESAIL)]
    pub shortfall_cost: Option<f64>,

    /// Ours, or a published method
    #[arg(long, default_value = "foresail", value_parser = named(Policy::ALL, Policy::name), help_heading = FORESAIL)]
    pub policy: Policy,

    /// The utilisation that hpa-plus and madu aim for [default: 0.85, 0.9 or 0.95, by --risk]
    #[arg(long, value_name = "SHARE", help_heading = FORESAIL)]
    pub excess: Option<f64>,

    /// What it is shown: every request, or only the load that was served [default: by the input's unit]
    #[arg(long, value_parser = named([DemandSource::Requests, DemandSource::Cpu], DemandSource::name), help_heading = FORESAIL)]
    pub demand: Option<DemandSource>,

    /// light, cheap, full, or names with commas [default: the policy's own; cheap for many services]
    #[arg(long, value_name = "MODELS", value_parser = roster, help_heading = FORESAIL)]
    pub models: Option<Roster>,

    /// An announced event and its load against normal, such as 2026-03-01T18:00+01:00,2h,5 (repeatable)
    #[arg(long = "event", value_name = "START,LENGTH,MULTIPLE", help_heading = FORESAIL)]
    pub events: Vec<String>,

    /// A minimum by the local clock, such as "Mon-Fri 08:00-18:00=20" (repeatable)
    #[arg(long = "minimum", value_name = "WINDOW", help_heading = FORESAIL)]
    pub minimums: Vec<Window>,

    /// The most that a forecast may multiply the count by in a minute, past what the last day needed
    #[arg(long, value_name = "FACTOR", default_value_t = 4.0, help_heading = FORESAIL)]
    pub max_growth: f64,

    /// For the models that start from random weights
    #[arg(long, value_name = "N", default_value_t = 0, help_heading = FORESAIL)]
    pub seed: u64,

    /// Write one offline HTML page
    #[arg(long, value_name = "FILE.html", help_heading = RESULT)]
    pub report: Option<PathBuf>,

    /// Write Foresail's decision and its reason for each 15 s
    #[arg(long, value_name = "FILE.csv", help_heading = RESULT)]
    pub timeline: Option<PathBuf>,

    /// Print JSON in place of the table
    #[arg(long, help_heading = RESULT)]
    pub json: bool,

    /// Replay this much of the history first without scoring it
    #[arg(long, value_name = "DURATION", default_value = "0s", value_parser = duration, help_heading = RESULT)]
    pub warm_up: i64,

    #[command(flatten)]
    pub input: InputArgs,
}

/// Not a clap parser, because a start with no offset is in the zone of another flag.
pub fn event(text: &str, zone: &jiff::tz::TimeZone) -> Option<Event> {
    let [start, length, multiple] = text.split(',').map(str::trim).collect::<Vec<_>>()[..] else {
        return None;
    };
    let local = || zone.to_timestamp(start.parse().ok()?).ok();
    let start = foresail_series::Time::from(start.parse::<jiff::Timestamp>().ok().or_else(local)?);
    Some(Event {
        start,
        end: start + duration(length).ok()?,
        multiple: multiple.trim_end_matches('x').parse().ok()?,
    })
}

fn named<T: Copy + Send + Sync + 'static, const N: usize>(
    all: [T; N],
    name: fn(T) -> &'static str,
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(all.map(name)).try_map(move |given| {
        all.into_iter().find(|&choice| name(choice) == given).ok_or("no such choice")
    })
}

fn pod_capacity(text: &str) -> Result<Capacity, String> {
    let rate = match text.strip_suffix('m') {
        Some(millicores) => millicores.parse().map(|millicores: f64| millicores / 1000.0),
        None => text.parse(),
    };
    Capacity::per_pod(rate.map_err(|_| "write a number, such as 100 or 500m")?)
        .map_err(|error| error.to_string())
}

fn capacity_curve(text: &str) -> Result<Capacity, String> {
    let terms: Result<Vec<f64>, _> = text.split(',').map(|term| term.trim().parse()).collect();
    match terms.as_deref() {
        Ok(&[base, per_pod]) => Capacity::curve(per_pod, base, 0.0),
        Ok(&[base, per_pod, bend]) => Capacity::curve(per_pod, base, bend),
        _ => return Err("write two or three numbers, such as 209,125".to_owned()),
    }
    .map_err(|error| error.to_string())
}
