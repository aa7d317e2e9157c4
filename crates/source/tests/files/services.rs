//! Long and wide files.

use super::*;

fn summary(input: &Input) -> Vec<String> {
    input.traces.iter().map(|trace| format!("{}: {}", trace.name, shown(&trace.series))).collect()
}

fn owned(name: &str) -> Vec<String> {
    vec![name.to_owned()]
}

#[test]
fn each_column_of_a_wide_file_is_a_service() {
    let wide = by_minute("time,web,app,idle,late,rate-limiter", ["1,2,0,,7", "3,4,0,5,8"]);
    let expected = ["web: 1 3", "app: 2 4", "idle: 0 0", "late: ? 5", "rate-limiter: 7 8"];
    assert_eq!(summary(&read(wide)), expected);
}

#[test]
fn an_index_is_no_service_but_a_column_named_by_a_number_is() {
    let wide = by_minute("time,Unnamed: 0,0,1,local", ["0,5,6,7", "1,4,3,2"]);
    assert_eq!(names(&read(wide)), ["0", "1", "local"]);
}

#[test]
fn a_column_called_the_load_is_read_alone() {
    let text = by_minute("time,users,requests,latency", ["1,20,300", "2,30,400"]);
    assert_eq!(summary(&read(&text)), ["requests: 20 30"]);
    let users = Options { value_columns: owned("Users"), ..Options::default() };
    assert_eq!(summary(&read_with(&text, &users)), ["users: 1 2"]);
    let typo = Options { value_columns: owned("user"), ..Options::default() };
    assert_refused_with(&text, &typo, &["--column", "\"user\"", "\"latency\""]);
}

#[test]
fn a_long_file_is_parted_by_its_service_column_whatever_that_is_called() {
    let interleaved = [(0, "a,1"), (0, "b,2"), (60, "a,3"), (120, "a,4"), (120, "b,5")];
    for header in ["time,service,requests", "time,tenant,requests"] {
        assert_eq!(summary(&read(table(header, interleaved))), ["a: 1 3 4", "b: 2 ? 5"]);
    }
    let one_after_another = ["a,1", "b,2"].map(|cells| (0..1500).map(move |m| (m * 60, cells)));
    let input = read(table("time,tenant,requests", one_after_another.into_iter().flatten()));
    assert_eq!(names(&input), ["a", "b"]);
}

#[test]
fn a_label_that_only_changes_with_time_is_no_service() {
    let rows = (0..2000).map(|minute| if minute < 1440 { "Friday,1" } else { "Saturday,2" });
    let input = read(by_minute("time,weekday,requests", rows));
    assert_eq!((names(&input), only(&input).known()), (vec!["requests"], 2000));
}

#[test]
fn several_columns_may_name_a_service() {
    let rows =
        [(0, "eu,web,200,1"), (0, "us,web,500,2"), (60, "eu,web,200,3"), (60, "us,web,500,4")];
    let text = table("time,cluster,service,status,requests", rows);
    assert_eq!(summary(&read(&text)), ["eu/web: 1 3", "us/web: 2 4"]);
    let by_status = Options { service_columns: owned("status"), ..Options::default() };
    assert_eq!(summary(&read_with(&text, &by_status)), ["200: 1 3", "500: 2 4"]);
}

#[test]
fn one_service_can_be_picked_from_either_shape() {
    let wide = by_minute("time,a,b", ["1,2", "3,4"]);
    let long = table("time,service,count", [(0, "a,1"), (0, "b,2"), (60, "a,3"), (60, "b,4")]);
    let pick = |name| Options { services: owned(name), ..Options::default() };
    for text in [wide, long] {
        assert_eq!(summary(&read_with(&text, &pick("b"))), ["b: 2 4"]);
        assert_refused_with(&text, &pick("c"), &["no service \"c\"", "\"a\", \"b\""]);
    }
}

#[test]
fn names_that_differ_only_in_case_or_accent_encoding_are_pointed_out() {
    let input = read(table("time,service,count", [(0, "Web,1"), (60, "web,2"), (120, "web,3")]));
    assert_warns(&input, &["\"Web\" and \"web\" are read as two services"]);
    let input = read(table("time,service,count", [(0, "café,1"), (60, "cafe\u{301},2")]));
    assert_warns(&input, &["are read as two services"]);
}
