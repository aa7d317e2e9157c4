use foresail_scale::{BadSettings, Settings, spell_rate};
use foresail_series::{Series, Unit};
use foresail_service::{Capacity, ServiceSpec};
use serde::Serialize;

pub const MAX_TIMEOUT: i64 = 600;
pub const MAX_BURST: f64 = 1000.0;

/// With no capacity given, the mean load is taken to fill this many pods.
const ASSUMED_PODS: f64 = 10.0;

/// What the engine is shown of the load.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum DemandSource {
    /// Every request that arrived.
    #[default]
    Requests,
    /// Only the load that was served.
    Cpu,
}

impl DemandSource {
    pub fn name(self) -> &'static str {
        match self {
            Self::Requests => "requests",
            Self::Cpu => "cpu",
        }
    }
}

/// What a pod costs for an hour.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Price {
    pub per_pod_hour: f64,
    /// A sign or a code, such as `$` or `CHF`.
    pub currency: String,
}

impl Default for Price {
    fn default() -> Self {
        Self { per_pod_hour: 0.04, currency: "$".to_owned() }
    }
}

/// The service to simulate and how to score it. Times are in seconds.
#[derive(Clone, Debug, PartialEq)]
pub struct Setup {
    /// Its `original` HPA is the baseline.
    pub engine: Settings,
    pub demand: DemandSource,
    /// The longest that a request waits for a pod before it is unserved.
    pub timeout: i64,
    /// What a request takes on an idle pod. It bears only on latency.
    pub service_time: f64,
    /// The first part of the history, which is replayed but not scored.
    pub warm_up: i64,
    /// How many times a full pod's CPU a pod can use, and so show to a scaler.
    pub burst: f64,
    /// The pods that the HPA's other metrics, such as memory, ask for.
    pub held: Option<Series>,
    pub price: Price,
    /// What the user did not say and we had to guess, as sentences.
    pub assumptions: Vec<String>,
}

impl Setup {
    pub fn new(engine: Settings) -> Self {
        Self {
            engine,
            demand: DemandSource::default(),
            timeout: 1,
            service_time: 0.05,
            warm_up: 0,
            burst: 1.0,
            held: None,
            price: Price::default(),
            assumptions: Vec::new(),
        }
    }

    pub fn check(&self) -> Result<(), BadSettings> {
        self.engine.check()?;
        BadSettings::unless_within(
            "the timeout, in seconds,",
            self.timeout as f64,
            0.0..=MAX_TIMEOUT as f64,
        )?;
        BadSettings::unless_within(
            "the service time, in seconds,",
            self.service_time,
            1e-6..=3600.0,
        )?;
        BadSettings::unless_within("the burst", self.burst, 1.0..=MAX_BURST)?;
        BadSettings::unless_within("the pod price", self.price.per_pod_hour, 0.0..=1e9)
    }

    pub(crate) fn service(&self) -> ServiceSpec {
        let Settings { capacity, startup, metric_delay, .. } = self.engine;
        ServiceSpec { capacity, startup, metric_delay, timeout: self.timeout }
    }
}

/// A capacity for a service whose own is not known, and a sentence that says so.
pub fn assume_capacity(series: &Series) -> (Capacity, String) {
    let mean = series.total() / (series.known() as i64 * series.step()) as f64;
    let two_figures = format!("{:.1e}", mean / ASSUMED_PODS).parse().unwrap_or(f64::NAN);
    let unit = if series.unit() == Unit::Cores { "cores" } else { "requests/s" };
    let (capacity, basis) = match Capacity::per_pod(two_figures) {
        Ok(capacity) => (capacity, format!(", so that the mean load fills {ASSUMED_PODS} pods")),
        Err(_) => (Capacity::default(), String::new()),
    };
    let rate = spell_rate(capacity.pod_rate());
    (capacity, format!("A full pod serves {rate} {unit}{basis}. Give yours with --pod-capacity."))
}
