use std::path::PathBuf;

use clap::ArgGroup;
use clap::builder::Resettable;
use foresail_profile::{Bound, LOWEST_RATE, PodSize};
use foresail_series::Time;
use foresail_source::prometheus::Secret;

use crate::args::{duration, fractional_duration};
use crate::cluster::name;
use crate::input::prometheus::{ConnectionArgs, PresetName, instant};

const SOURCE: &str = "What to measure";
const BOUND: &str = "The bound";
const REQUEST: &str = "The request";
const SWEEP: &str = "The sweep";
const COPY: &str = "The copy";
const PODS: &str = "The pods";
const HISTORY: &str = "Reading Prometheus";
const RESULT: &str = "The result";

// Values that may hold a secret are checked after parsing, because clap repeats what it refuses.
#[derive(Debug, clap::Args)]
#[command(group = ArgGroup::new("source").args(["url", "deployment", "prometheus", "import", "plan"]))]
#[command(group = ArgGroup::new("sweep").args(["url", "deployment"]))]
#[command(mut_arg("header", |arg| arg.requires(Resettable::Reset).short('H').help_heading(REQUEST)))]
#[command(mut_arg("ca_file", |arg| arg.requires(Resettable::Reset).help_heading(REQUEST)))]
#[command(arg_required_else_help = true)]
pub struct ProfileArgs {
    /// A WorkloadProfile to show, or to add the measurement to
    #[arg(value_name = "PROFILE", required_unless_present = "source")]
    pub earlier: Option<PathBuf>,

    /// Send this address more and more load, until it breaks the bound
    #[arg(long, value_name = "URL", help_heading = SOURCE)]
    pub url: Option<Secret>,

    /// Do that to a temporary copy of this Deployment, at one pod and then at more
    #[arg(long, value_name = "NAME", value_parser = name, help_heading = SOURCE)]
    pub deployment: Option<String>,

    /// Send no load, and learn from the history in this Prometheus
    #[arg(long, value_name = "URL", requires = "workload", help_heading = SOURCE)]
    pub prometheus: Option<Secret>,

    /// Read results of Fortio (JSON) or Locust (CSV)
    #[arg(long, value_name = "FILE", num_args = 1.., help_heading = SOURCE)]
    pub import: Vec<PathBuf>,

    /// What the generator's pod runs: the sweep in this file, with a line of JSON for each step
    #[arg(long, value_name = "FILE", hide = true)]
    pub plan: Option<PathBuf>,

    /// The longest that a request may take, at the percentile [default: 500ms in a sweep, else none]
    #[arg(long, value_name = "DURATION", value_parser = latency, requires = "source", help_heading = BOUND)]
    pub latency: Option<f64>,

    /// Of the latency
    #[arg(long, value_name = "P", default_value = "99", value_parser = percentile, help_heading = BOUND)]
    pub percentile: f64,

    /// The percentage of requests that may fail
    #[arg(long, value_name = "PERCENT", default_value = "1%", value_parser = share, help_heading = BOUND)]
    pub max_errors: f64,

    /// [default: GET, or POST with a body]
    #[arg(short = 'X', long, requires = "sweep", help_heading = REQUEST)]
    pub method: Option<String>,

    /// The request's body
    #[arg(long, value_name = "TEXT", requires = "sweep", help_heading = REQUEST)]
    pub body: Option<Secret>,

    /// A file that holds the body, of up to 1 MiB
    #[arg(long, value_name = "FILE", requires = "sweep", conflicts_with = "body", help_heading = REQUEST)]
    pub body_file: Option<PathBuf>,

    /// Speak HTTP/2, with or without TLS, in place of HTTP/1.1
    #[arg(long, requires = "sweep", help_heading = REQUEST)]
    pub http2: bool,

    /// Open a connection for each request, so that a Service spreads them
    #[arg(long, requires = "sweep", help_heading = REQUEST)]
    pub new_connections: bool,

    /// Accept any certificate
    #[arg(long, requires = "sweep", help_heading = REQUEST)]
    pub insecure: bool,

    /// When a request counts as failed [default: four times the latency, and at least 2s]
    #[arg(long, value_name = "DURATION", value_parser = latency, requires = "sweep", help_heading = REQUEST)]
    pub timeout: Option<f64>,

    /// Requests a second to begin with
    #[arg(long, value_name = "RPS", default_value = "10", value_parser = rate, help_heading = SWEEP)]
    pub start_rate: f64,

    /// Never send more a second
    #[arg(long, value_name = "RPS", default_value = "20000", value_parser = rate, help_heading = SWEEP)]
    pub max_rate: f64,

    /// How long each rate is held
    #[arg(long, value_name = "DURATION", default_value = "5s", value_parser = length, help_heading = SWEEP)]
    pub step: f64,

    /// Stop a sweep after this long
    #[arg(long, value_name = "DURATION", default_value = "10m", value_parser = length, help_heading = SWEEP)]
    pub max_time: f64,

    /// The port to send to [default: the first that a container declares]
    #[arg(long, value_name = "N", requires = "deployment", help_heading = COPY)]
    pub port: Option<u16>,

    /// The path to ask for [default: /]
    #[arg(long, value_name = "PATH", requires = "deployment", help_heading = COPY)]
    pub path: Option<Secret>,

    /// The pods speak TLS
    #[arg(long, requires = "deployment", help_heading = COPY)]
    pub https: bool,

    /// Send the load from a pod of this Foresail image [default: from here if that is inside the cluster, else the operator's image]
    #[arg(long, value_name = "IMAGE", requires = "deployment", help_heading = COPY)]
    pub generator_image: Option<String>,

    /// Send the load from here, which you know to reach pods by their addresses
    #[arg(long, requires = "deployment", conflicts_with = "generator_image", help_heading = COPY)]
    pub direct: bool,

    /// How long a pod may take to be ready
    #[arg(long, value_name = "DURATION", default_value = "5m", value_parser = length, help_heading = COPY)]
    pub start_timeout: f64,

    /// The kubeconfig's context [default: its current one]
    #[arg(long, value_name = "NAME", requires = "deployment", help_heading = COPY)]
    pub context: Option<String>,

    /// The workload's namespace [default: the kubeconfig's, for a copy]
    #[arg(short, long, value_name = "NAME", value_parser = name, help_heading = PODS)]
    pub namespace: Option<String>,

    /// How many answered the test [default: 1]; or the most that a copy has [default: 4]
    #[arg(long, value_name = "N", conflicts_with = "prometheus", help_heading = PODS)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=200_000))]
    pub pods: Option<u32>,

    /// Time at a pod's start that is not measured [default: 5s of load, or 2m of history]
    #[arg(long, value_name = "DURATION", value_parser = duration, help_heading = PODS)]
    pub warm_up: Option<i64>,

    /// What a full pod uses, such as 500m [default: its request]
    #[arg(long, value_name = "CORES", value_parser = cores, requires = "source", help_heading = PODS)]
    pub cpu: Option<f64>,

    /// Its memory limit, such as 512Mi, of which plans use nine tenths [default: its own]
    #[arg(long, value_name = "BYTES", value_parser = bytes, requires = "source", help_heading = PODS)]
    pub memory: Option<f64>,

    /// Write the WorkloadProfile, for `backtest --profile` and `kubectl apply`
    #[arg(short, long, value_name = "FILE.yaml", help_heading = RESULT)]
    pub output: Option<PathBuf>,

    /// Its name, which must be the Deployment's for the operator to use it
    #[arg(long, value_name = "NAME", value_parser = name, help_heading = RESULT)]
    pub name: Option<String>,

    /// Write the plots as one offline HTML page
    #[arg(long, value_name = "FILE.html", help_heading = RESULT)]
    pub report: Option<PathBuf>,

    /// Print JSON in place of the text
    #[arg(long, help_heading = RESULT)]
    pub json: bool,

    /// The Deployment or StatefulSet
    #[arg(long, value_name = "NAME", value_parser = name, requires_all = ["prometheus", "namespace"], help_heading = HISTORY)]
    pub workload: Option<String>,

    /// All of its requests a second, as one series [default: Istio's or Linkerd's]
    #[arg(long, value_name = "PROMQL", requires = "prometheus", help_heading = HISTORY)]
    pub query: Option<String>,

    /// A ready query, in place of --query
    #[arg(long, value_name = "NAME", requires = "prometheus", conflicts_with = "query", help_heading = HISTORY)]
    pub preset: Option<PresetName>,

    /// [default: the one that uses most CPU]
    #[arg(long, value_name = "NAME", requires = "prometheus", help_heading = HISTORY)]
    pub container: Option<String>,

    /// The buckets of its latency, such as 'http_duration_seconds_bucket{app="web"}' [default: sought beside the query]
    #[arg(long, value_name = "SELECTOR", requires = "prometheus", help_heading = HISTORY)]
    pub histogram: Option<String>,

    /// A label that generated queries must match, such as cluster=prod
    #[arg(long, value_name = "NAME=VALUE", requires = "prometheus", help_heading = HISTORY)]
    pub label: Vec<String>,

    /// How far back to read
    #[arg(long, value_name = "DURATION", default_value = "7d", value_parser = duration, help_heading = HISTORY)]
    pub history: i64,

    /// Where the history ends: 2025-03-01T12:00:00Z, a date in UTC or epoch seconds [default: now]
    #[arg(long, value_name = "TIME", value_parser = instant, requires = "prometheus", help_heading = HISTORY)]
    pub end: Option<Time>,

    #[command(flatten)]
    pub connection: ConnectionArgs,
}

impl ProfileArgs {
    pub fn bound(&self) -> Bound {
        Bound {
            latency_seconds: self.latency,
            percentile: self.percentile,
            errors: self.max_errors,
        }
    }

    /// The flags in place of what was `found`.
    pub fn pod_size(&self, found: PodSize) -> PodSize {
        PodSize {
            cpu_cores: self.cpu.or(found.cpu_cores).or(found.cpu_limit_cores),
            memory_limit_bytes: self.memory.or(found.memory_limit_bytes),
            ..found
        }
    }
}

fn latency(text: &str) -> Result<f64, String> {
    // A bare 100 is more likely milliseconds than the seconds that it would be read as.
    let seconds = fractional_duration(text).ok().filter(|_| text.parse::<f64>().is_err());
    let seconds = seconds.filter(|seconds| (1e-4..=600.0).contains(seconds));
    seconds.ok_or_else(|| "write a time with its unit, up to 10m, such as 100ms or 1.5s".to_owned())
}

fn length(text: &str) -> Result<f64, String> {
    let seconds = Some(fractional_duration(text)?).filter(|s| (0.5..=86_400.0).contains(s));
    seconds.ok_or_else(|| "it must be between 500ms and 24h".to_owned())
}

fn percentile(text: &str) -> Result<f64, &'static str> {
    let level = text.trim_start_matches('p').trim_end_matches('%').parse().ok();
    level.filter(|level| (1.0..=100.0).contains(level)).ok_or("write one such as 95, 99 or 99.9")
}

fn share(text: &str) -> Result<f64, &'static str> {
    let percent =
        text.trim_end_matches('%').parse::<f64>().ok().filter(|p| (0.0..=50.0).contains(p));
    percent.map(|percent| percent / 100.0).ok_or("write a percentage up to 50, such as 0.1%")
}

fn rate(text: &str) -> Result<f64, String> {
    let rate = text.parse().ok().filter(|rate| (LOWEST_RATE..=1e6).contains(rate));
    rate.ok_or_else(|| format!("write requests a second, from {LOWEST_RATE} to 1000000"))
}

fn cores(text: &str) -> Result<f64, &'static str> {
    let cores = foresail_cluster::cores(text).filter(|cores| *cores > 0.0);
    cores.ok_or("write cores, such as 2 or 500m")
}

fn bytes(text: &str) -> Result<f64, &'static str> {
    let bytes = foresail_cluster::bytes(text).filter(|bytes| *bytes >= 1e6);
    bytes.ok_or("write an amount of memory, such as 512Mi or 2Gi")
}
