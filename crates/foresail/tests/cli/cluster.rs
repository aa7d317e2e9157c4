//! What the cluster's commands say before they reach a cluster. `tests/cluster` has the rest.

use assert_cmd::Command;

fn refusal(args: &[&str]) -> String {
    let mut command = Command::new(env!("CARGO_BIN_EXE_foresail"));
    command.env("KUBECONFIG", "/no/such/file").env_remove("KUBERNETES_SERVICE_HOST");
    let output = command.args(args).assert().code(2).stdout("").get_output().clone();
    String::from_utf8(output.stderr).unwrap()
}

#[test]
fn bad_usage_is_named() {
    for (args, cause) in [
        (&["status"][..], "no cluster"),
        (&["pause"], "--all"),
        (&["pause", "web", "--all"], "cannot be used with"),
        (&["explain", "Web!"], "lower-case"),
        (&["explain", "web", "--at", "teatime"], "give a time"),
        (&["operator", "--selector", "a in (b)"], "a=b"),
        (&["operator", "--record", "/no/such/folder"], "not a folder"),
        (&["operator", "--prometheus", "http://127.0.0.1:1", "--label", "a-b=c"], "label name"),
    ] {
        let said = refusal(args);
        assert!(said.contains(cause), "{args:?}: {said}");
    }
}

#[test]
fn a_file_that_is_no_recording_is_refused() {
    let file = tempfile::NamedTempFile::new().unwrap();
    for (text, cause) in [("", "no decisions"), ("\n{", "line 2"), ("{\"trained\":1}", "start")] {
        std::fs::write(&file, text).unwrap();
        let said = refusal(&["replay", file.path().to_str().unwrap()]);
        assert!(said.contains(cause), "{text}: {said}");
    }
}
