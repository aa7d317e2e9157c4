//! The operator as a process: watches, the Lease, and a task for each scaler while it leads.

mod batch;
mod chores;
mod demand;
mod host;
mod metrics;
mod pacer;
mod paperwork;
mod serve;
mod supervisor;
mod turns;
mod worker;
mod workloads;
mod world;

use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use foresail_cluster::{
    Cluster, Election, Error, Key, Kind, RENEW_DEADLINE, RETRY_PERIOD, Selector,
};
use tokio::net::TcpListener;
use tokio::signal::unix::{SignalKind, signal};
use tokio::task::JoinSet;
use tracing::{info, warn};

pub use self::demand::{Found, Prometheus, find_demand};
pub use self::host::Host;
use self::supervisor::Supervisor;
use self::world::World;

const SUPERVISION: Duration = Duration::from_millis(500);

pub struct Options {
    /// Operators with one Lease are a leader and its standbys. Its namespace is their home.
    pub lease: Key,
    /// This process, among them.
    pub identity: String,
    /// `None` is every namespace.
    pub namespace: Option<String>,
    pub selector: Selector,
    pub prometheus: Option<Prometheus>,
    pub max_added_pods: Option<u32>,
    /// How many scalers may have the full league at once.
    pub full_leagues: usize,
    pub training_threads: usize,
    pub rates: Rates,
    pub listen: SocketAddr,
    /// A folder for what `foresail replay` reads.
    pub record: Option<PathBuf>,
}

/// The most requests a second. Watches and the Lease are not counted.
#[derive(Clone, Copy, Debug)]
pub struct Rates {
    pub queries: u32,
    pub reads: u32,
    pub writes: u32,
}

#[derive(Debug, thiserror::Error)]
pub enum StartError {
    #[error("the {0} resource is not installed; run: kubectl apply -f charts/foresail/crds")]
    NoResource(&'static str),
    #[error("cannot listen on {0}: {1}")]
    Listen(SocketAddr, std::io::Error),
    #[error("cannot wait for signals: {0}")]
    Signals(std::io::Error),
    #[error("a task that the operator needs has ended")]
    Crashed,
    #[error("{0}")]
    Guest(String),
    #[error(transparent)]
    Cluster(#[from] Error),
}

/// Runs until SIGTERM or SIGINT. Whatever is in force then stays so.
///
/// `guest` is another control loop, which returns only if it cannot go on, with the cause.
pub async fn run(
    cluster: Cluster,
    options: Options,
    guest: impl AsyncFnOnce(Host) -> String,
) -> Result<(), StartError> {
    let mut terminate = signal(SignalKind::terminate()).map_err(StartError::Signals)?;
    let mut interrupt = signal(SignalKind::interrupt()).map_err(StartError::Signals)?;
    for (kind, name) in [(Kind::SCALER, "PredictiveScaler"), (Kind::PROFILE, "WorkloadProfile")] {
        let any = format!("{}?limit=1", kind.all_in(options.namespace.as_deref()));
        cluster.find(&any).await?.ok_or(StartError::NoResource(name))?;
    }
    let listener = TcpListener::bind(options.listen).await;
    let listener = listener.map_err(|cause| StartError::Listen(options.listen, cause))?;
    let world = Arc::new(World::new(cluster, options));
    info!("standing by as {}, with metrics at {}", world.options.identity, world.options.listen);

    let mut background = JoinSet::new();
    background.spawn(world.clone().watch());
    background.spawn(world.clone().pace());
    background.spawn(serve::serve(listener, world.clone()));
    background.spawn(chores::repeat(world.clone()));
    background.spawn(contend(world.clone()));
    let mut guest = Box::pin(guest(Host(world.clone())));
    let mut supervisor = Supervisor::default();
    loop {
        supervisor.reconcile(&world);
        tokio::select! {
            () = tokio::time::sleep(SUPERVISION) => {}
            _ = background.join_next() => return Err(StartError::Crashed),
            cause = &mut guest => return Err(StartError::Guest(cause)),
            _ = terminate.recv() => break,
            _ = interrupt.recv() => break,
        }
    }
    info!("stopping; floors and counts stay as they are");
    drop(guest);
    supervisor.stop(&world).await;
    background.shutdown().await;
    if let Err(cause) = new_election(&world).resign(&world.cluster).await {
        warn!("the Lease was not given up, and will expire: {cause}");
    }
    Ok(())
}

fn new_election(world: &World) -> Election {
    Election::new(world.options.lease.clone(), world.options.identity.clone())
}

async fn contend(world: Arc<World>) {
    let mut election = new_election(&world);
    while !world.is_synced() {
        tokio::time::sleep(SUPERVISION).await;
    }
    loop {
        let asked_at = Instant::now();
        match election.contend(&world.cluster).await {
            Ok(holds) => world.lead_until(holds.then(|| asked_at + RENEW_DEADLINE)),
            Err(Error::Conflict(_)) => {}
            Err(cause) => warn!("the Lease: {cause}"),
        }
        tokio::time::sleep(RETRY_PERIOD).await;
    }
}
