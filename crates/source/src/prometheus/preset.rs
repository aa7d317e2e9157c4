//! Ready queries for the usual sources of demand.

use super::Error;
use super::containers::cpu_of_each;
use super::promql::{is_label_name, literal_pattern, quote, spell_window};

/// The characters of the hashes and random endings that Kubernetes puts in pod names.
const GENERATED: &str = "bcdfghjklmnpqrstvwxz2456789";
/// Kubernetes cuts a pod's name to this length before it adds five random characters.
const LONGEST_POD_PREFIX: usize = 58;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Preset {
    Istio,
    Linkerd,
    Envoy,
    IngressNginx,
    Haproxy,
    /// The total CPU of a Deployment's or StatefulSet's containers, in cores.
    Cpu,
}

/// What a [`Preset`] is to measure. Any text is safe here: it is matched literally.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Workload {
    /// The workload, or the Ingress, Envoy cluster or HAProxy backend.
    pub name: String,
    pub namespace: Option<String>,
    /// Further labels that must match, such as the cluster's.
    pub labels: Vec<(String, String)>,
}

impl Workload {
    /// Matchers for cAdvisor's series of its containers.
    pub(super) fn containers(&self) -> Result<String, Error> {
        Preset::Cpu.check(self)?;
        Ok(self.own_containers() + &self.more_matchers())
    }

    /// A pod's own total has no container name.
    fn own_containers(&self) -> String {
        let namespace = quote(self.namespace.as_deref().unwrap_or_default());
        let pods = quote(&pod_pattern(&self.name));
        format!("namespace={namespace},pod=~{pods},container!=\"\",container!=\"POD\"")
    }

    fn more_matchers(&self) -> String {
        self.labels.iter().map(|(label, value)| format!(",{label}={}", quote(value))).collect()
    }
}

impl Preset {
    pub fn needs_namespace(self) -> bool {
        !matches!(self, Self::Envoy | Self::Haproxy)
    }

    /// The workload's demand as one series, averaged over `window` seconds.
    pub fn query(self, workload: &Workload, window: i64) -> Result<String, Error> {
        self.check(workload)?;
        let name = quote(&workload.name);
        let namespace = quote(workload.namespace.as_deref().unwrap_or_default());
        let more = workload.more_matchers();
        let rate = |metric: &str, matchers: String| {
            format!("rate({metric}{{{matchers}{more}}}[{}])", spell_window(window))
        };
        let rates = match self {
            // Both ends of a call report it, so one reporter must be chosen.
            Self::Istio => rate(
                "istio_requests_total",
                format!(
                    "reporter=\"destination\",destination_workload_namespace={namespace},\
                     destination_workload={name}"
                ),
            ),
            Self::Linkerd => rate(
                "request_total",
                format!("direction=\"inbound\",namespace={namespace},deployment={name}"),
            ),
            Self::Envoy => {
                rate("envoy_cluster_upstream_rq_total", format!("envoy_cluster_name={name}"))
            }
            // When the scrape adds the controller's own namespace, the Ingress's is renamed.
            Self::IngressNginx => [
                format!("exported_namespace={namespace},ingress={name}"),
                format!("exported_namespace=\"\",namespace={namespace},ingress={name}"),
            ]
            .map(|matchers| rate("nginx_ingress_controller_requests", matchers))
            .join(" or "),
            Self::Haproxy => rate("haproxy_backend_http_requests_total", format!("proxy={name}")),
            Self::Cpu => cpu_of_each(&(workload.own_containers() + &more), window),
        };
        Ok(format!("sum({rates})"))
    }

    fn check(self, workload: &Workload) -> Result<(), Error> {
        let namespace = workload.namespace.as_ref().filter(|namespace| !namespace.is_empty());
        let bad_label = workload.labels.iter().find(|(label, _)| !is_label_name(label));
        Err(Error::Setup(if workload.name.is_empty() {
            "the workload's name is empty".to_owned()
        } else if self.needs_namespace() && namespace.is_none() {
            "this ready query needs a namespace".to_owned()
        } else if !self.needs_namespace() && namespace.is_some() {
            "this proxy's metrics do not say which namespace a backend is in; leave it out"
                .to_owned()
        } else if let Some((label, _)) = bad_label {
            format!("{label:?} is not a label name")
        } else {
            return Ok(());
        }))
    }
}

/// Matches the pods of `web`, and not those of `web-api`.
fn pod_pattern(workload: &str) -> String {
    let name = literal_pattern(workload);
    let usual = format!("{name}-([{GENERATED}]{{5,10}}-[{GENERATED}]{{5}}|[0-9]+)");
    let longest_hash = "-0123456789-".len();
    let length = workload.chars().count();
    if length + longest_hash <= LONGEST_POD_PREFIX {
        return usual;
    }
    let kept: String = format!("{workload}-").chars().take(LONGEST_POD_PREFIX).collect();
    let rest = LONGEST_POD_PREFIX + 5 - kept.chars().count();
    format!("{usual}|{}[{GENERATED}]{{{rest}}}", literal_pattern(&kept))
}
