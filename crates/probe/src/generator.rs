//! Open-loop load. A request leaves when it is due, and its latency counts from then, so a slow
//! answer neither delays nor hides the requests behind it.

use std::ops::ControlFlow;
use std::time::Duration;

use tokio::task::JoinSet;
use tokio::time::{Instant, sleep_until};

use crate::{Fault, Sender};

/// Requests beyond these are [`Fault::Unsent`], which bounds memory and sockets.
const MOST_IN_FLIGHT: usize = 10_000;
/// A changing rate is looked at this often.
const GRAIN: f64 = 0.01;

/// What became of one request.
#[derive(Clone, Debug, PartialEq)]
pub struct Outcome {
    /// From the start of the run.
    pub due: Duration,
    /// How long after that the generator sent it.
    pub late: Duration,
    /// From when it was due until its last byte, or its failure.
    pub latency: Duration,
    pub fault: Option<Fault>,
}

/// Evenly spaced times within `length`, at a `rate` a second that may depend on the seconds gone.
pub fn times(length: Duration, rate: impl Fn(f64) -> f64) -> impl Iterator<Item = Duration> {
    // The first request is due as soon as there is any rate.
    let (mut now, mut owed) = (0.0, 0.0);
    std::iter::from_fn(move || {
        while now < length.as_secs_f64() - 1e-9 {
            let rate = rate(now).clamp(0.0, 1e7);
            if owed < rate * GRAIN {
                now += owed / rate;
                owed = 1.0;
                return (now < length.as_secs_f64() - 1e-9).then(|| Duration::from_secs_f64(now));
            }
            (now, owed) = (now + GRAIN, owed - rate.max(0.0) * GRAIN);
        }
        None
    })
}

/// Sends a request at each of `times`, and gives `take` each outcome as it comes.
///
/// Once `take` breaks, nothing more is sent, but the requests in flight are still awaited. Dropping
/// the future drops those too.
pub async fn send(
    sender: &Sender,
    times: impl IntoIterator<Item = Duration>,
    mut take: impl FnMut(Outcome) -> ControlFlow<()>,
) {
    let mut times = times.into_iter().enumerate().peekable();
    let mut flying = JoinSet::new();
    let (start, mut sending) = (Instant::now(), true);
    loop {
        let next = times.peek().copied().filter(|_| sending);
        if let Some((turn, due)) = next.filter(|&(_, due)| due <= start.elapsed()) {
            times.next();
            let (sender, has_room) = (sender.clone(), flying.len() < MOST_IN_FLIGHT);
            flying.spawn(async move {
                let late = (start + due).elapsed();
                let ended = if has_room { sender.exchange(turn).await } else { Err(Fault::Unsent) };
                Outcome { due, late, latency: (start + due).elapsed(), fault: ended.err() }
            });
            // A generator that is behind must still read its answers.
            tokio::task::coop::consume_budget().await;
            while let Some(Ok(outcome)) = flying.try_join_next() {
                sending &= take(outcome).is_continue();
            }
            continue;
        }
        let wake = start + next.map(|(_, due)| due).unwrap_or_default();
        tokio::select! {
            () = sleep_until(wake), if next.is_some() => {}
            Some(ended) = flying.join_next() => {
                sending &= ended.is_ok_and(|outcome| take(outcome).is_continue());
            }
            else => return,
        }
    }
}
