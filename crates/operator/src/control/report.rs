//! The status, its conditions, and the Events that tell of their changes.

use std::fmt::Display;

use foresail_cluster::{Condition, Scaler, Status};
use foresail_scale::{Decision, Demand, spell_rate};
use foresail_series::{MINUTE, Time};

use super::Workload;

/// A status in which only the figures have moved is written no more often than this.
const REFRESH: i64 = MINUTE;
/// Every pod waits a moment for the scheduler.
const USUAL_WAIT: i64 = 30;
const LONGEST_MESSAGE: usize = 1000;

/// Why a condition holds or does not. The names are what users see.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Reason {
    Observing,
    Scaling,
    Capped,
    Paused,
    PausedAtZero,
    InvalidSpec,
    NoTarget,
    Duplicate,
    NoHpa,
    SeveralHpas,
    HpaExists,
    HpaOwned,
    DamagedMark,
    Contested,
    WriteFailed,
    Fresh,
    PartialData,
    NoData,
    Scheduled,
    WaitingForNodes,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Verdict {
    reason: Reason,
    pub message: String,
}

impl Reason {
    pub fn because(self, message: impl Display) -> Verdict {
        Verdict {
            reason: self,
            message: message.to_string().chars().take(LONGEST_MESSAGE).collect(),
        }
    }

    fn holds(self) -> bool {
        matches!(
            self,
            Self::Observing | Self::Scaling | Self::Capped | Self::Fresh | Self::Scheduled
        )
    }
}

/// A Kubernetes Event.
#[derive(Clone, Debug, PartialEq)]
pub struct Notice {
    pub warning: bool,
    pub reason: String,
    pub message: String,
}

pub(super) struct Reporter {
    pub status: Status,
    pub published: Status,
    notices: Vec<Notice>,
}

impl Reporter {
    pub fn new(published: Status) -> Self {
        Self { status: published.clone(), published, notices: Vec::new() }
    }

    pub fn set(&mut self, now: Time, kind: &str, Verdict { reason, message }: Verdict) {
        let (name, holds) = (format!("{reason:?}"), reason.holds());
        let before = self.status.condition(kind);
        // That all is well from the start is news only of readiness.
        if before.map_or(!holds || kind == Condition::READY, |before| before.reason != name) {
            let message = message.clone();
            self.notices.push(Notice { warning: !holds, reason: name.clone(), message });
        }
        let unchanged = before.filter(|before| before.holds() == holds);
        let condition = Condition {
            kind: kind.to_owned(),
            status: if holds { "True" } else { "False" }.to_owned(),
            reason: name,
            message,
            last_transition_time: unchanged.map_or(now, |before| before.last_transition_time),
        };
        if matches!(reason, Reason::InvalidSpec | Reason::NoTarget | Reason::DamagedMark) {
            self.status.reason.clone_from(&condition.message);
        }
        let conditions = &mut self.status.conditions;
        conditions.retain(|other| other.kind != kind);
        conditions.push(condition);
        conditions.sort_by(|a, b| a.kind.cmp(&b.kind));
    }

    pub fn count_pods(&mut self, now: Time, workload: &Workload) {
        let (status, pods) = (&mut self.status, || workload.pods.iter());
        status.replicas = workload.scale.replicas;
        status.ready_replicas = pods().filter(|pod| pod.ready_since.is_some()).count() as u32;
        status.pending_replicas = pods()
            .filter(|pod| pod.waits_for_node && now - pod.created > USUAL_WAIT)
            .count() as u32;
        let verdict = match status.pending_replicas {
            0 => Reason::Scheduled.because("no pod is waiting for a node"),
            pods => {
                Reason::WaitingForNodes.because(format!("pods that are waiting for a node: {pods}"))
            }
        };
        self.set(now, Condition::SCHEDULED, verdict);
    }

    pub fn describe(
        &mut self,
        demand: Demand,
        decision: Option<&Decision>,
        hpa_alone: Option<u32>,
    ) {
        let three_figures = |rate: f64| spell_rate(rate).to_string().parse().ok();
        let status = &mut self.status;
        status.demand = demand.rate().and_then(three_figures);
        status.pod_capacity = status.pod_capacity.and_then(three_figures);
        status.forecast =
            decision.and_then(|decision| three_figures(decision.forecast?.p50.into()));
        status.hpa_alone = hpa_alone;
        status.leader = decision.map_or("hpa", |decision| decision.leader).to_owned();
        status.reason = match (decision, status.demand) {
            (Some(decision), _) => decision.explain().to_string(),
            (None, None) => "waiting for a sample of the demand".to_owned(),
            (None, Some(_)) => {
                "waiting for pods busy enough to show their capacity; or give podCapacity"
                    .to_owned()
            }
        };
    }

    /// The status, if it is worth writing, and this tick's notices.
    pub fn finish(&mut self, now: Time, scaler: &Scaler) -> (Option<Status>, Vec<Notice>) {
        fn gist(status: &Status) -> impl PartialEq + use<> {
            let reasons: Vec<String> = status.conditions.iter().map(|c| c.reason.clone()).collect();
            (status.observed_generation, status.desired, status.metric, status.replicas, reasons)
        }
        let (status, published) = (&mut self.status, &self.published);
        (status.observed_generation, status.updated) = (scaler.meta.generation, published.updated);
        let due = gist(status) != gist(published)
            || (status != published && (now - published.updated).abs() >= REFRESH);
        (due.then(|| Status { updated: now, ..status.clone() }), std::mem::take(&mut self.notices))
    }
}
