//! Made-up measurements, for a scenario that names none.

use super::{Measurements, Scenario, Table};
use crate::draws::Draws;

const JOBS: usize = 16;
const PROGRAMS: usize = 48;

pub fn measurements(scenario: &Scenario) -> Measurements {
    let (servers, mut draws) = (&scenario.servers, Draws::new(0));
    let table = |columns: &[&str]| Table {
        columns: columns.iter().map(|&it| it.into()).collect(),
        rows: Vec::new(),
    };
    let mut jobs = table(&["machine_type", "nodes", "cores", "memory_gib"]);
    let (mut programs, mut colocated) = (table(&["platform"]), table(&["interferer", "platform"]));
    let speeds: Vec<f64> = servers.iter().map(|_| draws.between(0.7, 1.4)).collect();

    for job in 0..JOBS {
        let (work, serial) = (draws.between(2e4, 1e5), draws.between(0.002, 0.03));
        let data_gib = draws.between(10.0, 150.0);
        for (server, speed) in servers.iter().zip(&speeds) {
            let speed = speed * draws.jitter(0.1);
            for (cores, nodes) in [2.0, 4.0, 8.0]
                .into_iter()
                .flat_map(|c| [2.0, 3.0, 4.0, 6.0, 8.0, 12.0].map(|n| (c, n)))
            {
                let memory = server.size.memory_gib * cores / server.size.cores;
                let spilling = if memory * nodes < data_gib { 2.0 } else { 1.0 };
                let seconds = work / speed * (serial + (1.0 - serial) / (cores * nodes)) * spilling;
                let machine = format!("{}.{cores}", server.name);
                let settings =
                    vec![machine, nodes.to_string(), cores.to_string(), memory.to_string()];
                let outcome =
                    (memory * nodes > data_gib / 8.0).then(|| seconds * draws.jitter(0.04));
                jobs.rows.push((format!("job-{job:02}"), settings, outcome));
            }
        }
    }

    // How much each program needs of two shared resources, which it both suffers and causes.
    let needs: Vec<[f64; 2]> = (0..PROGRAMS).map(|_| [draws.uniform(), draws.uniform()]).collect();
    let name = |program: usize| format!("program-{program:02}");
    for (program, own) in needs.iter().enumerate() {
        for (server, speed) in servers.iter().zip(&speeds) {
            let platform = server.platform.as_ref().unwrap_or(&server.name);
            programs.rows.push((
                name(program),
                vec![platform.clone()],
                Some(draws.jitter(0.15) / speed),
            ));
            for (other, its) in needs.iter().enumerate() {
                let added = 0.6 * (own[0] * its[0] + own[1] * its[1]) * draws.jitter(0.1);
                colocated.rows.push((
                    name(program),
                    vec![name(other), platform.clone()],
                    Some(1.0 + added),
                ));
            }
        }
    }
    for (name, values) in &scenario.parameters {
        tune(&mut jobs, name, values);
    }
    Measurements { jobs, programs, colocated }
}

/// Each job has a best value, and takes up to 60% longer the further along the list from it.
fn tune(jobs: &mut Table, parameter: &str, values: &[String]) {
    jobs.columns.push(parameter.to_owned());
    for (job, settings, seconds) in std::mem::take(&mut jobs.rows) {
        let mut draws = Draws::named(0, &[&job, parameter]);
        let (best, harm) = (draws.below(values.len()), draws.between(0.1, 0.6));
        jobs.rows.extend(values.iter().enumerate().map(|(at, value)| {
            let slowdown = 1.0 + harm * at.abs_diff(best) as f64 / (values.len() - 1).max(1) as f64;
            let settings = settings.iter().chain([value]).cloned().collect();
            (job.clone(), settings, seconds.map(|seconds| seconds * slowdown))
        }));
    }
}
