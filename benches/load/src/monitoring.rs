//! A real Prometheus that holds the load's past, and scrapes the requests that have been sent, as it
//! would an ingress.

use std::fmt::Write as _;
use std::io::{Read, Write};
use std::net::{SocketAddr, TcpListener};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};

use foresail_bench_sections::Result;
use foresail_series::MINUTE;
use foresail_service::TICK;
use tempfile::TempDir;

const COUNTER: &str = "sent_requests_total";

/// Ends with the benchmark, however that ends.
pub struct Process(pub Child);

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

pub struct Prometheus {
    pub address: SocketAddr,
    counters: TcpListener,
    _process: Process,
    _folder: TempDir,
}

pub fn query(repeat: usize) -> String {
    format!("sum(rate({COUNTER}{{repeat=~\"{repeat}|past\"}}[30s]))")
}

impl Prometheus {
    /// `past` has a rate for each minute until now.
    pub fn start(past: &[f64]) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        let in_folder = |program| {
            let mut command = Command::new(program);
            command.current_dir(&folder).stdout(Stdio::null());
            command
        };
        std::fs::write(folder.path().join("past"), open_metrics(past)?)?;
        let backfill = "tsdb create-blocks-from openmetrics --max-block-duration 2000h past data";
        if !in_folder("promtool").args(backfill.split(' ')).status()?.success() {
            return Err("promtool could not store the history".into());
        }
        let counters = TcpListener::bind("127.0.0.1:0")?;
        let job = format!(
            "scrape_configs: [{{job_name: load, scrape_interval: 5s, static_configs: [{{targets: ['{}']}}]}}]",
            counters.local_addr()?
        );
        std::fs::write(folder.path().join("prometheus.yml"), job)?;
        let address = TcpListener::bind("127.0.0.1:0")?.local_addr()?;
        let mut server = in_folder("prometheus");
        server.arg(format!("--web.listen-address={address}")).arg("--log.level=error");
        let process = Process(server.spawn()?);
        let is_ready = |_: &u32| {
            std::thread::sleep(Duration::from_secs(1));
            let ask = format!("query instant http://{address} 1");
            let status = in_folder("promtool").args(ask.split(' ')).stderr(Stdio::null()).status();
            status.is_ok_and(|status| status.success())
        };
        (0..60).find(is_ready).ok_or("Prometheus did not start")?;
        Ok(Self { address, counters, _process: process, _folder: folder })
    }

    /// From now on, counts each repeat's arrivals as they fall due.
    pub fn count(&self, arrivals: Arc<[Vec<Duration>]>) -> Result<()> {
        let (listener, start) = (self.counters.try_clone()?, Instant::now());
        std::thread::spawn(move || {
            for mut scrape in listener.incoming().flatten() {
                let mut page = "HTTP/1.0 200 OK\r\nContent-Type: text/plain\r\n\r\n".to_owned();
                for (repeat, arrivals) in arrivals.iter().enumerate() {
                    let sent = arrivals.partition_point(|&due| due <= start.elapsed());
                    let _ = writeln!(page, "{COUNTER}{{repeat=\"{repeat}\"}} {sent}");
                }
                let _ = scrape.read(&mut [0; 4096]).and_then(|_| scrape.write_all(page.as_bytes()));
            }
        });
        Ok(())
    }
}

fn open_metrics(past: &[f64]) -> Result<String> {
    let mut time = jiff::Timestamp::now().as_second() - past.len() as i64 * MINUTE;
    let (mut text, mut count) = (String::new(), 0.0);
    for rate in past.iter().flat_map(|&rate| [rate; (MINUTE / TICK) as usize]) {
        (time, count) = (time + TICK, count + rate * TICK as f64);
        writeln!(text, "{COUNTER}{{repeat=\"past\"}} {count} {time}")?;
    }
    Ok(text + "# EOF\n")
}
