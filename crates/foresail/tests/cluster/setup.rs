//! The operator, Prometheus and the sample service.

use std::sync::Once;

use serde_json::{Value, json};

use crate::tools::{Namespace, eventually, run, try_run, words};

pub const HOME: Namespace = Namespace("foresail-test");
pub const CHART: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../charts/foresail");

/// Installs the operator and Prometheus once; or says that there is no cluster to test on.
pub fn has_cluster() -> bool {
    static INSTALLED: Once = Once::new();
    let is_there = foresail_prerequisites::cluster();
    if is_there {
        INSTALLED.call_once(install);
    }
    is_there
}

pub fn image(variable: &str) -> String {
    std::env::var(variable).unwrap_or_else(|_| panic!("{variable} must name an image"))
}

/// Its repository and its tag.
pub fn operator_image() -> (String, String) {
    let image = image("FORESAIL_TEST_IMAGE");
    let (repository, tag) = image.rsplit_once(':').expect("the image needs a tag");
    (repository.to_owned(), tag.to_owned())
}

/// The lab has no cluster DNS.
pub fn prometheus_url() -> String {
    format!("http://{}:9090", address(HOME, "prometheus"))
}

pub fn helm_install(namespace: Namespace, values: &str) {
    let (repository, tag) = operator_image();
    let values = format!("image.repository={repository},image.tag={tag},{values}");
    let line = format!("upgrade --install foresail {CHART} -n {} --set {values}", namespace.0);
    eventually("the chart to install", || try_run("helm", &words(&line), ""));
}

fn install() {
    run("kubectl", &format!("apply --server-side --force-conflicts -f {CHART}/crds"));
    Namespace::fresh(HOME.0);
    HOME.kubectl("label namespace foresail-test pod-security.kubernetes.io/enforce=restricted");
    HOME.apply(
        &include_str!("prometheus.yaml")
            .replace("$IMAGE", &image("FORESAIL_TEST_PROMETHEUS_IMAGE")),
    );
    let url = prometheus_url();
    helm_install(
        HOME,
        &format!("prometheus.url={url},prometheus.labels.cluster=lab,selector=!edge"),
    );
    HOME.wait_for_pods("prometheus", 1);
}

fn address(namespace: Namespace, service: &str) -> String {
    namespace.get(&format!("service/{service}"))["spec"]["clusterIP"].as_str().unwrap().to_owned()
}

/// One pod that asks for 50m, under ten requests a second that each take `milliseconds` of CPU.
pub fn service(namespace: Namespace, name: &str, milliseconds: u32) {
    let fill = |template: &str| {
        template.replace("$NAME", name).replace("$IMAGE", &image("FORESAIL_TEST_SAMPLE_IMAGE"))
    };
    namespace
        .apply(&fill(include_str!("service.yaml")).replace("$WORK", &milliseconds.to_string()));
    namespace
        .apply(&fill(include_str!("load.yaml")).replace("$ADDRESS", &address(namespace, name)));
}

/// A workload named web that has no pods. This gives its `targetRef`.
pub fn rollout(namespace: Namespace, replicas: u32) -> Value {
    let (api, kind) = ("argoproj.io/v1alpha1", "Rollout");
    let rollout = json!({
        "apiVersion": api,
        "kind": kind,
        "metadata": {"name": "web"},
        "spec": {"replicas": replicas},
        "status": {"selector": "app=web", "replicas": replicas},
    });
    namespace.apply(include_str!("rollouts.yaml"));
    namespace.apply(&rollout.to_string());
    json!({"apiVersion": api, "kind": kind, "name": "web"})
}

/// Its target is so high that it adds no pod by itself.
pub fn hpa(name: &str, max_replicas: u32) -> Value {
    let cpu = json!({"name": "cpu", "target": {"type": "Utilization", "averageUtilization": 900}});
    json!({
        "apiVersion": "autoscaling/v2",
        "kind": "HorizontalPodAutoscaler",
        "metadata": {"name": name},
        "spec": {
            "scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": name},
            "minReplicas": 1,
            "maxReplicas": max_replicas,
            "metrics": [{"type": "Resource", "resource": cpu}],
        },
    })
}

/// With no history the engine follows the original HPA. At 25%, that wants four pods for the
/// load of [`service`], whether as requests or as 5 ms of CPU for each.
pub fn scaler(name: &str, mode: &str, demand: Value) -> Value {
    json!({
        "apiVersion": "foresail.dev/v1alpha1",
        "kind": "PredictiveScaler",
        "metadata": {"name": name},
        "spec": {
            "targetRef": {"name": name},
            "mode": mode,
            "demand": demand,
            "podCapacity": 10,
            "startup": "15s",
            "originalTarget": 25,
            "minReplicas": 1,
            "maxReplicas": 4,
        },
    })
}

pub fn requests(namespace: Namespace) -> Value {
    json!({"query": format!("sum(rate(sample_requests_total{{namespace=\"{}\"}}[30s]))", namespace.0)})
}

pub fn floor(hpa: &Value) -> u64 {
    hpa["spec"]["minReplicas"].as_u64().unwrap()
}

pub fn is_marked(hpa: &Value) -> bool {
    hpa["metadata"]["annotations"]["foresail.dev/floor"].is_string()
}
