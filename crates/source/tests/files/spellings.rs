//! One small table, saved in many ways.

use foresail_series::Unit;

use super::*;

const CLEAN: &str = "timestamp,requests\n\
    2024-03-15T13:00:00Z,1200\n2024-03-15T13:01:00Z,7.5\n2024-03-15T13:02:00Z,0\n";

#[track_caller]
fn assert_same_as_clean(case: &str, bytes: impl AsRef<[u8]>) {
    let input = read(bytes);
    let series = only(&input);
    let found = (series.start().unix(), series.step(), series.unit(), shown(series));
    assert_eq!(found, (START, 60, Unit::Count, "1200 7.5 0".to_owned()), "{case}");
}

fn rows(header: &str, row: impl Fn(usize, &str) -> String) -> String {
    let values = ["1200", "7.5", "0"].into_iter().enumerate();
    values.fold(format!("{header}\n"), |text, (minute, value)| text + &row(minute, value) + "\n")
}

#[test]
fn a_clean_file_says_how_it_was_read_and_warns_of_nothing() {
    let input = read(CLEAN);
    let understood: Vec<_> = input.understood.iter().map(|(a, b)| format!("{a}: {b}")).collect();
    assert_eq!(
        understood,
        [
            "format: CSV, header on line 1, 3 rows",
            "time column: \"timestamp\"",
            "column: \"requests\"",
            "timestamps: dates with their own zone",
            "unit: requests in each step, going by \"requests\"",
        ]
    );
    assert_eq!((names(&input), input.warnings.len()), (vec!["requests"], 0));
}

#[test]
fn separators_line_ends_and_clutter_change_nothing() {
    let semicolons = CLEAN.replace(',', ";");
    let body = CLEAN.trim_start_matches("timestamp,requests\n");
    let cases = [
        ("semicolons", semicolons.clone()),
        ("decimal comma", semicolons.replace("7.5", "7,5").replace("1200", "1.200")),
        ("sep line", format!("sep=~\n{}", CLEAN.replace(',', "~"))),
        ("tabs", CLEAN.replace(',', "\t")),
        ("pipes", CLEAN.replace(',', " | ")),
        ("aligned with spaces", CLEAN.replace(',', "     ")),
        ("spaces, also in the time", CLEAN.replace([',', 'T'], " ").replace('Z', "")),
        ("commented header", format!("# {}", CLEAN.replace(',', " "))),
        ("space before a quote", CLEAN.replace(",1200", ", \"1,200\"")),
        ("CRLF", CLEAN.replace('\n', "\r\n")),
        ("CR", CLEAN.replace('\n', "\r")),
        ("no last line end", CLEAN.trim_end().to_owned()),
        ("blank rows", CLEAN.replace('\n', "\n\n , \n\"\",\"\"\n")),
        ("trailing separators", CLEAN.replace('\n', ",\n")),
        ("titles", format!("Traffic, March\nExported,2024-04-01 09:00\nRows,3\n\n{CLEAN}")),
        ("row of units", CLEAN.replacen('\n', "\nUTC,count\n", 1)),
        ("footer", format!("{CLEAN}Total,1207.5\n(3 rows)\n")),
        ("two files joined", CLEAN.repeat(2)),
        (
            "newest first",
            CLEAN.lines().take(1).chain(body.lines().rev()).collect::<Vec<_>>().join("\n"),
        ),
        ("reversed columns", rows("requests,time", |m, v| format!("{v},2024-03-15 13:0{m}"))),
        ("pandas index", rows(",time,requests", |m, v| format!("{m},2024-03-15 13:0{m},{v}"))),
        ("notes", rows("time,requests,note", |m, v| format!("2024-03-15 13:0{m},{v},\"a\n{m}\""))),
        ("date and time", rows("Date,Time,Requests", |m, v| format!("3/15/2024,1:0{m} PM,{v}"))),
        ("Markdown", rows("|time|requests|\n|-|-|", |m, v| format!("|2024-03-15 13:0{m}|{v}|"))),
    ];
    cases.into_iter().for_each(|(case, text)| assert_same_as_clean(case, text));
}

#[test]
fn encodings_and_compression_change_nothing() {
    let utf16 = |bytes: fn(u16) -> [u8; 2]| -> Vec<u8> {
        format!("\u{feff}{CLEAN}").encode_utf16().flat_map(bytes).collect()
    };
    assert_same_as_clean("UTF-8 mark", format!("\u{feff}{CLEAN}"));
    assert_same_as_clean("UTF-16LE", utf16(u16::to_le_bytes));
    assert_same_as_clean("UTF-16BE, gzipped", gzip(utf16(u16::to_be_bytes)));
    assert_same_as_clean("two gzip members", [gzip(&CLEAN[..30]), gzip(&CLEAN[30..])].concat());
    assert_eq!(names(&read(b"time,caf\xe9\n2024-03-15 13:00,1\n")), ["café"]);
}

#[test]
fn a_table_needs_no_header() {
    let input = read("1710507600,5\n1710507660,6\n");
    assert_eq!((names(&input), shown(only(&input))), (vec!["column 2"], "5 6".to_owned()));
}

#[test]
fn every_spelling_of_a_time_gives_the_same_instant() {
    // `#` is the minute.
    let spellings = [
        "2024-03-15 13:0#",
        "2024-03-15T13:0#:00.000+00:00",
        "2024-03-15T18:3#:00+0530",
        "2024-03-15 08:0#:00-05",
        "2024-03-15 13:0#:00 UTC",
        "2024-03-15 21:0#:00 +0800 CST",
        "2024-03-15 13:0#:00,000",
        "20240315T130#00Z",
        "20240315130#00",
        "2024/3/15 13:0#",
        "2024年3月15日 13:0#",
        "15/03/2024 13:0#",
        "15.3.2024 13.0#",
        "3/15/24 1:0# PM",
        "03/15/2024, 1:0#:00\u{202f}p.m.",
        "15-Mar-24 13:0#",
        "March 15th, 2024 at 9:0# am EDT",
        "Mar 15, 2024 13:0#:00.000",
        "Fri, 15 Mar 2024 13:0#:00 GMT",
        "Fri Mar 15 14:0#:00 CET 2024",
        "Fri Mar 15 2024 14:0#:00 GMT+0100 (Central European Standard Time)",
        "15/Mar/2024:06:0#:00 -0700",
    ];
    for spelling in spellings {
        let row = |minute: usize, value: &str| {
            format!("\"{}\",{value}", spelling.replace('#', &minute.to_string()))
        };
        assert_same_as_clean(spelling, rows("when,requests", row));
    }
    let second = |minute: usize| START + 60 * minute as i64;
    for suffix in ["", ".123", "000", "000000", "000000000"] {
        let row = |minute, value: &str| format!("{}{suffix},{value}", second(minute));
        assert_same_as_clean(suffix, rows("when,requests", row));
    }
    let serial =
        |minute, value: &str| format!("{:.8},{value}", second(minute) as f64 / 86_400.0 + 25_569.0);
    assert_same_as_clean("spreadsheet days", rows("when,requests", serial));
}

#[test]
fn what_is_no_history_is_refused_by_name() {
    assert_refused("\n \n", &["empty"]);
    assert_refused(b"PK\x03\x04rest", &["spreadsheet", "CSV"]);
    assert_refused("a,b\n1,2\n", &["no column of timestamps", "line 1", "--time-column"]);
    assert_refused("time,requests\nnoon,2\n", &["\"noon\" on line 2", "--time-format"]);
    assert_refused(by_minute("time,path", ["/a", "/b"]), &["no column of numbers", "--column"]);
    assert_refused(&gzip(CLEAN.repeat(99))[..80], &["cannot be read"]);
}

#[test]
fn damage_that_would_lose_values_is_refused_with_its_line() {
    assert_refused(CLEAN.replace("7.5", "7,5").replace('\n', "\r\n"), &["line 3 has 3 cells"]);
    assert_refused(CLEAN.replace("7.5", "\"7.5"), &["line 3", "never closed"]);
    assert_refused(format!("{CLEAN}timestamp,errors\n"), &["line 5", "another table"]);
}

#[test]
fn control_characters_are_escaped_in_names_and_messages() {
    let input = read(by_minute("time,\x1b[31mweb", ["1", "\x07x\u{202e}", "2"]));
    assert_eq!(names(&input), ["\\u{1b}[31mweb"]);
    assert_warns(&input, &["\"\\u{7}x\\u{202e}\" on line 3"]);
}
