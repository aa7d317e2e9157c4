//! What the cluster says of its HPAs and their workloads.

use std::collections::BTreeMap;

use foresail_cluster::{
    Autoscaler, Cluster, Error, Kind, Pod, ScaleAddress, TargetRef, bytes, cores,
};
use foresail_profile::requests::Allotment;
use foresail_scan::{Container, Hpa, Lineage, Workload};
use foresail_service::{HpaSpec, MAX_REPLICAS};
use serde_json::Value;

use super::ScanArgs;
use crate::failure::Failure;

/// An HPA, before its workload has been read.
pub struct Entry {
    pub namespace: String,
    pub name: String,
    pub target: TargetRef,
    hpa: Hpa,
    has_scaler: bool,
}

/// The HPAs within the scan's namespaces and labels, and a warning if some could not be listed.
pub async fn entries(
    cluster: &Cluster,
    args: &ScanArgs,
) -> Result<(Vec<Entry>, Option<String>), Failure> {
    let list = async |namespace| {
        let objects =
            cluster.list(Kind::HPA, namespace, args.selector.as_deref().unwrap_or("")).await?;
        // Most clusters that are scanned have no such kind, and a user need not be allowed to list it.
        let scalers = cluster.list(Kind::SCALER, namespace, "").await.unwrap_or_default();
        Ok::<Vec<_>, Error>(objects.iter().map(|object| Entry::of(object, &scalers)).collect())
    };
    if args.namespace.is_empty() {
        let home = cluster.default_namespace();
        return match list(None).await {
            Err(Error::Refused(cause)) => {
                let warning =
                    format!("only the namespace {home} was scanned; name others with -n: {cause}");
                Ok((list(Some(home)).await?, Some(warning)))
            }
            listed => Ok((listed?, None)),
        };
    }
    let mut entries = Vec::new();
    for namespace in std::collections::BTreeSet::from_iter(&args.namespace) {
        entries.extend(list(Some(namespace)).await?);
    }
    Ok((entries, None))
}

impl Entry {
    fn of(object: &Value, scalers: &[Value]) -> Self {
        let autoscaler = Autoscaler::of(object);
        // Under a floor of Foresail's, the minimum that counts is the user's own.
        let mark = autoscaler.mark().ok().flatten();
        let baseline = autoscaler.baseline(mark.as_ref());
        let Autoscaler { meta, target_ref: mut target, max_replicas, model, owner, .. } =
            autoscaler;
        let max_replicas = max_replicas.clamp(1, MAX_REPLICAS);
        let model =
            HpaSpec { min_replicas: baseline.clamp(1, max_replicas), max_replicas, ..model };
        if matches!(
            &*target.api_version,
            "" | "extensions/v1beta1" | "apps/v1beta1" | "apps/v1beta2"
        ) {
            target.api_version = "apps/v1".to_owned();
        }
        let hpa = Hpa::new(object, model, owner, bytes);
        let is_on_it = |scaler: &Value| {
            let its = &scaler["spec"]["targetRef"];
            its["name"] == *target.name
                && its["kind"] == *target.kind
                && scaler["metadata"]["namespace"] == *meta.namespace
        };
        let has_scaler = mark.is_some() || scalers.iter().any(is_on_it);
        Self { namespace: meta.namespace, name: meta.name, target, hpa, has_scaler }
    }

    /// The workload, and the limits at which its running pods' containers were last killed.
    pub async fn read(
        &self,
        cluster: &Cluster,
    ) -> Result<(Workload, BTreeMap<String, Vec<f64>>), Error> {
        let Self { namespace, target, .. } = self;
        let address = ScaleAddress::discover(cluster, namespace, target).await?;
        let object = address.object(cluster).await?;
        let selector = match object["spec"]["selector"]["matchLabels"].as_object() {
            Some(labels) => {
                let term = |(label, value): (_, &Value)| {
                    format!("{label}={}", value.as_str().unwrap_or(""))
                };
                labels.iter().map(term).collect::<Vec<_>>().join(",")
            }
            None => address.read(cluster).await?.selector,
        };
        let listed = match selector.is_empty() {
            true => Vec::new(),
            false => cluster.list(Kind::POD, Some(namespace), &selector).await?,
        };
        let stem = Lineage::stem(&target.name);
        let live = listed.iter().filter_map(|object| Some((Pod::of(object)?, object)));
        let pods: Vec<_> = live.filter(|(pod, _)| pod.name.starts_with(&stem)).collect();

        let mut containers: Vec<_> = containers_of(&object["spec"]["template"]["spec"]).collect();
        let newest = pods.iter().max_by_key(|(pod, _)| pod.created);
        for running in newest.into_iter().flat_map(|(_, object)| containers_of(&object["spec"])) {
            match containers.iter_mut().find(|container| container.name == running.name) {
                // Admission may have filled in or changed its requests, and the HPA goes by those.
                Some(container) => *container = running,
                None => containers.push(Container { list: None, ..running }),
            }
        }
        let mut kills = BTreeMap::<_, Vec<_>>::new();
        for (container, limit) in pods.iter().flat_map(|(_, object)| kills_of(object)) {
            kills.entry(container).or_default().push(limit);
        }
        let workload = Workload {
            namespace: namespace.clone(),
            api_version: target.api_version.clone(),
            kind: target.kind.clone(),
            name: target.name.clone(),
            hpa: self.hpa.clone(),
            containers,
            starts: pods.iter().filter_map(|(pod, _)| Some(pod.start()?.1)).collect(),
            has_scaler: self.has_scaler,
        };
        Ok((workload, kills))
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// Those that run for the pod's whole life, which an init container does if it is a sidecar.
fn containers_of(pod: &Value) -> impl Iterator<Item = Container> {
    let sidecars = items(&pod["initContainers"]).filter(|it| it["restartPolicy"] == "Always");
    let all = items(&pod["containers"]).map(|it| ("containers", it));
    all.chain(sidecars.map(|it| ("initContainers", it))).map(|(list, container)| {
        let allotment = |resource: &str, read: fn(&str) -> Option<f64>| {
            let [request, limit] = ["requests", "limits"].map(|field| {
                container["resources"][field][resource]
                    .as_str()
                    .and_then(read)
                    .filter(|it| *it > 0.0)
            });
            // A pod with only a limit requests that much.
            Allotment { request: request.or(limit), limit }
        };
        Container {
            name: container["name"].as_str().unwrap_or_default().to_owned(),
            list: Some(list),
            cpu: allotment("cpu", cores),
            memory: allotment("memory", bytes),
        }
    })
}

fn kills_of(pod: &Value) -> impl Iterator<Item = (String, f64)> {
    let statuses = ["containerStatuses", "initContainerStatuses"].map(|list| &pod["status"][list]);
    containers_of(&pod["spec"]).filter_map(move |container| {
        let status =
            statuses.into_iter().flat_map(items).find(|it| it["name"] == *container.name)?;
        let was_killed = ["state", "lastState"]
            .iter()
            .any(|it| status[it]["terminated"]["reason"] == "OOMKilled");
        Some((container.name, container.memory.limit?)).filter(|_| was_killed)
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_pod_gives_its_lasting_containers_and_the_limits_that_killed_them() {
        let pod = json!({
            "spec": {
                "initContainers": [{"name": "migrate"}, {"name": "proxy", "restartPolicy": "Always"}],
                "containers": [{"name": "app", "resources": {"limits": {"cpu": "2", "memory": "1Ki"}}}],
            },
            "status": {"containerStatuses": [{"name": "app", "lastState": {"terminated": {"reason": "OOMKilled"}}}]},
        });
        let containers = containers_of(&pod["spec"]).map(|it| (it.name, it.cpu.request));
        assert_eq!(Vec::from_iter(containers), [("app".into(), Some(2.0)), ("proxy".into(), None)]);
        assert_eq!(Vec::from_iter(kills_of(&pod)), [("app".to_owned(), 1024.0)]);
    }
}
