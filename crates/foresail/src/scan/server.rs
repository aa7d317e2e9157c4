//! The Prometheus to read: the one that was named, or the cluster's own.

use std::collections::BTreeSet;
use std::time::Duration;

use foresail_cluster::{Cluster, ServiceAddress};
use foresail_series::Time;
use foresail_source::prometheus::{Archive, Client, Config, Error, Secret};

use super::ScanArgs;
use crate::failure::Failure;
use crate::input::prometheus::{failure, pairs};

const MOST_CANDIDATES: usize = 8;
const NO_SERIES: &str =
    "has no container_cpu_usage_seconds_total for these namespaces in this period";

pub struct Server<'a> {
    pub args: &'a ScanArgs,
    pub cluster: &'a Cluster,
    /// Those that it must have series of, or none for any.
    pub namespaces: &'a [String],
    pub end: Time,
    pub span: i64,
}

impl Server<'_> {
    /// The archive, and a warning if it is empty.
    pub async fn open(&self) -> Result<(Archive, Option<String>), Failure> {
        let (archive, clusters) = match self.args.prometheus.clone() {
            Some(given) => self.named(given).await?,
            None => self.search().await?,
        };
        let server = archive.client().server();
        let named: Vec<_> = clusters.iter().filter(|name| !name.is_empty()).take(5).collect();
        if named.len() > 1 && self.args.label.is_empty() {
            return Err(Failure::bad_input(format!(
                "{server} holds several clusters, such as {named:?}; choose one with --label cluster=NAME"
            )));
        }
        let empty = format!(
            "{server} {NO_SERIES}; check that it scrapes the kubelets, and --label and --end"
        );
        Ok((archive, clusters.is_empty().then_some(empty)))
    }

    async fn named(&self, given: Secret) -> Result<(Archive, BTreeSet<String>), Failure> {
        let service = given.expose().parse::<ServiceAddress>();
        let config = self.args.connection.config(given)?;
        let client = match service {
            Ok(service) => self.through_api_server(&service, config),
            Err(()) => Client::new(config),
        };
        let archive = self.archive(client)?;
        let clusters = archive.clusters(self.namespaces).await.map_err(failure)?;
        Ok((archive, clusters))
    }

    /// Takes the first Service that looks like a Prometheus and has the namespaces' series.
    async fn search(&self) -> Result<(Archive, BTreeSet<String>), Failure> {
        let namespace = self.args.namespace.first().map(String::as_str);
        let home = namespace.unwrap_or(self.cluster.default_namespace());
        let services = ServiceAddress::of_prometheus(self.cluster, home).await?;
        let mut tried = String::new();
        for service in services.iter().take(MOST_CANDIDATES) {
            let mut config = Config::default();
            config.limits.first_wait = Duration::from_millis(100);
            let archive = self.archive(self.through_api_server(service, config))?;
            tried += &match archive.clusters(self.namespaces).await {
                Ok(clusters) if !clusters.is_empty() => return Ok((archive, clusters)),
                Ok(_) => format!("\n  {service} {NO_SERIES}"),
                Err(cause) => format!("\n  {cause}"),
            };
        }
        Err(Failure::bad_input(format!(
            "found no Prometheus to read among the cluster's Services; give one with --prometheus URL \
             or --prometheus NAMESPACE/SERVICE:PORT{tried}"
        )))
    }

    fn through_api_server(
        &self,
        service: &ServiceAddress,
        config: Config,
    ) -> Result<Client, Error> {
        let config = Config { url: service.proxy_path().as_str().into(), ..config };
        let cluster = self.cluster.clone();
        Client::through(
            config,
            format!("{service} (through the API server)"),
            move |request, most| {
                let cluster = cluster.clone();
                async move { cluster.forward(request, most).await.map_err(|cause| cause.to_string()) }
            },
        )
    }

    fn archive(&self, client: Result<Client, Error>) -> Result<Archive, Failure> {
        let labels = pairs("--label", '=', self.args.label.iter().map(String::as_str))?;
        client
            .and_then(|client| Archive::new(client, &labels, self.end, self.span))
            .map_err(failure)
    }
}
