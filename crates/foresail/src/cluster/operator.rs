//! `foresail operator`

use std::net::SocketAddr;
use std::path::PathBuf;

use clap::Args;
use foresail_cluster::{Cluster, Key, Selector};
use foresail_operator::{Options, Rates};
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use super::targets::TargetArgs;
use super::{ServerArgs, name};
use crate::failure::Failure;

/// They wait for the network and run light engines. Starts, costly models and training have their own.
const NETWORK_THREADS: usize = 2;

#[derive(Args, Debug)]
pub struct OperatorArgs {
    /// Work in this namespace alone, and keep the Lease there [default: all namespaces]
    #[arg(short, long, value_name = "NAME", value_parser = name)]
    namespace: Option<String>,

    /// Take only the scalers with these labels, such as tier=web or '!tier'
    #[arg(short = 'l', long, value_name = "LABELS")]
    selector: Option<Selector>,

    /// The Lease's name. Operators that share it are a leader and its standbys
    #[arg(long, value_name = "NAME", default_value = "foresail", value_parser = name)]
    lease: String,

    /// The most pods to add, over all scalers, to what their HPAs alone would run
    #[arg(long, value_name = "N")]
    max_added_pods: Option<u32>,

    /// How many scalers may have the costly models, at about 13 MiB each; the rest have light ones
    #[arg(long, value_name = "N", default_value_t = 2)]
    full_leagues: u16,

    /// The most queries to Prometheus a second; a scaler makes one or two in each 15 s
    #[arg(long, value_name = "N", default_value_t = 750, value_parser = rate())]
    max_queries: u32,

    /// The most reads of the API server a second
    #[arg(long, value_name = "N", default_value_t = 200, value_parser = rate())]
    max_reads: u32,

    /// The most writes to the API server a second; floors and counts go first
    #[arg(long, value_name = "N", default_value_t = 50, value_parser = rate())]
    max_writes: u32,

    /// Threads that all scalers share for training costly models
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u8).range(1..))]
    training_threads: u8,

    /// Where to serve /metrics, /healthz and /readyz
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:8080")]
    listen: SocketAddr,

    /// Append each engine's inputs and decisions to a file in this folder, for `foresail replay`
    #[arg(long, value_name = "FOLDER")]
    record: Option<PathBuf>,

    /// The kubeconfig's context [default: its current one]
    #[arg(long, value_name = "NAME")]
    context: Option<String>,

    #[command(flatten)]
    server: ServerArgs,

    #[command(flatten)]
    targets: TargetArgs,
}

fn rate() -> clap::builder::RangedI64ValueParser<u32> {
    clap::value_parser!(u32).range(1..=100_000)
}

pub fn run(args: &OperatorArgs) -> Result<(), Failure> {
    let prometheus = args.server.prometheus()?;
    if let Some(folder) = args.record.as_ref().filter(|folder| !folder.is_dir()) {
        return Err(Failure::BadInput(format!("--record: {} is not a folder", folder.display())));
    }
    // The libraries would only repeat each error, without saying what it was about.
    let ours = Targets::new().with_target("foresail", Level::INFO);
    tracing_subscriber::fmt()
        .with_target(false)
        .with_writer(std::io::stderr)
        .finish()
        .with(ours)
        .init();
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(NETWORK_THREADS)
        .enable_all()
        .build();
    let runtime = runtime.map_err(Failure::failed)?;
    let outcome = runtime.block_on(async {
        let cluster = Cluster::connect(args.context.clone()).await?;
        let home = args.namespace.as_deref().unwrap_or(cluster.default_namespace());
        let options = Options {
            lease: Key::new(home, &args.lease),
            identity: identity(),
            namespace: args.namespace.clone(),
            selector: args.selector.clone().unwrap_or_default(),
            prometheus,
            max_added_pods: args.max_added_pods,
            full_leagues: args.full_leagues.into(),
            rates: Rates {
                queries: args.max_queries,
                reads: args.max_reads,
                writes: args.max_writes,
            },
            training_threads: args.training_threads.into(),
            listen: args.listen,
            record: args.record.clone(),
        };
        foresail_operator::run(cluster, options, async |host| args.targets.run(host).await)
            .await
            .map_err(Failure::failed)
    });
    // A model that is in training is not waited for.
    runtime.shutdown_background();
    outcome
}

/// The pod's name, and something that tells this process from an earlier one in it.
fn identity() -> String {
    let host = std::env::var("HOSTNAME").unwrap_or_else(|_| "foresail".to_owned());
    format!("{host}_{:x}", jiff::Timestamp::now().as_microsecond())
}
