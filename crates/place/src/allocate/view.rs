//! The cluster as one workload finds it: the room, the pressure, and whom it could harm.

use super::ledger::{Tenant, felt};
use super::{Cluster, Id, Size, Workload};

/// Who is reckoned with.
#[derive(Clone, Copy)]
pub(super) enum Company {
    /// Those of this rank and above.
    From(Option<i32>),
    /// The same, as if they did not interfere.
    QuietFrom(Option<i32>),
    Nobody,
}

pub(super) struct View {
    pub sites: Vec<Site>,
    residents: Vec<Resident>,
    /// The rate that each tenant can lose.
    pub slack: Vec<f64>,
}

pub(super) struct Site {
    pub free: Size,
    /// The share in use, counting those who would yield.
    pub fullness: f64,
    /// What the neighbours add to the workload's slowdown.
    pub felt: f64,
    last_resident: Option<usize>,
}

pub(super) struct Resident {
    pub tenant: usize,
    rate: f64,
    slowdown: f64,
    /// What the workload would add to that slowdown if it filled the node.
    exposure: f64,
    before: Option<usize>,
}

impl Resident {
    /// The rate that it loses as the workload's share of the node grows.
    pub fn loss(&self, from: f64, to: f64) -> f64 {
        let rate = |share: f64| self.rate / (self.slowdown + self.exposure * share);
        rate(from) - rate(to)
    }

    pub fn exposure(&self) -> f64 {
        self.exposure
    }
}

impl View {
    /// The workload's own pods, if it has any under `id`, are left out.
    pub fn new(cluster: &Cluster, id: Id, workload: &Workload, company: Company) -> Self {
        let others = || cluster.tenants.iter().filter(|&(&other, _)| other != id).map(|it| it.1);
        let takes_room = |tenant: &Tenant| match company {
            Company::From(floor) | Company::QuietFrom(floor) => tenant.rank >= floor,
            Company::Nobody => false,
        };
        let interferes =
            |tenant: &&Tenant| takes_room(tenant) && matches!(company, Company::From(_));
        let (pressures, own) =
            (cluster.pressures(others().filter(interferes)), &workload.profile.interference);
        let site = |(node, pressure): (&super::Node, _)| {
            let node_type = &cluster.types[node.node_type];
            Site {
                free: node_type.size.plus(node.outside.times(-1.0)),
                fullness: node.outside.share_of(node_type.size),
                felt: node_type.contention * felt(own, pressure),
                last_resident: None,
            }
        };
        let sites = cluster.nodes.iter().zip(&pressures).map(site).collect();
        let mut view = Self { sites, residents: Vec::new(), slack: Vec::new() };
        for tenant in others() {
            let (exposure, mut rate) = (felt(&tenant.interference, &own.pressure), 0.0);
            for pod in &tenant.plan.pods {
                let (site, node_type) = (&mut view.sites[pod.node], cluster.type_of(pod.node));
                site.fullness += pod.size.share_of(node_type.size);
                if takes_room(tenant) {
                    site.free = site.free.plus(pod.size.times(-1.0));
                }
                if interferes(&tenant) {
                    let slowdown = cluster.slowdown(tenant, pod, &pressures);
                    rate += pod.rate / slowdown;
                    let before = site.last_resident.replace(view.residents.len());
                    let (tenant, exposure) = (view.slack.len(), exposure * node_type.contention);
                    view.residents.push(Resident {
                        tenant,
                        rate: pod.rate,
                        slowdown,
                        exposure,
                        before,
                    });
                }
            }
            let due = if workload.rank().is_none() { tenant.comfort } else { tenant.promise };
            view.slack.push((rate - due).max(0.0));
        }
        view
    }

    pub fn residents(&self, node: usize) -> impl Iterator<Item = &Resident> {
        let at = |index: Option<usize>| index.map(|index| &self.residents[index]);
        std::iter::successors(at(self.sites[node].last_resident), move |last| at(last.before))
    }
}
