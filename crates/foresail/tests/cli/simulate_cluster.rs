//! `foresail simulate`, on a cluster

use std::fs;

use tempfile::TempDir;

use crate::trace::{EXAMPLES, exits, result};

const SMALL: &str = "version: 1
kind: Cluster
duration: 20m
servers: [{name: a, count: 2, cores: 16, memoryGib: 64}]
workloads: [{kind: throughput, count: 3}]
";

fn folder_with(name: &str, scenario: &str) -> TempDir {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join(name), scenario).unwrap();
    folder
}

#[test]
fn the_example_meets_more_targets_than_reservations() {
    let runs = &result(EXAMPLES, "simulate cluster.yaml --policy foresail")["runs"];
    let met = |run: usize| runs[run]["on_target"]["count"].as_u64().unwrap();
    assert_eq!([&runs[0]["policy"], &runs[1]["policy"]], ["reservations", "foresail"]);
    assert!(met(1) > met(0));
}

#[test]
fn the_report_has_a_heat_map_for_each_policy_and_keeps_a_name_as_text() {
    let folder = folder_with("<b>.yaml", SMALL);
    assert!(exits(0, &folder, "simulate <b>.yaml --report page.html").contains("synthetic"));
    let page = fs::read_to_string(folder.path().join("page.html")).unwrap();
    assert_eq!(page.matches("class=\"heat engine\"").count(), 3);
    assert!(page.contains("&lt;b&gt;") && !page.contains("<b>") && !page.contains("NaN"));
    assert!(exits(2, &folder, "simulate <b>.yaml --report <b>.yaml").contains("already uses"));
}

#[test]
fn a_faulty_cluster_is_refused_with_its_cause() {
    for (old, new, cause) in [
        ("count: 2", "count: 9000", "5,000 servers"),
        ("cores: 16", "cores: 0", "8 to 1,024 cores"),
        ("memoryGib", "memory", "unknown field `memory`"),
        ("throughput", "daemon", "unknown variant `daemon`"),
        ("count: 3", "ambition: [2, 1]", "the lower first"),
        ("count: 3", "load: [{constant: 1}]", "only a service"),
        ("count: 3", "named: spark", "\"spark\" in its name"),
        ("count: 3", "utility: []", "at least one point"),
        ("count: 3", "utility: [{share: 0, value: 1}]", "above zero"),
        ("20m", "20m\nparameters: {heap: [1, 1]}", "none twice"),
        ("20m", "20m\nwarmUp: 1h", "warm-up"),
        ("20m", "20m\nmeasurements: {jobs: j.csv, programs: p.csv, colocated: c.csv}", "j.csv"),
    ] {
        let error = exits(2, &folder_with("s.yaml", &SMALL.replace(old, new)), "simulate s.yaml");
        assert!(error.contains(cause), "{new}: {error}");
    }
    assert!(
        exits(2, &folder_with("s.yaml", SMALL), "simulate s.yaml --policy hpa")
            .contains("kubernetes")
    );
}

#[test]
fn a_job_is_tuned_where_a_reservation_keeps_the_defaults() {
    let tuned = SMALL.replace(
        "throughput, count: 3}]",
        "job, count: 6, every: 3m}]\nparameters: {heap: [1, 2, 4]}",
    );
    let folder = folder_with("s.yaml", &tuned.replace("count: 2", "count: 24"));
    let runs = &result(&folder, "simulate s.yaml --policy foresail")["runs"];
    let defaults = |run: usize| {
        let jobs = runs[run]["workloads"].as_array().unwrap().iter();
        jobs.filter(|job| job["allocation"]["parameters"]["heap"] == "1").count()
    };
    assert!(defaults(0) == 6 && defaults(1) < 6, "{}", runs[1]["workloads"]);
}

#[test]
fn a_utility_function_buys_only_what_is_worth_its_cost() {
    let attained = |utility: &str| {
        let group = format!("ambition: [0.8, 0.8], utility: [{utility}]");
        let folder = folder_with("s.yaml", &SMALL.replace("count: 3", &group));
        let runs = &result(&folder, "simulate s.yaml --policy foresail")["runs"];
        runs[1]["workloads"][0]["attained"].as_f64().unwrap()
    };
    assert!(attained("{share: 1, value: 10}") > 0.95);
    assert!((0.25..0.7).contains(&attained("{share: 0.3, value: 10}, {share: 1, value: 10.01}")));
}
