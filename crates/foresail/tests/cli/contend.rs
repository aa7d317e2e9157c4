use assert_cmd::Command;
use serde_json::Value;

fn contend(line: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_foresail"));
    command.arg("contend").args(line.split(' '));
    command
}

#[test]
fn each_microbenchmark_does_work_and_leaves_no_file() {
    let folder = tempfile::tempdir().unwrap();
    std::thread::scope(|scope| {
        for resource in
            ["cpu", "cache", "memory-capacity", "memory-bandwidth", "storage", "network"]
        {
            let mut command = contend(&format!(
                "{resource} --intensity 0.1 --for 3s --threads 1 --mebibytes 4 --json --folder"
            ));
            command.arg(folder.path());
            scope.spawn(move || {
                let result: Value = serde_json::from_slice(&command.unwrap().stdout).unwrap();
                let paces = result["operations_per_second"].as_array().unwrap();
                assert!(
                    paces.len() == 3 && paces.iter().any(|pace| pace.as_f64() > Some(0.0)),
                    "{resource}: {result}"
                );
            });
        }
    });
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}

#[test]
fn what_is_out_of_bounds_is_refused() {
    for line in [
        "cpu --intensity 2",
        "cpu --intensity NaN",
        "cpu --for 2h",
        "cpu --threads 0",
        "storage --folder nowhere",
    ] {
        contend(line).assert().code(2);
    }
}
