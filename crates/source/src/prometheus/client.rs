use std::fmt;

use foresail_series::{Time, usable};

use super::reply::{Matrix, Row};
use super::samples::Grid;
use super::secret::url_encode;
use super::transport::{OnTimeout, Transport};
use super::{Config, Error};

/// Under the 11,000 that Prometheus allows.
const LARGEST_CHUNK: usize = 10_000;
/// A query that returns thousands of series is found out before it costs the server much.
const FIRST_CHUNK: usize = 60;
/// Chunks shrink no further than would make this many requests of one read.
const MOST_REQUESTS: usize = 1000;
/// A timeout on so few points is the server's trouble, and a smaller chunk will not cure it.
const LIGHT_CHUNK: usize = 200;

/// A connection to one server, which any number of tasks may share.
pub struct Client {
    pub(super) transport: Transport,
}

impl Client {
    /// Checks the settings and reads any certificates. Nothing is sent yet.
    pub fn new(config: Config) -> Result<Self, Error> {
        Transport::new(config).map(|transport| Self { transport })
    }

    /// For a server that only `relay` can reach, such as one behind Kubernetes' service proxy.
    /// `relay` sends a request for a path, and need read no more of the answer than the given bytes
    /// and one. `config.url` is the path's prefix, and `name` is what messages call the server.
    pub fn through<Answer>(
        mut config: Config,
        name: String,
        relay: impl Fn(http::Request<Vec<u8>>, usize) -> Answer + Send + Sync + 'static,
    ) -> Result<Self, Error>
    where
        Answer: Future<Output = Result<http::Response<Vec<u8>>, String>> + Send + 'static,
    {
        config.url = format!("http://relay.invalid{}", config.url.expose()).as_str().into();
        let mut transport = Transport::new(config)?;
        if transport.sends_credentials_in_clear() {
            let cause = format!("credentials cannot be passed on to {name}; give the server's URL");
            return Err(Error::Setup(cause));
        }
        transport.endpoint.name = Some(name);
        transport.relay = Some(Box::new(move |request, most| Box::pin(relay(request, most))));
        Ok(Self { transport })
    }

    /// The server's URL without its user, password and parameters.
    pub fn server(&self) -> &str {
        self.transport.endpoint.shown()
    }

    /// Each series that has a usable value at one time, with its `label`. A partial answer is refused.
    pub async fn values_at(
        &self,
        query: &str,
        at: Time,
        label: &str,
    ) -> Result<Vec<(Option<String>, f64)>, Error> {
        let form =
            format!("query={}&start={at}&end={at}&step=1", url_encode(query), at = at.unix());
        let Matrix { rows, doubts } = self.transport.query(&form, OnTimeout::Return).await?;
        if let Some(answer) = doubts.into_iter().next() {
            return Err(Error::Failing { server: self.server().to_owned(), answer });
        }
        let value =
            |row: &Row| Some((row.labels.get(label).cloned(), usable(row.points().last()?.1)?));
        Ok(rows.iter().filter_map(value).collect())
    }

    /// Evaluates `query` once at each time of `grid`, newest first, in chunks that the server
    /// accepts. `take` gets each answer, and how many points have been covered so far.
    pub(super) async fn each_chunk(
        &self,
        query: &str,
        grid: Grid,
        mut take: impl FnMut(Matrix, usize) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let query = url_encode(query);
        let smallest = grid.len.div_ceil(MOST_REQUESTS).min(LARGEST_CHUNK);
        let (mut left, mut largest) = (grid.len, LARGEST_CHUNK);
        while left > 0 {
            let size = left.min(largest).min(if left == grid.len { FIRST_CHUNK } else { left });
            let (start, end) = (grid.time_of(left - size).unix(), grid.time_of(left - 1).unix());
            let form = format!("query={query}&start={start}&end={end}&step={}", grid.step);
            let heavy = size > LIGHT_CHUNK.max(smallest);
            let on_timeout = if heavy { OnTimeout::Return } else { OnTimeout::Retry };
            match self.transport.query(&form, on_timeout).await {
                Ok(matrix) => {
                    left -= size;
                    take(matrix, grid.len - left)?;
                }
                Err(Error::TooHeavy(_)) if size > smallest => largest = smallest.max(size / 2),
                // Each timeout is slow to find, so the cut is deeper.
                Err(Error::Timeout { .. }) if heavy => largest = smallest.max(size / 4),
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Client").field(&self.server()).finish()
    }
}
