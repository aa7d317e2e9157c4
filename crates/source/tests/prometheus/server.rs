//! A real Prometheus on loopback, filled with synthetic counters.

use std::fmt::Write;
use std::fs::{self, File};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use foresail_prerequisites::installed;
use tempfile::TempDir;

/// 17 March 2025, 00:00 UTC.
pub const END: i64 = 1_742_169_600;
/// Scrapes fall between evaluations, so versions that differ on a window's edge agree.
pub const SCRAPE_OFFSET: i64 = 7;

/// A counter in the OpenMetrics format, scraped every `interval` for `span` seconds up to [`END`].
/// `rate` gives the rate over the interval that ends at a time.
pub fn counter(series: &str, span: i64, interval: i64, rate: impl Fn(i64) -> f64) -> String {
    let (mut text, mut total) = (String::new(), 1e6);
    for time in (END - span + SCRAPE_OFFSET..END).step_by(interval as usize) {
        total += rate(time) * interval as f64;
        writeln!(text, "{series} {total} {time}").unwrap();
    }
    text
}

/// Requests a second, with a daily cycle. Neighbouring scrapes differ, so a shift would show.
pub fn traffic(time: i64) -> f64 {
    let cycle = (time % 86_400) as f64 / 86_400.0 * std::f64::consts::TAU;
    (600.0 - 400.0 * cycle.cos()).round() + (time / 30 % 17) as f64
}

pub struct Prometheus {
    /// Host and port.
    pub address: String,
    process: Child,
    folder: TempDir,
}

impl Prometheus {
    pub fn start(metrics: &str, flags: &[&str]) -> Option<Self> {
        if !installed("prometheus") || !installed("promtool") {
            return None;
        }
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path();
        fs::write(path.join("metrics.txt"), format!("{metrics}# EOF\n")).unwrap();
        fs::write(path.join("config.yml"), "").unwrap();
        // The file is read again for each block, so two-hour blocks would take minutes.
        let fill =
            "tsdb create-blocks-from --max-block-duration=1000h openmetrics metrics.txt data";
        run(path, "promtool", fill);
        let process = Command::new("prometheus")
            .current_dir(path)
            .args(["--config.file=config.yml", "--storage.tsdb.path=data"])
            .args(["--storage.tsdb.retention.time=100y", "--web.listen-address=127.0.0.1:0"])
            .args(flags)
            .stdout(Stdio::null())
            .stderr(File::create(path.join("log")).unwrap())
            .spawn()
            .unwrap();
        let mut server = Self { address: String::new(), process, folder };
        server.address = server.wait_until_ready();
        Some(server)
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    fn wait_until_ready(&mut self) -> String {
        let started = Instant::now();
        loop {
            let log = fs::read_to_string(self.folder.path().join("log")).unwrap();
            let listening = log.lines().find(|line| line.contains("Listening on"));
            if let Some(line) = listening.filter(|_| log.contains("Server is ready")) {
                let address = line.split_whitespace().find_map(|w| w.strip_prefix("address="));
                return address.unwrap().to_owned();
            }
            let running = self.process.try_wait().unwrap().is_none();
            assert!(
                running && started.elapsed().as_secs() < 120,
                "Prometheus did not start:\n{log}"
            );
            std::thread::sleep(Duration::from_millis(25));
        }
    }
}

impl Drop for Prometheus {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

/// A web configuration that wants a client certificate, and the user `ada` with `open sesame`.
/// The folder holds `web.yml`, `ca.pem`, `client.pem` and `client.key`.
pub fn locked_web_config() -> Option<TempDir> {
    if !installed("openssl") {
        return None;
    }
    let folder = tempfile::tempdir().unwrap();
    let leaf = "-CA ca.pem -CAkey ca.key -addext basicConstraints=CA:FALSE \
                -addext subjectAltName=IP:127.0.0.1";
    for (name, extra) in [("ca", ""), ("server", leaf), ("client", leaf)] {
        let arguments = format!(
            "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 \
             -subj /CN={name} -keyout {name}.key -out {name}.pem {extra}"
        );
        run(folder.path(), "openssl", &arguments);
    }
    let config = "
tls_server_config:
  cert_file: server.pem
  key_file: server.key
  client_ca_file: ca.pem
  client_auth_type: RequireAndVerifyClientCert
basic_auth_users:
  ada: $2b$04$ForesailTestSaltOnly..opJlkzazQa5fCxAGIRVB1HdYsh0ws0m
";
    fs::write(folder.path().join("web.yml"), config).unwrap();
    Some(folder)
}

fn run(folder: &Path, program: &str, arguments: &str) {
    let mut command = Command::new(program);
    let output = command.current_dir(folder).args(arguments.split_whitespace()).output().unwrap();
    assert!(output.status.success(), "{program}: {}", String::from_utf8_lossy(&output.stderr));
}
