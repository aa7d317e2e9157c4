//! `serve MILLISECONDS` burns that much CPU for each request to port 8080, and counts the requests
//! at `/metrics`. `load ADDRESS RATE` sends it that many a second. `queue MILLISECONDS PLACES`
//! serves one request at a time, and refuses those for which its queue has no place.

mod queue;

use std::error::Error;
use std::io::{self, BufRead, BufReader, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use cpu_time::ThreadTime;

const TIMEOUT: Duration = Duration::from_secs(2);

static REQUESTS: AtomicU64 = AtomicU64::new(0);

fn main() -> Result<(), Box<dyn Error>> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    match args.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["serve", work] => Ok(serve(Duration::from_millis(work.parse()?))?),
        ["queue", work, places] => {
            Ok(queue::serve(Duration::from_millis(work.parse()?), places.parse()?)?)
        }
        ["load", address, rate] => {
            load(address.parse()?, rate.parse::<std::num::NonZero<u32>>()?.get())
        }
        _ => Err("usage: foresail-sample serve MILLISECONDS | queue MILLISECONDS PLACES | load ADDRESS RATE".into()),
    }
}

fn serve(work: Duration) -> io::Result<()> {
    for stream in TcpListener::bind("0.0.0.0:8080")?.incoming().flatten() {
        thread::spawn(move || answer(&stream, work));
    }
    Ok(())
}

fn answer(mut stream: &TcpStream, work: Duration) -> io::Result<()> {
    stream.set_read_timeout(Some(TIMEOUT))?;
    let lines = BufReader::new(stream).lines().map_while(Result::ok);
    let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
    let body = if head.first().is_some_and(|line| line.starts_with("GET /metrics")) {
        format!("sample_requests_total {}\n", REQUESTS.load(Ordering::Relaxed))
    } else {
        REQUESTS.fetch_add(1, Ordering::Relaxed);
        // CPU time, so that a request costs the same on any machine, however busy.
        let start = ThreadTime::now();
        while start.elapsed() < work {}
        String::new()
    };
    stream
        .write_all(format!("HTTP/1.0 200 OK\r\nContent-Type: text/plain\r\n\r\n{body}").as_bytes())
}

/// A slow answer does not delay the next request. Each has a connection of its own, so that a
/// Service spreads them over new pods.
fn load(address: SocketAddr, rate: u32) -> ! {
    let request = move || {
        let mut stream = TcpStream::connect_timeout(&address, TIMEOUT)?;
        stream.set_read_timeout(Some(TIMEOUT))?;
        stream.write_all(b"GET / HTTP/1.0\r\n\r\n")?;
        io::copy(&mut stream, &mut io::sink())
    };
    let mut next = Instant::now();
    loop {
        thread::spawn(request);
        next += Duration::from_secs(1) / rate;
        thread::sleep(next.saturating_duration_since(Instant::now()));
    }
}
