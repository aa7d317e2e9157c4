//! The schema is written by hand, for its rules and descriptions. These keep it and the types alike.

use foresail_cluster::{
    Condition, EventSpec, Mode, ProfileStatus, Risk, ScalerSpec, Seconds, Status,
};
use foresail_scale::Policy;
use foresail_series::Time;
use serde_json::{Value, json};

fn schema(part: &str) -> Value {
    part_of(include_str!("../../../../charts/foresail/crds/predictivescalers.yaml"), part)
}

fn part_of(text: &str, part: &str) -> Value {
    let definition: Value = serde_saphyr::from_str(text).unwrap();
    definition["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"][part].clone()
}

fn assert_same_fields(value: &Value, schema: &Value) {
    match value {
        Value::Object(fields) => {
            let properties = schema["properties"].as_object().unwrap();
            assert_eq!(Vec::from_iter(fields.keys()), Vec::from_iter(properties.keys()));
            fields.iter().for_each(|(name, value)| assert_same_fields(value, &properties[name]));
        }
        Value::Array(items) => {
            items.iter().for_each(|item| assert_same_fields(item, &schema["items"]))
        }
        _ => {}
    }
}

#[test]
fn the_spec_has_the_schemas_fields_and_names() {
    let events = vec![EventSpec { start: Time::default(), duration: Seconds(1), multiple: 2.0 }];
    let schema = schema("spec");
    assert_same_fields(&json!(ScalerSpec { events, ..ScalerSpec::default() }), &schema);
    for (field, names) in
        [("mode", json!(Mode::ALL)), ("risk", json!(Risk::ALL)), ("policy", json!(Policy::ALL))]
    {
        assert_eq!(schema["properties"][field]["enum"], names);
    }
}

#[test]
fn the_api_server_would_drop_no_field_of_the_status() {
    let (text, number, count) = (String::new, Some(1.0), Some(1));
    let condition = Condition {
        kind: text(),
        status: text(),
        reason: text(),
        message: text(),
        last_transition_time: Time::default(),
    };
    let status = Status {
        conditions: vec![condition],
        demand: number,
        forecast: number,
        pod_capacity: number,
        hpa_alone: count,
        baseline: count,
        metric: count,
        models: Some(text()),
        ..Status::default()
    };
    assert_same_fields(&json!(status), &schema("status"));
}

#[test]
fn a_profile_has_the_schemas_fields() {
    let at = "2025-03-01T12:00:00Z";
    let pod = json!({"cpuCores": 1, "cpuLimitCores": 1, "memoryLimitBytes": 1});
    let line = json!({"idle": 1, "perLoad": 1, "explained": 1});
    let step =
        json!({"offered": 1, "answered": 1, "latencySeconds": 1, "errors": 0, "verdict": "Slow"});
    let sweep = json!({"pods": 1, "capacity": 1, "steps": [step]});
    let sample = json!({"at": at, "load": 1, "cpuCores": 1, "memoryBytes": 1, "latencySeconds": 1});
    let knee = json!({"load": 1, "latencySeconds": 1});
    let learned = json!({
        "loadTests": [{"at": at, "pod": pod, "bound": {"latencySeconds": 1}, "sweeps": [sweep]}],
        "usage": {"pod": pod, "cpu": line, "memory": line, "knee": knee, "highestLoad": 1, "samples": [sample]},
        "release": "a",
        "costChanges": [{"at": at, "ratio": 1, "release": "a"}],
    });
    let status = json!({"learned": learned, "podCapacity": 1, "limitedBy": "Cpu"});
    let status: ProfileStatus = serde_json::from_value(status).unwrap();
    let text = include_str!("../../../../charts/foresail/crds/workloadprofiles.yaml");
    assert_same_fields(&json!(status), &part_of(text, "status"));
    assert_same_fields(&json!(status.learned), &part_of(text, "spec"));
}
