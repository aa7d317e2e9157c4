//! A limit on requests a second, which the urgent ones get first.

use std::collections::VecDeque;
use std::sync::Mutex;
use std::time::Duration;

use tokio::sync::{Notify, oneshot};
use tokio::time::Instant;

use super::world::locked;

/// Turns that went unused for this long may still be taken.
const BURST: Duration = Duration::from_millis(100);
/// Who has the first claim on each turn, so that no lane starves.
const ROTA: [Lane; 8] = {
    use Lane::{News, Routine, Urgent};
    [Urgent, Urgent, Urgent, News, Urgent, Urgent, Urgent, Routine]
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Lane {
    Urgent,
    News,
    Routine,
}

/// A place in a queue, which is given up when it is dropped.
pub(super) type Ticket = oneshot::Receiver<()>;

pub(super) struct Pacer {
    period: Duration,
    lanes: Mutex<[VecDeque<oneshot::Sender<()>>; 3]>,
    arrival: Notify,
}

impl Pacer {
    pub fn new(a_second: u32) -> Self {
        let period = Duration::from_secs(1) / a_second.max(1);
        Self { period, lanes: Mutex::default(), arrival: Notify::new() }
    }

    pub fn ticket(&self, lane: Lane) -> Ticket {
        let (call, ticket) = oneshot::channel();
        locked(&self.lanes)[lane as usize].push_back(call);
        self.arrival.notify_one();
        ticket
    }

    pub async fn turn(&self, lane: Lane) {
        let _ = self.ticket(lane).await;
    }

    /// Whether the turn came in time.
    pub async fn turn_within(&self, lane: Lane, patience: Duration) -> bool {
        tokio::time::timeout(patience, self.turn(lane)).await.is_ok()
    }

    /// Hands out the turns, and never returns.
    pub async fn serve(&self) {
        let mut next = Instant::now();
        for first in ROTA.into_iter().cycle() {
            if next > Instant::now() {
                tokio::time::sleep_until(next).await;
            }
            while !self.call(first) {
                self.arrival.notified().await;
            }
            let now = Instant::now();
            next = next.max(now.checked_sub(BURST).unwrap_or(now)) + self.period;
        }
    }

    /// Whether anyone was waiting.
    fn call(&self, first: Lane) -> bool {
        let mut lanes = locked(&self.lanes);
        [first, Lane::Urgent, Lane::News, Lane::Routine].into_iter().any(|lane| {
            let mut waiting = std::iter::from_fn(|| lanes[lane as usize].pop_front());
            waiting.any(|call| call.send(()).is_ok())
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn called(tickets: &mut Vec<Ticket>) -> usize {
        let before = tickets.len();
        tickets.retain_mut(|ticket| ticket.try_recv().is_err());
        before - tickets.len()
    }

    #[test]
    fn urgent_requests_pass_a_long_queue_and_leave_it_a_share() {
        let pacer = Pacer::new(1);
        drop(pacer.ticket(Lane::Urgent));
        let mut queues = [Lane::Routine, Lane::News, Lane::Urgent]
            .map(|lane| (0..100).map(|_| pacer.ticket(lane)).collect::<Vec<_>>());
        assert!(ROTA.into_iter().cycle().take(80).all(|first| pacer.call(first)));
        assert_eq!(queues.each_mut().map(called), [10, 10, 60]);
    }

    #[tokio::test]
    async fn no_more_turns_are_given_than_the_rate_allows() {
        let pacer = Pacer::new(200);
        let mut tickets: Vec<_> = (0..5000).map(|_| pacer.ticket(Lane::Routine)).collect();
        let start = Instant::now();
        let _ = tokio::time::timeout(Duration::from_millis(200), pacer.serve()).await;
        let (called, most) = (called(&mut tickets), 1.0 + 200.0 * start.elapsed().as_secs_f64());
        assert!((1..=most as usize).contains(&called), "{called} of {most}");
    }
}
