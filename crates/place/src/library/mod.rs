//! From probes of a workload to its profile, by what earlier workloads have shown.

mod axes;
mod catalogue;

use std::collections::BTreeMap;
use std::sync::Arc;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use self::axes::Axes;
pub use self::catalogue::{Catalogue, Form, Subject};
use crate::allocate::{Interference, Profile, RESOURCES, Shape};
use crate::classify::published::Factors;
use crate::classify::{BadTable, Better, Classifier, Outcome, Run, Scale, Setting, Space};

const PERFORMANCE_PROBES: usize = 5;
/// In each direction.
const INTERFERENCE_PROBES: usize = 2;
/// A configuration that is likelier than this to fail is not offered to the allocator.
const TOO_RISKY: f64 = 0.25;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    /// One matrix over size, count and node type, with runs chosen by what they teach.
    Joint,
    /// The paper's: a matrix for each, with two entries drawn at random.
    Published,
}

/// A measurement to make. A resource is a place in [`RESOURCES`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Probe {
    /// The rate of all the pods, with no neighbours.
    Rate {
        shape: usize,
        node_type: usize,
    },
    Sensitivity {
        resource: usize,
    },
    Pressure {
        resource: usize,
    },
}

/// What has been measured of one workload, by probes or as it runs.
pub type Findings = BTreeMap<Probe, Outcome>;

/// For workloads that can take the same shapes.
#[derive(Clone, Debug)]
pub struct Library {
    shapes: Arc<[Shape]>,
    /// The shapes and node types that go together.
    cells: Vec<(usize, usize)>,
    largest_probe: usize,
    model: Model,
}

/// `sides` has one for each [`Side`].
#[derive(Clone, Debug)]
enum Model {
    Joint { rates: Box<Classifier>, sides: Box<[Classifier; 2]> },
    Published { rates: Axes, sides: [Factors; 2] },
}

/// The two directions of interference.
#[derive(Clone, Copy)]
enum Side {
    Sensitivity,
    Pressure,
}

impl Library {
    /// No probe will have more than `largest_probe` pods.
    pub fn learn(
        method: Method,
        shapes: Arc<[Shape]>,
        largest_probe: usize,
        known: &[Findings],
    ) -> Result<Self, BadTable> {
        let cells = shapes.iter().enumerate().flat_map(|(at, shape)| {
            (0..shape.sizes.len())
                .filter(|&kind| shape.sizes[kind].is_some())
                .map(move |kind| (at, kind))
        });
        let cells: Vec<_> = cells.collect();
        let rates: Vec<_> = known.iter().map(|findings| rate_runs(&cells, findings)).collect();
        let side = |side| known.iter().map(|it| interference_runs(it, side)).collect::<Vec<_>>();
        let model = match method {
            Method::Joint => {
                let names = RESOURCES.map(|name| vec![Setting::Name(name.to_owned())]);
                let resources = Space::new(&["resource"], &names, None)?;
                let learn = |at| Classifier::learn(&resources, Scale::POSITIVE, &side(at));
                let rates = Classifier::learn(&space(&shapes, &cells)?, Scale::POSITIVE, &rates)?;
                let sides = Box::new([learn(Side::Sensitivity)?, learn(Side::Pressure)?]);
                Model::Joint { rates: Box::new(rates), sides }
            }
            Method::Published => {
                let learn = |at| Factors::learn(RESOURCES.len(), &side(at), 0);
                let rates = Axes::learn(&shapes, &cells, largest_probe, &rates)?;
                Model::Published {
                    rates,
                    sides: [learn(Side::Sensitivity)?, learn(Side::Pressure)?],
                }
            }
        };
        Ok(Self { shapes, cells, largest_probe, model })
    }

    /// What to measure next, until enough is known. Keep `seed` the same for one workload.
    pub fn next_probe(&self, findings: &Findings, seed: u64) -> Result<Option<Probe>, BadTable> {
        let runs = rate_runs(&self.cells, findings);
        let small = |cell: usize| self.shapes[self.cells[cell].0].count <= self.largest_probe;
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        let cell = match &self.model {
            Model::Joint { .. } if runs.len() >= PERFORMANCE_PROBES => None,
            Model::Joint { rates, .. } => rates.belief(&runs)?.suggestions(1, small).pop(),
            Model::Published { rates, .. } => (rates.probes(small, &mut random).into_iter())
                .find(|&cell| runs.iter().all(|run| run.0 != cell)),
        };
        if let Some((shape, node_type)) = cell.map(|cell| self.cells[cell]) {
            return Ok(Some(Probe::Rate { shape, node_type }));
        }
        let sides = [Side::Sensitivity, Side::Pressure]
            .map(|side| (side, interference_runs(findings, side)));
        let Some((side, runs)) = sides.into_iter().find(|it| it.1.len() < INTERFERENCE_PROBES)
        else {
            return Ok(None);
        };
        let untried = |at: &usize| runs.iter().all(|run| run.0 != *at);
        let resource = match &self.model {
            Model::Joint { sides, .. } => {
                sides[side as usize].belief(&runs)?.suggestions(1, |_| true).pop()
            }
            Model::Published { .. } => (0..RESOURCES.len())
                .filter(untried)
                .nth(random.random_range(0..RESOURCES.len() - 1)),
        };
        Ok(resource.map(|resource| interference_probe(side, resource)))
    }

    pub fn profile(&self, findings: &Findings) -> Result<Profile, BadTable> {
        let runs = rate_runs(&self.cells, findings);
        let estimates = match &self.model {
            Model::Joint { rates, .. } => {
                let belief = rates.belief(&runs)?;
                let usable = |at| belief.has_evidence() && belief.failure(at) <= TOO_RISKY;
                (0..self.cells.len())
                    .map(|at| if usable(at) { belief.median(at) } else { 0.0 })
                    .collect()
            }
            Model::Published { rates, .. } => rates.complete(&runs)?,
        };
        let mut rates: Vec<_> =
            self.shapes.iter().map(|shape| vec![0.0; shape.sizes.len()]).collect();
        self.cells
            .iter()
            .zip(estimates)
            .for_each(|(&(shape, kind), rate)| rates[shape][kind] = rate);
        let side = |side: Side| {
            let runs = interference_runs(findings, side);
            let values: Vec<f64> = match &self.model {
                Model::Joint { sides, .. } => {
                    let belief = sides[side as usize].belief(&runs)?;
                    (0..RESOURCES.len()).map(|at| belief.value(at)).collect()
                }
                Model::Published { sides, .. } => sides[side as usize].complete(&runs)?,
            };
            Ok(std::array::from_fn(|at| (values[at] - 1.0).max(0.0)))
        };
        let interference =
            Interference { sensitivity: side(Side::Sensitivity)?, pressure: side(Side::Pressure)? };
        Ok(Profile { shapes: self.shapes.clone(), rates, interference })
    }
}

fn rate_runs(cells: &[(usize, usize)], findings: &Findings) -> Vec<Run> {
    let run = |(probe, &outcome): (&Probe, _)| match *probe {
        Probe::Rate { shape, node_type } => {
            Some((cells.binary_search(&(shape, node_type)).ok()?, outcome))
        }
        _ => None,
    };
    findings.iter().filter_map(run).collect()
}

fn interference_probe(side: Side, resource: usize) -> Probe {
    match side {
        Side::Sensitivity => Probe::Sensitivity { resource },
        Side::Pressure => Probe::Pressure { resource },
    }
}

/// One is added to each, so that no interference has a logarithm too.
fn interference_runs(findings: &Findings, side: Side) -> Vec<Run> {
    let run = |resource| {
        let value = findings.get(&interference_probe(side, resource))?.value();
        Some((
            resource,
            value.map_or(Outcome::Failed, |value| Outcome::Value(1.0 + value.max(0.0))),
        ))
    };
    (0..RESOURCES.len()).filter_map(run).collect()
}

fn space(shapes: &[Shape], cells: &[(usize, usize)]) -> Result<Space, BadTable> {
    let parameters = shapes.first().into_iter().flat_map(|shape| &shape.parameters);
    let columns = ["type", "pods", "cores", "memory"].into_iter();
    let columns: Vec<&str> = columns.chain(parameters.map(|(name, _)| name.as_str())).collect();
    let describe = |&(shape, kind): &(usize, usize)| {
        let (shape, size) = (&shapes[shape], shapes[shape].sizes[kind].unwrap_or_default());
        let numbers = [shape.count as f64, size.cores, size.memory_gib].map(Setting::Number);
        let parameters = (shape.parameters.iter()).map(|(_, value)| {
            value.parse().map_or_else(|_| Setting::Name(value.clone()), Setting::Number)
        });
        [Setting::Name(kind.to_string())].into_iter().chain(numbers).chain(parameters).collect()
    };
    Space::new(&columns, &cells.iter().map(describe).collect::<Vec<_>>(), Some(Better::Higher))
}
