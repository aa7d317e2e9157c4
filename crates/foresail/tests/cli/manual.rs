//! Completions, man pages, and the program as a plugin of kubectl.

use assert_cmd::Command;

const PROGRAM: &str = env!("CARGO_BIN_EXE_foresail");

fn printed(command: &mut Command) -> String {
    String::from_utf8(command.assert().success().get_output().stdout.clone()).unwrap()
}

#[test]
fn bash_completes_a_flag() {
    let ask = "source \"$0\"; COMP_WORDS=(foresail backtest --pod-c); \
               COMP_CWORD=2; _foresail foresail --pod-c backtest; echo \"${COMPREPLY[@]}\"";
    let script = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&script, printed(Command::new(PROGRAM).args(["completions", "bash"]))).unwrap();
    let offered = printed(Command::new("bash").args(["-c", ask]).arg(script.path()));
    assert!(offered.contains("--pod-capacity") && !offered.contains("--risk"), "{offered}");
}

#[test]
fn every_command_has_a_man_page() {
    let folder = tempfile::tempdir().unwrap();
    printed(Command::new(PROGRAM).arg("man").arg(folder.path()));
    let page = |name: &str| std::fs::read_to_string(folder.path().join(name)).unwrap();
    assert!(page("foresail.1").contains("foresail\\-backtest(1)"));
    assert!(page("foresail-backtest.1").contains("pod\\-capacity"));
    assert!(page("foresail-trace-fit.1").contains("foresail trace fit"));
    Command::new(PROGRAM).arg("man").arg(folder.path().join("missing")).assert().code(2);
}

#[cfg(unix)]
#[test]
fn as_a_plugin_its_usage_is_what_the_user_types() {
    let folder = tempfile::tempdir().unwrap();
    let plugin = folder.path().join("kubectl-foresail");
    std::os::unix::fs::symlink(PROGRAM, &plugin).unwrap();
    let help = printed(Command::new(plugin).args(["status", "--help"]));
    assert!(help.contains("Usage: kubectl foresail status"), "{help}");
}
