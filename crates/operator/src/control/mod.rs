//! What to do for one scaler, with no clock and no I/O.

mod act;
mod budget;
mod chores;
mod claim;
mod comparison;
mod cpu;
mod earnings;
mod floor;
mod history;
mod learned;
mod pilot;
mod pool;
mod profiler;
mod record;
mod replay;
mod report;
mod seen;
mod settings;

use foresail_cluster::{
    Autoscaler, AutoscalerWrite, Condition, Mode, ProfileWrite, ScalerSpec, Status,
};
use foresail_forecast::{JobId, TrainJob, Weights};
use foresail_scale::{Decision, Demand, Observation, Settings};
use foresail_series::{MINUTE, Series, Time};
use foresail_service::{Hpa, TICK};
use foresail_source::prometheus::averaging_window;

pub use self::budget::Budget;
pub use self::chores::{Enrolment, enrolment, release_step};
use self::comparison::OnPaper;
pub use self::comparison::{Comparison, Outcome};
use self::cpu::Cpu;
pub use self::cpu::main_container;
use self::floor::FloorKeeper;
use self::pilot::Pilot;
pub use self::pool::Pool;
use self::profiler::Profiler;
pub use self::profiler::profile_key;
pub use self::record::{Entry, Record};
pub use self::replay::{Difference, Logged, Replay};
pub use self::report::Notice;
use self::report::{Reason, Reporter, Verdict};
pub use self::seen::{Intake, Seen, Workload};
use self::settings::{Facts, Original};

/// A change of capacity, which applies only to the version that was read.
#[derive(Clone, Debug, PartialEq)]
pub enum Write {
    Floor(AutoscalerWrite),
    Replicas { version: String, from: u32, to: u32 },
}

impl Write {
    /// Before and after.
    pub fn counts(&self) -> (u32, u32) {
        match self {
            Self::Floor(write) => (write.min_before, write.min_replicas),
            Self::Replicas { from, to, .. } => (*from, *to),
        }
    }
}

#[derive(Default)]
#[must_use]
pub struct Plan {
    /// Its outcome goes to [`Control::written`] or [`Control::refused`].
    pub write: Option<Write>,
    /// Only if it has changed. Once it is stored, it goes to [`Control::published`].
    pub status: Option<Status>,
    pub notices: Vec<Notice>,
    /// It comes again later if it is not seen to arrive.
    pub profile: Option<Box<ProfileWrite>>,
    /// Their results go to [`Control::trained`].
    pub jobs: Vec<TrainJob>,
    /// The engine made a new decision.
    pub decided: bool,
}

pub struct Control {
    record: Record,
    pilot: Pilot,
    profiler: Profiler,
    floor: FloorKeeper,
    reporter: Reporter,
    on_paper: OnPaper,
    /// Kept while the HPA is missing, so that its return changes nothing.
    original: Option<Original>,
    /// Kept likewise while there is no pod to read.
    fullest: Option<f64>,
    /// Direct mode's fallback.
    reactive: Option<Hpa>,
    /// When capacity last stepped down, while it is catching up after a pause or a fault.
    easing: Option<Time>,
    refusal: Option<String>,
    last_tick: Option<Time>,
    /// Since when the demand has been missing or partial.
    blind_since: Option<Time>,
}

/// One tick's reading of the service, and the engine's answer to it.
struct Situation<'a> {
    spec: &'a ScalerSpec,
    workload: &'a Workload,
    hpa: Option<&'a Autoscaler>,
    settings: Settings,
    cpu: Option<Cpu>,
    demand: Demand,
    /// `None` until the engine has something to go on.
    decision: Option<Decision>,
}

impl Control {
    /// `operator` is the name that marks on HPAs will bear. `status` and `record` are what the
    /// last leader left.
    pub fn new(operator: &str, status: Option<Status>, record: Record) -> Self {
        let hpa_alone = status.as_ref().and_then(|status| status.hpa_alone);
        Self {
            pilot: Pilot::new(record.checkpoint.clone(), hpa_alone, record.earnings.clone()),
            profiler: Profiler::default(),
            floor: FloorKeeper::new(operator),
            reporter: Reporter::new(status.unwrap_or_default()),
            on_paper: OnPaper::default(),
            original: None,
            fullest: None,
            reactive: None,
            easing: None,
            refusal: None,
            last_tick: None,
            blind_since: None,
            record,
        }
    }

    /// From now on, keeps everything that the engine is told, for [`Control::take_log`].
    pub fn keep_log(&mut self) {
        self.pilot.log = Some(Vec::new());
    }

    pub fn take_log(&mut self) -> Vec<Logged> {
        self.pilot.log.as_mut().map(std::mem::take).unwrap_or_default()
    }

    /// The demand's source has been found, or has changed. `past` is what Prometheus holds of it.
    pub fn begin(&mut self, past: Option<Series>) {
        self.pilot.restart(past);
    }

    /// Its history is still in the operator's own queue. That is no outage, so it does not count
    /// towards handing capacity back.
    pub fn queued(&mut self) {
        self.pilot.wait_afresh();
    }

    /// Whether a successor must take over. The engine decides nothing for a time that it has seen,
    /// and a leap ahead would end its holds at once.
    pub fn clock_has_jumped(&self, now: Time) -> bool {
        self.last_tick.is_some_and(|last| !(-MINUTE..=5 * MINUTE).contains(&(now - last)))
    }

    pub fn tick(&mut self, seen: &Seen) -> Plan {
        self.last_tick = Some(seen.now);
        let mut plan = Plan::default();
        self.floor.wanted = None;
        let verdict = self.assess(seen, &mut plan).and_then(|situation| {
            let verdict = self.act(seen, &situation, &mut plan);
            self.keep_score(seen.now, &situation);
            verdict
        });
        if verdict.is_err() {
            self.easing = Some(seen.now);
        }
        self.refusal.take_if(|_| plan.write.is_none());
        let refused = self.refusal.as_ref().map(|cause| Reason::WriteFailed.because(cause));
        let ready = refused.unwrap_or(verdict.unwrap_or_else(|verdict| verdict));
        self.reporter.set(seen.now, Condition::READY, ready);
        let (status, notices) = self.reporter.finish(seen.now, seen.scaler);
        plan.status = status;
        plan.notices.extend(notices);
        plan
    }

    /// Between ticks, puts back a floor that somebody has just overwritten.
    pub fn mend(&mut self, now: Time, hpa: &Autoscaler) -> Option<Write> {
        self.floor.mend(now, hpa).map(Write::Floor)
    }

    pub fn written(&mut self, write: &Write) -> Option<Notice> {
        self.refusal = None;
        let what = match write {
            Write::Floor(write) => {
                self.floor.written(write);
                "minReplicas"
            }
            Write::Replicas { .. } => "replicas",
        };
        let (from, to) = write.counts();
        (from != to).then(|| Notice {
            warning: false,
            reason: if to > from { "Raised" } else { "Lowered" }.to_owned(),
            message: format!("{what} from {from} to {to}: {}", self.status().reason),
        })
    }

    pub fn refused(&mut self, cause: String) {
        self.refusal = Some(cause);
    }

    pub fn published(&mut self, status: Status) {
        self.reporter.published = status;
    }

    pub fn trained(&mut self, id: JobId, weights: Weights) {
        self.pilot.trained(id, weights);
    }

    /// The pods that a seat in the [`Pool`] would save, or does.
    pub fn worth(&self, now: Time) -> f64 {
        self.pilot.worth(now)
    }

    /// With a seat the default policy has the full league, and without one the light. A change
    /// takes as long as an engine's start.
    pub fn seat(&mut self, seated: bool, now: Time) {
        self.pilot.seat(seated, now);
    }

    pub fn is_seated(&self) -> bool {
        self.pilot.seated
    }

    /// Whether it has an engine. The tick that starts one is slow.
    pub fn is_running(&self) -> bool {
        self.pilot.capacity().is_some()
    }

    /// Whether new settings would make a tick slow.
    pub fn has_costly_models(&self) -> bool {
        self.is_running() && self.pilot.models() != Some("light")
    }

    /// As of the last tick, whether or not it has been published.
    pub fn status(&self) -> &Status {
        &self.reporter.status
    }

    pub fn comparison(&self) -> Comparison {
        self.record.comparison
    }

    /// What a successor needs.
    pub fn record(&self) -> Record {
        Record {
            checkpoint: self.pilot.checkpoint(),
            earnings: self.pilot.earnings.clone(),
            ..self.record.clone()
        }
    }

    fn assess<'a>(&mut self, seen: &'a Seen, plan: &mut Plan) -> Result<Situation<'a>, Verdict> {
        let spec = seen.scaler.spec.as_ref().map_err(|cause| Reason::InvalidSpec.because(cause))?;
        let status = &mut self.reporter.status;
        status.metric = (spec.mode == Mode::Metric).then(|| status.metric.unwrap_or(0));
        let workload = seen.workload.as_ref().map_err(|cause| Reason::NoTarget.because(cause))?;
        self.reporter.count_pods(seen.now, workload);
        if workload.scale.replicas == 0 {
            let status = &mut self.reporter.status;
            (status.desired, status.metric) = (0, status.metric.and(Some(0)));
            status.reason = "paused at zero".to_owned();
            return Err(Reason::PausedAtZero.because("paused at zero; Foresail does not wake it"));
        }
        let hpa = seen.hpas.first().map(AsRef::as_ref);
        let original = self.find_original(spec, hpa)?;
        let cpu = Cpu::read(seen.now, spec, hpa, workload, original.stretch);
        let demand = self.take_demand(seen, &cpu);
        let cpu = cpu.ok();
        let capacity = self.profiler.tick(seen, spec, demand, cpu.as_ref(), plan);
        let demand = match (&seen.intake, &cpu, capacity) {
            (Intake::Requests { .. }, Some(cpu), Some(capacity)) => cpu.qualify(demand, capacity),
            _ => demand,
        };
        if let Some((cpu, capacity)) = cpu.as_ref().zip(capacity) {
            self.fullest = cpu.fullest(capacity);
        }
        let startup = self.record.startups.learn(&workload.pods, spec.startup);
        let facts = Facts {
            original: original.hpa,
            safety_target: original.safety_target,
            capacity: capacity.or(self.pilot.capacity()),
            startup: startup.planned_seconds,
            fullest: self.fullest,
            // The status has the last query even while the next is being searched for.
            rate_window: averaging_window(&self.reporter.status.source),
        };
        let settings = facts.settings(spec).map_err(|cause| Reason::InvalidSpec.because(cause))?;
        let status = &mut self.reporter.status;
        (status.startup, status.pod_capacity) = (startup, facts.capacity.map(|c| c.of(1)));

        let now = seen.now.floor_to(TICK);
        let (replicas, ready) = (workload.scale.replicas, status.ready_replicas);
        let observation =
            Observation { now, measured: now - settings.metric_delay, demand, replicas, ready };
        let in_force = match spec.mode {
            Mode::Floor => hpa.and_then(|hpa| Some(hpa.mark().ok()??.floor)),
            _ => status.metric,
        };
        if let (Intake::Cpu, Some(cpu)) = (&seen.intake, &cpu) {
            self.pilot.keep_history(&mut self.record.history, &cpu.container, &observation);
        }
        let decision = self.pilot.step(spec, &facts, &settings, observation, in_force, plan);
        self.reporter.status.models = self.pilot.models().map(str::to_owned);
        self.reporter.describe(demand, decision.as_ref(), self.pilot.hpa_alone());
        Ok(Situation { spec, workload, hpa, settings, cpu, demand, decision })
    }

    fn find_original(
        &mut self,
        spec: &ScalerSpec,
        hpa: Option<&Autoscaler>,
    ) -> Result<Original, Verdict> {
        if spec.mode != Mode::Floor {
            self.floor.forget();
        }
        let original = match (hpa.filter(|_| spec.mode != Mode::Direct), &self.original) {
            (Some(hpa), _) => {
                let (baseline, target) = self.floor.users_own(hpa)?;
                self.reporter.status.baseline = Some(baseline);
                Original::of(spec, hpa, baseline, target)
            }
            (None, Some(last)) if spec.mode == Mode::Floor => last.clone(),
            (None, _) => {
                self.reporter.status.baseline = None;
                Original::assumed(spec)
            }
        };
        Ok(self.original.insert(original).clone())
    }

    fn take_demand(&mut self, seen: &Seen, cpu: &Result<Cpu, String>) -> Demand {
        let (source, demand, trouble) = match (&seen.intake, cpu) {
            (Intake::Searching(cause), _) => (None, Demand::Unknown, Some(cause.clone())),
            (Intake::Requests { query, demand, trouble }, _) => {
                (Some(query.clone()), *demand, trouble.clone())
            }
            (Intake::Cpu, Ok(cpu)) => {
                (Some(format!("CPU of the container {}", cpu.container)), cpu.demand, cpu.trouble())
            }
            (Intake::Cpu, Err(cause)) => (None, Demand::Unknown, Some(cause.clone())),
        };
        if let Some(source) = source.filter(|source| *source != self.reporter.status.source) {
            if !self.reporter.status.source.is_empty() {
                self.profiler.forget();
            }
            self.reporter.status.source = source;
        }
        let reason = match demand {
            Demand::Exact(_) | Demand::AtLeast(_) => Reason::Fresh,
            Demand::Partial(_) => Reason::PartialData,
            Demand::Unknown => Reason::NoData,
        };
        self.reporter.set(
            seen.now,
            Condition::DATA,
            reason.because(trouble.as_deref().unwrap_or("the last sample was whole")),
        );
        demand
    }

    fn keep_score(&mut self, now: Time, situation: &Situation) {
        let status = &self.reporter.status;
        self.record.note(now, status);
        if let Some((rate, hpa_alone)) = status.demand.zip(status.hpa_alone) {
            let foresail = match (situation.hpa, situation.spec.mode) {
                (None, Mode::Observe | Mode::Direct) => status.desired,
                _ => status.desired.max(status.replicas),
            };
            let score = &mut self.record.comparison;
            self.on_paper.tick(now, &situation.settings, rate, [foresail, hpa_alone], score);
        }
    }
}
