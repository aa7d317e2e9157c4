//! Size, count, node type and parameters as one decision, by the allocator.
//!
//! It is given empty nodes of each type. Whether a real node has room is for the kubelet and the
//! scheduler to say, and a cluster autoscaler may add one.

use foresail_place::allocate::{
    BadRequest, Cluster, Interference, Node, Profile, Running, Shape, Shortfall, Size, Target,
    Workload,
};
use foresail_profile::requests::MEBIBYTE;

use super::study::Study;
use crate::resource::{Choice, Cores};

/// So that one reading, however wrong, does bounded harm.
const LARGEST_GROWTH: f64 = 4.0;
const COUNT_STEP: f64 = 1.25;

/// What a choice must supply. Both hold where both are given.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Ask {
    /// In the unit of the findings.
    pub rate: Option<f64>,
    /// Of all pods together, on nodes and with parameters like the present ones.
    pub cores: Option<f64>,
    pub headroom: f64,
}

/// What may be chosen.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Room {
    pub cpu: (f64, f64),
    pub replicas: (u32, u32),
    pub cost: Option<f64>,
    /// Another node type, or other parameters.
    pub may_move: bool,
}

pub(super) struct Planner<'a> {
    pub study: &'a Study,
    pub present: &'a Choice,
    /// The places of the parameters and the node type that are in use.
    pub set: usize,
    pub node_type: usize,
    /// Whether any pod has a node yet.
    pub is_placed: bool,
    /// One pod's request, in bytes.
    pub memory: f64,
}

impl Planner<'_> {
    /// The share of what is asked that these pods would supply.
    fn supply(&self, ask: Ask, cpu: f64, pods: u32, set: usize, node_type: usize) -> f64 {
        let rate = self.study.rate(cpu, pods, set, node_type);
        let here = self.study.rate(cpu, pods, self.set, self.node_type);
        let speed = if here > 0.0 { rate / here } else { f64::from(rate > 0.0) };
        let shares = [
            ask.rate.map(|asked| rate / asked),
            ask.cores.map(|asked| cpu * f64::from(pods) * speed / asked),
        ];
        shares.into_iter().flatten().fold(1e6, f64::min)
    }

    fn least_cpu_as(&self, ask: Ask, pods: u32, set: usize, node_type: usize) -> f64 {
        let most = self.study.setting.types[node_type].size.cores;
        let sizes = std::iter::successors(Some(0.01), |cpu| Some(round_up(cpu * 1.01)));
        let suffices =
            |&cpu: &f64| self.supply(ask, cpu, pods, set, node_type) >= 1.0 + ask.headroom;
        sizes.take_while(|&cpu| cpu < most).find(suffices).unwrap_or(most)
    }

    /// For so many pods as they are placed now, or a whole node if no size would do.
    pub fn least_cpu(&self, ask: Ask, pods: u32) -> f64 {
        self.least_cpu_as(ask, pods, self.set, self.node_type)
    }

    pub fn supplies(&self, ask: Ask) -> bool {
        self.supply(ask, self.present.cpu.0, self.present.replicas, self.set, self.node_type) >= 1.0
    }

    pub fn plan(&self, ask: Ask, room: Room) -> Result<(Choice, Option<Shortfall>), BadRequest> {
        let (types, present) = (&self.study.setting.types, self.present);
        let forms = self.forms(ask, room);
        let profile = self.profile(ask, room, &forms);
        let workload = Workload {
            headroom: ask.headroom,
            cost_limit: room.cost,
            ..Workload::new(profile, Target::Service { rps: 1.0 })
        };
        let each = forms.iter().map(|form| form.1).max().unwrap_or(1) as usize;
        let nodes = (0..types.len() * each)
            .map(|at| Node { node_type: at / each, outside: Size::default() });
        let mut cluster = Cluster::new(types.clone(), nodes.collect())?;
        let shortfall = if self.is_placed {
            let nodes: Vec<usize> =
                (0..present.replicas as usize).map(|pod| self.node_type * each + pod).collect();
            cluster.adopt(&[Running { id: 0, workload: &workload, shape: 0, nodes: &nodes }])?;
            cluster.adjust(0, &workload)?.shortfall
        } else {
            cluster.submit(0, &workload)?.shortfall
        };
        let Some(plan) = cluster.plan(0) else { return Ok((present.clone(), shortfall)) };
        let ((cpu, replicas, set), node_type) = (forms[plan.shape], plan.pods[0].node / each);
        let moves = (set, node_type) != (self.set, self.node_type);
        let mut choice = Choice { cpu: Cores(cpu), replicas, ..present.clone() };
        if moves && self.is_placed && choice.cores() < present.cores() {
            // They shrink only once they have moved.
            choice = present.clone();
        }
        if room.may_move && (moves || !self.is_placed) {
            let has_rival =
                (0..types.len()).filter(|&at| self.study.setting.is_measured(at)).count() > 1;
            choice.node_type =
                Some(types[node_type].name.clone()).filter(|name| has_rival && !name.is_empty());
            choice.parameters = self.study.setting.sets[set].clone();
        }
        Ok((choice, shortfall))
    }

    /// Each is a size, a count and a set of parameters. The present one is the first.
    fn forms(&self, ask: Ask, room: Room) -> Vec<(f64, u32, usize)> {
        let (present, setting) = (self.present, &self.study.setting);
        let growth = if self.is_placed { LARGEST_GROWTH } else { f64::INFINITY };
        let mut forms = vec![(present.cpu.0, present.replicas, self.set)];
        let sets = (0..setting.sets.len()).filter(|&set| self.may_use_set(room, set));
        for (set, pods) in
            sets.flat_map(|set| counts(room, present.replicas).map(move |pods| (set, pods)))
        {
            let most = room.cpu.1.min(round_up(growth * present.cores() / f64::from(pods)));
            let types = (0..setting.types.len()).filter(|&at| self.may_use_type(room, at));
            let needed: Vec<f64> =
                types.map(|at| self.least_cpu_as(ask, pods, set, at).min(most)).collect();
            // Smaller ones, for a cost limit.
            let steps = if room.cost.is_some() { 24 } else { 0 };
            let smaller = (1..=steps).map(|step| round_up(needed[0] * 0.85_f64.powi(step)));
            for cpu in needed.iter().copied().chain(smaller).chain([present.cpu.0.min(most)]) {
                let form = (cpu.max(room.cpu.0), pods, set);
                if !forms.contains(&form) {
                    forms.push(form);
                }
            }
        }
        forms
    }

    /// Nothing is moved on an estimate alone.
    fn may_use_type(&self, room: Room, node_type: usize) -> bool {
        let setting = &self.study.setting;
        node_type == self.node_type || (room.may_move && setting.is_measured(node_type))
    }

    fn may_use_set(&self, room: Room, set: usize) -> bool {
        let setting = &self.study.setting;
        set == self.set
            || (room.may_move && setting.successes().any(|run| run.parameters == setting.sets[set]))
    }

    fn profile(&self, ask: Ask, room: Room, forms: &[(f64, u32, usize)]) -> Profile {
        let setting = &self.study.setting;
        let types = || 0..setting.types.len();
        let shape = |&(cores, pods, set): &(f64, u32, usize)| {
            let size = Size { cores, memory_gib: self.memory.max(MEBIBYTE) / (1024.0 * MEBIBYTE) };
            Shape {
                count: pods as usize,
                sizes: types().map(|at| self.may_use_type(room, at).then_some(size)).collect(),
                parameters: setting.sets[set].clone().into_iter().collect(),
            }
        };
        let rates = |&(cpu, pods, set): &(f64, u32, usize)| {
            types().map(|at| self.supply(ask, cpu, pods, set, at)).collect()
        };
        Profile {
            shapes: forms.iter().map(shape).collect(),
            rates: forms.iter().map(rates).collect(),
            interference: Interference::default(),
        }
    }
}

fn counts(room: Room, present: u32) -> impl Iterator<Item = u32> {
    let (least, most) = room.replicas;
    let next = move |&count: &u32| {
        (count < most).then(|| ((f64::from(count) * COUNT_STEP) as u32).clamp(count + 1, most))
    };
    let near = move |count: &u32| f64::from(*count) <= LARGEST_GROWTH * f64::from(present);
    std::iter::successors(Some(least), next).filter(near).chain([present])
}

/// To a whole millicore, and to two figures.
pub(super) fn round_up(cores: f64) -> f64 {
    let step = 10_f64.powf((cores * 1e3).log10().floor() - 1.0).max(1.0);
    (cores * 1e3 / step - 1e-9).ceil() * step / 1e3
}
