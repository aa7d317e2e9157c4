//! What a test needs beyond Rust. Each function says so when it is missing, and its caller then
//! skips the test.

use std::env;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::Command;

/// The folder of public traces and exports.
pub fn data() -> Option<PathBuf> {
    let folder = env::var_os("FORESAIL_DATA").map(PathBuf::from);
    if folder.is_none() {
        skip_unless_required("FORESAIL_DATA to name the folder of public traces");
    }
    folder
}

pub fn installed(program: &str) -> bool {
    let is_installed = Command::new(program).arg("--help").output().is_ok();
    if !is_installed {
        skip_unless_required(&format!("{program} (apt install prometheus openssl)"));
    }
    is_installed
}

/// Whether there is a cluster that may be thrown away.
pub fn cluster() -> bool {
    let is_named = env::var_os("FORESAIL_TEST_IMAGE").is_some();
    if !is_named {
        skip("a cluster and FORESAIL_TEST_IMAGE; dev/cluster-tests runs it in the lab");
    }
    is_named
}

/// The lab's script, for a test that no other cluster will do for.
pub fn lab() -> Option<String> {
    let script = env::var("FORESAIL_TEST_LAB").ok();
    if script.is_none() {
        skip("the lab; dev/cluster-tests runs it there");
    }
    script
}

fn skip_unless_required(needs: &str) {
    let is_required = env::var("FORESAIL_REQUIRE_ALL").is_ok_and(|value| value == "1");
    assert!(!is_required, "FORESAIL_REQUIRE_ALL is set, and this test needs {needs}");
    skip(needs);
}

fn skip(needs: &str) {
    // Written directly, since the test harness swallows `eprintln!`.
    let _ = io::stderr().write_all(format!("skipped: this test needs {needs}\n").as_bytes());
}
