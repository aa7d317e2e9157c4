//! `foresail backtest --prometheus`, against a real server.

use std::net::TcpListener;
use std::process::Command;

use foresail_series::{DAY, HOUR};
use serde_json::Value;

use crate::server::{END, Prometheus, counter, locked_web_config, traffic};

const QUERY: &str = "sum(rate(http_requests_total[2m]))";

/// `flags` is split at spaces.
fn backtest(url: &str, flags: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_foresail"));
    command.env_clear().args(["backtest", "--json", "--models", "cheap", "--prometheus", url]);
    command.args(flags.split_whitespace());
    command
}

#[track_caller]
fn result(command: &mut Command) -> Value {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

#[track_caller]
fn assert_fails(command: &mut Command, code: i32, phrase: &str) {
    let output = command.output().unwrap();
    let message = String::from_utf8_lossy(&output.stderr);
    assert_eq!((output.status.code(), output.stdout.len()), (Some(code), 0), "{message}");
    assert!(message.contains(phrase) && !message.contains("hunter2"), "{message}");
}

#[test]
fn two_weeks_are_replayed_with_every_request() {
    let metrics = counter("http_requests_total", 14 * DAY + HOUR, 30, traffic);
    let Some(server) = Prometheus::start(&metrics, &[]) else { return };
    let flags = format!("--query {QUERY} --end 2025-03-17 --pod-capacity 100");
    let result = result(&mut backtest(&server.url(), &flags));

    let input = &result["input"];
    let shape = ["points", "missing", "step_seconds"].map(|key| input[key].as_u64().unwrap());
    assert_eq!(shape, [20_161, 0, 60]);
    let made: f64 = (END - 14 * DAY..END).step_by(30).map(|time| 30.0 * traffic(time)).sum();
    assert!((input["requests"].as_f64().unwrap() / made - 1.0).abs() < 1e-3);
    assert!(result["understood"]["smoothing"].as_str().unwrap().contains("2 min"));
    assert!(result["policies"][0]["pod_minutes"].as_f64().unwrap() > 20_161.0 * 6.0);
}

#[test]
fn a_preset_is_read_in_its_unit_and_a_wrong_query_is_bad_input() {
    let usage = ["web-0", "web-1"].map(|pod| {
        let labels = format!(r#"namespace="shop",pod="{pod}",container="app",cluster="eu""#);
        counter(&format!("container_cpu_usage_seconds_total{{{labels}}}"), 3 * HOUR, 30, |_| 1.5)
    });
    let Some(server) = Prometheus::start(&usage.concat(), &[]) else { return };
    let ask = |flags: &str| backtest(&server.url(), &format!("--end {END} {flags}"));
    let cpu = "--preset cpu --namespace shop --workload web";

    let flags = format!("{cpu} --label cluster=eu --history 2h --query-step 30s --rate-window 3m");
    let chosen = result(&mut ask(&flags));
    assert_eq!(chosen["input"]["points"], 241);
    assert!((chosen["input"]["requests"].as_f64().unwrap() - 241.0 * 30.0 * 3.0).abs() < 0.5);
    assert!(chosen["understood"]["values"].as_str().unwrap().contains("CPU cores"));
    assert!(chosen["understood"]["source"].as_str().unwrap().contains("[3m]"));
    let trimmed = result(&mut ask(cpu));
    assert!(trimmed["understood"]["history"].as_str().unwrap().contains("asked for 14 d"));

    let rates = "sum(rate(container_cpu_usage_seconds_total[2m]))";
    assert_fails(&mut ask("--query container_cpu_usage_seconds_total"), 2, rates);
    assert_fails(&mut ask("--query sum(container_cpu_usage_seconds_total)"), 2, rates);
    assert_fails(&mut ask("--query sum("), 2, "parse error");
    assert_fails(&mut ask(&format!("{cpu} --label cluster=us")), 2, r#"cluster="eu""#);
}

#[test]
fn certificates_and_a_password_come_from_files_or_the_environment() {
    let Some(folder) = locked_web_config() else { return };
    let flag = format!("--web.config.file={}", folder.path().join("web.yml").display());
    let metrics = counter("http_requests_total", HOUR, 30, traffic);
    let Some(server) = Prometheus::start(&metrics, &[&flag]) else { return };
    std::fs::write(folder.path().join("password"), "open sesame\n").unwrap();
    let ask = |flags: &str, password: &str| {
        let flags = format!("--query {QUERY} --end {END} --history 30m --ca-file ca.pem {flags}");
        let mut command = backtest(&format!("https://{}?key=hunter2", server.address), &flags);
        command.current_dir(folder.path()).env("FORESAIL_PROMETHEUS_PASSWORD", password);
        command
    };
    let ada = "--cert-file client.pem --key-file client.key --user ada";

    let by_variable = result(&mut ask(ada, "open sesame"));
    assert_eq!(by_variable["input"]["points"], 31);
    assert!(!by_variable.to_string().contains("hunter2"));
    assert_eq!(result(&mut ask(&format!("{ada} --password-file password"), "")), by_variable);
    assert_fails(&mut ask(ada, "hunter2"), 1, "denied access");
    assert_fails(&mut ask("--user ada", "open sesame"), 1, "--cert-file");
}

#[test]
fn bad_usage_exits_with_2_and_a_broken_server_with_1() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}?key=hunter2", listener.local_addr().unwrap());
    std::thread::spawn(move || listener.incoming().for_each(drop));
    for (flags, phrase) in [
        ("", "--preset"),
        ("--preset istio --workload web", "--namespace"),
        ("--query up --header hunter2", "NAME:VALUE"),
        ("--query up --user ada", "--password-file"),
        ("--query up --sigv4-region eu-west-1", "AWS_ACCESS_KEY_ID"),
        ("--query up --token-file a --user ada", "cannot be used with"),
        ("--query up --token-file absent", "cannot read absent"),
        ("--query up --end yesterday", "epoch seconds"),
        ("--query up --history 3000d", "the limit is"),
        ("--query up --query-step 2h", "between 1 s and 1 h"),
    ] {
        assert_fails(&mut backtest(&url, flags), 2, phrase);
    }
    assert_fails(&mut backtest(&url, "--query up"), 1, "cannot reach http://127.0.0.1:");
}
