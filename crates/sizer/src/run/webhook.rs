//! The mutating webhook. It allows every pod, and answers from memory on leader and standby alike.

use std::convert::Infallible;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use http_body_util::{BodyExt, Full, Limited};
use hyper::body::{Bytes, Incoming};
use hyper::header::{CONTENT_TYPE, HeaderValue};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Request, Response};
use hyper_util::rt::TokioIo;
use rustls::ServerConfig;
use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use serde_json::{Value, json};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Semaphore;
use tokio::time::{Instant, sleep, timeout};
use tokio_rustls::TlsAcceptor;

use super::{Shared, Webhook};
use crate::control::mutation;
use crate::objects::owner_of;

/// The API server takes no larger object.
const LARGEST_REVIEW: usize = 4 << 20;
const MOST_CONNECTIONS: usize = 64;
const LONGEST_CONNECTION: Duration = Duration::from_secs(5);
/// The certificate is read again so often, since it may have been renewed.
const CERTIFICATE_AGE: Duration = Duration::from_secs(60);

/// Returns only if it cannot start.
pub(super) async fn serve(
    shared: &Arc<Shared>,
    Webhook { listen, certificates }: &Webhook,
) -> String {
    let (mut acceptor, mut read) = match tls(certificates) {
        Ok(acceptor) => (acceptor, Instant::now()),
        Err(cause) => {
            return format!(
                "the webhook needs tls.crt and tls.key in {}: {cause}",
                certificates.display()
            );
        }
    };
    let listener = match TcpListener::bind(listen).await {
        Ok(listener) => listener,
        Err(cause) => return format!("cannot listen on {listen}: {cause}"),
    };
    let places = Arc::new(Semaphore::new(MOST_CONNECTIONS));
    loop {
        let (Ok(place), Ok((stream, _))) =
            (places.clone().acquire_owned().await, listener.accept().await)
        else {
            sleep(Duration::from_secs(1)).await;
            continue;
        };
        if read.elapsed() > CERTIFICATE_AGE {
            (acceptor, read) = (tls(certificates).unwrap_or(acceptor), Instant::now());
        }
        let talk = timeout(LONGEST_CONNECTION, converse(shared.clone(), acceptor.clone(), stream));
        tokio::spawn(async move { (talk.await, drop(place)) });
    }
}

fn tls(folder: &Path) -> Result<TlsAcceptor, Box<dyn std::error::Error + Send + Sync>> {
    let chain = CertificateDer::pem_file_iter(folder.join("tls.crt"))?.collect::<Result<_, _>>()?;
    let key = PrivateKeyDer::from_pem_file(folder.join("tls.key"))?;
    let provider = CryptoProvider::get_default().ok_or("TLS has not been set up")?.clone();
    let config =
        ServerConfig::builder_with_provider(provider).with_safe_default_protocol_versions()?;
    Ok(Arc::new(config.with_no_client_auth().with_single_cert(chain, key)?).into())
}

async fn converse(shared: Arc<Shared>, acceptor: TlsAcceptor, stream: TcpStream) {
    let Ok(stream) = acceptor.accept(stream).await else { return };
    let answer = service_fn(move |request| answer(shared.clone(), request));
    let _ = http1::Builder::new()
        .keep_alive(false)
        .serve_connection(TokioIo::new(stream), answer)
        .await;
}

async fn answer(
    shared: Arc<Shared>,
    request: Request<Incoming>,
) -> Result<Response<Full<Bytes>>, Infallible> {
    let body = Limited::new(request.into_body(), LARGEST_REVIEW)
        .collect()
        .await
        .map(|body| body.to_bytes());
    let asked: Value = serde_json::from_slice(&body.unwrap_or_default()).unwrap_or_default();
    let mut verdict = json!({"uid": asked["request"]["uid"], "allowed": true});
    if let Some(patch) = patch(&shared, &asked["request"]) {
        verdict["patchType"] = "JSONPatch".into();
        verdict["patch"] = BASE64_STANDARD.encode(json!(patch).to_string()).into();
    }
    let review = json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": verdict});
    let mut response = Response::new(Full::from(review.to_string()));
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    Ok(response)
}

fn patch(shared: &Shared, request: &Value) -> Option<Vec<Value>> {
    let (namespace, pod) = (request["namespace"].as_str()?, &request["object"]);
    let target =
        owner_of(&pod["metadata"]).iter().find_map(|owner| shared.acting_on(namespace, owner))?;
    let is_own = shared.host.options().selector.matches(&target.meta.labels);
    let new = target.status.as_ref()?.new_pods.as_ref().filter(|_| is_own)?;
    Some(mutation(pod, new, &shared.options.type_label)).filter(|patch| !patch.is_empty())
}
