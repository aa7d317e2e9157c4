use std::collections::BTreeMap;

use foresail_place::allocate::{Cluster, Target, Workload};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use crate::allocate::{cluster, contending, nodes, predicted, service, single};

fn cores(cluster: &Cluster, id: usize) -> f64 {
    cluster.plan(id).unwrap().pods.iter().map(|pod| pod.size.cores).sum()
}

#[test]
fn idle_cores_are_lent_and_come_back_even_for_best_effort() {
    let (mut cluster, own) = (cluster(&[0]), single(200.0));
    cluster.submit(0, &own).unwrap();
    let first = cluster.with_loans(&[(0, &own)], None).unwrap();
    assert_eq!((cores(&cluster, 0), cores(&first, 0)), (2.0, 8.0));
    let spare = Workload { target: Target::BestEffort, ..service(0.0) };
    assert!(cluster.submit(1, &spare).unwrap().admitted);
    assert_eq!(cores(&cluster.with_loans(&[(0, &own)], Some(&first)).unwrap(), 0), 4.0);
}

#[test]
fn a_service_borrows_nothing_and_a_cost_limit_holds() {
    let limited = Workload { cost_limit: Some(0.5), ..single(200.0) };
    for (own, most) in [(service(200.0), 2.0), (limited, 4.0)] {
        let mut cluster = cluster(&[0]);
        cluster.submit(0, &own).unwrap();
        assert_eq!(cores(&cluster.with_loans(&[(0, &own)], None).unwrap(), 0), most);
    }
}

#[test]
fn loans_overfill_no_node_move_no_pod_and_break_no_promise() {
    let mut loans = 0;
    for seed in 0..100 {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        let (mut cluster, mut placed, mut lent) = (cluster(&[0, 0, 1]), BTreeMap::new(), None);
        for id in 0..10 {
            let rate = random.random_range(50.0..500.0);
            let mut new = contending(service(rate), random.random(), random.random());
            if random.random_bool(0.7) {
                new.target = Target::Throughput { rate };
            }
            if cluster.submit(id, &new).unwrap().admitted {
                placed.insert(id, new);
            }
            let all = Vec::from_iter(placed.iter().map(|(&id, workload)| (id, workload)));
            let next = cluster.with_loans(&all, lent.as_ref()).unwrap();
            for (id, rate) in predicted(&next, &placed) {
                assert!(rate >= placed[&id].target.rate() * (1.0 - 1e-6), "seed {seed}");
                assert_eq!(nodes(&next, id), nodes(&cluster, id));
                loans += usize::from(cores(&next, id) > cores(&cluster, id));
            }
            lent = Some(next);
        }
    }
    assert!(loans > 500, "{loans}");
}
