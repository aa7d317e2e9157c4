//! What the user announces.

use foresail_scale::{Event, Mode, Settings};
use foresail_series::{Calendar, DAY, HOUR, MINUTE, Time};

use crate::story::*;

#[test]
fn pods_are_ready_for_an_announced_launch_and_the_next_day_is_not_raised() {
    let launch = START + 2 * DAY + 18 * HOUR;
    let event = Event { start: launch, end: launch + 2 * HOUR, multiple: 5.0 };
    let normal = about(1000.0, 0.05);
    let load = |time: Time| {
        normal(time) * if (event.start..event.end).contains(&time) { event.multiple } else { 1.0 }
    };
    let settings = Settings { events: vec![event], ..settings(Mode::Direct) };
    let mut story = Story::after(settings, DAY + 17 * HOUR, load);
    let [before, during, after] = [(); 3].map(|()| story.run(DAY, load));

    let evening = &during[240..720];
    assert_eq!((evening[0].time, lost(evening)), (launch, 0.0));
    assert!(evening[0].tick.ready >= 50 && said(&evening[..1], "announced event at 5 times"));
    assert!(most(&during[..200]) <= most(&before), "pods came more than ten minutes early");
    assert!(most(&after) <= most(&before), "{} after {}", most(&after), most(&before));
}

#[test]
fn a_scheduled_minimum_is_ready_when_its_window_opens_in_local_time() {
    let settings = Settings {
        minimums: vec!["Mon 09:00-10:00=30".parse().unwrap()],
        calendar: Calendar::in_zone("Europe/Berlin").unwrap(),
        ..settings(Mode::Direct)
    };
    let mut story = Story::after(settings, 7 * HOUR + 55 * MINUTE, about(500.0, 0.05));
    assert!(story.asked() < 10);
    story.run(5 * MINUTE, |_| 500.0);
    let open = story.run(HOUR, |_| 500.0);
    assert!(open.iter().all(|moment| moment.tick.ready == 30) && said(&open, "scheduled minimum"));
    story.run(5 * MINUTE, |_| 500.0);
    assert!(story.asked() < 10);
}
