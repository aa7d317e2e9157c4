//! `--import`

use foresail_profile::{Ending, LoadTest, PodSize, Sweep, Tool, Verdict};
use foresail_source::file::Location;
use foresail_source::file::load_test::{self, Tester};

use super::{Measured, ProfileArgs, now};
use crate::failure::Failure;

const MOST_RUNS: usize = 2000;
/// Fortio's time runs until its last answer, so even a service that keeps up reads a little low.
const KEPT_UP: f64 = 0.95;

pub(super) fn measure(args: &ProfileArgs) -> Result<Measured, Failure> {
    let (bound, mut measured) = (args.bound(), Measured::default());
    let (mut steps, mut tester, mut at) = (Vec::new(), None, None);
    for path in &args.import {
        let location = Location::named(path);
        let refuse = |cause: String| Failure::bad_input(format!("{location}: {cause}"));
        let results =
            load_test::read(location, bound.percentile).map_err(|e| refuse(e.to_string()))?;
        if *tester.get_or_insert(results.tester) != results.tester {
            return Err(refuse("import the results of one tool at a time".into()));
        }
        at = at.max(results.at);
        measured.warnings.extend(results.warnings.iter().map(|text| format!("{location}: {text}")));
        steps.extend(results.runs.iter().map(|run| {
            let missed = run.asked.filter(|asked| run.answered < KEPT_UP * asked);
            bound.judge(
                missed.unwrap_or(run.answered),
                run.answered,
                run.latency_seconds,
                run.errors,
            )
        }));
        if steps.len() > MOST_RUNS {
            return Err(refuse(format!("there are more than the limit of {MOST_RUNS} runs")));
        }
    }
    let Some(tester) = tester else { return Ok(measured) };
    steps.sort_by(|a, b| a.offered.total_cmp(&b.offered));
    // Under overload a closed loop's rate stands still or falls, so any broken bound counts.
    let broke = steps.iter().any(|step| step.verdict != Verdict::Within);
    let ending = if broke { Ending::Service } else { Ending::HighestRate };
    let tool = match tester {
        Tester::Fortio => Tool::Fortio,
        Tester::Locust => Tool::Locust,
    };
    measured.facts.push(("source", format!("results of {tool:?}")));
    if bound.latency_seconds.is_none() {
        measured.warnings.push("any latency is accepted; give a bound with --latency".into());
    } else {
        measured.warnings.push(format!(
            "{tool:?} waits for each answer before it sends the next request on that connection, \
             so near the limit its latencies read low"
        ));
    }
    let sweeps = vec![Sweep::of(args.pods.unwrap_or(1), steps, ending)];
    let pod = args.pod_size(PodSize::default());
    measured.test = Some(LoadTest { at: at.unwrap_or_else(now), tool, pod, bound, sweeps });
    Ok(measured)
}
