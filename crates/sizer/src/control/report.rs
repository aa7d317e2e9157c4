//! The status, and when it is worth writing.

use std::fmt::Write;

use foresail_cluster::Condition;
use foresail_series::{MINUTE, Time};
use serde_json::{Value, json};

use super::Seen;
use crate::resource::{Choice, Status, WorkloadKind};

#[derive(Clone, Debug, Default)]
pub(super) struct Reporter {
    pub status: Status,
    published: Status,
    written: Time,
}

impl Reporter {
    pub fn new(status: Status) -> Self {
        Self { published: status.clone(), status, written: Time::default() }
    }

    pub fn set(&mut self, now: Time, kind: &str, holds: Option<bool>, reason: &str, message: &str) {
        let status =
            holds.map_or("Unknown", |holds| if holds { "True" } else { "False" }).to_owned();
        let same = self.status.condition(kind).filter(|old| old.status == status);
        let new = Condition {
            last_transition_time: same.map_or(now, |old| old.last_transition_time),
            kind: kind.to_owned(),
            status,
            reason: reason.to_owned(),
            message: message.to_owned(),
        };
        match self.status.conditions.iter_mut().find(|old| old.kind == kind) {
            Some(old) => *old = new,
            None => self.status.conditions.push(new),
        }
    }

    pub(crate) fn unset(&mut self, kind: &str) {
        self.status.conditions.retain(|condition| condition.kind != kind);
    }

    /// Words with live figures in them are written no more than once a minute.
    pub fn due(&mut self, now: Time) -> Option<Status> {
        let gist = |status: &Status| {
            let mut gist =
                Status { achieved: String::new(), reason: String::new(), ..status.clone() };
            gist.conditions.iter_mut().for_each(|condition| condition.message.clear());
            gist
        };
        let is_stale = now - self.written >= MINUTE && self.status != self.published;
        (is_stale || gist(&self.status) != gist(&self.published)).then(|| {
            (self.published, self.written) = (self.status.clone(), now);
            self.status.clone()
        })
    }

    pub(crate) fn unwritten(&mut self) {
        self.published = Status::default();
    }
}

/// The choice as a strategic merge patch, in YAML. `None` if the manifest has it already.
pub(super) fn patch(seen: &Seen, choice: &Choice, baseline: u32) -> Option<String> {
    let (template, target) = (&seen.workload.template, seen.spec.target_ref.full());
    let (mut container, mut pod, mut spec) = (json!({}), json!({}), json!({}));
    let resources = template.resources.at(choice, template.resources);
    if !resources.is_like(template.resources) {
        container["resources"] = resources.written_into(&Value::Null);
    }
    let changed = choice
        .parameters
        .iter()
        .filter(|&(name, value)| !value.is_empty() && template.parameters.get(name) != Some(value));
    let env: Vec<Value> =
        changed.map(|(name, value)| json!({"name": name, "value": value})).collect();
    if !env.is_empty() {
        container["env"] = env.into();
    }
    if container != json!({}) {
        container["name"] = json!(template.container);
        pod["containers"] = json!([container]);
    }
    if let Some(name) = &choice.node_type {
        let mut affinity = template.spec["affinity"].clone();
        super::mutate::prefer_type(&mut affinity, &seen.type_label, name);
        if affinity != template.spec["affinity"] {
            pod["affinity"] = json!({"nodeAffinity": affinity["nodeAffinity"]});
        }
    }
    if pod != json!({}) {
        spec["template"] = json!({"spec": pod});
    }
    if seen.spec.service.is_some() && seen.counter.is_none() && choice.replicas != baseline {
        spec["replicas"] = choice.replicas.into();
    }
    if spec == json!({}) {
        return None;
    }
    if seen.spec.target_ref.kind == WorkloadKind::CronJob {
        spec = json!({"jobTemplate": {"spec": spec}});
    }
    let mut text = String::new();
    let whole = json!({"apiVersion": target.api_version, "kind": target.kind, "metadata": {"name": target.name}, "spec": spec});
    write_yaml(&mut text, &whole, 0);
    Some(text)
}

/// Keys are Kubernetes' own, and scalars are written as JSON, so a user's text stays text.
fn write_yaml(text: &mut String, mapping: &Value, depth: usize) {
    for (key, value) in mapping.as_object().into_iter().flatten() {
        if !text.ends_with("- ") {
            text.push_str(&"  ".repeat(depth));
        }
        match value {
            Value::Object(_) => {
                let _ = writeln!(text, "{key}:");
                write_yaml(text, value, depth + 1);
            }
            Value::Array(items) if items.iter().all(Value::is_object) => {
                let _ = writeln!(text, "{key}:");
                for item in items {
                    let _ = write!(text, "{}- ", "  ".repeat(depth + 1));
                    write_yaml(text, item, depth + 2);
                }
            }
            _ => drop(writeln!(text, "{key}: {value}")),
        }
    }
}
