//! `foresail profile`, but for `--deployment`, which is among the cluster tests.

use std::fmt::Write as _;
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::process::{Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::server::{END, Prometheus, SCRAPE_OFFSET, counter, locked_web_config};
use crate::trace::{exits, result};

const MIB: f64 = 1_048_576.0;

fn foresail(flags: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_foresail"));
    command.arg("profile").args(flags.split(' '));
    command
}

/// Answers every request with 200.
fn web_server() -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            BufReader::new(&stream).lines().map_while(Result::ok).find(String::is_empty);
            let _ = stream.write_all(b"HTTP/1.0 200 OK\r\n\r\n");
        }
    });
    url
}

/// Fortio's results at each rate, from pods that serve `capacity` together.
fn fortio(folder: &TempDir, name: &str, capacity: f64) {
    let run = |share: f64| {
        let latency = [json!({"Percentile": 99, "Value": if share > 1.0 { 2.0 } else { 0.02 }})];
        json!({
            "RequestedQPS": (share * capacity).to_string(),
            "ActualQPS": share.min(1.0) * capacity,
            "DurationHistogram": {"Count": 1000, "Percentiles": latency},
        })
    };
    fs::write(folder.path().join(name), json!([0.5, 1.0, 1.2].map(run)).to_string()).unwrap();
}

#[track_caller]
fn assert_near(value: &Value, expected: f64, share: f64) {
    assert!((value.as_f64().unwrap() / expected - 1.0).abs() <= share, "{value} for {expected}");
}

#[test]
fn imports_add_up_to_a_curve_that_the_backtest_plans_with() {
    let folder = TempDir::new().unwrap();
    for (pods, earlier) in [(1, ""), (2, " web.yaml"), (3, " web.yaml")] {
        fortio(&folder, "run.json", 125.0 * f64::from(pods) + 209.0);
        let flags =
            format!("--import run.json --latency 100ms --pods {pods} --name web -o web.yaml");
        exits(0, &folder, &format!("profile{earlier} {flags}"));
    }
    let shown = result(&folder, "profile web.yaml --report web.html");
    assert_eq!(
        (&shown["capacity_rps"], &shown["curves"][0]["formula"]),
        (&json!(334.0), &json!("125c + 209"))
    );
    assert!(fs::read_to_string(folder.path().join("web.html")).unwrap().contains("125c + 209"));

    let rows: String =
        (0..120).map(|minute| format!("{},600\n", 1_704_067_200 + 60 * minute)).collect();
    fs::write(folder.path().join("web.csv"), format!("timestamp,rps\n{rows}")).unwrap();
    let pod_minutes = |capacity: &str| {
        result(&folder, &format!("backtest web.csv --models cheap {capacity}"))["policies"][0]["pod_minutes"].take()
    };
    assert_eq!(pod_minutes("--profile web.yaml"), pod_minutes("--capacity-curve 209,125"));
    assert_ne!(pod_minutes("--profile web.yaml"), pod_minutes("--pod-capacity 334"));
    assert!(
        exits(2, &folder, "backtest web.csv --unit cores --profile web.yaml").contains("in cores")
    );
}

#[test]
fn bad_input_is_named_and_a_failure_leaves_the_saved_profile() {
    let folder = TempDir::new().unwrap();
    fortio(&folder, "run.json", 100.0);
    exits(0, &folder, "profile --import run.json -o web.yaml");
    let saved = fs::read_to_string(folder.path().join("web.yaml")).unwrap();
    assert!(
        exits(1, &folder, "profile --import run.json --latency 1ms -o web.yaml")
            .contains("no rate")
    );
    assert_eq!(fs::read_to_string(folder.path().join("web.yaml")).unwrap(), saved);
    for (from, to, phrase) in [
        ("v1alpha1", "v2", "apiVersion"),
        ("WorkloadProfile", "Pod", "no WorkloadProfile"),
        ("capacity: 100", "capacity: -100", "negative"),
        ("ending:", "endin:", "endin"),
        ("pods: 1", "pods: 0", "count of pods"),
    ] {
        fs::write(folder.path().join("bad.yaml"), saved.replace(from, to)).unwrap();
        assert!(exits(2, &folder, "backtest --profile bad.yaml").contains(phrase), "{to}");
    }
    for (flags, phrase) in [
        ("--import run.json -o run.json", "already uses"),
        ("--import run.json --latency 100", "unit"),
        ("--url localhost:1/?key=hunter2", "must be a URL"),
        ("--url http://127.0.0.1:1/ -H hunter2", "NAME:VALUE"),
        ("--url http://127.0.0.1:1/ --import run.json", "cannot be used with"),
        ("--json", "required"),
    ] {
        let message = exits(2, &folder, &format!("profile {flags}"));
        assert!(message.contains(phrase) && !message.contains("hunter2"), "{message}");
    }
}

#[test]
fn a_sweep_ignores_proxy_variables_and_says_when_it_never_met_the_limit() {
    let proxy = TcpListener::bind("127.0.0.1:0").unwrap();
    let through = format!("http://{}", proxy.local_addr().unwrap());
    let flags = "--latency 10s --warm-up 0s --step 1s --start-rate 20 --max-rate 20 --json";
    let mut command = foresail(&format!("--url {}?key=hunter2 {flags}", web_server()));
    let output = command
        .env_clear()
        .env("HTTP_PROXY", &through)
        .env("ALL_PROXY", &through)
        .output()
        .unwrap();
    let said = String::from_utf8([output.stdout.clone(), output.stderr].concat()).unwrap();
    assert!(
        output.status.success() && said.contains("may be higher") && !said.contains("hunter2"),
        "{said}"
    );
    assert_near(
        &serde_json::from_slice::<Value>(&output.stdout).unwrap()["capacity_rps"],
        20.0,
        0.02,
    );
    proxy.set_nonblocking(true).unwrap();
    assert!(proxy.accept().is_err());
}

#[test]
fn ctrl_c_ends_a_sweep_with_what_it_has_found() {
    let mut command =
        foresail(&format!("--url {} --latency 10s --warm-up 0s --step 2s", web_server()));
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stderr.take().unwrap()).lines().map_while(Result::ok);
    lines.find(|line| line.contains("within the bound")).unwrap();
    Command::new("kill").args(["-INT", &child.id().to_string()]).status().unwrap();
    assert_eq!(lines.last().unwrap(), "error: interrupted");
    let output = child.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stdout).contains("One pod serves at least"));
}

#[test]
fn tls_is_checked_against_the_given_authority_by_either_protocol() {
    let Some(keys) = locked_web_config() else { return };
    let config = keys.path().join("open.yml");
    fs::write(&config, "tls_server_config: {cert_file: server.pem, key_file: server.key}").unwrap();
    let flag = format!("--web.config.file={}", config.display());
    let Some(server) = Prometheus::start(&counter("some_total", 600, 30, |_| 1.0), &[&flag]) else {
        return;
    };
    let sweep = "--latency 10s --warm-up 0s --step 1s --start-rate 20 --max-rate 20";
    let sweep = format!("profile --url https://{}/-/healthy {sweep}", server.address);
    assert!(exits(1, &keys, &format!("{sweep} --ca-file client.pem")).contains("--ca-file"));
    for flags in ["--ca-file ca.pem", "--ca-file ca.pem --http2", "--insecure"] {
        assert_near(&result(&keys, &format!("{sweep} {flags}"))["capacity_rps"], 20.0, 0.02);
    }
}

/// Three hours of a pod that idles at 50m, takes 5 ms and 8 MiB for each request a second, and slows
/// down past 70. Each pod burns five times the CPU for two minutes, and is replaced after six, so
/// most moments have one that is warming up.
fn churning_service() -> String {
    const SPAN: i64 = 3 * 3600;
    let each = |time: i64| 50.0 + 30.0 * ((time - END) as f64 / 1000.0).sin();
    let (mut cpu, mut memory, mut limits) = (String::new(), String::new(), String::new());
    for (number, born) in (END - SPAN - 360..END).step_by(120).enumerate() {
        let labels = format!(r#"namespace="shop",pod="web-{number}",container="app""#);
        let (mut used, life) = (0.0, (born + SCRAPE_OFFSET..born + 360).step_by(15));
        for time in life.filter(|time| *time < END) {
            used += 15.0 * (0.05 + 0.005 * each(time)) * if time - born < 120 { 5.0 } else { 1.0 };
            let bytes = (100.0 + 8.0 * each(time)) * MIB;
            writeln!(cpu, "container_cpu_usage_seconds_total{{{labels}}} {used} {time}").unwrap();
            writeln!(memory, "container_memory_working_set_bytes{{{labels}}} {bytes} {time}")
                .unwrap();
            writeln!(limits, "container_spec_cpu_shares{{{labels}}} 1024 {time}").unwrap();
        }
    }
    let series = |name: &str, more: &str, rate: &dyn Fn(i64) -> f64| {
        counter(&format!(r#"{name}{{app="web"{more}}}"#), SPAN, 15, |time| 3.0 * rate(time))
    };
    let bucket = "http_request_duration_seconds_bucket";
    [
        cpu,
        memory,
        limits,
        series("http_requests_total", "", &each),
        series(bucket, r#",le="0.05""#, &|time| if each(time) > 70.0 { 0.0 } else { each(time) }),
        series(bucket, r#",le="1""#, &each),
        series(bucket, r#",le="+Inf""#, &each),
    ]
    .concat()
}

#[test]
fn history_gives_cpu_memory_and_the_knee_without_warm_up() {
    let Some(server) = Prometheus::start(&churning_service(), &[]) else { return };
    let source = format!("profile --prometheus {} --end 2025-03-17 -n shop", server.url());
    let query = r#"--query sum(rate(http_requests_total{app="web"}[1m]))"#;
    let profile = |flags: &str| result(".", &format!("{source} {query} --workload web{flags}"));

    let by_cpu = profile("");
    assert_near(&by_cpu["capacity_rps"], 190.0, 0.04);
    assert_near(&by_cpu["beyond_observed"], 190.0 / 80.0, 0.05);
    assert!(by_cpu["warnings"].to_string().contains("no pod was seen above"));
    for (flags, limit, rate) in
        [(" --memory 1000Mi", "Memory", 100.0), (" --latency 500ms", "Latency", 70.0)]
    {
        let limited = profile(flags);
        assert_eq!(limited["limited_by"], limit);
        assert_near(&limited["capacity_rps"], rate, 0.04);
    }
    assert!(exits(2, ".", &format!("{source} --workload web")).contains("--query"));
    assert!(
        exits(2, ".", &format!("{source} {query} --workload api")).contains("name and namespace")
    );
}

#[test]
fn a_backtest_keeps_memory_within_its_threshold_where_an_hpa_on_cpu_does_not() {
    let folder = TempDir::new().unwrap();
    let rows: String =
        (0..240).map(|minute| format!("{},1000\n", 1_704_067_200 + 60 * minute)).collect();
    fs::write(folder.path().join("web.csv"), format!("timestamp,rps\n{rows}")).unwrap();
    // CPU is full at 100 requests a second, and memory at 50 or never.
    let policies = |mebibytes_each: f64| {
        let usage = json!({
            "pod": {"cpuCores": 1, "memoryLimitBytes": 1000.0 * MIB},
            "cpu": {"idle": 0, "perLoad": 0.01},
            "memory": {"idle": 100.0 * MIB, "perLoad": mebibytes_each * MIB},
            "highestLoad": 60,
        });
        let profile = json!({"apiVersion": "foresail.dev/v1alpha1", "kind": "WorkloadProfile", "spec": {"usage": usage}});
        fs::write(folder.path().join("web.json"), profile.to_string()).unwrap();
        let all = result(&folder, "backtest web.csv --models cheap --profile web.json");
        ["hpa", "foresail"].map(|name| {
            let own = all["policies"].as_array().unwrap().iter().find(|own| own["name"] == name);
            ["pod_minutes", "unserved"].map(|figure| own.unwrap()[figure].as_f64().unwrap())
        })
    };
    let ([hpa, foresail], [hungry_hpa, hungry_foresail]) = (policies(0.0), policies(16.0));
    let fifteen_pods = hpa[0];
    assert_eq!((hpa[1], foresail[1]), (0.0, 0.0));
    assert!(foresail[0] <= fifteen_pods && hungry_foresail[0] >= fifteen_pods * 20.0 / 15.0);
    assert!(hungry_hpa[0] == fifteen_pods && hungry_hpa[1] > 0.0, "{hungry_hpa:?}");
    assert!(hungry_foresail[1] < 0.02 * hungry_hpa[1], "{hungry_foresail:?}");
}
