//! A Deployment's pod, stripped of whatever would tie a copy to production.

use foresail_profile::PodSize;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use kube::core::{Selector, SelectorExt};
use serde::Deserialize;
use serde_json::{Value, json};

use super::CopyError;
use crate::{Cluster, Container, Key, Kind};

/// Its value is the original's name.
const COPY_LABEL: &str = "foresail.dev/copy-of";
/// Those that a Job adds to its pods.
const JOB_LABELS: [&str; 4] = [
    "job-name",
    "controller-uid",
    "batch.kubernetes.io/job-name",
    "batch.kubernetes.io/controller-uid",
];
const LONGEST_LABEL: usize = 63;
/// The pod's own, or never writable.
const HARMLESS_VOLUMES: [&str; 7] =
    ["configMap", "secret", "downwardAPI", "projected", "emptyDir", "ephemeral", "image"];
const DROPPED_FIELDS: [&str; 10] = [
    // A cloud's webhook would add a token for the account.
    "serviceAccountName",
    "serviceAccount",
    // It must not push production off a node.
    "priorityClassName",
    "priority",
    "preemptionPolicy",
    // They wait for a load balancer, or refer to the original's labels and names.
    "readinessGates",
    "topologySpreadConstraints",
    "hostname",
    "subdomain",
    "setHostnameAsFQDN",
];

/// What a [`WorkloadCopy`](super::WorkloadCopy) is made from.
#[derive(Clone, Debug, PartialEq)]
pub struct Blueprint {
    pub original: Key,
    /// A pod template.
    pub template: Value,
    /// The container that is measured.
    pub container: String,
    pub port: Option<u16>,
    pub size: PodSize,
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn items_mut(list: Option<&mut Value>) -> impl Iterator<Item = &mut Value> {
    list.and_then(Value::as_array_mut).into_iter().flatten()
}

impl Blueprint {
    /// `port` picks the container that serves it.
    pub async fn read(cluster: &Cluster, key: &Key, port: Option<u16>) -> Result<Self, CopyError> {
        let missing = || CopyError::Refused(format!("there is no Deployment {key}"));
        let deployment = cluster.find(&Kind::DEPLOYMENT.at(key)).await?.ok_or_else(missing)?;
        Self::checked(cluster, key, &deployment, port).await
    }

    /// Of a Deployment or a StatefulSet that has been read.
    pub async fn checked(
        cluster: &Cluster,
        key: &Key,
        deployment: &Value,
        port: Option<u16>,
    ) -> Result<Self, CopyError> {
        let mut blueprint = Self::of(key, deployment, port)?;
        let namespace = Some(key.namespace.as_str());
        let services = cluster.list(Kind::SERVICE, namespace, "").await?;
        let budgets = cluster.list(Kind::BUDGET, namespace, "").await?;
        blueprint.check_unselected(deployment, &services, &budgets)?;

        // The copy does not have the original's account, but needs its images.
        let spec = &mut blueprint.template["spec"];
        let account = deployment["spec"]["template"]["spec"]["serviceAccountName"].as_str();
        if let Some(account) = account.filter(|_| spec["imagePullSecrets"].is_null()) {
            let found = cluster.find(&Kind::ACCOUNT.at(&Key::new(&key.namespace, account))).await;
            spec["imagePullSecrets"] =
                found.ok().flatten().unwrap_or_default()["imagePullSecrets"].take();
        }
        Ok(blueprint)
    }

    pub fn of(key: &Key, deployment: &Value, port: Option<u16>) -> Result<Self, CopyError> {
        let mut spec = deployment["spec"]["template"]["spec"].clone();
        let refuse = |cause: String| CopyError::Refused(format!("{key} cannot be copied: {cause}"));
        if spec["hostNetwork"] == true {
            return Err(refuse(
                "it is on its node's network, where real traffic would reach it".into(),
            ));
        }
        if let Some(volume) = items(&spec["volumes"]).find(|volume| is_written(volume, &spec)) {
            return Err(refuse(format!(
                "the copy could write to production's volume {}. Mount that read-only, or profile \
                 with --prometheus, or a staging service with --url",
                volume["name"]
            )));
        }
        if let Some(claim) = items(&deployment["spec"]["volumeClaimTemplates"]).next() {
            let name = &claim["metadata"]["name"];
            return Err(refuse(format!(
                "its pods keep their data in the volume {name}, which is not cloned"
            )));
        }
        isolate(&mut spec).ok_or_else(|| refuse("it has no pod template".into()))?;

        let ports = |container: &Value| -> Vec<u16> {
            let numbers = items(&container["ports"]).map(|port| port["containerPort"].as_u64());
            numbers.filter_map(|number| number?.try_into().ok()).collect()
        };
        let serves =
            |container: &&Value| ports(container).iter().any(|&own| port.unwrap_or(own) == own);
        let main = items(&spec["containers"]).find(serves).unwrap_or(&spec["containers"][0]);
        let (container, port) = (Container::of(main), port.or(ports(main).first().copied()));

        let name: String = key.name.chars().take(LONGEST_LABEL).collect();
        // A mesh's proxy would bring a token of its own, and refuse the generator's plain requests.
        let labels = json!({COPY_LABEL: name.trim_end_matches(['-', '.']), "sidecar.istio.io/inject": "false"});
        let metadata = json!({"labels": labels, "annotations": {"linkerd.io/inject": "disabled"}});
        Ok(Self {
            original: key.clone(),
            template: json!({"metadata": metadata, "spec": spec}),
            size: container.size(1.0),
            container: container.name,
            port,
        })
    }

    /// With none of the original's labels, only a selector that takes almost anything still matches.
    pub fn check_unselected(
        &self,
        deployment: &Value,
        services: &[Value],
        budgets: &[Value],
    ) -> Result<(), CopyError> {
        let own = self.template["metadata"]["labels"].clone();
        let mut labels: std::collections::BTreeMap<String, String> =
            serde_json::from_value(own).unwrap_or_default();
        labels.extend(JOB_LABELS.map(|label| (label.to_owned(), "?".to_owned())));
        let selects = |selector: &Value| {
            let selector = LabelSelector::deserialize(selector).ok().map(Selector::try_from);
            selector
                .is_some_and(|selector| selector.is_ok_and(|selector| selector.matches(&labels)))
        };
        let name =
            |kind: &str, object: &Value| format!("the {kind} {}", object["metadata"]["name"]);
        // A Service with no selector selects nothing; a budget with an empty one, everything.
        let service = services.iter().find(|service| {
            let selector = &service["spec"]["selector"];
            selector.as_object().is_some_and(|terms| !terms.is_empty())
                && selects(&json!({"matchLabels": selector}))
        });
        let has_selector = |object: &&Value| selects(&object["spec"]["selector"]);
        let culprit = (service.map(|service| name("Service", service)))
            .or(budgets.iter().find(has_selector).map(|budget| name("PodDisruptionBudget", budget)))
            .or(Some(deployment).filter(has_selector).map(|own| name("Deployment", own)));
        culprit.map_or(Ok(()), |culprit| {
            Err(CopyError::Refused(format!(
                "{} cannot be copied: {culprit} would select the copy's pods too. Make its \
                 selector leave out the label {COPY_LABEL}",
                self.original
            )))
        })
    }
}

fn containers(spec: &Value) -> impl Iterator<Item = &Value> {
    items(&spec["containers"]).chain(items(&spec["initContainers"]))
}

/// Whether it outlives the pod, and some container could write to it.
fn is_written(volume: &Value, spec: &Value) -> bool {
    let mut sources =
        volume.as_object().into_iter().flatten().filter(|(field, _)| *field != "name");
    let is_safe = sources.all(|(kind, source)| {
        HARMLESS_VOLUMES.contains(&kind.as_str()) || source["readOnly"] == true
    });
    let uses = containers(spec).flat_map(|container| {
        items(&container["volumeMounts"]).chain(items(&container["volumeDevices"]))
    });
    let mut uses = uses.filter(|mount| mount["name"] == volume["name"]);
    !is_safe && uses.any(|mount| mount["readOnly"] != true)
}

fn isolate(spec: &mut Value) -> Option<()> {
    let fields = spec.as_object_mut()?;
    fields.retain(|field, _| !DROPPED_FIELDS.contains(&field.as_str()));
    for volume in items_mut(fields.get_mut("volumes")) {
        if let Some(sources) =
            volume.pointer_mut("/projected/sources").and_then(Value::as_array_mut)
        {
            sources.retain(|source| source.get("serviceAccountToken").is_none());
        }
    }
    for list in ["containers", "initContainers"] {
        let ports = items_mut(fields.get_mut(list)).flat_map(|own| items_mut(own.get_mut("ports")));
        for port in ports.filter_map(Value::as_object_mut) {
            port.retain(|field, _| !field.starts_with("host"));
        }
    }
    spec["automountServiceAccountToken"] = json!(false);
    spec["restartPolicy"] = json!("OnFailure");
    spec["terminationGracePeriodSeconds"] = json!(1);
    Some(())
}
