//! The calls between services, checked and by index.

use std::collections::BTreeMap;

use super::{BadScenario, MAX_CALLS, Node};

#[derive(Clone, Copy)]
pub(super) struct Edge {
    pub callee: usize,
    pub probability: f64,
    pub times: u32,
}

pub(super) struct Wiring {
    /// For each service, in the order of its calls.
    pub edges: Vec<Vec<Edge>>,
    /// Every caller of a service is in an earlier tier.
    pub tiers: Vec<Vec<usize>>,
    /// The most services that one request can visit.
    pub longest_journey: f64,
}

impl Wiring {
    pub fn of(nodes: &[Node]) -> Result<Self, BadScenario> {
        let edges = resolve(nodes)?;
        let tiers = tiers(&edges).map_err(|circle| {
            BadScenario::Cycle(circle.into_iter().map(|node| nodes[node].name.clone()).collect())
        })?;
        if let Some(&node) =
            tiers.iter().take(1).flatten().find(|&&node| nodes[node].load.is_empty())
        {
            return Err(BadScenario::Unreached(nodes[node].name.clone()));
        }
        let mut calls = vec![0.0; nodes.len()];
        for &node in tiers.iter().flatten().rev() {
            calls[node] = edges[node]
                .iter()
                .map(|edge| f64::from(edge.times) * (1.0 + calls[edge.callee]))
                .sum();
            if calls[node] > f64::from(MAX_CALLS) {
                return Err(BadScenario::TooManyCalls(nodes[node].name.clone()));
            }
        }
        Ok(Self { edges, tiers, longest_journey: 1.0 + calls.into_iter().fold(0.0, f64::max) })
    }

    /// Callers first.
    pub fn order(&self) -> impl DoubleEndedIterator<Item = usize> + '_ {
        self.tiers.iter().flatten().copied()
    }
}

fn resolve(nodes: &[Node]) -> Result<Vec<Vec<Edge>>, BadScenario> {
    let mut by_name = BTreeMap::new();
    for (index, node) in nodes.iter().enumerate() {
        if by_name.insert(&node.name, index).is_some() {
            return Err(BadScenario::SameName(node.name.clone()));
        }
    }
    let edges_of = |node: &Node| {
        let edges = node.calls.iter().map(|call| match by_name.get(&call.service) {
            Some(&callee) => Ok(Edge { callee, probability: call.probability, times: call.times }),
            None => Err(BadScenario::UnknownService {
                caller: node.name.clone(),
                callee: call.service.clone(),
            }),
        });
        edges.collect()
    };
    nodes.iter().map(edges_of).collect()
}

/// The tiers, or a circle of calls whose first service is also its last.
fn tiers(edges: &[Vec<Edge>]) -> Result<Vec<Vec<usize>>, Vec<usize>> {
    let mut callers = vec![0_usize; edges.len()];
    edges.iter().flatten().for_each(|edge| callers[edge.callee] += 1);
    let (mut tiers, mut left): (_, Vec<usize>) = (Vec::new(), (0..edges.len()).collect());
    while !left.is_empty() {
        let tier: Vec<usize> = left.extract_if(.., |node| callers[*node] == 0).collect();
        if tier.is_empty() {
            return Err(circle(edges, &left));
        }
        tier.iter().flat_map(|&node| &edges[node]).for_each(|edge| callers[edge.callee] -= 1);
        tiers.push(tier);
    }
    Ok(tiers)
}

/// Each service that is `left` has a caller among them, so going from caller to caller must repeat.
fn circle(edges: &[Vec<Edge>], left: &[usize]) -> Vec<usize> {
    let caller_of = |node: &usize| {
        left.iter().copied().find(|&caller| edges[caller].iter().any(|edge| edge.callee == *node))
    };
    let mut path = Vec::new();
    for node in std::iter::successors(left.first().copied(), caller_of) {
        let seen = path.iter().position(|&earlier| earlier == node);
        path.push(node);
        if let Some(first) = seen {
            path.drain(..first);
            break;
        }
    }
    path.reverse();
    path
}
