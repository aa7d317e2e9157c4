//! What a probe finds, and the libraries that are made from earlier workloads.

use foresail_place::allocate::{NodeType, RESOURCES};
use foresail_place::classify::Outcome;
use foresail_place::library::{Findings, Library, Method, Probe};

use super::world::{App, World};
use super::{BadScenario, Kind};
use crate::draws::Draws;

/// The deviation of any measurement.
pub const NOISE: f64 = 0.03;
const LARGEST_PROBE: usize = 8;
/// One program in so many has been profiled densely, and is never run.
const KNOWN_ONE_IN: usize = 4;

/// Jobs are few, so all of them run, each with a library of the others.
pub fn may_run(kind: Kind, app: usize) -> bool {
    kind == Kind::Job || !app.is_multiple_of(KNOWN_ONE_IN)
}

pub fn library(
    world: &World,
    method: Method,
    kind: Kind,
    newcomer: usize,
) -> Result<Library, BadScenario> {
    let (family, mut draws) = (world.family(kind), Draws::new(0));
    let is_known =
        |app: usize| if kind == Kind::Job { app != newcomer } else { !may_run(kind, app) };
    let rates = (0..family.shapes.len()).flat_map(|shape| {
        (0..world.types.len()).map(move |node_type| Probe::Rate { shape, node_type })
    });
    let sides = (0..RESOURCES.len())
        .flat_map(|resource| [Probe::Sensitivity { resource }, Probe::Pressure { resource }]);
    let known = (0..family.apps.len()).filter(|&app| is_known(app)).map(|app| {
        let find = |probe| (probe, measure(world, &family.apps[app], 1.0, probe, &mut draws));
        rates.clone().chain(sides.clone()).map(find).collect()
    });
    let known: Vec<Findings> = known.collect();
    let smallest = family.shapes.iter().map(|shape| shape.count).min().unwrap_or(0);
    Ok(Library::learn(method, family.shapes.clone(), LARGEST_PROBE.max(smallest), &known)?)
}

/// As a manager finds them: how much a type amplifies interference is measured, by running the
/// known programs there beside each microbenchmark.
pub fn node_types(world: &World, draws: &mut Draws) -> Vec<NodeType> {
    let mut added = |contention: f64| -> f64 {
        let pairs = known_programs(world).flat_map(|program| {
            (0..RESOURCES.len()).map(move |it| world.clashes[program][antagonist(world, it)])
        });
        pairs.map(|clash| (1.0 + contention * clash) * draws.jitter(NOISE) - 1.0).sum()
    };
    let on_the_bench = added(1.0).max(NOISE);
    let probed = |truth: &NodeType| NodeType {
        contention: (added(truth.contention) / on_the_bench).max(0.0),
        ..truth.clone()
    };
    world.types.iter().map(probed).collect()
}

fn known_programs(world: &World) -> impl ExactSizeIterator<Item = usize> {
    (0..world.clashes.len()).step_by(KNOWN_ONE_IN)
}

fn antagonist(world: &World, resource: usize) -> usize {
    resource * world.clashes.len() / RESOURCES.len()
}

/// Six of the programs stand in for the microbenchmarks. Interference is in multiples of a server's
/// `contention`, and the usual neighbour has a sixth of the intensity of each.
pub fn measure(world: &World, app: &App, scale: f64, probe: Probe, draws: &mut Draws) -> Outcome {
    let noise = draws.jitter(NOISE);
    let added = |clash: f64| ((1.0 + clash) * noise - 1.0).max(0.0);
    match probe {
        Probe::Rate { shape, node_type } if app.rates[shape][node_type] == 0.0 => Outcome::Failed,
        Probe::Rate { shape, node_type } => {
            Outcome::Value(app.rates[shape][node_type] * scale * noise)
        }
        Probe::Sensitivity { resource } => {
            Outcome::Value(added(world.clashes[app.program][antagonist(world, resource)]))
        }
        Probe::Pressure { resource } => {
            let suffered = &world.clashes[antagonist(world, resource)];
            let all: f64 = known_programs(world).map(|program| suffered[program]).sum();
            let usual = (all / known_programs(world).len() as f64).max(0.01);
            Outcome::Value(added(suffered[app.program]) / usual / RESOURCES.len() as f64)
        }
    }
}
