//! Web server access logs.

use foresail_series::{HOUR, MINUTE};
use jiff::Timestamp;

use super::*;

fn log(seconds: impl IntoIterator<Item = i64>) -> String {
    let line = |second| {
        let time = Timestamp::from(Time::from_unix(START + second));
        format!("192.0.2.1 - - [{}] \"GET / HTTP/1.1\" 200 5\n", time.strftime("%d/%b/%Y:%T %z"))
    };
    seconds.into_iter().map(line).collect()
}

#[test]
fn lines_are_counted_by_the_second_in_any_order_and_quiet_seconds_are_zero() {
    let combined = "example.org:443 2001:db8::1 - ann [15/Mar/2024:14:00:01 +0100] \
        \"GET /?q=[1] HTTP/2.0\" 200 9 \"-\" \"Agent, [x] \\\"y\\\"\"\n";
    let input = read(log([0, 4, 0, 4, 4]) + combined + "reopening logs\n");
    assert_eq!((only(&input).start().unix(), shown(only(&input))), (START, "2 1 0 0 3".into()));
    assert_warns(&input, &["1 line, \"reopening logs\" on line 7"]);
}

#[test]
fn a_step_gathers_the_seconds() {
    let options = Options { step: Some(60), ..Options::default() };
    assert_eq!(shown(only(&read_with(log([0, 59, 60, 185]), &options))), "2 1 0 1");
}

#[test]
fn a_silence_amid_steady_traffic_is_a_gap() {
    let input = read(log((0..900).filter(|second| !(300..600).contains(second))));
    let gaps: Vec<_> = only(&input).gaps().map(|g| (g.start.unix(), g.end - g.start)).collect();
    assert_eq!(gaps, [(START + 300, 300)]);
    assert_warns(&input, &["unknown, not zero", "5 min 1 s after 2024-03-15T13:04:59Z"]);
}

#[test]
fn one_outage_does_not_hide_the_next() {
    let logging = |second: &i64| !(900..1700).contains(second) && !(1800..2200).contains(second);
    let input = read(log((0..3000).filter(logging)));
    let lengths: Vec<_> = only(&input).gaps().map(|gap| gap.end - gap.start).collect();
    assert_eq!(lengths, [800, 400]);
}

#[test]
fn the_pauses_of_a_batch_job_and_the_nights_of_an_office_are_zero() {
    let batches = log((0..4).flat_map(|hour| (0..MINUTE).map(move |second| hour * HOUR + second)));
    let office = log((0..72 * HOUR).step_by(300).filter(|second| second / HOUR % 24 < 8));
    let shop = log((0..72 * HOUR).step_by(300).filter(|second| second / HOUR % 24 < 16));
    for text in [batches, office, shop] {
        let input = read(text);
        assert_eq!((only(&input).gaps().count(), input.warnings.len()), (0, 0));
    }
}

#[test]
fn a_line_from_a_reset_clock_is_left_out() {
    let input = read(log([-START, 0, 1, 2, 3]));
    assert_eq!(shown(only(&input)), "1 1 1 1");
    assert_warns(&input, &["1970-01-01"]);
}
