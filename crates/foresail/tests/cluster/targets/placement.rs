//! The real scheduler, over Node objects that have no kubelet.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::stage::*;

const NAME: &str = "test-perf-place";
const TYPE: &str = "node.kubernetes.io/instance-type";

fn node(name: &str, node_type: &str) -> Value {
    let room = json!({"cpu": "4", "memory": "16Gi", "pods": "110"});
    let name = format!("perf-{name}");
    json!({
        "apiVersion": "v1",
        "kind": "Node",
        "metadata": {"name": name, "labels": {"stage": NAME, TYPE: node_type, "kubernetes.io/hostname": name}},
        "spec": {"taints": [{"key": "stage", "value": NAME, "effect": "NoSchedule"}]},
        "status": {"capacity": room, "allocatable": room},
    })
}

/// A pod that runs only on the added nodes.
fn stray(app: &str, cpu: &str) -> Value {
    let mut pod = template(app, "serve 1", cpu);
    pod["spec"]["nodeSelector"] = json!({"stage": NAME});
    pod["spec"]["tolerations"] = json!([{"operator": "Exists"}]);
    pod
}

/// Imports a profile by which it is twice as fast on one type.
fn profiled(stage: &Stage, app: &str, fastest: &str, contention: Value) {
    let run = |node_type| json!({"cpu": "200m", "pods": 1, "nodeType": node_type, "rate": if node_type == fastest { 200 } else { 100 }});
    let findings =
        json!({"runs": (["compute", "memory", "storage"].map(run)), "contention": contention});
    stage.put(&json!({"apiVersion": "foresail.dev/v1alpha1", "kind": "WorkloadProfile", "metadata": {"name": app}, "findings": findings}));
    stage.put(&deployment(0, stray(app, "200m")));
    stage.aim("Deployment", app, json!({"service": {"rps": 400, "latency": "100ms"}, "limits": {"minReplicas": 2, "maxReplicas": 2}}));
}

fn start(stage: &Stage, app: &str, pods: usize) -> Vec<String> {
    stage.kubectl(&format!("scale deployment {app} --replicas {pods}"));
    let node = |pod: &Value| pod["spec"]["nodeName"].as_str().map(str::to_owned);
    let placed = stage.pods(app, "nodes", |all| all.iter().filter_map(node).count() == pods);
    placed.iter().filter_map(node).collect()
}

#[test]
fn pods_go_to_their_type_and_apart_from_contenders_jobs_wait_for_room_and_nothing_needs_foresail() {
    let Some(stage) = Stage::bare(NAME) else { return };
    let nodes = [
        ("compute-1", "compute"),
        ("compute-2", "compute"),
        ("compute-3", "compute"),
        ("memory", "memory"),
        ("storage", "storage"),
    ];
    stage.put(&json!({"apiVersion": "v1", "kind": "List", "items": nodes.map(|(name, node_type)| node(name, node_type))}));
    profiled(
        &stage,
        "noisy",
        "compute",
        json!([{"resource": "cache", "pressure": 0.9, "sensitivity": 0}]),
    );
    profiled(
        &stage,
        "touchy",
        "compute",
        json!([{"resource": "cache", "pressure": 0, "sensitivity": 0.8}]),
    );
    profiled(&stage, "hungry", "memory", json!([]));
    profiled(&stage, "writer", "storage", json!([]));
    let mut placed = Vec::new();
    for (app, node_type) in
        [("noisy", "compute"), ("touchy", "compute"), ("hungry", "memory"), ("writer", "storage")]
    {
        stage.status(app, "a type", |it| it["newPods"]["choice"]["nodeType"] == node_type);
        let nodes = start(&stage, app, 2);
        assert!(nodes.iter().all(|node| node.contains(node_type)), "{app}: {nodes:?}");
        placed.push(BTreeSet::from_iter(nodes));
    }
    // Left to itself, the scheduler would spread the second pair too, and so mix them with the first.
    assert!(placed[0].is_disjoint(&placed[1]), "{placed:?}");

    // Each wants over half of the one node that it may use.
    let large = |name| {
        let mut pod = stray(name, "2100m");
        pod["spec"]["nodeSelector"][TYPE] = json!("storage");
        job(1, pod)
    };
    let has_node = |pods: &[Value]| pods.iter().any(|pod| pod["spec"]["nodeName"].is_string());
    stage.put(&large("filler"));
    stage.aim("Job", "filler", json!({"bestEffort": {}}));
    stage.status("filler", "best effort", |it| has_reason(it, "BestEffort"));
    stage.put(&large("first"));
    stage.aim("Job", "first", json!({"job": {"deadline": "1h"}}));
    stage.event("filler", "Yielded");
    stage.pods("first", "a node", has_node);
    stage.put(&large("second"));
    stage.aim("Job", "second", json!({"job": {"deadline": "1h"}}));
    stage.wait("job/second", "suspension", |job| job["spec"]["suspend"] == true);
    stage.kubectl("delete job first");
    stage.pods("second", "a node", has_node);

    stage.kubectl("scale deployment foresail --replicas 0");
    stage.wait("pods -l app.kubernetes.io/name=foresail", "no operator", |list| {
        list["items"] == json!([])
    });
    start(&stage, "hungry", 3);
    stage.pods("hungry", "a pod as its manifest has it", |pods| {
        pods.iter().any(|pod| pod["spec"]["affinity"].is_null())
    });
}
