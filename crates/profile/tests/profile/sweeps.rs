use std::ops::ControlFlow;

use foresail_profile::{
    Bound, CostChange, Curve, Ending, Limit, LoadTest, PodSize, Profile, Search, Shape, Step,
    Sweep, Tool, Verdict, regress,
};
use foresail_series::Time;
use foresail_service::whole_pods;

use crate::{POD, assert_near, daily_load, noise, sample};

fn search(mut service: impl FnMut(f64) -> Step) -> Sweep {
    let search = Search { first_rate: 10.0, growth: 2.0, highest_rate: 5000.0 };
    let mut steps = Vec::new();
    loop {
        assert!(steps.len() < 60);
        match search.next(&steps) {
            ControlFlow::Continue(rate) => steps.push(service(rate)),
            ControlFlow::Break(ending) => return Sweep::of(1, steps, ending),
        }
    }
}

fn serving(capacity: f64, rate: f64) -> Step {
    Bound::default().judge(rate, rate.min(capacity), 0.01, 0.0)
}

#[test]
fn the_search_finds_any_capacity_within_two_percent_despite_a_pause() {
    for capacity in (0..60).map(|power| 0.6 * 1.16_f64.powi(power)) {
        let mut tried = 0;
        let sweep = search(|rate| {
            tried += 1;
            serving(if tried == 3 { 0.0 } else { capacity }, rate)
        });
        assert_near(sweep.capacity, capacity, 0.02);
        assert_eq!(sweep.ending, Ending::Service);
    }
}

#[test]
fn a_bad_minute_at_any_point_does_not_cap_the_search() {
    for first in 0..8 {
        let mut tried = 0;
        let sweep = search(|rate| {
            tried += 1;
            let step = serving(400.0, rate);
            let is_paused = (first..first + 4).contains(&(tried - 1));
            Step { verdict: if is_paused { Verdict::Slow } else { step.verdict }, ..step }
        });
        assert_near(sweep.capacity, 400.0, 0.02);
    }
}

#[test]
fn the_search_says_what_stopped_it() {
    let unbroken = search(|rate| serving(1e9, rate));
    assert_eq!((unbroken.capacity, unbroken.ending), (5000.0, Ending::HighestRate));
    assert_eq!(search(|rate| serving(0.0, rate)).capacity, 0.0);
    let weak = search(|rate| Step {
        verdict: if rate > 700.0 { Verdict::Unsent } else { Verdict::Within },
        ..serving(1e9, rate)
    });
    assert_eq!(weak.ending, Ending::Generator);
}

#[test]
fn each_shape_is_chosen_for_its_own_curve_and_inverts() {
    type Serves = fn(f64) -> f64;
    let cases: [(Shape, Serves); 4] = [
        (Shape::Proportional, |c| 100.0 * c),
        (Shape::Linear, |c| 125.0 * c + 209.0),
        (Shape::Saturating, |c| 200.0 * c / (1.0 + 0.5 * c)),
        (Shape::Quadratic, |c| 40.0 + 20.0 * c + 9.0 * c * c),
    ];
    for (shape, truth) in cases {
        let measure = |pods: u32| (pods, truth(pods.into()) * noise(pods.into(), 0.01));
        let curve = Curve::fit(&(1..=6).map(measure).collect::<Vec<_>>()).remove(0);
        assert_eq!(curve.shape, shape, "{curve:?}");
        assert_eq!(whole_pods(curve.capacity.pods_for(truth(3.5))), 4, "{curve:?}");
    }
    let paper = Curve::fit(&[(1, 334.0), (2, 459.0), (3, 584.0)]);
    assert_eq!(paper[0].formula, "125c + 209");
    assert!(paper.iter().all(|curve| curve.shape != Shape::Quadratic));
    assert_eq!(Curve::fit(&[(4, 100.0)])[0].formula, "25c");
    assert_eq!(Curve::fit(&[]), []);
}

#[test]
fn a_plan_keeps_to_the_least_of_the_load_test_and_the_thresholds() {
    let samples: Vec<_> = (0..1440).map(|minute| sample(minute, daily_load(minute))).collect();
    let profile = |capacity, ending, pod| {
        let sweeps = vec![Sweep { pods: 2, capacity, ending, steps: Vec::new() }];
        let (at, bound) = (Time::default(), Bound::default());
        let load_tests = vec![LoadTest { at, tool: Tool::Foresail, pod, bound, sweeps }];
        Profile { load_tests, usage: regress(&samples, POD, None), ..Profile::default() }
    };
    let plan = |profile: &Profile| {
        profile.plan().map(|plan| (plan.capacity.of(1).round(), plan.limit)).unwrap()
    };
    let mut slow = profile(120.0, Ending::Service, POD);
    assert_eq!(plan(&slow), (60.0, Limit::LoadTest));
    slow.cost_changes.push(CostChange { at: Time::from_unix(1), ratio: 2.0, release: None });
    assert_eq!(plan(&slow), (30.0, Limit::LoadTest));

    let smaller = PodSize { cpu_cores: Some(0.5), ..POD };
    for no_limit in [
        profile(900.0, Ending::Service, POD),
        profile(120.0, Ending::HighestRate, POD),
        profile(120.0, Ending::Service, smaller),
    ] {
        assert_eq!(plan(&no_limit), (100.0, Limit::Cpu));
    }
}
