//! A workload as a backtest: its load is its CPU, and a pod is full at what it requests.

use foresail_backtest::{
    Backtest, DemandSource, Depth, MAX_BURST, Price, Role, SHORTEST_HISTORY, Setup, Totals,
    replay_hpa,
};
use foresail_profile::requests::MEBIBYTE;
use foresail_scale::Settings;
use foresail_series::{Calendar, MINUTE, Series, Unit, spell_duration};
use foresail_service::{Capacity, HpaSpec, TICK};

use crate::hpa::{Goal, Resource, Target};
use crate::workload::{mean, sum};
use crate::{Advice, Container, History, Hpa, Terms, Workload};

pub(crate) const USUAL_STARTUP: i64 = 2 * MINUTE;
/// A target above the request says that requests are set low. As in the operator, it is then taken
/// to be this share of a full pod.
const USUAL_SHARE: f64 = 0.7;
/// Limits that fill a pod below this share of its requests are worth a note.
const THROTTLED_EARLY: f64 = 0.9;

/// Why there is no backtest.
pub(crate) type Refusal = (Advice, String);

/// The CPU that the HPA adds up, and what one pod has of it.
pub(crate) struct Gauge {
    /// The index of the HPA's goal. An HPA on memory alone has none.
    pub goal: Option<usize>,
    pub load: Series,
    pub request: Option<f64>,
    pub full_pod: f64,
    /// What its limits let a pod use, in full pods.
    pub burst: f64,
    /// The HPA's target, in percent of a full pod.
    pub target: u32,
    /// The container whose limit fills the pod before its requests are used.
    pub throttled: Option<String>,
}

impl Gauge {
    /// Of the CPU metric that asks for the most pods.
    pub fn of(workload: &Workload, history: &History) -> Result<Self, Refusal> {
        let goals = workload.hpa.goals.iter().enumerate();
        let gauges = goals
            .filter(|(_, goal)| goal.resource == Resource::Cpu)
            .map(|goal| Self::of_goal(workload, history, Some(goal)))
            .collect::<Result<Vec<_>, _>>()?;
        let pods = |it: &Self| it.load.total() / (it.full_pod * f64::from(it.target));
        let busiest = gauges.into_iter().max_by(|a, b| pods(a).total_cmp(&pods(b)));
        busiest.map_or_else(|| Self::of_goal(workload, history, None), Ok)
    }

    fn of_goal(
        workload: &Workload,
        history: &History,
        goal: Option<(usize, &Goal)>,
    ) -> Result<Self, Refusal> {
        let only = goal.and_then(|(_, goal)| goal.container.as_deref());
        let containers = workload.measured(only);
        if let (Some(name), None) = (only, containers.clone().next()) {
            let reason = format!("Its HPA measures the container {name}, which its pods lack.");
            return Err((Advice::NotJudged, reason));
        }
        let request: Option<f64> = containers.clone().map(|it| it.cpu.request).sum();
        let aim =
            goal.map_or(request, |(_, goal)| goal.target.amount(request)).ok_or_else(|| {
                let lacking = containers.clone().find(|it| it.cpu.request.is_none());
                let name = lacking.map_or("", |container| &container.name);
                let effect =
                    if goal.is_some() { "its HPA cannot act" } else { "a pod's size is unknown" };
                (Advice::NotJudged, format!("The container {name} requests no CPU, so {effect}."))
            })?;
        let cpu = |container: &Container| history.of(container)?.cpu.as_ref();
        let load = sum(containers.clone().filter_map(cpu)).ok_or_else(|| {
            (Advice::TooLittleData, "Prometheus has no CPU series of its containers.".to_owned())
        })?;
        let roomy =
            request.filter(|request| aim <= request * (1.0 + 1e-9)).unwrap_or(aim / USUAL_SHARE);
        let at_limit = |container: &Container| {
            Some(container.cpu.limit? * load.total() / cpu(container)?.total())
        };
        let tightest = containers
            .filter_map(|container| {
                Some((at_limit(container).filter(|it| it.is_finite())?, container))
            })
            .min_by(|a, b| a.0.total_cmp(&b.0));
        let ceiling = tightest.map_or(f64::INFINITY, |(cores, _)| cores);
        let full_pod = roomy.min(ceiling);
        let tightest = tightest.filter(|_| ceiling < THROTTLED_EARLY * roomy);
        Ok(Self {
            goal: goal.map(|(index, _)| index),
            target: (100.0 * aim / full_pod).round().clamp(1.0, 100.0) as u32,
            throttled: tightest.map(|(_, container)| container.name.clone()),
            load,
            request,
            // With no CPU metric the HPA is simulated as one at 100%, which a burst would set off.
            burst: if goal.is_some() { (ceiling / full_pod).min(MAX_BURST) } else { 1.0 },
            full_pod,
        })
    }

    /// `hpa`, aiming for `percent` of a full pod in the way that it writes its target.
    pub fn aimed(&self, hpa: &Hpa, percent: u32) -> Hpa {
        let mut hpa = hpa.clone();
        if percent != self.target {
            let index = self.goal.unwrap_or_else(|| hpa.add_cpu_goal());
            let cores = self.full_pod * f64::from(percent) / 100.0;
            let target = match (hpa.goals[index].target, self.request) {
                (Target::Percent(_), Some(request)) => {
                    Target::Percent((100.0 * cores / request).round().max(1.0) as u32)
                }
                _ => Target::Amount(cores),
            };
            hpa.aim(index, target);
        }
        hpa
    }

    pub fn describe(&self, hpa: &Hpa) -> String {
        let goal = self.goal.map(|index| &hpa.goals[index]).or(hpa.goals_on(Resource::Cpu).next());
        format!(
            "{}, {} to {} pods, down after {}",
            goal.map_or("no CPU target".into(), |goal| format!("CPU {}", goal.target.spell_cpu())),
            hpa.model.min_replicas,
            hpa.model.max_replicas,
            spell_duration(hpa.model.down_window()),
        )
    }
}

pub(crate) fn backtest(
    workload: &Workload,
    history: &History,
    gauge: &Gauge,
    terms: &Terms,
) -> Result<Backtest, Refusal> {
    let known = gauge.load.known() as i64 * gauge.load.step();
    if known < SHORTEST_HISTORY {
        let (known, needed) = (spell_duration(known), spell_duration(SHORTEST_HISTORY));
        let reason = format!("There is {known} of history, and a verdict needs {needed}.");
        return Err((Advice::TooLittleData, reason));
    }
    let failed = |cause: &dyn std::fmt::Display| (Advice::Failed, cause.to_string());
    let capacity = Capacity::per_pod(gauge.full_pod).map_err(|cause| failed(&cause))?;
    let calendar = Calendar::in_zone(&terms.time_zone).map_err(|cause| failed(&cause))?;
    let engine = Settings {
        startup: terms.startup_seconds.or(usual_start(&workload.starts)).unwrap_or(USUAL_STARTUP),
        shortfall_cost: terms.shortfall_cost,
        calendar: calendar.with_holidays(terms.holidays.iter().copied()),
        roster: Some(terms.roster.clone()),
        ..Settings::new(capacity, workload.hpa.model.with_target(gauge.target))
    };
    let setup = Setup {
        demand: DemandSource::Cpu,
        burst: gauge.burst,
        held: held_by_memory(workload, history)?,
        price: Price { per_pod_hour: pod_price(workload, history, terms), ..Price::default() },
        ..Setup::new(engine)
    };
    Backtest::run(&workload.name, &gauge.load, setup, Depth::Main, &|_| {})
        .map_err(|cause| failed(&cause))
}

/// The load of `backtest` under `hpa` alone, on pods of another size, and its cost in money.
pub(crate) fn replay_resized(
    backtest: &Backtest,
    gauge: &Gauge,
    hpa: &HpaSpec,
    pod_price: f64,
) -> Option<(Totals, f64)> {
    let mut setup = Setup { burst: gauge.burst, ..backtest.setup.clone() };
    setup.engine.capacity = Capacity::per_pod(gauge.full_pod).ok()?;
    setup.engine.original = hpa.with_target(gauge.target);
    let totals = replay_hpa(&backtest.load, &setup, &setup.engine.original, Role::Today).totals;
    Some((totals, cost_in_money(backtest, totals, pod_price)))
}

/// A shortfall has the price that it has today, whatever the pods' size.
pub(crate) fn cost_in_money(backtest: &Backtest, totals: Totals, pod_price: f64) -> f64 {
    let shortfall = Totals { pod_minutes: 0.0, ..totals }.cost(&backtest.setup) / 60.0;
    totals.pod_hours() * pod_price + shortfall * backtest.setup.price.per_pod_hour
}

/// For an hour. What a container does not request is priced by what it uses.
pub(crate) fn pod_price(workload: &Workload, history: &History, terms: &Terms) -> f64 {
    let price = |container: &Container| {
        let usage = history.of(container);
        let cores = || Some(mean(usage?.cpu.as_ref()?)? / mean(usage?.pods.as_ref()?)?);
        let bytes =
            || usage?.memory_peaks.iter().copied().filter(|it| it.is_finite()).reduce(f64::max);
        let (cores, bytes) =
            (container.cpu.request.or_else(cores), container.memory.request.or_else(bytes));
        terms.prices.of(cores.unwrap_or_default(), bytes.unwrap_or_default())
    };
    workload.containers.iter().map(price).sum()
}

/// The 90th percentile in whole ticks, which is what the operator plans for.
fn usual_start(starts: &[i64]) -> Option<i64> {
    let mut starts = starts.to_vec();
    starts.sort_unstable();
    let slow = starts.get((starts.len() * 9).div_ceil(10).max(1) - 1)?;
    Some(((slow + TICK - 1) / TICK).max(1) * TICK)
}

/// The pods that the HPA's memory metrics ask for.
fn held_by_memory(workload: &Workload, history: &History) -> Result<Option<Series>, Refusal> {
    let mut asked = Vec::new();
    for goal in workload.hpa.goals_on(Resource::Memory) {
        let containers = workload.measured(goal.container.as_deref());
        let request = containers.clone().map(|it| it.memory.request).sum();
        let aim = goal.target.amount(request).filter(|bytes| *bytes > 0.0).ok_or_else(|| {
            (Advice::NotJudged, "Its HPA acts on memory that is not requested.".to_owned())
        })?;
        let total = sum(containers.filter_map(|it| history.of(it)?.memory.as_ref()));
        let total = total.ok_or_else(|| {
            (
                Advice::TooLittleData,
                "Its HPA acts on memory, of which Prometheus has no series.".into(),
            )
        })?;
        asked.push((total, aim / MEBIBYTE));
    }
    let Some((first, _)) = asked.first() else { return Ok(None) };
    let pods = |index| {
        let at = first.time_of(index);
        let each = asked.iter().filter_map(|(total, aim)| Some(total.mean_over(at..at + 1)? / aim));
        each.reduce(f64::max).map_or(f64::NAN, |it| it.min(workload.hpa.model.max_replicas.into()))
    };
    let counts = (0..first.len()).map(pods).collect();
    Ok(Series::new(first.start(), first.step(), Unit::PerSecond, counts).ok())
}
