//! A container's requests and limits.

use foresail_cluster::{bytes, cores};
use foresail_profile::requests::{Allotment, MEBIBYTE, spell_cpu, spell_memory};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::items;
use crate::resource::Choice;

/// The kubelet reports CPU by way of cgroup weights, which round it.
const CPU_ROUNDING: f64 = 0.0015;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Resources {
    pub cpu: Allotment,
    pub memory: Allotment,
}

/// What a namespace's LimitRanges allow one container.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct CpuRange {
    pub least: Option<f64>,
    pub most: Option<f64>,
}

impl Resources {
    pub fn of(resources: &Value) -> Self {
        let allotment = |name: &str, parse: fn(&str) -> Option<f64>| {
            let amount = |kind: &str| parse(resources[kind][name].as_str()?).filter(|it| *it > 0.0);
            Allotment { request: amount("requests").or(amount("limits")), limit: amount("limits") }
        };
        Self { cpu: allotment("cpu", cores), memory: allotment("memory", bytes) }
    }

    /// `resources` with these amounts. What is the same keeps its spelling.
    pub fn written_into(self, resources: &Value) -> Value {
        let (old, mut new) =
            (Self::of(resources), json!(resources.as_object().cloned().unwrap_or_default()));
        let mut write = |name: &str, to: Allotment, from: Allotment, spell: fn(f64) -> String| {
            for (kind, to, from) in
                [("requests", to.request, from.request), ("limits", to.limit, from.limit)]
            {
                if let Some(amount) = to.filter(|_| to != from) {
                    new[kind][name] = spell(amount).into();
                }
            }
        };
        write("cpu", self.cpu, old.cpu, spell_cpu);
        write("memory", self.memory, old.memory, spell_memory);
        new
    }

    /// A CPU limit keeps the ratio that it has in the `manifest`, and a memory limit is only raised.
    /// The class of service stays, since Kubernetes refuses to change it.
    #[must_use]
    pub fn at(self, choice: &Choice, manifest: Self) -> Self {
        let ratio = manifest.cpu_ratio().or(self.cpu_ratio());
        let limit = ratio.map(|ratio| (choice.cpu.0 * ratio * 1e3).round() / 1e3);
        let mut new = Self { cpu: Allotment { request: Some(choice.cpu.0), limit }, ..self };
        if let Some(memory) = choice.memory {
            let limit = self.memory.limit.map(|limit| limit.max(memory.0));
            new.memory = Allotment { request: Some(memory.0), limit };
            if self.is_guaranteed() {
                new.memory.request = limit;
            } else if new.is_guaranteed() {
                new.memory.request = Some(memory.0 - MEBIBYTE);
            }
        }
        new
    }

    /// The limit over the request.
    pub(crate) fn cpu_ratio(self) -> Option<f64> {
        Some(self.cpu.limit? / self.cpu.request?)
    }

    pub(crate) fn is_guaranteed(self) -> bool {
        [self.cpu, self.memory].iter().all(|it| it.limit.is_some() && it.limit == it.request)
    }

    pub fn is_like(self, other: Self) -> bool {
        let close = |a: Allotment, b: Allotment, rounding: f64| {
            let amounts = [(a.request, b.request), (a.limit, b.limit)];
            amounts.iter().all(|(a, b)| (a.unwrap_or(0.0) - b.unwrap_or(0.0)).abs() < rounding)
        };
        close(self.cpu, other.cpu, CPU_ROUNDING) && close(self.memory, other.memory, MEBIBYTE)
    }

    /// Whether it has each amount that the `manifest` gives. A LimitRange may have added others.
    pub fn follows(self, manifest: Self) -> bool {
        let amounts = |it: Self| [it.cpu.request, it.cpu.limit, it.memory.request, it.memory.limit];
        amounts(manifest)
            .into_iter()
            .zip(amounts(self))
            .all(|(given, own)| given.is_none() || given == own)
    }
}

impl CpuRange {
    pub fn of(ranges: &[Value]) -> Self {
        let bounds = |end: &'static str| {
            let limits = ranges.iter().flat_map(|range| items(&range["spec"]["limits"]));
            limits.filter_map(move |limit| cores(limit[end]["cpu"].as_str()?))
        };
        Self { least: bounds("min").reduce(f64::max), most: bounds("max").reduce(f64::min) }
    }
}
