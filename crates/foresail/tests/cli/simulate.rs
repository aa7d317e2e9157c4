//! `foresail simulate`

use std::fs;

use tempfile::TempDir;

use crate::trace::{EXAMPLES, exits, folder_with_model, result};

const PAIR: &str = "version: 1
kind: CallGraph
duration: 1h
defaults: {podCapacity: 100, policy: hpa}
services:
  web:
    load: [{constant: 200}]
    calls: [{service: db, probability: 0.5}]
  db:
";

fn folder_with(scenario: impl AsRef<[u8]>) -> TempDir {
    let folder = folder_with_model();
    fs::write(folder.path().join("scenario.yaml"), scenario).unwrap();
    folder
}

#[test]
fn the_chain_example_fails_fewer_requests_under_p_hpa() {
    let runs = &result(EXAMPLES, "simulate chain.yaml --policy p-hpa,hpa")["runs"];
    assert_eq!(
        runs.as_array().unwrap().iter().map(|run| &run["name"]).collect::<Vec<_>>(),
        ["hpa", "p-hpa"]
    );
    assert!(runs[1]["failed"].as_f64().unwrap() < runs[0]["failed"].as_f64().unwrap());
    assert_eq!(runs[1]["services"][3]["name"], "database");
}

#[test]
fn the_shop_example_runs_from_another_folder() {
    let printed = exits(0, &format!("{EXAMPLES}/.."), "simulate examples/shop.yaml --policy hpa");
    assert!(printed.contains("From end to end") && printed.contains("partner-api"), "{printed}");
}

#[test]
fn a_service_overrides_the_defaults_and_keeps_the_rest() {
    let folder = folder_with(format!(
        "{PAIR}    policy: elascale\n    hpa: {{minReplicas: 7, target: 70%}}\n"
    ));
    let run = &result(&folder, "simulate scenario.yaml")["runs"][1];
    assert_eq!(
        [&run["name"], &run["services"][0]["policy"], &run["services"][1]["policy"]],
        ["as-written", "hpa", "elascale"]
    );
    assert_eq!(run["services"][1]["pod_minutes"], 420.0);
}

#[test]
fn a_trace_is_played_at_its_volume() {
    let folder = folder_with(PAIR.replace("constant: 200", "trace: {file: made.csv, volume: 3}"));
    let made = result(&folder, "trace generate bursts.json --length 1h -o made.csv")["requests"]
        .as_f64()
        .unwrap();
    let played = result(&folder, "simulate scenario.yaml")["runs"][0]["requests"].as_f64().unwrap();
    assert_eq!(played.round(), 3.0 * made);
    exits(0, &folder, "trace generate bursts.json --length 30m -o made.csv");
    assert!(exits(2, &folder, "simulate scenario.yaml").contains("covers 30 min"));
}

#[test]
fn a_scenario_saved_on_windows_gives_the_same_result() {
    let text = format!("\u{feff}{}", PAIR.replace('\n', "\r\n"));
    let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let [plain, windows] = [folder_with(PAIR), folder_with(utf16)]
        .map(|folder| result(&folder, "simulate scenario.yaml"));
    assert_eq!(plain, windows);
}

#[test]
fn a_name_cannot_steer_the_terminal() {
    let folder = folder_with(PAIR.replace("web:", r#""w\e[2Jeb":"#));
    let printed = exits(0, &folder, "simulate scenario.yaml");
    assert!(printed.contains("[2Jeb") && !printed.contains('\u{1b}'));
}

#[test]
fn a_faulty_scenario_is_refused_with_its_cause() {
    for (old, new, cause) in [
        ("  db:\n", "  db: {calls: [{service: web}]}\n", "circle: db → web → db"),
        ("service: db", "service: bd", r#"calls "bd""#),
        ("  db:\n", "  db:\n  db:\n", "duplicate"),
        ("probability", "probabilty", "unknown field `probabilty`"),
        ("probability", "probabilty", "line 8"),
        ("{service: db, probability: 0.5}", "db", "pairs at line 8, column 13\n  calls: [db]"),
        ("constant", "square", "unknown variant `square`"),
        ("constant: 200", "constant: -1", "a rate must be"),
        ("constant: 200", "mmpp: {file: none.json}", "none.json"),
        ("0.5", "1.5", "between 0 and 1"),
        ("1h", "soon", "length of time"),
        ("1h", "400d", "60 days"),
        ("policy: hpa", "policy: best", "one of hpa, foresail"),
        ("policy: hpa", "models: [crystal-ball]", "last-value"),
        ("policy: hpa", "hpa: {target: 0}", "target"),
        ("podCapacity: 100, ", "", "give a podCapacity"),
        ("version: 1", "version: 2", "version 2"),
        ("kind: CallGraph", "kind: Fleet\nnodes: 3", r#"kind is "Fleet""#),
        (PAIR, "", "begins with"),
    ] {
        let folder = folder_with(PAIR.replace(old, new));
        let error = exits(2, &folder, "simulate scenario.yaml");
        assert!(error.contains(cause) && error.contains("scenario.yaml"), "{new}: {error}");
    }
}
