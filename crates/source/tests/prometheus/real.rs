//! Against Prometheus itself.

use std::cell::RefCell;

use foresail_series::{DAY, HOUR, MINUTE, Time};
use foresail_source::prometheus::{
    Auth, Backend, Client, Config, Error, Reading, SecretSource, Tls, read_history,
};

use super::server::{Prometheus, SCRAPE_OFFSET, counter, locked_web_config, traffic};
use super::{END, assert_mentions, read, request, series};

const QUERY: &str = r#"sum(rate(http_requests_total{app="web"}[2m]))"#;

fn web(span: i64) -> String {
    counter(r#"http_requests_total{app="web"}"#, span, 30, traffic)
}

/// A window of two minutes holds four scrapes, and so three intervals.
#[track_caller]
fn assert_is_traffic(time: Time, rate: Option<f64>) {
    let scrapes = [30, 60, 90].map(|before| traffic(time.unix() + SCRAPE_OFFSET - before));
    let expected = scrapes.iter().sum::<f64>() / 3.0;
    assert!(
        rate.is_some_and(|rate| (rate - expected).abs() < 1e-6),
        "{time}: {rate:?}, not {expected}"
    );
}

#[tokio::test]
async fn two_weeks_come_whole_past_the_cap_and_later_reads_go_on_from_there() {
    let Some(server) = Prometheus::start(&web(14 * DAY + 2 * HOUR), &[]) else { return };
    let client = Client::new(Config::new(server.url())).unwrap();
    let mut request = request(QUERY, 14 * DAY);
    request.end = END - HOUR + 17;
    let progress = RefCell::new(Vec::new());
    let note = |done, total| progress.borrow_mut().push((done, total));
    let mut history = read_history(&client, &request, note).await.unwrap();

    let series = series(&history);
    assert_eq!((series.len(), series.step(), series.start()), (20_161, 60, END - HOUR - 14 * DAY));
    for (index, rate) in series.rates().enumerate() {
        assert_is_traffic(series.time_of(index), rate);
    }
    assert_eq!(history.input.warnings, [""; 0]);
    assert_mentions(format!("{:?}", history.input.understood), &["every 30 s", "2 min", "bursts"]);
    assert!(progress.borrow().is_sorted() && progress.borrow().ends_with(&[(20_161, 20_161)]));

    let later = history.feed.read_to(&client, END).await.unwrap();
    assert_eq!(later.iter().len(), 60);
    later.iter().for_each(|(time, reading)| assert_is_traffic(time, reading.whole()));
    let unscraped = history.feed.read_to(&client, END + 10 * MINUTE).await.unwrap();
    assert_eq!(unscraped.iter().last(), Some((END + 10 * MINUTE, Reading::Absent)));
}

#[tokio::test]
async fn ten_days_of_retention_are_read_under_a_low_sample_limit() {
    let Some(server) = Prometheus::start(&web(10 * DAY), &["--query.max-samples=3000"]) else {
        return;
    };
    let history = read(Config::new(server.url()), &request(QUERY, 14 * DAY)).await.unwrap();
    let series = series(&history);
    assert_eq!(
        (series.start(), series.len(), series.known()),
        (END - 10 * DAY + 60, 14_400, 14_400)
    );
    let said = format!("{:?}", history.input.understood);
    assert_mentions(said, &["asked for 14 d", "begins at 2025-03-07T00:01:00Z"]);
}

#[tokio::test]
async fn a_wrong_query_gets_its_cause_and_a_query_that_works() {
    let pods = [("a", 30.0), ("b", 12.0)].map(|(pod, rate)| {
        counter(&format!(r#"http_requests_total{{app="web",pod="{pod}"}}"#), 2 * DAY, 30, |_| rate)
    });
    let unusual = counter("hits", 2 * DAY, 30, |_| 42.0);
    let Some(server) = Prometheus::start(&(pods.concat() + &unusual), &[]) else { return };
    let ask = async |query: &str| read(Config::new(server.url()), &request(query, DAY)).await;

    for (query, cause, instead) in [
        (
            r#"rate(http_requests_total{app="web"}[2m])"#,
            r#"2 series, such as {pod="a"} and"#,
            QUERY,
        ),
        (r#"http_requests_total{app="web"}"#, "2 series", QUERY),
        (r#"sum(http_requests_total{app="web"})"#, "raw counter", QUERY),
        (r#"sum(increase(http_requests_total{app="web"}[2m]))"#, "increase()", QUERY),
        ("hits", "raw counter", "sum(rate(hits[2m]))"),
    ] {
        let error = ask(query).await.unwrap_err();
        assert!(error.is_bad_input());
        assert_mentions(&error, &[cause]);
        assert_eq!(error.to_string().lines().last().unwrap().trim(), instead);
        assert!((series(&ask(instead).await.unwrap()).rate(9).unwrap() - 42.0).abs() < 1e-9);
    }

    for (query, cause) in [
        ("sum(rate(http_requests_total[2m])", "parse error"),
        ("http_requests_total[2m]", "range vector"),
        ("sum(rate(http_requests_total[$__rate_interval]))", "variable $__rate_interval"),
        ("sum(rate(http_request_total[2m]))", "no metric named http_request_total"),
        (r#"sum(rate(http_requests_total{app="Web"}[2m]))"#, r#"for example, {app="web"}"#),
        ("sum(rate(http_requests_total[20s]))", "30 s apart; widen it to 2 min"),
        ("sum(rate(http_requests_total[2m])) / 0", "every value is NaN, infinite"),
    ] {
        let error = ask(query).await.unwrap_err();
        assert!(error.is_bad_input());
        assert_mentions(error, &[cause]);
    }

    for (query, warning) in
        [("sum(rate(hits[10m]))", "hides bursts"), ("sum(irate(hits[2m]))", "last two scrapes")]
    {
        assert_mentions(ask(query).await.unwrap().input.warnings.concat(), &[warning]);
    }
}

#[tokio::test]
async fn a_path_prefix_is_kept_and_a_long_query_is_posted() {
    let Some(server) = Prometheus::start(&web(HOUR), &["--web.route-prefix=/metrics/prom"]) else {
        return;
    };
    let long = QUERY.replace('}', &format!(",pod!=\"{}\"}}", "x".repeat(9000)));
    for (query, backend) in [(QUERY, Backend::Thanos), (&long, Backend::VictoriaMetrics)] {
        let config = Config { backend, ..Config::new(server.url() + "/metrics/prom/") };
        let history = read(config, &request(query, 30 * MINUTE)).await.unwrap();
        assert_is_traffic(END, series(&history).rate(30));
    }
    let error = read(Config::new(server.url()), &request(QUERY, HOUR)).await.unwrap_err();
    assert_mentions(error, &["404", "path prefix"]);
    let secure = Config::new(format!("https://{}", server.address));
    assert_mentions(read(secure, &request(QUERY, HOUR)).await.unwrap_err(), &["http://"]);
}

#[tokio::test]
async fn mutual_tls_and_a_password_are_each_needed() {
    let Some(folder) = locked_web_config() else { return };
    let file = |name| Some(folder.path().join(name));
    let flag = format!("--web.config.file={}", folder.path().join("web.yml").display());
    let Some(server) = Prometheus::start(&web(HOUR), &[&flag]) else { return };
    let login = |password: &str| {
        Some(Auth::Basic { user: "ada".into(), password: SecretSource::Value(password.into()) })
    };
    let tls = Tls { ca: file("ca.pem"), certificate: file("client.pem"), key: file("client.key") };
    let url = format!("https://{}", server.address);
    let good = Config { auth: login("open sesame"), tls: tls.clone(), ..Config::new(url) };
    let ask = async |config| read(config, &request(QUERY, 30 * MINUTE)).await;

    assert_is_traffic(END, series(&ask(good.clone()).await.unwrap()).rate(30));
    let url = format!("https://ada:open%20sesame@{}", server.address).into();
    let history = ask(Config { url, auth: None, ..good.clone() }).await.unwrap();
    assert_eq!(history.input.origin, format!("{QUERY} at https://{}", server.address));

    for auth in [None, login("open barley")] {
        let error = ask(Config { auth, ..good.clone() }).await.unwrap_err();
        assert!(matches!(error, Error::Denied { .. }), "{error}");
    }
    let stranger = Tls { ca: file("client.pem"), ..tls.clone() };
    for tls in [stranger, Tls { certificate: None, key: None, ..tls.clone() }] {
        let error = ask(Config { tls, ..good.clone() }).await.unwrap_err();
        let guessed = error.to_string().contains("client certificate");
        assert!(matches!(error, Error::Tls { .. }) || guessed, "{error}");
    }
    for tls in [
        Tls { ca: file("web.yml"), ..tls.clone() },
        Tls { key: None, ..tls.clone() },
        Tls { key: file("server.key"), ..tls.clone() },
    ] {
        assert!(Client::new(Config { tls, ..good.clone() }).unwrap_err().is_bad_input());
    }
}

#[tokio::test]
async fn the_step_suits_the_scrapes_of_young_slow_and_stopped_series() {
    let metrics = [("young", 3 * MINUTE, 15), ("slow", DAY, 120), ("usual", DAY, 60)];
    let metrics = metrics.map(|(name, span, interval)| counter(name, span, interval, |_| 1.0));
    let Some(server) = Prometheus::start(&metrics.concat(), &[]) else { return };
    for (query, end, scrapes, step) in [
        ("rate(young[1m])", END, "every 15 s", 30),
        ("rate(slow[8m])", END, "every 2 min", 120),
        ("rate(usual[4m])", END + 3 * DAY, "every 1 min", 60),
    ] {
        let mut request = request(query, 14 * DAY);
        request.end = end;
        let history = read(Config::new(server.url()), &request).await.unwrap();
        assert_mentions(format!("{:?}", history.input.understood), &[scrapes]);
        assert_eq!(series(&history).step(), step, "{query}");
    }
}
