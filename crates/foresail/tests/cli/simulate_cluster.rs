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
