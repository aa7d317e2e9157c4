//! Zones, the order of day and month, steps and repeated rows.

use foresail_series::{Calendar, DAY};
use foresail_source::file::{DateOrder, Repeats};

use super::*;

const HEADER: &str = "timestamp,requests";

fn dated(times: &[&str]) -> String {
    times
        .iter()
        .zip(1..)
        .fold(format!("{HEADER}\n"), |text, (time, n)| format!("{text}{time},{n}\n"))
}

fn berlin() -> Options {
    Options { calendar: Calendar::in_zone("Europe/Berlin").unwrap(), ..Options::default() }
}

fn start(input: &Input) -> String {
    only(input).start().to_string()
}

#[test]
fn the_hour_that_comes_twice_keeps_both_of_its_passes() {
    let rows = [("01:30", 1), ("02:00", 2), ("02:30", 3), ("02:00", 4), ("02:30", 5), ("03:00", 6)];
    let (mut newest_first, mut by_wall_clock) = (rows, rows);
    newest_first.reverse();
    by_wall_clock.sort_unstable();
    for rows in [rows, newest_first, by_wall_clock] {
        let rows = rows.map(|(time, value)| format!("2024-10-27 {time},{value}\n")).concat();
        let input = read_with(format!("{HEADER}\n{rows}"), &berlin());
        assert_eq!(start(&input), "2024-10-26T23:30:00Z");
        assert_eq!((shown(only(&input)).as_str(), input.warnings.len()), ("1 2 3 4 5 6", 0));
    }
}

#[test]
fn the_hour_that_is_skipped_is_no_gap_and_a_row_in_it_is_questioned() {
    let times = ["2024-03-31 01:00", "2024-03-31 01:30", "2024-03-31 03:00", "2024-03-31 02:30"];
    let input = read_with(dated(&times), &berlin());
    assert_eq!(shown(only(&input)), "1 2 3");
    assert_warns(&input, &["skipped", "2024-03-31T02:30", "--time-zone"]);
}

#[test]
fn a_timestamp_with_a_zone_keeps_it() {
    let input = read_with(by_minute(HEADER, [1, 2]), &berlin());
    assert_eq!(only(&input).start().unix(), START);
}

#[test]
fn a_late_row_settles_the_order_of_day_and_month() {
    let input = read(dated(&["03/12/2024 22:00", "03/12/2024 23:00", "03/13/2024 00:00"]));
    assert_eq!((start(&input).as_str(), input.warnings.len()), ("2024-03-12T22:00:00Z", 0));
}

#[test]
fn an_unproved_order_is_stated_or_refused() {
    let following = read(dated(&["03/04/2024 22:00", "03/04/2024 23:00", "03/05/2024 00:00"]));
    assert_eq!(start(&following), "2024-03-04T22:00:00Z");
    assert_warns(&following, &["\"03/04/2024 22:00\" on line 2", "--date-order dmy"]);

    let one_day = dated(&["01/02/2024 10:00", "01/02/2024 11:00"]);
    assert_warns(&read(&one_day), &["day first", "--date-order mdy"]);
    let month_first = Options { date_order: Some(DateOrder::MonthFirst), ..Options::default() };
    assert_eq!(start(&read_with(&one_day, &month_first)), "2024-01-02T10:00:00Z");

    let either = dated(&["01/02/2024 10:00", "01/02/2024 11:00", "02/01/2024 10:00"]);
    assert_refused(either, &["\"01/02/2024 10:00\" on line 2", "--date-order"]);
    assert_refused(dated(&["13/01/2024 10:00", "01/14/2024 10:00"]), &["line 3", "line 2"]);
}

#[test]
fn a_pattern_reads_what_nothing_else_does() {
    let options = Options { time_format: Some("%Y day %j %Hh%M".into()), ..Options::default() };
    let input = read_with(dated(&["2024 day 075 13h00", "2024 day 075 13h01"]), &options);
    assert_eq!((only(&input).start().unix(), only(&input).step()), (START, 60));
}

#[test]
fn time_may_count_from_zero() {
    let input = read("minute,requests\n0,1500000000\n5,1500000001\n10,7\n");
    assert_eq!((only(&input).step(), only(&input).len()), (300, 3));
    assert_warns(&input, &["1970"]);
}

#[test]
fn a_series_off_the_grid_starts_at_its_first_timestamp() {
    let input = read(table(HEADER, [(173, 1), (473, 2), (1073, 3)]));
    assert_eq!((only(&input).start().unix() - START, only(&input).step()), (173, 300));
    assert_eq!(shown(only(&input)), "1 2 ? 3");
    assert_warns(&input, &["no row for 1 step, taken as unknown"]);
}

#[test]
fn a_drifting_clock_makes_no_surge() {
    let input = read(table(HEADER, (0..600).map(|row| (row * 599 / 10, 60))));
    assert_eq!((only(&input).step(), only(&input).len()), (60, 599));
    assert!(only(&input).rates().all(|rate| rate == Some(1.0)));
}

#[test]
fn counts_finer_than_a_second_are_added_up() {
    let rows: String = (0..8).map(|row| format!("{},3\n", START * 1000 + row * 250)).collect();
    assert_eq!(shown(only(&read(format!("{HEADER}\n{rows}")))), "12 12");
}

#[test]
fn a_given_step_gathers_rows_and_a_missing_one_is_still_no_zero() {
    let step = |step| Options { step: Some(step), ..Options::default() };
    let regular = table(HEADER, [(0, 10), (60, 20), (120, 40), (240, 1), (300, 2)]);
    assert_eq!(shown(only(&read_with(regular, &step(120)))), "30 80 3");

    let irregular = table(HEADER, [0, 3, 50, 57, 140, 151, 290, 309, 340, 397].map(|s| (s, 1)));
    assert_refused(&irregular, &["no regular step", "--step"]);
    assert_eq!(shown(only(&read_with(irregular, &step(120)))), "4 2 3 1");
}

#[test]
fn a_change_of_step_is_pointed_out() {
    let seconds = (0..50).map(|row| row * 300).chain((250..400).map(|row| row * 60));
    assert_warns(&read(table(HEADER, seconds.map(|s| (s, 1)))), &["5 min apart", "covering 1 min"]);
}

#[test]
fn a_daily_step_is_refused() {
    assert_refused(table(HEADER, [0, DAY, 2 * DAY].map(|s| (s, 1))), &["1 d apart", "1 s and 1 h"]);
}

#[test]
fn rows_that_differ_at_a_seam_are_copies_and_those_that_differ_throughout_are_parts() {
    let seam = table(HEADER, [(0, 5), (60, 2), (60, 6), (120, 7)]);
    assert_eq!(shown(only(&read(&seam))), "5 6 7");
    assert_warns(&read(&seam), &["13:01:00Z", "--repeats sum"]);
    let sum = Options { repeats: Some(Repeats::Sum), ..Options::default() };
    assert_eq!(shown(only(&read_with(&seam, &sum))), "5 8 7");

    let parts = read(table(HEADER, [(0, 5), (0, 1), (60, 2), (60, 6), (120, 7), (120, 7)]));
    assert_eq!(shown(only(&parts)), "6 8 14");
    assert_warns(&parts, &["added up", "--service-column"]);
}

#[test]
fn no_rows_or_one_row_is_a_history_to_learn_from() {
    for header in [HEADER, "time;service;rps", "Date\tTime\tRequests"] {
        let input = read(header);
        assert!(only(&input).is_empty(), "{header}");
        assert_warns(&input, &["1 min is assumed"]);
    }
    let input = read(by_minute(HEADER, [120]));
    assert_eq!((only(&input).start().unix(), only(&input).rate(0)), (START, Some(2.0)));
    assert_warns(&input, &["1 min is assumed"]);
}
