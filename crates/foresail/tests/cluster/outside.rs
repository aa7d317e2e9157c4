//! The operator as a plain process, on the kubeconfig.

use std::process::Command;

use serde_json::{Value, json};

use crate::setup::*;
use crate::tools::*;

#[test]
fn it_stops_cleanly_and_its_recording_replays_to_the_same_decisions() {
    if !has_cluster() {
        return;
    }
    let here = Namespace::fresh("test-outside");
    service(here, "web", 1);
    let mut scaler = scaler("web", "Observe", json!({"warmUp": "0s"}));
    scaler["metadata"]["labels"] = json!({"edge": "true"});
    here.apply(&scaler.to_string());
    let folder = tempfile::tempdir().unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_foresail"));
    command
        .args(words("operator -n test-outside --listen 127.0.0.1:0 --record"))
        .arg(folder.path());
    let mut operator = Running(command.spawn().unwrap());

    let recording = folder.path().join("test-outside_web.jsonl");
    eventually("three decisions", || {
        let text = std::fs::read_to_string(&recording).unwrap_or_default();
        if text.matches("\"observed\"").count() >= 3 { Ok(()) } else { Err(text) }
    });
    foresail("pause web -n test-outside --reason drill");
    assert!(here.get("configmap/foresail-pause")["data"]["web"] == "drill");
    run("kill", &format!("-TERM {}", operator.0.id()));
    assert!(operator.0.wait().unwrap().success());
    assert_eq!(here.get("lease/foresail")["spec"]["holderIdentity"], "");
    here.get("scalerrecord/web");

    let replay = foresail(&format!("replay {} --json", recording.display()));
    let replay: Value = serde_json::from_str(&replay).unwrap();
    assert!(
        replay["decisions"].as_u64() >= Some(3) && replay["differences"] == json!([]),
        "{replay}"
    );
}
