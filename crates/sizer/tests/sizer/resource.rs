use std::collections::BTreeSet;

use foresail_sizer::resource::{Findings, Target};
use serde_json::{Value, json};

use crate::story::*;

/// The fields that only one of the two has.
fn strays(value: &Value, schema: &Value) -> Vec<String> {
    if let Some(first) = value.get(0) {
        return strays(first, &schema["items"]);
    }
    let Some(properties) = schema["properties"].as_object() else { return Vec::new() };
    let names = BTreeSet::from_iter(value.as_object().unwrap().keys().chain(properties.keys()));
    let odd = |name: &String| match value.get(name).zip(properties.get(name)) {
        Some((value, schema)) => strays(value, schema),
        None => vec![name.clone()],
    };
    names.into_iter().flat_map(odd).collect()
}

fn schema(text: &str) -> Value {
    let mut definition: Value = serde_saphyr::from_str(text).unwrap();
    definition["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"].take()
}

#[test]
fn the_types_and_the_schemas_have_the_same_fields() {
    let targets = schema(include_str!("../../../../charts/foresail/crds/performancetargets.yaml"));
    let goals = json!({"service": {"http": {"port": 1, "path": "/"}}, "job": {"deadline": "1h"}, "throughput": {"rate": 1}});
    let spec = merged(service(goals), json!({"parameters": [{"name": "A", "values": ["1"]}]}));
    // The kind implies it.
    assert_eq!(
        strays(&json!(Target::of(&json!({"spec": spec})).spec.unwrap()), &targets["spec"]),
        ["apiVersion"]
    );

    let mut story = Story::new(service(json!({})), 1, cpu("1"));
    story.serve(10);
    let status = merged(
        json!(story.status()),
        json!({"choice": {"memory": "1Gi", "nodeType": "a", "parameters": {}}}),
    );
    assert_eq!(strays(&status, &targets["status"]), [""; 0]);

    let profiles = schema(include_str!("../../../../charts/foresail/crds/workloadprofiles.yaml"));
    let findings = json!({"runs": [{"cpu": 1}], "contention": [{"sensitivity": 0, "pressure": 0}]});
    assert_eq!(
        strays(
            &json!(Findings::of(&json!({"findings": findings})).unwrap()),
            &profiles["findings"]
        ),
        [""; 0]
    );
}

#[test]
fn what_the_schema_cannot_see_is_named() {
    let values = json!(["1", "2", "3"]);
    for (more, cause) in [
        (json!({"limits": {"minCpu": 2, "maxCpu": "500m"}}), "minCpu, 2, is above maxCpu, 500m"),
        (json!({"limits": {"maxCpu": "0m"}}), "not an amount above zero"),
        (
            json!({"parameters": [{"name": "A", "values": values}, {"name": "B", "values": values}]}),
            "9 combinations",
        ),
    ] {
        let refusal = Target::of(&json!({"spec": service(more)})).spec.unwrap_err();
        assert!(refusal.contains(cause), "{refusal}");
    }
}

#[test]
fn the_rate_is_counted_from_the_latencys_histogram() {
    let rate = |query: &str| {
        let spec = service(json!({"service": {"latencyQuery": query, "rateQuery": null}}));
        Target::of(&json!({"spec": spec})).spec.unwrap().service.unwrap().rate_query()
    };
    let counted =
        rate("histogram_quantile(0.99, sum by (le) (rate(took_bucket{app=\"web\"}[1m]))) / 1000");
    assert_eq!(counted.unwrap(), "sum(rate(took_bucket{le=\"+Inf\",app=\"web\"}[1m]))");
    assert_eq!(
        rate("histogram_quantile(0.9, rate(took_bucket[5m]))").unwrap(),
        "sum(rate(took_bucket{le=\"+Inf\",}[5m]))"
    );
    assert_eq!(
        ["took{quantile=\"0.99\"}", "rate(took_sum[1m])", "rate("].map(rate),
        [None, None, None]
    );
}
