//! The seats of the full league, which go to the scalers that they save the most pods.

use std::sync::{Mutex, MutexGuard, PoisonError};

use foresail_cluster::Key;
use foresail_series::{HOUR, MINUTE, Time};
use foresail_service::TICK;

/// A full league takes seconds of CPU to start, so a seat is kept at least this long,
const TENURE: i64 = HOUR;
/// and then lost only to a scaler that is worth this many times as much.
const OUTBID: f64 = 2.0;
/// A bid that has not been repeated for this long has lapsed.
const LAPSE: i64 = MINUTE;

pub struct Pool {
    seats: usize,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    seated: Vec<Bid>,
    /// The highest bid of those without a seat, and when it was last made.
    next: Option<(Bid, Time)>,
}

struct Bid {
    key: Key,
    worth: f64,
    since: Time,
}

impl Pool {
    pub fn new(seats: usize) -> Self {
        Self { seats, state: Mutex::default() }
    }

    pub fn seats(&self) -> usize {
        self.seats
    }

    /// Whether the scaler has a seat now. Each asks in every tick, and says what a seat is `worth`
    /// to it. Only a scaler's own call takes its seat away, so the pool is never overfull.
    pub fn seat(&self, key: &Key, worth: f64, now: Time) -> bool {
        let State { seated, next } = &mut *self.state();
        next.take_if(|(_, made)| now - *made > LAPSE);
        if let Some(index) = seated.iter().position(|bid| bid.key == *key) {
            seated[index].worth = worth;
            let outbid = next.as_ref().is_some_and(|(next, _)| next.worth > OUTBID * worth)
                && seated.len() >= self.seats
                && now - seated[index].since >= TENURE
                && seated.iter().all(|other| other.worth >= worth);
            let stays = worth > 0.0 && !outbid;
            if !stays {
                seated.swap_remove(index);
            }
            return stays;
        }
        let since = match next {
            Some((bid, _)) if bid.key == *key => bid.since,
            Some((bid, _)) if bid.worth >= worth => return false,
            _ => now,
        };
        *next = (worth > 0.0).then(|| (Bid { key: key.clone(), worth, since }, now));
        // After a whole tick, every other scaler has had its say.
        let winner = next.take_if(|_| now - since >= TICK && seated.len() < self.seats);
        winner.map(|(bid, _)| seated.push(Bid { since: now, ..bid })).is_some()
    }

    pub fn release(&self, key: &Key) {
        self.state().seated.retain(|bid| bid.key != *key);
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
