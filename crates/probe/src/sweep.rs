//! Finds the highest rate that a service keeps within a bound.

use std::ops::ControlFlow;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use foresail_profile::{Bound, Ending, Search, Step, Sweep, Verdict};
use serde::{Deserialize, Serialize};
use tokio::time::{Instant, sleep};

use crate::tally::Tally;
use crate::{BadRequest, Fault, Request, Sender, send, times};

/// A step at a low rate is made long enough for these.
const FEWEST_REQUESTS: f64 = 20.0;
const FIRST_TRIES: usize = 3;
/// How long an overloaded service is given to work off its queue.
const LONGEST_RECOVERY: Duration = Duration::from_secs(30);
const BREATH: Duration = Duration::from_millis(200);

/// Everything that a sweep needs, so that it can be handed to another machine.
#[derive(Clone, Serialize, Deserialize)]
pub struct SweepPlan {
    pub request: Request,
    pub bound: Bound,
    pub pace: Pace,
    /// How many are behind the addresses.
    pub pods: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pace {
    pub first_rate: f64,
    /// From one rate to the next, on the way up.
    pub growth: f64,
    pub highest_rate: f64,
    /// Load at the first rate that is not measured.
    pub warm_up: Duration,
    pub step: Duration,
    /// For the whole sweep.
    pub longest: Duration,
}

/// A step as it was run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trial {
    pub step: Step,
    /// Epoch seconds, until the last answer.
    pub period: (f64, f64),
    pub requests: u64,
    /// What went wrong with the last request that failed.
    pub fault: Option<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum SweepError {
    #[error(transparent)]
    BadRequest(#[from] BadRequest),
    #[error("{address} fails even with no load: {fault}")]
    Broken { address: String, fault: Fault },
}

/// Tells `progress` of each step. When `stop` is ready, or the time is up, the load ends at once and
/// the sweep holds the steps that were finished.
pub async fn sweep(
    plan: &SweepPlan,
    stop: impl Future<Output = ()>,
    mut progress: impl FnMut(&Trial),
) -> Result<Sweep, SweepError> {
    let sender = Sender::new(&plan.request)?;
    let Pace { first_rate, growth, highest_rate, warm_up, longest, .. } = plan.pace;
    let search = Search { first_rate, growth, highest_rate };
    let mut steps = Vec::new();
    let run = async {
        greet(&sender).await?;
        let warming = times(warm_up, |_| first_rate.min(highest_rate));
        let mut tally = Tally::new(plan.bound, first_rate, warm_up);
        send(&sender, warming, |outcome| tally.take(outcome)).await;
        loop {
            let rate = match search.next(&steps) {
                ControlFlow::Continue(rate) => rate,
                ControlFlow::Break(ending) => return Ok::<_, SweepError>(ending),
            };
            if steps.last().is_some_and(|last| last.verdict != Verdict::Within) {
                recover(&sender).await;
            }
            let trial = try_rate(&sender, plan, rate).await;
            progress(&trial);
            steps.push(trial.step);
        }
    };
    let ending = tokio::select! {
        ending = run => ending?,
        () = sleep(longest) => Ending::Time,
        () = stop => Ending::Interrupted,
    };
    Ok(Sweep::of(plan.pods, steps, ending))
}

/// A wrong address or request is found with a few requests, and not with thousands.
async fn greet(sender: &Sender) -> Result<(), SweepError> {
    for turn in 0..sender.addresses() {
        let mut tries = 1;
        while let Err(fault) = sender.exchange(turn).await {
            if tries == FIRST_TRIES {
                return Err(SweepError::Broken { address: sender.address(), fault });
            }
            tries += 1;
            sleep(BREATH).await;
        }
    }
    Ok(())
}

/// Requests that timed out may still be queued. A new one is answered once they are done.
async fn recover(sender: &Sender) {
    let deadline = Instant::now() + LONGEST_RECOVERY;
    for turn in 0..sender.addresses() {
        while sender.exchange(turn).await.is_err() && Instant::now() < deadline {
            sleep(BREATH).await;
        }
    }
    sleep(BREATH).await;
}

async fn try_rate(sender: &Sender, plan: &SweepPlan, rate: f64) -> Trial {
    let now = || SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs_f64();
    let long_enough = Duration::try_from_secs_f64(FEWEST_REQUESTS / rate).unwrap_or_default();
    let length = plan.pace.step.max(long_enough);
    let (mut tally, start) = (Tally::new(plan.bound, rate, length), now());
    send(sender, times(length, |_| rate), |outcome| tally.take(outcome)).await;
    Trial {
        step: tally.step(),
        period: (start, now()),
        requests: tally.sent(),
        fault: tally.last_fault.map(|fault| fault.to_string()),
    }
}
