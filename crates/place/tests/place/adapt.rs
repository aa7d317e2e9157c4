use foresail_place::adapt::{Advice, Monitor, Reading};
use foresail_place::classify::Outcome;
use foresail_place::library::{Findings, Probe};

use crate::allocate::{cluster, single};

/// What is advised of one pod with a target of 400, by the number of its reading.
fn advice(readings: impl IntoIterator<Item = (f64, f64)>) -> Vec<(usize, Advice)> {
    let (mut monitor, workload) = (Monitor::default(), single(400.0));
    let all = readings.into_iter().enumerate().map(|(at, (pace, slowdown))| {
        let reading = Reading { pace: Outcome::Value(pace), slowdown };
        (at, monitor.observe(15 * at as i64, &workload, &[reading]))
    });
    all.filter(|it| it.1 != Advice::Leave).collect()
}

#[test]
fn a_fall_is_a_new_phase_unless_a_neighbour_explains_it() {
    let then = |reading| advice([[(420.0, 1.0); 12], [reading; 12]].concat());
    let is_change = |it: &(usize, Advice)| it.1 == Advice::Reclassify;
    assert_eq!(then((420.0, 1.0)), [(3, Advice::Adjust)]);
    assert_eq!(then((280.0, 1.0)).into_iter().filter(is_change).count(), 1);
    let crowded = then((280.0, 1.5));
    assert!(crowded.len() > 1 && !crowded.iter().any(is_change), "{crowded:?}");
}

#[test]
fn an_unknown_pace_is_not_a_slow_one() {
    for pace in [f64::NAN, 0.0, -1.0, f64::INFINITY] {
        assert_eq!(advice([(pace, 1.0); 12]), []);
    }
}

#[test]
fn what_a_pod_achieves_is_recorded_as_if_it_ran_alone() {
    let (mut cluster, workload, mut monitor) = (cluster(&[1]), single(400.0), Monitor::default());
    let shape = cluster.submit(0, &workload).unwrap().plan.unwrap().shape;
    let reading = Reading { pace: Outcome::Value(200.0), slowdown: 1.5 };
    assert_eq!(monitor.observe(0, &workload, &[reading]), Advice::Adjust);
    let mut findings = Findings::new();
    monitor.record(&cluster, 0, &workload, &mut findings);
    assert_eq!(findings, [(Probe::Rate { shape, node_type: 1 }, Outcome::Value(300.0))].into());
}
