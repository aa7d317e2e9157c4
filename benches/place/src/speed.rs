//! One classification and placement of a Scout job among 5,000 nodes that are half full.

use std::collections::BTreeSet;
use std::path::Path;

use cpu_time::ThreadTime;
use foresail_bench_sections::tables::{quantile, row, table};
use foresail_place::allocate::{Cluster, Node, NodeType, Shape, Size, Target, Workload};
use foresail_place::classify::{Outcome, Run};
use foresail_place::library::{Findings, Library, Method, Probe};

use crate::Result;
use crate::matrix::Matrix;

const NODES: usize = 5000;
const FAMILIES: [(&str, f64); 3] = [("c4", 30.0), ("m4", 64.0), ("r4", 122.0)];
const TRIALS: usize = 90;

pub fn run(folder: &Path) -> Result<String> {
    let (shapes, jobs) = jobs(&Matrix::scout(folder)?);
    let types = FAMILIES.map(|(name, memory_gib)| NodeType {
        name: name.to_owned(),
        size: Size { cores: 16.0, memory_gib },
        price: 1.0,
        contention: 1.0,
    });
    let nodes = (0..NODES).map(|node| Node { node_type: node % 3, outside: Size::default() });
    let mut cluster = Cluster::new(types.into(), nodes.collect())?;
    let (known, new) = jobs.split_at(jobs.len() - 3);
    let library = Library::learn(Method::Joint, shapes.into(), usize::MAX, known)?;
    let workload = |findings: &Findings| -> Result<Workload> {
        let profile = library.profile(findings)?;
        let rps = profile.rates.iter().flatten().copied().fold(0.0, f64::max) / 2.0;
        Ok(Workload { headroom: 0.1, ..Workload::new(profile, Target::Service { rps }) })
    };
    let residents = known.iter().map(workload).collect::<Result<Vec<_>>>()?;
    let (mut id, mut cores, mut pods) = (0, 0.0, 0);
    while cores < 8.0 * NODES as f64 {
        let plan = cluster
            .submit(id, &residents[id % residents.len()])?
            .plan
            .ok_or("the cluster is full")?;
        cores += plan.pods.iter().map(|pod| pod.size.cores).sum::<f64>();
        (id, pods) = (id + 1, pods + plan.pods.len());
    }

    let mut times: [Vec<f64>; 4] = Default::default();
    for truth in new.iter().cycle().take(TRIALS) {
        let (clock, mut findings) = (ThreadTime::now(), Findings::new());
        let lap = || 1e3 * clock.elapsed().as_secs_f64();
        while let Some(probe) = library.next_probe(&findings, 0)? {
            findings.insert(probe, truth[&probe]);
        }
        let (probed, workload, classified) = (lap(), workload(&findings)?, lap());
        cluster.submit(id, &workload)?;
        let laps = [probed, classified - probed, lap() - classified, lap()];
        cluster.remove(id).ok_or("the job was not placed")?;
        times.iter_mut().zip(laps).for_each(|(times, lap)| times.push(lap));
    }
    let names = ["choosing nine probes", "classifying", "placing", "all"].iter().zip(times);
    let rows = names.map(|(name, times)| {
        row(name, [0.5, 1.0].map(|level| format!("{:.1}", quantile(&times, level))))
    });
    Ok(table(&[&format!("ms of CPU, beside {pods} pods"), "median", "slowest"], rows))
}

/// Scout has no interference, so each job is given some.
fn jobs(scout: &Matrix) -> (Vec<Shape>, Vec<Findings>) {
    let number =
        |cell: usize, column: usize| scout.configurations[cell][column].number.unwrap_or(0.0);
    let form = |cell: usize| (number(cell, 1) as usize, number(cell, 2) as usize);
    let cells = 0..scout.configurations.len();
    let forms = Vec::from_iter(cells.map(form).collect::<BTreeSet<_>>());
    let shapes = forms.iter().map(|&(count, cores)| Shape {
        count,
        sizes: FAMILIES
            .map(|(_, memory_gib)| {
                Some(Size { cores: 16.0, memory_gib }.times(cores as f64 / 16.0))
            })
            .into(),
        parameters: Vec::new(),
    });
    let rate = |&(cell, outcome): &Run| {
        let node_type =
            FAMILIES.iter().position(|it| scout.configurations[cell][0].text.starts_with(it.0))?;
        let probe = Probe::Rate { shape: forms.binary_search(&form(cell)).ok()?, node_type };
        Some((probe, outcome.value().map_or(outcome, |seconds| Outcome::Value(1.0 / seconds))))
    };
    let jobs = scout.rows.iter().enumerate().map(|(job, runs)| {
        let sides = (0..6).flat_map(|resource| {
            let some = Outcome::Value(0.05 * ((job + resource) % 5) as f64);
            [(Probe::Sensitivity { resource }, some), (Probe::Pressure { resource }, some)]
        });
        runs.iter().filter_map(rate).chain(sides).collect()
    });
    (shapes.collect(), jobs.collect())
}
