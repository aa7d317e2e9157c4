//! One request, and the client that sends it to the given addresses and nowhere else.

use std::error::Error;
use std::sync::Arc;
use std::time::Duration;
use std::{fmt, io};

use reqwest::header::{CONNECTION, HeaderMap, HeaderName, HeaderValue};
use reqwest::{Certificate, Client, Method, Url, redirect, retry};
use serde::{Deserialize, Serialize};

/// `ENFILE` and `EMFILE`, for which there is no `ErrorKind`.
const OUT_OF_FILES: [i32; 2] = [23, 24];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Protocol {
    #[default]
    Http1,
    /// Without TLS, the server must expect it.
    Http2,
}

/// It has no `Debug`, since its addresses, headers and body may hold secrets.
#[derive(Clone, Serialize, Deserialize)]
pub struct Request {
    /// Requests go to each in turn.
    pub urls: Vec<String>,
    pub method: String,
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
    pub protocol: Protocol,
    /// A connection for each request, so that a Service spreads them over its pods.
    pub new_connections: bool,
    /// Authorities in PEM, in place of the system's.
    pub authorities: Option<Vec<u8>>,
    pub skip_verification: bool,
    pub timeout: Duration,
}

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct BadRequest(String);

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fault {
    /// Any but 2xx. A redirect is not followed.
    Status(u16),
    Timeout,
    Connection(String),
    /// This machine had no file, port or room for one more request.
    Unsent,
}

#[derive(Clone)]
pub struct Sender(Arc<Prepared>);

struct Prepared {
    client: Client,
    requests: Vec<reqwest::Request>,
    timeout: Duration,
}

impl Request {
    pub fn get(url: impl Into<String>, timeout: Duration) -> Self {
        Self {
            urls: vec![url.into()],
            method: "GET".to_owned(),
            headers: Vec::new(),
            body: Vec::new(),
            protocol: Protocol::Http1,
            new_connections: false,
            authorities: None,
            skip_verification: false,
            timeout,
        }
    }

    fn header_map(&self) -> Result<HeaderMap, BadRequest> {
        let mut map = HeaderMap::new();
        for (name, value) in &self.headers {
            let name = HeaderName::try_from(name).map_err(|_| bad("a header's name is invalid"))?;
            let value = HeaderValue::try_from(value)
                .map_err(|_| BadRequest(format!("the value of the header {name} is invalid")))?;
            map.append(name, value);
        }
        if self.new_connections && self.protocol == Protocol::Http1 {
            // The server then closes first, and this machine's ports are free again at once.
            map.insert(CONNECTION, HeaderValue::from_static("close"));
        }
        Ok(map)
    }

    fn client(&self, uses_tls: bool) -> Result<Client, BadRequest> {
        #[allow(deprecated, reason = "ring is the one provider here, as in kube")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let builder = Client::builder()
            .no_proxy()
            .redirect(redirect::Policy::none())
            .retry(retry::never())
            .user_agent(concat!("foresail/", env!("CARGO_PKG_VERSION")))
            .pool_max_idle_per_host(if self.new_connections { 0 } else { usize::MAX })
            .tls_danger_accept_invalid_certs(self.skip_verification);
        let builder = match self.protocol {
            Protocol::Http1 => builder.http1_only(),
            Protocol::Http2 => builder.http2_prior_knowledge(),
        };
        let builder = match &self.authorities {
            Some(pem) => match Certificate::from_pem_bundle(pem) {
                Ok(authorities) if !authorities.is_empty() => builder.tls_certs_only(authorities),
                _ => return Err(bad("the authorities' file holds no certificate in PEM form")),
            },
            None if uses_tls && !self.skip_verification => builder,
            // Loading the system's authorities fails in an image that has none.
            None => builder.tls_certs_only([]),
        };
        builder.build().map_err(|cause| BadRequest(root_cause(&cause).to_string()))
    }
}

fn bad(message: &str) -> BadRequest {
    BadRequest(message.to_owned())
}

impl Sender {
    /// Checks the request. Nothing is sent yet.
    pub fn new(request: &Request) -> Result<Self, BadRequest> {
        let is_web = |url: &Url| matches!(url.scheme(), "http" | "https");
        let urls = request.urls.iter().map(|url| Url::parse(url).ok().filter(is_web));
        let urls = (urls.collect::<Option<Vec<_>>>().filter(|urls| !urls.is_empty()))
            .ok_or_else(|| bad("the address must be a URL such as http://localhost:8080/"))?;
        let method = Method::try_from(request.method.to_ascii_uppercase().as_str())
            .map_err(|_| bad("the method must be a word such as GET or POST"))?;
        let headers = request.header_map()?;
        let client = request.client(urls.iter().any(|url| url.scheme() == "https"))?;
        let build = |url| {
            let builder = client.request(method.clone(), url).headers(headers.clone());
            let has_body = !request.body.is_empty() || !method.is_safe();
            let builder = if has_body { builder.body(request.body.clone()) } else { builder };
            builder.build().map_err(|cause| BadRequest(cause.without_url().to_string()))
        };
        let requests = urls.into_iter().map(build).collect::<Result<_, _>>()?;
        Ok(Self(Arc::new(Prepared { client, requests, timeout: request.timeout })))
    }

    /// The first address, without its user, password and parameters.
    pub fn address(&self) -> String {
        let url = self.0.requests[0].url();
        format!("{}{}", url.origin().ascii_serialization(), url.path())
    }

    pub(crate) fn addresses(&self) -> usize {
        self.0.requests.len()
    }

    /// Sends to the address whose `turn` it is, and reads the whole answer.
    pub(crate) async fn exchange(&self, turn: usize) -> Result<(), Fault> {
        let Prepared { client, requests, timeout } = &*self.0;
        let request = requests[turn % requests.len()].try_clone().ok_or(Fault::Unsent)?;
        let exchange = async {
            let mut response = client.execute(request).await?;
            while response.chunk().await?.is_some() {}
            match response.status() {
                status if status.is_success() => Ok(()),
                status => Err(Fault::Status(status.as_u16())),
            }
        };
        tokio::time::timeout(*timeout, exchange).await.unwrap_or(Err(Fault::Timeout))
    }
}

fn root_cause<'a>(error: &'a (dyn Error + 'static)) -> &'a (dyn Error + 'static) {
    error.source().map_or(error, root_cause)
}

impl From<reqwest::Error> for Fault {
    fn from(error: reqwest::Error) -> Self {
        let error = error.without_url();
        let cause = root_cause(&error);
        let is_ours = cause.downcast_ref::<io::Error>().is_some_and(|cause| {
            cause.kind() == io::ErrorKind::AddrNotAvailable
                || cause.raw_os_error().is_some_and(|code| OUT_OF_FILES.contains(&code))
        });
        if is_ours { Self::Unsent } else { Self::Connection(cause.to_string()) }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Status(code @ 300..400) => {
                write!(f, "it answered {code}, and redirects are not followed")
            }
            Self::Status(code) => write!(f, "it answered {code}"),
            Self::Timeout => f.write_str("it gave no answer in time"),
            Self::Connection(cause) => f.write_str(cause),
            Self::Unsent => f.write_str("this machine has no free file or port to send from"),
        }
    }
}
