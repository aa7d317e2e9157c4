//! A closed pipe, a full disk and a kill leave no panic and no part of a file.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use crate::trace::{EXAMPLES, folder_with_model};

const FORESAIL: &str = env!("CARGO_BIN_EXE_foresail");
const PRINTING: [&str; 6] = [
    "trace generate bursts.json",
    "backtest --models cheap",
    "backtest --models cheap --json",
    "classify --known classify/known.csv --measured classify/measured.csv",
    "simulate chain.yaml --policy p-hpa",
    "completions bash",
];

fn print_to(stdout: impl Into<Stdio>, line: &str) -> (Option<i32>, String) {
    let mut command = Command::new(FORESAIL);
    let done = command.current_dir(EXAMPLES).args(line.split(' ')).stdout(stdout).output().unwrap();
    (done.status.code(), String::from_utf8_lossy(&done.stderr).into_owned())
}

fn assert_as_it_was(folder: &Path) {
    assert_eq!(fs::read_to_string(folder.join("made.csv")).unwrap(), "old");
    assert_eq!(folder.read_dir().unwrap().count(), 2);
}

#[test]
fn a_closed_pipe_is_no_failure_and_a_full_disk_is_named() {
    for line in PRINTING {
        let (_, closed) = std::io::pipe().unwrap();
        let (code, said) = print_to(closed, line);
        assert_eq!(code, Some(0), "{line}: {said}");
        let (code, said) = print_to(fs::File::create("/dev/full").unwrap(), line);
        assert!(code == Some(1) && said.contains("No space left"), "{line}: {said}");
    }
}

#[test]
fn a_file_that_cannot_be_finished_leaves_the_old_one() {
    let folder = folder_with_model();
    fs::write(folder.path().join("made.csv"), "old").unwrap();
    let script = "trap '' XFSZ; ulimit -f 8; exec \"$0\" trace generate bursts.json -o made.csv";
    let mut shell = Command::new("sh");
    let done = shell.current_dir(&folder).args(["-c", script, FORESAIL]).output().unwrap();
    assert_eq!(done.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&done.stderr).contains("cannot write made.csv"));
    assert_as_it_was(folder.path());
}

#[test]
fn a_kill_in_mid_write_leaves_the_old_file_and_no_draft() {
    let folder = folder_with_model();
    fs::write(folder.path().join("made.csv"), "old").unwrap();
    let line = "trace generate bursts.json --length 1800d -o made.csv";
    let mut command = Command::new(FORESAIL);
    let mut child = command.current_dir(&folder).args(line.split(' ')).spawn().unwrap();
    let open_files = format!("/proc/{}/fd", child.id());
    let is_writing = || {
        let mut files = fs::read_dir(&open_files).unwrap().flatten().map(|file| file.path());
        files.any(|file| {
            fs::read_link(&file).is_ok_and(|name| name.starts_with(folder.path()))
                && fs::metadata(&file).is_ok_and(|draft| draft.len() > 1 << 16)
        })
    };
    while !is_writing() {
        assert_eq!(child.try_wait().unwrap(), None, "it ended before it could be killed");
        std::thread::sleep(Duration::from_millis(1));
    }
    child.kill().and_then(|()| child.wait()).unwrap();
    assert_as_it_was(folder.path());
}
