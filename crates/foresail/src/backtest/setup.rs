//! From flags and a manifest to what is simulated.

use std::path::Path;

use foresail_backtest::{DemandSource, Price, Setup, assume_capacity, synthetic};
use foresail_profile::LoadUnit;
use foresail_scale::Settings;
use foresail_series::{Calendar, HOUR, Series, Unit};
use foresail_service::{Capacity, HpaSpec, Manifest, ManifestError, TICK};

use super::args::{BacktestArgs, event};
use crate::failure::Failure;
use crate::{input, output, profile};

const DEFAULT_TARGET: u32 = 70;
const DEFAULT_MAX_REPLICAS: u32 = 10_000;
const LARGEST_MANIFEST: u64 = 16 << 20;

/// A checked setup, less what depends on each service's history.
pub struct Template {
    setup: Setup,
    capacity_is_known: bool,
    demand: Option<DemandSource>,
    profile_unit: Option<LoadUnit>,
}

impl Template {
    pub fn from(args: &BacktestArgs, calendar: &Calendar) -> Result<Self, Failure> {
        let built_in = || {
            Capacity::per_pod(synthetic::POD_CAPACITY).ok().filter(|_| args.input.is_synthetic())
        };
        let profiled = args.profile.as_deref().map(profile::read_capacity).transpose()?;
        let given = args.pod_capacity.or(args.capacity_curve);
        let capacity = given.or(profiled.map(|(capacity, _)| capacity)).or_else(built_in);
        let defaults = Settings::new(capacity.unwrap_or_default(), todays_hpa(args)?);
        let event = |text: &String| {
            let usage = "write it as START,LENGTH,MULTIPLE, such as 2026-03-01T18:00,2h,5";
            event(text, calendar.zone())
                .ok_or_else(|| Failure::bad_input(format!("--event {text:?}: {usage}")))
        };
        let engine = Settings {
            policy: args.policy,
            mode: args.mode,
            startup: args.startup,
            metric_delay: args.metric_delay,
            shortfall_cost: args.shortfall_cost.unwrap_or(args.risk.shortfall_cost()),
            safety_target: args.safety_target.unwrap_or(defaults.safety_target),
            excess: args.excess.unwrap_or(args.risk.excess()),
            max_growth: args.max_growth,
            calendar: calendar.clone(),
            events: args.events.iter().map(event).collect::<Result<_, _>>()?,
            minimums: args.minimums.clone(),
            roster: args.models.clone(),
            seed: args.seed,
            ..defaults
        };
        let setup = Setup {
            timeout: args.timeout,
            service_time: args.service_time,
            burst: args.burst,
            warm_up: args.warm_up,
            price: args.pod_price.clone().unwrap_or_default(),
            assumptions: assumptions(args, &engine.capacity),
            ..Setup::new(engine)
        };
        setup.check().map_err(Failure::bad_input)?;
        Ok(Self {
            setup,
            capacity_is_known: capacity.is_some(),
            demand: args.demand,
            profile_unit: profiled.map(|(_, unit)| unit),
        })
    }

    pub fn check_unit(&self, series: &Series) -> Result<(), Failure> {
        match (self.profile_unit, series.unit() == Unit::Cores) {
            (Some(LoadUnit::Requests), true) => Err(Failure::bad_input(
                "the profile is in requests and the history in cores; give --pod-capacity in cores",
            )),
            (Some(LoadUnit::Cores), false) => Err(Failure::bad_input(
                "the profile is in cores and the history in requests; if it is CPU, give --unit cores",
            )),
            _ => Ok(()),
        }
    }

    pub fn setup_for(&self, series: &Series) -> Setup {
        let mut setup = self.setup.clone();
        let by_unit =
            if series.unit() == Unit::Cores { DemandSource::Cpu } else { DemandSource::Requests };
        setup.demand = self.demand.unwrap_or(by_unit);
        if !self.capacity_is_known {
            let (capacity, sentence) = assume_capacity(series);
            setup.engine.capacity = capacity;
            setup.assumptions.insert(0, sentence);
        }
        setup
    }

    /// What holds for every service of many, as topics and phrases.
    pub fn describe_fleet(&self) -> Vec<(&'static str, String)> {
        let mut facts = Vec::new();
        if self.setup.engine.roster.is_none() {
            facts.push((
                "models",
                "only the cheap ones; --service NAME runs them all on one service".to_owned(),
            ));
        }
        if !self.capacity_is_known {
            let sentence = "Each service's mean load fills 10 pods, so the ranking is by share and not by size. \
                            Give a capacity with --pod-capacity.";
            facts.push(("assumed", sentence.to_owned()));
        }
        facts.extend(self.setup.assumptions.iter().map(|sentence| ("assumed", sentence.clone())));
        facts
    }
}

fn assumptions(args: &BacktestArgs, capacity: &Capacity) -> Vec<String> {
    let mut sentences = Vec::new();
    if capacity.cpu_when_full() < 0.995 {
        sentences.push(format!(
            "By the profile, a pod is full while an HPA reads {:.0}% CPU. Load beyond that counts as unserved.",
            100.0 * capacity.cpu_when_full()
        ));
    }
    if args.hpa.is_none() && args.hpa_target.is_none() && !args.input.is_synthetic() {
        sentences.push(format!(
            "Your HPA aims for {DEFAULT_TARGET}% CPU. Give yours with --hpa FILE or --hpa-target."
        ));
    }
    if args.pod_price.is_none() {
        let Price { per_pod_hour, currency } = Price::default();
        sentences.push(format!(
            "A pod costs {currency}{per_pod_hour} an hour. Give yours with --pod-price."
        ));
    }
    sentences
}

fn todays_hpa(args: &BacktestArgs) -> Result<HpaSpec, Failure> {
    if args.hpa_sync_period % TICK != 0 || !(TICK..=HOUR).contains(&args.hpa_sync_period) {
        return Err(Failure::bad_input("--hpa-sync-period must be a multiple of 15s, up to 1h"));
    }
    let spec = match &args.hpa {
        Some(path) => read_manifest(path, args.hpa_target)?,
        None => HpaSpec::stock(args.hpa_target.unwrap_or(DEFAULT_TARGET), 1, DEFAULT_MAX_REPLICAS),
    };
    Ok(HpaSpec {
        min_replicas: args.min_replicas.unwrap_or(spec.min_replicas),
        max_replicas: args.max_replicas.unwrap_or(spec.max_replicas),
        sync_period: args.hpa_sync_period,
        truncates: !args.no_truncation,
        ..spec
    })
}

fn read_manifest(path: &Path, target: Option<u32>) -> Result<HpaSpec, Failure> {
    let refuse = |cause: String| Failure::bad_input(format!("--hpa {}: {cause}", path.display()));
    let text = input::read_text(path, LARGEST_MANIFEST).map_err(refuse)?;
    let manifest = Manifest::parse(&text, target).map_err(|error| {
        refuse(match error {
            ManifestError::NoCpuTarget(_) => {
                format!("{error}; add --hpa-target with the share of a full pod that it aims for")
            }
            ManifestError::TargetAboveCapacity(_) => {
                format!(
                    "{error}; add --hpa-target with that target as a share of the pod's CPU limit"
                )
            }
            _ => error.to_string(),
        })
    })?;
    if !manifest.ignored_metrics.is_empty() && target.is_none() {
        output::warn(format_args!(
            "only the HPA's CPU target is simulated, and not {}",
            manifest.ignored_metrics.join(", ")
        ));
    }
    Ok(manifest.spec)
}
