//! Profiling on copies.

use serde_json::json;

use super::stage::*;

#[test]
#[ignore = "takes minutes"]
fn a_service_with_no_traffic_is_sized_by_confined_copies_which_go_with_the_operator() {
    let Some(stage) = Stage::bare("test-perf-copies") else { return };
    stage.put(&deployment(1, template("web", "serve 4", "400m")));
    let before = stage.sized("web", "a start", |_| true);
    let service = json!({"rps": 18, "latency": "100ms", "http": {"port": 8080}});
    let profiling = json!({"maxCpu": "200m", "maxPods": 1, "contention": true});
    stage.aim("Deployment", "web", json!({"service": service, "profiling": profiling}));

    let copies = "pods -l foresail.dev/copy-of=web";
    let copy = stage.wait(copies, "a copy", |list| list["items"][0].is_object())["items"][0].take();
    let policy = stage.get("networkpolicies")["items"][0]["spec"].take();
    let (label, value) =
        policy["podSelector"]["matchLabels"].as_object().unwrap().iter().next().unwrap();
    assert_eq!(copy["metadata"]["labels"][label], *value);
    assert!(policy["policyTypes"] == json!(["Egress"]) && policy["egress"].is_null());
    assert!(copy["metadata"]["labels"]["app"].is_null() && copy["spec"]["volumes"].is_null());

    // 18 requests a second take 72m, and the headroom makes that about 120m.
    let profile = |what, holds: fn(&serde_json::Value) -> bool| {
        stage.wait("workloadprofile/web", what, |it| holds(&it["findings"]))
    };
    profile("two runs", |findings| findings["runs"][1].is_object());
    assert_never_restarted(&before, &stage.sized("web", "less", |cpu| (100..=200).contains(&cpu)));
    profile("a sensitivity", |findings| findings["contention"].to_string().contains("sensitivity"));
    profile("another", |findings| findings["contention"][1].is_object());
    eprintln!(
        "{}",
        profile("a pressure", |findings| findings["contention"].to_string().contains("pressure"))["findings"]
    );

    stage.wait(copies, "another copy", |list| list["items"][0].is_object());
    stage.kubectl("scale deployment foresail --replicas 0");
    stage.wait(copies, "no copy", |list| list["items"] == json!([]));
}
