//! Drafts plans: for each shape, the best nodes one after another until all its pods have a place.

use super::ledger::felt;
use super::view::{Company, View};
use super::{Cluster, Id, Plan, Pod, ROUNDING, Size, Target, Workload};

/// A full node ranks as one that slows the pod by this much, so that equal pods spread.
const CROWDING: f64 = 0.01;

/// Which of the node types' best nodes to take next.
#[derive(Clone, Copy)]
enum Order {
    Fastest,
    MostForTheMoney,
    /// This type while it has room, and then the most for the money.
    Prefer(usize),
}

/// A node that has room for a pod, and the interference in both directions that comes with it.
#[derive(Clone, Copy)]
struct Opening {
    node: usize,
    friction: f64,
}

pub(super) struct Search<'a> {
    cluster: &'a Cluster,
    workload: &'a Workload,
    view: View,
    /// For each node type and pod size, the openings from best to worst.
    rankings: Vec<Vec<(Size, Vec<Opening>)>>,
    /// What the draft in hand takes from each tenant, and which those are.
    losses: Vec<f64>,
    losers: Vec<usize>,
}

impl<'a> Search<'a> {
    pub fn new(cluster: &'a Cluster, id: Id, workload: &'a Workload, company: Company) -> Self {
        let view = View::new(cluster, id, workload, company);
        let losses = vec![0.0; view.slack.len()];
        let mut search =
            Self { cluster, workload, view, rankings: Vec::new(), losses, losers: Vec::new() };
        let mut rankings: Vec<Vec<(Size, Vec<Opening>)>> = vec![Vec::new(); cluster.types.len()];
        for shape in workload.profile.shapes.iter() {
            for (node_type, (ranked, size)) in rankings.iter_mut().zip(&shape.sizes).enumerate() {
                if let Some(size) = size.filter(|&size| ranked.iter().all(|it| it.0 != size)) {
                    ranked.push((size, search.rank(node_type, size)));
                }
            }
        }
        search.rankings = rankings;
        search
    }

    /// A few plans for each shape.
    pub fn drafts(&mut self) -> Vec<Plan> {
        self.drafts_keeping(&[], |_| true)
    }

    /// The same, of the shapes that are `wanted`, with the first pods on the nodes `kept`.
    pub fn drafts_keeping(&mut self, kept: &[usize], wanted: impl Fn(usize) -> bool) -> Vec<Plan> {
        let (workload, mut plans) = (self.workload, Vec::new());
        let mut orders = vec![Order::MostForTheMoney];
        if workload.target != Target::BestEffort {
            orders.push(Order::Fastest);
            orders.extend((0..self.cluster.types.len()).map(Order::Prefer));
        }
        let single = matches!(workload.target, Target::Throughput { .. });
        for (at, shape) in workload.profile.shapes.iter().enumerate() {
            if wanted(at) && (shape.count == 1 || !single) {
                let orders = if shape.count <= kept.len() { &orders[..1] } else { &orders };
                plans.extend(orders.iter().filter_map(|&order| self.draft(at, order, kept)));
            }
        }
        plans
    }

    /// No pod is added to this node, beyond those that are kept there.
    pub fn shun(&mut self, node: usize) {
        let rankings = self.rankings.iter_mut().flatten();
        rankings.for_each(|(_, openings)| openings.retain(|opening| opening.node != node));
    }

    fn rank(&self, node_type: usize, size: Size) -> Vec<Opening> {
        let share = size.cores / self.cluster.types[node_type].size.cores;
        let nodes = (0..self.cluster.nodes.len()).filter(|&node| {
            self.cluster.nodes[node].node_type == node_type
                && size.fits(self.view.sites[node].free)
                && self
                    .view
                    .residents(node)
                    .all(|it| it.loss(0.0, share) <= self.view.slack[it.tenant])
        });
        let mut openings: Vec<Opening> = nodes.map(|node| self.opening(node, share, 0)).collect();
        openings.sort_by(|a, b| a.friction.total_cmp(&b.friction));
        openings
    }

    fn opening(&self, node: usize, share: f64, own_pods: usize) -> Opening {
        let (site, own_share) = (&self.view.sites[node], share * own_pods as f64);
        let harm: f64 = self.view.residents(node).map(|it| it.exposure() * share).sum();
        // Its own pods are slowed by the next as much as they slow it.
        let siblings = 2.0 * self.between_siblings(node) * own_share;
        Opening {
            node,
            friction: site.felt + harm + siblings + CROWDING * (site.fullness + own_share),
        }
    }

    fn between_siblings(&self, node: usize) -> f64 {
        let own = &self.workload.profile.interference;
        self.cluster.type_of(node).contention * felt(own, &own.pressure)
    }

    /// A pod of this shape on a node of this type, if it can run there.
    fn pod(&self, shape: usize, node_type: usize) -> Option<(Size, f64)> {
        let profile = &self.workload.profile;
        let rate = profile.rates[shape][node_type] / profile.shapes[shape].count as f64;
        profile.shapes[shape].sizes[node_type].zip((rate > 0.0).then_some(rate))
    }

    fn draft(&mut self, shape: usize, order: Order, kept: &[usize]) -> Option<Plan> {
        self.losers.drain(..).for_each(|tenant| self.losses[tenant] = 0.0);
        let (count, mut pods) = (self.workload.profile.shapes[shape].count, Vec::new());
        for &node in kept.iter().take(count) {
            self.add(shape, node, &mut pods)?;
        }
        // How far each type's ranking has been used, and the nodes in use that may take another pod.
        let mut next = vec![0; self.cluster.types.len()];
        let mut again: Vec<Opening> = Vec::new();
        while pods.len() < count {
            let fresh = (0..next.len()).filter_map(|node_type| {
                let (size, _) = self.pod(shape, node_type)?;
                let (_, ranking) = self.rankings[node_type].iter().find(|it| it.0 == size)?;
                Some((None, *ranking.get(next[node_type])?))
            });
            let options = fresh.chain(again.iter().enumerate().map(|(at, &it)| (Some(at), it)));
            let scored = options.map(|(at, it)| (self.demerit(shape, order, it), at, it.node));
            let (_, repeat, node) = scored.min_by(|a, b| a.0.total_cmp(&b.0))?;
            match repeat {
                Some(at) => drop(again.swap_remove(at)),
                None => next[self.cluster.nodes[node].node_type] += 1,
            }
            again.extend(self.add(shape, node, &mut pods));
        }
        Some(self.plan(shape, pods))
    }

    fn demerit(&self, shape: usize, order: Order, Opening { node, friction }: Opening) -> f64 {
        let (kind, node_type) = (self.cluster.nodes[node].node_type, self.cluster.type_of(node));
        let Some((size, rate)) = self.pod(shape, kind) else { return f64::INFINITY };
        let time = (1.0 + friction) / rate;
        let money = time * node_type.price * size.share_of(node_type.size);
        match order {
            Order::Fastest => time,
            Order::Prefer(preferred) if preferred == kind => -1.0 / money,
            Order::MostForTheMoney | Order::Prefer(_) => money,
        }
    }

    /// Adds a pod if it fits and breaks no promise. Returns the opening for one more.
    fn add(&mut self, shape: usize, node: usize, pods: &mut Vec<Pod>) -> Option<Opening> {
        let (size, rate) = self.pod(shape, self.cluster.nodes[node].node_type)?;
        let here = pods.iter().filter(|pod| pod.node == node).count();
        if !size.times(here as f64 + 1.0).fits(self.view.sites[node].free) {
            return None;
        }
        let share = size.cores / self.cluster.type_of(node).size.cores;
        let (from, to) = (share * here as f64, share * (here as f64 + 1.0));
        // A tenant may have several pods here, so all the losses are added before any is judged.
        for resident in self.view.residents(node) {
            self.losses[resident.tenant] += resident.loss(from, to);
            self.losers.push(resident.tenant);
        }
        let bearable =
            |tenant: usize| self.losses[tenant] <= self.view.slack[tenant] * (1.0 + ROUNDING);
        if !self.view.residents(node).all(|resident| bearable(resident.tenant)) {
            self.view.residents(node).for_each(|it| self.losses[it.tenant] -= it.loss(from, to));
            return None;
        }
        pods.push(Pod { node, size, rate });
        Some(self.opening(node, share, here + 1))
    }

    /// Predicts the rate and the cost of these pods.
    pub fn plan(&self, shape: usize, pods: Vec<Pod>) -> Plan {
        let mut rate = 0.0;
        for pod in &pods {
            let node_type = self.cluster.type_of(pod.node);
            let siblings = pods.iter().filter(|other| other.node == pod.node).count() - 1;
            let theirs = siblings as f64 * pod.size.cores / node_type.size.cores;
            let added = self.view.sites[pod.node].felt + self.between_siblings(pod.node) * theirs;
            rate += pod.rate / (1.0 + added);
        }
        Plan { shape, rate, cost: self.cluster.cost(&pods), pods }
    }
}
