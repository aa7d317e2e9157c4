//! A pod of Foresail's own beside a copy, for work that must be done inside the cluster.

use std::time::Duration;

use serde_json::{Value, json};
use tokio::time::{Instant, sleep};

use super::{CopyError, POLL, WorkloadCopy, condition, stuck};
use crate::{Cluster, Error, Key, Kind, Meta};

const LONGEST_START: Duration = Duration::from_secs(180);

/// It is deleted with the copy.
pub struct Companion<'a> {
    cluster: &'a Cluster,
    pod: Key,
}

/// The image of the operator, if one is installed where the user may look.
pub async fn installed_image(cluster: &Cluster) -> Option<String> {
    let labels = "app.kubernetes.io/name=foresail";
    let found = cluster.list(Kind::DEPLOYMENT, None, labels).await.ok()?;
    let image = |own: &Value| {
        Some(own["spec"]["template"]["spec"]["containers"][0]["image"].as_str()?.to_owned())
    };
    let mut images: Vec<String> = found.iter().filter_map(image).collect();
    images.dedup();
    // Anybody can use that label, so where they disagree none is trusted.
    images.pop().filter(|_| images.is_empty())
}

impl WorkloadCopy {
    /// Runs `image` with `args` and then the path of a file that holds `input`, which travels as a
    /// Secret.
    pub async fn start_companion(
        &self,
        image: &str,
        args: &[&str],
        input: &str,
    ) -> Result<Companion<'_>, Error> {
        let Meta { namespace, name, uid, .. } = &self.job;
        let metadata = json!({
            "generateName": format!("{name}-load-"),
            "labels": self.job.labels,
            "annotations": {"linkerd.io/inject": "disabled"},
            "ownerReferences": [{"apiVersion": "batch/v1", "kind": "Job", "name": name, "uid": uid}],
        });
        let secret = json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": {"input": input}});
        let secret = self.cluster.create(&Kind::SECRET.all_in(Some(namespace)), &secret).await?;
        let container = json!({
            "name": "foresail",
            "image": image,
            "args": ([args, &["/foresail/input"]].concat()),
            "resources": {"requests": {"cpu": "100m", "memory": "64Mi"}, "limits": {"memory": "512Mi"}},
            "securityContext": {
                "allowPrivilegeEscalation": false,
                "readOnlyRootFilesystem": true,
                "capabilities": {"drop": ["ALL"]},
            },
            "volumeMounts": [{"name": "input", "mountPath": "/foresail", "readOnly": true}],
        });
        let spec = json!({
            "restartPolicy": "Never",
            "terminationGracePeriodSeconds": 1,
            "automountServiceAccountToken": false,
            "imagePullSecrets": self.pull_secrets,
            "securityContext": {"runAsNonRoot": true, "runAsUser": 65532, "seccompProfile": {"type": "RuntimeDefault"}},
            "containers": [container],
            "volumes": [{"name": "input", "secret": {"secretName": secret["metadata"]["name"]}}],
        });
        let pod = json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec});
        let pod = self.cluster.create(&Kind::POD.all_in(Some(namespace)), &pod).await?;
        Ok(Companion { cluster: &self.cluster, pod: Meta::of(&pod).key() })
    }
}

impl Companion<'_> {
    /// Gives `take` each line that it prints, until it has ended.
    pub async fn follow(&self, mut take: impl FnMut(&str)) -> Result<(), CopyError> {
        let (path, started, mut taken) = (Kind::POD.at(&self.pod), Instant::now(), 0);
        loop {
            let pod: Value = self.cluster.get(&path).await?;
            let phase = pod["status"]["phase"].as_str().unwrap_or("Pending");
            if phase == "Pending" {
                let unplaced = condition(&pod, "PodScheduled")["message"].as_str();
                let late = (started.elapsed() > LONGEST_START)
                    .then(|| unplaced.unwrap_or("it is still pending").to_owned());
                if let Some(cause) = stuck(&pod).or(late) {
                    return Err(CopyError::Broken(format!("{} did not start: {cause}", self.pod)));
                }
            } else {
                let log = self.cluster.get_text(&format!("{path}/log")).await?;
                for line in
                    log.split_inclusive('\n').filter(|line| line.ends_with('\n')).skip(taken)
                {
                    take(line.trim_end());
                    taken += 1;
                }
                if phase != "Running" {
                    return Ok(());
                }
            }
            sleep(POLL).await;
        }
    }
}
