//! The commands that work on a cluster.

pub mod doctor;
pub mod explain;
pub mod operator;
pub mod pause;
pub mod replay;
pub mod restore;
pub mod status;

mod chart;
mod targets;

use clap::Args;
use foresail_cluster::{Cluster, Error, Key, Kind, Scaler, is_name};
use foresail_operator::Prometheus;
use foresail_source::prometheus::{Client, Preset, Secret, Workload};

use crate::failure::Failure;
use crate::input::prometheus::{ConnectionArgs, pairs};

#[derive(Args, Debug)]
pub struct ClusterArgs {
    /// The namespace [default: the kubeconfig's]
    #[arg(short, long, value_name = "NAME", value_parser = name)]
    namespace: Option<String>,

    /// The kubeconfig's context [default: its current one]
    #[arg(long, value_name = "NAME")]
    context: Option<String>,
}

impl ClusterArgs {
    /// Runs `command` with the cluster and the namespace.
    fn with<T>(
        &self,
        command: impl AsyncFnOnce(&Cluster, &str) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        runtime.map_err(Failure::failed)?.block_on(async {
            let cluster = Cluster::connect(self.context.clone()).await?;
            command(&cluster, self.namespace.as_deref().unwrap_or(cluster.default_namespace()))
                .await
        })
    }
}

#[derive(Args, Debug)]
struct ServerArgs {
    /// The Prometheus, Thanos, Mimir or VictoriaMetrics to read [default: none, so CPU is the demand]
    #[arg(long, value_name = "URL", env = "FORESAIL_PROMETHEUS", hide_env_values = true)]
    prometheus: Option<Secret>,

    /// A label that generated queries must match, such as cluster=prod
    #[arg(long, value_name = "NAME=VALUE", requires = "prometheus")]
    label: Vec<String>,

    #[command(flatten)]
    connection: ConnectionArgs,
}

impl ServerArgs {
    fn prometheus(&self) -> Result<Option<Prometheus>, Failure> {
        let Some(url) = self.prometheus.clone() else { return Ok(None) };
        let mut config = self.connection.config(url)?;
        // The next tick asks again anyway.
        config.limits.retries = 1;
        let labels = pairs("--label", '=', self.label.iter().map(String::as_str))?;
        let example = Workload { name: "web".into(), namespace: None, labels };
        Preset::Envoy.query(&example, 60).map_err(Failure::bad_input)?;
        Ok(Some(Prometheus {
            client: Client::new(config).map_err(Failure::bad_input)?,
            labels: example.labels,
        }))
    }
}

pub fn name(text: &str) -> Result<String, &'static str> {
    is_name(text)
        .then(|| text.to_owned())
        .ok_or("a name has lower-case letters, digits, - and . only")
}

async fn scaler(cluster: &Cluster, key: &Key) -> Result<Scaler, Failure> {
    let found = cluster.find(&Kind::SCALER.at(key)).await?;
    let missing = || {
        Failure::BadInput(format!("there is no PredictiveScaler {key}; see: foresail status -A"))
    };
    found.as_ref().map(Scaler::of).ok_or_else(missing)
}

async fn scalers(cluster: &Cluster, namespace: Option<&str>) -> Result<Vec<Scaler>, Failure> {
    match cluster.list(Kind::SCALER, namespace, "").await {
        Err(Error::NotFound(_)) => {
            Err(Failure::failed(foresail_operator::StartError::NoResource("PredictiveScaler")))
        }
        listed => Ok(listed?.iter().map(Scaler::of).collect()),
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error {
            Error::NoCluster(_) => Self::bad_input(error),
            _ => Self::failed(error),
        }
    }
}
