//! How fast each application really runs in each shape, on each server and beside each other.

use std::collections::BTreeMap;
use std::sync::Arc;

use foresail_place::allocate::{NodeType, Shape, Size};

use super::scenario::require;
use super::{BadScenario, Kind, Measurements, Scenario, Table, jobs};
use crate::draws::Draws;

const FEWEST_PROGRAMS: usize = 12;
const MOST_PROGRAMS: usize = 2000;
const GIB_A_CORE: f64 = 1.5;
/// On a platform where neighbours add less than this, a pair's own effect is lost in the noise.
const AUDIBLE: f64 = 0.1;

pub struct World {
    pub types: Vec<NodeType>,
    /// The type of each server.
    pub nodes: Vec<usize>,
    /// Services, jobs, and what runs in one pod.
    pub families: [Family; 3],
    /// The time that a neighbour adds to a program, in multiples of the server's `contention`.
    pub clashes: Vec<Vec<f64>>,
}

pub struct Family {
    pub shapes: Arc<[Shape]>,
    pub apps: Vec<App>,
}

pub struct App {
    pub name: String,
    /// By shape and type. Zero where it fails.
    pub rates: Vec<Vec<f64>>,
    /// On each type, the most that any shape gets from a core. That shape keeps its cores busy.
    pub core_rates: Vec<f64>,
    /// Its row and column of `clashes`.
    pub program: usize,
}

impl World {
    pub fn new(scenario: &Scenario, measured: &Measurements) -> Result<Self, BadScenario> {
        let servers = &scenario.servers;
        let platforms: Vec<&str> =
            servers.iter().map(|it| it.platform.as_ref().unwrap_or(&it.name).as_str()).collect();
        let speeds = speeds(&measured.programs, &platforms)?;
        let (contention, clashes) = clashes(&measured.colocated, &platforms, &speeds)?;
        let types = servers.iter().zip(contention).map(|(it, contention)| NodeType {
            name: it.name.clone(),
            size: it.size,
            price: it.price,
            contention,
        });
        let families = [
            scaled(&speeds, &[1.0, 2.0, 4.0, 8.0], &[1, 2, 3, 4, 6, 8, 12, 16]),
            jobs::family(&measured.jobs, scenario, speeds.len())?,
            scaled(&speeds, &[1.0, 2.0, 3.0, 4.0, 6.0, 8.0], &[1]),
        ];
        // Types alternate, so that a tie between servers favours none of them.
        let rounds = 0..servers.iter().map(|it| it.count).max().unwrap_or(0);
        let nodes = rounds
            .flat_map(|round| (0..servers.len()).filter(move |&at| round < servers[at].count));
        Ok(Self { types: types.collect(), nodes: nodes.collect(), families, clashes })
    }

    pub fn family(&self, kind: Kind) -> &Family {
        &self.families[family_of(kind)]
    }

    pub fn type_of(&self, node: usize) -> &NodeType {
        &self.types[self.nodes[node]]
    }
}

/// A place in [`World::families`].
pub fn family_of(kind: Kind) -> usize {
    match kind {
        Kind::Service => 0,
        Kind::Job => 1,
        Kind::Throughput | Kind::BestEffort => 2,
    }
}

impl App {
    pub fn new(name: &str, shapes: &[Shape], rates: Vec<Vec<f64>>, program: usize) -> Self {
        let core_rate = |kind: usize| {
            let rate = |(shape, rates): (&Shape, &Vec<f64>)| {
                Some(rates[kind] / (shape.sizes[kind]?.cores * shape.count as f64))
            };
            shapes.iter().zip(&rates).filter_map(rate).fold(f64::MIN_POSITIVE, f64::max)
        };
        let core_rates = (0..shapes[0].sizes.len()).map(core_rate).collect();
        Self { name: name.to_owned(), rates, core_rates, program }
    }

    pub fn best_rate(&self) -> f64 {
        self.rates.iter().flatten().copied().fold(0.0, f64::max)
    }
}

/// The programs that ran on every platform, with their speed on each over that on the best.
fn speeds<'a>(
    table: &'a Table,
    platforms: &[&str],
) -> Result<BTreeMap<&'a str, Vec<f64>>, BadScenario> {
    let mut speeds: BTreeMap<&str, Vec<f64>> = BTreeMap::new();
    for (program, [platform], time) in table.select("programs", ["platform"])? {
        let row = speeds.entry(program).or_insert_with(|| vec![0.0; platforms.len()]);
        for at in (0..platforms.len()).filter(|&at| platforms[at] == platform) {
            row[at] = time.map_or(row[at], f64::recip);
        }
    }
    speeds.retain(|_, row| row.iter().all(|&speed| speed > 0.0));
    for row in speeds.values_mut() {
        let best = row.iter().copied().fold(0.0, f64::max);
        row.iter_mut().for_each(|speed| *speed /= best);
    }
    let rule = format!(
        "{FEWEST_PROGRAMS} to {MOST_PROGRAMS} programs must have run on all of the platforms {platforms:?}"
    );
    require((FEWEST_PROGRAMS..=MOST_PROGRAMS).contains(&speeds.len()), &rule)?;
    Ok(speeds)
}

/// The mean time that a neighbour adds on each platform, and each pair's multiple of that. A pair
/// that was never run gets the mean of the program's other pairs.
fn clashes(
    table: &Table,
    platforms: &[&str],
    programs: &BTreeMap<&str, Vec<f64>>,
) -> Result<(Vec<f64>, Vec<Vec<f64>>), BadScenario> {
    let runs = table.select("co-located runs", ["interferer", "platform"])?;
    let runs = runs.iter().filter_map(|&(program, [other, platform], it)| {
        Some((program, other, platform, it? - 1.0))
    });
    let mut sums: BTreeMap<&str, (f64, f64)> = BTreeMap::new();
    for (_, _, platform, added) in runs.clone() {
        let sum = sums.entry(platform).or_default();
        *sum = (sum.0 + added, sum.1 + 1.0);
    }
    let usual = |platform: &str| sums.get(platform).map(|(sum, count)| (sum / count).max(0.0));
    let contention = platforms.iter().map(|&platform| {
        usual(platform)
            .ok_or_else(|| BadScenario::Invalid(format!("no co-located run is on {platform:?}")))
    });
    let places: BTreeMap<&str, usize> = programs.keys().copied().zip(0..).collect();
    let mut pairs = vec![vec![(0.0, 0.0); places.len()]; places.len()];
    for (program, other, platform, added) in runs {
        let usual = usual(platform).filter(|&usual| usual > AUDIBLE);
        if let (Some(&program), Some(&other), Some(usual)) =
            (places.get(program), places.get(other), usual)
        {
            let pair = &mut pairs[program][other];
            *pair = (pair.0 + added, pair.1 + usual);
        }
    }
    let ratio = |(added, usual): (f64, f64)| (usual > 0.0).then(|| (added / usual).max(0.0));
    let row = |pairs: Vec<(f64, f64)>| {
        let all =
            ratio(pairs.iter().fold((0.0, 0.0), |sum, pair| (sum.0 + pair.0, sum.1 + pair.1)));
        pairs.into_iter().map(|pair| ratio(pair).or(all).unwrap_or(1.0)).collect()
    };
    Ok((contention.collect::<Result<_, _>>()?, pairs.into_iter().map(row).collect()))
}

/// Programs were measured on one core. More cores follow Amdahl's law and more pods the universal
/// scalability law, with constants drawn for each program.
fn scaled(speeds: &BTreeMap<&str, Vec<f64>>, cores: &[f64], counts: &[usize]) -> Family {
    let types = speeds.values().next().map_or(0, Vec::len);
    let forms: Vec<(f64, usize)> =
        cores.iter().flat_map(|&it| counts.iter().map(move |&count| (it, count))).collect();
    let shape = |&(cores, count): &(f64, usize)| Shape {
        count,
        sizes: vec![Some(Size { cores, memory_gib: GIB_A_CORE * cores }); types],
        parameters: Vec::new(),
    };
    let shapes: Arc<[Shape]> = forms.iter().map(shape).collect();
    let apps = speeds.iter().enumerate().map(|(program, (name, speeds))| {
        let mut draws = Draws::named(0, &[name]);
        let (serial, queueing) = (draws.between(0.01, 0.15), draws.between(0.002, 0.04));
        let crosstalk = draws.between(1e-5, 1e-3);
        let rates = forms.iter().map(|&(cores, count)| {
            let pods = count as f64;
            let up = 1.0 / (serial + (1.0 - serial) / cores);
            let out = pods / (1.0 + (queueing + crosstalk * pods) * (pods - 1.0));
            speeds.iter().map(|speed| 1000.0 * speed * up * out).collect()
        });
        App::new(name, &shapes, rates.collect(), program)
    });
    Family { apps: apps.collect(), shapes }
}
