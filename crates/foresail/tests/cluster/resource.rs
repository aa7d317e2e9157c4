//! The schema and the operator's rights, as the API server enforces them.

use serde_json::json;

use crate::setup::*;
use crate::tools::*;

#[test]
fn a_bad_spec_is_refused_when_it_is_applied() {
    if !has_cluster() {
        return;
    }
    let here = Namespace::fresh("test-schema");
    let apply = |fields: &str| {
        let head =
            "apiVersion: foresail.dev/v1alpha1\nkind: PredictiveScaler\nmetadata: {name: web}";
        here.try_kubectl("apply --dry-run=server -f -", &format!("{head}\nspec: {{{fields}}}"))
    };
    let good = "targetRef: {name: web}, startup: 1m30s, excess: 1, minimums: ['Mon-Fri 08:00-18:00=20'], \
                holidays: ['2026-12-25'], events: [{start: '2026-03-01T18:00:00Z', duration: 2h, multiple: 5}]";
    eventually("a good spec to pass", || apply(good));
    for (fields, cause) in [
        ("targetRef: {name: web}, mode: Direct", "needs minReplicas"),
        ("targetRef: {name: web}, minReplicas: 5, maxReplicas: 2", "may not be above"),
        ("targetRef: {name: web}, startup: 2h", "at most 1h"),
        ("targetRef: {name: web}, podCapacity: 0", "podCapacity"),
        ("targetRef: {name: web}, excess: 0", "between 0.1 and 1"),
        ("targetRef: {name: web, namespace: other}", "unknown field"),
        ("targetRef: {name: Web/1}", "targetRef.name"),
    ] {
        let refusal = apply(fields).unwrap_err();
        assert!(refusal.contains(cause), "{fields}: {refusal}");
    }
}

#[test]
fn what_the_schema_cannot_see_is_named_in_the_status() {
    if !has_cluster() {
        return;
    }
    let here = Namespace::fresh("test-faulty");
    let mut unscalable = scaler("web", "Observe", json!({}));
    unscalable["spec"]["targetRef"]["kind"] = json!("DaemonSet");
    here.apply(&unscalable.to_string());
    let status = &here.wait_for_reason("web", "NoTarget")["status"];
    assert!(
        status["reason"].as_str().unwrap().contains("no kind DaemonSet with a scale"),
        "{status}"
    );
}

#[test]
fn a_rollout_is_scaled_through_its_scale_subresource() {
    if !has_cluster() {
        return;
    }
    let here = Namespace::fresh("test-rollout");
    let mut scaler = scaler("web", "Direct", json!({"query": "vector(1)"}));
    scaler["spec"]["targetRef"] = rollout(here, 1);
    scaler["spec"]["minimums"] = json!(["00:00-24:00=3"]);
    here.apply(&scaler.to_string());
    here.wait("rollout/web", "more replicas", |rollout| {
        rollout["spec"]["replicas"].as_u64() >= Some(3)
    });
}

#[test]
fn the_operator_may_not_read_secrets_or_change_workloads() {
    if !has_cluster() {
        return;
    }
    let may = |action: &str| {
        let question =
            format!("auth can-i {action} --as system:serviceaccount:foresail-test:foresail");
        HOME.try_kubectl(&question, "").is_ok()
    };
    assert!(may("patch deployments --subresource scale") && may("list configmaps/foresail-pause"));
    for action in
        ["get secrets", "list configmaps", "patch deployments", "delete pods", "delete hpa"]
    {
        assert!(!may(action), "{action}");
    }
}
