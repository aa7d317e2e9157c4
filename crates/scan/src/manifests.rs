//! The files that carry out the advice. A `.yaml` file is a whole object that is safe to apply at
//! once. A `.patch` is a strategic merge patch, which `kubectl apply` passes over.

use std::collections::BTreeMap;

use foresail_profile::requests::{Sizing, spell_cpu, spell_memory};
use serde_json::{Value, json};

use crate::requests::Resized;
use crate::scaling::Gauge;
use crate::{Hpa, Terms, Workload};

pub(crate) const REQUESTS: &str = "requests.patch";
pub(crate) const SCALER: &str = "scaler.yaml";
pub(crate) const LATER_TARGET: &str = "hpa-later.patch";

type Files = BTreeMap<String, String>;

pub(crate) fn retuning(hpa: &Hpa) -> Files {
    Files::from([("hpa.yaml".into(), yaml("Your HPA, retuned.", &hpa.manifest))])
}

/// `raised` is the HPA once Foresail keeps a floor under it.
pub(crate) fn adoption(workload: &Workload, gauge: &Gauge, raised: &Hpa, terms: &Terms) -> Files {
    let Workload { namespace, api_version, kind, name, hpa, .. } = workload;
    let mut spec = json!({
        "targetRef": {"apiVersion": api_version, "kind": kind, "name": name},
        "mode": "Observe",
        "risk": match terms.shortfall_cost {
            ..30.0 => "BestEffort",
            300.0.. => "Conservative",
            _ => "Normal",
        },
    });
    if gauge.goal.is_none() {
        spec["originalTarget"] = gauge.target.into();
    }
    if let Some(seconds) = terms.startup_seconds {
        spec["startup"] = format!("{seconds}s").into();
    }
    if terms.time_zone != "UTC" {
        spec["timeZone"] = terms.time_zone.as_str().into();
    }
    if !terms.holidays.is_empty() {
        spec["holidays"] = json!(terms.holidays);
    }
    let scaler = json!({
        "apiVersion": "foresail.dev/v1alpha1",
        "kind": "PredictiveScaler",
        "metadata": {"name": name, "namespace": namespace},
        "spec": spec,
    });
    let purpose = "This only watches. Change the mode to Floor when you trust it.";
    let mut files = Files::from([(SCALER.into(), yaml(purpose, &scaler))]);
    if raised.manifest != hpa.manifest {
        files.insert(LATER_TARGET.into(), targets(raised));
    }
    files
}

pub(crate) fn targets(raised: &Hpa) -> String {
    let purpose =
        "Once the scaler is in Floor mode, and after any other patch: this is what saves.";
    yaml(purpose, &metrics_patch(raised))
}

pub(crate) fn resizing(before: &Workload, resized: &Resized) -> Files {
    let mut pod = json!({});
    for (container, advice) in before.containers.iter().zip(&resized.containers) {
        let Some(list) = container.list.filter(|_| advice.changes()) else { continue };
        let mut resources = json!({});
        set(&mut resources, "cpu", advice.cpu, spell_cpu);
        set(&mut resources, "memory", advice.memory, spell_memory);
        let mut entries = pod[list].as_array().cloned().unwrap_or_default();
        entries.push(json!({"name": container.name, "resources": resources}));
        pod[list] = entries.into();
    }
    let mut files = Files::new();
    if pod != json!({}) {
        let patch = json!({
            "apiVersion": before.api_version,
            "kind": before.kind,
            "metadata": {"name": before.name, "namespace": before.namespace},
            "spec": {"template": {"spec": pod}},
        });
        // Only for a built-in kind do kubectl and Kustomize know to merge containers by their names.
        let purpose = match before.api_version.starts_with("apps/") {
            true => "New requests. This replaces the pods.",
            false => "New requests, to copy by hand: as a patch it would replace the containers.",
        };
        files.insert(REQUESTS.into(), yaml(purpose, &patch));
    }
    if resized.workload.hpa.manifest != before.hpa.manifest {
        let purpose = format!("The targets that go with {REQUESTS}. Apply both or neither.");
        files.insert(
            "requests-hpa.patch".into(),
            yaml(&purpose, &metrics_patch(&resized.workload.hpa)),
        );
    }
    files
}

fn set(resources: &mut Value, resource: &str, sizing: Sizing, spell: fn(f64) -> String) {
    let Sizing { today, advised, .. } = sizing;
    let fields =
        [("requests", today.request, advised.request), ("limits", today.limit, advised.limit)];
    for (field, today, advised) in fields {
        if let Some(amount) = advised.filter(|_| advised != today) {
            resources[field][resource] = spell(amount).into();
        }
    }
}

/// The list is replaced whole, so it holds every metric.
fn metrics_patch(hpa: &Hpa) -> Value {
    let (whole, metadata) = (&hpa.manifest, &hpa.manifest["metadata"]);
    json!({
        "apiVersion": whole["apiVersion"],
        "kind": whole["kind"],
        "metadata": {"name": metadata["name"], "namespace": metadata["namespace"]},
        "spec": {"metrics": whole["spec"]["metrics"]},
    })
}

fn yaml(purpose: &str, object: &Value) -> String {
    // JSON is YAML too.
    let text = serde_saphyr::to_string(object).unwrap_or_else(|_| format!("{object:#}\n"));
    format!("# {purpose}\n{text}")
}
