//! What is where, and what each workload has been promised.

use std::collections::BTreeMap;

use super::{
    BadRequest, Interference, Profile, RESOURCES, ROUNDING, Size, Workload, amounts, positive,
};

/// The share of a node that others are expected to take after a pod has been placed there.
const LATECOMERS: f64 = 0.3;

/// The caller's name for a workload. Among equals, the highest is evicted first.
pub type Id = usize;
pub(super) type Pressure = [f64; RESOURCES.len()];

#[derive(Clone, Debug, PartialEq)]
pub struct NodeType {
    pub name: String,
    pub size: Size,
    /// An hour. A pod costs the mean of its shares of the cores and the memory.
    pub price: f64,
    /// Multiplies interference; 1 on the type on which it is probed.
    pub contention: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Node {
    pub node_type: usize,
    /// What is taken by pods that are not in the ledger. All of it, to close a node to new pods.
    pub outside: Size,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pod {
    pub node: usize,
    pub size: Size,
    /// Its part of the workload's rate, with no neighbours.
    pub rate: f64,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Plan {
    pub shape: usize,
    pub pods: Vec<Pod>,
    /// As predicted when the plan was made, beside the neighbours that would not yield.
    pub rate: f64,
    /// An hour.
    pub cost: f64,
}

#[derive(Clone, Debug)]
pub(super) struct Tenant {
    pub plan: Plan,
    pub rank: Option<i32>,
    pub interference: Interference,
    /// The rate that no newcomer of equal or lower rank may take it below.
    pub promise: f64,
    /// The same with the least of its headroom, which holds against best effort.
    pub comfort: f64,
}

#[derive(Clone, Debug)]
pub struct Cluster {
    pub(super) types: Vec<NodeType>,
    pub(super) nodes: Vec<Node>,
    pub(super) tenants: BTreeMap<Id, Tenant>,
}

impl Cluster {
    pub fn new(types: Vec<NodeType>, nodes: Vec<Node>) -> Result<Self, BadRequest> {
        positive("a node's size", types.iter().flat_map(|it| [it.size.cores, it.size.memory_gib]))?;
        positive("a node's price", types.iter().map(|it| it.price))?;
        amounts("a node's contention", types.iter().map(|it| it.contention))?;
        amounts(
            "outside use",
            nodes.iter().flat_map(|it| [it.outside.cores, it.outside.memory_gib]),
        )?;
        match nodes.iter().position(|node| node.node_type >= types.len()) {
            Some(node) => Err(BadRequest::NoSuchType(node)),
            None => Ok(Self { types, nodes, tenants: BTreeMap::new() }),
        }
    }

    pub fn plan(&self, id: Id) -> Option<&Plan> {
        self.tenants.get(&id).map(|tenant| &tenant.plan)
    }

    /// The share of its rate that a workload would lose if its nodes took in more of the usual
    /// neighbours. Add it to the headroom: one that can bear no more closes its nodes to everyone.
    pub fn allowance(&self, own: &Interference) -> f64 {
        let (mut added, mut shares) = (0.0, 0.0);
        for tenant in self.tenants.values() {
            let clash = felt(own, &tenant.interference.pressure);
            for pod in &tenant.plan.pods {
                let node_type = self.type_of(pod.node);
                let share = pod.size.cores / node_type.size.cores;
                (added, shares) = (added + node_type.contention * clash * share, shares + share);
            }
        }
        if shares > 0.0 { LATECOMERS * added / shares } else { 0.0 }
    }

    /// A node's place among the types.
    pub(crate) fn node_type(&self, node: usize) -> usize {
        self.nodes[node].node_type
    }

    /// For a workload that has finished or is cancelled.
    pub fn remove(&mut self, id: Id) -> Option<Plan> {
        self.tenants.remove(&id).map(|tenant| tenant.plan)
    }

    /// How many times slower than alone each pod of each workload is predicted to be.
    pub fn slowdowns(&self) -> BTreeMap<Id, Vec<f64>> {
        let pressures = self.pressures(self.tenants.values());
        let of = |tenant: &Tenant| {
            tenant.plan.pods.iter().map(|pod| self.slowdown(tenant, pod, &pressures)).collect()
        };
        self.tenants.iter().map(|(&id, tenant)| (id, of(tenant))).collect()
    }

    pub(super) fn type_of(&self, node: usize) -> &NodeType {
        &self.types[self.nodes[node].node_type]
    }

    /// These nodes with a pod of the shape each, if it has a size on them all.
    pub(super) fn pods(
        &self,
        profile: &Profile,
        shape: usize,
        nodes: impl IntoIterator<Item = usize>,
    ) -> Option<Vec<Pod>> {
        nodes
            .into_iter()
            .map(|node| profile.pod(shape, node, self.nodes.get(node)?.node_type))
            .collect()
    }

    /// An hour.
    pub(super) fn cost(&self, pods: &[Pod]) -> f64 {
        let types = pods.iter().map(|pod| (pod, self.type_of(pod.node)));
        types.map(|(pod, node_type)| node_type.price * pod.size.share_of(node_type.size)).sum()
    }

    pub(super) fn used(&self) -> Vec<Size> {
        let mut used: Vec<Size> = self.nodes.iter().map(|node| node.outside).collect();
        let pods = self.tenants.values().flat_map(|tenant| &tenant.plan.pods);
        pods.for_each(|pod| used[pod.node] = used[pod.node].plus(pod.size));
        used
    }

    pub(super) fn pressures<'a>(&self, tenants: impl Iterator<Item = &'a Tenant>) -> Vec<Pressure> {
        let mut pressures = vec![Pressure::default(); self.nodes.len()];
        for tenant in tenants {
            for pod in &tenant.plan.pods {
                let share = pod.size.cores / self.type_of(pod.node).size.cores;
                let sums = pressures[pod.node].iter_mut().zip(tenant.interference.pressure);
                sums.for_each(|(sum, own)| *sum += share * own);
            }
        }
        pressures
    }

    /// `pressures` includes the pod's own, which does not count.
    pub(super) fn slowdown(&self, tenant: &Tenant, pod: &Pod, pressures: &[Pressure]) -> f64 {
        let (node_type, own) = (self.type_of(pod.node), &tenant.interference);
        let itself = felt(own, &own.pressure) * pod.size.cores / node_type.size.cores;
        1.0 + node_type.contention * (felt(own, &pressures[pod.node]) - itself).max(0.0)
    }

    pub(super) fn rate(&self, tenant: &Tenant, pressures: &[Pressure]) -> f64 {
        tenant.plan.pods.iter().map(|pod| pod.rate / self.slowdown(tenant, pod, pressures)).sum()
    }

    /// Enters a plan that was made as if those ranked below `floor` were gone, and evicts as many of
    /// them as it takes.
    pub(super) fn enter(
        &mut self,
        id: Id,
        workload: &Workload,
        plan: Plan,
        floor: Option<i32>,
    ) -> Vec<Id> {
        let mut touched = vec![false; self.nodes.len()];
        plan.pods.iter().for_each(|pod| touched[pod.node] = true);
        self.tenants.insert(id, Tenant::new(workload, plan));
        let mut evicted = Vec::new();
        loop {
            let victims = self.victims(&touched, floor);
            if victims.is_empty() {
                return evicted;
            }
            evicted.extend(victims.into_iter().filter(|id| self.tenants.remove(id).is_some()));
        }
    }

    /// One for each touched node that is overfull or, if none is, for each workload there that is short.
    fn victims(&self, touched: &[bool], floor: Option<i32>) -> Vec<Id> {
        let used = self.used();
        let mut lowest: Vec<Option<(Option<i32>, Id)>> = vec![None; self.nodes.len()];
        for (&id, tenant) in &self.tenants {
            for pod in &tenant.plan.pods {
                if tenant.rank < floor
                    && lowest[pod.node].is_none_or(|(rank, _)| tenant.rank <= rank)
                {
                    lowest[pod.node] = Some((tenant.rank, id));
                }
            }
        }
        let overfull = |&node: &usize| touched[node] && !used[node].fits(self.type_of(node).size);
        let crowding: Vec<Id> =
            (0..used.len()).filter(overfull).filter_map(|node| Some(lowest[node]?.1)).collect();
        if !crowding.is_empty() || lowest.iter().all(Option::is_none) {
            return crowding;
        }
        let pressures = self.pressures(self.tenants.values());
        let nearby = |tenant: &&Tenant| tenant.plan.pods.iter().any(|pod| touched[pod.node]);
        let protected = self.tenants.values().filter(|tenant| tenant.rank >= floor).filter(nearby);
        let victims = protected.filter_map(|tenant| {
            let (rank, victim) =
                tenant.plan.pods.iter().filter_map(|pod| lowest[pod.node]).min()?;
            let due = if rank.is_none() { tenant.comfort } else { tenant.promise };
            (self.rate(tenant, &pressures) < due * (1.0 - ROUNDING)).then_some(victim)
        });
        victims.collect()
    }
}

impl Tenant {
    pub fn new(workload: &Workload, plan: Plan) -> Self {
        Self {
            rank: workload.rank(),
            interference: workload.profile.interference,
            promise: workload.target.rate().min(plan.rate),
            comfort: workload.least_rate().min(plan.rate),
            plan,
        }
    }
}

pub(super) fn felt(by: &Interference, pressure: &Pressure) -> f64 {
    by.sensitivity.iter().zip(pressure).map(|(sensitivity, pressure)| sensitivity * pressure).sum()
}
