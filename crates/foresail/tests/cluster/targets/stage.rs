//! A namespace with an operator of its own, and the workloads to put there.

use std::ops::Deref;
use std::time::Duration;

use serde_json::{Value, json};

use crate::setup::{CHART, helm_install, image};
use crate::tools::{Namespace, eventually, run, try_run, words};

/// It is cleared away when it is dropped, since its pods reserve the node's CPU.
pub struct Stage(Namespace);

impl Deref for Stage {
    type Target = Namespace;

    fn deref(&self) -> &Namespace {
        &self.0
    }
}

impl Drop for Stage {
    fn drop(&mut self) {
        let show = "get performancetargets,pods,jobs -o wide";
        let events = "get events --field-selector involvedObject.kind=PerformanceTarget";
        for line in [show, events, "logs deployment/foresail --tail 40"] {
            eprintln!("{}", self.try_kubectl(line, "").unwrap_or_else(|cause| cause));
        }
        let name = self.0.0;
        let _ = try_run("helm", &words(&format!("uninstall foresail -n {name}")), "");
        let _ = self.try_kubectl(&format!("delete namespace {name} --wait=false"), "");
        let _ = self.try_kubectl(&format!("delete nodes -l stage={name}"), "");
    }
}

impl Stage {
    /// `None` if there is no cluster to test on.
    pub fn bare(name: &'static str) -> Option<Self> {
        let stage = Self::empty(name)?;
        stage.install("");
        Some(stage)
    }

    pub fn with_prometheus(name: &'static str) -> Option<Self> {
        let stage = Self::empty(name)?;
        stage.apply(
            &include_str!("prometheus.yaml")
                .replace("$IMAGE", &image("FORESAIL_TEST_PROMETHEUS_IMAGE")),
        );
        stage.install(&format!(",prometheus.url=http://{}:9090", stage.address("prometheus")));
        Some(stage)
    }

    fn empty(name: &'static str) -> Option<Self> {
        if !foresail_prerequisites::cluster() {
            return None;
        }
        for resource in ["performancetargets", "predictivescalers", "workloadprofiles"] {
            run(
                "kubectl",
                &format!("apply --server-side --force-conflicts -f {CHART}/crds/{resource}.yaml"),
            );
        }
        Some(Self(Namespace::fresh(name)))
    }

    fn install(&self, more: &str) {
        let values = "namespaced=true,targets.enabled=true,replicas=1,restoreOnUninstall=false,resources.requests.cpu=30m";
        helm_install(self.0, &format!("{values}{more}"));
        self.wait_for_pods("foresail", 1);
    }

    fn address(&self, service: &str) -> String {
        self.get(&format!("service/{service}"))["spec"]["clusterIP"].as_str().unwrap().to_owned()
    }

    pub fn put(&self, object: &Value) {
        self.apply(&object.to_string());
    }

    /// A Deployment and its Service, and a client that sends it `rate` requests a second.
    pub fn serve(&self, deployment: &Value, protocol: &str, rate: u32) {
        let name = deployment["metadata"]["name"].as_str().unwrap();
        let spec = json!({"selector": {"app": name}, "ports": [{"port": 8080}]});
        self.put(deployment);
        self.put(&json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": name}, "spec": spec}));
        self.wait_for_pods(name, 1);
        let mut client = template(
            name,
            &format!("measure {protocol} {}:8080 {rate} 60", self.address(name)),
            "20m",
        );
        client["spec"]["containers"][0]["resources"]["limits"].take();
        let metadata = json!({"name": format!("{name}-client"), "labels": {"measures": name}});
        self.put(&json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": client["spec"]}));
    }

    /// In Apply mode, for the workload of the same name.
    pub fn aim(&self, kind: &str, name: &str, mut spec: Value) {
        (spec["targetRef"], spec["mode"]) = (json!({"kind": kind, "name": name}), json!("Apply"));
        if spec["bestEffort"].is_null() {
            spec["settle"] = json!("15s");
        }
        self.put(&json!({"apiVersion": "foresail.dev/v1alpha1", "kind": "PerformanceTarget", "metadata": {"name": name}, "spec": spec}));
    }

    pub fn status(&self, name: &str, what: &str, holds: impl Fn(&Value) -> bool) -> Value {
        self.wait(&format!("performancetarget/{name}"), what, |target| holds(&target["status"]))["status"].take()
    }

    /// Those that are not being deleted.
    pub fn pods(&self, app: &str, what: &str, holds: impl Fn(&[Value]) -> bool) -> Vec<Value> {
        let live = |list: &Value| {
            let pods = list["items"].as_array().unwrap().iter();
            Vec::from_iter(
                pods.filter(|pod| pod["metadata"]["deletionTimestamp"].is_null()).cloned(),
            )
        };
        live(&self.wait(&format!("pods -l app={app}"), what, |list| holds(&live(list))))
    }

    /// Until its one pod is running with CPU that `holds`, in millicores.
    pub fn sized(&self, app: &str, what: &str, holds: impl Fn(u32) -> bool) -> Value {
        self.pods(app, what, |pods| pods.len() == 1 && millicores(&pods[0]).is_some_and(&holds))
            .remove(0)
    }

    /// The message of the target's first Event with this reason.
    pub fn event(&self, name: &str, reason: &str) -> String {
        let events = format!("events --field-selector involvedObject.name={name},reason={reason}");
        self.wait(&events, reason, |list| list["items"][0].is_object())["items"][0]["message"]
            .to_string()
    }

    /// From then on, the pod's work takes so many times the CPU.
    pub fn slow_down(&self, pod: &Value, times: u32) {
        self.raw(pod["metadata"]["name"].as_str().unwrap(), &format!("slow/{times}"));
    }

    fn raw(&self, pod: &str, path: &str) -> String {
        self.kubectl(&format!(
            "get --raw /api/v1/namespaces/{}/pods/{pod}:8080/proxy/{path}",
            self.0.0
        ))
    }

    /// Until the client, by its own count, has had 99% of half a minute's requests within 100 ms.
    pub fn keeps_the_bound(&self, app: &str) {
        let counts = || {
            let metrics = self.raw(&format!("{app}-client"), "metrics");
            ["le=\"0.1\"}", "le=\"+Inf\"}"].map(|bucket| {
                metrics
                    .lines()
                    .find_map(|line| line.split_once(bucket))
                    .unwrap()
                    .1
                    .trim()
                    .parse::<f64>()
                    .unwrap()
            })
        };
        eventually("the bound to be kept", || {
            let before = counts();
            std::thread::sleep(Duration::from_secs(30));
            let after = counts();
            let (within, all) = (after[0] - before[0], after[1] - before[1]);
            eprintln!("{app}: {within} of {all} requests within the bound");
            if all > 100.0 && within >= 0.99 * all {
                Ok(())
            } else {
                Err(format!("{within} of {all}"))
            }
        });
    }
}

/// A pod of the sample, whose CPU request is its limit.
pub fn template(app: &str, args: &str, cpu: &str) -> Value {
    let container = json!({
        "name": "app",
        "image": image("FORESAIL_TEST_SAMPLE_IMAGE"),
        "args": words(args),
        "ports": [{"containerPort": 8080}],
        "resources": {"requests": {"cpu": cpu}, "limits": {"cpu": cpu}},
    });
    json!({"metadata": {"labels": {"app": app}}, "spec": {"terminationGracePeriodSeconds": 0, "containers": [container]}})
}

pub fn deployment(replicas: u32, template: Value) -> Value {
    let labels = &template["metadata"]["labels"];
    let spec =
        json!({"replicas": replicas, "selector": {"matchLabels": labels}, "template": template});
    json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": labels["app"]}, "spec": spec})
}

/// Prometheus scrapes its pods.
pub fn job(tasks: u32, mut template: Value) -> Value {
    let name = template["metadata"]["labels"]["app"].clone();
    template["metadata"]["labels"]["measures"] = name.clone();
    template["spec"]["restartPolicy"] = json!("Never");
    let spec = json!({"completions": tasks, "parallelism": tasks, "completionMode": "Indexed", "template": template});
    json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": name}, "spec": spec})
}

/// 99% within 100 ms, as the client sees it, on one pod.
pub fn latency_target(app: &str) -> Value {
    let buckets = format!("sample_request_duration_seconds_bucket{{app=\"{app}\"}}");
    let query = format!("histogram_quantile(0.99, sum by (le) (rate({buckets}[10s])))");
    json!({"service": {"latency": "100ms", "latencyQuery": query}, "limits": {"maxReplicas": 1, "maxCpu": "600m"}})
}

/// What the kubelet has given a running pod.
pub fn millicores(pod: &Value) -> Option<u32> {
    let request = pod["status"]["containerStatuses"][0]["resources"]["requests"]["cpu"].as_str()?;
    Some((1e3 * foresail_cluster::cores(request)?).round() as u32)
        .filter(|_| pod["status"]["phase"] == "Running")
}

pub fn has_reason(status: &Value, reason: &str) -> bool {
    status["conditions"]
        .as_array()
        .into_iter()
        .flatten()
        .any(|condition| condition["reason"] == reason)
}

pub fn assert_never_restarted(before: &Value, after: &Value) {
    assert_eq!(before["metadata"]["uid"], after["metadata"]["uid"]);
    assert_eq!(after["status"]["containerStatuses"][0]["restartCount"], 0);
}
