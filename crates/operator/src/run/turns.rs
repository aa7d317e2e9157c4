//! When in each tick a scaler is decided.

use std::collections::HashMap;
use std::time::Duration;

use foresail_series::Time;
use foresail_service::TICK;

const TICK_MILLISECONDS: i64 = TICK * 1000;
/// The scalers of one namespace that share a turn, and so their lists of pods.
const SHARING: usize = 32;

/// Spreads scalers evenly through the tick.
#[derive(Default)]
pub(super) struct Turns {
    given: u32,
    /// For each namespace, its latest turn and how many share it.
    filling: HashMap<String, (u32, usize)>,
}

impl Turns {
    pub fn next(&mut self, namespace: &str) -> Turn {
        let (number, sharing) = self.filling.entry(namespace.to_owned()).or_default();
        if sharing.is_multiple_of(SHARING) {
            self.given += 1;
            *number = self.given;
        }
        *sharing += 1;
        // Multiples of the golden ratio stay evenly spread, however many there come to be.
        let share = (f64::from(*number) * 0.618_033_988_75).fract();
        Turn { offset: (share * TICK_MILLISECONDS as f64) as i64, due: None }
    }
}

/// Times are in milliseconds.
pub(super) struct Turn {
    offset: i64,
    /// The first comes at once.
    due: Option<i64>,
}

impl Turn {
    /// The wait is short even if the clock has been put back.
    pub fn wait(&self, clock: i64) -> Duration {
        let wait = self.due.map_or(0, |due| (due - clock).clamp(0, TICK_MILLISECONDS));
        Duration::from_millis(wait.unsigned_abs())
    }

    /// The time to decide for, and how many turns have been missed. One that is late by less
    /// than a tick is still taken.
    pub fn take(&mut self, clock: i64) -> (Time, u64) {
        let (time, missed) = match self.due.filter(|due| due - clock < 1000) {
            Some(due) => {
                let missed = (clock - due).max(0) / TICK_MILLISECONDS;
                (due + missed * TICK_MILLISECONDS, missed)
            }
            None => (clock, 0),
        };
        self.due =
            Some(time - time.rem_euclid(TICK_MILLISECONDS) + TICK_MILLISECONDS + self.offset);
        (Time::from_unix(time.div_euclid(1000)), missed.unsigned_abs())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_late_turn_is_still_taken_and_a_missed_one_is_counted() {
        let mut turn = Turn { offset: 14_000, due: None };
        let taken = [1000, 29_000, 58_000, 59_000, 95_000, 3000]
            .map(|clock| turn.take(clock))
            .map(|(time, missed)| (time.unix(), missed));
        assert_eq!(taken, [(1, 0), (29, 0), (44, 0), (59, 0), (89, 1), (3, 0)]);
    }

    #[test]
    fn five_thousand_scalers_are_spread_over_every_second_of_the_tick() {
        let (mut turns, mut each_second) = (Turns::default(), [0; TICK as usize]);
        (0..5000).for_each(|_| each_second[turns.next("shop").offset as usize / 1000] += 1);
        assert!(each_second.iter().all(|count| (250..=400).contains(count)), "{each_second:?}");
    }
}
