//! What users keep: files, resources and JSON. `stored` has a sample of each from every release,
//! as that release wrote it. Samples are added, and never changed.

use assert_cmd::Command;
use foresail_cluster::{Autoscaler, Scaler, WorkloadProfile};
use foresail_operator::control::Record;
use foresail_sizer::resource::{Findings, Target};
use serde_json::{Value, json};

use crate::samples::{assert_has_old_fields, lost, read, releases};

fn assert_whole(what: &str, old: &Value, new: &Value) {
    let is_equal =
        |old: &Value, new: &Value| old == new || old.is_number() && old.as_f64() == new.as_f64();
    assert_eq!(lost(what, old, new, is_equal), [""; 0]);
}

#[test]
fn each_command_reads_the_old_files_and_prints_the_old_fields() {
    for release in releases() {
        for (line, old) in read(release.join("printed.json")).as_object().unwrap() {
            let mut command = Command::new(env!("CARGO_BIN_EXE_foresail"));
            command.env_clear().current_dir(&release).args(line.split(' ')).arg("--json");
            let output = command.output().unwrap();
            let new = serde_json::from_slice(&output.stdout)
                .unwrap_or_else(|_| panic!("{line}: {}", String::from_utf8_lossy(&output.stderr)));
            assert_has_old_fields(line, old, &new);
        }
    }
}

#[test]
fn each_resource_opens_whole() {
    for release in releases() {
        let stored = |name: &str| read(release.join(format!("resources/{name}.json")));

        let scaler = stored("scaler");
        let Scaler { meta, spec, status } = Scaler::of(&scaler);
        let spec = spec.unwrap();
        assert_whole("scaler", &scaler["spec"], &json!(spec));
        assert_whole("status", &scaler["status"], &json!(status));

        let record = stored("record");
        let again = Record::read(Some(&record), &spec.target_ref).object(&meta);
        let state = |record: &Value| -> Value {
            serde_json::from_str(record["state"].as_str().unwrap()).unwrap()
        };
        assert_whole("record", &state(&record), &state(&again));

        let hpa = stored("hpa");
        let mark = hpa["metadata"]["annotations"]["foresail.dev/floor"].as_str().unwrap();
        let again = Autoscaler::of(&hpa).mark().unwrap();
        assert_whole("mark", &serde_json::from_str(mark).unwrap(), &json!(again));

        let profile = stored("profile");
        let again = WorkloadProfile::of(&profile).unwrap();
        assert_whole("profile", &profile["spec"], &json!(again.spec));
        assert_whole("learned", &profile["status"], &json!(again.status));

        let findings = stored("findings");
        assert_whole("findings", &findings["findings"], &json!(Findings::of(&findings).unwrap()));

        let target = stored("target");
        let again = Target::of(&target);
        assert_whole("target", &target["spec"], &json!(again.spec.unwrap()));
        assert_whole("target", &target["status"], &json!(again.status));
    }
}

#[test]
fn a_lost_field_is_noticed() {
    let old = json!({"kept": 1, "gone": 2, "list": [{"changed": 3}], "emptied": [4]});
    let new = json!({"kept": 1, "added": 5, "list": [{"changed": 6}], "emptied": []});
    assert_eq!(lost("", &old, &new, Value::eq).len(), 3);
}
