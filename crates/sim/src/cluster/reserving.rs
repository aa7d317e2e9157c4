//! The peers, in which a user says how much to reserve and a scheduler finds room for it.

use std::cmp::Reverse;

use foresail_place::allocate::Size;
use foresail_service::TICK;

use super::census::BUSY_AT_THE_BOUND;
use super::life::Life;
use super::run::Manager;
use super::world::World;
use super::{BadScenario, Detection, Kind, Policy};
use crate::draws::Draws;

const CPU_TARGET: f64 = 0.7;
const SCALE_DOWN_WINDOW: i64 = 300;
/// A good request allows for neighbours on this share of the server, and for this much more.
const EXPECTED_COMPANY: f64 = 0.7;
const MARGIN: f64 = 1.1;

pub struct Reserving<'a> {
    world: &'a World,
    policy: Policy,
    seed: u64,
    /// For each workload that has arrived, the shape that it asks for, and since when a service has
    /// needed no more pods than that.
    requests: Vec<(usize, i64)>,
    /// On each server, with best effort and without.
    used: Vec<[Size; 2]>,
}

impl<'a> Reserving<'a> {
    pub fn new(world: &'a World, policy: Policy, seed: u64) -> Self {
        Self { world, policy, seed, requests: Vec::new(), used: Vec::new() }
    }

    /// The fewest cores that meet the target on the average server. Under reservations the user
    /// then errs as in the paper: 70% by up to ten times too much, 20% by up to five too little.
    fn request(&self, id: usize, life: &Life) -> usize {
        if life.kind == Kind::BestEffort {
            return 0;
        }
        let (world, app) = (self.world, life.app(self.world));
        let shapes = &world.family(life.kind).shapes;
        let cores = |at: usize| {
            shapes[at].count as f64
                * shapes[at].sizes.iter().flatten().next().map_or(0.0, |it| it.cores)
        };
        let rate = |at: usize| {
            let on = |&kind: &usize| {
                app.rates[at][kind] / (1.0 + EXPECTED_COMPANY * world.types[kind].contention)
            };
            world.nodes.iter().map(on).sum::<f64>() / world.nodes.len() as f64
        };
        let room = world.nodes.iter().map(|&kind| world.types[kind].size.cores).sum::<f64>() / 2.0;
        let safe = |&at: &usize| app.rates[at].iter().all(|&rate| rate > 0.0) && cores(at) <= room;
        // The first shape has the framework's default parameters.
        let safe = (0..shapes.len())
            .filter(|&at| shapes[at].parameters == shapes[0].parameters)
            .filter(safe);
        let enough = safe.clone().filter(|&at| rate(at) >= MARGIN * life.target);
        // Fewer and larger pods among equals, which leaves a service the most room to scale out.
        let least = enough.min_by(|&a, &b| cores(a).total_cmp(&cores(b)).then(b.cmp(&a)));
        let right = least
            .or_else(|| safe.clone().max_by(|&a, &b| rate(a).total_cmp(&rate(b))))
            .unwrap_or(0);
        let mut draws = Draws::named(self.seed, &["guess", &id.to_string()]);
        let error = match draws.index(&[0.7, 0.2, 0.1]) {
            0 if self.policy == Policy::Reservations => draws.between(1.0, 10.0),
            1 if self.policy == Policy::Reservations => draws.between(0.2, 1.0),
            _ => return right,
        };
        let miss = |at: usize| (cores(at) / (cores(right) * error)).ln().abs();
        safe.min_by(|&a, &b| miss(a).total_cmp(&miss(b)).then(b.cmp(&a))).unwrap_or(right)
    }

    /// Under reservations, one step out above 70% CPU. Under Kubernetes, the HPA's rule at 70%.
    fn rescale(&mut self, id: usize, life: &Life, now: i64) {
        if life.pods.is_empty() || life.pods.iter().any(|pod| pod.pace.is_none()) {
            return;
        }
        let shapes = &self.world.family(life.kind).shapes;
        let own = &shapes[life.shape];
        let cpu = (BUSY_AT_THE_BOUND * life.load(now - TICK) / life.rate).min(1.0);
        let (ratio, (request, calm_since)) = (cpu / CPU_TARGET, &mut self.requests[id]);
        let wanted = match self.policy {
            Policy::Reservations => own.count + usize::from(ratio > 1.0),
            _ if (ratio - 1.0).abs() <= 0.1 => own.count,
            _ => (own.count as f64 * ratio).ceil() as usize,
        };
        let mut ladder = (0..shapes.len()).filter(|&at| shapes[at].sizes == own.sizes);
        let shape = ladder.find(|&at| shapes[at].count >= wanted).unwrap_or(life.shape);
        if shapes[shape].count >= own.count || now - *calm_since >= SCALE_DOWN_WINDOW {
            (*request, *calm_since) = (shape, now);
        }
    }

    fn size(&self, life: &Life, shape: usize, node: usize) -> Option<Size> {
        self.world.family(life.kind).shapes[shape].sizes[self.world.nodes[node]]
    }

    fn book(&mut self, life: &Life, shape: usize, node: usize, sign: f64) {
        let size = self.size(life, shape, node).unwrap_or_default().times(sign);
        let ledgers = if life.kind == Kind::BestEffort { 1 } else { 2 };
        self.used[node][..ledgers].iter_mut().for_each(|used| *used = used.plus(size));
    }

    fn book_all(&mut self, life: &Life, sign: f64) {
        life.pods.iter().for_each(|pod| self.book(life, life.shape, pod.node, sign));
    }

    /// The best server with room or, failing that, the best on which best effort can make way.
    fn best_node(&self, life: &Life, shape: usize) -> Option<usize> {
        let score = |node: usize, ledger: usize| {
            let (used, whole) = (
                self.used[node][ledger].plus(self.size(life, shape, node)?),
                self.world.type_of(node).size,
            );
            let (cpu, memory) = (used.cores / whole.cores, used.memory_gib / whole.memory_gib);
            let score = match self.policy {
                Policy::Reservations => -cpu,
                // LeastAllocated and BalancedAllocation, at their equal default weights.
                _ => (1.0 - f64::midpoint(cpu, memory)) + (1.0 - (cpu - memory).abs() / 2.0),
            };
            used.fits(whole).then_some((node, score))
        };
        (0..if life.kind == Kind::BestEffort { 1 } else { 2 }).find_map(|ledger| {
            let scores = (0..self.used.len()).filter_map(|node| score(node, ledger));
            Some(scores.max_by(|a, b| a.1.total_cmp(&b.1))?.0)
        })
    }

    /// All of the pods, or no change.
    fn schedule(&mut self, id: usize, lives: &mut [Life], now: i64) {
        let (life, shape) = (&lives[id], self.requests[id].0);
        let count = self.world.family(life.kind).shapes[shape].count;
        let mut nodes: Vec<usize> = life.pods.iter().map(|pod| pod.node).take(count).collect();
        self.book_all(life, -1.0);
        nodes.iter().for_each(|&node| self.book(life, shape, node, 1.0));
        while let Some(node) = (nodes.len() < count).then(|| self.best_node(life, shape)).flatten()
        {
            self.book(life, shape, node, 1.0);
            nodes.push(node);
        }
        if nodes.len() < count {
            nodes.iter().for_each(|&node| self.book(life, shape, node, -1.0));
            return self.book_all(life, 1.0);
        }
        lives[id].place(shape, nodes.into_iter(), now);
        for spare in lives
            .iter_mut()
            .rev()
            .filter(|life| life.kind == Kind::BestEffort && life.ended.is_none())
        {
            if spare
                .pods
                .iter()
                .any(|pod| !self.used[pod.node][0].fits(self.world.type_of(pod.node).size))
            {
                self.book_all(spare, -1.0);
                spare.pods.clear();
            }
        }
    }
}

impl Manager for Reserving<'_> {
    fn act(&mut self, lives: &mut [Life], now: i64, _: &mut Detection) -> Result<(), BadScenario> {
        self.used = vec![Default::default(); self.world.nodes.len()];
        let mut present: Vec<usize> =
            (0..lives.len()).filter(|&id| lives[id].is_present(now)).collect();
        for &id in &present {
            if id == self.requests.len() {
                self.requests.push((self.request(id, &lives[id]), now));
            }
            self.book_all(&lives[id], 1.0);
            if lives[id].kind == Kind::Service {
                self.rescale(id, &lives[id], now);
            }
        }
        present
            .sort_by_key(|&id| (lives[id].kind == Kind::BestEffort, Reverse(lives[id].priority)));
        for id in present {
            if lives[id].pods.is_empty() || lives[id].shape != self.requests[id].0 {
                self.schedule(id, lives, now);
            }
        }
        Ok(())
    }
}
