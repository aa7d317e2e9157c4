//! Findings on small made-up workloads.

use foresail_backtest::synthetic;
use foresail_forecast::Roster;
use foresail_profile::requests::{Allotment, MEBIBYTE};
use foresail_scan::{
    Advice, Container, Finding, History, Hpa, Prices, Terms, Usage, Workload, judge,
};
use foresail_series::{DAY, MINUTE, Series, Time, Unit};
use foresail_service::HpaSpec;
use serde_json::{Value, json};

const GIBIBYTE: f64 = 1024.0 * MEBIBYTE;
const MINUTES: usize = 2 * 1440;

fn series(values: Vec<f64>) -> Option<Series> {
    Series::new(Time::from_unix(1_704_067_200), MINUTE, Unit::Cores, values).ok()
}

/// `pods` pods that use `cores` together, and 900 MiB each.
fn steady(cores: f64, pods: f64) -> Usage {
    Usage {
        cpu: series(vec![cores; MINUTES]),
        pods: series(vec![pods; MINUTES]),
        memory: series(vec![900.0 * pods; MINUTES]),
        memory_peaks: vec![900.0 * MEBIBYTE; MINUTES / 60],
        kills: Vec::new(),
    }
}

fn container(name: &str, cores: f64) -> Container {
    Container {
        name: name.to_owned(),
        list: Some("containers"),
        cpu: Allotment { request: Some(cores), limit: None },
        memory: Allotment { request: Some(GIBIBYTE), limit: None },
    }
}

fn utilisation(resource: &str, percent: u32) -> Value {
    let target = json!({"type": "Utilization", "averageUtilization": percent});
    json!({"type": "Resource", "resource": {"name": resource, "target": target}})
}

/// Under an HPA of 2 to 100 pods.
fn finding(metrics: &[Value], containers: Vec<(Container, Usage)>) -> Finding {
    finding_after(|_| {}, metrics, containers)
}

fn finding_after(
    change: fn(&mut Workload),
    metrics: &[Value],
    containers: Vec<(Container, Usage)>,
) -> Finding {
    let annotations =
        json!({"team": "yes", "kubectl.kubernetes.io/last-applied-configuration": "{}"});
    let object = json!({
        "metadata": {"name": "web", "namespace": "shop", "uid": "1", "annotations": annotations},
        "spec": {"maxReplicas": 100, "metrics": metrics},
    });
    let mut workload = Workload {
        namespace: "shop".into(),
        api_version: "apps/v1".into(),
        kind: "Deployment".into(),
        name: "web".into(),
        hpa: Hpa::new(&object, HpaSpec::stock(1, 2, 100), None, |text| text.parse().ok()),
        containers: containers.iter().map(|(container, _)| container.clone()).collect(),
        starts: vec![100, 110],
        has_scaler: false,
    };
    change(&mut workload);
    let containers = containers.into_iter().map(|(it, usage)| (it.name, usage)).collect();
    let terms = Terms {
        history_seconds: 14 * DAY,
        prices: Prices::default(),
        shortfall_cost: 100.0,
        models: "cheap".into(),
        roster: Roster::Cheap,
        startup_seconds: None,
        time_zone: "UTC".into(),
        holidays: Vec::new(),
    };
    judge(&workload, History { containers, pods: 2, window: 2 * MINUTE }, &terms)
}

fn manifest(finding: &Finding, name: &str) -> Value {
    let text = finding.manifests.get(name).unwrap_or_else(|| panic!("no {name} in {finding:#?}"));
    serde_saphyr::from_str(text).unwrap_or_else(|cause| panic!("{cause}: {text}"))
}

fn mean_pods_today(finding: &Finding) -> f64 {
    let today = finding.scaling.iter().map(|scaling| scaling.policies[0].totals.pod_minutes);
    (today.sum::<f64>() / MINUTES as f64).round()
}

#[test]
fn a_timid_target_is_retuned_and_the_saving_is_the_pods_that_go() {
    let found =
        finding(&[utilisation("cpu", 30)], vec![(container("app", 1.0), steady(9.0, 30.0))]);
    assert_eq!(found.advice, Advice::RetuneHpa);
    let hpa = manifest(&found, "hpa.yaml");
    assert_eq!(hpa["spec"]["metrics"], json!([utilisation("cpu", 90)]));
    assert!(found.notes[0].contains("slow to follow a surge"), "{found:#?}");
    let kept = json!({"name": "web", "namespace": "shop", "annotations": {"team": "yes"}});
    assert_eq!(hpa["metadata"], kept);
    let twenty_pods = 20.0 * (0.032 + 0.004) * 730.0;
    assert!((found.money_saved / twenty_pods - 1.0).abs() < 0.01, "{found:#?}");
    assert_eq!((found.resizing(), found.scaling.as_ref().unwrap().startup_seconds), (None, 120));
}

#[test]
fn a_daily_rhythm_gets_a_scaler_that_only_watches_and_a_target_for_later() {
    let cores = synthetic::web_shop(5)
        .unwrap()
        .rates()
        .flatten()
        .map(|it| it / synthetic::POD_CAPACITY)
        .collect();
    let usage = Usage { cpu: series(cores), ..steady(0.0, 10.0) };
    let (metrics, pods) = ([utilisation("cpu", 60)], vec![(container("app", 1.0), usage)]);
    let found = finding(&metrics, pods.clone());
    assert_eq!(found.advice, Advice::UseForesail, "{found:#?}");
    assert_eq!(manifest(&found, "scaler.yaml")["spec"]["mode"], "Observe");
    assert_eq!(
        manifest(&found, "hpa-later.patch")["spec"]["metrics"],
        json!([utilisation("cpu", 80)])
    );
    assert!(found.scaling.unwrap().predictability > Some(0.8));

    let adopted = finding_after(|workload| workload.has_scaler = true, &metrics, pods);
    assert!(
        adopted.advice == Advice::UseForesail && !adopted.manifests.contains_key("scaler.yaml")
    );
}

#[test]
fn pods_that_idle_at_the_minimum_shrink_with_their_target_and_only_once() {
    let found = finding(&[utilisation("cpu", 70)], vec![(container("app", 2.0), steady(0.4, 2.0))]);
    assert_eq!((found.advice, &*found.spell_advice()), (Advice::LeaveAlone, "only resize"));
    let pod = &manifest(&found, "requests.patch")["spec"]["template"]["spec"];
    assert_eq!(
        pod["containers"],
        json!([{"name": "app", "resources": {"requests": {"cpu": "250m"}}}])
    );
    assert_eq!(
        manifest(&found, "requests-hpa.patch")["spec"]["metrics"],
        json!([utilisation("cpu", 80)])
    );
    assert!((found.money_saved - 2.0 * 1.75 * 0.032 * 730.0).abs() < 0.1, "{found:#?}");

    let again =
        finding(&[utilisation("cpu", 80)], vec![(container("app", 0.25), steady(0.4, 2.0))]);
    assert!(!again.has_advice(), "{again:#?}");
}

#[test]
fn a_sidecar_counts_unless_the_hpa_names_one_container() {
    let pods = || {
        vec![
            (container("app", 1.0), steady(5.0, 10.0)),
            (container("proxy", 1.0), steady(1.0, 10.0)),
        ]
    };
    assert_eq!(mean_pods_today(&finding(&[utilisation("cpu", 50)], pods())), 6.0);

    let mut source = utilisation("cpu", 50)["resource"].clone();
    source["container"] = "app".into();
    let found =
        finding(&[json!({"type": "ContainerResource", "containerResource": source})], pods());
    assert_eq!(mean_pods_today(&found), 10.0);
    assert_eq!(found.requests.unwrap().containers[1].cpu.advised.request, Some(0.13));
}

#[test]
fn pods_that_memory_holds_are_no_saving() {
    let pods = || vec![(container("app", 1.0), steady(3.0, 10.0))];
    for metrics in
        [&[utilisation("memory", 90)][..], &[utilisation("cpu", 40), utilisation("memory", 90)]]
    {
        let found = finding(metrics, pods());
        assert_eq!(
            (found.advice, mean_pods_today(&found)),
            (Advice::LeaveAlone, 10.0),
            "{found:#?}"
        );
    }
}

#[test]
fn a_target_in_cores_is_retuned_in_cores() {
    let target = json!({"type": "AverageValue", "averageValue": "0.15"});
    let metric = json!({"type": "Resource", "resource": {"name": "cpu", "target": target}});
    let found = finding(&[metric], vec![(container("app", 0.5), steady(4.5, 30.0))]);
    assert_eq!(
        manifest(&found, "hpa.yaml")["spec"]["metrics"][0]["resource"]["target"]["averageValue"],
        "450m"
    );
}

#[test]
fn a_queue_s_worker_is_not_judged_but_its_kills_raise_its_cap() {
    let queue = json!({"type": "External", "external": {"metric": {"name": "jobs_waiting"}}});
    let mut worker = container("app", 1.0);
    worker.memory.limit = Some(GIBIBYTE);
    let found =
        finding(&[queue], vec![(worker, Usage { kills: vec![0.0; 20], ..steady(1.6, 2.0) })]);
    assert_eq!((found.advice, &found.scaling), (Advice::NotJudged, &None));
    assert!(found.reason.contains("jobs_waiting") && found.notes[0].starts_with("Cap too low"));
    let app = &manifest(&found, "requests.patch")["spec"]["template"]["spec"]["containers"][0];
    assert_eq!(
        app["resources"],
        json!({"requests": {"memory": "1300Mi"}, "limits": {"memory": "1300Mi"}})
    );
}

#[test]
fn a_short_history_lowers_nothing() {
    let usage = Usage {
        cpu: series(vec![0.01; 600]),
        memory_peaks: vec![MEBIBYTE; 10],
        ..steady(0.0, 2.0)
    };
    let found = finding(&[utilisation("cpu", 70)], vec![(container("app", 1.0), usage)]);
    assert_eq!((found.advice, found.has_advice()), (Advice::TooLittleData, false));
}

#[test]
fn an_hpa_that_lacks_a_request_is_told_so_and_given_one() {
    let bare = Container { cpu: Allotment::default(), ..container("app", 0.0) };
    let found = finding(&[utilisation("cpu", 70)], vec![(bare, steady(0.8, 2.0))]);
    assert!(found.advice == Advice::NotJudged && found.reason.contains("requests no CPU"));
    assert_eq!(found.requests.unwrap().containers[0].cpu.advised.request, Some(0.5));
}
