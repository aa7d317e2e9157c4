//! The services, their HPAs and their scalers, in a namespace that goes when the benchmark ends.

use std::io::Write;
use std::process::{Command, Stdio};

use foresail_bench_sections::Result;
use serde_json::json;

use crate::load::Load;
use crate::{Args, MAX_REPLICAS, POD_RATE, STOCK_TARGET, monitoring};

/// One service, under one scaler.
#[derive(Clone, Copy)]
pub struct Arm {
    pub repeat: usize,
    pub foresail: bool,
}

impl Arm {
    pub fn name(self) -> String {
        format!("{}-{}", if self.foresail { "foresail" } else { "hpa" }, self.repeat + 1)
    }
}

pub struct Namespace(pub String);

impl Drop for Namespace {
    fn drop(&mut self) {
        let _ = self.kubectl(&format!("delete namespace {} --wait=false", self.0), "");
    }
}

impl Namespace {
    pub fn create(load: &Load) -> Result<Self> {
        let namespace = Self(format!("{}-{}", load.name, std::process::id()));
        namespace.kubectl(&format!("create namespace {}", namespace.0), "")?;
        let crds = concat!(env!("CARGO_MANIFEST_DIR"), "/../../charts/foresail/crds");
        namespace.kubectl(&format!("apply --server-side --force-conflicts -f {crds}"), "")?;
        Ok(namespace)
    }

    pub fn kubectl(&self, line: &str, input: &str) -> Result<String> {
        let mut kubectl = Command::new("kubectl");
        kubectl.args(["-n", &self.0]).args(line.split(' '));
        let mut running = kubectl.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        running.stdin.take().ok_or("kubectl has no input")?.write_all(input.as_bytes())?;
        let output = running.wait_with_output()?;
        if !output.status.success() {
            return Err(format!("kubectl {line} failed").into());
        }
        Ok(String::from_utf8(output.stdout)?)
    }

    /// With the pods that the stock HPA would have at the start. This gives its URL.
    pub fn deploy(&self, args: &Args, load: &Load, arm: Arm) -> Result<String> {
        let replicas = (load.rates[0] / POD_RATE * 100.0 / f64::from(STOCK_TARGET)).ceil().max(1.0);
        let manifests = include_str!("../service.yaml")
            .replace("$NAME", &arm.name())
            .replace("$IMAGE", &args.image)
            .replace("$REPLICAS", &replicas.to_string())
            .replace("$STARTUP", &load.startup.to_string());
        self.kubectl("apply -f -", &manifests)?;
        let address = format!("get service {} -o jsonpath={{.spec.clusterIP}}", arm.name());
        Ok(format!("http://{}:8080/", self.kubectl(&address, "")?))
    }

    pub fn autoscale(&self, args: &Args, arms: &[Arm]) -> Result<()> {
        let mut objects = Vec::new();
        for arm in arms {
            let metadata = json!({"name": arm.name()});
            let target = json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": arm.name()});
            let percent = if arm.foresail { args.safety_target } else { STOCK_TARGET };
            let cpu = json!({"name": "cpu", "target": {"type": "Utilization", "averageUtilization": percent}});
            let hpa = json!({
                "apiVersion": "autoscaling/v2",
                "kind": "HorizontalPodAutoscaler",
                "metadata": metadata,
                "spec": {
                    "scaleTargetRef": target,
                    "maxReplicas": MAX_REPLICAS,
                    "metrics": [{"type": "Resource", "resource": cpu}],
                },
            });
            objects.extend((!arm.foresail || !args.direct).then_some(hpa));
            objects.extend(arm.foresail.then(|| {
                json!({
                    "apiVersion": foresail_cluster::API_VERSION,
                    "kind": "PredictiveScaler",
                    "metadata": metadata,
                    "spec": {
                        "targetRef": target,
                        "mode": if args.direct { "Direct" } else { "Floor" },
                        "minReplicas": 1,
                        "maxReplicas": MAX_REPLICAS,
                        "risk": args.risk,
                        "demand": {"query": monitoring::query(arm.repeat)},
                        "podCapacity": POD_RATE,
                        "originalTarget": STOCK_TARGET,
                    },
                })
            }));
        }
        let list = json!({"apiVersion": "v1", "kind": "List", "items": objects});
        self.kubectl("apply -f -", &list.to_string()).map(drop)
    }
}
