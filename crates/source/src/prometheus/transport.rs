//! One query over HTTP: credentials, redirects, limits and retries.

use std::pin::Pin;
use std::time::Duration;

use jiff::Timestamp;
use reqwest::header::{self, HeaderMap, HeaderName, HeaderValue};
use reqwest::{Method, Request, Response, Url};

use super::auth::{Authorizer, sensitive};
use super::endpoint::Endpoint;
use super::reply::{self, Matrix};
use super::secret::{Redactor, url_encode};
use super::{Auth, Backend, Config, Error, Limits, Secret, SecretSource, tls};

/// GET passes read-only proxies, but many refuse a request line of 8 KiB, and some of 4.
const LONGEST_GET: usize = 3000;
const MOST_REDIRECTS: usize = 5;
const OWN_PARAMETERS: [&str; 5] = ["query", "start", "end", "step", "time"];

type Relayed = Pin<Box<dyn Future<Output = Result<http::Response<Vec<u8>>, String>> + Send>>;
type Relay = Box<dyn Fn(http::Request<Vec<u8>>, usize) -> Relayed + Send + Sync>;

pub(super) struct Transport {
    http: reqwest::Client,
    /// Sends the requests in place of `http`.
    pub relay: Option<Relay>,
    pub endpoint: Endpoint,
    headers: HeaderMap,
    /// Already encoded, each as `name=value`.
    parameters: Vec<String>,
    authorizer: Option<Authorizer>,
    limits: Limits,
    pub redactor: Redactor,
}

/// What to do about a timeout.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum OnTimeout {
    Retry,
    /// The caller will ask for less.
    Return,
}

impl Transport {
    pub fn new(config: Config) -> Result<Self, Error> {
        let endpoint = Endpoint::parse(config.url.expose())?;
        let backend = match config.backend {
            Backend::Prometheus if endpoint.is_vmselect() => Backend::VictoriaMetrics,
            backend => backend,
        };
        let redactor = Redactor::default();
        let given: Vec<_> = endpoint.parameters.iter().chain(&config.parameters).collect();
        let given: Vec<_> =
            given.into_iter().filter(|(name, _)| !OWN_PARAMETERS.contains(&&**name)).collect();
        for (_, value) in given.iter().copied().chain(&config.headers) {
            redactor.remember(value.expose());
        }
        let parameters = parameters(&given, backend);
        let headers = headers(&config, backend)?;

        let login = endpoint.login.clone();
        let login =
            login.map(|(user, word)| Auth::Basic { user, password: SecretSource::Value(word) });
        let ways =
            [login.is_some(), config.auth.is_some(), headers.contains_key(header::AUTHORIZATION)];
        if ways.into_iter().filter(|&used| used).count() > 1 {
            let cause = "credentials are given twice; use one of a password in the URL, \
                         an Authorization header, a token, a user or SigV4";
            return Err(Error::Setup(cause.into()));
        }

        let limits = config.limits;
        let mut builder = reqwest::Client::builder()
            .user_agent(concat!("foresail/", env!("CARGO_PKG_VERSION")))
            .redirect(reqwest::redirect::Policy::none())
            .connect_timeout(limits.timeout / 3)
            .timeout(limits.timeout);
        if endpoint.is_loopback() {
            // A proxy named in the environment cannot reach a port-forward.
            builder = builder.no_proxy();
        }
        let http = tls::configure(builder, &config.tls, endpoint.is_https())?
            .build()
            .map_err(|cause| Error::Setup(format!("cannot set up TLS: {}", root_cause(&cause))))?;
        let authorizer = config.auth.or(login).map(|auth| Authorizer::new(auth, limits.timeout));
        Ok(Self { http, relay: None, endpoint, headers, parameters, authorizer, limits, redactor })
    }

    pub fn sends_credentials_in_clear(&self) -> bool {
        (self.authorizer.is_some() || self.headers.contains_key(header::AUTHORIZATION))
            && !self.endpoint.is_https()
            && !self.endpoint.is_loopback()
    }

    /// Sends `form`, which is already encoded, to the range API until it answers or may not be
    /// asked again.
    pub async fn query(&self, form: &str, on_timeout: OnTimeout) -> Result<Matrix, Error> {
        let (mut retries, mut backoff) = (self.limits.retries, self.limits.first_wait);
        let mut renewed = false;
        loop {
            let (outcome, asked_wait) = match self.send(form).await {
                Ok(response) => {
                    let asked_wait = retry_after(response.headers());
                    (self.receive(response).await, asked_wait)
                }
                Err(error) => (Err(error), None),
            };
            let error = match outcome {
                Ok(matrix) => return Ok(matrix),
                Err(error) => error,
            };
            match (&error, &self.authorizer, asked_wait) {
                (Error::Denied { .. }, Some(authorizer), _)
                    if !renewed && authorizer.renew().await =>
                {
                    renewed = true;
                    continue;
                }
                (Error::Failing { server, answer }, _, Some(wait))
                    if wait > self.limits.longest_wait =>
                {
                    let seconds = i64::try_from(wait.as_secs()).unwrap_or(i64::MAX);
                    let (server, answer) = (server.clone(), answer.clone());
                    return Err(Error::Busy { server, seconds, answer });
                }
                (Error::Failing { .. } | Error::Unreachable { .. }, ..) if retries > 0 => {}
                (Error::Timeout { .. }, ..) if retries > 0 && on_timeout == OnTimeout::Retry => {}
                _ => return Err(error),
            }
            let wait = asked_wait.unwrap_or_default().max(backoff);
            tokio::time::sleep(wait.min(self.limits.longest_wait)).await;
            retries -= 1;
            backoff = backoff.saturating_mul(2);
        }
    }

    /// Follows redirects itself, so that no header, parameter or certificate leaves the origin.
    async fn send(&self, form: &str) -> Result<Response, Error> {
        let mut url = self.endpoint.query_range();
        for _ in 0..=MOST_REDIRECTS {
            let mut request = self.request(url.clone(), form);
            if let Some(authorizer) = &self.authorizer {
                authorizer.authorize(&mut request, &self.redactor).await?;
            }
            let response = match &self.relay {
                Some(relay) => self.hand_to(relay, request).await?,
                None => self.http.execute(request).await.map_err(|e| self.broken(e))?,
            };
            let location = response.headers().get(header::LOCATION);
            let target = location.and_then(|to| url.join(to.to_str().ok()?).ok());
            let Some(target) = target.filter(|_| response.status().is_redirection()) else {
                return Ok(response);
            };
            if target.origin() != url.origin() {
                let target = self.redactor.quote(&target.origin().ascii_serialization());
                return Err(Error::Redirected { server: self.server(), target });
            }
            url.set_path(target.path());
        }
        let answer = format!("more than {MOST_REDIRECTS} redirects");
        Err(Error::NotPrometheus { server: self.server(), answer })
    }

    async fn hand_to(&self, relay: &Relay, request: Request) -> Result<Response, Error> {
        let url = request.url();
        let mut relayed =
            http::Request::get(format!("{}?{}", url.path(), url.query().unwrap_or("")))
                .body(Vec::new())
                .map_err(|cause| Error::TooHeavy(cause.to_string()))?;
        *relayed.headers_mut() = request.headers().clone();
        let answer = relay(relayed, self.limits.reply_bytes);
        match tokio::time::timeout(self.limits.timeout, answer).await {
            Ok(Ok(response)) => Ok(response.into()),
            Ok(Err(cause)) => Err(Error::Unreachable {
                server: self.server(),
                cause: self.redactor.quote(&cause),
            }),
            Err(_) => Err(self.timed_out()),
        }
    }

    fn request(&self, mut url: Url, form: &str) -> Request {
        // Kubernetes counts a POST through its proxy as a write.
        let by_get = form.len() <= LONGEST_GET || self.relay.is_some();
        let pairs = self.parameters.iter().map(String::as_str).chain(by_get.then_some(form));
        let query = pairs.collect::<Vec<_>>().join("&");
        url.set_query(Some(query.as_str()).filter(|query| !query.is_empty()));
        let mut request = Request::new(if by_get { Method::GET } else { Method::POST }, url);
        *request.headers_mut() = self.headers.clone();
        if !by_get {
            let form_type = HeaderValue::from_static("application/x-www-form-urlencoded");
            request.headers_mut().insert(header::CONTENT_TYPE, form_type);
            *request.body_mut() = Some(form.to_owned().into());
        }
        request
    }

    async fn receive(&self, mut response: Response) -> Result<Matrix, Error> {
        let mut body = Vec::new();
        while let Some(piece) = response.chunk().await.map_err(|e| self.broken(e))? {
            if body.len() + piece.len() > self.limits.reply_bytes {
                let limit = self.limits.reply_bytes >> 10;
                return Err(Error::TooHeavy(format!("its answer is larger than {limit} KiB")));
            }
            body.extend_from_slice(&piece);
        }
        reply::interpret(self.endpoint.shown(), response.status(), &body, &self.redactor)
    }

    fn broken(&self, error: reqwest::Error) -> Error {
        let (server, error) = (self.server(), error.without_url());
        if let Some(rustls::Error::InvalidMessage(_)) = tls::fault(&error) {
            Error::Setup(format!("{server} does not speak TLS; its URL may begin with http://"))
        } else if let Some(fault) = tls::fault(&error) {
            Error::Tls { server, cause: self.redactor.quote(&fault.to_string()) }
        } else if error.is_timeout() && !error.is_connect() {
            self.timed_out()
        } else {
            let mut cause = self.redactor.quote(&root_cause(&error));
            // TLS 1.3 refuses a client after the handshake, and its alert can be lost in the closing.
            if self.endpoint.is_https() && error.is_request() && !error.is_connect() {
                cause += "; it may want a client certificate";
            }
            Error::Unreachable { server, cause }
        }
    }

    fn timed_out(&self) -> Error {
        let cause = format!("no answer within {:?}", self.limits.timeout);
        Error::Timeout { server: self.server(), cause }
    }

    fn server(&self) -> String {
        self.endpoint.shown().to_owned()
    }
}

fn parameters(given: &[&(String, Secret)], backend: Backend) -> Vec<String> {
    let is_given = |name| given.iter().any(|(other, _)| other == name);
    let defaults = backend.parameters().iter().copied().filter(|(name, _)| !is_given(*name));
    let pairs = given.iter().map(|(name, value)| (name.as_str(), value.expose())).chain(defaults);
    pairs.map(|(name, value)| format!("{}={}", url_encode(name), url_encode(value))).collect()
}

fn headers(config: &Config, backend: Backend) -> Result<HeaderMap, Error> {
    let mut pairs: Vec<_> =
        config.headers.iter().map(|(name, value)| (name.as_str(), value.expose())).collect();
    if let Some(tenant) = &config.tenant {
        let cause = "VictoriaMetrics takes the tenant in the URL: /select/TENANT/prometheus";
        pairs.push((backend.tenant_header().ok_or_else(|| Error::Setup(cause.into()))?, tenant));
    }
    let mut headers = HeaderMap::new();
    for (name, value) in pairs {
        // A mistyped header may have its secret where the name should be.
        let name = HeaderName::try_from(name).map_err(|_| {
            Error::Setup("a header's name may hold only letters, digits and dashes".into())
        })?;
        let value = sensitive(&format!("the header {name}"), value)?;
        headers.try_append(name, value).map_err(|_| Error::Setup("too many headers".into()))?;
    }
    Ok(headers)
}

/// `Retry-After` is seconds or a date, which is best compared with the server's own clock.
fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let text = |name| headers.get(name)?.to_str().ok();
    let date = |text| jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(text).ok();
    let asked = text(header::RETRY_AFTER)?;
    if let Ok(seconds) = asked.parse() {
        return Some(Duration::from_secs(seconds));
    }
    let now = text(header::DATE).and_then(date).unwrap_or_else(Timestamp::now);
    date(asked)?.duration_since(now).try_into().ok()
}

fn root_cause(error: &dyn std::error::Error) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}
