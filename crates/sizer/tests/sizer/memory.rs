use foresail_sizer::resource::Status;
use serde_json::{Value, json};

use crate::story::*;

fn story(container: Value) -> Story {
    Story::new(
        service(json!({"limits": {"minCpu": 1}})),
        1,
        merged(json!({"resources": {"requests": {"cpu": "1"}}}), container),
    )
}

fn mebibytes(story: &Story) -> [Option<f64>; 2] {
    let memory = story.seen.pods[0].has().memory;
    [memory.request, memory.limit].map(|bytes| Some(bytes? / MEBIBYTE))
}

/// Case 23.
#[test]
fn the_advice_covers_the_peak_at_the_start_and_a_fixed_heap_is_not_lowered_in_place() {
    for (command, in_place) in [("serve", 1300.0), ("java", 4096.0)] {
        let mut story =
            story(json!({"command": [command], "resources": {"requests": {"memory": "4Gi"}}}));
        story.add_pod();
        story.memory = 1.1 * 1024.0 * MEBIBYTE;
        (0..2).for_each(|_| story.tick(0.1));
        story.memory = 450.0 * MEBIBYTE;
        story.serve(23 * 60);
        assert_eq!(mebibytes(&story), [Some(4096.0), None]);
        story.serve(2 * 60);
        assert_eq!(mebibytes(&story), [Some(in_place), None]);
        story.seen.pods.clear();
        story.serve(1);
        assert_eq!(mebibytes(&story), [Some(1300.0), None]);
    }
}

#[test]
fn memory_is_not_lowered_until_a_start_has_been_seen() {
    let mut story = story(json!({"resources": {"requests": {"memory": "4Gi"}}}));
    story.add_pod();
    story.seen.now = story.seen.now + 600;
    story.memory = 450.0 * MEBIBYTE;
    story.serve(25 * 60);
    assert_eq!(mebibytes(&story), [Some(4096.0), None]);
}

/// Case 24.
#[test]
fn twenty_kills_raise_the_cap_once_and_say_so() {
    let mut story = story(json!({"resources": {"limits": {"memory": "1Gi"}}}));
    story.add_pod();
    for _ in 0..20 {
        let pod = &mut story.seen.pods[0];
        (pod.killed_at, pod.restarts) = (pod.has().memory.limit, pod.restarts + 1);
        story.memory = pod.killed_at.unwrap();
        story.serve(2);
    }
    assert_eq!((mebibytes(&story), story.actions.len()), ([Some(1300.0); 2], 1));
    let condition = story.status().condition(Status::MEMORY).unwrap();
    assert!(condition.message.starts_with("the cap of 1Gi is too low"), "{condition:?}");
}
