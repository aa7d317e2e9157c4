//! `foresail trace fit` and `foresail trace generate`

use std::fs;
use std::path::Path;

use assert_cmd::cargo::cargo_bin_cmd;
use serde_json::Value;
use tempfile::TempDir;

pub const EXAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples");

/// Runs in `folder`, and returns what it printed: the result for code 0, and otherwise the error.
#[track_caller]
pub fn exits(code: i32, folder: &(impl AsRef<Path> + ?Sized), arguments: &str) -> String {
    let done = cargo_bin_cmd!("foresail")
        .current_dir(folder)
        .args(arguments.split(' '))
        .assert()
        .code(code);
    let output = done.get_output();
    String::from_utf8_lossy(if code == 0 { &output.stdout } else { &output.stderr }).into_owned()
}

#[track_caller]
pub fn result(folder: &(impl AsRef<Path> + ?Sized), arguments: &str) -> Value {
    serde_json::from_str(&exits(0, folder, &format!("{arguments} --json"))).unwrap()
}

pub fn folder_with_model() -> TempDir {
    let folder = TempDir::new().unwrap();
    fs::copy(Path::new(EXAMPLES).join("bursts.json"), folder.path().join("bursts.json")).unwrap();
    folder
}

#[test]
fn generated_traffic_is_fitted_back_and_the_fit_generates_again() {
    let folder = folder_with_model();
    exits(0, &folder, "trace generate bursts.json --length 7d --volume 10 -o made.csv");
    let fit = result(&folder, "trace fit made.csv -o fitted.json --pod-capacity 100");
    let rates =
        fit["model"]["rates"].as_array().unwrap().iter().map(|rate| rate.as_f64().unwrap().round());
    assert_eq!(rates.collect::<Vec<_>>(), [400.0, 600.0, 1100.0]);
    assert_eq!([0, 1, 2].map(|state| fit["pods"][state]["pods"].as_u64().unwrap()), [6, 9, 16]);
    let again = result(&folder, "trace generate fitted.json --length 1h");
    assert_eq!(again["counts"].as_array().unwrap().len(), 60);
    assert!(exits(0, &folder, "trace fit made.csv --states 2").contains("mean stay"));
}

#[test]
fn the_backtest_reads_every_generated_request() {
    let folder = folder_with_model();
    let generate = "trace generate bursts.json --length 2h --seed 4";
    fs::write(folder.path().join("made.csv"), exits(0, &folder, generate)).unwrap();
    let (made, read) = (result(&folder, generate), result(&folder, "backtest made.csv"));
    assert_eq!(read["input"]["points"], 120);
    assert_eq!(read["input"]["requests"].as_f64().map(f64::round), made["requests"].as_f64());
}

#[test]
fn bad_input_is_refused_with_its_cause() {
    let folder = folder_with_model();
    fs::write(
        folder.path().join("short.csv"),
        "timestamp,requests\n2024-01-01T00:00:00Z,5\n2024-01-01T00:01:00Z,6\n",
    )
    .unwrap();
    for (arguments, cause) in [
        ("trace fit short.csv", "at least 10"),
        ("trace fit short.csv -o short.csv", "already uses"),
        ("trace generate short.csv", "not a usable model"),
        ("trace generate missing.json", "missing.json"),
        ("trace generate bursts.json --length 0s", "from 1 to"),
        ("trace generate bursts.json --length 3000d", "limit"),
        ("trace generate bursts.json --volume 1e30", "volume"),
        ("trace generate bursts.json --start 9999-12-29T00:00:00Z", "year 9999"),
    ] {
        let error = exits(2, &folder, arguments);
        assert!(error.contains(cause), "{arguments}: {error}");
    }
}
