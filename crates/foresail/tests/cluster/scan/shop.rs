//! A namespace of workloads, and a Prometheus that has their past.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::Path;
use std::time::{SystemTime, UNIX_EPOCH};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::setup::CHART;
use crate::tools::{Namespace, run};

pub const SHOP: Namespace = Namespace("test-scan");
pub const MEBIBYTE: f64 = 1024.0 * 1024.0;
const MINUTES: usize = 4 * 1440;

pub struct Shop {
    pub url: String,
    pub end: usize,
    /// What each workload's containers were given, by `WORKLOAD/CONTAINER`.
    pub cpu_seconds: BTreeMap<String, f64>,
    metrics: String,
    folder: TempDir,
}

impl Shop {
    /// `fleet` is the folder of the public traces of many services.
    pub fn open(fleet: &Path, prometheus_image: &str) -> Self {
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_secs() as usize;
        let (url, cpu_seconds, metrics) = Default::default();
        let mut shop =
            Self { url, end: now, cpu_seconds, metrics, folder: tempfile::tempdir().unwrap() };
        shop.record(&std::fs::read_to_string(fleet.join("azure-2019.csv")).unwrap());
        let folder = shop.folder.path().display();
        std::fs::write(format!("{folder}/metrics"), format!("{}# EOF\n", shop.metrics)).unwrap();
        let fill = "tsdb create-blocks-from --max-block-duration=1000h openmetrics";
        run("promtool", &format!("{fill} {folder}/metrics {folder}/data"));

        Namespace::fresh(SHOP.0);
        SHOP.kubectl(&format!("apply --server-side --force-conflicts -f {CHART}/crds"));
        let server = include_str!("prometheus.yaml").replace("$IMAGE", prometheus_image);
        SHOP.apply(&server.replace("$FOLDER", &format!("{folder}/data")));
        SHOP.apply(&json!({"apiVersion": "v1", "kind": "List", "items": objects()}).to_string());
        SHOP.kubectl("wait --for=condition=Ready pod/archive");
        SHOP.wait_for_pods("web-api", 1);
        let service = SHOP.get("service/prometheus-server");
        shop.url = format!("http://{}", service["spec"]["clusterIP"].as_str().unwrap());
        shop
    }

    fn record(&mut self, traces: &str) {
        // With a mean of one core.
        let trace = |column: usize| {
            let cell = |line: &str| line.split(',').nth(column).unwrap().parse::<f64>().unwrap();
            let counts: Vec<f64> = traces.lines().skip(1).take(MINUTES).map(cell).collect();
            let mean = counts.iter().sum::<f64>() / MINUTES as f64;
            counts.iter().map(|count| count / mean).collect::<Vec<_>>()
        };
        let (steady, web) = (|cores| vec![cores; MINUTES], trace(1));
        self.pod("web", "web-5d4f8c7b9-x7k2p", "app", 1, &web[..MINUTES / 2], 0);
        self.pod("web", "web-66b7f9d58c-q4m9z", "app", 1, &web[MINUTES / 2..], MINUTES / 2);
        self.pod("", "web-migrate-x7k2p", "app", 1, &steady(9.0), 0);
        self.pod("", "web-66b7f9d58c-q4m9z", "", 1, &steady(9.0), 0);
        self.pod("web-api", "web-api-7c9d6b5f4-b2n8w", "app", 3, &steady(0.1), 0);
        for name in ["meshed", "one-container"] {
            self.pod(name, &format!("{name}-7c9d6b5f4-b2n8w"), "app", 1, &trace(6), 0);
            self.pod(name, &format!("{name}-7c9d6b5f4-b2n8w"), "proxy", 1, &steady(0.2), 0);
        }
        self.pod("cache", "cache-0", "app", 1, &trace(7), 0);
        self.pod("young", "young-7c9d6b5f4-b2n8w", "app", 1, &web[..60], MINUTES - 60);
        self.pod("timid", "timid-7c9d6b5f4-b2n8w", "app", 2, &steady(3.0), 0);

        // What only kube-state-metrics can tell: an adopted pod, a Job's that looks alike, and kills.
        self.pod("owned", "adopted-b2n8w", "app", 1, &trace(2), 0);
        self.pod("", "owned-bcdfg-x7k2p", "app", 1, &steady(9.0), 0);
        self.pod("worker", "worker-7c9d6b5f4-b2n8w", "app", 1, &steady(0.4), 0);
        let worker = r#"pod="worker-7c9d6b5f4-b2n8w",container="app""#;
        for (metric, labels, value) in [
            (
                "replicaset_owner",
                r#"replicaset="adopted",owner_kind="Deployment",owner_name="owned""#,
                1,
            ),
            ("pod_owner", r#"pod="adopted-b2n8w",owner_kind="ReplicaSet",owner_name="adopted""#, 1),
            (
                "pod_owner",
                r#"pod="owned-bcdfg-x7k2p",owner_kind="Job",owner_name="owned-bcdfg""#,
                1,
            ),
            (
                "pod_container_status_last_terminated_reason",
                &format!(r#"{worker},reason="OOMKilled""#),
                1,
            ),
            ("pod_container_resource_limits", &format!(r#"{worker},resource="memory""#), 1 << 30),
        ] {
            (0..20).for_each(|hour| {
                self.sample(&format!("kube_{metric}"), labels, value.into(), 60 * hour)
            });
        }
    }

    /// One container from the minute `born`, scraped `every` so many minutes. Its memory is 450 MiB,
    /// but 1.1 GiB in the first sample of `web`.
    fn pod(
        &mut self,
        workload: &str,
        pod: &str,
        container: &str,
        every: usize,
        cores: &[f64],
        born: usize,
    ) {
        let (labels, mut used) = (format!(r#"pod="{pod}",container="{container}""#), 0.0);
        for (age, minutes) in cores.chunks(every).enumerate() {
            let minute = born + every * (age + 1);
            let mebibytes = if (workload, age) == ("web", 0) { 1.1 * 1024.0 } else { 450.0 };
            used += 60.0 * minutes.iter().sum::<f64>();
            self.sample("container_cpu_usage_seconds_total", &labels, used, minute);
            self.sample(
                "container_memory_working_set_bytes",
                &labels,
                mebibytes * MEBIBYTE,
                minute,
            );
        }
        *self.cpu_seconds.entry(format!("{workload}/{container}")).or_default() += used;
    }

    fn sample(&mut self, metric: &str, labels: &str, value: f64, minute: usize) {
        let time = self.end - 60 * (MINUTES - minute);
        writeln!(self.metrics, r#"{metric}{{namespace="{}",{labels}}} {value} {time}"#, SHOP.0)
            .unwrap();
    }
}

/// Only `web-api` has a pod, which takes 20 s to become ready. `gone` has no workload, and only
/// `young` has a scaler.
fn objects() -> Vec<Value> {
    let target = |percent: u32| json!({"type": "Utilization", "averageUtilization": percent});
    let on = |name: &str, percent| json!({"type": "Resource", "resource": {"name": name, "target": target(percent)}});
    let app = json!({"name": "cpu", "container": "app", "target": target(70)});
    let queue = json!({"metric": {"name": "jobs_waiting"}, "target": {"type": "AverageValue", "averageValue": 5}});
    let workloads = [
        ("web", on("cpu", 70)),
        ("web-api", on("cpu", 70)),
        ("meshed", on("cpu", 70)),
        ("one-container", json!({"type": "ContainerResource", "containerResource": app})),
        ("cache", on("memory", 80)),
        ("young", on("cpu", 70)),
        ("timid", on("cpu", 20)),
        ("owned", on("cpu", 70)),
        ("worker", json!({"type": "External", "external": queue})),
        ("gone", on("cpu", 70)),
    ];
    let mut objects = vec![json!({
        "apiVersion": "foresail.dev/v1alpha1",
        "kind": "PredictiveScaler",
        "metadata": {"name": "watcher"},
        "spec": {"targetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "young"}},
    })];
    for (name, metric) in workloads {
        let kind = if name == "cache" { "StatefulSet" } else { "Deployment" };
        let reference = json!({"apiVersion": "apps/v1", "kind": kind, "name": name});
        let most = if name == "web-api" { 1 } else { 60 };
        objects.push(json!({
            "apiVersion": "autoscaling/v2",
            "kind": "HorizontalPodAutoscaler",
            "metadata": {"name": name},
            "spec": {"scaleTargetRef": reference, "maxReplicas": most, "metrics": [metric]},
        }));
        objects.extend((name != "gone").then(|| workload(kind, name)));
    }
    objects
}

fn workload(kind: &str, name: &str) -> Value {
    let container = |container: &str| {
        let cpu = if name == "web-api" { "50m" } else { "500m" };
        json!({
            "name": container,
            "image": "lab.local/pause:1",
            "resources": {"requests": {"cpu": cpu, "memory": "512Mi"}, "limits": {"memory": "1Gi"}},
            "readinessProbe": {"exec": {"command": ["true"]}, "initialDelaySeconds": 20, "timeoutSeconds": 9},
        })
    };
    let mut containers = vec![container("app")];
    containers.extend(matches!(name, "meshed" | "one-container").then(|| container("proxy")));
    let pod = json!({"containers": containers, "terminationGracePeriodSeconds": 1});
    json!({
        "apiVersion": "apps/v1",
        "kind": kind,
        "metadata": {"name": name},
        "spec": {
            "replicas": u32::from(name == "web-api"),
            "selector": {"matchLabels": {"app": name}},
            "template": {"metadata": {"labels": {"app": name}}, "spec": pod},
        },
    })
}
