//! The writes. Each names the version, or the UID, of what was looked at.

use foresail_cluster::{API_VERSION, Error, Key, Kind, Meta};
use foresail_series::HOUR;
use serde_json::{Value, json};

use super::observe::{kind_of, profile_key};
use super::{NODE, Shared, now};
use crate::control::Seen;
use crate::objects::{CONTENDED, HELD, Pod, Resources};
use crate::resource::{Findings, Status, TARGET};

impl Shared {
    async fn patch(&self, path: &str, patch: Value) -> Result<(), Error> {
        self.host.write(self.host.cluster().patch(path, &patch)).await.map(drop)
    }

    pub(super) async fn write_status(&self, target: &Meta, status: &Status) -> Result<(), Error> {
        let path = TARGET.at(&target.key());
        self.host.write(self.host.cluster().replace_status(&path, &target.uid, json!(status))).await
    }

    /// The profile has no owner, so that it teaches other workloads after its target has gone.
    pub(super) async fn keep(&self, seen: &Seen, findings: &Findings) -> Result<(), Error> {
        let key = profile_key(&seen.meta, &seen.spec);
        match self.patch(&Kind::PROFILE.at(&key), json!({"findings": findings})).await {
            Err(Error::NotFound(_)) => {
                let profile = json!({"apiVersion": API_VERSION, "kind": "WorkloadProfile", "metadata": {"name": key.name}, "findings": findings});
                let path = Kind::PROFILE.all_in(Some(&key.namespace));
                self.host.write(self.host.cluster().create(&path, &profile)).await.map(drop)
            }
            patched => patched,
        }
    }

    pub(super) async fn resize(
        &self,
        namespace: &str,
        pod: &Pod,
        to: Resources,
    ) -> Result<(), Error> {
        let resources = format!("/spec/containers/{}/resources", pod.position);
        let patch = json!([
            {"op": "test", "path": "/metadata/uid", "value": pod.uid},
            {"op": "add", "path": resources, "value": to.written_into(&pod.written)},
        ]);
        let path = format!("{}/resize", Kind::POD.at(&Key::new(namespace, &pod.name)));
        self.host.write(self.host.cluster().json_patch(&path, &patch)).await
    }

    pub(super) async fn scale(&self, seen: &Seen, replicas: u32) -> Result<(), Error> {
        let target = &seen.spec.target_ref;
        let path = kind_of(target.kind).at(&Key::new(&seen.meta.namespace, &target.name));
        let patch = json!({"metadata": {"resourceVersion": seen.workload.version}, "spec": {"replicas": replicas}});
        self.patch(&format!("{path}/scale"), patch).await
    }

    /// A disruption budget may refuse it. The pod is never deleted instead.
    pub(super) async fn evict(&self, namespace: &str, pod: &Pod) -> Result<(), Error> {
        let eviction = json!({
            "apiVersion": "policy/v1",
            "kind": "Eviction",
            "metadata": {"name": pod.name, "namespace": namespace},
            "deleteOptions": {"preconditions": {"uid": pod.uid}},
        });
        let path = format!("{}/eviction", Kind::POD.at(&Key::new(namespace, &pod.name)));
        self.host.write(self.host.cluster().create(&path, &eviction)).await.map(drop)
    }

    pub(super) async fn set_held(&self, job: &Meta, held: bool) -> Result<(), Error> {
        let metadata = json!({"resourceVersion": job.resource_version, "labels": {HELD: held.then_some("true")}});
        self.patch(
            &Kind::JOB.at(&job.key()),
            json!({"metadata": metadata, "spec": {"suspend": held}}),
        )
        .await
    }

    pub(super) async fn set_shunned(&self, node: &str, shunned: bool) -> Result<(), Error> {
        let until = shunned.then(|| (now() + HOUR).unix().to_string());
        self.patch(
            &format!("{}/{node}", NODE.all_in(None)),
            json!({"metadata": {"labels": {CONTENDED: until}}}),
        )
        .await
    }
}
