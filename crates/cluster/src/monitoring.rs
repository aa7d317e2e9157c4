//! Finds Prometheus among a cluster's Services, and reaches it through the API server.

use std::fmt;
use std::str::FromStr;

use http::{Request, Response};
use http_body_util::BodyExt;
use serde_json::Value;

use crate::{Cluster, Error, Key, Kind, Meta, is_name};

/// A word in the name, the ports that the program serves queries on, and its path. The likeliest
/// to hold this cluster's series, and only those, come first.
const PROGRAMS: [(&str, &[u64], &str); 7] = [
    ("prometheus", &[9090], ""),
    ("vmsingle", &[8428, 8429], ""),
    ("victoria-metrics-single", &[8428], ""),
    ("thanos-query", &[9090, 10902], ""),
    ("vmselect", &[8481], "/select/0/prometheus"),
    ("mimir-query-frontend", &[8080], "/prometheus"),
    ("mimir-gateway", &[80], "/prometheus"),
];
/// Charts name these after the Prometheus that they come with.
const COMPANIONS: [&str; 6] =
    ["exporter", "alertmanager", "pushgateway", "adapter", "kube-state-metrics", "grafana"];
/// Searched by someone who may not list the whole cluster's Services.
const USUAL_NAMESPACES: [&str; 3] = ["monitoring", "prometheus", "observability"];

/// A port of a Service and a path on it, written `monitoring/prometheus:9090/prefix`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ServiceAddress {
    service: Key,
    port: String,
    path: String,
}

impl ServiceAddress {
    /// The Services that look like a Prometheus, the likeliest first.
    pub async fn of_prometheus(cluster: &Cluster, namespace: &str) -> Result<Vec<Self>, Error> {
        let services = match cluster.list(Kind::SERVICE, None, "").await {
            Err(Error::Refused(_)) => {
                let mut services = Vec::new();
                for namespace in USUAL_NAMESPACES.into_iter().chain([namespace]) {
                    let listed = cluster.list(Kind::SERVICE, Some(namespace), "").await;
                    services.extend(listed.unwrap_or_default());
                }
                services
            }
            listed => listed?,
        };
        Ok(likeliest_first(&services))
    }

    /// The API server's path to it.
    pub fn proxy_path(&self) -> String {
        format!("{}:{}/proxy{}", Kind::SERVICE.at(&self.service), self.port, self.path)
    }
}

fn likeliest_first(services: &[Value]) -> Vec<ServiceAddress> {
    let mut ranked: Vec<_> = services.iter().filter_map(rank).collect();
    ranked.sort();
    ranked.dedup();
    ranked.into_iter().map(|(_, address)| address).collect()
}

fn rank(service: &Value) -> Option<((usize, bool), ServiceAddress)> {
    let meta = Meta::of(service);
    let labels = ["app.kubernetes.io/name", "app"].map(|label| meta.labels.get(label));
    let names = || labels.iter().flatten().copied().chain([&meta.name]);
    if names().any(|name| COMPANIONS.iter().any(|word| name.contains(word))) {
        return None;
    }
    let ports = service["spec"]["ports"].as_array()?;
    PROGRAMS.iter().enumerate().find_map(|(place, (word, usual, path))| {
        let is_usual = |port: &&Value| {
            usual.iter().any(|&number| port["port"] == number || port["targetPort"] == number)
        };
        let port = ports.iter().find(is_usual).filter(|_| names().any(|name| name.contains(word)));
        let is_the_program = |name: &String| name.trim_end_matches("-server").ends_with(word);
        let port = port.or(ports.first().filter(|_| names().any(is_the_program)))?;
        let (port, path) = (port["port"].to_string(), (*path).to_owned());
        let headless = service["spec"]["clusterIP"] == "None";
        Some(((place, headless), ServiceAddress { service: meta.key(), port, path }))
    })
}

impl FromStr for ServiceAddress {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        let (namespace, rest) = text.split_once('/').ok_or(())?;
        let (name, rest) = rest.split_once(':').ok_or(())?;
        let (port, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        let path = path.trim_end_matches('/');
        let sound = [namespace, name, port].into_iter().chain(path.split('/').skip(1)).all(is_name);
        let service = Key::new(namespace, name);
        sound.then(|| Self { service, port: port.to_owned(), path: path.to_owned() }).ok_or(())
    }
}

impl fmt::Display for ServiceAddress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}{}", self.service, self.port, self.path)
    }
}

impl Cluster {
    /// Sends `request` to the API server, and stops reading once the answer has passed `most` bytes.
    pub async fn forward(
        &self,
        request: Request<Vec<u8>>,
        most: usize,
    ) -> Result<Response<Vec<u8>>, Error> {
        let (head, mut body) = self.client.send(request.map(Into::into)).await?.into_parts();
        let mut bytes = Vec::new();
        while bytes.len() <= most
            && let Some(frame) = body.frame().await
        {
            bytes.extend_from_slice(&frame?.into_data().unwrap_or_default());
        }
        // The API server's own refusal is a Status, of which a person wants the message.
        if !head.status.is_success()
            && let Ok(status) = serde_json::from_slice::<Value>(&bytes)
            && let Some(message) = status["message"].as_str()
        {
            bytes = message.into();
        }
        Ok(Response::from_parts(head, bytes))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_usual_charts_servers_are_told_from_their_companions() {
        let services = [
            ("vmselect-main", 8481, 8481),
            ("kps-kube-prometheus-stack-prometheus", 9090, 9090),
            ("kps-kube-prometheus-stack-coredns", 9153, 9153),
            ("kps-kube-prometheus-stack-operator", 443, 10250),
            ("kps-prometheus-node-exporter", 9100, 9100),
            ("prometheus-server", 80, 9090),
            ("prometheus-alertmanager", 9093, 9093),
            ("web", 9090, 9090),
        ]
        .map(|(name, port, target)| {
            let ports = json!([{"port": port, "targetPort": target}]);
            json!({"metadata": {"namespace": "m", "name": name}, "spec": {"ports": ports}})
        });
        let found: Vec<_> = likeliest_first(&services).iter().map(ToString::to_string).collect();
        let expected = [
            "m/kps-kube-prometheus-stack-prometheus:9090",
            "m/prometheus-server:80",
            "m/vmselect-main:8481/select/0/prometheus",
        ];
        assert_eq!(found, expected);
    }

    #[test]
    fn an_address_cannot_lead_out_of_its_service() {
        let address: ServiceAddress = "m/mimir:http/prometheus/".parse().unwrap();
        assert_eq!(
            address.proxy_path(),
            "/api/v1/namespaces/m/services/mimir:http/proxy/prometheus"
        );
        for text in ["http://m:9090", "localhost:9090/a", "m/p:80/../../secrets", "m/p:80?a", "m/p"]
        {
            assert!(text.parse::<ServiceAddress>().is_err(), "{text}");
        }
    }
}
