//! A server of exactly known capacity: one request at a time, in order, from a bounded queue.

use std::io::{self, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::mpsc::{TrySendError, sync_channel};
use std::thread;
use std::time::Duration;

use cpu_time::ProcessTime;

use crate::service;

pub fn serve(work: Duration, places: usize) -> io::Result<()> {
    let (queue, waiting) = sync_channel::<TcpStream>(places);
    thread::spawn(move || {
        let mut last = ProcessTime::now();
        for stream in waiting {
            // From the last answer, so that the work includes accepting and reading.
            while last.elapsed() < work {}
            last = ProcessTime::now();
            answer(stream, "200 OK");
        }
    });
    let mut requests = 0_u64;
    for mut stream in TcpListener::bind("0.0.0.0:8080")?.incoming().flatten() {
        stream.set_read_timeout(Some(service::TIMEOUT))?;
        let mut head = [0; 1024];
        // A readiness probe sends nothing.
        if !stream.read(&mut head).is_ok_and(|length| length > 0) {
            continue;
        }
        if head.starts_with(b"GET /metrics") {
            let _ = service::reply(&stream, &format!("sample_requests_total {requests}\n"));
            continue;
        }
        requests += 1;
        if let Err(TrySendError::Full(stream)) = queue.try_send(stream) {
            answer(stream, "503 Service Unavailable");
        }
    }
    Ok(())
}

fn answer(mut stream: TcpStream, status: &str) {
    // The caller may have given up.
    let _ = stream.write_all(format!("HTTP/1.0 {status}\r\nContent-Length: 0\r\n\r\n").as_bytes());
}
