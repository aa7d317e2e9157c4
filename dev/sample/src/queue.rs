//! A server of exactly known capacity: one request at a time, in order, from a bounded queue.

use std::io::{self, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::mpsc::{TrySendError, sync_channel};
use std::thread;
use std::time::Duration;

use cpu_time::ProcessTime;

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
    for mut stream in TcpListener::bind("0.0.0.0:8080")?.incoming().flatten() {
        stream.set_read_timeout(Some(super::TIMEOUT))?;
        // A readiness probe sends nothing.
        if stream.read(&mut [0; 1024]).is_ok_and(|length| length > 0)
            && let Err(TrySendError::Full(stream)) = queue.try_send(stream)
        {
            answer(stream, "503 Service Unavailable");
        }
    }
    Ok(())
}

fn answer(mut stream: TcpStream, status: &str) {
    // The caller may have given up.
    let _ = stream.write_all(format!("HTTP/1.0 {status}\r\nContent-Length: 0\r\n\r\n").as_bytes());
}
