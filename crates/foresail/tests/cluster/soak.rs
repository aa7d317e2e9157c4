//! Half an hour of work and churn, in which the operator's memory must level off.

use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::setup::{hpa, scaler};
use crate::targets::stage::*;

const LENGTH: Duration = Duration::from_secs(30 * 60);
const ROUND: Duration = Duration::from_secs(30);
/// Of the last third's mean over the middle one's. Histories and journals still grow by less.
const MOST_GROWTH_MIB: f64 = 1.0;

#[test]
#[ignore = "takes half an hour; dev/full-check runs it"]
fn memory_is_flat_while_scalers_pods_and_targets_come_and_go() {
    let Some(stage) = Stage::with_prometheus("test-soak") else { return };
    let demand = |app: &str| {
        let count = format!("sample_request_duration_seconds_bucket{{le=\"+Inf\",app=\"{app}\"}}");
        json!({"query": format!("sum(rate({count}[30s]))")})
    };
    for name in ["floor", "direct", "sized"] {
        stage.serve(&deployment(1, template(name, "serve 1", "20m")), "http", 4);
    }
    stage.put(&hpa("floor", 4));
    stage.put(&scaler("floor", "Floor", demand("floor")));
    stage.put(&scaler("direct", "Direct", json!({})));
    stage.aim("Deployment", "sized", latency_target("sized"));
    let operator = operators_pod(&stage);

    let (start, mut mebibytes) = (Instant::now(), Vec::new());
    for round in 0..LENGTH.as_secs() / ROUND.as_secs() {
        // A new name each time, so that whatever is kept by name piles up.
        let name = format!("passing-{round}");
        stage.put(&deployment(1, template(&name, "serve 1", "10m")));
        stage.put(&scaler(&name, "Observe", demand("floor")));
        stage.aim("Deployment", &name, latency_target("sized"));
        let floor = 2 + round % 2;
        let minimums = json!({"spec": {"minimums": [format!("00:00-24:00={floor}")]}});
        stage.patch("predictivescaler/floor", &minimums);
        stage.kubectl("delete pod -l app=direct --wait=false");
        stage.wait(&format!("predictivescaler/{name}"), "a status", |it| it["status"].is_object());
        std::thread::sleep((ROUND * (round as u32 + 1)).saturating_sub(start.elapsed()));
        stage.kubectl(&format!("delete predictivescaler,performancetarget,deployment {name}"));
        mebibytes.push(memory(&stage, &operator));
    }

    let thirds = mebibytes.chunks(mebibytes.len() / 3);
    let means = Vec::from_iter(thirds.map(|third| third.iter().sum::<f64>() / third.len() as f64));
    eprintln!("the operator's mean memory in each third, in MiB: {means:.1?}");
    assert!(means[2] - means[1] < MOST_GROWTH_MIB, "{mebibytes:.1?}");
    assert_never_restarted(&operator, &operators_pod(&stage));
    stage.wait_for_reason("floor", "Fresh");
}

fn operators_pod(stage: &Stage) -> Value {
    stage.get("pods -l app.kubernetes.io/component=operator")["items"][0].take()
}

/// Its working set, as the kubelet measures it.
fn memory(stage: &Stage, pod: &Value) -> f64 {
    let node = pod["spec"]["nodeName"].as_str().unwrap();
    let summary = format!("get --raw /api/v1/nodes/{node}/proxy/stats/summary");
    let summary: Value = serde_json::from_str(&stage.kubectl(&summary)).unwrap();
    let mut pods = summary["pods"].as_array().unwrap().iter();
    let found = pods.find(|each| each["podRef"]["uid"] == pod["metadata"]["uid"]).unwrap();
    found["containers"][0]["memory"]["workingSetBytes"].as_f64().unwrap() / f64::from(1 << 20)
}
