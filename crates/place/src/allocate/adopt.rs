//! Rebuilding the ledger from the pods that are running.

use super::ledger::Tenant;
use super::{BadRequest, Cluster, Id, Plan, Workload};

/// A workload as it is found.
#[derive(Clone, Copy, Debug)]
pub struct Running<'a> {
    pub id: Id,
    pub workload: &'a Workload,
    pub shape: usize,
    /// One for each pod, which may be more or fewer than the shape has.
    pub nodes: &'a [usize],
}

impl Cluster {
    /// Enters them all, or none if one is faulty. What runs is a fact, so it is entered even where
    /// it overfills a node, and nobody is evicted. Each is promised its target, or what it now has
    /// if that is less.
    pub fn adopt(&mut self, found: &[Running<'_>]) -> Result<(), BadRequest> {
        let mut next = self.clone();
        for &Running { id, workload, shape, nodes } in found {
            workload.check(self.types.len())?;
            let pods = self.pods(&workload.profile, shape, nodes.iter().copied());
            let pods = pods.filter(|pods| !pods.is_empty()).ok_or(BadRequest::Stray(id))?;
            let plan = Plan { shape, rate: 0.0, cost: self.cost(&pods), pods };
            if next.tenants.insert(id, Tenant::new(workload, plan)).is_some() {
                return Err(BadRequest::AlreadyPlaced(id));
            }
        }
        let all = next.pressures(next.tenants.values());
        let firm = next.pressures(next.tenants.values().filter(|tenant| tenant.rank.is_some()));
        for &Running { id, workload, .. } in found {
            let tenant = &next.tenants[&id];
            let rate = next.rate(tenant, if tenant.rank.is_some() { &firm } else { &all });
            next.tenants.insert(id, Tenant::new(workload, Plan { rate, ..tenant.plan.clone() }));
        }
        *self = next;
        Ok(())
    }
}
