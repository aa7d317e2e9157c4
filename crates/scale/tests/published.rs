//! The published policies do what their papers say, with a simulated service in the loop.

use std::f64::consts::TAU;

use foresail_forecast::Roster;
use foresail_scale::{
    Decision, Demand, Engine, Input, Mode, Observation, Policy, Reason, Settings,
};
use foresail_series::{MINUTE, Series, Time};
use foresail_service::{Capacity, HpaSpec, Service, ServiceSpec, TICK};

const TICKS_A_MINUTE: usize = (MINUTE / TICK) as usize;

/// Pods serve 100 a second, and the policy sets their count. The forecast is the last value.
fn settings(policy: Policy) -> Settings {
    Settings {
        policy,
        mode: Mode::Direct,
        startup: 30,
        roster: Some(Roster::Only(vec!["last-value".to_owned()])),
        ..Settings::new(Capacity::per_pod(100.0).unwrap(), HpaSpec::stock(70, 1, 1000))
    }
}

/// The last decision of each minute, from ten pods. `rate` is given minutes, and NaN is a gap.
fn run(settings: &Settings, minutes: usize, rate: impl Fn(f64) -> f64) -> Vec<Decision> {
    let Settings { capacity, startup, metric_delay, .. } = *settings;
    let start = Time::default();
    let mut service =
        Service::new(&ServiceSpec { capacity, startup, metric_delay, timeout: 0 }, start, 10);
    let mut engine = Engine::start(settings.clone(), &Series::empty(start), None).unwrap();
    let decisions = (0..minutes * TICKS_A_MINUTE).map(|tick| {
        let sample = service.sample();
        let seen = Observation {
            now: service.now(),
            measured: service.now() - metric_delay,
            demand: sample.map_or(Demand::Unknown, |sample| Demand::Exact(sample.demand)),
            replicas: service.pods().replicas(),
            ready: sample.map_or(service.pods().ready(), |sample| sample.ready),
        };
        let decision = engine.step(Input::Observed(seen)).decision.unwrap();
        let rate = rate(tick as f64 / TICKS_A_MINUTE as f64);
        service.run_tick(decision.replicas, Some(rate).filter(|rate| !rate.is_nan()));
        decision
    });
    decisions.skip(TICKS_A_MINUTE - 1).step_by(TICKS_A_MINUTE).collect()
}

fn counts(settings: &Settings, minutes: usize, rate: impl Fn(f64) -> f64) -> Vec<u32> {
    run(settings, minutes, rate).iter().map(|decision| decision.replicas).collect()
}

/// The same for a whole minute, and spread evenly from 0 to 1 over many.
fn jitter(minute: f64) -> f64 {
    (minute.floor().powi(2) * 2_f64.sqrt()).fract()
}

fn changes(counts: &[u32]) -> usize {
    counts.windows(2).filter(|pair| pair[0] != pair[1]).count()
}

#[test]
fn hpa_plus_divides_the_inverse_profile_by_the_excess() {
    // The paper's Node.js server, on which this load fills 20 pods.
    let capacity = Capacity::curve(125.0, 209.0, 0.0).unwrap();
    for (excess, pods) in [(0.85, 24), (0.9, 23), (0.95, 22)] {
        let settings = Settings { capacity, excess, ..settings(Policy::HpaPlus) };
        let last = run(&settings, 60, |_| 2709.0)[59];
        assert_eq!((last.replicas, last.leader), (pods, "last-value"));
    }
}

#[test]
fn hpa_plus_lets_the_hpa_lead_while_no_model_is_within_thirty_percent() {
    let leader = |swing: f64| {
        let rate = |minute: f64| 1000.0 + swing * (minute.floor() % 2.0);
        run(&settings(Policy::HpaPlus), 60, rate)[59].leader
    };
    // Relative differences of 0.26 and 0.33.
    assert_eq!([300.0, 400.0].map(leader), ["last-value", "hpa"]);
}

#[test]
fn p_hpa_adds_nothing_to_flat_or_falling_load() {
    let floor = Settings { mode: Mode::Floor, ..settings(Policy::PHpa) };
    let decisions = run(&floor, 30, |minute| 700.0 - 30.0 * (minute - 10.0).max(0.0));
    assert!(decisions[2..].iter().all(|it| it.replicas == 1 && it.reason == Reason::NoSurge));
}

#[test]
fn p_hpa_meets_a_climb_in_its_first_minute_by_its_slope_and_then_lets_go() {
    let climb = |per_minute: f64| {
        let rate = |minute: f64| 800.0 + per_minute * (minute - 4.5).clamp(0.0, 2.0);
        run(&settings(Policy::PHpa), 30, rate)
    };
    let (gentle, steep) = (climb(400.0), climb(1600.0));
    assert!(matches!(gentle[5].reason, Reason::Surge { .. }), "{:?}", gentle[5]);
    // The HPA's 13, and one pod's worth for each of the four ticks until a pod is ready.
    assert_eq!((gentle[4].replicas, gentle[5].replicas), (10, 17));
    assert!(steep[6].replicas > gentle[6].replicas);
    assert!(matches!(gentle[29].reason, Reason::Utilisation { .. }));
}

#[test]
fn madu_keeps_more_room_for_the_less_certain_of_two_loads_with_one_mean() {
    let mean_pods = |spread: f64| {
        let rate = |minute: f64| 5000.0 + spread * (jitter(minute) - 0.5);
        counts(&settings(Policy::Madu), 300, rate)[200..].iter().sum::<u32>() / 100
    };
    assert!(mean_pods(2000.0) >= mean_pods(100.0) + 4);
}

#[test]
fn madu_rides_out_wobbles_and_follows_a_fall_to_the_top_of_its_corridor() {
    let wobble = |minute: f64| 5000.0 + 400.0 * jitter(minute);
    let moves = |policy| changes(&counts(&settings(policy), 200, wobble)[100..]);
    assert!(5 * moves(Policy::Madu) < moves(Policy::HpaPlus));
    let fall = |minute: f64| if minute < 60.0 { 9000.0 } else { 4480.0 };
    // 50 pods are needed at 90%, and the corridor is a fifth higher.
    assert_eq!(counts(&settings(Policy::Madu), 70, fall)[69], 60);
}

#[test]
fn elascale_moves_one_pod_a_minute_until_it_is_between_its_thresholds() {
    let after_step = |rate: f64| {
        let step = |minute: f64| if minute < 5.0 { 700.0 } else { rate };
        counts(&settings(Policy::Elascale), 12, step)[4..].to_vec()
    };
    assert_eq!(after_step(1100.0), [10, 11, 12, 13, 14, 14, 14, 14]);
    assert_eq!(after_step(450.0), [10, 9, 8, 7, 7, 7, 7, 7]);
    assert_eq!(after_step(780.0), [10; 8]);
}

#[test]
fn rl_follows_the_hpa_at_first_and_then_learns_to_track_a_wave_a_pod_at_a_time() {
    let wave = |minute: f64| 1500.0 - 1000.0 * (TAU * minute / 240.0).cos();
    let decisions = run(&settings(Policy::Rl), 1440, wave);
    assert!(matches!(decisions[10].reason, Reason::Learning { .. }));
    let learned = &decisions[960..];
    assert!(learned.windows(2).all(|pair| pair[0].replicas.abs_diff(pair[1].replicas) <= 1));
    for (minute, decision) in (960..).zip(learned) {
        let spare = f64::from(decision.replicas) - wave(f64::from(minute)) / 100.0;
        assert!((-0.5..5.0).contains(&spare), "{spare} pods to spare in minute {minute}");
    }
}

#[test]
fn rl_learns_more_headroom_when_a_shortfall_costs_more() {
    let mean_pods = |shortfall_cost: f64| {
        let settings = Settings { shortfall_cost, ..settings(Policy::Rl) };
        let rate = |minute: f64| 1000.0 + 1000.0 * jitter(minute);
        counts(&settings, 1000, rate)[900..].iter().sum::<u32>() / 100
    };
    let (cheap, dear) = (mean_pods(2.0), mean_pods(1000.0));
    assert!(cheap <= 17 && dear >= 20, "{cheap} and {dear}");
}

#[test]
fn rl_recovers_from_a_step_to_a_load_that_it_has_never_seen() {
    for (rate, pods) in [(10_000.0, 100..130), (100.0, 1..4)] {
        let step = |minute: f64| if minute < 200.0 { 1000.0 } else { rate };
        let last = counts(&settings(Policy::Rl), 400, step)[399];
        assert!(pods.contains(&last), "{last} pods for {rate}/s");
    }
}

#[test]
fn no_published_policy_takes_a_gap_for_idleness() {
    for policy in Policy::ALL.into_iter().filter(|&policy| policy != Policy::Foresail) {
        let rate = |minute: f64| if minute < 100.0 { 2000.0 } else { f64::NAN };
        let counts = counts(&settings(policy), 105, rate);
        assert!(counts[100..].iter().all(|&pods| pods >= 20), "{policy:?}: {counts:?}");
    }
}
