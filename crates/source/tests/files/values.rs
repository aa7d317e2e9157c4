//! Numbers, their units, and counters.

use foresail_series::Unit;
use foresail_source::file::Decimal;

use super::*;

fn separated(delimiter: &str, header: &str, cells: &[&str]) -> String {
    let rows =
        cells.iter().zip(0..).map(|(cell, n)| format!("{}{delimiter}{cell}\n", START + n * 60));
    format!("time{delimiter}{header}\n{}", rows.collect::<String>())
}

#[test]
fn samples_that_cannot_be_true_are_unknown_and_counted() {
    let cells = ["1000", "NaN", "+Inf", "-1", "1e300", "", "#DIV/0!", "about 5", "1000"];
    let input = read(by_minute("timestamp,requests", cells));
    assert_eq!(shown(only(&input)), "1000 ? ? ? ? ? ? ? 1000");
    assert_warns(&input, &["unknown: 7 values, the first \"NaN\" on line 3"]);
}

#[test]
fn numbers_are_read_as_they_are_shown() {
    let cases: [(&[&str], &str); 7] = [
        (&["1,234.5", "1,234", "12,34,567"], "1234.5 1234 1234567"),
        (&["1.234", "1.234,5", "0,125"], "1234 1234.5 0.125"),
        (&["1\u{a0}234,5", "1 234", "1'234"], "1234.5 1234 1234"),
        (&["1.2E+03", "+4", "5e-1"], "1200 4 0.5"),
        (&["1,5E+03", "2"], "1500 2"),
        (&["1.2 K", "1.234K", "3 Mil"], "1200 1234 3000000"),
        (&["1.2K req/s", "35 req/s", "500 mreq/s"], "1200 35 0.5"),
    ];
    for (cells, expected) in cases {
        assert_eq!(shown(only(&read(separated(";", "requests", cells)))), expected);
    }
}

#[test]
fn a_mark_that_reads_two_ways_is_stated_or_refused() {
    let cells = ["987", "1.234"];
    assert_refused(separated(";", "requests", &cells), &["\"1.234\" on line 3", "--decimal"]);
    assert_refused(separated("\t", "requests", &cells), &["\"1.234\" on line 3", "--decimal"]);
    let comma = Options { decimal: Some(Decimal::Comma), ..Options::default() };
    assert_eq!(shown(only(&read_with(separated(";", "requests", &cells), &comma))), "987 1234");

    let input = read(separated(",", "requests", &cells));
    assert_eq!(shown(only(&input)), "987 1.234");
    assert_warns(&input, &["\"1.234\" on line 3", "--decimal comma"]);
}

#[test]
fn the_unit_comes_from_the_name_or_the_cells() {
    let cases = [
        ("RequestCount", "6", Unit::Count),
        ("requests", "6.5", Unit::Count),
        ("sum(increase(http_requests_total[1m]))", "6.5", Unit::Count),
        ("rps", "6", Unit::PerSecond),
        ("Requests/s", "6", Unit::PerSecond),
        ("sum(rate(http_request_duration_seconds_count[2m]))", "6", Unit::PerSecond),
        ("web", "6 req/s", Unit::PerSecond),
        ("requests per minute", "6", Unit::PerMinute),
        ("rate(container_cpu_usage_seconds_total[2m])", "6", Unit::Cores),
    ];
    for (name, cell, unit) in cases {
        let input = read(separated(",", name, &[cell, cell]));
        assert_eq!((only(&input).unit(), &input.warnings), (unit, &Vec::new()), "{name}");
    }
}

#[test]
fn a_unit_that_nothing_states_is_an_assumption_with_its_flag() {
    let whole = separated(",", "value", &["60", "120"]);
    assert_eq!(only(&read(&whole)).rate(0), Some(1.0));
    assert_warns(&read(&whole), &["whole numbers", "--unit per-second"]);
    assert_warns(&read(separated(",", "value", &["1.5", "2"])), &["fractions", "--unit count"]);
    assert_warns(&read(separated(",", "value", &["15%", "20%"])), &["does not look like"]);

    let input = read_with(whole, &Options { unit: Some(Unit::PerSecond), ..Options::default() });
    assert_eq!((only(&input).rate(0), input.warnings.len()), (Some(60.0), 0));
}

#[test]
fn a_raw_counter_is_refused_with_the_fix() {
    let totals = |rows: i64| (0..rows).map(|row| row * 600 + row % 7 * 10);
    assert_refused(by_minute("time,http_requests_total", totals(3)), &["counter", "--counter"]);
    assert_refused(by_minute("time,value", totals(30)), &["--counter", "rate("]);
    assert_refused(by_minute("time,requests", totals(1500)), &["--counter", "--unit"]);
}

#[test]
fn a_short_ramp_is_only_questioned_and_a_total_that_falls_is_load() {
    assert_warns(&read(by_minute("time,requests", 0..60)), &["only ever rise", "--counter"]);
    assert!(read(by_minute("time,requests_total", [5, 9, 7, 8])).warnings.is_empty());
}

#[test]
fn a_counter_becomes_a_rate_that_is_unknown_across_resets_and_gaps() {
    let rows = [(0, 600), (60, 1200), (120, 30), (180, 150), (300, 900), (360, 960)];
    let input =
        read_with(table("time,total", rows), &Options { counter: true, ..Options::default() });
    assert_eq!(shown(only(&input)), "10 ? 2 ? ? 1");
    assert_eq!((only(&input).start().unix(), only(&input).unit()), (START, Unit::PerSecond));
    assert_warns(&input, &["the counter fell: 1 step"]);
}
