//! Servers and proxies that misbehave.

use std::time::{Duration, Instant};

use foresail_series::DAY;
use foresail_source::prometheus::Error;

use super::mock::{Mock, QUERY, read_once, refusal, reply};
use super::{assert_mentions, read, request, series};

#[tokio::test]
async fn a_passing_fault_is_retried_and_a_lasting_one_is_not_for_ever() {
    for fault in [
        reply(502, "", "<html>Bad Gateway</html>"),
        reply(429, "", "slow down"),
        refusal(503, "timeout", "query timed out"),
        reply(200, "", r#"{"status":"success","data":{"res"#),
        "HTTP/1.1 200 OK\r\ncontent-length: 900\r\n\r\n{".to_owned(),
        String::new(),
    ] {
        let mock =
            Mock::start(move |call| if call.number < 7 { fault.clone() } else { call.steady() });
        let error = read_once(mock.config()).await.unwrap_err();
        assert!(!error.is_bad_input() && mock.calls().len() == 4, "{error}");
        assert_mentions(error, &[&mock.url]);
        read_once(mock.config()).await.unwrap();
    }
}

#[tokio::test]
async fn what_cannot_change_is_explained_and_not_retried() {
    let login = "<!DOCTYPE html><html><TITLE> Sign in </TITLE><script>x</script></html>";
    for (answer, bad_input, phrase) in [
        (refusal(400, "bad_data", "1:9: parse error\u{1b}[2J"), true, "1:9: parse error [2J"),
        (reply(200, "", login), false, "a web page titled \"Sign in\""),
        (reply(200, "", r#"{"database": "ok"}"#), false, "did not answer as Prometheus does"),
        (reply(200, "", r#"{"status": "success"}"#), false, "did not answer as Prometheus does"),
        (reply(404, "", ""), false, "path prefix"),
        (reply(401, "", "no org id\n"), false, "denied access: HTTP 401 Unauthorized, no org id"),
    ] {
        let mock = Mock::start(move |_| answer.clone());
        let error = read_once(mock.config()).await.unwrap_err();
        assert_eq!((error.is_bad_input(), mock.calls().len()), (bad_input, 1), "{error}");
        assert_mentions(error, &[phrase]);
    }
}

#[tokio::test]
async fn retry_after_is_obeyed() {
    let mock = Mock::start(|call| match call.number {
        0 => reply(429, "retry-after: 1\r\n", ""),
        _ => call.steady(),
    });
    let started = Instant::now();
    read_once(mock.config()).await.unwrap();
    assert!(started.elapsed() >= Duration::from_secs(1));
}

#[tokio::test]
async fn a_long_wait_is_reported_and_not_sat_out() {
    let by_date =
        "date: Mon, 17 Mar 2025 00:00:00 GMT\r\nretry-after: Mon, 17 Mar 2025 02:00:00 GMT\r\n";
    for headers in ["retry-after: 7200\r\n", by_date] {
        let mock = Mock::start(move |_| reply(503, headers, "maintenance"));
        assert_mentions(
            read_once(mock.config()).await.unwrap_err(),
            &["wait of 2 h", "maintenance"],
        );
        assert_eq!(mock.calls().len(), 1);
    }
}

#[tokio::test]
async fn a_silent_server_is_given_up_on() {
    let mock = Mock::start(|call| {
        std::thread::sleep(Duration::from_secs(30));
        call.steady()
    });
    let mut config = mock.config();
    (config.limits.timeout, config.limits.retries) = (Duration::from_millis(600), 0);
    let error = read_once(config).await.unwrap_err();
    assert!(matches!(error, Error::Timeout { .. }), "{error}");
}

#[tokio::test]
async fn a_range_that_times_out_is_read_in_smaller_pieces() {
    let mock = Mock::start(|call| match call.times().len() {
        1000.. => reply(504, "", "upstream request timeout"),
        _ => call.steady(),
    });
    let history = read(mock.config(), &request(QUERY, 7 * DAY)).await.unwrap();
    assert_eq!(series(&history).known(), 10_081);
    assert_eq!(mock.calls().iter().filter(|call| call.times().len() >= 1000).count(), 2);
}

#[tokio::test]
async fn an_answer_is_read_only_as_far_as_the_limit() {
    let mock = Mock::start(|call| call.steady());
    let mut config = mock.config();
    config.limits.reply_bytes = 8 << 10;
    let history = read(config.clone(), &request(QUERY, DAY)).await.unwrap();
    assert_eq!(series(&history).known(), 1441);

    let flood = Mock::start(|_| format!("HTTP/1.1 200 OK\r\n\r\n{}", " ".repeat(1 << 20)));
    config.url = flood.url.into();
    assert_mentions(read_once(config).await.unwrap_err(), &["larger than 8 KiB"]);
}
