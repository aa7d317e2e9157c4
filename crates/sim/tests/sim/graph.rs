use foresail_backtest::Setup;
use foresail_scale::{Policy, Settings};
use foresail_series::{DAY, HOUR, MINUTE, Series, Time, Unit};
use foresail_service::{Capacity, HpaSpec};
use foresail_sim::Traffic;
use foresail_sim::graph::{BadScenario, Call, Node, Outcome, Scenario};

/// Each is a name, a probability and times.
type Calls<'a> = &'a [(&'a str, f64, u32)];

/// Its pods serve 100 a second, in 10 ms when idle.
fn service(name: &str, pods: (u32, u32), calls: Calls) -> Node {
    let settings =
        Settings::new(Capacity::per_pod(100.0).unwrap(), HpaSpec::stock(70, pods.0, pods.1));
    let call = |&(service, probability, times): &(&str, f64, u32)| Call {
        service: service.to_owned(),
        probability,
        times,
    };
    Node {
        name: name.to_owned(),
        setup: Setup { service_time: 0.01, ..Setup::new(settings) },
        managed: false,
        load: Vec::new(),
        calls: calls.iter().map(call).collect(),
        parallel: false,
    }
}

/// An hour in which `load` flows evenly to the first service.
fn scenario(load: Traffic, mut services: Vec<Node>) -> Scenario {
    services[0].load.push(load);
    Scenario { start: Time::default(), duration: HOUR, warm_up: 0, seed: 1, noise: false, services }
}

fn run(scenario: &Scenario) -> Outcome {
    scenario.run(&|_| {}).unwrap()
}

#[track_caller]
fn assert_near(found: f64, expected: f64, tolerance: f64) {
    assert!((found / expected - 1.0).abs() <= tolerance, "{found} is not {expected}");
}

#[test]
fn a_shared_service_gets_the_calls_of_every_path() {
    let services = vec![
        service("web", (9, 9), &[("cart", 0.25, 1), ("db", 1.0, 1)]),
        service("db", (9, 9), &[]),
        service("cart", (9, 9), &[("db", 0.5, 4)]),
    ];
    for (noise, tolerance) in [(false, 1e-6), (true, 0.01)] {
        let outcome =
            run(&Scenario { noise, ..scenario(Traffic::Constant(100.0), services.clone()) });
        let names: Vec<_> = outcome.services.iter().map(|service| &service.name).collect();
        assert_eq!(names, ["web", "cart", "db"]);
        for (service, rate) in outcome.services.iter().zip([100.0, 25.0, 150.0]) {
            assert_near(service.requests, rate * 3600.0, tolerance);
        }
    }
}

#[test]
fn a_full_caller_hides_load_and_any_lost_call_fails_its_request() {
    let services = vec![service("web", (2, 2), &[("db", 1.0, 1)]), service("db", (1, 1), &[])];
    let outcome = run(&scenario(Traffic::Constant(400.0), services));
    assert_near(outcome.services[1].requests, 200.0 * 3600.0, 1e-6);
    assert_near(outcome.failed / outcome.requests, 0.75, 0.002);
}

#[test]
fn calls_in_turn_add_up_and_parallel_ones_take_the_longest() {
    // Each is half busy, so its time is exponential with a mean of 20 ms.
    let services = vec![
        service("web", (2, 2), &[("a", 1.0, 1), ("b", 1.0, 1)]),
        service("a", (2, 2), &[]),
        service("b", (2, 2), &[]),
    ];
    let mut scenario = scenario(Traffic::Constant(100.0), services);
    let latency = run(&scenario).latency;
    // The Erlang distribution of order 3.
    for (found, in_means) in [(latency.mean, 3.0), (latency.p50, 2.674), (latency.p99, 8.406)] {
        assert_near(found, 0.02 * in_means, 0.02);
    }
    scenario.services[0].parallel = true;
    assert_near(run(&scenario).latency.mean, 0.02 * 2.5, 0.02);
}

#[test]
fn one_queueing_service_has_the_latency_that_the_backtest_finds() {
    let mut alone = service("web", (1, 100), &[]);
    alone.setup.timeout = 60;
    let outcome =
        run(&scenario(Traffic::Sine { low: 100.0, high: 900.0, period: 30 * MINUTE }, vec![alone]));
    let (sampled, exact) = (outcome.latency, outcome.services[0].latency);
    assert!(exact.p95 > 10.0, "{exact:?}");
    assert_near(sampled.mean, exact.mean, 0.03);
    assert_near(sampled.p95, exact.p95, 0.03);
}

#[test]
fn foresail_loses_less_of_a_repeating_wave_down_a_chain() {
    let chain = [("a", &[("b", 1.0, 1)][..]), ("b", &[("c", 1.0, 1)]), ("c", &[])];
    let services = chain.map(|(name, calls)| service(name, (1, 100), calls)).into();
    let wave = Traffic::Sine { low: 200.0, high: 2000.0, period: 30 * MINUTE };
    let mut scenario =
        Scenario { duration: 8 * HOUR, warm_up: 6 * HOUR, noise: true, ..scenario(wave, services) };
    let reactive = run(&scenario);
    scenario.services.iter_mut().for_each(|node| node.managed = true);
    let managed = run(&scenario);
    assert_eq!(managed.services[2].policy, Policy::Foresail.name());
    assert!(managed.failed < reactive.failed / 2.0, "{} and {}", managed.failed, reactive.failed);
}

#[test]
fn a_seed_repeats() {
    let services = vec![service("web", (1, 50), &[("db", 0.5, 1)]), service("db", (1, 50), &[])];
    let scenario = Scenario { noise: true, ..scenario(Traffic::Constant(300.0), services) };
    assert_eq!(run(&scenario), run(&scenario));
    assert_ne!(run(&scenario), run(&Scenario { seed: 2, ..scenario }));
}

#[test]
fn each_shape_brings_its_requests_and_a_gap_brings_none() {
    let minutes = (0..60).map(|minute| if minute < 15 { f64::NAN } else { 60.0 }).collect();
    let series = Series::new(Time::default(), MINUTE, Unit::Count, minutes).unwrap();
    let loads = [
        (Traffic::Ramp { from: 0.0, to: 10.0, after: 600, over: 1200 }, 24_000.0),
        (
            Traffic::Exponential { from: 1.0, to: 100.0, after: 0, over: HOUR },
            3600.0 * 99.0 / 100_f64.ln(),
        ),
        (Traffic::Sine { low: 2.0, high: 4.0, period: HOUR }, 10_800.0),
        (Traffic::Spike { rate: 50.0, after: 31, lasting: 4 }, 200.0),
        (Traffic::Trace { series, volume: 2.0 }, 5400.0),
    ];
    for (load, requests) in loads {
        let services = vec![service("web", (9, 9), &[("db", 1.0, 1)]), service("db", (9, 9), &[])];
        let outcome = run(&scenario(load, services));
        assert_near(outcome.requests, requests, 1e-4);
        assert_near(outcome.services[1].requests, requests, 1e-4);
    }
}

#[test]
fn a_broken_graph_is_refused_by_name() {
    let refusal = |graph: &[(&str, Calls)]| {
        let services = graph.iter().map(|(name, calls)| service(name, (1, 9), calls)).collect();
        scenario(Traffic::Constant(1.0), services).check().unwrap_err().to_string()
    };
    let circle = refusal(&[
        ("web", &[("a", 1.0, 1)]),
        ("db", &[]),
        ("a", &[("b", 1.0, 1)]),
        ("b", &[("db", 1.0, 1), ("a", 0.1, 1)]),
    ]);
    assert!(circle.ends_with(": b → a → b"), "{circle}");
    assert!(refusal(&[("web", &[("web", 1.0, 1)])]).ends_with("web → web"));
    assert!(refusal(&[("web", &[("bd", 1.0, 1)])]).contains(r#""web" calls "bd""#));
    assert!(refusal(&[("web", &[]), ("db", &[])]).contains(r#""db" has no load"#));
    assert!(refusal(&[("web", &[]), ("web", &[])]).contains("two services"));
    assert!(refusal(&[("web", &[("db", f64::NAN, 1)]), ("db", &[])]).contains("probability"));
    assert!(
        refusal(&[("web", &[("a", 1.0, 200)]), ("a", &[("b", 1.0, 200)]), ("b", &[])])
            .contains("10000 calls")
    );
}

#[test]
fn limits_are_refused() {
    let small = scenario(Traffic::Constant(1.0), vec![service("web", (1, 9), &[])]);
    assert_eq!(
        Scenario { duration: 61 * DAY, ..small.clone() }.check(),
        Err(BadScenario::Duration)
    );
    assert_eq!(Scenario { warm_up: HOUR, ..small.clone() }.check(), Err(BadScenario::WarmUp));
    let large =
        Scenario { duration: 30 * DAY, services: vec![small.services[0].clone(); 100], ..small };
    assert!(matches!(large.check(), Err(BadScenario::TooLarge { .. })));
}
