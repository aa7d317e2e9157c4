//! What the operator reads and writes follows its targets, and not the cluster around them.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use crate::setup::*;
use crate::tools::*;

const HERE: Namespace = Namespace("test-size");
/// In the spec of all that is no target. What never reaches the operator takes none of its memory,
/// whether there are three such pods or 50,000.
const BYSTANDER: &str = "image-of-a-bystander";

/// All that went one way through the relay.
type Transcript = Arc<Mutex<Vec<u8>>>;

#[test]
fn no_other_pod_is_read_and_an_unchanged_status_is_not_written() {
    if !has_cluster() {
        return;
    }
    Namespace::fresh(HERE.0);
    // Not applied, which would copy each spec into an annotation.
    for workload in
        [unscheduled("web", 1, "image-of-the-target"), unscheduled("other", 3, BYSTANDER)]
    {
        HERE.try_kubectl("create -f -", &workload.to_string()).unwrap();
    }
    let mut scaler = scaler("web", "Observe", json!({}));
    scaler["metadata"]["labels"] = json!({"edge": "true"});
    HERE.apply(&scaler.to_string());
    HERE.wait("deployment/other", "pods", |other| other["status"]["replicas"] == 3);

    let (_proxy, api_server) = plain_api_server();
    let (relay, asked, answered) = relay_to(api_server);
    let kubeconfig = tempfile::NamedTempFile::new().unwrap();
    let config = json!({
        "clusters": [{"name": "relay", "cluster": {"server": format!("http://{relay}")}}],
        "contexts": [{"name": "relay", "context": {"cluster": "relay"}}],
        "current-context": "relay",
    });
    std::fs::write(&kubeconfig, config.to_string()).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_foresail"));
    command.args(words("operator -n test-size --listen 127.0.0.1:0"));
    let _operator = Running(command.env("KUBECONFIG", kubeconfig.path()).spawn().unwrap());

    // The last change that its status has to tell of.
    HERE.wait_for_reason("web", "WaitingForNodes");
    let ticks = || count(&asked, "GET /apis/metrics.k8s.io/");
    let status_writes = || count(&asked, "predictivescalers/web/status");
    let before = (ticks(), status_writes());
    HERE.kubectl("scale deployment/other --replicas 2");
    // Longer than the minute after which a status with new figures would be written.
    eventually("six more ticks", || (ticks() >= before.0 + 6).then_some(()).ok_or(String::new()));
    assert!(before.1 > 0 && status_writes() == before.1, "{} after {}", status_writes(), before.1);
    assert!(count(&answered, "image-of-the-target") > 0);
    assert_eq!(count(&answered, BYSTANDER), 0);
    HERE.kubectl("delete namespace test-size --wait=false");
}

fn unscheduled(name: &str, replicas: u32, image: &str) -> Value {
    let labels = json!({"app": name});
    let container = json!({"name": "app", "image": image, "resources": {"requests": {"cpu": "1"}}});
    let pod = json!({"schedulerName": "none", "containers": [container]});
    json!({
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {"name": name},
        "spec": {
            "replicas": replicas,
            "selector": {"matchLabels": labels},
            "template": {"metadata": {"labels": labels}, "spec": pod},
        },
    })
}

/// The API server without TLS, and its address.
fn plain_api_server() -> (Running, String) {
    let mut command = Command::new("kubectl");
    let mut proxy = Running(command.args(["proxy", "-p0"]).stdout(Stdio::piped()).spawn().unwrap());
    let mut line = String::new();
    BufReader::new(proxy.0.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
    (proxy, words(&line).pop().unwrap().to_owned())
}

/// Its address, the requests and the answers.
fn relay_to(server: String) -> (String, Transcript, Transcript) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (asked, answered) = (Transcript::default(), Transcript::default());
    let relay = (listener.local_addr().unwrap().to_string(), asked.clone(), answered.clone());
    std::thread::spawn(move || {
        for client in listener.incoming().flatten() {
            let Ok(server) = TcpStream::connect(&server) else { return };
            pass_on(&client, &server, asked.clone());
            pass_on(&server, &client, answered.clone());
        }
    });
    relay
}

fn pass_on(from: &TcpStream, to: &TcpStream, transcript: Transcript) {
    let (mut from, mut to) = (from.try_clone().unwrap(), to.try_clone().unwrap());
    std::thread::spawn(move || {
        let mut buffer = vec![0; 1 << 16];
        while let Ok(length @ 1..) = from.read(&mut buffer) {
            transcript.lock().unwrap().extend(&buffer[..length]);
            let _ = to.write_all(&buffer[..length]);
        }
        let _ = to.shutdown(std::net::Shutdown::Write);
    });
}

fn count(transcript: &Transcript, text: &str) -> usize {
    String::from_utf8_lossy(&transcript.lock().unwrap()).matches(text).count()
}
