//! Small services of known capacity, and their load.
//!
//! - `serve MILLISECONDS [WARM_UP_SECONDS]` burns that much CPU for each request to port 8080. For
//!   its warm-up it also burns all the CPU that it can get.
//! - `queue MILLISECONDS PLACES` takes exactly that much CPU for each, one at a time, and refuses
//!   those for which its queue has no place.
//! - `wait WORKERS MILLISECONDS PORT` uses no CPU, and serves exactly `WORKERS` requests in that
//!   time. It prints its port, which matters if that is 0.
//! - `load ADDRESS RATE` sends that many requests a second.
//! - `measure http|redis ADDRESS RATE,RATE... SECONDS` sends each rate for that long, at random times.
//! - `batch SECONDS` ends when it has burnt that much CPU.
//!
//! They report at `/metrics`. After `/slow/N`, the work of `serve` and `batch` takes N times the CPU.

mod batch;
mod client;
mod queue;
mod service;

use std::error::Error;
use std::io::{self, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::num::NonZero;
use std::sync::Mutex;
use std::thread;
use std::time::{Duration, Instant};

use cpu_time::ThreadTime;

use self::service::{TIMEOUT, serve};

const USAGE: &str = "usage: foresail-sample serve MILLISECONDS [WARM_UP_SECONDS] \
                     | queue MILLISECONDS PLACES | wait WORKERS MILLISECONDS PORT | load ADDRESS RATE \
                     | measure http|redis ADDRESS RATE,RATE... SECONDS | batch SECONDS";

fn main() -> Result<(), Box<dyn Error>> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let millis = |text: &str| text.parse().map(Duration::from_millis);
    match args.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["serve", work] => Ok(burn(millis(work)?, Duration::ZERO)?),
        ["serve", work, warm_up] => Ok(burn(millis(work)?, Duration::from_secs(warm_up.parse()?))?),
        ["queue", work, places] => Ok(queue::serve(millis(work)?, places.parse()?)?),
        ["wait", workers, work, port] => Ok(wait(workers.parse()?, millis(work)?, port.parse()?)?),
        ["load", address, rate] => load(address.parse()?, rate.parse::<NonZero<u32>>()?.get()),
        ["measure", protocol @ ("http" | "redis"), address, rates, seconds] => {
            let exchange = if protocol == "http" { client::http } else { client::redis };
            let rates: Vec<f64> = rates.split(',').map(str::parse).collect::<Result<_, _>>()?;
            let (address, step) = (address.parse()?, Duration::from_secs(seconds.parse()?));
            reporting(|| client::measure(exchange, address, &rates, step))
        }
        ["batch", seconds] => {
            let work = Duration::from_secs(seconds.parse()?);
            reporting(|| batch::run(work))
        }
        _ => Err(USAGE.into()),
    }
}

fn reporting(work: impl FnOnce()) -> Result<(), Box<dyn Error>> {
    let listener = TcpListener::bind("0.0.0.0:8080")?;
    thread::spawn(move || serve(&listener, || {}));
    work();
    Ok(())
}

fn burn(work: Duration, warm_up: Duration) -> io::Result<()> {
    let started = Instant::now();
    thread::spawn(move || while started.elapsed() < warm_up {});
    serve(&TcpListener::bind("0.0.0.0:8080")?, || {
        // CPU time, so that a request costs the same on any machine, however busy.
        let start = ThreadTime::now();
        while start.elapsed() < service::slowed(work) {}
    });
    Ok(())
}

fn wait(workers: NonZero<usize>, work: Duration, port: u16) -> io::Result<()> {
    let listener = TcpListener::bind(("0.0.0.0", port))?;
    println!("{}", listener.local_addr()?.port());
    // Work is booked by the clock, so that a thread that wakes late costs no capacity.
    let free_at = Mutex::new(vec![Instant::now(); workers.get()]);
    serve(&listener, || {
        let done = free_at.lock().ok().and_then(|mut free_at| {
            let first = free_at.iter_mut().min()?;
            *first = Instant::now().max(*first) + work;
            Some(*first)
        });
        thread::sleep(done.map_or(work, |done| done.saturating_duration_since(Instant::now())));
    });
    Ok(())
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
