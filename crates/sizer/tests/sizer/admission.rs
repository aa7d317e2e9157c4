use std::collections::BTreeMap;
use std::sync::Arc;

use foresail_cluster::Key;
use foresail_place::allocate::{Shortfall, Size};
use foresail_series::Time;
use foresail_sizer::control::{Admission, Claim, admit};
use foresail_sizer::objects::Node;
use serde_json::json;

pub fn node(name: &str, node_type: &str) -> Arc<Node> {
    let status = json!({"allocatable": {"cpu": "16", "memory": "64Gi"}});
    Arc::new(Node::of(
        &json!({"metadata": {"name": name, "labels": {"type": node_type}}, "status": status}),
    ))
}

fn cores(cores: f64) -> Size {
    Size { cores, memory_gib: 1.0 }
}

fn waiting(name: &str, size: f64, priority: Option<i32>) -> Claim {
    Claim {
        key: Key::new("jobs", name),
        size: cores(size),
        pods: 1,
        priority,
        waiting_since: Some(Time::default()),
        ..Claim::default()
    }
}

fn running(name: &str, size: f64, priority: Option<i32>) -> Claim {
    Claim { nodes: vec!["a".into()], waiting_since: None, ..waiting(name, size, priority) }
}

/// Case 26.
#[test]
fn thirty_at_once_are_counted_as_they_are_placed_and_so_spread() {
    let taken = BTreeMap::from([("a".to_owned(), cores(3.0)), ("b".to_owned(), cores(3.0))]);
    let claims: Vec<Claim> = (0..30).map(|at| waiting(&at.to_string(), 1.0, Some(0))).collect();
    let mut counts = BTreeMap::new();
    for (_, answer) in
        admit(&["a", "b", "idle"].map(|name| node(name, "")), &taken, &claims).unwrap()
    {
        let Admission::Start { nodes, .. } = answer else { panic!("{answer:?}") };
        *counts.entry(nodes[0].clone()).or_insert(0) += 1;
    }
    assert!(
        counts.len() == 3 && counts.values().all(|count| (8..=12).contains(count)),
        "{counts:?}"
    );
}

#[test]
fn the_higher_priority_gets_the_room_that_best_effort_yields_and_nothing_else_is_evicted() {
    let claims = [
        running("spare", 6.0, None),
        running("old", 6.0, Some(-5)),
        waiting("low", 8.0, Some(1)),
        waiting("high", 8.0, Some(2)),
    ];
    let answers =
        admit(&[node("a", "")], &[("a".to_owned(), cores(12.0))].into(), &claims).unwrap();
    let start = Admission::Start { nodes: vec!["a".into()], yielding: vec![claims[0].key.clone()] };
    assert_eq!(
        answers,
        [
            (claims[3].key.clone(), start),
            (claims[2].key.clone(), Admission::Hold(Shortfall::NoRoom))
        ]
    );
}

#[test]
fn a_job_waits_rather_than_slow_a_service() {
    let (mut service, mut job) = (running("web", 4.0, Some(0)), waiting("sort", 8.0, Some(0)));
    (service.interference.sensitivity[1], job.interference.pressure[1]) = (0.8, 0.9);
    let answers =
        admit(&[node("a", "")], &[("a".to_owned(), cores(4.0))].into(), &[service, job]).unwrap();
    assert_eq!(answers[0].1, Admission::Hold(Shortfall::Interference));
}
