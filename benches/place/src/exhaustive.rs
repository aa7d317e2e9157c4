//! The greedy plan beside the cheapest of all, on clusters small enough to try every placement.

use std::path::Path;

use foresail_bench_sections::tables::{mean, percent, quantile, row, table};
use foresail_place::allocate::{
    Cluster, Interference, Node, NodeType, Pod, Profile, Shape, Size, Target, Workload,
};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use crate::Result;

const NODE: Size = Size { cores: 8.0, memory_gib: 16.0 };
const NODES: usize = 6;
const PRICES: [f64; 3] = [1.0, 1.4, 2.2];

/// A workload's pods, its interference, and the rate that it must keep.
type Placed = (Vec<Pod>, Interference, f64);

pub fn run(_: &Path) -> Result<String> {
    let (extra, missed) = compare(500)?;
    let titles = ["cases", "no plan found", "the cheapest", "mean extra cost", "99th percentile"];
    let optimal: Vec<f64> = extra.iter().map(|&extra| f64::from(extra < 1e-9)).collect();
    let figures = [mean(&optimal), mean(&extra), quantile(&extra, 0.99)].map(percent);
    Ok(table(&titles, [row(extra.len() + missed, row(missed, figures))]))
}

/// Of the requests that can be met: the greedy plans' extra cost, and for how many it found none.
fn compare(clusters: u64) -> Result<(Vec<f64>, usize)> {
    let (mut extra, mut missed) = (Vec::new(), 0);
    for seed in 0..clusters {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        let types = PRICES.map(|price| NodeType {
            name: String::new(),
            size: NODE,
            price,
            contention: 1.0,
        });
        let nodes = (0..NODES).map(|node| Node { node_type: node % 3, outside: Size::default() });
        let (mut cluster, mut placed) = (Cluster::new(types.into(), nodes.collect())?, Vec::new());
        for id in 0..8 {
            let workload = workload(&mut random);
            let (least, answer) = (cheapest(&placed, &workload), cluster.submit(id, &workload)?);
            match (least, answer.plan.as_ref().filter(|_| answer.shortfall.is_none())) {
                (Some(least), Some(plan)) => extra.push(plan.cost / least - 1.0),
                (Some(_), None) => missed += 1,
                (None, Some(_)) => return Err("the greedy plan breaks a rule".into()),
                (None, None) => {}
            }
            let keep = |plan: &foresail_place::allocate::Plan| {
                (
                    plan.pods.clone(),
                    workload.profile.interference,
                    workload.target.rate().min(plan.rate),
                )
            };
            placed.extend(cluster.plan(id).map(keep));
        }
    }
    Ok((extra, missed))
}

fn workload(random: &mut Xoshiro256PlusPlus) -> Workload {
    let speeds = PRICES.map(|price| price.sqrt() * random.random_range(0.7..1.3));
    let (up, out) = (random.random_range(0.6..1.0), random.random_range(0.7..1.0));
    let forms = (1..=4).flat_map(|count| [1.0, 2.0, 4.0].map(|cores: f64| (count, cores)));
    let shapes = forms.clone().map(|(count, cores)| Shape {
        count,
        sizes: vec![Some(NODE.times(cores / NODE.cores)); 3],
        parameters: Vec::new(),
    });
    let rates = forms.map(|(count, cores)| {
        speeds.map(|it| it * cores.powf(up) * (count as f64).powf(out)).to_vec()
    });
    let mut side = || std::array::from_fn(|_| random.random_range(0.0..0.45));
    let interference = Interference { sensitivity: side(), pressure: side() };
    let profile = Profile { shapes: shapes.collect(), rates: rates.collect(), interference };
    Workload::new(profile, Target::Service { rps: random.random_range(0.5..6.0) })
}

fn cheapest(placed: &[Placed], workload: &Workload) -> Option<f64> {
    let (Profile { shapes, rates, interference }, mut least) = (&workload.profile, f64::INFINITY);
    for (shape, rates) in shapes.iter().zip(rates) {
        let (size, count) = (shape.sizes[0]?, shape.count as u32);
        for code in 0..NODES.pow(count) {
            let nodes = (0..count).map(|digit| code / NODES.pow(digit) % NODES);
            let cost: f64 =
                nodes.clone().map(|node| PRICES[node % 3] * size.cores / NODE.cores).sum();
            if cost < least && nodes.clone().is_sorted() {
                let pods =
                    nodes.map(|node| Pod { node, size, rate: rates[node % 3] / f64::from(count) });
                let new = (pods.collect(), *interference, workload.target.rate());
                if is_sound(&placed.iter().chain([&new]).collect::<Vec<_>>()) {
                    least = cost;
                }
            }
        }
    }
    least.is_finite().then_some(least)
}

fn is_sound(all: &[&Placed]) -> bool {
    let pods = || {
        all.iter()
            .flat_map(|(pods, interference, _)| pods.iter().map(move |pod| (pod, interference)))
    };
    let used =
        |node: usize| pods().filter(|it| it.0.node == node).map(|it| it.0.size.cores).sum::<f64>();
    let keeps_up = |(own_pods, own, due): &&Placed| {
        let rate = |pod: &Pod| {
            let beside = pods().filter(|it| it.0.node == pod.node && !std::ptr::eq(it.0, pod));
            let added = beside.map(|(other, its)| {
                let clash: f64 = own.sensitivity.iter().zip(its.pressure).map(|(a, b)| a * b).sum();
                clash * other.size.cores / NODE.cores
            });
            pod.rate / (1.0 + added.sum::<f64>())
        };
        own_pods.iter().map(rate).sum::<f64>() >= due * (1.0 - 1e-8)
    };
    (0..NODES).all(|node| used(node) <= NODE.cores) && all.iter().rev().all(keeps_up)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_greedy_plan_is_never_below_the_cheapest_and_seldom_far_above() {
        let (extra, missed) = compare(30).unwrap();
        assert!(extra.len() > 100 && missed * 10 < extra.len(), "{missed} of {}", extra.len());
        assert!(quantile(&extra, 0.0) > -1e-9 && mean(&extra) < 0.05, "{}", mean(&extra));
    }
}
