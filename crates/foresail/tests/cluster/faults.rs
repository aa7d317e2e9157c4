//! One fault after another at peak. Capacity must never fall, and the operator must work after each.

use std::net::TcpListener;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::json;

use crate::setup::*;
use crate::tools::*;

const HERE: Namespace = Namespace("test-faults");

#[test]
#[ignore = "it takes minutes and stops the API server; dev/full-check runs it"]
fn capacity_never_falls_through_faults_and_can_be_restored_when_all_is_gone() {
    let Some(lab) = foresail_prerequisites::lab().filter(|_| has_cluster()) else { return };
    Namespace::fresh(HERE.0);
    service(HERE, "web", 0);
    let mut hpa = hpa("web", 20);
    // With no window, a floor that slips for one sync takes the pods with it.
    hpa["spec"]["behavior"] = json!({"scaleDown": {"stabilizationWindowSeconds": 0}});
    HERE.apply(&hpa.to_string());
    HERE.apply(&scaler("web", "Floor", requests(HERE)).to_string());
    let mut peak = 4;
    let mut still_works = |after: &str| {
        peak += 1;
        let spec = json!({"maxReplicas": peak, "minimums": [format!("00:00-24:00={peak}")]});
        HERE.patch("predictivescaler/web", &json!({"spec": spec}));
        HERE.wait("hpa/web", after, |hpa| floor(hpa) == peak);
        eprintln!("the floor is {peak} after {after}");
    };
    still_works("the start");
    HERE.wait_for_pods("web", 5);
    let stop_watching = watch_replicas();

    let leader = leaders_container();
    let gate = hold_up_writes();
    let killer = std::thread::spawn(move || {
        let _held = gate.accept().unwrap();
        run("ctr", &format!("tasks kill --signal KILL {leader}"));
        run("kubectl", "delete validatingwebhookconfiguration test-faults");
    });
    still_works("the leader was killed in the middle of a write");
    killer.join().unwrap();

    foresail("pause --all --reason drill");
    HERE.wait_for_reason("web", "Paused");
    HOME.kubectl("rollout restart deployment/foresail");
    HOME.kubectl("rollout status deployment/foresail");
    assert!(foresail("status -n test-faults").contains("everything is paused: drill"));
    foresail("resume --all");
    still_works("a pause and a restart");

    run(
        "helm",
        &format!("upgrade foresail {CHART} -n foresail-test --reuse-values --set maxAddedPods=500"),
    );
    HOME.kubectl("rollout status deployment/foresail");
    still_works("an upgrade");
    run("helm", "rollback foresail -n foresail-test");
    HOME.kubectl("rollout status deployment/foresail");
    still_works("a rollback");

    run(&lab, "interrupt 60");
    still_works("the API server was away for a minute");

    HOME.kubectl("scale deployment/prometheus --replicas 0");
    HERE.wait_for_reason("web", "NoData");
    HOME.kubectl("scale deployment/prometheus --replicas 1");
    HERE.wait_for_reason("web", "Fresh");
    still_works("Prometheus was wiped");

    HERE.kubectl("delete hpa web");
    HERE.wait_for_reason("web", "NoHpa");
    // A new HPA keeps the count that it finds for as long as its window.
    HERE.apply(&crate::setup::hpa("web", 20).to_string());
    still_works("the HPA was deleted");

    run("helm", "uninstall foresail -n foresail-test --no-hooks --wait");
    run("kubectl", &format!("delete -f {CHART}/crds"));
    let counts = stop_watching();
    assert!(counts.len() > 50 && counts.is_sorted(), "{counts:?}");
    assert!(foresail("restore -A --interval 1s").contains("minReplicas 12 → 6 → 3 → 1"));
    assert!(!is_marked(&HERE.get("hpa/web")));
    HERE.kubectl("delete namespace test-faults --timeout 120s");
}

/// The API server holds each write to the HPA until it has asked this listener, which is mute.
fn hold_up_writes() -> TcpListener {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let hpas = json!({"apiGroups": ["autoscaling"], "apiVersions": ["*"], "operations": ["UPDATE"], "resources": ["horizontalpodautoscalers"]});
    let webhook = json!({
        "name": "mute.foresail.dev",
        "clientConfig": {"url": format!("https://{}", listener.local_addr().unwrap())},
        "rules": [hpas],
        "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": HERE.0}},
        "failurePolicy": "Ignore",
        "sideEffects": "None",
        "admissionReviewVersions": ["v1"],
    });
    let configuration = json!({
        "apiVersion": "admissionregistration.k8s.io/v1",
        "kind": "ValidatingWebhookConfiguration",
        "metadata": {"name": HERE.0},
        "webhooks": [webhook],
    });
    HERE.apply(&configuration.to_string());
    // Until the API server's own watch has it.
    std::thread::sleep(Duration::from_secs(2));
    listener
}

fn leaders_container() -> String {
    let lease = HOME.get("lease/foresail");
    let (pod, _) = lease["spec"]["holderIdentity"].as_str().unwrap().split_once('_').unwrap();
    let id = &HOME.get(&format!("pod/{pod}"))["status"]["containerStatuses"][0]["containerID"];
    id.as_str().unwrap().trim_start_matches("containerd://").to_owned()
}

/// Reads the count each second, until what it returns is called.
fn watch_replicas() -> impl FnOnce() -> Vec<u32> {
    let shared = Arc::new((AtomicBool::new(false), Mutex::new(Vec::new())));
    let watcher = shared.clone();
    std::thread::spawn(move || {
        while !watcher.0.load(Ordering::Relaxed) {
            if let Ok(count) =
                HERE.try_kubectl("get deployment/web -o jsonpath={.spec.replicas}", "")
            {
                watcher.1.lock().unwrap().push(count.parse().unwrap());
            }
            std::thread::sleep(Duration::from_secs(1));
        }
    });
    move || {
        shared.0.store(true, Ordering::Relaxed);
        shared.1.lock().unwrap().clone()
    }
}
