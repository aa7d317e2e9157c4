//! A sweep that is run by a pod in the cluster, and reported through its log. Load that went through
//! the API server, or over a laptop's link, would measure those.

use std::path::Path;

use foresail_cluster::WorkloadCopy;
use foresail_probe::{SweepPlan, Trial, sweep};
use foresail_profile::Sweep;
use serde::{Deserialize, Serialize};

use super::sweep::Stop;
use crate::failure::Failure;
use crate::input::read_text;
use crate::output;

const LARGEST_PLAN: u64 = 8 << 20;

#[derive(Serialize, Deserialize)]
enum Line {
    Trial(Trial),
    Ended(Sweep),
}

/// The pod's side.
pub(super) async fn serve(path: &Path) -> Result<(), Failure> {
    let text = read_text(path, LARGEST_PLAN).map_err(Failure::bad_input)?;
    // The parser's own message would quote the plan, which may hold secrets.
    let plan: SweepPlan = serde_json::from_str(&text)
        .map_err(|_| Failure::bad_input("the plan is from another version of Foresail"))?;
    let say = |line: Line| output::print(&format!("{}\n", serde_json::json!(line)));
    let stop = Stop::listen()?;
    let ended = sweep(&plan, stop.asked(), |trial| drop(say(Line::Trial(trial.clone())))).await?;
    say(Line::Ended(ended))
}

/// The user's side.
pub(super) async fn delegate(
    copy: &WorkloadCopy,
    image: &str,
    plan: &SweepPlan,
    mut progress: impl FnMut(&Trial),
) -> Result<Sweep, Failure> {
    let plan = serde_json::to_string(plan).map_err(Failure::failed)?;
    let pod = copy.start_companion(image, &["profile", "--plan"], &plan).await?;
    let (mut ended, mut said) = (None, None);
    let take = |text: &str| match serde_json::from_str(text) {
        Ok(Line::Trial(trial)) => progress(&trial),
        Ok(Line::Ended(sweep)) => ended = Some(sweep),
        Err(_) => drop(said.get_or_insert(text.trim_start_matches("error: ").to_owned())),
    };
    pod.follow(take).await?;
    ended.ok_or_else(|| {
        let said = said.as_deref().unwrap_or("it was killed");
        Failure::Failed(format!("the generator's pod, of {image}, stopped: {said}"))
    })
}
