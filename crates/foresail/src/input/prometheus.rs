//! The flags that read history from Prometheus.

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, ValueEnum};
use foresail_series::{MINUTE, Time, Unit};
use foresail_source::Input;
use foresail_source::prometheus::{
    Auth, AwsKeys, AwsSource, Backend, Client, Config, Error, HistoryRequest, Limits, Preset,
    Query, Secret, SecretSource, Tls, Workload, read_history,
};

use crate::args::duration;
use crate::failure::Failure;

const TOKEN_VARIABLE: &str = "FORESAIL_PROMETHEUS_TOKEN";
const PASSWORD_VARIABLE: &str = "FORESAIL_PROMETHEUS_PASSWORD";

// Values that may hold a secret are checked after parsing, because clap repeats what it refuses.
#[derive(Args, Debug)]
#[command(next_help_heading = "Reading Prometheus")]
pub struct PrometheusArgs {
    /// Read history from this Prometheus, Thanos, Mimir or VictoriaMetrics
    #[arg(long, value_name = "URL")]
    prometheus: Option<Secret>,

    /// One series of demand a second, such as 'sum(rate(http_requests_total{app="web"}[2m]))'
    #[arg(long, value_name = "PROMQL", requires = "prometheus")]
    query: Option<String>,

    /// A ready query, in place of --query
    #[arg(long, value_name = "NAME", conflicts_with = "query", requires_all = ["prometheus", "workload"])]
    preset: Option<PresetName>,

    /// What the preset measures: a workload, Ingress, Envoy cluster or HAProxy backend
    #[arg(long, value_name = "NAME", requires = "preset", conflicts_with = "query")]
    workload: Option<String>,

    /// The workload's namespace
    #[arg(long, value_name = "NAME", requires = "preset", conflicts_with = "query")]
    namespace: Option<String>,

    /// Another label that the preset must match, such as cluster=prod
    #[arg(long, value_name = "NAME=VALUE", requires = "preset", conflicts_with = "query")]
    label: Vec<String>,

    /// The preset's rate window [default: four scrapes, and at least 1m]
    #[arg(long, value_name = "DURATION", value_parser = duration, requires = "preset", conflicts_with = "query")]
    rate_window: Option<i64>,

    /// How far back to read; trimmed to what the server has [default: 14d]
    #[arg(long, value_name = "DURATION", value_parser = duration, requires = "prometheus")]
    history: Option<i64>,

    /// Where the history ends: 2025-03-01T12:00:00Z, a date in UTC or epoch seconds [default: now]
    #[arg(long, value_name = "TIME", value_parser = instant, requires = "prometheus")]
    end: Option<Time>,

    /// The time between points [default: suits the scrape interval, usually 60s]
    #[arg(long, value_name = "DURATION", value_parser = duration, requires = "prometheus")]
    query_step: Option<i64>,

    #[command(flatten)]
    connection: ConnectionArgs,
}

#[derive(Args, Debug)]
#[command(next_help_heading = "Connecting to Prometheus")]
pub struct ConnectionArgs {
    /// The kind of server, so that it is asked for whole, raw data
    #[arg(long, value_name = "KIND", requires = "prometheus")]
    backend: Option<BackendName>,

    /// The tenant, for Mimir or Thanos
    #[arg(long, value_name = "ID", requires = "prometheus")]
    tenant: Option<String>,

    /// A header for every request
    #[arg(long, value_name = "NAME: VALUE", requires = "prometheus")]
    pub header: Vec<Secret>,

    /// A parameter for every request
    #[arg(long, value_name = "NAME=VALUE", requires = "prometheus")]
    query_param: Vec<Secret>,

    /// A file that holds a bearer token; or set FORESAIL_PROMETHEUS_TOKEN
    #[arg(long, value_name = "FILE", group = "login", requires = "prometheus")]
    token_file: Option<PathBuf>,

    /// A shell command that prints a bearer token, such as 'gcloud auth print-access-token'
    #[arg(long, value_name = "COMMAND", group = "login", requires = "prometheus")]
    token_command: Option<Secret>,

    /// The user for basic authentication
    #[arg(long, value_name = "NAME", group = "login", requires = "prometheus")]
    user: Option<Secret>,

    /// A file that holds the user's password; or set FORESAIL_PROMETHEUS_PASSWORD
    #[arg(long, value_name = "FILE", requires = "user")]
    password_file: Option<PathBuf>,

    /// Sign requests for Amazon's managed Prometheus, with the keys in the AWS_* variables
    #[arg(long, value_name = "REGION", group = "login", requires = "prometheus")]
    sigv4_region: Option<String>,

    /// A shell command that prints the keys instead, such as 'aws configure export-credentials'
    #[arg(long, value_name = "COMMAND", requires = "sigv4_region")]
    sigv4_command: Option<Secret>,

    /// Trust the authorities in this PEM file, in place of the system's
    #[arg(long, value_name = "FILE", requires = "prometheus")]
    pub ca_file: Option<PathBuf>,

    /// A client certificate, in PEM
    #[arg(long, value_name = "FILE", requires = "prometheus")]
    cert_file: Option<PathBuf>,

    /// The certificate's key, if it is in a file of its own
    #[arg(long, value_name = "FILE", requires = "cert_file")]
    key_file: Option<PathBuf>,

    /// How long one request may take [default: 30s]
    #[arg(long, value_name = "DURATION", value_parser = duration, requires = "prometheus")]
    query_timeout: Option<i64>,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
pub enum PresetName {
    Istio,
    Linkerd,
    Envoy,
    IngressNginx,
    Haproxy,
    Cpu,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum BackendName {
    Prometheus,
    Thanos,
    Mimir,
    #[value(alias = "victoria-metrics")]
    Victoriametrics,
}

impl From<PresetName> for Preset {
    fn from(name: PresetName) -> Self {
        match name {
            PresetName::Istio => Self::Istio,
            PresetName::Linkerd => Self::Linkerd,
            PresetName::Envoy => Self::Envoy,
            PresetName::IngressNginx => Self::IngressNginx,
            PresetName::Haproxy => Self::Haproxy,
            PresetName::Cpu => Self::Cpu,
        }
    }
}

impl PrometheusArgs {
    pub fn is_given(&self) -> bool {
        self.prometheus.is_some()
    }

    /// `unit` is what the user said that the query's values are in.
    pub fn read(
        &self,
        unit: Option<Unit>,
        progress: &dyn Fn(u64, Option<u64>),
    ) -> Result<Input, Failure> {
        let request = HistoryRequest {
            query: self.demand()?,
            // The newest samples may not have arrived, and a rate that lacks them reads low.
            end: self.end.unwrap_or_else(|| Time::from(jiff::Timestamp::now()) - MINUTE),
            span: self.history.unwrap_or(HistoryRequest::USUAL_SPAN),
            step: self.query_step,
            unit,
        };
        let config = self.connection.config(self.prometheus.clone().unwrap_or_default())?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let history = runtime.map_err(Failure::failed)?.block_on(async {
            let client = Client::new(config)?;
            read_history(&client, &request, |done, total| progress(done, Some(total))).await
        });
        history.map(|history| history.input).map_err(failure)
    }

    fn demand(&self) -> Result<Query, Failure> {
        let preset = match (&self.query, self.preset) {
            (Some(query), _) => return Ok(Query::Custom(query.clone())),
            (None, Some(name)) => Preset::from(name),
            (None, None) => {
                return Err(Failure::bad_input(
                    "--prometheus needs a query. Give one of:\n  \
                     --query 'sum(rate(http_requests_total{app=\"web\"}[2m]))'\n  \
                     --preset cpu --namespace shop --workload web",
                ));
            }
        };
        if preset.needs_namespace() && self.namespace.is_none() {
            return Err(Failure::bad_input("this --preset needs --namespace"));
        }
        let workload = Workload {
            name: self.workload.clone().unwrap_or_default(),
            namespace: self.namespace.clone(),
            labels: pairs("--label", '=', self.label.iter().map(String::as_str))?,
        };
        Ok(Query::Ready { preset, workload, window: self.rate_window })
    }
}

impl ConnectionArgs {
    pub fn config(&self, url: Secret) -> Result<Config, Failure> {
        let mut limits = Limits::default();
        if let Some(seconds) = self.query_timeout {
            limits.timeout = Duration::from_secs(seconds.max(1).unsigned_abs());
        }
        Ok(Config {
            url,
            backend: match self.backend {
                None | Some(BackendName::Prometheus) => Backend::Prometheus,
                Some(BackendName::Thanos) => Backend::Thanos,
                Some(BackendName::Mimir) => Backend::Mimir,
                Some(BackendName::Victoriametrics) => Backend::VictoriaMetrics,
            },
            tenant: self.tenant.clone(),
            headers: pairs("--header", ':', self.header.iter().map(Secret::expose))?,
            parameters: pairs("--query-param", '=', self.query_param.iter().map(Secret::expose))?,
            auth: self.auth()?,
            tls: Tls {
                ca: self.ca_file.clone(),
                certificate: self.cert_file.clone(),
                key: self.key_file.clone(),
            },
            limits,
        })
    }

    fn auth(&self) -> Result<Option<Auth>, Failure> {
        let variable = |name| {
            let value = std::env::var(name).ok().filter(|value| !value.is_empty());
            value.map(|value| SecretSource::Value(value.into()))
        };
        if let Some(user) = self.user.clone() {
            let file = self.password_file.clone().map(SecretSource::File);
            let password = file.or_else(|| variable(PASSWORD_VARIABLE)).ok_or_else(|| {
                Failure::BadInput(format!("--user needs --password-file or {PASSWORD_VARIABLE}"))
            })?;
            return Ok(Some(Auth::Basic { user, password }));
        }
        if let Some(region) = self.sigv4_region.clone() {
            let command = self.sigv4_command.clone().map(AwsSource::Command);
            let keys = command.or_else(|| AwsKeys::from_env().map(AwsSource::Keys));
            let needs = "--sigv4-region needs AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, \
                         or --sigv4-command 'aws configure export-credentials'";
            let keys = keys.ok_or_else(|| Failure::bad_input(needs))?;
            return Ok(Some(Auth::SigV4 { region, keys }));
        }
        let file = self.token_file.clone().map(SecretSource::File);
        let command = self.token_command.clone().map(SecretSource::Command);
        Ok(file.or(command).or_else(|| variable(TOKEN_VARIABLE)).map(Auth::Bearer))
    }
}

pub fn pairs<'a, Value: From<&'a str>>(
    flag: &str,
    separator: char,
    texts: impl Iterator<Item = &'a str>,
) -> Result<Vec<(String, Value)>, Failure> {
    let split = |text: &'a str| match text.split_once(separator) {
        Some((name, value)) => Ok((name.trim().to_owned(), value.trim().into())),
        None => Err(Failure::BadInput(format!("{flag} takes NAME{separator}VALUE"))),
    };
    texts.map(split).collect()
}

pub fn instant(text: &str) -> Result<Time, String> {
    let epoch = text.parse().ok().and_then(|seconds| jiff::Timestamp::from_second(seconds).ok());
    let spelled =
        || ["", "Z", "T00:00Z"].iter().find_map(|end| format!("{text}{end}").parse().ok());
    let expected = "give a time such as 2025-03-01T12:00:00Z, a date, or epoch seconds";
    epoch.map(Time::from).or_else(spelled).ok_or_else(|| expected.to_owned())
}

/// Adds the flags that may mend it.
pub fn failure(error: Error) -> Failure {
    let hint = match error {
        Error::Denied { .. } => {
            "\nGive or check --token-file, --token-command, --user, --sigv4-region or --tenant."
        }
        Error::Tls { .. } => {
            "\nGive --ca-file for a private authority, and --cert-file if the server asks for one."
        }
        Error::Unreachable { ref cause, .. } if cause.ends_with("client certificate") => {
            "\nGive one with --cert-file and --key-file."
        }
        Error::Timeout { .. } => "\nA longer --query-timeout or a shorter --history may help.",
        Error::TooHeavy(_) => "\nNarrow its labels, or read a recording rule.",
        _ => "",
    };
    let message = format!("{error}{hint}");
    if error.is_bad_input() { Failure::BadInput(message) } else { Failure::Failed(message) }
}
