//! What `foresail scan` does with no cluster: refusing flags, merging and writing files.
//! `tests/cluster` has the rest.

use std::fs;

use assert_cmd::Command;
use serde_json::{Value, json};
use tempfile::TempDir;

fn shard(shard: &str, name: &str, saved: f64) -> Value {
    let prices = json!({"core_hour": 0.032, "gib_hour": 0.004, "currency": "$"});
    json!({
        "prometheus": "http://localhost:9090",
        "end": "2025-03-17T00:00:00Z",
        "settings": {
            "history_seconds": 86_400, "prices": prices, "shortfall_cost": 100, "models": "cheap",
            "time_zone": "UTC", "holidays": [],
        },
        "shards": [shard],
        "warnings": [],
        "workloads": [{
            "namespace": "shop", "name": name, "kind": "Deployment", "hpa": name, "advice": "use-foresail",
            "reason": "=1+1", "money_saved": saved, "notes": [], "manifests": {"scaler.yaml": name},
        }],
    })
}

/// The exit code, stdout and stderr.
fn scan(folder: &TempDir, flags: &str, stdin: &str) -> (Option<i32>, String, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_foresail"));
    command.env_clear().env("KUBECONFIG", "/no/such/file").current_dir(folder);
    let output = command.arg("scan").args(flags.split(' ')).write_stdin(stdin).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    (output.status.code(), text(output.stdout), text(output.stderr))
}

#[test]
fn a_job_s_logs_merge_into_one_ranking_with_its_files() {
    let (folder, small) = (tempfile::tempdir().unwrap(), shard("0/2", "small", 5.0));
    let logs =
        format!("error: a first attempt\n{small:#}\n{small}{}\n", shard("1/2", "large", 1200.0));
    let (code, text, said) = scan(&folder, "--merge - --csv a.csv --manifests out", &logs);
    assert_eq!(code, Some(0), "{said}");
    assert!(
        text.find("shop/large") < text.find("shop/small") && text.contains("$1,205 a month"),
        "{text}"
    );
    let read = |path| fs::read_to_string(folder.path().join(path)).unwrap();
    let csv = read("a.csv");
    let row = csv.lines().nth(1).unwrap();
    assert!(
        row.starts_with("shop,Deployment,large,use-foresail,,1200,") && row.ends_with(",'=1+1"),
        "{csv}"
    );
    assert_eq!(read("out/shop/small/scaler.yaml"), "small");
    for rule in [
        "out/argocd-application.patch",
        "out/flux-kustomization.patch",
        "out/flux-helmrelease.patch",
    ] {
        let patch: Value = serde_saphyr::from_str(&read(rule)).unwrap();
        assert!(patch["spec"].to_string().contains("\"/spec/minReplicas\""), "{patch}");
    }
    let (code, _, said) = scan(&folder, "--merge - --manifests out", &logs);
    assert!(code == Some(2) && said.contains("not empty"), "{said}");
}

#[test]
fn a_merge_that_lacks_a_shard_shows_the_rest_and_fails() {
    let (code, text, said) =
        scan(&tempfile::tempdir().unwrap(), "--merge -", &shard("1/3", "web", 5.0).to_string());
    assert!(code == Some(1) && text.contains("shop/web") && said.contains("0/3, 2/3"), "{said}");
}

#[test]
fn a_merge_of_two_clusters_warns_that_names_may_clash() {
    let (one, mut other) = (shard("0/1", "web", 5.0), shard("0/1", "web", 7.0));
    other["prometheus"] = "http://elsewhere".into();
    let (_, _, said) = scan(&tempfile::tempdir().unwrap(), "--merge -", &format!("{one}{other}"));
    assert!(said.contains("elsewhere") && said.contains("only the last is kept"), "{said}");
}

#[test]
fn bad_input_is_named() {
    let whole = shard("0/2", "web", 5.0).to_string();
    for (flags, stdin, cause) in [
        ("--json", "", "no cluster"),
        ("--shard 5/4", "", "I/N"),
        ("--history 1m", "", "between 1h and 90d"),
        ("--cpu-price €0.03", "", "one currency"),
        ("--models ar,oracle", "", "oracle"),
        ("--cpu-price 0", "", "--cpu-price must be"),
        ("--report no/such/page.html", "", "folder does not exist"),
        ("--merge - --risk conservative", "", "cannot be used with"),
        ("--merge -", "a table", "holds no scan"),
        ("--merge -", r#"{"version": 2}"#, "of version 2"),
        ("--merge -", &whole[..99], "not the whole JSON"),
        ("--merge -", &format!("{whole}{}", shard("1/3", "api", 5.0)), "differ"),
        ("--merge -", &shard("0/1", "../web", 5.0).to_string(), "not a name"),
    ] {
        let (code, text, said) = scan(&tempfile::tempdir().unwrap(), flags, stdin);
        assert!(code == Some(2) && text.is_empty() && said.contains(cause), "{flags}: {said}");
    }
}
