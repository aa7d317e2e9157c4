//! Input that would take too much time or memory.

use std::cell::Cell;
use std::io::{self, Read};

use foresail_series::DAY;
use foresail_source::file::Location;

use super::*;

const HEADER: &str = "timestamp,requests";
const CENTURY: i64 = 36_525 * DAY;

fn refusal_of_endless(start: &str, byte: u8) -> String {
    let endless = start.as_bytes().chain(io::repeat(byte));
    file::read_from(endless, "test", &Options::default()).unwrap_err().to_string()
}

#[test]
fn endless_input_is_refused() {
    assert_mentions(&refusal_of_endless("time,a\n", b'x'), &["line 2", "limit of 1 MiB"]);
    assert_mentions(&refusal_of_endless("time,a\n", b'\n'), &["limit", "blank lines"]);
    assert_mentions(&refusal_of_endless("{", b' '), &["limit of 128 MiB"]);
}

#[test]
fn too_many_columns_or_services_are_refused() {
    assert_refused(format!("time{}", ",a".repeat(20_001)), &["limit of 20000"]);
    let rows: String = (0..20_001).map(|service| format!("{START},s{service},1\n")).collect();
    assert_refused(format!("time,service,requests\n{rows}"), &["limit of 20000"]);
}

#[test]
fn two_rows_a_century_apart_are_refused_with_or_without_a_step() {
    let text = table(HEADER, [(0, 1), (CENTURY, 1)]);
    assert_refused(&text, &["36525 d apart", "2124"]);
    let second = Options { step: Some(1), ..Options::default() };
    assert_refused_with(&text, &second, &["spans 36525 days", "limit"]);
}

#[test]
fn a_stray_timestamp_is_left_out() {
    for stray in [-START, 2 * 365 * DAY, CENTURY] {
        let input = read(table(HEADER, [(0, 1), (1, 2), (stray, 9), (2, 3)]));
        assert_eq!(shown(only(&input)), "1 2 3");
        assert_warns(&input, &["far from all other", &Time::from_unix(START + stray).to_string()]);
    }
}

#[test]
fn a_few_rows_cannot_claim_years_of_seconds() {
    let seconds = (0..10).chain(700 * DAY..700 * DAY + 10);
    assert_refused(table(HEADER, seconds.map(|s| (s, 1))), &["20 values", "nearly all empty"]);
}

#[test]
fn a_file_reports_its_progress_and_one_that_is_too_large_is_not_read() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let text = by_minute(HEADER, [1, 2]);
    std::fs::write(&file, &text).unwrap();
    let last = Cell::new((0, None));
    let open =
        || file::read(Location::Path(file.path()), &Options::default(), &|a, b| last.set((a, b)));
    assert_eq!(open().unwrap().origin, file.path().to_str().unwrap());
    assert_eq!(last.take(), (text.len() as u64, Some(text.len() as u64)));

    file.as_file().set_len(17 << 30).unwrap();
    assert_mentions(&open().unwrap_err().to_string(), &["limit of 16 GiB"]);
    assert_eq!(last.get(), (0, None));
}
