//! `foresail scan`, on a real Prometheus that is filled from public traces.

mod shop;

use std::collections::BTreeMap;
use std::sync::OnceLock;

use serde_json::{Value, json};

use self::shop::{MEBIBYTE, SHOP, Shop};
use crate::setup::{CHART, image};
use crate::tools::*;

fn shop() -> Option<&'static Shop> {
    static OPEN: OnceLock<Shop> = OnceLock::new();
    // Prometheus' pod mounts a folder of this machine, as only the lab's can.
    foresail_prerequisites::lab()?;
    let fleet = foresail_prerequisites::data()?.join("fleet");
    Some(OPEN.get_or_init(|| Shop::open(&fleet, &image("FORESAIL_TEST_PROMETHEUS_IMAGE"))))
}

/// The shop's findings, by name.
fn findings(json: &str) -> BTreeMap<String, Value> {
    let scan: Value = serde_json::from_str(json).unwrap();
    let ours = scan["workloads"].as_array().unwrap().iter().filter(|it| it["namespace"] == SHOP.0);
    ours.map(|it| (it["name"].as_str().unwrap().to_owned(), it.clone())).collect()
}

#[test]
fn an_address_is_all_that_a_scan_needs() {
    let Some(shop) = shop() else { return };
    let text = foresail(&format!("scan --prometheus {}", shop.url));
    for (name, advice) in [
        ("timid", "retune the HPA"),
        ("young", "too little data"),
        ("worker", "not judged"),
        ("gone", "failed"),
    ] {
        let row = text.lines().find(|line| line.starts_with(&format!("  {}/{name} ", SHOP.0)));
        assert!(row.is_some_and(|row| row.contains(advice)), "{name} in\n{text}");
    }
    assert!(text.contains("only the cheap ones") && text.contains("Cap too low"), "{text}");
}

#[test]
fn it_finds_prometheus_and_each_workload_s_own_past_and_its_manifests_apply() {
    let Some(shop) = shop() else { return };
    let folder = tempfile::tempdir().unwrap();
    let json =
        foresail(&format!("scan -n {} --json --manifests {}", SHOP.0, folder.path().display()));
    assert!(json.contains("test-scan/prometheus-server:80 (through the API server)"), "{json}");
    let found = findings(&json);
    for name in ["web", "web-api", "meshed", "one-container", "cache", "timid", "owned"] {
        let containers = if name == "meshed" { &["app", "proxy"][..] } else { &["app"] };
        let given: f64 =
            containers.iter().map(|it| shop.cpu_seconds[&format!("{name}/{it}")]).sum();
        let read = found[name]["scaling"]["cpu_seconds"].as_f64().unwrap_or_default();
        assert!((read / given - 1.0).abs() < 0.01, "{given} were given: {:#}", found[name]);
    }
    let startup = found["web-api"]["scaling"]["startup_seconds"].as_i64().unwrap();
    assert!(startup >= 30 && !found["web-api"]["notes"].to_string().contains("assumed"));
    let has_scaler = |it: &&Value| it["notes"].to_string().contains("PredictiveScaler already");
    assert_eq!(Vec::from_iter(found.values().filter(has_scaler)), [&found["young"]]);
    for name in ["web", "worker"] {
        let memory = &found[name]["requests"]["containers"][0]["memory"];
        assert_eq!(
            memory["advised"],
            json!({"request": 1300.0 * MEBIBYTE, "limit": 1300.0 * MEBIBYTE})
        );
    }

    let applied =
        SHOP.kubectl(&format!("apply --dry-run=server -R -f {}", folder.path().display()));
    assert!(applied.contains("timid configured"), "{applied}");
    for (name, finding) in &found {
        for file in
            finding["manifests"].as_object().unwrap().keys().filter(|it| it.ends_with(".patch"))
        {
            let path = folder.path().join(SHOP.0).join(name).join(file).display().to_string();
            let said =
                SHOP.kubectl(&format!("patch --dry-run=server -f {path} --patch-file {path}"));
            assert!(said.trim_end().ends_with("patched"), "{path}: {said}");
        }
    }
}

#[test]
fn a_mistyped_workload_is_named_and_the_others_are_scanned() {
    let Some(_) = shop() else { return };
    let json = foresail(&format!("scan -n {} --workload young,wbe --json", SHOP.0));
    assert!(json.contains("for the workload wbe") && findings(&json).len() == 1, "{json}");
}

#[test]
fn the_chart_s_shards_merge_into_what_one_scan_finds() {
    let Some(shop) = shop() else { return };
    let image = std::env::var("FORESAIL_TEST_IMAGE").unwrap();
    let (repository, tag) = image.rsplit_once(':').unwrap();
    let values = format!(
        "image.repository={repository},image.tag={tag},namespaced=true,scan.enabled=true,scan.shards=3,\
         scan.resources.requests.cpu=50m,scan.args[0]=--end={}",
        shop.end
    );
    let only = "--show-only templates/scan.yaml";
    SHOP.apply(&run(
        "helm",
        &format!("template foresail {CHART} -n {} {only} --set {values}", SHOP.0),
    ));
    let whole = foresail(&format!(
        "scan -n {} --json --prometheus {} --end {}",
        SHOP.0, shop.url, shop.end
    ));
    SHOP.wait("job/foresail-scan-1", "three shards", |job| job["status"]["succeeded"] == 3);

    let logs = SHOP.kubectl("logs -l app.kubernetes.io/component=scan --tail=-1");
    let merged = try_run(env!("CARGO_BIN_EXE_foresail"), &words("scan --json --merge -"), &logs);
    assert_eq!(findings(&merged.unwrap()), findings(&whole));
    let account = format!("--as system:serviceaccount:{}:foresail-scan", SHOP.0);
    for deed in ["patch hpa", "get secrets", "create services --subresource proxy"] {
        assert!(SHOP.try_kubectl(&format!("auth can-i {deed} {account}"), "").is_err(), "{deed}");
    }
}
