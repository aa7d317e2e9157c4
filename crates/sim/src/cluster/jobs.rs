//! The truth about jobs, from a table of their runs.

use std::collections::{BTreeMap, BTreeSet};

use foresail_place::allocate::{Shape, Size};

use super::scenario::require;
use super::world::{App, Family};
use super::{BadScenario, Scenario, Table};
use crate::draws::Draws;

const MOST_JOBS: usize = 200;
const MOST_PODS: f64 = 256.0;
const MOST_SHAPES: usize = 1000;

/// Which value each parameter has, the bits of a pod's cores, and the count. Defaults sort first.
type Form = (Vec<usize>, u64, usize);

struct Run<'a> {
    job: &'a str,
    form: Form,
    node_type: usize,
    size: Size,
    seconds: Option<f64>,
}

/// Only the configurations that were measured exist. A job interferes as a program drawn for it.
pub fn family(table: &Table, scenario: &Scenario, programs: usize) -> Result<Family, BadScenario> {
    let (runs, types) = (runs(table, scenario)?, scenario.servers.len());
    let forms = Vec::from_iter(runs.iter().map(|run| &run.form).collect::<BTreeSet<_>>());
    require(
        forms.len() <= MOST_SHAPES,
        "the table of jobs has more than 1,000 sizes, counts and parameters",
    )?;
    for (at, (name, values)) in scenario.parameters.iter().enumerate() {
        for (place, value) in values.iter().enumerate() {
            let rule = format!("no job was measured on these servers with {name} {value:?}");
            require(forms.iter().any(|form| form.0[at] == place), &rule)?;
        }
    }
    let blank = |(values, _, count): &&Form| Shape {
        count: *count,
        sizes: vec![None; types],
        parameters: (scenario.parameters.iter().zip(values))
            .map(|((name, all), &at)| (name.clone(), all[at].clone()))
            .collect(),
    };
    let mut shapes: Vec<Shape> = forms.iter().map(blank).collect();
    let mut times: BTreeMap<&str, BTreeMap<(usize, usize), Vec<f64>>> = BTreeMap::new();
    for run in &runs {
        let shape = forms.partition_point(|&other| *other < run.form);
        shapes[shape].sizes[run.node_type] = Some(run.size);
        if let Some(seconds) = run.seconds {
            times
                .entry(run.job)
                .or_default()
                .entry((shape, run.node_type))
                .or_default()
                .push(seconds);
        }
    }
    require(times.len() <= MOST_JOBS, "the table of jobs has more than 200 of them")?;
    let apps = times.into_iter().map(|(name, times)| {
        let mut rates = vec![vec![0.0; types]; shapes.len()];
        for ((shape, node_type), repeats) in times {
            rates[shape][node_type] = repeats.len() as f64 / repeats.iter().sum::<f64>();
        }
        App::new(name, &shapes, rates, Draws::named(0, &[name]).below(programs))
    });
    Ok(Family { apps: apps.collect(), shapes: shapes.into() })
}

/// Those that the scenario's servers and parameters allow.
fn runs<'a>(table: &'a Table, scenario: &Scenario) -> Result<Vec<Run<'a>>, BadScenario> {
    let columns = scenario.parameters.keys().map(|name| table.column("jobs", name));
    let columns: Vec<usize> = columns.collect::<Result<_, _>>()?;
    let rows = table.select("jobs", ["machine_type", "nodes", "cores", "memory_gib"])?;
    let mut runs = Vec::new();
    for ((job, [machine, numbers @ ..], seconds), (_, settings, _)) in
        rows.into_iter().zip(&table.rows)
    {
        let [nodes, cores, memory_gib] = numbers.map(|number| number.parse().unwrap_or(0.0));
        let sound = (1.0..=MOST_PODS).contains(&nodes) && cores > 0.0 && memory_gib > 0.0;
        require(
            sound,
            "in the table of jobs, nodes are from 1 to 256, and cores and memory_gib above 0",
        )?;
        let (family, size) =
            (machine.rsplit_once('.').map_or(machine, |it| it.0), Size { cores, memory_gib });
        let node_type =
            scenario.servers.iter().position(|it| it.name == family && size.fits(it.size));
        let values = scenario.parameters.values().zip(&columns).map(|(values, &column)| {
            let setting = settings.get(column)?;
            values.iter().position(|value| is_same(value, setting))
        });
        if let (Some(node_type), Some(values)) = (node_type, values.collect()) {
            runs.push(Run {
                job,
                form: (values, cores.to_bits(), nodes as usize),
                node_type,
                size,
                seconds,
            });
        }
    }
    Ok(runs)
}

/// 4 and 4.0 are one value.
fn is_same(a: &str, b: &str) -> bool {
    a == b || a.parse::<f64>().is_ok_and(|a| b.parse() == Ok(a))
}
