//! Changing a running workload, as gently as will do: in place, then out or in, then by moving.

use super::admit::reaches;
use super::search::Search;
use super::view::Company;
use super::{BadRequest, Cluster, Id, Plan, Pod, Shortfall, Workload};

/// A gentler step is taken unless it costs this many times the best plan.
const PRICE_OF_CALM: f64 = 1.25;
/// A workload that meets its target is disturbed only for a plan that costs less than this share.
const WORTHWHILE_COST: f64 = 0.85;
/// One that cannot meet it is disturbed only for a plan that is this many times as fast.
const WORTHWHILE_SPEED: f64 = 1.05;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    Stay,
    /// The same pods, with another size or other parameters.
    Resize,
    /// More pods or fewer. The rest stay on their nodes.
    Scale,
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
        let rates = workload.profile.rates.get(old.shape).ok_or(BadRequest::Misshapen)?;
        let rate = |node: usize| rates[self.nodes[node].node_type] / old.pods.len() as f64;
        let pods: Vec<Pod> =
            old.pods.iter().map(|&pod| Pod { rate: rate(pod.node), ..pod }).collect();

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
    let resized =
        search.drafts_keeping(&nodes, |at| at != present.shape && shapes[at].count == own.count);
    let scaled = search.drafts_keeping(&nodes, |at| shapes[at].count != own.count);
    let steps = [(Step::Resize, resized), (Step::Scale, scaled), (Step::Move, search.drafts())];
    let steps: Vec<(Step, Plan)> = steps
        .into_iter()
        .filter_map(|(step, plans)| Some((step, workload.choose(plans)?)))
        .collect();
    let all = steps.iter().map(|(_, plan)| plan.clone()).chain([present.clone()]);
    let Some(best) = workload.choose(all.collect()) else { return (Step::Stay, present) };

    let affordable = workload.cost_limit.is_none_or(|limit| present.cost <= limit);
    // Half the headroom is enough to stay on, so that a plan at the edge is not changed for noise.
    let enough = f64::midpoint(workload.target.rate(), workload.comfortable_rate());
    let keeps_up = reaches(&present, enough) || best.rate < WORTHWHILE_SPEED * present.rate;
    if affordable && keeps_up && best.cost >= WORTHWHILE_COST * present.cost {
        return (Step::Stay, present);
    }
    let bar = best.rate.min(workload.comfortable_rate());
    let will_do = |plan: &Plan| {
        let cheap = plan.cost <= PRICE_OF_CALM * best.cost;
        reaches(plan, bar) && cheap && (!keeps_up || !affordable || plan.cost < present.cost)
    };
    steps.into_iter().find(|(_, plan)| will_do(plan)).unwrap_or((Step::Stay, present))
}
