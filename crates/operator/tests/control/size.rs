//! The pool of full leagues.

use foresail_cluster::Key;
use foresail_operator::control::{Logged, Pool, Replay};
use foresail_series::{HOUR, MINUTE, Time};
use foresail_service::TICK;

use crate::story::*;

/// Which of the scalers have a seat after each has bid its worth for this long.
fn seated(pool: &Pool, now: &mut Time, seconds: i64, worths: &[f64]) -> Vec<usize> {
    let mut seats = vec![false; worths.len()];
    for _ in 0..seconds / TICK {
        *now = *now + TICK;
        for (index, &worth) in worths.iter().enumerate() {
            seats[index] = pool.seat(&Key::new("shop", &index.to_string()), worth, *now);
        }
        assert!(seats.iter().filter(|seated| **seated).count() <= pool.seats());
    }
    (0..seats.len()).filter(|&index| seats[index]).collect()
}

#[test]
fn seats_go_to_the_highest_bids_and_change_hands_only_for_much_higher_ones() {
    let (pool, now) = (Pool::new(2), &mut { START });
    assert_eq!(seated(&pool, now, 2 * MINUTE, &[1.0, 5.0, 0.0, 3.0]), [1, 3]);
    assert_eq!(seated(&pool, now, HOUR / 2, &[7.0, 5.0, 0.0, 3.0]), [1, 3]);
    assert_eq!(seated(&pool, now, HOUR, &[5.9, 5.0, 0.0, 3.0]), [1, 3]);
    assert_eq!(seated(&pool, now, MINUTE, &[7.0, 5.0, 0.0, 3.0]), [0, 1]);
    assert_eq!(seated(&pool, now, MINUTE, &[7.0, 0.0, 0.0, 0.0]), [0]);
    pool.release(&Key::new("shop", "0"));
    assert_eq!(seated(&pool, now, 2 * MINUTE, &[0.0, 1.0, 2.0, 0.0]), [1, 2]);
    assert!(seated(&Pool::new(0), now, HOUR, &[9.0]).is_empty());
}

#[test]
fn a_seat_shows_in_the_status_and_a_recording_replays_through_it() {
    let mut story = Story::new("Floor", 2000.0, 30);
    story.control.keep_log();
    story.read_history();
    let mut models = Vec::new();
    for seated in [false, true, false] {
        story.control.seat(seated, story.now);
        for tick in 0..40 {
            story.load = 2000.0 + 200.0 * f64::from(tick * tick).sin();
            story.tick();
        }
        assert!(story.status().forecast.is_some() && story.control.worth(story.now) > 0.0);
        models.extend(story.status().models);
    }
    assert_eq!(models, ["light", "full", "light"]);

    let log = story.control.take_log();
    let differences = |keep: fn(&Logged) -> bool| {
        let mut replay = Replay::default();
        log.iter()
            .filter(|entry| keep(entry))
            .for_each(|entry| replay.feed(entry.clone()).unwrap());
        replay.differences.len()
    };
    assert_eq!(differences(|_| true), 0);
    assert_ne!(differences(|entry| !matches!(entry, Logged::Seated(_))), 0);
}
