use foresail_backtest::{Advice, Fleet, FleetMember, Role, Verdict, synthetic};

use super::*;

#[test]
fn predictable_traffic_is_better_off_with_foresail_and_the_two_steps_are_shown_apart() {
    let backtest = run(&synthetic::web_shop(5).unwrap(), setup());
    let cost = |role| backtest.run_as(role).unwrap().totals.cost(&backtest.setup);
    let order = [Role::Oracle, Role::Engine, Role::Retuned, Role::Today].map(cost);
    assert!(order.is_sorted(), "{order:?}");
    let verdict = Verdict::of(&backtest);
    assert_eq!(verdict.advice, Advice::UseForesail);
    let points = verdict.points.join("\n");
    for phrase in ["only adds pods", "from 70% to 80%", "only if nodes go too"] {
        assert!(points.contains(phrase), "{points}");
    }
}

#[test]
fn flat_traffic_needs_only_a_retuned_hpa_and_then_nothing() {
    let series = minutes(3 * 1440, |_| 2000.0);
    let backtest = run(&series, setup());
    let verdict = Verdict::of(&backtest);
    assert_eq!(verdict.advice, Advice::RetuneHpa);
    assert!(verdict.hpa_patch.unwrap().contains("averageUtilization: 90"));

    let mut retuned = setup();
    (retuned.engine.original, retuned.engine.safety_target) = (backtest.retuned_spec, 90);
    assert_eq!(Verdict::of(&run(&series, retuned)).advice, Advice::LeaveAlone);
}

#[test]
fn a_short_history_is_learning_and_says_when_it_will_do() {
    for (samples, wait) in
        [(0, "2 d more."), (1, "on Wed 3 Jan 2024 00:00"), (100, "1 d 22 h more")]
    {
        let verdict = Verdict::of(&run(&minutes(samples, |_| 1000.0), setup()));
        assert_eq!(verdict.advice, Advice::Learning);
        assert!(verdict.points[0].contains(wait), "{verdict:?}");
    }
}

#[test]
fn a_fleet_is_ranked_by_what_there_is_to_gain() {
    let services = [("idle", 0.0), ("large", 5000.0), ("small", 1000.0)]
        .map(|(name, rate)| (name, minutes(2 * 1440, |_| rate)));
    let members =
        services.iter().map(|(name, series)| FleetMember { name, series, setup: setup() });
    let fleet = Fleet::run(members.collect(), &|_| {}).unwrap();
    let names: Vec<_> = fleet.services.iter().map(|service| service.name.as_str()).collect();
    assert_eq!(names, ["large", "small", "idle"]);
    assert_eq!(fleet.services[2].verdict.advice, Advice::NoTraffic);
}
