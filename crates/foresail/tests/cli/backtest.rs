//! `foresail backtest` on files.

use std::fs;

use assert_cmd::cargo::cargo_bin_cmd;
use serde_json::json;
use tempfile::TempDir;

use crate::trace::{exits, result};

const HEADER: &str = "timestamp,demand,forecast,asked,replicas,ready,unserved,leader,reason";

/// A row for each minute from the start of 2024.
fn table(header: &str, cells: impl IntoIterator<Item = impl ToString>) -> String {
    let row = |(minute, cell): (usize, String)| format!("{},{cell}\n", 1_704_067_200 + 60 * minute);
    let rows: String =
        cells.into_iter().map(|cell| cell.to_string()).enumerate().map(row).collect();
    format!("timestamp,{header}\n{rows}")
}

fn folder_with(trace: &str) -> TempDir {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("web.csv"), trace).unwrap();
    folder
}

fn timeline(folder: &TempDir) -> Vec<Vec<String>> {
    let text = fs::read_to_string(folder.path().join("t.csv")).unwrap();
    assert_eq!(text.lines().next(), Some(HEADER));
    text.lines().skip(1).map(|line| line.split(',').map(str::to_owned).collect()).collect()
}

#[test]
fn with_no_input_it_judges_a_service_that_is_labelled_synthetic() {
    let text = exits(0, ".", "backtest --models cheap");
    for phrase in ["synthetic", "Your HPA", "Retuned HPA", "Cron", "Oracle", "Use Foresail"] {
        assert!(text.contains(phrase), "{phrase} is not in {text}");
    }
}

#[test]
fn the_timeline_has_a_row_for_each_tick_and_adds_up_to_the_result() {
    let load = (0..200).map(|minute| if minute < 150 { 30_000 } else { 90_000 });
    let folder = folder_with(&table("requests", load));
    let summary = result(&folder, "backtest web.csv --pod-capacity 100 --timeline t.csv");
    let input = ["points", "missing", "step_seconds", "requests"].map(|key| &summary["input"][key]);
    assert_eq!(json!(input), json!([200, 0, 60, 9e6]));

    let rows = timeline(&folder);
    assert!(rows.len() == 800 && rows.iter().all(|row| row.len() == 9 && !row[8].is_empty()));
    assert_eq!([&rows[0][0], &rows[0][1]], ["2024-01-01T00:00:00Z", "500"]);
    assert_eq!(rows[799][0], "2024-01-01T03:19:45Z");
    let sum = |column: usize| rows.iter().map(|row| row[column].parse::<f64>().unwrap()).sum();
    let (pod_ticks, unserved): (f64, f64) = (sum(4), sum(6));
    let policies = summary["policies"].as_array().unwrap();
    let ours = policies.iter().find(|policy| policy["name"] == "foresail").unwrap();
    assert_eq!(ours["pod_minutes"], pod_ticks / 4.0);
    assert!(unserved > 0.0 && (ours["unserved"].as_f64().unwrap() - unserved).abs() < 1.0);
}

#[test]
fn impossible_samples_are_unknown_and_the_floor_stays() {
    let odd = ["1000", "NaN", "+Inf", "-1", "1e300", "1000"];
    let folder = folder_with(&table("rps", ["1000"; 120].iter().chain(&odd).chain(&["1000"; 10])));
    let summary = result(&folder, "backtest web.csv --pod-capacity 100 --timeline t.csv");
    assert_eq!([&summary["input"]["points"], &summary["input"]["missing"]], [132, 4]);
    let rows = &timeline(&folder)[4 * 119..];
    assert_eq!(rows.iter().filter(|row| row[1].is_empty()).count(), 16);
    for row in rows {
        assert_eq!(row[3], rows[0][3]);
        assert!((row[2].parse::<f64>().unwrap() - 1000.0).abs() < 10.0, "{row:?}");
    }
}

#[test]
fn too_few_samples_are_learning_and_no_error() {
    for samples in [0, 1, 100] {
        let folder = folder_with(&table("requests", vec![600; samples]));
        let text = exits(0, &folder, "backtest web.csv --report r.html");
        assert!(text.contains("Still learning") && text.contains("will be ready after"), "{text}");
    }
}

#[test]
fn a_zone_loads_with_no_zone_files_on_disk() {
    let empty = TempDir::new().unwrap();
    let output = cargo_bin_cmd!("foresail")
        .env("TZDIR", empty.path())
        .args(["backtest", "-", "--time-zone", "Europe/Berlin", "--json"])
        .write_stdin("time,requests\n2024-07-01 12:00,60\n2024-07-01 12:01,60\n")
        .unwrap();
    let summary: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(summary["input"]["start"], "2024-07-01T10:00:00Z");
}

#[test]
fn a_manifest_sets_the_baseline_and_flags_override_it() {
    let folder = folder_with(&table("rps", [1000; 60]));
    let manifest = "apiVersion: autoscaling/v1\nkind: HorizontalPodAutoscaler\n\
                    spec: {minReplicas: 3, maxReplicas: 40, targetCPUUtilizationPercentage: 50}\n";
    fs::write(folder.path().join("hpa.yaml"), manifest).unwrap();
    let pods = |flags| {
        let arguments = format!("backtest web.csv --pod-capacity 100 --hpa hpa.yaml{flags}");
        result(&folder, &arguments)["policies"][0]["pod_minutes"].as_f64().unwrap() / 60.0
    };
    assert_eq!(["", " --hpa-target 20", " --min-replicas 25"].map(pods), [20.0, 40.0, 25.0]);
}

#[test]
fn bad_usage_names_its_cause_and_loses_nothing() {
    let trace = table("requests", [600; 10]);
    let folder = folder_with(&trace);
    fs::write(folder.path().join("old.html"), "kept").unwrap();
    for (flags, phrase) in [
        ("absent.csv --report old.html", "absent.csv"),
        ("web.csv --report web.csv", "web.csv"),
        ("web.csv --timeline no/such/t.csv", "no/such"),
        ("web.csv --pod-capacity 0", "capacity must be"),
        ("web.csv --startup 2h", "start-up time"),
        ("web.csv --min-replicas 5 --max-replicas 2", "maximum of replicas"),
        ("web.csv --shortfall-cost NaN", "shortfall cost"),
        ("web.csv --models oracle --report old.html", "the models are"),
        ("web.csv --time-zone Mars/Olympus", "Mars/Olympus"),
        ("web.csv --event tomorrow", "START,LENGTH,MULTIPLE"),
        ("web.csv --hpa web.csv", "--hpa web.csv"),
    ] {
        let message = exits(2, &folder, &format!("backtest {flags}"));
        assert!(message.contains(phrase), "{flags}: {message}");
    }
    assert_eq!(fs::read_to_string(folder.path().join("web.csv")).unwrap(), trace);
    assert_eq!(fs::read_to_string(folder.path().join("old.html")).unwrap(), "kept");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 2);
}

#[test]
fn many_services_get_a_summary_in_which_names_stay_text() {
    let folder = folder_with(&table("<b>web</b>,api\u{1b}[31m", ["600,6000"; 30]));
    let text = exits(0, &folder, "backtest web.csv --report r.html");
    assert!(text.contains("2 services") && text.contains("<b>web</b>"), "{text}");
    assert!(!text.contains('\u{1b}'));
    assert!(!fs::read_to_string(folder.path().join("r.html")).unwrap().contains("<b>web"));
    assert!(exits(2, &folder, "backtest web.csv --timeline t.csv").contains("--service"));
}

#[test]
fn real_traffic_with_days_missing_needs_no_flags_and_costs_less_than_the_stock_hpa() {
    let Some(data) = foresail_prerequisites::data() else { return };
    for (trace, gaps) in [("nasa-full", true), ("nasa-10s", false)] {
        let summary = result(&data.join("traces"), &format!("backtest {trace}.csv --models cheap"));
        assert_eq!(summary["input"]["longest_gap_seconds"].as_i64() > Some(86_400), gaps);
        assert_eq!(summary["policies"][3]["name"], "foresail");
        assert!(summary["policies"][3]["relative_cost"].as_f64().unwrap() < 1.0, "{trace}");
    }
}
