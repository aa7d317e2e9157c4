//! HTTP/1.0 with a thread for each request, and the metrics of those requests.

use std::io::{self, BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};
use std::thread;
use std::time::{Duration, Instant};

pub const TIMEOUT: Duration = Duration::from_secs(2);
const BUCKETS: [f64; 9] = [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, f64::INFINITY];

static SLOWNESS: AtomicU32 = AtomicU32::new(1);
static REQUESTS: AtomicU64 = AtomicU64::new(0);
/// How many took no longer than each bucket's seconds.
static WITHIN: [AtomicU64; BUCKETS.len()] = [const { AtomicU64::new(0) }; BUCKETS.len()];

pub fn serve(listener: &TcpListener, work: impl Fn() + Sync) {
    thread::scope(|scope| {
        for stream in listener.incoming().flatten() {
            let (work, arrived) = (&work, Instant::now());
            scope.spawn(move || answer(&stream, arrived, work));
        }
    });
}

fn answer(stream: &TcpStream, arrived: Instant, work: impl Fn()) -> io::Result<()> {
    stream.set_read_timeout(Some(TIMEOUT))?;
    let lines = BufReader::new(stream).lines().map_while(Result::ok);
    let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
    let body = if head.first().is_some_and(|line| line.starts_with("GET /metrics")) {
        metrics()
    } else if let Some(times) = head.first().and_then(|line| line.strip_prefix("GET /slow/")) {
        let times = times.split(' ').next().and_then(|times| times.parse().ok());
        SLOWNESS.store(times.unwrap_or(1), Ordering::Relaxed);
        String::new()
    } else {
        REQUESTS.fetch_add(1, Ordering::Relaxed);
        work();
        record(arrived.elapsed().as_secs_f64());
        String::new()
    };
    reply(stream, &body)
}

pub fn record(seconds: f64) {
    for (_, count) in BUCKETS.iter().zip(&WITHIN).filter(|&(&most, _)| seconds <= most) {
        count.fetch_add(1, Ordering::Relaxed);
    }
}

pub fn slowed(work: Duration) -> Duration {
    work * SLOWNESS.load(Ordering::Relaxed)
}

pub fn reply(mut stream: &TcpStream, body: &str) -> io::Result<()> {
    stream
        .write_all(format!("HTTP/1.0 200 OK\r\nContent-Type: text/plain\r\n\r\n{body}").as_bytes())
}

fn metrics() -> String {
    let bucket = |(most, count): (&f64, &AtomicU64)| {
        let (most, count) =
            (most.to_string().replace("inf", "+Inf"), count.load(Ordering::Relaxed));
        format!("sample_request_duration_seconds_bucket{{le=\"{most}\"}} {count}\n")
    };
    let buckets: String = BUCKETS.iter().zip(&WITHIN).map(bucket).collect();
    let (requests, progress) = (REQUESTS.load(Ordering::Relaxed), crate::batch::progress());
    format!("sample_requests_total {requests}\nsample_progress {progress}\n{buckets}")
}
