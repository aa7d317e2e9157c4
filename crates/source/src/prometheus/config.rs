use std::path::PathBuf;
use std::time::Duration;

use super::{AwsKeys, Secret};

/// Where the server is and how to talk to it. Its `Debug` shows no credentials.
#[derive(Clone, Debug, Default)]
pub struct Config {
    /// May hold a path prefix, `user:password@` and parameters.
    pub url: Secret,
    pub backend: Backend,
    pub tenant: Option<String>,
    pub headers: Vec<(String, Secret)>,
    /// Sent with every query, in place of the backend's own of the same name.
    pub parameters: Vec<(String, Secret)>,
    pub auth: Option<Auth>,
    pub tls: Tls,
    pub limits: Limits,
}

impl Config {
    pub fn new(url: impl Into<Secret>) -> Self {
        Self { url: url.into(), ..Self::default() }
    }
}

/// Which program serves the API.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Backend {
    /// Sends nothing beyond the standard API, so it suits any server.
    #[default]
    Prometheus,
    Thanos,
    Mimir,
    VictoriaMetrics,
}

impl Backend {
    /// Asks for whole, raw data at the very times requested.
    pub(super) fn parameters(self) -> &'static [(&'static str, &'static str)] {
        match self {
            Self::Prometheus | Self::Mimir => &[],
            Self::Thanos => &[("partial_response", "false"), ("max_source_resolution", "0s")],
            Self::VictoriaMetrics => &[("deny_partial_response", "1"), ("nocache", "1")],
        }
    }

    /// VictoriaMetrics takes the tenant in the path instead.
    pub(super) fn tenant_header(self) -> Option<&'static str> {
        match self {
            Self::Prometheus | Self::Mimir => Some("X-Scope-OrgID"),
            Self::Thanos => Some("THANOS-TENANT"),
            Self::VictoriaMetrics => None,
        }
    }
}

#[derive(Clone, Debug)]
pub enum Auth {
    Bearer(SecretSource),
    Basic { user: Secret, password: SecretSource },
    SigV4 { region: String, keys: AwsSource },
}

#[derive(Clone, Debug)]
pub enum SecretSource {
    Value(Secret),
    /// Read again for each request, since Kubernetes rotates such files.
    File(PathBuf),
    /// A shell command that prints the secret, bare or as a field of the usual JSON.
    Command(Secret),
}

#[derive(Clone, Debug)]
pub enum AwsSource {
    Keys(AwsKeys),
    /// A shell command that prints the JSON of AWS's `credential_process`.
    Command(Secret),
}

/// PEM files, read when the client is made.
#[derive(Clone, Debug, Default)]
pub struct Tls {
    /// Trusted in place of the system's authorities.
    pub ca: Option<PathBuf>,
    pub certificate: Option<PathBuf>,
    /// Not needed when the certificate's file holds the key too.
    pub key: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// For one request or one credential command.
    pub timeout: Duration,
    pub retries: u32,
    /// The wait before the first retry. It doubles each time.
    pub first_wait: Duration,
    /// A server that asks for more than this is not waited for.
    pub longest_wait: Duration,
    pub reply_bytes: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            timeout: Duration::from_secs(30),
            retries: 3,
            first_wait: Duration::from_millis(500),
            longest_wait: Duration::from_secs(60),
            // A full chunk of one series is about 0.4 MiB.
            reply_bytes: 16 << 20,
        }
    }
}
