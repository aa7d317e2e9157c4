//! Results of Fortio and Locust.

use foresail_source::file::Location;
use foresail_source::file::load_test::{Run, read, read_from};
use serde_json::json;

fn runs(text: &str, percentile: f64) -> Vec<Run> {
    read_from(text.as_bytes(), percentile).unwrap().runs
}

fn refusal(text: &str) -> String {
    read_from(text.as_bytes(), 99.0).unwrap_err().to_string()
}

fn fortio(requested: &str) -> String {
    let data = [(0.0, 0.25, 90), (0.25, 0.75, 100)]
        .map(|(start, end, percent)| json!({"Start": start, "End": end, "Percent": percent}));
    let listed = [json!({"Percentile": 99, "Value": 0.7})];
    let histogram = json!({"Count": 200, "Data": data, "Percentiles": listed});
    let codes = json!({"200": 180, "204": 10, "503": 6, "-1": 4});
    json!({"RequestedQPS": requested, "ActualQPS": 19.5, "DurationHistogram": histogram, "RetCodes": codes})
        .to_string()
}

/// Half a minute at each of 10 and 20 users, who each make two requests a second.
fn locust() -> String {
    let mut text = "Timestamp,User Count,Type,Name,Requests/s,50%,99%,Total Request Count,\
                    Total Failure Count\n1699999999,0,,Aggregated,0.00,N/A,N/A,0,0\n"
        .to_owned();
    let (mut requests, mut failures) = (0, 0);
    for second in 0..60 {
        let (time, users) = (1_700_000_000 + second, 10 + 10 * (second / 30));
        (requests, failures) = (requests + 2 * users, failures + users / 20 * 4);
        let slow = if second % 30 < 10 { 900 } else { 5 * users };
        text += &format!("{time},{users},GET,/,1.50,1,1,1,0\n");
        text += &format!("{time},{users},,Aggregated,1.50,10,{slow},{requests},{failures}\n");
    }
    text
}

#[test]
fn fortio_gives_a_run_for_each_result_at_any_percentile() {
    let run = Run { asked: Some(20.0), answered: 19.5, latency_seconds: 0.7, errors: 0.05 };
    assert_eq!(runs(&fortio("20"), 99.0), [run]);
    let unpaced = Run { asked: None, latency_seconds: 0.5, ..run };
    assert_eq!(runs(&format!("{0}\n[{0}]", fortio("max")), 95.0), [unpaced; 2]);
}

#[test]
fn a_locust_history_gives_the_settled_part_of_each_stage_however_it_was_saved() {
    let stage =
        |answered, latency_seconds, errors| Run { asked: None, answered, latency_seconds, errors };
    let expected = [stage(20.0, 0.05, 0.0), stage(40.0, 0.1, 0.1)];
    assert_eq!(runs(&locust(), 99.0), expected);
    let european = locust().replace(',', ";").replace('.', ",").replace('\n', "\r\n");
    assert_eq!(runs(&format!("\u{feff}Monday's test\r\n{european}"), 95.0), expected);
}

#[test]
fn locusts_totals_are_one_run() {
    let text = "Type,Name,Request Count,Failure Count,Requests/s,99%\n,Aggregated,400,4,12.5,250\n";
    let run = Run { asked: None, answered: 12.5, latency_seconds: 0.25, errors: 0.01 };
    let reversed =
        "99%,Requests/s,Failure Count,Request Count,Name,Type\n250,12.5,4,400,Aggregated,\n";
    assert_eq!(runs(reversed, 99.0), [run]);
    assert_eq!(runs(text, 99.0), [run]);
}

#[test]
fn what_is_no_result_is_refused_with_its_cause() {
    assert!(refusal("time,value\n1,2\n").contains("neither"));
    assert!(refusal(r#"{"metrics": {}}"#).contains("ActualQPS"));
    assert!(refusal(&fortio("20").replace("19.5", "-1")).contains("ActualQPS is -1"));
    assert!(refusal(&locust().replace(",10,900,20,", ",10,900,many,")).contains("line 4"));
    assert!(refusal(&locust().replace("99%", "90%")).contains("--percentile"));
    assert!(refusal(locust().lines().next().unwrap()).contains("no finished request"));
}

#[test]
fn a_real_locust_history_shows_its_plateau() {
    let Some(folder) = foresail_prerequisites::data() else { return };
    let path = folder.join("exports/locust_stats_history.csv");
    let plateau = *read(Location::Path(&path), 99.0).unwrap().runs.last().unwrap();
    // By its own columns, 50 users got between 2.3 and 2.5 answers a second, in about 20 s.
    assert!(
        (2.3..2.5).contains(&plateau.answered) && plateau.latency_seconds == 20.0,
        "{plateau:?}"
    );
}
