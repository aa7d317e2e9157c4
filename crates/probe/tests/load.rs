//! Real requests to a server on loopback.

use std::convert::Infallible;
use std::future::pending;
use std::ops::ControlFlow;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use foresail_probe::{
    Fault, Outcome, Pace, Protocol, Request, Sender, SweepError, SweepPlan, send, sweep, times,
};
use foresail_profile::{Bound, Ending, Verdict};
use http_body_util::{BodyExt, Empty};
use hyper::body::{Bytes, Incoming};
use hyper::server::conn::{http1, http2};
use hyper_util::rt::{TokioExecutor, TokioIo};
use tokio::net::TcpListener;
use tokio::time::{Instant, sleep, sleep_until};

const SECOND: Duration = Duration::from_secs(1);

#[derive(Default)]
struct Log {
    connections: usize,
    requests: Vec<String>,
    free_at: Option<Instant>,
}

/// Serves one request at a time, each for `work`. `/moved` redirects.
async fn serve(work: Duration, protocol: Protocol) -> (String, Arc<Mutex<Log>>) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let log = Arc::new(Mutex::new(Log::default()));
    let shared = log.clone();
    tokio::spawn(async move {
        while let Ok((stream, _)) = listener.accept().await {
            shared.lock().unwrap().connections += 1;
            let log = shared.clone();
            let service = hyper::service::service_fn(move |r| answer(r, work, log.clone()));
            let stream = TokioIo::new(stream);
            tokio::spawn(async move {
                match protocol {
                    Protocol::Http1 => {
                        http1::Builder::new().serve_connection(stream, service).await
                    }
                    Protocol::Http2 => {
                        let builder = http2::Builder::new(TokioExecutor::new());
                        builder.serve_connection(stream, service).await
                    }
                }
            });
        }
    });
    (url, log)
}

async fn answer(
    request: hyper::Request<Incoming>,
    work: Duration,
    log: Arc<Mutex<Log>>,
) -> Result<hyper::Response<Empty<Bytes>>, Infallible> {
    let (head, body) = request.into_parts();
    let body = body.collect().await.unwrap().to_bytes();
    let done = {
        let mut log = log.lock().unwrap();
        let (path, token) = (head.uri.path(), head.headers.get("x-token"));
        log.requests.push(format!("{} {path} {:?} {token:?} {body:?}", head.method, head.version));
        let start = log.free_at.unwrap_or_else(Instant::now).max(Instant::now());
        *log.free_at.insert(start + work)
    };
    sleep_until(done).await;
    let status = if head.uri.path() == "/moved" { 302 } else { 200 };
    let response = hyper::Response::builder().status(status).header("location", "/elsewhere");
    Ok(response.body(Empty::new()).unwrap())
}

async fn outcomes(request: &Request, times: impl Iterator<Item = Duration>) -> Vec<Outcome> {
    let mut outcomes = Vec::new();
    let take = |outcome| {
        outcomes.push(outcome);
        ControlFlow::Continue(())
    };
    send(&Sender::new(request).unwrap(), times, take).await;
    outcomes
}

fn plan(url: &str, first_rate: f64, highest_rate: f64) -> SweepPlan {
    let (warm_up, step, longest) = (Duration::ZERO, SECOND, 60 * SECOND);
    SweepPlan {
        request: Request::get(url, 20 * SECOND),
        bound: Bound { latency_seconds: Some(10.0), ..Bound::default() },
        pace: Pace { first_rate, growth: 2.0, highest_rate, warm_up, step, longest },
        pods: 1,
    }
}

#[test]
fn times_follow_a_changing_rate() {
    let rate = |second: f64| [0.0, 1000.0, f64::NAN, 3.0][second as usize];
    let all: Vec<_> = times(4 * SECOND, rate).collect();
    let within = |second| all.iter().filter(|due| due.as_secs() == second).count();
    assert!(within(0) == 0 && within(1).abs_diff(1000) <= 10 && within(2) <= 10);
    assert!(within(3).abs_diff(3) <= 1 && all.is_sorted());
    assert_eq!(times(5 * SECOND, |_| 10.0).count(), 50);
}

#[tokio::test]
async fn a_slow_server_delays_no_request_and_its_queue_shows_in_the_latency() {
    let (url, _) = serve(SECOND / 20, Protocol::Http1).await;
    let seen = outcomes(&Request::get(url, 20 * SECOND), times(SECOND / 5, |_| 100.0)).await;
    assert_eq!(seen.iter().filter(|outcome| outcome.fault.is_none()).count(), 20);
    // A closed loop would have seen 50 ms each time.
    assert!(seen.iter().any(|outcome| outcome.latency >= 4 * SECOND / 5), "{seen:?}");
}

#[tokio::test]
async fn method_header_and_body_arrive_by_either_protocol() {
    for (protocol, version) in [(Protocol::Http1, "HTTP/1.1"), (Protocol::Http2, "HTTP/2.0")] {
        let (url, log) = serve(Duration::ZERO, protocol).await;
        let request = Request {
            method: "put".into(),
            headers: vec![("X-Token".into(), "abc".into())],
            body: b"hello".to_vec(),
            protocol,
            ..Request::get(url + "/cart", 20 * SECOND)
        };
        assert_eq!(outcomes(&request, times(SECOND, |_| 1.0)).await[0].fault, None);
        let expected = format!(r#"PUT /cart {version} Some("abc") b"hello""#);
        assert_eq!(log.lock().unwrap().requests, [expected]);
    }
}

#[tokio::test]
async fn each_request_can_have_a_connection_of_its_own() {
    let (url, log) = serve(Duration::ZERO, Protocol::Http1).await;
    let request = Request { new_connections: true, ..Request::get(url, 20 * SECOND) };
    outcomes(&request, times(SECOND / 2, |_| 20.0)).await;
    assert_eq!(log.lock().unwrap().connections, 10);
}

#[tokio::test]
async fn a_redirect_is_not_followed_and_ends_the_sweep_before_any_load() {
    let (url, log) = serve(Duration::ZERO, Protocol::Http1).await;
    let ended =
        sweep(&plan(&format!("{url}/moved?key=secret"), 10.0, 100.0), pending(), |_| {}).await;
    let error = ended.unwrap_err();
    assert!(matches!(error, SweepError::Broken { fault: Fault::Status(302), .. }));
    assert!(!error.to_string().contains("secret"), "{error}");
    let requests = &log.lock().unwrap().requests;
    assert!(requests.len() == 3 && requests.iter().all(|request| request.contains("/moved")));
}

#[tokio::test]
async fn a_growing_queue_fails_a_rate_long_before_a_loose_bound_would() {
    let (url, _) = serve(SECOND / 50, Protocol::Http1).await;
    let (stop, stopped) = tokio::sync::oneshot::channel();
    let mut stop = Some(stop);
    let after_one = |_: &_| drop(stop.take());
    let stopped = async { drop::<Result<(), _>>(stopped.await) };
    let sweep = sweep(&plan(&url, 150.0, 150.0), stopped, after_one).await.unwrap();
    assert_eq!((sweep.steps[0].verdict, sweep.ending), (Verdict::Behind, Ending::Interrupted));
}

#[tokio::test]
async fn a_sweep_keeps_to_its_highest_rate_and_its_time() {
    let (url, log) = serve(Duration::ZERO, Protocol::Http1).await;
    let capped = sweep(&plan(&url, 20.0, 30.0), pending(), |_| {}).await.unwrap();
    assert_eq!(capped.steps.last().map(|step| step.offered), Some(30.0));
    assert_eq!(capped.ending, Ending::HighestRate);

    let mut brief = plan(&url, 20.0, 1000.0);
    brief.pace.longest = SECOND / 4;
    assert_eq!(sweep(&brief, pending(), |_| {}).await.unwrap().ending, Ending::Time);
    sleep(SECOND / 2).await;
    let sent = log.lock().unwrap().requests.len();
    sleep(SECOND / 4).await;
    assert_eq!(log.lock().unwrap().requests.len(), sent);
}

#[tokio::test]
async fn a_starved_generator_does_not_blame_the_service() {
    let (url, _) = serve(Duration::ZERO, Protocol::Http1).await;
    let mut plan = plan(&url, 50.0, 50.0);
    (plan.bound.latency_seconds, plan.pace.longest) = (Some(0.05), 6 * SECOND);
    // The runtime has one thread, and this takes most of it.
    tokio::spawn(async {
        loop {
            std::thread::sleep(SECOND / 4);
            sleep(SECOND / 50).await;
        }
    });
    let sweep = sweep(&plan, pending(), |_| {}).await.unwrap();
    assert_eq!(sweep.steps[0].verdict, Verdict::Unsent, "{sweep:?}");
}
