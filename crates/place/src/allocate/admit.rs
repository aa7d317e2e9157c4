//! Whether a new workload runs, on which plan, and why it gets less than it asked for.

use super::search::Search;
use super::view::Company;
use super::{BadRequest, Cluster, Id, Plan, ROUNDING, Target, Workload};

/// Plans whose rates are this close are as good as each other, so the cheaper is the best.
const AS_FAST: f64 = 0.99;

#[derive(Clone, Debug, PartialEq)]
pub struct Answer {
    /// The plan that runs or, if the workload is held back, the best that can be had now.
    pub plan: Option<Plan>,
    pub admitted: bool,
    pub shortfall: Option<Shortfall>,
    /// These are no longer in the ledger, and should be submitted again.
    pub evicted: Vec<Id>,
}

/// Why a target is not met.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Shortfall {
    #[error("no size or count would meet the target, even with the cluster to itself")]
    OutOfReach,
    #[error("meeting the target would cost more than the limit")]
    CostLimit,
    #[error("by its utility function, more performance is not worth its cost")]
    NotWorthIt,
    #[error("the cluster has too little room left")]
    NoRoom,
    #[error("there is room, but only beside workloads that it would slow or be slowed by")]
    Interference,
}

impl Cluster {
    /// Places a workload, or holds it back if waiting can help. One whose target could never be met
    /// runs on the best plan there is.
    pub fn submit(&mut self, id: Id, workload: &Workload) -> Result<Answer, BadRequest> {
        workload.check(self.types.len())?;
        if self.tenants.contains_key(&id) {
            return Err(BadRequest::AlreadyPlaced(id));
        }
        let best = |company| workload.choose(Search::new(self, id, workload, company).drafts());
        let floors = self.floors(workload);
        let gentle = (floors[0], best(Company::From(floors[0])));
        let (floor, plan) = match floors.get(1).filter(|_| !workload.is_met(gentle.1.as_ref())) {
            Some(&floor) => Some((floor, best(Company::From(floor))))
                .filter(|(_, plan)| workload.is_met(plan.as_ref()))
                .unwrap_or(gentle),
            None => gentle,
        };
        let shortfall = (!workload.is_met(plan.as_ref())).then(|| self.shortfall(id, workload));
        let may_pass = matches!(shortfall, Some(Shortfall::NoRoom | Shortfall::Interference));
        let running = plan.clone().filter(|_| !may_pass || workload.utility.is_some());
        let evicted = running.map(|plan| self.enter(id, workload, plan, floor));
        Ok(Answer {
            plan,
            admitted: evicted.is_some(),
            shortfall,
            evicted: evicted.unwrap_or_default(),
        })
    }

    /// The ranks below which tenants may be made to yield: first best effort, then lower priorities.
    pub(super) fn floors(&self, workload: &Workload) -> Vec<Option<i32>> {
        let rank = workload.rank();
        let outranks =
            self.tenants.values().any(|tenant| tenant.rank.is_some() && tenant.rank < rank);
        [rank.map(|_| i32::MIN)].into_iter().chain(outranks.then_some(rank)).collect()
    }

    pub(super) fn shortfall(&self, id: Id, workload: &Workload) -> Shortfall {
        let meeting = |company| {
            let mut plans = Search::new(self, id, workload, company).drafts();
            plans.retain(|plan| workload.is_met(Some(plan)));
            plans
        };
        let affordable = |plans: &[Plan]| plans.iter().any(|plan| workload.affords(plan));
        let alone = meeting(Company::Nobody);
        if alone.is_empty() {
            Shortfall::OutOfReach
        } else if !affordable(&alone) {
            Shortfall::CostLimit
        } else if workload.utility.is_some() && affordable(&meeting(Company::From(workload.rank())))
        {
            Shortfall::NotWorthIt
        } else if affordable(&meeting(Company::QuietFrom(workload.rank()))) {
            Shortfall::Interference
        } else {
            Shortfall::NoRoom
        }
    }
}

impl Workload {
    pub(super) fn is_met(&self, plan: Option<&Plan>) -> bool {
        plan.is_some_and(|plan| reaches(plan, self.target.rate()))
    }

    /// What is to be kept low. A job is paid for until it ends, so a larger plan may be the cheaper.
    pub(super) fn expense(&self, plan: &Plan) -> f64 {
        match self.target {
            Target::Job { .. } => plan.cost / plan.rate,
            _ => plan.cost,
        }
    }

    pub(super) fn affords(&self, plan: &Plan) -> bool {
        self.cost_limit.is_none_or(|limit| plan.cost <= limit * (1.0 + ROUNDING))
    }

    /// The cheapest with headroom; or else the cheapest of those that are about the fastest.
    pub(super) fn choose(&self, mut plans: Vec<Plan>) -> Option<Plan> {
        plans.retain(|plan| self.affords(plan));
        if let Some(utility) = self.utility.as_ref().filter(|_| self.target.rate() > 0.0) {
            let gain = |plan: &Plan| utility.at(plan.rate / self.target.rate()) - plan.cost;
            let worthwhile = plans.into_iter().filter(|plan| gain(plan) > 0.0);
            return worthwhile.max_by(|a, b| gain(a).total_cmp(&gain(b)));
        }
        let fastest = plans.iter().map(|plan| plan.rate).fold(0.0, f64::max);
        let bars = [self.comfortable_rate(), self.target.rate(), AS_FAST * fastest];
        let bar = bars.into_iter().find(|&bar| plans.iter().any(|plan| reaches(plan, bar)))?;
        plans.retain(|plan| reaches(plan, bar));
        let least = plans.iter().map(|plan| self.expense(plan)).fold(f64::INFINITY, f64::min);
        plans.retain(|plan| self.expense(plan) <= least * (1.0 + ROUNDING));
        // Among equals, the first: its nodes were ranked best.
        plans.into_iter().min_by(|a, b| b.rate.total_cmp(&a.rate))
    }
}

pub(super) fn reaches(plan: &Plan, rate: f64) -> bool {
    plan.rate >= rate * (1.0 - ROUNDING)
}
