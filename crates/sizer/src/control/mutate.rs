//! What the webhook does to a new pod. It adds preferences, and never a requirement.

use foresail_place::allocate::{Interference, RESOURCES};
use serde_json::{Value, json};

use crate::objects::{CONTENDED, Resources, items, named};
use crate::resource::{Choice, NewPods, Parameters};

const PREFERRED: &str = "preferredDuringSchedulingIgnoredDuringExecution";
/// The sensitivity, and the pressure, from which pods are kept apart.
const MINDS: f64 = 0.1;
const PRESSES: f64 = 0.3;

/// The resources that a workload minds, and those that it presses on, as they stand in labels.
pub(super) fn contended(interference: &Interference) -> [Vec<String>; 2] {
    [(interference.sensitivity, MINDS), (interference.pressure, PRESSES)].map(|(amounts, bar)| {
        let named = RESOURCES.iter().zip(amounts).filter(|&(_, amount)| amount >= bar);
        named.map(|(name, _)| name.replace(' ', "-")).collect()
    })
}

/// A JSON patch. It is empty for a pod from a newer manifest than the choice was made for.
pub fn mutation(pod: &Value, new: &NewPods, type_label: &str) -> Vec<Value> {
    let Some((position, container)) = named(&pod["spec"]["containers"], &new.container) else {
        return Vec::new();
    };
    let own = Resources::of(&container["resources"]);
    if !own.follows(new.manifest) {
        return Vec::new();
    }
    let (mut container, mut affinity) = (container.clone(), pod["spec"]["affinity"].clone());
    let mut labels = pod["metadata"]["labels"].clone();
    if let Some(choice @ Choice { node_type, parameters, .. }) = &new.choice {
        container["resources"] = own.at(choice, new.manifest).written_into(&container["resources"]);
        set_parameters(&mut container, parameters);
        node_type.iter().for_each(|name| prefer_type(&mut affinity, type_label, name));
    }
    let calm = json!({"matchExpressions": [{"key": CONTENDED, "operator": "DoesNotExist"}]});
    push(&mut affinity["nodeAffinity"][PREFERRED], json!({"weight": 40, "preference": calm}));
    for (resources, own, other) in
        [(&new.minds, "minds", "presses"), (&new.presses, "presses", "minds")]
    {
        for resource in resources {
            labels[format!("foresail.dev/{own}-{resource}")] = "true".into();
            let term = json!({
                "labelSelector": {"matchLabels": {format!("foresail.dev/{other}-{resource}"): "true"}},
                "namespaceSelector": {},
                "topologyKey": "kubernetes.io/hostname",
            });
            push(
                &mut affinity["podAntiAffinity"][PREFERRED],
                json!({"weight": 50, "podAffinityTerm": term}),
            );
        }
    }
    let parts = [
        (format!("/spec/containers/{position}"), "replace", container),
        ("/spec/affinity".to_owned(), "add", affinity),
        ("/metadata/labels".to_owned(), "add", labels),
    ];
    let changed = parts
        .into_iter()
        .filter(|(path, _, value)| pod.pointer(path).unwrap_or(&Value::Null) != value);
    changed.map(|(path, op, value)| json!({"op": op, "path": path, "value": value})).collect()
}

pub(crate) fn set_parameters(container: &mut Value, parameters: &Parameters) {
    for (name, value) in parameters.iter().filter(|(_, value)| !value.is_empty()) {
        let variable = json!({"name": name, "value": value});
        match named(&container["env"], name).map(|(at, _)| at) {
            Some(at) => container["env"][at] = variable,
            None => push(&mut container["env"], variable),
        }
    }
}

pub(super) fn prefer_type(affinity: &mut Value, label: &str, name: &str) {
    let preference =
        json!({"matchExpressions": [{"key": label, "operator": "In", "values": [name]}]});
    push(
        &mut affinity["nodeAffinity"][PREFERRED],
        json!({"weight": 100, "preference": preference}),
    );
}

/// Unless it is there already.
fn push(list: &mut Value, item: Value) {
    if !items(list).any(|old| *old == item) {
        *list = items(list).cloned().chain([item]).collect();
    }
}
