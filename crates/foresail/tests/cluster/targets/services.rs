//! Real services under real load.

use serde_json::{Value, json};

use super::stage::*;
use crate::setup::image;
use crate::tools::foresail;

#[test]
fn a_starved_service_is_grown_in_place_and_its_next_pod_has_the_size() {
    let Some(stage) = Stage::with_prometheus("test-perf-grow") else { return };
    // A request's 4 ms of CPU take two periods of this limit.
    stage.serve(&deployment(1, template("web", "serve 4", "20m")), "http", 3);
    let before = stage.sized("web", "a start", |cpu| cpu == 20);
    let mut target = latency_target("web");
    target["limits"]["maxCpu"] = json!("40m");
    stage.aim("Deployment", "web", target);
    assert_never_restarted(&before, &stage.sized("web", "growth", |cpu| cpu > 20));

    let status =
        stage.status("web", "a size for new pods", |it| it["newPods"]["choice"]["cpu"] == "40m");
    assert!(foresail("status -n test-perf-grow").contains("1 × 40m"));
    stage.kubectl("delete pod -l app=web");
    let new = stage.sized("web", "another pod", |_| true);
    assert_eq!((millicores(&new), &new["metadata"]["generation"]), (Some(40), &json!(1)));

    let patch = status["patch"].as_str().unwrap();
    stage.try_kubectl("patch deployment web --patch-file /dev/stdin", patch).unwrap();
    stage.status("web", "nothing left to patch", |it| it["patch"].is_null());
}

#[test]
fn a_resize_that_the_node_cannot_fit_is_reverted_and_a_bad_spec_is_refused() {
    let Some(stage) = Stage::bare("test-perf-unfit") else { return };
    stage.put(&deployment(1, template("web", "serve 1", "20m")));
    let before = stage.sized("web", "a start", |cpu| cpu == 20);
    stage.aim(
        "Deployment",
        "web",
        json!({"service": {"latency": "1s"}, "limits": {"minCpu": 1000}}),
    );
    assert!(stage.event("web", "ResizeReverted").contains("could not be resized to 1000"));
    let asked = |pod: &Value| pod["spec"]["containers"][0]["resources"]["requests"]["cpu"].clone();
    let after = stage.pods("web", "the old size", |pods| {
        asked(&pods[0]) == "20m" && pods[0]["metadata"]["generation"] == 3
    });
    assert_never_restarted(&before, &after[0]);

    for (fields, cause) in [
        ("", "exactly one of"),
        ("service: {latency: 1s}, bestEffort: {}", "exactly one of"),
        ("service: {latency: 0ms}", "above zero"),
        ("job: {deadline: 20m}", "set targetRef.kind"),
        ("service: {latency: 1s}, profiling: {runs: 3}", "needs service.http"),
        ("service: {latency: 1s, http: {port: 80, path: '@elsewhere'}}", "http.path"),
        ("service: {latency: 1s}, limits: {maxCpu: lots}", "maxCpu"),
    ] {
        let head =
            "apiVersion: foresail.dev/v1alpha1\nkind: PerformanceTarget\nmetadata: {name: bad}";
        let manifest = format!("{head}\nspec: {{targetRef: {{name: web}}, {fields}}}");
        let refusal = stage.try_kubectl("apply --dry-run=server -f -", &manifest).unwrap_err();
        assert!(refusal.contains(cause), "{fields}: {refusal}");
    }
}

/// One asks for `ample` millicores, five times what it needs, and the other for `scant`.
fn shrinks_one_and_grows_the_other(
    stage: &Stage,
    protocol: &str,
    rate: u32,
    [ample, scant]: [u32; 2],
    pod: impl Fn(&str, &str) -> Value,
) {
    let before = [("ample", ample), ("scant", scant)].map(|(name, cpu)| {
        stage.serve(&deployment(1, pod(name, &format!("{cpu}m"))), protocol, rate);
        stage.aim("Deployment", name, latency_target(name));
        stage.sized(name, "a start", |_| true)
    });
    stage.sized("scant", "growth", |cpu| cpu > scant);
    stage.keeps_the_bound("scant");
    stage.sized("ample", "a first step", |cpu| cpu < ample);
    stage.sized("ample", "under half", |cpu| 2 * cpu < ample);
    stage.keeps_the_bound("ample");
    assert_never_restarted(&before[0], &stage.sized("ample", "under half", |cpu| 2 * cpu < ample));
    assert_never_restarted(&before[1], &stage.sized("scant", "growth", |cpu| cpu > scant));
}

#[test]
#[ignore = "takes minutes"]
fn a_service_that_asks_for_too_much_is_shrunk_and_one_that_asks_for_too_little_is_grown() {
    let Some(stage) = Stage::with_prometheus("test-perf-service") else { return };
    shrinks_one_and_grows_the_other(&stage, "http", 20, [500, 30], |name, cpu| {
        template(name, "serve 2", cpu)
    });
}

#[test]
#[ignore = "takes minutes"]
fn so_is_redis() {
    let Some(stage) = Stage::with_prometheus("test-perf-redis") else { return };
    shrinks_one_and_grows_the_other(&stage, "redis", 30, [400, 15], |name, cpu| {
        let mut pod = template(name, "", cpu);
        pod["spec"]["containers"][0]["args"] =
            json!(["--port", "8080", "--protected-mode", "no", "--save", ""]);
        pod["spec"]["containers"][0]["image"] = json!(image("FORESAIL_TEST_REDIS_IMAGE"));
        pod
    });
}

#[test]
#[ignore = "takes minutes"]
fn a_change_of_phase_is_followed() {
    let Some(stage) = Stage::with_prometheus("test-perf-phase") else { return };
    stage.serve(&deployment(1, template("web", "serve 2", "120m")), "http", 20);
    let mut target = latency_target("web");
    target["limits"]["minCpu"] = json!("120m");
    stage.aim("Deployment", "web", target);
    // Enough samples of its CPU for a baseline.
    (0..5).for_each(|_| stage.keeps_the_bound("web"));
    let before = stage.sized("web", "a start", |_| true);
    stage.slow_down(&before, 4);
    stage.sized("web", "growth", |cpu| cpu >= 240);
    stage.keeps_the_bound("web");
    eprintln!("{}", stage.event("web", "PhaseChange"));
    assert_never_restarted(&before, &stage.sized("web", "a size", |_| true));
}

#[test]
#[ignore = "takes minutes, and a whole core"]
fn a_noisy_neighbour_is_detected_and_the_target_is_restored() {
    let Some(stage) = Stage::with_prometheus("test-perf-neighbour") else { return };
    // Both are kept to one core, so that they meet however many the node has.
    let pinned = |name, cpu, program: &str, args| {
        let mut pod = template(name, args, cpu);
        pod["spec"]["volumes"] =
            json!([{"name": "taskset", "hostPath": {"path": "/usr/bin/taskset"}}]);
        let container = &mut pod["spec"]["containers"][0];
        container["volumeMounts"] =
            json!([{"name": "taskset", "mountPath": "/taskset", "readOnly": true}]);
        container["command"] = json!(["/taskset", "-c", "0", program]);
        container["resources"]["limits"].take();
        pod
    };
    stage.serve(&deployment(1, pinned("web", "80m", "foresail-sample", "serve 10")), "http", 5);
    let mut target = latency_target("web");
    target["limits"]["minCpu"] = json!("80m");
    stage.aim("Deployment", "web", target);
    stage.status("web", "a size", |it| has_reason(it, "Sized"));
    stage.keeps_the_bound("web");
    let before = stage.sized("web", "a start", |_| true);

    let mut neighbour = pinned("noisy", "600m", "foresail", "contend cpu --for 10m");
    neighbour["spec"]["containers"][0]["image"] = json!(image("FORESAIL_TEST_IMAGE"));
    stage.put(&deployment(1, neighbour));
    stage.status("web", "a miss", |it| has_reason(it, "Missed"));
    eprintln!("{}", stage.event("web", "NoisyNeighbour"));
    stage.keeps_the_bound("web");
    assert_never_restarted(
        &before,
        &stage.sized("web", "growth", |cpu| Some(cpu) > millicores(&before)),
    );
}
