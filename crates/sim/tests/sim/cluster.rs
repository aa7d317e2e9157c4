use foresail_place::allocate::Size;
use foresail_sim::Traffic;
use foresail_sim::cluster::{Group, Kind, Outcome, Policy, Scenario, Servers};

fn scenario(servers: usize, workloads: Vec<Group>) -> Scenario {
    let servers =
        [("small", 32.0, 1.0), ("large", 64.0, 1.2)].map(|(name, memory_gib, price)| Servers {
            name: name.to_owned(),
            count: servers / 2,
            size: Size { cores: 16.0, memory_gib },
            price,
            platform: None,
        });
    Scenario {
        duration: 3600,
        warm_up: 300,
        seed: 1,
        servers: servers.into(),
        workloads,
        phase_changes: 0.0,
        stragglers: 0.0,
        lend: false,
        parameters: Default::default(),
        measurements: None,
    }
}

fn run(scenario: &Scenario, policy: Policy) -> Outcome {
    scenario.run(policy, &|_| {}).unwrap()
}

fn mixed() -> Vec<Group> {
    let group = |kind, count, ambition| Group { every: 5, ambition, ..Group::new(kind, count) };
    vec![
        group(Kind::Job, 3, [0.15, 0.3]),
        group(Kind::Service, 6, [0.02, 0.06]),
        group(Kind::Throughput, 20, [0.15, 0.4]),
        group(Kind::BestEffort, 20, [1.0; 2]),
    ]
}

#[test]
fn targets_are_met_where_reservations_fill_the_cluster_and_miss_them() {
    let scenario = scenario(16, mixed());
    let [baseline, ours] = [Policy::Reservations, Policy::Foresail].map(|it| run(&scenario, it));
    assert!(ours.on_target.share() > Some(0.9), "{:?}", ours.kinds);
    assert!(ours.on_target.count > baseline.on_target.count && ours.cost < baseline.cost);
}

#[test]
fn no_policy_overfills_a_server_and_each_repeats_exactly() {
    let scenario =
        Scenario { duration: 900, phase_changes: 4.0, stragglers: 8.0, ..scenario(4, mixed()) };
    for policy in Policy::ALL {
        let outcome = run(&scenario, policy);
        assert!(outcome.heat.iter().flatten().all(|share| (0.0..=1.0).contains(share)));
        assert!(0.0 < outcome.useful && outcome.useful <= outcome.utilisation, "{policy:?}");
        assert!(outcome.utilisation <= outcome.reserved && outcome.reserved <= 1.0, "{policy:?}");
        assert_eq!(outcome, run(&scenario, policy));
    }
}

#[test]
fn a_service_follows_its_load_for_less_than_its_peak_would_cost() {
    let service =
        |load| Group { load, lasting: 7200, ambition: [0.3; 2], ..Group::new(Kind::Service, 1) };
    let [flat, wave] =
        [vec![], vec![Traffic::Sine { low: 1.0, high: 5.0, period: 3600 }]].map(|load| {
            run(&Scenario { duration: 7200, ..scenario(8, vec![service(load)]) }, Policy::Foresail)
        });
    assert!(
        wave.workloads[0].attained > 0.97 && wave.cost < 0.85 * flat.cost,
        "{:?}",
        wave.workloads
    );
}

#[test]
fn phase_changes_and_stragglers_are_noticed() {
    let seen = run(
        &Scenario { phase_changes: 1.0, stragglers: 6.0, ..scenario(24, mixed()) },
        Policy::Foresail,
    )
    .detection;
    assert!(
        seen.phase_changes.share() > Some(0.5) && seen.stragglers.share() > Some(0.5),
        "{seen:?}"
    );
}

#[test]
fn an_impossible_target_runs_and_says_why() {
    let greedy = Group { ambition: [3.0; 2], ..Group::new(Kind::Throughput, 1) };
    let outcome = &run(&scenario(2, vec![greedy]), Policy::Foresail).workloads[0];
    assert!((0.28..0.34).contains(&outcome.attained), "{outcome:?}");
    assert!(outcome.note.as_ref().unwrap().contains("no size or count"));
}

#[test]
fn lending_keeps_servers_busier_and_work_ends_sooner() {
    let firm = Scenario { duration: 1200, ..scenario(24, mixed()) };
    let [lent, firm] =
        [Scenario { lend: true, ..firm.clone() }, firm].map(|it| run(&it, Policy::Foresail));
    let pace = |it: &Outcome| it.workloads.iter().map(|it| it.attained).sum::<f64>();
    assert!(lent.useful > 1.1 * firm.useful && pace(&lent) > pace(&firm), "{:?}", lent.kinds);
    assert!(lent.on_target.share() > Some(0.9) && lent.reserved <= 1.0, "{:?}", lent.kinds);
}
