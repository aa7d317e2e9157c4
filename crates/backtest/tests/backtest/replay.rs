use foresail_backtest::{DemandSource, Load, replay_engine, synthetic};
use foresail_scale::{Mode, Policy};
use foresail_series::HOUR;

use super::*;

#[test]
fn a_step_under_the_stock_hpa_costs_what_can_be_worked_out_by_hand() {
    let backtest = run(&minutes(20, |minute| if minute < 10 { 700.0 } else { 1100.0 }), setup());
    // Ten pods are full from minute 10. That is seen 30 s later, and five more come 120 s after it.
    let today = backtest.today.totals;
    assert_eq!((today.unserved, today.minutes_over_capacity), (100.0 * 150.0, 2.5));
    assert_eq!((today.pod_minutes, today.scale_changes), (10.0 * 10.5 + 15.0 * 9.5, 1));
    let oracle = backtest.oracle.totals;
    assert_eq!((oracle.unserved, oracle.pod_minutes), (0.0, 7.0 * 8.0 + 11.0 * 12.0));
}

#[test]
fn an_hpa_that_sees_a_burst_answers_a_step_at_once() {
    let step = minutes(30, |minute| if minute < 10 { 700.0 } else { 1400.0 });
    let today = |burst| run(&step, Setup { burst, ..setup() }).today.totals;
    let (capped, seen) = (today(1.0), today(4.0));
    // Both cover it 150 s later, but only one has gone straight to 20 pods.
    assert_eq!((seen.unserved, seen.scale_changes), (400.0 * 150.0, 1));
    assert!(capped.scale_changes > 1);
}

#[test]
fn pods_that_another_metric_holds_run_under_every_policy() {
    let backtest =
        run(&minutes(60, |_| 100.0), Setup { held: Some(minutes(30, |_| 8.5)), ..setup() });
    assert!(backtest.runs().all(|run| run.totals.pod_minutes == 9.0 * 60.0));
}

#[test]
fn no_decision_depends_on_load_that_could_not_yet_be_seen() {
    let shop = synthetic::web_shop(2).unwrap();
    let change = 2000;
    let other = |minute| shop.rate(minute).unwrap() * if minute < change { 1.0 } else { 3.0 };
    let loads = [&minutes(2880, |minute| shop.rate(minute).unwrap()), &minutes(2100, other)]
        .map(|series| Load::new(series, 0));
    for (policy, demand) in Policy::ALL
        .map(|policy| (policy, DemandSource::Requests))
        .into_iter()
        .chain([(Policy::Foresail, DemandSource::Cpu)])
    {
        let mut setup = Setup { demand, ..setup() };
        setup.engine.policy = policy;
        let [plain, changed] = loads.each_ref().map(|load| replay_engine(load, &setup).unwrap().1);
        let first = plain.iter().zip(&changed).position(|(a, b)| a != b).unwrap();
        assert!((4 * change + 2..4 * change + 30).contains(&first), "{policy:?} at tick {first}");
    }
}

#[test]
fn a_plan_of_24_over_22_pods_is_met_by_a_floor_and_lost_in_a_metrics_tolerance() {
    let series = minutes(20, |_| 22.0 * 70.0);
    let last = |mode| {
        let mut setup = setup();
        (setup.engine.mode, setup.engine.safety_target) = (mode, 70);
        setup.engine.minimums = vec!["00:10-01:00=24".parse().unwrap()];
        let backtest = run(&series, setup);
        let row = backtest.timeline().last().unwrap();
        (row.decision.replicas, row.outcome.replicas)
    };
    assert_eq!([last(Mode::Floor), last(Mode::Metric)], [(24, 24), (24, 22)]);
}

#[test]
fn with_cpu_as_demand_the_engine_never_sees_more_than_was_served() {
    let series = minutes(124, |minute| if minute < 120 { 500.0 } else { 9000.0 });
    let asked_at_first_sight = |demand| {
        let mut setup = Setup { demand, ..setup() };
        setup.engine.mode = Mode::Direct;
        run(&series, setup).decisions[4 * 120 + 2].replicas
    };
    assert!(asked_at_first_sight(DemandSource::Requests) >= 90);
    assert!((6..30).contains(&asked_at_first_sight(DemandSource::Cpu)));
}

#[test]
fn a_gap_is_not_scored_and_no_policy_takes_it_for_silence() {
    let gap = 300..310;
    let series = minutes(400, |minute| if gap.contains(&minute) { f64::NAN } else { 3000.0 });
    let backtest = run(&series, setup());
    assert_eq!((backtest.input.points, backtest.input.missing), (390, 10));
    assert_eq!(backtest.load.scored_seconds(), 390 * MINUTE);
    for run in backtest.runs() {
        assert_eq!(run.totals.unserved, 0.0, "{}", run.name);
    }
}

#[test]
fn a_coarse_step_and_a_low_maximum_are_warned_of() {
    let hourly = Series::new(START, HOUR, Unit::PerSecond, vec![20_000.0; 3]).unwrap();
    let warnings = run(&hourly, setup()).warnings();
    assert!(warnings[0].contains("a step of 1 h is too coarse"), "{warnings:?}");
    assert!(warnings[1].contains("over a tenth of the load unserved"), "{warnings:?}");
    assert!(warnings[2].contains("needs 200 pods or more and the maximum is 100"), "{warnings:?}");
    assert!(run(&minutes(180, |_| 2000.0), setup()).warnings().is_empty());
}
