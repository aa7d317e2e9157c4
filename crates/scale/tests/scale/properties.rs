//! What holds whatever is observed.

use foresail_scale::{Decision, Demand, Engine, Input, Mode, Observation, Policy, Settings};
use foresail_series::Series;
use foresail_service::{Capacity, HpaSpec};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};

use crate::story::{START, settings};

fn any_settings() -> impl Strategy<Value = Settings> {
    let choices = (select(&Policy::ALL[..]), select(&Mode::ALL[..]));
    let capacity = (select(&[1e-9, 0.5, 100.0, 1e12][..]), select(&[0.0, -0.01][..]));
    let startup = select(&[0, 7, 120, 3600][..]);
    let most = select(&[3, 100, 200_000][..]);
    (choices, capacity, startup, select(&[1.0, 100.0, 1e6][..]), most).prop_map(
        |((policy, mode), (per_pod, bend), startup, shortfall_cost, most)| Settings {
            policy,
            capacity: Capacity::curve(per_pod, 0.0, bend * per_pod).unwrap(),
            startup,
            shortfall_cost,
            original: HpaSpec::stock(70, 2, most),
            ..settings(mode)
        },
    )
}

/// The seconds since the last observation, and what is seen.
fn any_sample() -> impl Strategy<Value = (i64, Demand)> {
    let odd = select(&[0.0, 1e-30, 1e12, -1.0, f64::NAN, f64::INFINITY][..]);
    let rate = || prop_oneof![30 => 0.0..5000.0, 1 => odd.clone()];
    let demand = prop_oneof![
        30 => rate().prop_map(Demand::Exact),
        1 => rate().prop_map(Demand::AtLeast),
        1 => rate().prop_map(Demand::Partial),
        1 => Just(Demand::Unknown),
    ];
    (prop_oneof![50 => Just(15), 3 => 1..100_i64, 1 => 100..3000_i64], demand)
}

fn decisions(settings: &Settings, samples: &[(i64, Demand)]) -> Vec<Decision> {
    let mut engine = Engine::start(settings.clone(), &Series::empty(START), None).unwrap();
    let (mut now, mut replicas) = (START, 3);
    let decide = |&(wait, demand): &(i64, Demand)| {
        now = now + wait;
        let seen = Observation { now, measured: now - 30, demand, replicas, ready: replicas };
        let decision = engine.step(Input::Observed(seen)).decision.unwrap();
        replicas = decision.replicas;
        decision
    };
    samples.iter().map(decide).collect()
}

proptest! {
    #![proptest_config(Config {
        cases: 96,
        rng_seed: RngSeed::Fixed(4),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn every_decision_is_in_bounds_explained_and_repeatable(
        settings in any_settings(),
        samples in prop::collection::vec(any_sample(), 400),
    ) {
        let first = decisions(&settings, &samples);
        for (index, decision) in first.iter().enumerate() {
            prop_assert_eq!(settings.original.clamp(decision.replicas), decision.replicas);
            let reason = decision.explain().to_string();
            prop_assert!(!reason.contains("NaN") && !reason.contains("inf/"), "{}", reason);
            let unreliable = matches!(samples[index].1, Demand::Unknown | Demand::Partial(_));
            if unreliable && index > 0 && settings.mode == Mode::Direct {
                prop_assert!(decision.replicas >= first[index - 1].replicas);
            }
        }
        prop_assert_eq!(first, decisions(&settings, &samples));
    }
}
