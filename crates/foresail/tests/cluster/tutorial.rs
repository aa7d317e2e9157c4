//! The commands in docs/tutorial.md, as they are written.

use std::path::Path;

use serde_json::json;

use crate::setup::*;
use crate::tools::*;

#[test]
fn the_tutorial_leads_to_a_floor_and_back() {
    if !has_cluster() {
        return;
    }
    let here = Namespace::fresh("test-tutorial");
    service(here, "web", 1);
    let mut hpa = hpa("web", 4);
    let target = "/spec/metrics/0/resource/target/averageUtilization";
    *hpa.pointer_mut(target).unwrap() = json!(70);
    // Keeps the other tests' operator away.
    hpa["metadata"]["labels"] = json!({"edge": "true"});
    here.apply(&hpa.to_string());

    let folder = tempfile::tempdir().unwrap();
    let (repository, tag) = operator_image();
    let programs = Path::new(env!("CARGO_BIN_EXE_foresail")).parent().unwrap();
    let mut script = format!(
        "cd '{}'; ln -s '{CHART}'/../../{{charts,examples}} .; PATH='{}':$PATH\n\
         namespace={} service=web prometheus={} repository={repository} tag={tag}\n",
        folder.path().display(),
        programs.display(),
        here.0,
        prometheus_url(),
    );
    // Releases' shares must not overlap, so this one takes what the other leaves.
    script +=
        "helm() { [ $1 = install ] && set -- \"$@\" --set selector=edge; command helm \"$@\"; }\n";
    let page = include_str!("../../../../docs/tutorial.md");
    script.extend(page.split("```sh\n").skip(1).filter_map(|block| block.split("```").next()));
    let printed =
        try_run("bash", &["-eux", "-c", &script], "").unwrap_or_else(|log| panic!("{log}"));

    assert!(printed.contains("test-tutorial/web  Observe"), "{printed}");
    assert!(folder.path().join("report.html").exists());
    let restored = here.get("hpa/web");
    assert!(!is_marked(&restored) && floor(&restored) == 1, "{restored}");
    assert_eq!(restored.pointer(target), Some(&json!(70)));
}
