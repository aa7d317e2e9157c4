//! A scripted HTTP server on loopback.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use foresail_source::prometheus::{Client, Config, Error, Feed, Samples};
use reqwest::Url;
use serde_json::{Value, json};

use super::END;

pub const QUERY: &str = "sum(rate(requests_total[2m]))";

#[derive(Clone, Debug)]
pub struct Call {
    /// How many came before it.
    pub number: usize,
    pub method: String,
    /// A form in the body is appended to its query.
    pub url: Url,
    headers: Vec<(String, String)>,
}

impl Call {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(other, _)| other == name).map(|(_, value)| value.as_str())
    }

    pub fn parameter(&self, name: &str) -> Option<String> {
        self.url.query_pairs().find(|(other, _)| other == name).map(|(_, value)| value.into())
    }

    pub fn times(&self) -> Vec<i64> {
        let number = |name| self.parameter(name).unwrap().parse::<i64>().unwrap();
        (number("start")..=number("end")).step_by(number("step") as usize).collect()
    }

    pub fn is_scrape_probe(&self) -> bool {
        self.parameter("query").unwrap().contains("count_over_time")
    }

    /// A success in which `value` gives the sample at each time, or none.
    pub fn matrix<T: ToString>(&self, value: impl Fn(i64) -> Option<T>) -> Value {
        let sample = |time| Some(json!([time, value(time)?.to_string()]));
        let values: Vec<_> = self.times().into_iter().filter_map(sample).collect();
        let rows = if values.is_empty() || self.is_scrape_probe() {
            json!([])
        } else {
            json!([{"metric": {}, "values": values}])
        };
        json!({"status": "success", "data": {"resultType": "matrix", "result": rows}})
    }

    pub fn steady(&self) -> String {
        ok(self.matrix(|_| Some(4000)))
    }
}

/// `headers` is whole lines.
pub fn reply(status: u16, headers: &str, body: &str) -> String {
    let length = body.len();
    format!(
        "HTTP/1.1 {status} \r\nconnection: close\r\ncontent-length: {length}\r\n{headers}\r\n{body}"
    )
}

pub fn ok(body: Value) -> String {
    reply(200, "", &body.to_string())
}

pub fn refusal(status: u16, kind: &str, error: &str) -> String {
    reply(status, "", &json!({"status": "error", "errorType": kind, "error": error}).to_string())
}

pub struct Mock {
    pub url: String,
    calls: Arc<Mutex<Vec<Call>>>,
}

impl Mock {
    pub fn start(answer: impl Fn(&Call) -> String + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let calls = Arc::new(Mutex::new(Vec::new()));
        let (log, answer) = (calls.clone(), Arc::new(answer));
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let mut log = log.lock().unwrap();
                let Some(call) = receive(&stream, log.len()) else { continue };
                log.push(call.clone());
                let answer = answer.clone();
                std::thread::spawn(move || stream.write_all(answer(&call).as_bytes()));
            }
        });
        Self { url, calls }
    }

    pub fn calls(&self) -> Vec<Call> {
        self.calls.lock().unwrap().clone()
    }

    /// Every time at which demand was asked for, in order.
    pub fn times_asked(&self) -> Vec<i64> {
        let calls = self.calls().into_iter().filter(|call| !call.is_scrape_probe());
        let mut times: Vec<_> = calls.flat_map(|call| call.times()).collect();
        times.sort_unstable();
        times
    }

    pub fn config(&self) -> Config {
        let mut config = Config::new(self.url.as_str());
        config.limits.first_wait = Duration::from_millis(1);
        config
    }
}

/// Reads one point, which takes one request if all goes well.
pub async fn read_point(client: &Client) -> Result<Samples, Error> {
    Feed::new(QUERY, 60, END).read_to(client, END).await
}

pub async fn read_once(config: Config) -> Result<Samples, Error> {
    read_point(&Client::new(config)?).await
}

fn receive(stream: &TcpStream, number: usize) -> Option<Call> {
    let mut reader = BufReader::new(stream);
    let mut lines = reader.by_ref().lines().map_while(Result::ok);
    let first = lines.next()?;
    let (method, target) = first.strip_suffix(" HTTP/1.1")?.split_once(' ')?;
    let headers = lines.map_while(|line| line.split_once(": ").map(|(n, v)| (n.into(), v.into())));
    let url = Url::parse(&format!("http://localhost{target}")).ok()?;
    let mut call = Call { number, method: method.into(), url, headers: headers.collect() };
    if let Some(length) = call.header("content-length") {
        let mut form = format!("{}&", call.url.query().unwrap_or_default());
        reader.take(length.parse().ok()?).read_to_string(&mut form).ok()?;
        call.url.set_query(Some(&form));
    }
    Some(call)
}
