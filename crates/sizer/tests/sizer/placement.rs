use foresail_sizer::control::{Action, mutation};
use foresail_sizer::objects::Node;
use serde_json::json;

use crate::admission::node;
use crate::story::*;

fn on_a_slow_type(replicas: u32) -> Story {
    let mut story = Story::new(service(json!({"service": {"rps": 100}})), replicas, cpu("1"));
    story.seen.nodes = vec![node("node", "slow"), node("other", "fast")];
    let run = |node_type, rate| json!({"cpu": "1", "pods": 1, "nodeType": node_type, "rate": rate});
    story.seen.findings =
        serde_json::from_value(json!({"runs": [run("slow", 200), run("fast", 600)]})).unwrap();
    story
}

#[test]
fn each_pod_is_moved_once_for_a_better_type_and_never_the_last() {
    // The scheduler puts them all back on the slow node.
    for (replicas, evictions) in [(3, 3), (1, 0)] {
        let mut story = on_a_slow_type(replicas);
        story.serve(180);
        assert_eq!(story.status().choice.as_ref().unwrap().node_type.as_deref(), Some("fast"));
        assert_eq!(story.evictions(), evictions);
        assert!(story.cores() >= 0.66, "it is sized for where it is: {}", story.cores());
    }
}

#[test]
fn without_the_webhook_nothing_is_moved() {
    let mut story = on_a_slow_type(3);
    story.seen.has_webhook = false;
    story.serve(60);
    assert_eq!(story.evictions(), 0);
}

#[test]
fn slowness_that_cpu_does_not_cure_moves_one_pod_off_its_node() {
    let mut story = Story::new(service(json!({"limits": {"maxReplicas": 2}})), 2, cpu("1"));
    (story.seen.nodes, story.delay) = (vec![node("node", ""), node("other", "")], 0.5);
    story.serve(30);
    assert!(
        story.evictions() == 1
            && story.actions.iter().any(|it| it.1 == Action::Shun("node".into()))
    );
}

#[test]
fn a_new_pod_keeps_what_it_had_and_one_from_a_newer_manifest_is_left_alone() {
    let mut story = on_a_slow_type(2);
    story.serve(30);
    let new = story.status().new_pods.clone().unwrap();
    let required = json!({"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": []}}});
    let container = |amount: &str| {
        merged(
            cpu(amount),
            json!({"name": "app", "resources": {"limits": {"nvidia.com/gpu": "1"}}}),
        )
    };
    let pod = |amount: &str| json!({"spec": {"containers": [{"name": "proxy"}, container(amount)], "affinity": required}});
    let patch = mutation(&pod("1"), &new, "type");
    assert_eq!(patch[0]["path"], "/spec/containers/1");
    assert_eq!(patch[0]["value"], container(&new.choice.as_ref().unwrap().cpu.to_string()));
    assert_eq!(merged(patch[1]["value"].clone(), required.clone()), patch[1]["value"]);
    assert!(mutation(&pod("3"), &new, "type").is_empty());
}

#[test]
fn a_node_admits_by_taints_selector_and_required_affinity() {
    let taints = json!([{"key": "gpu", "value": "yes", "effect": "NoSchedule"}]);
    let node =
        Node::of(&json!({"metadata": {"labels": {"zone": "a"}}, "spec": {"taints": taints}}));
    let rule = |operator| {
        let terms =
            json!([{"matchExpressions": [{"key": "zone", "operator": operator, "values": ["a"]}]}]);
        json!({"affinity": {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": terms}}}})
    };
    let admits =
        |more| node.admits(&merged(json!({"tolerations": [{"key": "gpu", "value": "yes"}]}), more));
    assert!(
        admits(json!({})) && admits(rule("In")) && admits(json!({"nodeSelector": {"zone": "a"}}))
    );
    assert!(!admits(json!({"tolerations": [{"key": "gpu", "value": "no"}]})));
    assert!(!admits(rule("NotIn")) && !admits(json!({"nodeSelector": {"zone": "b"}})));
}
