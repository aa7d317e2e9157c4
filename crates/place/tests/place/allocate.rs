use std::collections::BTreeMap;

use foresail_place::allocate::{
    BadRequest, Cluster, Interference, Node, NodeType, Profile, Queue, Running, Shape, Shortfall,
    Size, Step, Target, Utility, Workload,
};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

const NODE: Size = Size { cores: 8.0, memory_gib: 16.0 };

/// Nodes of type 0 cost 1, and those of type 1 cost 3 and are twice as fast.
fn cluster_of(nodes: Vec<Node>) -> Cluster {
    let node_type =
        |price: f64| NodeType { name: price.to_string(), size: NODE, price, contention: 1.0 };
    Cluster::new(vec![node_type(1.0), node_type(3.0)], nodes).unwrap()
}

pub fn cluster(types: &[usize]) -> Cluster {
    cluster_of(
        types.iter().map(|&node_type| Node { node_type, outside: Size::default() }).collect(),
    )
}

/// One to three pods of 1, 2, 4 or 8 cores.
pub fn shapes() -> Vec<Shape> {
    let shape = |count, cores: f64| Shape {
        count,
        sizes: vec![Some(NODE.times(cores / 8.0)); 2],
        parameters: Vec::new(),
    };
    (1..=3).flat_map(|count| [1.0, 2.0, 4.0, 8.0].map(|cores| shape(count, cores))).collect()
}

/// A slow core serves 100.
pub fn service(rps: f64) -> Workload {
    let rates = |shape: &Shape| {
        [100.0, 200.0].map(|core| core * shape.count as f64 * shape.sizes[0].unwrap().cores)
    };
    let rates = shapes().iter().map(|shape| rates(shape).to_vec()).collect();
    let profile = Profile { shapes: shapes().into(), rates, interference: Interference::default() };
    Workload::new(profile, Target::Service { rps })
}

pub fn contending(mut workload: Workload, sensitivity: f64, pressure: f64) -> Workload {
    workload.profile.interference.sensitivity[1] = sensitivity;
    workload.profile.interference.pressure[1] = pressure;
    workload
}

pub fn single(rate: f64) -> Workload {
    Workload { target: Target::Throughput { rate }, ..service(0.0) }
}

pub fn nodes(cluster: &Cluster, id: usize) -> Vec<usize> {
    cluster.plan(id).unwrap().pods.iter().map(|pod| pod.node).collect()
}

#[test]
fn the_cheap_type_is_taken_until_only_the_fast_one_will_do() {
    for (rate, node, cost) in [(400.0, 0, 0.5), (900.0, 1, 3.0)] {
        let plan = cluster(&[0, 1]).submit(0, &single(rate)).unwrap().plan.unwrap();
        assert_eq!((plan.pods[0].node, plan.cost), (node, cost));
    }
    let job = Workload { target: Target::Job { work: 72_000.0, seconds: 60.0 }, ..service(0.0) };
    // A job is paid for until it ends, so 16 slow cores cost no more than the 12 that would do.
    let plan = cluster(&[0, 0, 1]).submit(0, &job).unwrap().plan.unwrap();
    assert_eq!((plan.cost, plan.rate), (2.0, 1600.0));
}

#[test]
fn contenders_are_kept_apart_whichever_comes_first() {
    let (victim, bully) =
        (contending(single(400.0), 1.0, 0.0), contending(single(400.0), 0.0, 1.0));
    for [first, second] in [[&victim, &bully], [&bully, &victim]] {
        let mut crowded = cluster(&[0]);
        crowded.submit(0, first).unwrap();
        let answer = crowded.submit(1, second).unwrap();
        assert_eq!((answer.admitted, answer.shortfall), (false, Some(Shortfall::Interference)));
    }
}

#[test]
fn a_target_that_is_not_met_gets_the_best_there_is_and_the_reason() {
    let ask = |workload: Workload| {
        let answer = cluster(&[0, 0]).submit(0, &workload).unwrap();
        (answer.admitted, answer.plan.map(|plan| plan.rate), answer.shortfall.unwrap())
    };
    assert_eq!(ask(service(9000.0)), (true, Some(1600.0), Shortfall::OutOfReach));
    let limited = Workload { cost_limit: Some(0.5), ..service(800.0) };
    assert_eq!(ask(limited), (true, Some(400.0), Shortfall::CostLimit));
    let utility = Utility::new(vec![(0.5, 2.0), (1.0, 2.1)]).ok();
    assert_eq!(
        ask(Workload { utility, ..service(800.0) }),
        (true, Some(400.0), Shortfall::NotWorthIt)
    );
}

#[test]
fn best_effort_yields_first_then_lower_priorities_and_equals_wait() {
    let mut cluster = cluster(&[0]);
    let spare = Workload { target: Target::BestEffort, ..service(0.0) };
    cluster.submit(0, &single(400.0)).unwrap();
    assert_eq!((1..9).filter(|&id| cluster.submit(id, &spare).unwrap().admitted).count(), 4);
    let urgent = |rate| Workload { priority: 5, ..single(rate) };
    assert_eq!(cluster.submit(10, &urgent(200.0)).unwrap().evicted, [4, 3]);
    let held = cluster.submit(11, &single(400.0)).unwrap();
    assert_eq!((held.admitted, held.shortfall), (false, Some(Shortfall::NoRoom)));
    assert!(cluster.submit(12, &urgent(400.0)).unwrap().evicted.contains(&0));

    let mut queue = Queue::default();
    [(1, &spare), (3, &single(1.0)), (2, &single(1.0)), (4, &urgent(1.0))]
        .into_iter()
        .for_each(|(id, workload)| queue.hold(id, workload));
    assert_eq!(queue.waiting(), [4, 2, 3, 1]);
}

#[test]
fn pods_placed_at_once_spread_though_one_node_looked_idle() {
    let busy = [0.0, 1.0, 1.0].map(|cores| Node { node_type: 0, outside: NODE.times(cores / 8.0) });
    let (mut cluster, mut small, mut counts) = (cluster_of(busy.to_vec()), single(1.0), [0; 3]);
    let half_a_core = Shape { sizes: vec![Some(NODE.times(1.0 / 16.0)); 2], ..shapes().remove(0) };
    (small.profile.shapes, small.profile.rates) = ([half_a_core].into(), vec![vec![1.0; 2]]);
    for id in 0..30 {
        counts[cluster.submit(id, &small).unwrap().plan.unwrap().pods[0].node] += 1;
    }
    assert!(counts.iter().all(|count| (9..=12).contains(count)), "{counts:?}");
}

#[test]
fn a_workload_grows_in_place_then_out_then_moves_and_settles() {
    let mut cluster = cluster(&[0, 0, 1]);
    cluster.submit(0, &single(200.0)).unwrap();
    let mut step = |workload: Workload| {
        let step = cluster.adjust(0, &workload).unwrap().step;
        assert_eq!(cluster.adjust(0, &workload).unwrap().step, Step::Stay);
        (step, nodes(&cluster, 0))
    };
    assert_eq!(step(service(800.0)), (Step::Resize, vec![0]));
    assert_eq!(step(service(1600.0)), (Step::Scale, vec![0, 1]));
    assert_eq!(step(service(200.0)), (Step::Resize, vec![0, 1]));
    assert_eq!(step(single(1500.0)), (Step::Move, vec![2]));
}

#[test]
fn a_restarted_pod_gets_another_node() {
    let mut cluster = cluster(&[0, 0, 0]);
    cluster.submit(0, &service(1600.0)).unwrap();
    assert!(cluster.restart(0, 0, &service(1600.0)).unwrap().is_some());
    assert_eq!(nodes(&cluster, 0), [1, 2]);
}

#[test]
fn running_pods_are_adopted_as_they_are_or_not_at_all() {
    let (mut cluster, own) = (cluster(&[0, 0]), single(800.0));
    let found = |id, nodes| Running { id, workload: &own, shape: 3, nodes };
    assert_eq!(cluster.adopt(&[found(0, &[1]), found(1, &[2])]), Err(BadRequest::Stray(1)));
    assert_eq!(cluster.plan(0), None);
    cluster.adopt(&[found(0, &[1])]).unwrap();
    assert_eq!(cluster.adjust(0, &own).unwrap().step, Step::Stay);
    assert_eq!(cluster.submit(1, &own).unwrap().plan.unwrap().pods[0].node, 0);
    assert_eq!(cluster.submit(2, &own).unwrap().shortfall, Some(Shortfall::NoRoom));
}

#[test]
fn a_job_about_to_end_is_not_given_pods_that_would_start_too_late() {
    let step = |seconds: f64| {
        let mut cluster = cluster(&[0, 0]);
        cluster.submit(0, &single(800.0)).unwrap();
        let target = Target::Job { work: 1200.0 * seconds, seconds };
        cluster.adjust(0, &Workload { target, startup: 30.0, ..service(0.0) }).unwrap().step
    };
    assert_eq!([step(600.0), step(15.0)], [Step::Scale, Step::Stay]);
}

#[test]
fn faulty_requests_are_refused() {
    let mut cluster = cluster(&[0]);
    assert_eq!(cluster.submit(0, &service(f64::NAN)), Err(BadRequest::Amount("a target")));
    assert_eq!(cluster.adjust(0, &service(1.0)), Err(BadRequest::NotPlaced(0)));
    let mut short = service(1.0);
    short.profile.rates.pop();
    assert_eq!(cluster.submit(0, &short), Err(BadRequest::Misshapen));
}

/// Worked out here from the plans, apart from the allocator's own sums.
pub fn predicted(cluster: &Cluster, placed: &BTreeMap<usize, Workload>) -> BTreeMap<usize, f64> {
    let pods: Vec<_> = placed
        .keys()
        .flat_map(|&id| cluster.plan(id).unwrap().pods.iter().map(move |pod| (id, pod)))
        .collect();
    let mut rates = BTreeMap::new();
    for (at, (id, pod)) in pods.iter().enumerate() {
        let beside =
            pods.iter().enumerate().filter(|(other, it)| *other != at && it.1.node == pod.node);
        let used: f64 = beside.clone().map(|(_, it)| it.1.size.cores).sum();
        assert!(used + pod.size.cores <= NODE.cores, "node {} is overcommitted", pod.node);
        let pressure: f64 = beside
            .map(|(_, it)| placed[&it.0].profile.interference.pressure[1] * it.1.size.cores / 8.0)
            .sum();
        let slowdown = 1.0 + placed[id].profile.interference.sensitivity[1] * pressure;
        *rates.entry(*id).or_default() += pod.rate / slowdown;
    }
    rates
}

#[test]
fn no_node_is_overcommitted_and_no_promise_is_broken_by_an_equal_or_a_lesser() {
    let (mut admitted, mut evicted, mut held) = (0, 0, 0);
    for seed in 0..150 {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        let types: Vec<usize> =
            (0..random.random_range(1..7)).map(|_| random.random_range(0..2)).collect();
        let (mut cluster, mut placed) = (cluster(&types), BTreeMap::<usize, Workload>::new());
        let rank = |it: &Workload| (it.target != Target::BestEffort).then_some(it.priority);
        for _ in 0..60 {
            let id = random.random_range(0..25);
            let mut new = contending(
                service(random.random_range(50.0..1500.0)),
                random.random(),
                random.random(),
            );
            (new.priority, new.headroom) =
                (random.random_range(0..3), random.random_range(0.0..0.3));
            if random.random_bool(0.25) {
                new.target = Target::BestEffort;
            }
            let before = predicted(&cluster, &placed);
            let (victims, short) = if let Some(old) = placed.get(&id) {
                if random.random_bool(0.4) || rank(old).is_none() || rank(&new).is_none() {
                    cluster.remove(id);
                    placed.remove(&id);
                    continue;
                }
                new = Workload { target: new.target, ..old.clone() };
                let change = cluster.adjust(id, &new).unwrap();
                (change.evicted, change.shortfall)
            } else {
                let answer = cluster.submit(id, &new).unwrap();
                held += usize::from(!answer.admitted);
                (answer.evicted, answer.shortfall)
            };
            for victim in victims {
                assert!(rank(&placed.remove(&victim).unwrap()) < rank(&new), "seed {seed}");
                evicted += 1;
            }
            if cluster.plan(id).is_none() {
                continue;
            }
            admitted += 1;
            placed.insert(id, new.clone());
            for (other, rate) in predicted(&cluster, &placed) {
                let due = placed[&other].target.rate();
                let due = match other == id {
                    true if short.is_some() => 0.0,
                    true => due,
                    false => due.min(before[&other]).min(cluster.plan(other).unwrap().rate),
                };
                assert!(
                    rank(&placed[&other]) < rank(&new) || rate >= due * (1.0 - 1e-6),
                    "seed {seed}"
                );
            }
        }
    }
    assert!(admitted > 1000 && evicted > 100 && held > 100, "{admitted} {evicted} {held}");
}
