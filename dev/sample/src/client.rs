//! Load that arrives at random, and the latency that its sender sees.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::{self, BufRead, BufReader, Write};
use std::net::{SocketAddr, TcpStream};
use std::thread;
use std::time::{Duration, Instant};

use crate::service::{self, TIMEOUT};

/// Sorting so many takes Redis about a millisecond.
const ITEMS: u32 = 3000;

pub type Exchange = fn(SocketAddr) -> io::Result<()>;

/// Each rate lasts for `step`, and then they begin again. Every run has the same arrivals.
pub fn measure(exchange: Exchange, address: SocketAddr, rates: &[f64], step: Duration) {
    let (began, mut due) = (Instant::now(), Duration::ZERO);
    for turn in 0_u64.. {
        let rate = rates[due.div_duration_f64(step) as usize % rates.len()];
        let chance =
            BuildHasherDefault::<DefaultHasher>::default().hash_one(turn) as f64 / u64::MAX as f64;
        due += Duration::from_secs_f64(-chance.max(1e-9).ln() / rate.max(0.1));
        thread::sleep(due.saturating_sub(began.elapsed()));
        // A request that fails is within no bound.
        thread::spawn(move || {
            let took = exchange(address).map(|()| (began + due).elapsed().as_secs_f64());
            service::record(took.unwrap_or(f64::INFINITY));
        });
    }
}

fn first_line(address: SocketAddr, request: &str) -> io::Result<String> {
    let mut stream = TcpStream::connect_timeout(&address, TIMEOUT)?;
    stream.set_read_timeout(Some(TIMEOUT))?;
    stream.write_all(request.as_bytes())?;
    BufReader::new(stream).lines().next().unwrap_or(Err(io::ErrorKind::UnexpectedEof.into()))
}

pub fn http(address: SocketAddr) -> io::Result<()> {
    let status = first_line(address, "GET / HTTP/1.0\r\n\r\n")?;
    if status.contains(" 200 ") { Ok(()) } else { Err(io::Error::other(status)) }
}

/// Sorts a set, which it fills if that is empty.
pub fn redis(address: SocketAddr) -> io::Result<()> {
    match first_line(address, "SORT numbers LIMIT 0 1\r\n")?.as_str() {
        "*1" => Ok(()),
        "*0" => {
            let numbers: Vec<String> = (0..ITEMS).map(|number| number.to_string()).collect();
            first_line(address, &format!("SADD numbers {}\r\n", numbers.join(" "))).map(drop)
        }
        other => Err(io::Error::other(other)),
    }
}
