//! When a running workload should go back to the allocator, and what its pods have shown.

use std::collections::BTreeMap;

use super::median;
use super::watch::{READINGS, Signal, Watch};
use crate::allocate::{Cluster, Id, Plan, Workload};
use crate::classify::Outcome;
use crate::library::{Findings, Probe};

/// In seconds, unless its supply has moved by a tenth.
const GROW_EVERY: i64 = 120;
const SHRINK_EVERY: i64 = 300;
/// Over the target with its headroom, for a workload to be looked at for shrinking.
const AMPLE: f64 = 1.2;

/// Of one workload. It holds nothing that must outlive the process: a new one settles in four readings.
#[derive(Clone, Debug, Default)]
pub struct Monitor {
    watch: Watch,
    /// The last readings of each pod, with its neighbours' predicted effect taken out.
    paces: Vec<Vec<f64>>,
    /// When it last advised anything, and the rate achieved over the rate needed then.
    advised: Option<(i64, f64)>,
}

/// Of one pod.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Reading {
    /// In the target's unit; for a service, the most that it could serve. A value that is not above
    /// zero is unknown.
    pub pace: Outcome,
    /// From [`Cluster::slowdowns`].
    pub slowdown: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Advice {
    Leave,
    /// [`Monitor::record`], make the profile again, and [`Cluster::adjust`].
    Adjust,
    /// It has changed. Drop its findings and probe it again, and then do the same.
    Reclassify,
}

impl Monitor {
    /// Call it whenever the workload's pods are resized, added or replaced.
    pub fn restart(&mut self) {
        self.watch.restart();
        self.paces.clear();
    }

    /// `readings` has one for each pod, in the order of the plan, and `now` is in seconds. If any is
    /// unknown, nothing is learned.
    #[must_use]
    pub fn observe(&mut self, now: i64, workload: &Workload, readings: &[Reading]) -> Advice {
        let alone = |reading: &Reading| match reading.pace {
            Outcome::Value(pace) => {
                Some(pace * reading.slowdown).filter(|it| it.is_finite() && *it > 0.0)
            }
            Outcome::Failed => Some(0.0),
        };
        let alone: Option<Vec<f64>> = readings.iter().map(alone).collect();
        let Some(alone) = alone.filter(|paces| !paces.is_empty()) else { return Advice::Leave };
        if self.paces.len() != alone.len() {
            self.restart();
            self.paces.resize(alone.len(), Vec::new());
        }
        for (paces, &pace) in self.paces.iter_mut().zip(&alone) {
            paces.push(pace);
            paces.drain(..paces.len().saturating_sub(READINGS));
        }
        let failing = alone.contains(&0.0);
        let signal = if failing { Signal::Quiet } else { self.watch.observe(median(&alone)) };
        let rates = self.paces.iter().zip(readings).map(|(paces, it)| median(paces) / it.slowdown);
        let supply = rates.sum::<f64>() / workload.target.rate();
        let due = signal == Signal::Settled || self.is_due(now, supply, workload);
        let changed = signal == Signal::PhaseChange || (due && self.watch.suspects_change());
        if changed {
            self.watch.restart();
        }
        if changed || failing {
            self.paces = alone.into_iter().map(|pace| vec![pace]).collect();
        } else if !due {
            return Advice::Leave;
        }
        self.advised = Some((now, supply));
        if changed { Advice::Reclassify } else { Advice::Adjust }
    }

    /// What the pods achieve is a measurement like any probe, and replaces an older one. Nothing is
    /// recorded while some of the shape's pods are missing.
    pub fn record(&self, cluster: &Cluster, id: Id, workload: &Workload, findings: &mut Findings) {
        let whole = |plan: &&Plan| {
            let count = workload.profile.shapes.get(plan.shape).map(|shape| shape.count);
            plan.pods.len() == self.paces.len() && count == Some(self.paces.len())
        };
        let Some(plan) = cluster.plan(id).filter(whole) else { return };
        let mut by_type: BTreeMap<usize, Vec<f64>> = BTreeMap::new();
        for (pod, paces) in plan.pods.iter().zip(&self.paces) {
            by_type.entry(cluster.node_type(pod.node)).or_default().push(median(paces));
        }
        for (node_type, paces) in by_type {
            // The median, so that a straggler is not taken for the workload's nature.
            let rate = median(&paces) * plan.pods.len() as f64;
            let outcome = if rate > 0.0 { Outcome::Value(rate) } else { Outcome::Failed };
            findings.insert(Probe::Rate { shape: plan.shape, node_type }, outcome);
        }
    }

    fn is_due(&self, now: i64, supply: f64, workload: &Workload) -> bool {
        let short = supply < workload.least_supply();
        let ample = supply > AMPLE * (1.0 + workload.headroom);
        self.advised.map_or(short, |(then, left_at)| {
            let since = now.saturating_sub(then);
            (short && (since >= GROW_EVERY || supply < 0.9 * left_at))
                || (ample && since >= SHRINK_EVERY && supply > 1.1 * left_at)
        })
    }
}
