//! What a workload's containers should request, and the HPA's targets that go with that.

use foresail_backtest::{Backtest, SHORTEST_HISTORY, Totals};
use foresail_profile::requests::{self, Sizing};
use foresail_series::HOUR;

use crate::hpa::{Resource, Target};
use crate::scaling::{Gauge, cost_in_money, pod_price, replay_resized};
use crate::{Container, ContainerAdvice, History, TargetChange, Terms, Workload};

/// Shares of the time in which the HPA's bounds should leave it room. A replay chooses among them.
const COVERED: [f64; 2] = [0.99, 1.0];

/// A workload after the advice on requests.
#[derive(Clone)]
pub(crate) struct Resized {
    pub workload: Workload,
    pub containers: Vec<ContainerAdvice>,
    pub targets: Vec<TargetChange>,
    /// Its replay, if the CPU that the HPA measures has changed.
    pub totals: Option<Totals>,
}

/// The backtest of a workload, and the totals of the policy that was advised.
pub(crate) struct Evidence<'a> {
    pub backtest: &'a Backtest,
    pub gauge: &'a Gauge,
    pub advised: Totals,
}

/// CPU that the HPA measures is changed only where a replay shows that to cost less.
pub(crate) fn resize(
    workload: &Workload,
    history: &History,
    terms: &Terms,
    evidence: Option<Evidence>,
) -> Resized {
    let containers = workload.containers.iter().map(|container| ContainerAdvice {
        name: container.name.clone(),
        cpu: cpu_by_itself(workload, history, container, evidence.is_some()),
        memory: memory(history, container),
    });
    let plain = apply(workload, containers.collect());
    let Some(Evidence { backtest, gauge, advised }) = evidence else { return plain };
    let to_beat = cost_in_money(backtest, advised, pod_price(&plain.workload, history, terms));
    let replayed = |covered| {
        let mut containers = plain.containers.clone();
        share_out(workload, history, gauge, covered, &mut containers)?;
        let resized = apply(workload, containers);
        let after = &resized.workload;
        let (gauge, price) = (Gauge::of(after, history).ok()?, pod_price(after, history, terms));
        let (totals, cost) = replay_resized(backtest, &gauge, &after.hpa.model, price)?;
        (cost < to_beat).then_some((cost, Resized { totals: Some(totals), ..resized }))
    };
    let cheapest = COVERED.into_iter().filter_map(replayed).min_by(|a, b| a.0.total_cmp(&b.0));
    cheapest.map_or(plain, |(_, resized)| resized)
}

fn memory(history: &History, container: &Container) -> Sizing {
    let Some(usage) = history.of(container) else { return Sizing::unchanged(container.memory) };
    let at_limit = |&limit: &f64| Some(limit).filter(|it| *it > 0.0).or(container.memory.limit);
    let kills: Vec<f64> = usage.kills.iter().filter_map(at_limit).collect();
    let sizing = requests::memory(container.memory, &usage.memory_peaks, &kills);
    // A short history can show that there is too little, but not that there is too much.
    let is_short = usage.memory_peaks.len() as i64 * HOUR < SHORTEST_HISTORY;
    match is_short && sizing.advised.request < sizing.today.request {
        true => Sizing::unchanged(container.memory),
        false => sizing,
    }
}

/// For a container whose CPU request neither the HPA nor the backtest goes by.
fn cpu_by_itself(
    workload: &Workload,
    history: &History,
    container: &Container,
    is_backtested: bool,
) -> Sizing {
    let goals = || workload.hpa.goals_on(Resource::Cpu);
    let is_measured = match goals().next() {
        Some(_) => {
            goals().any(|goal| goal.container.as_ref().is_none_or(|it| *it == container.name))
        }
        None => is_backtested,
    };
    let usage = history.of(container).filter(|usage| {
        usage.cpu.as_ref().is_some_and(|cpu| cpu.known() as i64 * cpu.step() >= SHORTEST_HISTORY)
    });
    match usage.and_then(|usage| requests::cpu_need(usage.cpu_per_pod())) {
        Some(need) if !is_measured || container.cpu.request.is_none() => {
            requests::cpu(container.cpu, need)
        }
        _ => Sizing::unchanged(container.cpu),
    }
}

/// Divides the pod's need among the measured containers by their use. `None` if nothing changes.
fn share_out(
    workload: &Workload,
    history: &History,
    gauge: &Gauge,
    covered: f64,
    advice: &mut [ContainerAdvice],
) -> Option<()> {
    let (model, load) = (&workload.hpa.model, &gauge.load);
    let bounds = (model.min_replicas, model.max_replicas);
    let need =
        requests::cpu_need_under_hpa(gauge.request?, load.rates().flatten(), covered, bounds)?;
    let only = gauge.goal.and_then(|index| workload.hpa.goals[index].container.as_deref());
    let mut changed = false;
    for container in workload.measured(only) {
        let Some(cpu) = history.of(container).and_then(|usage| usage.cpu.as_ref()) else {
            continue;
        };
        let share = if load.total() > 0.0 { cpu.total() / load.total() } else { 0.0 };
        let sizing = requests::cpu(container.cpu, need * share);
        advice.iter_mut().find(|advice| advice.name == container.name)?.cpu = sizing;
        changed |= sizing.changes();
    }
    changed.then_some(())
}

fn apply(before: &Workload, mut containers: Vec<ContainerAdvice>) -> Resized {
    let mut workload = before.clone();
    for (container, advice) in workload.containers.iter_mut().zip(&mut containers) {
        // No patch reaches an injected container, and a target that counted on one would be wrong.
        if container.list.is_none() {
            (advice.cpu, advice.memory) =
                (Sizing::unchanged(container.cpu), Sizing::unchanged(container.memory));
        }
        (container.cpu, container.memory) = (advice.cpu.advised, advice.memory.advised);
    }
    let mut targets = Vec::new();
    for (index, goal) in before.hpa.goals.iter().enumerate() {
        let Target::Percent(percent) = goal.target else { continue };
        let is_cpu = goal.resource == Resource::Cpu;
        let allotment =
            |container: &Container| if is_cpu { container.cpu } else { container.memory };
        let [old, new] = [before, &workload].map(|it| {
            it.measured(goal.container.as_deref())
                .map(|it| allotment(it).request)
                .sum::<Option<f64>>()
        });
        if let Some((old, new)) = old.zip(new).filter(|(old, new)| old != new) {
            let (name, after) = match goal.resource {
                Resource::Cpu => ("cpu", requests::cpu_target(percent, new / old)),
                Resource::Memory => ("memory", requests::memory_target(percent, new / old)),
            };
            let container = goal.container.clone();
            workload.hpa.aim(index, Target::Percent(after));
            targets.push(TargetChange { resource: name.into(), container, before: percent, after });
        }
    }
    Resized { workload, containers, targets, totals: None }
}
