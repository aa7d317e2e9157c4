//! What is asked for, and what becomes of odd answers.

use foresail_series::{DAY, HOUR, MINUTE, Time};
use foresail_source::prometheus::{Backend, Client, Config, Error, Feed, Reading, read_history};
use serde_json::json;

use super::mock::{Call, Mock, QUERY, ok, read_once, refusal};
use super::{END, assert_mentions, read, request, series};

fn minutes_before_end(time: i64) -> i64 {
    (END.unix() - time) / 60
}

fn capped(cap: usize) -> Mock {
    Mock::start(move |call| match call.times().len() {
        points if points > cap => refusal(400, "bad_data", "exceeded maximum resolution"),
        _ => ok(call.matrix(|time| Some(minutes_before_end(time).abs()))),
    })
}

#[tokio::test]
async fn samples_that_cannot_be_true_are_unknown() {
    let values = ["1000", "NaN", "+Inf", "-1", "1e300", "1000"];
    let mock =
        Mock::start(move |call| ok(call.matrix(|t| values.get(minutes_before_end(t) as usize))));
    let history = read(mock.config(), &request(QUERY, HOUR)).await.unwrap();
    let rates: Vec<_> = series(&history).rates().collect();
    assert_eq!(rates, [Some(1000.0), None, None, None, None, Some(1000.0)]);
    assert_mentions(history.input.warnings.concat(), &["NaN", "(4)"]);
}

#[tokio::test]
async fn each_point_is_asked_for_once_and_later_reads_ask_only_for_what_is_new() {
    let mock = capped(11_001);
    let mut history = read(mock.config(), &request(QUERY, 14 * DAY)).await.unwrap();
    assert!(series(&history).rates().eq((0..20_161).rev().map(|n| Some(f64::from(n)))));

    let (client, calls_before) = (Client::new(mock.config()).unwrap(), mock.calls().len());
    let mut new = Vec::new();
    for tick in 1..=12 {
        let samples = history.feed.read_to(&client, END + 15 * tick).await.unwrap();
        new.extend(samples.iter().map(|(time, _)| time - END));
    }
    assert_eq!((new, mock.calls().len() - calls_before), (vec![60, 120, 180], 3));
    let every_minute: Vec<_> = (-20_160..=3).map(|minute| END.unix() + 60 * minute).collect();
    assert!(mock.times_asked() == every_minute);
}

#[tokio::test]
async fn chunks_shrink_to_a_lower_cap_but_not_without_end() {
    let mock = capped(700);
    let history = read(mock.config(), &request(QUERY, 14 * DAY)).await.unwrap();
    assert!(series(&history).rates().eq((0..20_161).rev().map(|n| Some(f64::from(n)))));
    assert!(mock.calls().len() < 45, "{} calls", mock.calls().len());

    let mock = capped(0);
    let error = read(mock.config(), &request(QUERY, 14 * DAY)).await.unwrap_err();
    assert!(matches!(error, Error::TooHeavy(_)) && mock.calls().len() < 12, "{error}");
}

#[tokio::test]
async fn points_go_where_their_timestamps_say() {
    let mock = Mock::start(|call| {
        let at = |seconds: f64, value| json!([END.unix() as f64 + seconds, value]);
        let mut body = call.matrix(|_| Some(0));
        let values = [at(0.0, "3"), at(-180.4, "1"), at(-53.0, "2"), at(0.0, "9"), at(1e18, "9")];
        if !call.is_scrape_probe() {
            body["data"]["result"][0]["values"] = json!(values);
        }
        ok(body)
    });
    let history = read(mock.config(), &request(QUERY, 5 * MINUTE)).await.unwrap();
    let series = series(&history);
    assert_eq!(series.start(), END - 180);
    assert_eq!(series.rates().collect::<Vec<_>>(), [Some(1.0), None, Some(2.0), Some(3.0)]);
}

#[tokio::test]
async fn an_empty_result_is_absent_and_never_zero() {
    let mock = Mock::start(|call| ok(call.matrix(|time| (time <= END.unix()).then_some(4000))));
    let client = Client::new(mock.config()).unwrap();
    let mut feed = Feed::new(QUERY, 60, END);
    let mut readings = Vec::new();
    for minute in 0..=20 {
        let samples = feed.read_to(&client, END + minute * MINUTE).await.unwrap();
        readings.extend(samples.iter().map(|(_, reading)| reading));
    }
    assert_eq!((readings[0], &readings[1..]), (Reading::Whole(4000.0), &[Reading::Absent; 20][..]));

    let mut request = request(QUERY, HOUR);
    request.end = END + 20 * MINUTE;
    let history = read(mock.config(), &request).await.unwrap();
    assert_mentions(history.input.warnings.concat(), &["the data stops", "20 min before"]);
}

#[tokio::test]
async fn a_failed_read_loses_no_points() {
    let mock = Mock::start(|call| match call.number {
        0..4 => refusal(503, "unavailable", "starting"),
        _ => call.steady(),
    });
    let client = Client::new(mock.config()).unwrap();
    let mut feed = Feed::new(QUERY, 60, END);
    feed.read_to(&client, END + 60).await.unwrap_err();
    let samples = feed.read_to(&client, END + 120).await.unwrap();
    assert_eq!(samples.iter().map(|(time, _)| time - END).collect::<Vec<_>>(), [0, 60, 120]);
}

#[tokio::test]
async fn a_partial_answer_is_a_lower_bound_and_not_history() {
    let marks = [("warnings", json!(["store-2 is down"])), ("isPartial", json!(true))];
    for (key, mark) in marks {
        let mock = Mock::start(move |call| {
            let mut body = call.matrix(|_| Some(2000));
            if call.times().contains(&END.unix()) {
                body[key] = mark.clone();
            }
            ok(body)
        });
        let samples = read_once(mock.config()).await.unwrap();
        assert_eq!(samples.iter().collect::<Vec<_>>(), [(END, Reading::Partial(2000.0))]);

        let history = read(mock.config(), &request(QUERY, DAY)).await.unwrap();
        assert_eq!(series(&history).known(), 1441 - 60);
        assert_mentions(
            history.input.warnings.concat(),
            &["incomplete", "(60)", &samples.doubts[0]],
        );

        let error = read(mock.config(), &request(QUERY, MINUTE)).await.unwrap_err();
        assert!(matches!(error, Error::Partial(_)) && !error.is_bad_input(), "{error}");
    }
}

#[tokio::test]
async fn notes_about_the_query_do_not_make_it_partial() {
    let mock = Mock::start(|call| {
        let mut body = call.matrix(|_| Some(5));
        body["infos"] = json!(["anything"]);
        body["warnings"] = json!(["PromQL info: metric might not be a counter"]);
        ok(body)
    });
    let samples = read_once(mock.config()).await.unwrap();
    assert_eq!(samples.iter().collect::<Vec<_>>(), [(END, Reading::Whole(5.0))]);
}

#[tokio::test]
async fn a_series_that_replaces_another_is_a_second_series() {
    let mock = Mock::start(|call| {
        let mut body = call.matrix(|_| Some(5));
        if !call.is_scrape_probe() {
            body["data"]["result"][0]["metric"] =
                json!({"app": "web", "pod": call.times().len().to_string()});
        }
        ok(body)
    });
    let error = read(mock.config(), &request("rate(x_total[2m])", DAY)).await.unwrap_err();
    assert_mentions(
        error,
        &[r#"2 series, such as {pod="1381"} and {pod="60"}"#, "sum(rate(x_total[2m]))"],
    );
}

#[tokio::test]
async fn a_counter_is_known_by_its_values_and_a_gauge_by_its_own() {
    let resetting = Mock::start(|call| ok(call.matrix(|time| Some(time % (8 * HOUR)))));
    let wavering = Mock::start(|call| ok(call.matrix(|time| Some(time / 60 * 7 % 17))));
    for query in ["sum(requests_total)", "hits"] {
        let error = read(resetting.config(), &request(query, 2 * DAY)).await.unwrap_err();
        assert!(matches!(error, Error::RawCounter { .. }), "{error}");
        assert_eq!(
            series(&read(wavering.config(), &request(query, DAY)).await.unwrap()).len(),
            1441
        );
    }
}

#[tokio::test]
async fn a_native_histogram_is_not_taken_for_no_data() {
    let row = json!({"metric": {}, "histograms": [[END.unix(), {"count": "1"}]]});
    let mock = Mock::start(move |_| ok(json!({"status": "success", "data": {"result": [row]}})));
    assert_mentions(
        read_once(mock.config()).await.unwrap_err(),
        &[&format!("histogram_count({QUERY})")],
    );
}

#[tokio::test]
async fn an_impossible_range_is_refused_before_anything_is_sent() {
    let mock = Mock::start(Call::steady);
    for (span, step, end) in [
        (40 * 365 * DAY, None, END),
        (i64::MAX, None, END),
        (0, None, END),
        (DAY, Some(0), END),
        (DAY, Some(i64::MAX), END),
        (DAY, None, Time::from_unix(i64::MIN)),
    ] {
        let mut request = request(QUERY, span);
        (request.step, request.end) = (step, end);
        assert!(read(mock.config(), &request).await.unwrap_err().is_bad_input());
    }
    assert!(mock.calls().is_empty());
}

#[tokio::test]
async fn each_backend_gets_its_own_parameters_and_tenant_header() {
    let mock = Mock::start(Call::steady);
    let sent = async |path: &str, backend, tenant: Option<&str>| {
        let url = format!("{}{path}", mock.url).into();
        let config = Config { url, backend, tenant: tenant.map(Into::into), ..mock.config() };
        read_once(config).await.map(|_| mock.calls().pop().unwrap())
    };
    let extra = |call: &Call| call.url.query().unwrap().split("query=").next().unwrap().to_owned();

    let mimir = sent("/prometheus", Backend::Mimir, Some("team")).await.unwrap();
    assert_eq!((mimir.url.path(), extra(&mimir).as_str()), ("/prometheus/api/v1/query_range", ""));
    assert_eq!((mimir.header("x-scope-orgid"), mimir.method.as_str()), (Some("team"), "GET"));

    let thanos =
        sent("?max_source_resolution=5m&step=1", Backend::Thanos, Some("team")).await.unwrap();
    assert_eq!(extra(&thanos), "max_source_resolution=5m&partial_response=false&");
    assert_eq!(
        (thanos.header("thanos-tenant"), thanos.header("x-scope-orgid")),
        (Some("team"), None)
    );

    let victoria = sent("/select/7/prometheus", Backend::Prometheus, None).await.unwrap();
    assert_eq!(extra(&victoria), "deny_partial_response=1&nocache=1&");
    let error = sent("", Backend::VictoriaMetrics, Some("7")).await.unwrap_err();
    assert_mentions(error, &["/select/TENANT/prometheus"]);
}

#[tokio::test]
async fn tasks_can_share_a_client() {
    let mock = Mock::start(Call::steady);
    let client = std::sync::Arc::new(Client::new(mock.config()).unwrap());
    let tasks = [client.clone(), client].map(|client| {
        tokio::spawn(async move {
            let mut history = read_history(&client, &request(QUERY, HOUR), |_, _| {}).await?;
            history.feed.read_to(&client, END + MINUTE).await
        })
    });
    for task in tasks {
        let readings: Vec<_> = task.await.unwrap().unwrap().iter().collect();
        assert_eq!(readings, [(END + MINUTE, Reading::Whole(4000.0))]);
    }
}
