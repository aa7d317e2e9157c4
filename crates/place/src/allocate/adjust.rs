//! Changing a running workload, as gently as will do: in place, then out or in, then by moving.

use super::admit::reaches;
use super::search::Search;
use super::view::Company;
use super::{BadRequest, Cluster, Id, Plan, Pod, Shortfall, Target, Workload};

/// A gentler step is taken unless it costs this many times the best plan.
const PRICE_OF_CALM: f64 = 1.25;
/// A workload that meets its target is disturbed only for a plan that costs less than this share.
const WORTHWHILE_COST: f64 = 0.85;
/// One that cannot meet it is disturbed only for a plan that is this many times as fast.
const WORTHWHILE_SPEED: f64 = 1.05;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    Stay,
    /// The same pods, with another size.
    Resize,
    /// More pods or fewer. The rest stay on their nodes.
    Scale,
    /// Any pod may be replaced, for another node or other parameters.
    Move,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Adjustment {
    pub step: Step,
    pub shortfall: Option<Shortfall>,
    pub evicted: Vec<Id>,
}

impl Cluster {
    /// Brings a placed workload into line with a new target or profile, which has the same shapes.
    pub fn adjust(&mut self, id: Id, workload: &Workload) -> Result<Adjustment, BadRequest> {
        workload.check(self.types.len())?;
        let old = self.plan(id).ok_or(BadRequest::NotPlaced(id))?;
        let nodes = old.pods.iter().map(|pod| pod.node);
        let pods = self.pods(&workload.profile, old.shape, nodes).ok_or(BadRequest::Misshapen)?;

        let options = self.floors(workload).into_iter().map(|floor| {
            let mut search = Search::new(self, id, workload, Company::From(floor));
            let present = search.plan(old.shape, pods.clone());
            (floor, gentlest(&mut search, workload, present))
        });
        let mut chosen = None;
        for (floor, (step, plan)) in options {
            let met = workload.is_met(Some(&plan));
            if met || chosen.is_none() {
                chosen = Some((floor, step, plan));
            }
            if met {
                break;
            }
        }
        let (floor, step, plan) = chosen.ok_or(BadRequest::NotPlaced(id))?;
        let shortfall = (!workload.is_met(Some(&plan))).then(|| self.shortfall(id, workload));
        Ok(Adjustment { step, shortfall, evicted: self.enter(id, workload, plan, floor) })
    }

    /// Replaces one pod by a last one on another node. Returns who was evicted for it,
    /// or nothing if there is no such place.
    pub fn restart(
        &mut self,
        id: Id,
        pod: usize,
        workload: &Workload,
    ) -> Result<Option<Vec<Id>>, BadRequest> {
        workload.check(self.types.len())?;
        let old =
            self.plan(id).filter(|plan| pod < plan.pods.len()).ok_or(BadRequest::NotPlaced(id))?;
        let mut kept: Vec<usize> = old.pods.iter().map(|pod| pod.node).collect();
        let (left, shape, floor) = (kept.remove(pod), old.shape, self.floors(workload)[0]);
        let mut search = Search::new(self, id, workload, Company::From(floor));
        search.shun(left);
        let plan = workload.choose(search.drafts_keeping(&kept, |other| other == shape));
        Ok(plan.map(|plan| self.enter(id, workload, plan, floor)))
    }
}

fn gentlest(search: &mut Search, workload: &Workload, present: Plan) -> (Step, Plan) {
    let shapes = &workload.profile.shapes;
    let (own, nodes) =
        (&shapes[present.shape], Vec::from_iter(present.pods.iter().map(|pod| pod.node)));
    let mut keeping = |as_many: bool| {
        search.drafts_keeping(&nodes, |at| {
            let stays = at == present.shape && as_many;
            !stays
                && shapes[at].parameters == own.parameters
                && (shapes[at].count == nodes.len()) == as_many
        })
    };
    let steps = [
        (Step::Resize, keeping(true)),
        (Step::Scale, keeping(false)),
        (Step::Move, search.drafts()),
    ];
    let best_of = |(step, mut plans): (Step, Vec<Plan>)| {
        plans.iter_mut().for_each(|plan| allow_for_startup(workload, &present, plan));
        Some((step, workload.choose(plans)?))
    };
    let steps: Vec<(Step, Plan)> = steps.into_iter().filter_map(best_of).collect();
    let all = steps.iter().map(|(_, plan)| plan.clone()).chain([present.clone()]);
    let Some(best) = workload.choose(all.collect()) else { return (Step::Stay, present) };

    let (affordable, expense) = (workload.affords(&present), |plan: &Plan| workload.expense(plan));
    let keeps_up =
        reaches(&present, workload.adequate_rate()) || best.rate < WORTHWHILE_SPEED * present.rate;
    if affordable && keeps_up && expense(&best) >= WORTHWHILE_COST * expense(&present) {
        return (Step::Stay, present);
    }
    let bar = best.rate.min(workload.comfortable_rate());
    let will_do = |plan: &Plan| {
        let cheap = expense(plan) <= PRICE_OF_CALM * expense(&best);
        reaches(plan, bar)
            && cheap
            && (!keeps_up || !affordable || expense(plan) < expense(&present))
    };
    steps.into_iter().find(|(_, plan)| will_do(plan)).unwrap_or((Step::Stay, present))
}

/// Lowers a job's rate to its mean over the work that is left, since new pods begin idle.
fn allow_for_startup(workload: &Workload, present: &Plan, plan: &mut Plan) {
    let Target::Job { work, .. } = workload.target else { return };
    let shapes = &workload.profile.shapes;
    let mut old: Vec<usize> = present.pods.iter().map(|pod| pod.node).collect();
    old.retain(|_| shapes[plan.shape].parameters == shapes[present.shape].parameters);
    let is_new = |pod: &&Pod| {
        old.iter().position(|&it| it == pod.node).map(|at| old.swap_remove(at)).is_none()
    };
    let idle: f64 = plan.pods.iter().filter(is_new).map(|pod| pod.rate).sum();
    if work > 0.0 {
        plan.rate *= work / (work + workload.startup * idle);
    }
}
