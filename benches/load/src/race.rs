//! Runs every repeat under both scalers at once, so that they share whatever the machine does.

use std::ops::ControlFlow;
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use foresail_bench_sections::Result;
use foresail_cluster::Cluster;
use foresail_probe::{Outcome, Request, Sender, send};
use futures::future::join_all;
use serde_json::Value;

use crate::load::Load;
use crate::monitoring::{Process, Prometheus};
use crate::workloads::{Arm, Namespace};
use crate::{Args, LONGEST_WAIT};

/// Seconds between two counts of the pods.
pub const CENSUS: i64 = 3;

pub struct Run {
    pub arm: Arm,
    pub outcomes: Vec<Outcome>,
    pub pods: Vec<Pods>,
    /// The median, as the operator measured it.
    pub startup: i64,
}

#[derive(Clone, Copy)]
pub struct Pods {
    pub asked: u32,
    pub ready: u32,
}

pub async fn run(args: &Args, load: &Load) -> Result<Vec<Run>> {
    let cluster = Cluster::connect(None).await?;
    let namespace = Namespace::create(load)?;
    let arrivals: Arc<[_]> = (0..args.repeats).map(|seed| load.arrivals(seed)).collect();
    let pairs =
        (0..arrivals.len()).map(|repeat| [false, true].map(|foresail| Arm { repeat, foresail }));
    let arms: Vec<Arm> = pairs.flatten().collect();
    let sender = |arm: &Arm| {
        let timeout = Duration::from_secs(2 * LONGEST_WAIT.unsigned_abs());
        let request = Request::get(namespace.deploy(args, load, *arm)?, timeout);
        Ok(Sender::new(&Request { new_connections: true, ..request })?)
    };
    let senders: Vec<Sender> = arms.iter().map(sender).collect::<Result<_>>()?;
    namespace.kubectl("rollout status deployment --timeout 10m", "")?;

    namespace.autoscale(args, &arms)?;
    let prometheus = Prometheus::start(&load.past)?;
    let mut operator = Command::new(&args.foresail);
    operator.args(["operator", "-n", &namespace.0, "--listen", "127.0.0.1:0", "--prometheus"]);
    let _operator = Process(operator.arg(format!("http://{}", prometheus.address)).spawn()?);

    eprintln!("sending for {} minutes", load.seconds() / 60);
    prometheus.count(arrivals.clone())?;
    let drive = async |arm: &Arm, sender: &Sender| {
        let mut outcomes = Vec::new();
        let keep = |outcome| {
            outcomes.push(outcome);
            ControlFlow::Continue(())
        };
        send(sender, arrivals[arm.repeat].iter().copied(), keep).await;
        outcomes
    };
    let driven = join_all(arms.iter().zip(&senders).map(|(arm, sender)| drive(arm, sender)));
    let (outcomes, pods) = tokio::join!(driven, count_pods(&cluster, &namespace, &arms, load));

    let median = "get predictivescaler foresail-1 -o jsonpath={.status.startup.medianSeconds}";
    let startup = namespace.kubectl(median, "")?.parse()?;
    let runs = arms.into_iter().zip(outcomes).zip(pods?);
    Ok(runs.map(|((arm, outcomes), pods)| Run { arm, outcomes, pods, startup }).collect())
}

async fn count_pods(
    cluster: &Cluster,
    namespace: &Namespace,
    arms: &[Arm],
    load: &Load,
) -> Result<Vec<Vec<Pods>>> {
    let path = format!("/apis/apps/v1/namespaces/{}/deployments", namespace.0);
    let mut clock = tokio::time::interval(Duration::from_secs(CENSUS.unsigned_abs()));
    let (mut counts, mut list) = (vec![Vec::new(); arms.len()], Value::Null);
    for _ in 0..load.seconds() / CENSUS {
        clock.tick().await;
        match cluster.get(&path).await {
            Ok(fresh) => list = fresh,
            Err(cause) => eprintln!("warning: the last count of pods stands: {cause}"),
        }
        for (arm, counts) in arms.iter().zip(&mut counts) {
            let mut deployments = list["items"].as_array().into_iter().flatten();
            let found = deployments.find(|deployment| deployment["metadata"]["name"] == arm.name());
            let deployment = found.ok_or("a Deployment is gone")?;
            let count = |value: &Value| value.as_u64().unwrap_or(0) as u32;
            let ready = count(&deployment["status"]["readyReplicas"]);
            counts.push(Pods { asked: count(&deployment["spec"]["replicas"]), ready });
        }
    }
    Ok(counts)
}
