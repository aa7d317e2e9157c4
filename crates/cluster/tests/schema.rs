//! The schema is written by hand, for its rules and descriptions. These keep it and the types alike.

use foresail_cluster::{Condition, EventSpec, Mode, Risk, ScalerSpec, Seconds, Status};
use foresail_scale::Policy;
use foresail_series::Time;
use serde_json::{Value, json};

fn schema(part: &str) -> Value {
    let text = include_str!("../../../charts/foresail/crds/predictivescalers.yaml");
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
