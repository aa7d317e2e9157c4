//! Each mode, from real requests to real pods.

use serde_json::{Value, json};

use crate::setup::*;
use crate::tools::*;

#[test]
fn floor_mode_raises_the_hpa_and_can_be_explained_restored_and_resumed() {
    if !has_cluster() {
        return;
    }
    let here = Namespace::fresh("test-floor");
    service(here, "web", 0);
    here.apply(&hpa("web", 4).to_string());
    here.apply(&scaler("web", "Floor", requests(here)).to_string());
    here.wait("hpa/web", "a floor", |hpa| floor(hpa) == 4);
    here.wait("predictivescaler/web", "the status", |scaler| scaler["status"]["desired"] == 4);
    here.wait_for_pods("web", 4);
    here.wait("events --field-selector reason=Raised", "an Event", |events| {
        events["items"][0].is_object()
    });
    assert!(foresail("status -n test-floor").contains("test-floor/web  Floor"));
    let explained = foresail("explain web -n test-floor");
    assert!(explained.contains("sample_requests_total") && explained.contains('█'), "{explained}");

    let first = &serde_json::from_str::<Value>(&foresail("explain web -n test-floor --json"))
        .unwrap()["journal"][0];
    let then =
        foresail(&format!("explain web -n test-floor --at {}", first["time"].as_str().unwrap()));
    assert!(
        then.contains(&format!("{} at {}", first["desired"], first["time"].as_str().unwrap())),
        "{then}"
    );

    here.patch("hpa/web", &json!({"spec": {"minReplicas": 2}}));
    here.wait("hpa/web", "the floor's return", |hpa| floor(hpa) > 2);
    assert!(foresail("restore -n test-floor --dry-run").ends_with("→ 2\n"));
    assert!(is_marked(&here.get("hpa/web")));
    foresail("restore -n test-floor --interval 1s");
    here.wait_for_reason("web", "Paused");
    let restored = here.get("hpa/web");
    assert_eq!((floor(&restored), is_marked(&restored)), (2, false));
    foresail("resume web -n test-floor");
    here.wait("hpa/web", "the floor's return", is_marked);

    here.kubectl("delete predictivescaler web");
    here.wait("hpa/web", "its own minimum", |hpa| floor(hpa) == 2 && !is_marked(hpa));
}

#[test]
fn direct_mode_sets_the_count_once_the_hpa_is_gone_and_the_pause_is_lifted() {
    if !has_cluster() {
        return;
    }
    let here = Namespace::fresh("test-direct");
    service(here, "web", 0);
    here.apply(&hpa("web", 1).to_string());
    here.apply(&scaler("web", "Direct", requests(here)).to_string());
    here.wait_for_reason("web", "HpaExists");
    here.kubectl("create configmap foresail-pause --from-literal _namespace=drill");
    here.wait_for_reason("web", "Paused");
    here.kubectl("delete hpa web");
    here.wait("predictivescaler/web", "a need of pods", |scaler| {
        scaler["status"]["hpaAlone"].as_u64() > Some(1)
    });
    assert_eq!(here.get("deployment/web")["spec"]["replicas"], 1);
    foresail("resume -n test-direct");
    here.wait_for_pods("web", 4);
}

fn our_metric() -> Value {
    let metric =
        json!({"name": "foresail_metric_replicas", "selector": {"matchLabels": {"scaler": "web"}}});
    let target = json!({"type": "AverageValue", "averageValue": "1"});
    json!({"type": "External", "external": {"metric": metric, "target": target}})
}

#[test]
fn metric_mode_does_not_hand_the_hpa_the_extra_pod_of_a_rollout() {
    if !has_cluster() {
        return;
    }
    let here = Namespace::fresh("test-surge");
    let target = rollout(here, 10);
    let mut scaler = scaler("web", "Metric", json!({"query": "vector(1)"}));
    scaler["spec"]["targetRef"] = target.clone();
    scaler["spec"]["maxReplicas"] = json!(20);
    scaler["spec"]["minimums"] = json!(["00:00-24:00=10"]);
    let mut hpa = hpa("web", 20);
    hpa["spec"]["scaleTargetRef"] = target;
    hpa["spec"]["metrics"] = json!([our_metric()]);
    here.apply(&hpa.to_string());
    here.apply(&scaler.to_string());
    let wait_until_each_pod_has = |share: &str| {
        here.wait("hpa/web", "the metric", |hpa| {
            hpa["status"]["currentMetrics"][0]["external"]["current"]["averageValue"] == share
        })
    };
    wait_until_each_pod_has("910m");
    here.patch("rollout/web", &json!({"status": {"replicas": 11}}));
    assert_eq!(wait_until_each_pod_has("828m")["status"]["desiredReplicas"], 10);
}

#[test]
fn metric_mode_moves_the_hpa_through_prometheus_and_the_adapter() {
    if !has_cluster() {
        return;
    }
    let here = Namespace::fresh("test-metric");
    service(here, "web", 0);
    let mut hpa = hpa("web", 4);
    hpa["spec"]["metrics"].as_array_mut().unwrap().push(our_metric());
    here.apply(&hpa.to_string());
    here.apply(&scaler("web", "Metric", requests(here)).to_string());
    here.wait_for_pods("web", 4);
    let hpa = here.get("hpa/web");
    assert_eq!((floor(&hpa), is_marked(&hpa)), (1, false));
}

#[test]
fn an_annotation_enrols_an_hpa_in_observe_mode_which_touches_nothing() {
    if !has_cluster() {
        return;
    }
    let here = Namespace::fresh("test-observe");
    service(here, "web", 0);
    here.apply(&hpa("web", 4).to_string());
    here.kubectl("annotate namespace test-observe foresail.dev/mode=Observe");
    here.wait_for_reason("web", "Observing");
    here.patch("predictivescaler/web", &json!({"spec": {"demand": {"warmUp": "0s"}}}));
    let status = here.wait_for_reason("web", "Fresh")["status"].clone();
    assert_eq!(status["source"], "CPU of the container app");
    assert!(!is_marked(&here.get("hpa/web")));

    let doctor = "exec deployment/foresail -- /usr/bin/foresail doctor -n test-observe --json";
    let checks: Value = serde_json::from_str(&HOME.kubectl(doctor)).unwrap();
    let check = |subject| {
        checks["checks"].as_array().unwrap().iter().find(|c| c["subject"] == subject).unwrap()
    };
    assert_eq!([&check("access")["grade"], &check("Prometheus")["grade"]], ["ok", "warning"]);

    here.get("scalerrecord/web");
    here.kubectl("annotate hpa web foresail.dev/mode=Off");
    here.wait("predictivescalers,scalerrecords", "none", |all| all["items"] == json!([]));
}

#[test]
fn an_operator_for_one_namespace_needs_no_prometheus_and_leaves_nothing_behind() {
    if !has_cluster() {
        return;
    }
    let here = Namespace::fresh("test-edge");
    for (name, mode) in [("floor", "Floor"), ("direct", "Direct")] {
        service(here, name, 5);
        let mut scaler = scaler(name, mode, json!({"warmUp": "0s"}));
        scaler["metadata"]["labels"] = json!({"edge": "true"});
        scaler["spec"]["maxReplicas"] = json!(3);
        here.apply(&scaler.to_string());
    }
    here.apply(&hpa("floor", 3).to_string());
    helm_install(here, "namespaced=true,selector=edge,replicas=1");
    here.wait("hpa/floor", "a floor", |hpa| floor(hpa) == 3);
    here.wait_for_pods("floor", 3);
    here.wait_for_pods("direct", 3);

    run("helm", "uninstall foresail -n test-edge");
    let hpa = here.get("hpa/floor");
    assert_eq!((floor(&hpa), is_marked(&hpa)), (1, false));
    assert_eq!(here.get("deployment/direct")["spec"]["replicas"], 3);
    eventually("the release to be gone", || {
        let left = here
            .try_kubectl("get pods,jobs,leases,roles,rolebindings,serviceaccounts -o name", "")?;
        if left.contains("foresail") { Err(left) } else { Ok(()) }
    });
}
