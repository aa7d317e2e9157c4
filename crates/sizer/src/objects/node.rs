//! A node, and whether a pod could be put there.

use std::collections::BTreeMap;

use foresail_cluster::{Meta, bytes, cores};
use foresail_place::allocate::{NodeType, Size};
use foresail_profile::requests::MEBIBYTE;
use foresail_series::Time;
use serde_json::Value;

use super::items;

/// A label that steers new pods off a node. Its value is when it lapses, in epoch seconds.
pub const CONTENDED: &str = "foresail.dev/contended";
const PRICE: &str = "foresail.dev/price";

#[derive(Clone, Debug, PartialEq)]
pub struct Node {
    pub name: String,
    pub labels: BTreeMap<String, String>,
    pub size: Size,
    /// An hour.
    pub price: f64,
    pub cordoned: bool,
    pub taints: Value,
}

impl Node {
    pub fn of(node: &Value) -> Self {
        let (meta, allocatable) = (Meta::of(node), &node["status"]["allocatable"]);
        let size = Size {
            cores: allocatable["cpu"].as_str().and_then(cores).unwrap_or(0.0),
            memory_gib: allocatable["memory"].as_str().and_then(bytes).unwrap_or(0.0)
                / (1024.0 * MEBIBYTE),
        };
        let price = meta.annotations.get(PRICE).and_then(|price| price.parse::<f64>().ok());
        Self {
            size,
            price: price.filter(|price| price.is_finite() && *price > 0.0).unwrap_or(size.cores),
            cordoned: node["spec"]["unschedulable"] == true,
            taints: node["spec"]["taints"].clone(),
            name: meta.name,
            labels: meta.labels,
        }
    }

    /// `None` until it has said how large it is. Nodes with no `label` are of the type with no name.
    pub fn node_type(&self, label: &str) -> Option<NodeType> {
        let name = self.labels.get(label).cloned().unwrap_or_default();
        let node_type = NodeType { name, size: self.size, price: self.price, contention: 1.0 };
        (self.size.cores > 0.0 && self.size.memory_gib > 0.0).then_some(node_type)
    }

    pub(crate) fn contended_until(&self) -> Option<Time> {
        self.labels.get(CONTENDED).map(|until| Time::from_unix(until.parse().unwrap_or(0)))
    }

    /// By its taints, and the pod's selector and required node affinity. Room is not looked at.
    pub fn admits(&self, spec: &Value) -> bool {
        let tolerated = |taint: &Value| {
            taint["effect"] == "PreferNoSchedule"
                || items(&spec["tolerations"]).any(|it| tolerates(it, taint))
        };
        let mut selector = spec["nodeSelector"].as_object().into_iter().flatten();
        let required =
            &spec["affinity"]["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"];
        let terms = &required["nodeSelectorTerms"];
        !self.cordoned
            && items(&self.taints).all(tolerated)
            && selector.all(|(label, value)| self.labels.get(label).is_some_and(|own| value == own))
            && (terms.is_null() || items(terms).any(|term| self.fits(term)))
    }

    fn fits(&self, term: &Value) -> bool {
        let label = |rule: &Value| self.labels.get(rule["key"].as_str()?);
        items(&term["matchExpressions"]).all(|rule| holds(rule, label(rule)))
            && items(&term["matchFields"]).all(|rule| holds(rule, Some(&self.name)))
    }
}

fn holds(rule: &Value, own: Option<&String>) -> bool {
    let listed = own.is_some_and(|own| items(&rule["values"]).any(|value| value == own));
    let numbers = || own?.parse::<i64>().ok().zip(rule["values"][0].as_str()?.parse::<i64>().ok());
    match rule["operator"].as_str().unwrap_or_default() {
        "In" => listed,
        "NotIn" => !listed,
        "Exists" => own.is_some(),
        "DoesNotExist" => own.is_none(),
        "Gt" => numbers().is_some_and(|(own, bound)| own > bound),
        "Lt" => numbers().is_some_and(|(own, bound)| own < bound),
        _ => false,
    }
}

fn tolerates(toleration: &Value, taint: &Value) -> bool {
    let [own, its] =
        [toleration, taint].map(|it| move |field: &str| it[field].as_str().unwrap_or_default());
    let covers = |field| own(field).is_empty() || own(field) == its(field);
    covers("effect")
        && covers("key")
        && (own("operator") == "Exists" || own("value") == its("value"))
}
