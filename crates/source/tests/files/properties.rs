//! What holds for any input.

use foresail_series::{Calendar, Unit};
use jiff::Timestamp;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use super::*;

const SEEDS: [&str; 5] = [
    "timestamp,requests\n2024-10-27 02:00,1\n2024-10-27 02:30,2\n2024-10-27 02:00,3\n",
    "sep=;\nDate;Time;service;rps\n1/2/24;1:00 PM;a;1.234,5\n1/2/24;1:01 PM;\"b\";2 K\n",
    "t a b\n1710507600 1 2\n1710507601.5 3 4\n1710507603 5 6\n",
    "h - - [15/Mar/2024:13:00:00 +0000] \"GET /\" 200 1\nh - - [15/Mar/2024:13:09:00 +0000] \"GET /\"",
    r#"{"data":{"result":[{"metric":{"a":"b"},"values":[[1710507600,"1"],[1710507660,"2"]]}]}}"#,
];
const SCRAPS: [&str; 18] = [
    "", "\"", ",", ";", " ", "\n", "\r", "\0", "\x1b", "é", "9999", "0", "-", ":", ".", "e", "/",
    "#",
];
const TIME_FORMATS: [&str; 6] =
    ["%Y-%m-%dT%TZ", "%Y-%m-%d %T", "%d.%m.%Y %T", "%b %-d, %Y %-I:%M:%S %p", "%s", "%s000"];

fn config(cases: u32) -> ProptestConfig {
    let rng_seed = RngSeed::Fixed(7);
    ProptestConfig { cases, rng_seed, failure_persistence: None, ..ProptestConfig::default() }
}

/// All that the user would be shown.
fn said_about(bytes: &[u8], options: &Options) -> String {
    match file::read_from(bytes, "test", options) {
        Ok(input) => {
            assert!(!input.traces.is_empty());
            let understood: String = input.understood.iter().map(|(_, p)| p.as_str()).collect();
            names(&input).concat() + &understood + &input.warnings.concat()
        }
        Err(error) => error.to_string(),
    }
}

proptest! {
    #![proptest_config(config(1000))]

    #[test]
    fn arbitrary_bytes_cause_no_panic_and_no_raw_control_character(bytes in vec(any::<u8>(), 0..200)) {
        prop_assert!(!said_about(&bytes, &Options::default()).contains(char::is_control));
    }

    #[test]
    fn nor_does_a_damaged_file(
        seed in select(&SEEDS[..]),
        damage in vec((any::<Index>(), 0..4_usize, select(&SCRAPS[..])), 0..5),
        counter: bool,
        step in proptest::option::of(-1..4000_i64),
    ) {
        let mut bytes = seed.as_bytes().to_vec();
        for (at, lost, scrap) in damage {
            let at = at.index(bytes.len());
            bytes.splice(at..(at + lost).min(bytes.len()), scrap.bytes());
        }
        let calendar = Calendar::in_zone("Europe/Berlin").unwrap();
        let options = Options { calendar, counter, step, ..Options::default() };
        prop_assert!(!said_about(&bytes, &options).contains(char::is_control));
    }
}

proptest! {
    #![proptest_config(config(200))]

    #[test]
    fn respelling_gives_the_same_series(
        (start, step) in (1_000_000_000..2_000_000_000_i64, 1..=3600_i64),
        counts in vec(proptest::option::weighted(0.9, 0..40_000_u32), 0..30),
        (delimiter, line_end) in (select(&[",", ";", "\t", "|"][..]), select(&["\n", "\r\n", "\r"][..])),
        time_format in select(&TIME_FORMATS[..]),
        (decimal_comma, time_last, title, compressed) in any::<(bool, bool, bool, bool)>(),
        rotation: Index,
    ) {
        let counts: Vec<_> = [Some(3), Some(2)].into_iter().chain(counts).chain([Some(1)]).collect();
        let values: Vec<_> = counts.iter().map(|n| n.map_or(f64::NAN, |n| f64::from(n) / 4.0)).collect();
        let row = |time: &str, value: &str| {
            let [a, b] = if time_last { [value, time] } else { [time, value] };
            format!("\"{a}\"{delimiter}\"{b}\"{line_end}")
        };
        let mut rows: Vec<_> = (values.iter().zip(0..).filter(|(value, _)| !value.is_nan()))
            .map(|(value, n)| {
                let time = Timestamp::from_second(start + n * step).unwrap().strftime(time_format);
                let mark = if decimal_comma { "," } else { "." };
                row(&time.to_string(), &value.to_string().replace('.', mark))
            })
            .collect();
        let by = rotation.index(rows.len());
        rows.rotate_left(by);
        let title = if title { "Traffic, all regions\n" } else { "" };
        let text = format!("{title}{}{}", row("timestamp", "requests"), rows.concat());

        let input = if compressed { read(gzip(text)) } else { read(text) };
        let expected = Series::new(Time::from_unix(start), step, Unit::Count, values).unwrap();
        prop_assert_eq!(only(&input), &expected);
    }

    #[test]
    fn jitter_loses_no_request_and_opens_no_gap(
        step in select(&[30_i64, 60, 300, 3600][..]),
        jitter in vec(-2..=2_i64, 20..80),
    ) {
        let rows = jitter.iter().zip(0..).map(|(jitter, n)| (n * step + jitter, 1));
        let input = read(table("timestamp,requests", rows));
        let series = only(&input);
        prop_assert_eq!((series.step(), series.len(), series.known()), (step, jitter.len(), jitter.len()));
        prop_assert!((series.start().unix() - START).abs() <= 2);
    }
}
