use foresail_series::Time;
use foresail_service::{
    Behavior, Capacity, Change, Hpa, HpaSpec, Manifest, Metrics, RatePolicy, Rules, Select,
    Service, ServiceSpec, TICK, Tick,
};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn any_rules() -> impl Strategy<Value = Rules> {
    let change = prop_oneof![Just(Change::Pods), Just(Change::Percent)];
    let policy = (change, 1..200_u32, 1..120_i64).prop_map(|(change, value, period)| RatePolicy {
        change,
        value,
        period,
    });
    let select = prop_oneof![Just(Select::Max), Just(Select::Min), Just(Select::Disabled)];
    (0..600_i64, select, prop::collection::vec(policy, 1..3))
        .prop_map(|(window, select, policies)| Rules { window, tolerance: 0.1, select, policies })
}

fn any_hpa() -> impl Strategy<Value = HpaSpec> {
    let behavior =
        prop::option::of((any_rules(), any_rules()).prop_map(|(up, down)| Behavior { up, down }));
    (20..=90_u32, 1..10_u32, 0..60_u32, behavior, any::<bool>()).prop_map(
        |(target, min, room, behavior, truncates)| HpaSpec {
            behavior,
            truncates,
            ..HpaSpec::stock(target, min, min + room)
        },
    )
}

fn any_service() -> impl Strategy<Value = ServiceSpec> {
    (0.0..200.0, -0.5..0.0, 0..300_i64, 15..=60_i64, 0..40_i64).prop_map(
        |(base, bend, startup, metric_delay, timeout)| ServiceSpec {
            capacity: Capacity::curve(100.0, base, bend).unwrap(),
            startup,
            metric_delay,
            timeout,
        },
    )
}

fn any_load() -> impl Strategy<Value = Vec<Option<f64>>> {
    prop::collection::vec(prop::option::weighted(0.9, 0.0..8000.0), 1..300)
}

fn run(spec: &ServiceSpec, hpa: &HpaSpec, load: &[Option<f64>]) -> (Vec<Tick>, Service) {
    let mut service = Service::new(spec, Time::default(), hpa.min_replicas);
    let mut hpa = Hpa::new(hpa.clone());
    let ticks = load.iter().map(|&demand| {
        let metrics = Metrics::Cpu(service.sample().map(|sample| sample.cpu()));
        let replicas = hpa.sync(service.now(), service.pods().replicas(), 0, metrics);
        service.run_tick(replicas, demand)
    });
    (ticks.collect(), service)
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn requests_are_conserved(spec in any_service(), hpa in any_hpa(), load in any_load()) {
        let (ticks, service) = run(&spec, &hpa, &load);
        let arrived = load.iter().flatten().sum::<f64>() * TICK as f64;
        let accounted = ticks.iter().map(|tick| tick.served + tick.lost).sum::<f64>() + service.waiting();
        prop_assert!((arrived - accounted).abs() <= 1e-9 * arrived);
        for tick in ticks {
            prop_assert!(tick.lost >= 0.0 && tick.served <= spec.capacity.of(tick.ready) * TICK as f64 + 1e-6);
        }
    }

    #[test]
    fn replicas_stay_in_bounds(spec in any_service(), hpa in any_hpa(), load in any_load()) {
        for tick in run(&spec, &hpa, &load).0 {
            prop_assert!((hpa.min_replicas..=hpa.max_replicas).contains(&tick.replicas));
            prop_assert!((1..=tick.replicas).contains(&tick.ready));
        }
    }

    // With a scale-down window shorter than the start-up time, a real HPA does not settle either.
    #[test]
    fn steady_load_settles(spec in any_service(), mut hpa in any_hpa(), load in 0.0..5000.0) {
        if let Some(behavior) = &mut hpa.behavior {
            behavior.down.window = behavior.down.window.max(300);
        }
        let (ticks, _) = run(&spec, &hpa, &[Some(load); 5000]);
        prop_assert!(ticks[4000..].iter().all(|tick| tick.replicas == ticks[4000].replicas));
    }

    #[test]
    fn no_manifest_panics(text in "(kind: HorizontalPodAutoscaler\n)?(spec|maxReplicas|metrics|behavior|[-:{}\\[\\],&*!0-9é \n]){0,60}") {
        if let Err(error) = Manifest::parse(&text, None) {
            prop_assert!(!error.to_string().is_empty());
        }
    }
}
