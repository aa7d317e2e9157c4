//! What a copy keeps of its original, and when there can be none.

use foresail_cluster::{Blueprint, Key};
use serde_json::{Value, json};

fn deployment(volume: Value, read_only: bool) -> Value {
    let app = json!({
        "name": "app",
        "ports": [{"containerPort": 8080, "hostPort": 80}],
        "resources": {"requests": {"cpu": "250m"}, "limits": {"memory": "1Gi"}},
        "volumeMounts": [{"name": "data", "readOnly": read_only}],
    });
    let token = json!({"name": "token", "projected": {"sources": [{"serviceAccountToken": {}}, {"configMap": {}}]}});
    let spec = json!({
        "serviceAccountName": "payments",
        "priorityClassName": "critical",
        "containers": [{"name": "logs"}, app],
        "volumes": [volume, token],
    });
    let metadata =
        json!({"labels": {"app": "web"}, "annotations": {"prometheus.io/scrape": "true"}});
    json!({
        "metadata": {"name": "web"},
        "spec": {"selector": {"matchLabels": {"app": "web"}}, "template": {"metadata": metadata, "spec": spec}},
    })
}

fn plain() -> Value {
    deployment(json!({"name": "data", "emptyDir": {}}), false)
}

fn blueprint(deployment: &Value) -> Result<Blueprint, String> {
    Blueprint::of(&Key::new("shop", "web"), deployment, None).map_err(|cause| cause.to_string())
}

#[test]
fn a_copy_has_none_of_its_originals_labels_identity_or_host_ports() {
    let copy = blueprint(&plain()).unwrap();
    let text = copy.template.to_string();
    for gone in
        [r#""app":"#, "prometheus.io", "payments", "critical", "hostPort", "serviceAccountToken"]
    {
        assert!(!text.contains(gone), "{gone} is in {text}");
    }
    assert_eq!(copy.template["spec"]["automountServiceAccountToken"], false);
    assert_eq!(
        (copy.container.as_str(), copy.port, copy.size.cpu_cores),
        ("app", Some(8080), Some(0.25))
    );
}

#[test]
fn a_writable_volume_of_production_or_the_nodes_network_is_refused() {
    for kind in ["persistentVolumeClaim", "hostPath", "nfs", "aKindYetToCome"] {
        let volume = json!({"name": "data", kind: {}});
        assert!(
            blueprint(&deployment(volume.clone(), false)).unwrap_err().contains(r#"volume "data""#)
        );
        assert!(blueprint(&deployment(volume, true)).is_ok());
    }
    let mut on_host = plain();
    on_host["spec"]["template"]["spec"]["hostNetwork"] = json!(true);
    assert!(blueprint(&on_host).unwrap_err().contains("node's network"));
}

#[test]
fn a_selector_that_would_take_the_copy_too_is_named() {
    let selecting =
        |selector: Value| json!({"metadata": {"name": "wide"}, "spec": {"selector": selector}});
    let not_batch =
        json!({"matchExpressions": [{"key": "tier", "operator": "NotIn", "values": ["batch"]}]});
    let check = |own: &Value, service: Value, budget: Value| {
        let checked = blueprint(&plain()).unwrap().check_unselected(
            own,
            &[selecting(service)],
            &[selecting(budget)],
        );
        checked.map_err(|cause| cause.to_string())
    };
    assert_eq!(check(&plain(), json!({}), Value::Null), Ok(()));
    assert_eq!(
        check(&plain(), json!({"app": "web"}), json!({"matchLabels": {"app": "web"}})),
        Ok(())
    );
    for (own, service, budget, kind) in [
        (plain(), json!({"sidecar.istio.io/inject": "false"}), Value::Null, "Service"),
        (plain(), Value::Null, json!({}), "PodDisruptionBudget"),
        (plain(), Value::Null, not_batch.clone(), "PodDisruptionBudget"),
        (selecting(not_batch), Value::Null, Value::Null, "Deployment"),
    ] {
        assert!(check(&own, service, budget).unwrap_err().contains(&format!("{kind} \"wide\"")));
    }
}
