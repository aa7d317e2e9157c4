//! Lending idle cores to work that would finish sooner with them.

use super::ledger::Pressure;
use super::{BadRequest, Cluster, Id, Plan, Pod, ROUNDING, Size, Target, Workload};

/// A lent core must do at least this share of the work of one that the borrower already has.
const LEAST_YIELD: f64 = 0.25;

struct Lender {
    cluster: Cluster,
    used: Vec<Size>,
    pressures: Vec<Pressure>,
    residents: Vec<Vec<Id>>,
}

impl Cluster {
    /// A copy in which the pods of jobs and single-pod workloads have grown in place into idle
    /// room, as far as that takes nobody below their target. Run pods by the copy, and go on
    /// allocating with the original: it knows of no loan, so loans yield even to best effort.
    ///
    /// The loans in `before`, the last such copy, are renewed first, so that pods are seldom resized.
    pub fn with_loans(
        &self,
        workloads: &[(Id, &Workload)],
        before: Option<&Self>,
    ) -> Result<Self, BadRequest> {
        let (mut lender, mut borrowers) = (Lender::new(self), workloads.to_vec());
        borrowers.retain(|&(id, workload)| workload.may_borrow() && self.plan(id).is_some());
        for &(id, workload) in &borrowers {
            workload.check(self.types.len())?;
            let last = before.and_then(|before| before.plan(id)).map(|plan| plan.shape);
            if let Some((_, plan)) = last.and_then(|shape| lender.offer(id, workload, shape)) {
                lender.grant(id, plan);
            }
        }
        // Each takes one step in a round, so that the first does not take all the room.
        while !borrowers.is_empty() {
            let offers = borrowers.iter().flat_map(|&(id, workload)| {
                let (lender, shapes) = (&lender, 0..workload.profile.shapes.len());
                shapes.filter_map(move |at| Some((id, workload, lender.offer(id, workload, at)?)))
            });
            let mut offers: Vec<_> = offers.collect();
            offers.sort_by(|a, b| b.1.priority.cmp(&a.1.priority).then(b.2.0.total_cmp(&a.2.0)));
            borrowers.clear();
            for (id, workload, (_, plan)) in offers {
                if borrowers.iter().all(|grown| grown.0 != id) && lender.grant(id, plan) {
                    borrowers.push((id, workload));
                }
            }
        }
        Ok(lender.cluster)
    }
}

impl Workload {
    /// A service gains nothing beyond its load, and a utility function has had its say.
    fn may_borrow(&self) -> bool {
        matches!(self.target, Target::Job { .. } | Target::Throughput { .. })
            && self.utility.is_none()
    }
}

impl Lender {
    fn new(cluster: &Cluster) -> Self {
        let mut residents = vec![Vec::new(); cluster.nodes.len()];
        for (&id, tenant) in &cluster.tenants {
            tenant.plan.pods.iter().for_each(|pod| residents[pod.node].push(id));
        }
        let pressures = cluster.pressures(cluster.tenants.values());
        Self { cluster: cluster.clone(), used: cluster.used(), pressures, residents }
    }

    /// The workload's pods in a larger shape, and what the added cores would yield.
    fn offer(&self, id: Id, workload: &Workload, shape: usize) -> Option<(f64, Plan)> {
        let (old, shapes) = (self.cluster.plan(id)?, &workload.profile.shapes);
        let (own, other) = (shapes.get(old.shape)?, shapes.get(shape)?);
        if other.count != old.pods.len() || other.parameters != own.parameters {
            return None;
        }
        let nodes = old.pods.iter().map(|pod| pod.node);
        let pods = self.cluster.pods(&workload.profile, shape, nodes)?;
        let ratio = |of: fn(&Pod) -> f64| {
            pods.iter().map(of).sum::<f64>() / old.pods.iter().map(of).sum::<f64>()
        };
        let (faster, larger) = (ratio(|pod| pod.rate), ratio(|pod| pod.size.cores));
        let grows = |(old, new): (&Pod, &Pod)| old.size.fits(new.size) && new.rate > 0.0;
        let sound = larger > 1.0 && faster.is_finite() && old.pods.iter().zip(&pods).all(grows);
        let plan = Plan { shape, rate: old.rate * faster, cost: self.cluster.cost(&pods), pods };
        let gain = (faster - 1.0) / (larger - 1.0);
        (sound && gain >= LEAST_YIELD && workload.affords(&plan)).then_some((gain, plan))
    }

    /// Takes the plan if it fits, and harms nobody who cannot bear it.
    fn grant(&mut self, id: Id, plan: Plan) -> bool {
        let nodes: Vec<usize> = plan.pods.iter().map(|pod| pod.node).collect();
        let neighbours = nodes.iter().flat_map(|&node| &self.residents[node]);
        let dues: Vec<(Id, f64)> = neighbours
            .map(|&other| (other, self.rate(other).min(self.cluster.tenants[&other].comfort)))
            .collect();
        let old = self.exchange(id, plan);
        let granted = nodes.iter().all(|&at| self.used[at].fits(self.cluster.type_of(at).size))
            && dues.into_iter().all(|(other, due)| self.rate(other) >= due * (1.0 - ROUNDING));
        if !granted {
            self.exchange(id, old);
        }
        granted
    }

    fn rate(&self, id: Id) -> f64 {
        self.cluster.rate(&self.cluster.tenants[&id], &self.pressures)
    }

    /// Returns the plan that it had, which is on the same nodes.
    fn exchange(&mut self, id: Id, plan: Plan) -> Plan {
        let Cluster { types, nodes, tenants } = &mut self.cluster;
        let Some(tenant) = tenants.get_mut(&id) else { return plan };
        for (old, new) in tenant.plan.pods.iter().zip(&plan.pods) {
            let added = new.size.plus(old.size.times(-1.0));
            let share = added.cores / types[nodes[new.node].node_type].size.cores;
            self.used[new.node] = self.used[new.node].plus(added);
            let sums = self.pressures[new.node].iter_mut().zip(tenant.interference.pressure);
            sums.for_each(|(sum, own)| *sum += share * own);
        }
        std::mem::replace(&mut tenant.plan, plan)
    }
}
