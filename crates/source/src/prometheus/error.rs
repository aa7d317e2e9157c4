use foresail_series::{SeriesError, Time, spell_duration};

/// Why nothing was read. No variant holds a credential.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The URL, a header, a certificate or the time range cannot be used.
    #[error("{0}")]
    Setup(String),
    #[error(transparent)]
    Size(#[from] SeriesError),
    /// A file or command did not yield a credential.
    #[error("{0}")]
    Credentials(String),

    #[error("Prometheus refused the query: {0}")]
    Rejected(String),
    #[error("the query holds the dashboard variable {0}; put a value in its place")]
    Variable(String),
    #[error(
        "the query returns {count} series, such as {examples}, and demand must be one. \
         Narrow it to one service, or add them up:\n  {instead}"
    )]
    SeveralSeries { count: usize, examples: String, instead: String },
    #[error(
        "the query returns a raw counter, which only climbs, and demand is its rate. Use:\n  {instead}"
    )]
    RawCounter { instead: String },
    #[error(
        "increase() counts over its whole window, and demand is a rate a second. Use:\n  {instead}"
    )]
    Increase { instead: String },
    #[error("the query returns a histogram, and demand is its count. Use:\n  {instead}")]
    Histogram { instead: String },
    #[error("the query has no usable value from {from} to {to}: {cause}\n  {query}")]
    Empty { query: String, from: Time, to: Time, cause: String },
    #[error("the query is too heavy for the server, even in small pieces: {0}")]
    TooHeavy(String),

    #[error("cannot reach {server}: {cause}")]
    Unreachable { server: String, cause: String },
    #[error("no secure connection to {server}: {cause}")]
    Tls { server: String, cause: String },
    #[error("{server} timed out: {cause}")]
    Timeout { server: String, cause: String },
    #[error("{server} denied access: {answer}")]
    Denied { server: String, answer: String },
    #[error("{server} is failing: {answer}")]
    Failing { server: String, answer: String },
    #[error("{server} is busy and asks for a wait of {}: {answer}", spell_duration(*.seconds))]
    Busy { server: String, seconds: i64, answer: String },
    #[error(
        "{server} did not answer as Prometheus does: {answer}. Check the URL and its path prefix, \
         and whether a proxy or a login page stands in front"
    )]
    NotPrometheus { server: String, answer: String },
    #[error(
        "{server} redirects to {target}, where no credentials or queries are sent. \
         If that is Prometheus, give its URL; if it is a login page, give a token"
    )]
    Redirected { server: String, target: String },
    #[error("the server says that its answers are incomplete, so none is trusted: {0}")]
    Partial(String),
}

impl Error {
    /// Whether the settings or the query are at fault, so that asking again cannot help.
    pub fn is_bad_input(&self) -> bool {
        match self {
            Self::Setup(_)
            | Self::Size(_)
            | Self::Credentials(_)
            | Self::Rejected(_)
            | Self::Variable(_)
            | Self::SeveralSeries { .. }
            | Self::RawCounter { .. }
            | Self::Increase { .. }
            | Self::Histogram { .. }
            | Self::Empty { .. }
            | Self::TooHeavy(_) => true,
            Self::Unreachable { .. }
            | Self::Tls { .. }
            | Self::Timeout { .. }
            | Self::Denied { .. }
            | Self::Failing { .. }
            | Self::Busy { .. }
            | Self::NotPrometheus { .. }
            | Self::Redirected { .. }
            | Self::Partial(_) => false,
        }
    }
}
