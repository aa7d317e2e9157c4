//! One experiment: a confined copy, perhaps a microbenchmark beside it, and what they show.

use std::sync::Arc;
use std::time::Duration;

use foresail_cluster::{API_VERSION, Blueprint, CopyError, Error, Key, Kind, Member, WorkloadCopy};
use foresail_profile::{median, rounded};
use serde_json::{Value, json};
use tokio::sync::oneshot;
use tokio::time::sleep;

use super::load::Load;
use crate::control::{Experiment, Question, Seen, set_parameters};
use crate::objects::named;
use crate::resource::{Contention, Cores, Findings, Run};
use crate::run::Shared;
use crate::run::observe::kind_of;

const POLICY: Kind = Kind { api_version: "networking.k8s.io/v1", plural: "networkpolicies" };
/// Its value is the target's UID.
const CONFINED: &str = "foresail.dev/confined-by";
const START_PATIENCE: Duration = Duration::from_secs(180);
/// For which a microbenchmark is read, alone and beside the copy's load.
const READING: Duration = Duration::from_secs(10);
/// A smaller slowdown cannot be told from noise.
const NOISE: f64 = 0.08;

struct Bench<'a> {
    shared: &'a Shared,
    seen: &'a Seen,
    experiment: &'a Experiment,
}

/// An experiment that is ended by `leave` finds nothing.
pub(super) async fn conduct(
    shared: Arc<Shared>,
    seen: Arc<Seen>,
    experiment: Experiment,
    leave: oneshot::Receiver<()>,
) -> Result<Findings, String> {
    let bench = Bench { shared: &shared, seen: &seen, experiment: &experiment };
    let found = async {
        let blueprint = bench.blueprint().await?;
        bench.confine(None).await?;
        let copy = WorkloadCopy::create(shared.host.cluster(), &blueprint).await?;
        let found = tokio::select! {
            found = bench.measure(&copy, &blueprint) => found,
            lost = copy.keep_alive() => Err(lost),
            _ = leave => Ok(Findings::default()),
        };
        // One that is not removed expires.
        let _ = copy.remove().await;
        found
    };
    found.await.map_err(|cause: CopyError| cause.to_string())
}

impl Bench<'_> {
    async fn blueprint(&self) -> Result<Blueprint, CopyError> {
        let (target, run) = (&self.seen.spec.target_ref, &self.experiment.run);
        let key = Key::new(&self.seen.meta.namespace, &target.name);
        let cluster = self.shared.host.cluster();
        let workload: Value = cluster.get(&kind_of(target.kind).at(&key)).await?;
        let mut blueprint = Blueprint::checked(cluster, &key, &workload, None).await?;
        let template = &mut blueprint.template;
        template["metadata"]["labels"][CONFINED] = json!(self.seen.meta.uid);
        if !run.node_type.is_empty() {
            template["spec"]["nodeSelector"][&self.seen.type_label] = json!(run.node_type);
        }
        let found = named(&template["spec"]["containers"], &self.seen.workload.template.container);
        let at = found.ok_or(CopyError::Refused("the workload has just changed".to_owned()))?.0;
        let container = &mut template["spec"]["containers"][at];
        for bound in ["requests", "limits"] {
            container["resources"][bound]["cpu"] = json!(run.cpu);
        }
        set_parameters(container, &run.parameters);
        Ok(blueprint)
    }

    /// The policy is there before the copy is, and goes once both the target and the `copy` have.
    async fn confine(&self, copy: Option<&Key>) -> Result<(), Error> {
        let (cluster, meta) = (self.shared.host.cluster(), &self.seen.meta);
        let mut owners = vec![
            json!({"apiVersion": API_VERSION, "kind": "PerformanceTarget", "name": meta.name, "uid": meta.uid}),
        ];
        if let Some(copy) = copy {
            let job: Value = cluster.get(&Kind::JOB.at(copy)).await?;
            owners.push(json!({"apiVersion": "batch/v1", "kind": "Job", "name": copy.name, "uid": job["metadata"]["uid"]}));
        }
        let key = Key::new(&meta.namespace, &format!("foresail-{}", meta.uid));
        let policy = json!({
            "metadata": {"name": key.name, "ownerReferences": owners},
            "spec": {
                "podSelector": {"matchLabels": {CONFINED: meta.uid}},
                "policyTypes": ["Egress"],
                "egress": self.seen.spec.profiling.egress,
            },
        });
        match cluster.patch(&POLICY.at(&key), &policy).await {
            Err(Error::NotFound(_)) => {
                cluster.create(&POLICY.all_in(Some(&key.namespace)), &policy).await.map(drop)
            }
            patched => patched.map(drop),
        }
    }

    async fn measure(
        &self,
        copy: &WorkloadCopy,
        blueprint: &Blueprint,
    ) -> Result<Findings, CopyError> {
        self.confine(Some(&copy.key())).await?;
        let members = copy.scale(self.experiment.run.pods, START_PATIENCE).await?;
        let load = Load::new(&self.seen.spec, &members, &self.experiment.run)?;
        let found = async {
            match &self.experiment.question {
                Question::Rate => {
                    let run = Run { rate: load.capacity().await?, ..self.experiment.run.clone() };
                    Ok(Findings { runs: vec![run], contention: Vec::new() })
                }
                Question::Sensitivity(resource) | Question::Pressure(resource) => {
                    let found = self.contend(resource, blueprint, &members[0], &load).await?;
                    Ok(Findings { runs: Vec::new(), contention: vec![found] })
                }
            }
        };
        tokio::select! {
            found = found => found,
            gone = copy.watch(&members) => Err(gone),
        }
    }

    async fn contend(
        &self,
        resource: &str,
        blueprint: &Blueprint,
        beside: &Member,
        load: &Load,
    ) -> Result<Contention, CopyError> {
        let is_victim = matches!(self.experiment.question, Question::Sensitivity(_));
        let blueprint = self.contender(resource, blueprint, beside).await?;
        let alone = if is_victim { load.capacity().await? } else { 0.0 };
        let contender = WorkloadCopy::create(self.shared.host.cluster(), &blueprint).await?;
        let found = async {
            let pod = contender.scale(1, START_PATIENCE).await?.remove(0).name;
            let mut found = Contention { resource: resource.to_owned(), ..Contention::default() };
            if is_victim {
                found.sensitivity = Some(added_time(alone, load.capacity().await?));
            } else {
                sleep(READING).await;
                let alone = self.pace_of(&pod).await?;
                load.steady(READING).await?;
                let share = self.experiment.run.cpu.0 / self.experiment.node_cores;
                found.pressure =
                    Some(rounded(added_time(alone, self.pace_of(&pod).await?) / share).min(1.0));
            }
            Ok(found)
        };
        let found = tokio::select! {
            found = found => found,
            lost = contender.keep_alive() => Err(lost),
        };
        let _ = contender.remove().await;
        found
    }

    /// A microbenchmark on the node of the copy's pod.
    async fn contender(
        &self,
        resource: &str,
        blueprint: &Blueprint,
        beside: &Member,
    ) -> Result<Blueprint, CopyError> {
        let no_image = || {
            CopyError::Refused(
                "profiling.contention needs an operator that was given --image".to_owned(),
            )
        };
        let image = self.shared.options.image.as_ref().ok_or_else(no_image)?;
        let pod: Value = self.shared.host.cluster().get(&self.pod_path(&beside.name)).await?;
        let (request, limit) = (self.experiment.run.cpu, Cores(self.experiment.contender_cores));
        let container = json!({
            "name": "contender",
            "image": image,
            "args": ["contend", resource.replace(' ', "-"), "--for=5m", "--folder=/scratch"],
            "resources": {"requests": {"cpu": request, "memory": "384Mi"}, "limits": {"cpu": limit, "memory": "384Mi"}},
            "securityContext": {"allowPrivilegeEscalation": false, "readOnlyRootFilesystem": true, "capabilities": {"drop": ["ALL"]}},
            "volumeMounts": [{"name": "scratch", "mountPath": "/scratch"}],
        });
        let mut blueprint = blueprint.clone();
        blueprint.template["spec"] = json!({
            "nodeName": pod["spec"]["nodeName"],
            "tolerations": pod["spec"]["tolerations"],
            "imagePullSecrets": pod["spec"]["imagePullSecrets"],
            "restartPolicy": "OnFailure",
            "terminationGracePeriodSeconds": 1,
            "automountServiceAccountToken": false,
            "securityContext": {"runAsNonRoot": true, "runAsUser": 65532, "seccompProfile": {"type": "RuntimeDefault"}},
            "containers": [container],
            "volumes": [{"name": "scratch", "emptyDir": {"sizeLimit": "512Mi"}}],
        });
        Ok(blueprint)
    }

    /// What a microbenchmark has printed for its last few seconds.
    async fn pace_of(&self, pod: &str) -> Result<f64, CopyError> {
        let path = format!("{}/log?tailLines={}", self.pod_path(pod), READING.as_secs() - 2);
        let log = self.shared.host.cluster().get_text(&path).await?;
        let paces = log.lines().filter_map(|line| line.split_once(' ')?.0.parse::<f64>().ok());
        median(paces).ok_or_else(|| CopyError::Broken(format!("the microbenchmark said {log:?}")))
    }

    fn pod_path(&self, name: &str) -> String {
        Kind::POD.at(&Key::new(&self.seen.meta.namespace, name))
    }
}

/// As a share, and at most nine times over.
fn added_time(alone: f64, beside: f64) -> f64 {
    let added = alone / beside.max(alone / 10.0) - 1.0;
    if added > NOISE { rounded(added) } else { 0.0 }
}
