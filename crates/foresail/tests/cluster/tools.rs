//! kubectl, helm and foresail, and waiting for a cluster to catch up.

use std::io::Write;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;

/// Many times what any step takes, since the machine may be busy.
const PATIENCE: Duration = Duration::from_secs(240);

/// Ends the process when a test fails.
pub struct Running(pub Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

/// Its stdout, or its stderr if it failed.
pub fn try_run(program: &str, args: &[&str], input: &str) -> Result<String, String> {
    let mut command = Command::new(program);
    command.args(args).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap_or_else(|cause| panic!("{program}: {cause}"));
    // A program that fails at once does not read it.
    let _ = child.stdin.take().unwrap().write_all(input.as_bytes());
    let output = child.wait_with_output().unwrap();
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    if output.status.success() { Ok(text(&output.stdout)) } else { Err(text(&output.stderr)) }
}

pub fn words(line: &str) -> Vec<&str> {
    line.split_whitespace().collect()
}

pub fn run(program: &str, line: &str) -> String {
    try_run(program, &words(line), "").unwrap_or_else(|cause| panic!("{program} {line}: {cause}"))
}

pub fn foresail(line: &str) -> String {
    run(env!("CARGO_BIN_EXE_foresail"), line)
}

/// Tries until it works, and fails with the last reason if it never does.
pub fn eventually<T>(what: &str, mut attempt: impl FnMut() -> Result<T, String>) -> T {
    let start = Instant::now();
    loop {
        match attempt() {
            Ok(value) => return value,
            Err(cause) if start.elapsed() > PATIENCE => {
                let show =
                    |line| try_run("kubectl", &words(line), "").unwrap_or_else(|cause| cause);
                let state = show("get predictivescalers,hpa,pods -A");
                let log =
                    show("logs -n foresail-test -l app.kubernetes.io/component=operator --tail 60");
                panic!("waited in vain for {what}: {cause}\n{state}\n{log}");
            }
            Err(_) => std::thread::sleep(Duration::from_secs(2)),
        }
    }
}

#[derive(Clone, Copy)]
pub struct Namespace(pub &'static str);

impl Namespace {
    /// Whatever an earlier run left under this name is deleted.
    pub fn fresh(name: &'static str) -> Self {
        run("kubectl", &format!("delete namespace {name} --ignore-not-found"));
        run("kubectl", &format!("create namespace {name}"));
        Self(name)
    }

    pub fn try_kubectl(self, line: &str, input: &str) -> Result<String, String> {
        try_run("kubectl", &[&["-n", self.0], &words(line)[..]].concat(), input)
    }

    pub fn kubectl(self, line: &str) -> String {
        eventually(line, || self.try_kubectl(line, ""))
    }

    pub fn apply(self, manifests: &str) {
        eventually("manifests to apply", || self.try_kubectl("apply -f -", manifests));
    }

    pub fn patch(self, object: &str, patch: &Value) {
        let args = ["-n", self.0, "patch", object, "--type=merge", "-p", &patch.to_string()];
        eventually(object, || try_run("kubectl", &args, ""));
    }

    pub fn get(self, object: &str) -> Value {
        self.wait(object, "existence", |_| true)
    }

    pub fn wait(self, object: &str, what: &str, holds: impl Fn(&Value) -> bool) -> Value {
        eventually(&format!("{what} of {object} in {}", self.0), || {
            let text = self.try_kubectl(&format!("get {object} -o json"), "")?;
            Some(serde_json::from_str(&text).unwrap()).filter(&holds).ok_or(text)
        })
    }

    /// Until the scaler's condition has this reason.
    pub fn wait_for_reason(self, scaler: &str, reason: &str) -> Value {
        self.wait(&format!("predictivescaler/{scaler}"), reason, |scaler| {
            scaler["status"]["conditions"]
                .as_array()
                .into_iter()
                .flatten()
                .any(|c| c["reason"] == reason)
        })
    }

    pub fn wait_for_pods(self, deployment: &str, least: u64) {
        self.wait(&format!("deployment/{deployment}"), "ready pods", |deployment| {
            deployment["status"]["readyReplicas"].as_u64() >= Some(least)
        });
    }
}
