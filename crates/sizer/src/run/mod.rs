//! The loop as a part of the operator's process: watches and the webhook on every replica, and a
//! round of all targets every few seconds on the leader.

mod act;
mod admission;
mod laboratory;
mod observe;
mod round;
mod webhook;

use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use foresail_cluster::{Cluster, Error, Filter, Kind, Store};
use foresail_operator::Host;
use foresail_series::Time;
use tokio::time::sleep;
use tracing::info;

use crate::objects::Node;
use crate::resource::{TARGET, Target, WorkloadRef};

const NODE: Kind = Kind { api_version: "v1", plural: "nodes" };
/// The resource may be installed later.
const RESOURCE_RETRY: Duration = Duration::from_secs(30);
const BREATH: Duration = Duration::from_millis(500);

pub struct Options {
    /// The label whose values are the types of node.
    pub type_label: String,
    /// Of Foresail, for the microbenchmarks.
    pub image: Option<String>,
    pub webhook: Option<Webhook>,
}

pub struct Webhook {
    pub listen: SocketAddr,
    /// A folder with `tls.crt` and `tls.key`.
    pub certificates: PathBuf,
}

struct Shared {
    host: Host,
    options: Options,
    /// All in the watched namespaces, other operators' too.
    targets: Store<Target>,
    nodes: Store<Node>,
}

fn now() -> Time {
    jiff::Timestamp::now().into()
}

/// Returns only if the webhook cannot be served, with the cause.
pub async fn run(host: Host, options: Options) -> String {
    let targets =
        Store::indexed(|target: &Target| Some(&target.spec.as_ref().ok()?.target_ref.name));
    let shared = Arc::new(Shared { host, options, targets, nodes: Store::default() });
    let serving = async {
        match &shared.options.webhook {
            Some(webhook) => webhook::serve(&shared, webhook).await,
            None => std::future::pending().await,
        }
    };
    tokio::select! {
        cause = serving => cause,
        () = tend(&shared) => "the watch of PerformanceTargets has ended".to_owned(),
    }
}

async fn tend(shared: &Arc<Shared>) {
    let (cluster, namespace) = (shared.host.cluster(), shared.host.options().namespace.as_deref());
    let mut has_said = false;
    while let Err(cause) = may_list(cluster, TARGET, namespace).await {
        if !std::mem::replace(&mut has_said, true) {
            info!("PerformanceTargets are not tended until they can be read: {cause}");
        }
        sleep(RESOURCE_RETRY).await;
    }
    let leading = async {
        // Nothing more is read or kept in a cluster that has no targets.
        while !shared.targets.is_synced() {
            sleep(BREATH).await;
        }
        let has_nodes = loop {
            match may_list(cluster, NODE, None).await {
                Err(Error::Unavailable(_)) => sleep(BREATH).await,
                listed => {
                    break listed
                        .inspect_err(|_| {
                            info!("nodes may not be read, so nothing is placed or held")
                        })
                        .is_ok();
                }
            }
        };
        let nodes = async {
            while !has_nodes || shared.targets.all().is_empty() {
                sleep(BREATH).await;
            }
            shared
                .nodes
                .follow(
                    cluster,
                    Filter { kind: NODE, namespace: None, name: None },
                    Node::of,
                    |_, _| {},
                )
                .await;
        };
        tokio::join!(nodes, round::repeat(shared, has_nodes));
    };
    let filter = Filter { kind: TARGET, namespace, name: None };
    tokio::join!(shared.targets.follow(cluster, filter, Target::of, |_, _| {}), leading);
}

async fn may_list(cluster: &Cluster, kind: Kind, namespace: Option<&str>) -> Result<(), Error> {
    cluster.get::<serde_json::Value>(&format!("{}?limit=1", kind.all_in(namespace))).await.map(drop)
}

impl Shared {
    /// The target that acts on a workload: the oldest in Apply mode.
    fn acting_on(&self, namespace: &str, workload: &WorkloadRef) -> Option<Arc<Target>> {
        let all = self.targets.about(namespace, &workload.name).into_iter();
        let acting =
            all.filter(|target| target.applying().is_some_and(|spec| spec.target_ref == *workload));
        acting.min_by_key(|target| (target.meta.creation_timestamp, target.meta.name.clone()))
    }
}
