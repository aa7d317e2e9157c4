use foresail_service::{Behavior, Change, HpaSpec, Manifest, ManifestError, RatePolicy, Select};

fn hpa(spec: &str) -> String {
    format!(
        "apiVersion: autoscaling/v2\nkind: HorizontalPodAutoscaler\nmetadata: {{name: web}}\nspec: {spec}\n"
    )
}

fn cpu(percent: u32) -> String {
    format!(
        "{{type: Resource, resource: {{name: cpu, target: {{type: Utilization, averageUtilization: {percent}}}}}}}"
    )
}

const MEMORY: &str = "{type: Resource, resource: {name: memory, target: {type: Utilization, averageUtilization: 50}}}";

#[test]
fn the_hpa_is_found_among_other_documents() {
    let spec = format!("{{minReplicas: 3, maxReplicas: 40, metrics: [{MEMORY}, {}]}}", cpu(65));
    let text = format!("---\n# Source: empty.yaml\n---\nkind: Service\n---\n{}", hpa(&spec));
    let manifest = Manifest::parse(&text, None).unwrap();
    assert_eq!(manifest.spec, HpaSpec::stock(65, 3, 40));
    assert_eq!(
        (manifest.name.as_str(), manifest.ignored_metrics),
        ("web", vec!["memory".to_owned()])
    );
}

#[test]
fn a_version_1_list_in_json_is_read() {
    let text = r#"{"kind": "List", "items": [{"kind": "HorizontalPodAutoscaler",
        "spec": {"maxReplicas": 9, "targetCPUUtilizationPercentage": 55}}]}"#;
    assert_eq!(Manifest::parse(text, None).unwrap().spec, HpaSpec::stock(55, 1, 9));
}

#[test]
fn behavior_gets_the_api_servers_defaults() {
    let down = "{selectPolicy: Min, tolerance: 50m, policies: [{type: Pods, value: 2, periodSeconds: 60}]}";
    let text = hpa(&format!("{{maxReplicas: 9, behavior: {{scaleDown: {down}}}}}"));
    let mut expected = Behavior::default();
    expected.down.select = Select::Min;
    expected.down.tolerance = 0.05;
    expected.down.policies = vec![RatePolicy { change: Change::Pods, value: 2, period: 60 }];
    let spec = Manifest::parse(&text, None).unwrap().spec;
    assert_eq!((spec.target, spec.behavior), (80, Some(expected)));
}

#[test]
fn an_hpa_without_a_cpu_target_needs_one_given() {
    let text = hpa(&format!("{{maxReplicas: 9, metrics: [{MEMORY}]}}"));
    assert_eq!(
        Manifest::parse(&text, None),
        Err(ManifestError::NoCpuTarget(vec!["memory".to_owned()]))
    );
    assert_eq!(Manifest::parse(&text, Some(60)).unwrap().spec.target, 60);
}

#[test]
fn each_fault_is_named() {
    let faults = [
        ("kind: Deployment".to_owned(), "no HorizontalPodAutoscaler"),
        ("a: [".to_owned(), "not valid YAML"),
        (format!("{0}---\n{0}", hpa("{maxReplicas: 2}")), "2 HPAs"),
        (hpa("{minReplicas: 2}"), "maxReplicas"),
        (hpa("{minReplicas: 5, maxReplicas: 2}"), "between 5 and"),
        (hpa(&format!("{{maxReplicas: 2, metrics: [{}]}}", cpu(300))), "300%"),
        (hpa("{maxReplicas: 2, behavior: {scaledown: {}}}"), "scaledown"),
        (hpa("{maxReplicas: 2, behavior: {scaleUp: {tolerance: lots}}}"), "tolerance"),
        (hpa("{maxReplicas: 2, behavior: {scaleUp: {stabilizationWindowSeconds: 9999}}}"), "3600"),
    ];
    for (text, cause) in faults {
        let message = Manifest::parse(&text, None).unwrap_err().to_string();
        assert!(message.contains(cause), "{message:?} does not mention {cause:?}");
    }
}
