//! Finding the demand in a real Prometheus, and doubting it.

use serde_json::json;

use crate::setup::*;
use crate::tools::*;

/// prometheus.yaml gives these services' counters a mesh's names and labels, and puts the last in
/// another cluster.
const SOURCES: [(&str, &str); 3] = [
    ("istio", "istio_requests_total"),
    ("linkerd", "request_total{direction=\"inbound\""),
    ("istio-elsewhere", "CPU of the container app"),
];

#[test]
fn a_request_metric_is_found_in_this_cluster_and_doubted_when_targets_are_down() {
    if !has_cluster() {
        return;
    }
    let here = Namespace::fresh("test-mesh");
    SOURCES.iter().for_each(|(name, _)| service(here, name, 0));
    let both = json!({"query": "sum(rate(istio_requests_total{namespace=\"test-mesh\"}[30s]))"});
    let mut both = scaler("istio", "Observe", both);
    both["metadata"]["name"] = json!("both");
    here.apply(&both.to_string());
    here.wait("predictivescaler/both", "two services' load", |scaler| {
        scaler["status"]["demand"].as_f64() > Some(17.0) && scaler["status"]["desired"] == 4
    });

    SOURCES.iter().for_each(|(name, _)| {
        here.apply(&scaler(name, "Observe", json!({"warmUp": "0s"})).to_string());
    });
    // The pod stays a target, and its scrapes fail.
    here.kubectl("annotate pod -l app=istio-elsewhere prometheus.io/scheme=https");
    let status = &here.wait_for_reason("both", "PartialData")["status"];
    assert!(status.to_string().contains("only 50% of the metric's scrape targets"), "{status}");
    assert_eq!(status["desired"], 4);
    for (name, source) in SOURCES {
        let status = &here.wait_for_reason(name, "Fresh")["status"];
        assert!(status["source"].as_str().unwrap().contains(source), "{status}");
    }
}
