//! The JSON of the commands that need a cluster, against each release's sample of it.

use serde_json::json;

use crate::samples::{assert_has_old_fields, read, releases};
use crate::setup::*;
use crate::tools::*;

#[test]
fn each_command_prints_the_old_fields() {
    if !has_cluster() {
        return;
    }
    let here = Namespace::fresh("test-printed");
    let target = rollout(here, 2);
    let mut scaler = scaler("web", "Floor", json!({"query": "vector(1)"}));
    let mut hpa = hpa("web", 4);
    (scaler["spec"]["targetRef"], hpa["spec"]["scaleTargetRef"]) = (target.clone(), target);
    scaler["spec"]["minimums"] = json!(["00:00-24:00=2"]);
    here.apply(&hpa.to_string());
    here.apply(&scaler.to_string());
    here.wait("hpa/web", "a floor", |hpa| floor(hpa) == 2);
    here.wait("predictivescaler/web", "the status", |scaler| scaler["status"]["desired"] == 2);
    for release in releases() {
        for sample in read(release.join("printed-in-a-cluster.json")).as_array().unwrap() {
            let command = sample["command"].as_str().unwrap();
            let printed = foresail(&format!("{command} -n test-printed --json"));
            let printed = serde_json::from_str(&printed).unwrap();
            assert_has_old_fields(command, &sample["printed"], &printed);
        }
    }
}
