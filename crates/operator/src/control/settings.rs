//! The engine's settings, from the resource and from what the cluster shows.

use foresail_cluster::{Autoscaler, Mode, ScalerSpec};
use foresail_scale::{Event, MAX_METRIC_DELAY, Settings};
use foresail_series::Calendar;
use foresail_service::{Capacity, HpaSpec, MAX_REPLICAS, TICK};
use serde::{Deserialize, Serialize};

/// Taken where there is no HPA, or it has no CPU target.
const USUAL_TARGET: u32 = 70;
const USUAL_MAXIMUM: u32 = 100;

/// The HPA that the service would have without Foresail.
#[derive(Clone, Debug)]
pub(super) struct Original {
    pub hpa: HpaSpec,
    /// The target of the HPA that runs now, if one does.
    pub safety_target: Option<u32>,
    /// A full pod's CPU over its request. A target above 100% says that requests are set low.
    pub stretch: f64,
}

impl Original {
    pub fn of(spec: &ScalerSpec, hpa: &Autoscaler, baseline: u32, target: Option<u32>) -> Self {
        let target = spec.original_target.or(target).unwrap_or(USUAL_TARGET);
        let stretch = if target > 100 { f64::from(target) / f64::from(USUAL_TARGET) } else { 1.0 };
        let share = |target: u32| ((f64::from(target) / stretch).round() as u32).clamp(1, 100);
        let max_replicas =
            hpa.max_replicas.min(spec.max_replicas.unwrap_or(MAX_REPLICAS)).max(baseline).max(1);
        let min_replicas = baseline.max(spec.min_replicas.unwrap_or(1)).clamp(1, max_replicas);
        Self {
            hpa: HpaSpec { target: share(target), min_replicas, max_replicas, ..hpa.model.clone() },
            safety_target: Some(share(hpa.cpu_target.unwrap_or(target))),
            stretch,
        }
    }

    pub fn assumed(spec: &ScalerSpec) -> Self {
        let min = spec.min_replicas.unwrap_or(1);
        let max = spec.max_replicas.unwrap_or(USUAL_MAXIMUM.max(min));
        let hpa = HpaSpec::stock(spec.original_target.unwrap_or(USUAL_TARGET), min, max);
        Self { hpa, safety_target: None, stretch: 1.0 }
    }
}

/// What the settings take from the cluster.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Facts {
    pub(super) original: HpaSpec,
    pub(super) safety_target: Option<u32>,
    pub(super) capacity: Option<Capacity>,
    pub(super) startup: i64,
    pub(super) fullest: Option<f64>,
    pub(super) rate_window: Option<i64>,
}

impl Facts {
    /// A query is asked for a tick ago, and its rate is that of the middle of its window.
    fn metric_delay(&self) -> i64 {
        let half_window = self.rate_window.unwrap_or(0) / 2 / TICK * TICK;
        (TICK + half_window).clamp(2 * TICK, MAX_METRIC_DELAY)
    }

    pub(super) fn settings(&self, spec: &ScalerSpec) -> Result<Settings, String> {
        if spec.mode == Mode::Direct && spec.min_replicas.and(spec.max_replicas).is_none() {
            return Err("Direct mode needs minReplicas and maxReplicas".to_owned());
        }
        if let Some(rate) = spec.pod_capacity {
            Capacity::per_pod(rate).map_err(|cause| cause.to_string())?;
        }
        let defaults = Settings::new(self.capacity.unwrap_or_default(), self.original.clone());
        let zone = Calendar::in_zone(spec.time_zone.as_deref().unwrap_or("UTC"));
        let event = |event: &foresail_cluster::EventSpec| Event {
            start: event.start,
            end: event.start + event.duration.0,
            multiple: event.multiple,
        };
        let window =
            |text: &String| text.parse().map_err(|cause| format!("the minimum {text:?}: {cause}"));
        let settings = Settings {
            policy: spec.policy,
            mode: match spec.mode {
                Mode::Observe | Mode::Floor => foresail_scale::Mode::Floor,
                Mode::Direct => foresail_scale::Mode::Direct,
                Mode::Metric => foresail_scale::Mode::Metric,
            },
            startup: self.startup,
            metric_delay: self.metric_delay(),
            shortfall_cost: spec.risk.shortfall_cost(),
            safety_target: self.safety_target.unwrap_or(defaults.safety_target),
            excess: spec.excess.unwrap_or(defaults.excess),
            max_growth: spec.max_growth.unwrap_or(defaults.max_growth),
            fullest: self.fullest,
            calendar: zone
                .map_err(|cause| cause.to_string())?
                .with_holidays(spec.holidays.iter().copied()),
            events: spec.events.iter().map(event).collect(),
            minimums: spec.minimums.iter().map(window).collect::<Result<_, _>>()?,
            ..defaults
        };
        settings.check().map_err(|cause| cause.to_string())?;
        Ok(settings)
    }
}
