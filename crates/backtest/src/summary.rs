//! A backtest without its ticks: what `--json` prints, and what is kept of each service in a fleet.

use foresail_scale::{Mode, Policy};
use foresail_series::{Series, Time, Unit, spell_duration};
use foresail_service::{Capacity, HpaSpec, Latency};
use serde::Serialize;

use crate::figures::{count, share};
use crate::{Backtest, DemandSource, Price, Role, Run, Totals, Verdict};

#[derive(Clone, Debug, Serialize)]
pub struct Summary {
    pub name: String,
    pub input: InputSummary,
    pub settings: SettingsSummary,
    pub scored_seconds: i64,
    pub scored_requests: f64,
    pub policies: Vec<PolicySummary>,
    pub retuned_hpa: HpaSpec,
    pub verdict: Verdict,
    pub assumptions: Vec<String>,
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct InputSummary {
    /// Steps whose value is known.
    pub points: usize,
    /// Steps between the first and the last whose value is not.
    pub missing: usize,
    pub step_seconds: i64,
    /// In the known steps. CPU seconds if the unit is cores.
    pub requests: f64,
    pub unit: Unit,
    pub start: Time,
    pub end: Time,
    pub gaps: usize,
    pub longest_gap_seconds: i64,
}

#[derive(Clone, Debug, Serialize)]
pub struct SettingsSummary {
    pub policy: Policy,
    pub mode: Mode,
    pub demand: DemandSource,
    pub capacity: Capacity,
    pub startup_seconds: i64,
    pub metric_delay_seconds: i64,
    pub timeout_seconds: i64,
    pub shortfall_cost: f64,
    pub safety_target: u32,
    pub hpa: HpaSpec,
    pub time_zone: String,
    pub price: Price,
}

#[derive(Clone, Debug, Serialize)]
pub struct PolicySummary {
    pub name: String,
    pub role: Role,
    pub label: String,
    pub detail: String,
    #[serde(flatten)]
    pub totals: Totals,
    /// Of the scored requests.
    pub unserved_share: f64,
    /// For its pods.
    pub money: f64,
    /// Pods and unserved requests together, in pod-minutes.
    pub cost: f64,
    /// Over that of today's HPA.
    pub relative_cost: f64,
    pub latency_seconds: Latency,
}

impl InputSummary {
    pub fn of(series: &Series) -> Self {
        let points = series.known();
        let (gaps, longest_gap_seconds) = series
            .gaps()
            .fold((0, 0), |(gaps, longest), gap| (gaps + 1, longest.max(gap.end - gap.start)));
        Self {
            points,
            missing: series.len() - points,
            step_seconds: series.step(),
            requests: series.total(),
            unit: series.unit(),
            start: series.start(),
            end: series.end(),
            gaps,
            longest_gap_seconds,
        }
    }

    /// What the load is counted in, in the plural.
    pub fn noun(&self) -> &'static str {
        if self.unit == Unit::Cores { "CPU seconds" } else { "requests" }
    }

    pub fn describe_gaps(&self) -> String {
        match self.gaps {
            0 => "none".to_owned(),
            gaps => format!(
                "{}, {} of the time, the longest {}; unknown, so not scored",
                count(gaps as f64),
                share(self.missing as f64 / (self.points + self.missing) as f64),
                spell_duration(self.longest_gap_seconds),
            ),
        }
    }
}

impl Summary {
    pub fn policy(&self, role: Role) -> Option<&PolicySummary> {
        self.policies.iter().find(|policy| policy.role == role)
    }
}

impl Backtest {
    pub fn summary(&self) -> Summary {
        let (setup, engine) = (&self.setup, &self.setup.engine);
        let (scored_requests, baseline) =
            (self.load.scored_requests(), self.today.totals.cost(setup));
        let policy = |run: &Run| PolicySummary {
            name: run.name.clone(),
            role: run.role,
            label: run.label.clone(),
            detail: run.detail.clone(),
            totals: run.totals,
            unserved_share: if scored_requests > 0.0 {
                run.totals.unserved / scored_requests
            } else {
                0.0
            },
            money: run.totals.money(setup),
            cost: run.totals.cost(setup),
            relative_cost: if baseline > 0.0 { run.totals.cost(setup) / baseline } else { 1.0 },
            latency_seconds: run.latency,
        };
        Summary {
            name: self.name.clone(),
            input: self.input.clone(),
            settings: SettingsSummary {
                policy: engine.policy,
                mode: engine.mode,
                demand: setup.demand,
                capacity: engine.capacity,
                startup_seconds: engine.startup,
                metric_delay_seconds: engine.metric_delay,
                timeout_seconds: setup.timeout,
                shortfall_cost: engine.shortfall_cost,
                safety_target: engine.safety_target,
                hpa: engine.original.clone(),
                time_zone: engine.calendar.name().to_owned(),
                price: setup.price.clone(),
            },
            scored_seconds: self.load.scored_seconds(),
            scored_requests,
            policies: self.runs().map(policy).collect(),
            retuned_hpa: self.retuned_spec.clone(),
            verdict: Verdict::of(self),
            assumptions: setup.assumptions.clone(),
            warnings: self.warnings(),
        }
    }
}

impl SettingsSummary {
    /// What was simulated, as topics and phrases.
    pub fn describe(&self) -> Vec<(&'static str, String)> {
        let queue = match self.timeout_seconds {
            0 => "no queue".to_owned(),
            seconds => format!("a request waits up to {} for one", spell_duration(seconds)),
        };
        let hpa = &self.hpa;
        vec![
            (
                "pods",
                format!(
                    "{}; ready after {}; {queue}",
                    self.capacity,
                    spell_duration(self.startup_seconds)
                ),
            ),
            (
                "your HPA",
                format!(
                    "target {}%, {} to {} pods",
                    hpa.target,
                    hpa.min_replicas,
                    count(f64::from(hpa.max_replicas))
                ),
            ),
            (
                "risk",
                format!(
                    "an unserved request costs as much as serving {}",
                    count(self.shortfall_cost)
                ),
            ),
        ]
    }
}
