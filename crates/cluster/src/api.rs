//! Requests to the API server. Each is bounded in time, and none is retried here.

use std::time::Duration;

use http::header::CONTENT_TYPE;
use http::{Method, Request};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::{API_VERSION, Key, Meta};

const TIMEOUT: Duration = Duration::from_secs(8);
const FIELD_MANAGER: &str = "foresail";
const PAGE: usize = 500;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    #[error("no cluster to talk to: {0}")]
    NoCluster(String),
    #[error("{0}")]
    NotFound(String),
    /// The object changed after it was read, or exists already.
    #[error("{0}")]
    Conflict(String),
    #[error("{0}")]
    Refused(String),
    #[error("the API server did not answer: {0}")]
    Unavailable(String),
}

/// A kind of object, as URLs name it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Kind {
    pub api_version: &'static str,
    pub plural: &'static str,
}

impl Kind {
    pub const SCALER: Self = Self::new(API_VERSION, "predictivescalers");
    pub const RECORD: Self = Self::new(API_VERSION, "scalerrecords");
    pub const PROFILE: Self = Self::new(API_VERSION, "workloadprofiles");
    pub const HPA: Self = Self::new("autoscaling/v2", "horizontalpodautoscalers");
    pub const LEASE: Self = Self::new("coordination.k8s.io/v1", "leases");
    pub const CONFIG_MAP: Self = Self::new("v1", "configmaps");
    pub const NAMESPACE: Self = Self::new("v1", "namespaces");
    pub const EVENT: Self = Self::new("v1", "events");
    pub const POD: Self = Self::new("v1", "pods");
    pub const POD_METRICS: Self = Self::new("metrics.k8s.io/v1beta1", "pods");
    pub const DEPLOYMENT: Self = Self::new("apps/v1", "deployments");
    pub const JOB: Self = Self::new("batch/v1", "jobs");
    pub(crate) const BUDGET: Self = Self::new("policy/v1", "poddisruptionbudgets");
    pub const SERVICE: Self = Self::new("v1", "services");
    pub(crate) const SECRET: Self = Self::new("v1", "secrets");
    pub(crate) const ACCOUNT: Self = Self::new("v1", "serviceaccounts");

    const fn new(api_version: &'static str, plural: &'static str) -> Self {
        Self { api_version, plural }
    }

    pub fn group(self) -> &'static str {
        self.api_version.split_once('/').map_or("", |(group, _)| group)
    }

    pub fn all_in(self, namespace: Option<&str>) -> String {
        let root = api_root(self.api_version);
        match namespace {
            Some(namespace) => format!("{root}/namespaces/{}/{}", escape(namespace), self.plural),
            None => format!("{root}/{}", self.plural),
        }
    }

    pub fn at(self, key: &Key) -> String {
        format!("{}/{}", self.all_in(Some(&key.namespace)), escape(&key.name))
    }
}

pub(crate) fn api_root(api_version: &str) -> String {
    format!("/{}/{api_version}", if api_version.contains('/') { "apis" } else { "api" })
}

/// Makes any text one segment of a path, or one value of a query.
pub(crate) fn escape(text: &str) -> String {
    let spell = |byte: u8| match byte {
        b'-' | b'.' | b'_' => char::from(byte).to_string(),
        _ if byte.is_ascii_alphanumeric() => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    };
    text.bytes().map(spell).collect()
}

#[derive(Clone)]
pub struct Cluster {
    pub(crate) client: kube::Client,
}

impl Cluster {
    /// By the kubeconfig, or by the pod's service account if there is none.
    pub async fn connect(context: Option<String>) -> Result<Self, Error> {
        // It fails only if a provider has been installed already.
        #[expect(deprecated, reason = "ring is the one provider here, as in kube")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let no_cluster = |cause: &dyn std::fmt::Display| Error::NoCluster(cause.to_string());
        let mut config = match context {
            None => kube::Config::infer().await.map_err(|cause| no_cluster(&cause))?,
            context => {
                let options = kube::config::KubeConfigOptions { context, ..Default::default() };
                kube::Config::from_kubeconfig(&options).await.map_err(|cause| no_cluster(&cause))?
            }
        };
        // A write that is sent late may no longer be the leader's.
        config.default_retry = false;
        Ok(Self { client: kube::Client::try_from(config).map_err(|cause| no_cluster(&cause))? })
    }

    /// The kubeconfig's namespace, or the pod's own.
    pub fn default_namespace(&self) -> &str {
        self.client.default_namespace()
    }

    pub async fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T, Error> {
        parse(&self.get_text(path).await?)
    }

    pub async fn get_text(&self, path: &str) -> Result<String, Error> {
        self.send(Method::GET, path, "application/json", None).await
    }

    /// `None` if the object, or its whole kind, does not exist.
    pub async fn find(&self, path: &str) -> Result<Option<Value>, Error> {
        match self.get(path).await {
            Err(Error::NotFound(_)) => Ok(None),
            found => found.map(Some),
        }
    }

    /// Every object of a kind that has these labels, a page at a time.
    pub async fn list(
        &self,
        kind: Kind,
        namespace: Option<&str>,
        labels: &str,
    ) -> Result<Vec<Value>, Error> {
        let path =
            format!("{}?limit={PAGE}&labelSelector={}", kind.all_in(namespace), escape(labels));
        let (mut items, mut next) = (Vec::new(), String::new());
        loop {
            let mut page: Value = self.get(&format!("{path}&continue={}", escape(&next))).await?;
            items.append(page["items"].as_array_mut().unwrap_or(&mut Vec::new()));
            next = page["metadata"]["continue"].as_str().unwrap_or_default().to_owned();
            if next.is_empty() {
                return Ok(items);
            }
        }
    }

    pub async fn create(&self, path: &str, object: &Value) -> Result<Value, Error> {
        self.write(Method::POST, path, "application/json", object).await
    }

    /// A merge patch. One that holds `metadata.resourceVersion` applies to that version alone.
    pub async fn patch(&self, path: &str, patch: &Value) -> Result<Value, Error> {
        self.write(Method::PATCH, path, "application/merge-patch+json", patch).await
    }

    /// Replaces the whole status, provided that the object is still the one with this UID.
    pub async fn replace_status(&self, path: &str, uid: &str, status: Value) -> Result<(), Error> {
        let patch = json!([
            {"op": "test", "path": "/metadata/uid", "value": uid},
            {"op": "add", "path": "/status", "value": status},
        ]);
        self.json_patch(&format!("{path}/status"), &patch).await
    }

    pub async fn json_patch(&self, path: &str, patch: &Value) -> Result<(), Error> {
        self.write(Method::PATCH, path, "application/json-patch+json", patch).await.map(drop)
    }

    /// A Job would otherwise leave its pods running.
    pub(crate) async fn delete_with_dependents(&self, path: &str) -> Result<(), Error> {
        let options = json!({"propagationPolicy": "Background"});
        self.send(Method::DELETE, path, "application/json", Some(&options)).await.map(drop)
    }

    pub async fn delete(&self, path: &str, object: &Meta) -> Result<(), Error> {
        let options = json!({"preconditions": {"uid": object.uid, "resourceVersion": object.resource_version}});
        self.send(Method::DELETE, path, "application/json", Some(&options)).await.map(drop)
    }

    async fn write(
        &self,
        method: Method,
        path: &str,
        content_type: &str,
        body: &Value,
    ) -> Result<Value, Error> {
        let path = format!("{path}?fieldManager={FIELD_MANAGER}");
        parse(&self.send(method, &path, content_type, Some(body)).await?)
    }

    async fn send(
        &self,
        method: Method,
        path: &str,
        content_type: &str,
        body: Option<&Value>,
    ) -> Result<String, Error> {
        let body = body.map(|body| body.to_string().into_bytes()).unwrap_or_default();
        let request =
            Request::builder().method(method).uri(path).header(CONTENT_TYPE, content_type);
        let request = request.body(body).map_err(|cause| Error::Refused(cause.to_string()))?;
        match tokio::time::timeout(TIMEOUT, self.client.request_text(request)).await {
            Ok(answer) => answer.map_err(Error::from),
            Err(_) => Err(Error::Unavailable(format!("timed out after {} s", TIMEOUT.as_secs()))),
        }
    }
}

fn parse<T: DeserializeOwned>(text: &str) -> Result<T, Error> {
    serde_json::from_str(text)
        .map_err(|cause| Error::Refused(format!("the API server's answer is unreadable: {cause}")))
}

impl From<kube::Error> for Error {
    fn from(error: kube::Error) -> Self {
        let kube::Error::Api(status) = error else {
            let causes =
                std::iter::successors(Some(&error as &dyn std::error::Error), |e| e.source());
            return Self::Unavailable(causes.last().map(ToString::to_string).unwrap_or_default());
        };
        let message = status.message.trim().to_owned();
        match status.code {
            404 => Self::NotFound(message),
            409 => Self::Conflict(message),
            429 | 500.. => Self::Unavailable(message),
            _ => Self::Refused(message),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_stays_one_segment_of_its_path() {
        let path = Kind::CONFIG_MAP.at(&Key::new("shop", "../b?c"));
        assert_eq!(path, "/api/v1/namespaces/shop/configmaps/..%2Fb%3Fc");
    }
}
