//! Profiling copies, and the WorkloadProfile that the operator keeps.

use std::io::{BufRead, BufReader, Read};
use std::process::{Child, ChildStderr, Command, Stdio};

use serde_json::{Value, json};

use crate::setup::*;
use crate::tools::*;

const COPIES: &str = "jobs,pods,secrets -l foresail.dev/copy-of";
/// Slow enough for any machine, and with no end but the highest rate.
const GENTLE: &str = "--latency 30s --warm-up 0s --start-rate 5 --max-rate 5 --pods 1";

/// `foresail profile --deployment web`, which is killed if the test fails.
struct Profiling(Child, BufReader<ChildStderr>);

impl Profiling {
    fn start(namespace: Namespace, flags: &str) -> Self {
        let line = format!("profile --deployment web -n {} {GENTLE} {flags}", namespace.0);
        let mut command = Command::new(env!("CARGO_BIN_EXE_foresail"));
        command.args(words(&line)).stdout(Stdio::null()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        let said = BufReader::new(child.stderr.take().unwrap());
        Self(child, said)
    }

    fn wait_to_hear(&mut self, phrase: &str) {
        let mut said = String::new();
        while !said.contains(phrase) {
            assert!(self.1.read_line(&mut said).unwrap() > 0, "it ended with: {said}");
        }
    }

    /// Its exit code, and the rest of what it said.
    fn end(mut self) -> (Option<i32>, String) {
        let mut said = String::new();
        self.1.read_to_string(&mut said).unwrap();
        (self.0.wait().unwrap().code(), said)
    }
}

impl Drop for Profiling {
    fn drop(&mut self) {
        let _ = (self.0.kill(), self.0.wait());
    }
}

/// It works from outside the lab too.
fn from_a_pod() -> String {
    format!("--generator-image {}", image("FORESAIL_TEST_IMAGE"))
}

fn requests_seen(namespace: Namespace, pod: &Value) -> u64 {
    let name = pod["metadata"]["name"].as_str().unwrap();
    let path = format!("/api/v1/namespaces/{}/pods/{name}:8080/proxy/metrics", namespace.0);
    let metrics = namespace.kubectl(&format!("get --raw {path}"));
    words(&metrics)[1].parse().unwrap()
}

fn wait_for_no_copy(namespace: Namespace) {
    namespace.wait(COPIES, "the removal", |left| left["items"] == json!([]));
}

#[test]
fn a_copy_gets_no_production_traffic_and_goes_at_ctrl_c() {
    if !has_cluster() {
        return;
    }
    let here = Namespace::fresh("test-profile-copy");
    service(here, "web", 0);
    here.wait_for_pods("web", 1);
    // The sweep's own requests go to the one path that the sample does not count.
    let flags = format!("--path /metrics --step 5m {}", from_a_pod());
    let mut profiling = Profiling::start(here, &flags);
    profiling.wait_to_hear("sweeping");
    let original = here.get("pods -l app=web")["items"].take();
    let copy = here.get("pods -l foresail.dev/copy-of,job-name")["items"].take();
    assert_eq!([&original, &copy].map(|pods| pods.as_array().unwrap().len()), [1, 1]);

    let before = requests_seen(here, &original[0]);
    eventually("production traffic", || {
        let more = requests_seen(here, &original[0]) - before;
        if more >= 100 { Ok(()) } else { Err(format!("{more} requests")) }
    });
    assert_eq!(requests_seen(here, &copy[0]), 0);
    let endpoints = here.kubectl("get endpointslices -o jsonpath={..addresses[*]}");
    assert_eq!(endpoints, original[0]["status"]["podIP"].as_str().unwrap());

    run("kill", &format!("-INT {}", profiling.0.id()));
    let (code, said) = profiling.end();
    assert!(code == Some(1) && said.contains("interrupted"), "{said}");
    assert_eq!(here.get("jobs")["items"], json!([]));
    wait_for_no_copy(here);
}

#[test]
fn a_copy_goes_after_a_failure_and_by_itself_after_a_kill() {
    if !has_cluster() {
        return;
    }
    let here = Namespace::fresh("test-profile-failure");
    service(here, "web", 0);
    here.kubectl("delete pod web-load");
    here.kubectl("scale deployment web --replicas 0");
    let (code, said) = Profiling::start(here, &format!("--port 9 {}", from_a_pod())).end();
    assert!(code == Some(1) && said.contains("fails even with no load"), "{said}");
    assert_eq!(here.get("jobs")["items"], json!([]));

    let mut profiling = Profiling::start(here, &format!("--step 5m {}", from_a_pod()));
    profiling.wait_to_hear("sweeping");
    drop(profiling);
    assert!(here.get("jobs")["items"][0].is_object());
    wait_for_no_copy(here);
}

#[test]
fn the_operator_learns_a_profile_and_plans_with_the_sweep_that_a_user_applies() {
    if !has_cluster() {
        return;
    }
    let here = Namespace::fresh("test-profile-operator");
    // Its 50m serve a little under five requests a second.
    service(here, "web", 10);
    let mut demand = requests(here);
    demand["warmUp"] = json!("20s");
    let mut scaler = scaler("web", "Observe", demand);
    scaler["spec"].as_object_mut().unwrap().remove("podCapacity");
    here.apply(&scaler.to_string());

    let folder = tempfile::TempDir::new().unwrap();
    let file = folder.path().join("web.yaml");
    let flags = format!("--step 4s -o {} {}", file.display(), from_a_pod());
    let (code, said) = Profiling::start(here, &flags).end();
    assert_eq!(code, Some(0), "{said}");
    let learned = here.wait("workloadprofile/web", "a capacity", |profile| {
        profile["status"]["podCapacity"].as_f64().is_some_and(|rate| (2.5..6.0).contains(&rate))
    });
    assert_eq!(learned["status"]["limitedBy"], "Cpu");
    assert_eq!(learned["metadata"]["ownerReferences"][0]["kind"], "PredictiveScaler");

    here.apply(&std::fs::read_to_string(&file).unwrap());
    let sweep = json!({"pods": 1, "capacity": 2});
    here.patch(
        "workloadprofile/web",
        &json!({"spec": {"loadTests": [{"at": "2030-01-01T00:00:00Z", "sweeps": [sweep]}]}}),
    );
    here.wait("predictivescaler/web", "the sweep", |scaler| scaler["status"]["podCapacity"] == 2.0);
    let kept = here.wait("workloadprofile/web", "the user's profile", |profile| {
        profile["status"]["limitedBy"] == "LoadTest"
    });
    assert!(kept["metadata"]["ownerReferences"][0].is_null(), "{kept}");
    std::fs::write(&file, here.kubectl("get workloadprofile web -o yaml")).unwrap();
    assert!(foresail(&format!("profile {}", file.display())).contains("serves 2 requests"));
}
