//! Which Jobs start now, by the room that the real nodes have. Each that is admitted is counted
//! before the next is looked at, since neither its pods nor any metric show it yet.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use foresail_cluster::Key;
use foresail_place::allocate::{
    BadRequest, Cluster, Interference, Node as Site, NodeType, Profile, Running, Shape, Shortfall,
    Size, Target, Workload,
};
use foresail_series::Time;
use serde_json::Value;

use crate::objects::Node;

/// A workload that runs may be slowed by this much for a newcomer.
const BEARABLE: f64 = 1.1;

/// A target's workload, running or waiting.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Claim {
    pub key: Key,
    pub size: Size,
    pub pods: u32,
    /// One for each pod that has a node.
    pub nodes: Vec<String>,
    pub interference: Interference,
    /// `None` is best effort.
    pub priority: Option<i32>,
    /// When its Job was made, if that has yet to start.
    pub waiting_since: Option<Time>,
    /// Of its pods, for where they may run.
    pub spec: Value,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Admission {
    /// On these nodes, if the scheduler agrees, and once these best-effort workloads have left them.
    Start {
        nodes: Vec<String>,
        yielding: Vec<Key>,
    },
    Hold(Shortfall),
}

/// `taken` is what all pods on each node request. There is an answer for each claim that waits.
pub fn admit(
    nodes: &[Arc<Node>],
    taken: &BTreeMap<String, Size>,
    claims: &[Claim],
) -> Result<Vec<(Key, Admission)>, BadRequest> {
    let mut claims: Vec<Claim> = claims.to_vec();
    claims.sort_by_key(|claim| (Reverse(claim.priority), claim.waiting_since));
    let (mut taken, mut answers) = (taken.clone(), Vec::new());
    for id in 0..claims.len() {
        if claims[id].waiting_since.is_none() {
            continue;
        }
        let answer = submit(nodes, &taken, &claims, id)?;
        if let Admission::Start { nodes, yielding } = &answer {
            for (at, claim) in claims
                .iter_mut()
                .enumerate()
                .filter(|(at, it)| *at == id || yielding.contains(&it.key))
            {
                let (nodes, sign) = if at == id {
                    (nodes.clone(), 1.0)
                } else {
                    (std::mem::take(&mut claim.nodes), -1.0)
                };
                for node in &nodes {
                    let sum = taken.entry(node.clone()).or_default();
                    *sum = sum.plus(claim.size.times(sign));
                }
            }
            claims[id].nodes.clone_from(nodes);
        }
        answers.push((claims[id].key.clone(), answer));
    }
    Ok(answers)
}

fn submit(
    nodes: &[Arc<Node>],
    taken: &BTreeMap<String, Size>,
    claims: &[Claim],
    id: usize,
) -> Result<Admission, BadRequest> {
    let open = nodes.iter().filter(|node| {
        node.size.cores > 0.0 && node.size.memory_gib > 0.0 && node.admits(&claims[id].spec)
    });
    let open: Vec<&Arc<Node>> = open.collect();
    let mut types: Vec<NodeType> = Vec::new();
    let mut sites = Vec::new();
    for node in &open {
        let node_type = types.iter().position(|it| it.size == node.size).unwrap_or_else(|| {
            types.push(NodeType {
                name: String::new(),
                size: node.size,
                price: node.size.cores,
                contention: 1.0,
            });
            types.len() - 1
        });
        let own = |claim: &Claim| {
            claim.size.times(-(claim.nodes.iter().filter(|it| **it == node.name).count() as f64))
        };
        let rest = claims
            .iter()
            .map(own)
            .fold(taken.get(&node.name).copied().unwrap_or_default(), Size::plus);
        sites.push(Site {
            node_type,
            outside: Size { cores: rest.cores.max(0.0), memory_gib: rest.memory_gib.max(0.0) },
        });
    }
    let mut cluster = Cluster::new(types.clone(), sites)?;
    let places = |claim: &Claim| -> Vec<usize> {
        claim
            .nodes
            .iter()
            .filter_map(|name| open.iter().position(|node| node.name == *name))
            .collect()
    };
    let tenant = |(at, claim): (usize, &Claim)| {
        let places = places(claim);
        (!places.is_empty()).then(|| (at, workload(claim, places.len(), types.len()), places))
    };
    let tenants: Vec<_> = claims.iter().enumerate().filter_map(tenant).collect();
    let running =
        tenants.iter().map(|(id, workload, nodes)| Running { id: *id, workload, shape: 0, nodes });
    cluster.adopt(&running.collect::<Vec<_>>())?;
    let answer =
        cluster.submit(id, &workload(&claims[id], claims[id].pods.max(1) as usize, types.len()))?;
    Ok(match answer.shortfall.filter(|_| !answer.admitted) {
        Some(shortfall @ (Shortfall::NoRoom | Shortfall::Interference)) => {
            Admission::Hold(shortfall)
        }
        // Waiting would not help, but a cluster autoscaler may.
        _ => Admission::Start {
            nodes: answer
                .plan
                .iter()
                .flat_map(|plan| &plan.pods)
                .map(|pod| open[pod.node].name.clone())
                .collect(),
            yielding: answer.evicted.iter().map(|&at| claims[at].key.clone()).collect(),
        },
    })
}

/// All but best effort have one rank here, so that nothing else is ever evicted.
fn workload(claim: &Claim, count: usize, types: usize) -> Workload {
    let size =
        Size { cores: claim.size.cores.max(1e-3), memory_gib: claim.size.memory_gib.max(1e-6) };
    let shape = Shape { count, sizes: vec![Some(size); types], parameters: Vec::new() };
    let profile = Profile {
        shapes: [shape].into(),
        rates: vec![vec![BEARABLE; types]],
        interference: claim.interference,
    };
    Workload::new(
        profile,
        claim.priority.map_or(Target::BestEffort, |_| Target::Service { rps: 1.0 }),
    )
}
