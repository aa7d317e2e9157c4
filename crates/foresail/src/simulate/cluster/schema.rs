//! A cluster as it is written in YAML.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use foresail_place::allocate::{Size, Utility};
use foresail_series::Calendar;
use foresail_sim::cluster::{Group, Kind, Measurements, Scenario, Servers, Table};
use foresail_source::file::Location;
use foresail_source::file::measurements::{self, Options, Reading};
use serde::Deserialize;

use crate::output;
use crate::simulate::scenario::traffic;
use crate::simulate::schema::{Load, Seconds, parse};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Cluster {
    #[serde(rename = "version")]
    _version: u32,
    #[serde(rename = "kind")]
    _kind: String,
    duration: Seconds,
    #[serde(default)]
    warm_up: Seconds,
    #[serde(default)]
    seed: u64,
    servers: Vec<ServerType>,
    workloads: Vec<Workloads>,
    #[serde(default)]
    phase_changes: f64,
    #[serde(default)]
    stragglers: f64,
    #[serde(default)]
    lend: bool,
    #[serde(default)]
    parameters: BTreeMap<String, Vec<String>>,
    measurements: Option<Files>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct ServerType {
    name: String,
    count: usize,
    cores: f64,
    memory_gib: f64,
    price: Option<f64>,
    platform: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Workloads {
    kind: Kind,
    count: Option<usize>,
    #[serde(default)]
    after: Seconds,
    #[serde(default)]
    every: Seconds,
    lasting: Option<Seconds>,
    ambition: Option<[f64; 2]>,
    #[serde(default)]
    load: Vec<Load>,
    #[serde(default)]
    named: String,
    #[serde(default)]
    priority: i32,
    cost_limit: Option<f64>,
    utility: Option<Vec<Worth>>,
}

/// What this share of the target is worth an hour.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Worth {
    share: f64,
    value: f64,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Files {
    jobs: PathBuf,
    programs: PathBuf,
    colocated: PathBuf,
}

/// Also returns the files that it names, which are found from `folder`.
pub fn read(text: &str, folder: &Path) -> Result<(Scenario, Vec<PathBuf>), String> {
    let cluster: Cluster = parse(text)?;
    let tables = cluster.measurements.iter().flat_map(|it| [&it.jobs, &it.programs, &it.colocated]);
    let loads = cluster.workloads.iter().flat_map(|it| &it.load).filter_map(|load| match load {
        Load::Mmpp { file, .. } | Load::Trace { file, .. } => Some(file),
        _ => None,
    });
    let files = tables.chain(loads).map(|file| folder.join(file)).collect();
    let measurements = cluster.measurements.map(|files| {
        let [jobs, programs, colocated] =
            [files.jobs, files.programs, files.colocated].map(|it| table(&folder.join(it)));
        Ok::<_, String>(Measurements { jobs: jobs?, programs: programs?, colocated: colocated? })
    });
    let servers = cluster.servers.into_iter().map(|it| Servers {
        name: it.name,
        count: it.count,
        size: Size { cores: it.cores, memory_gib: it.memory_gib },
        price: it.price.unwrap_or(1.0),
        platform: it.platform,
    });
    let workloads = cluster.workloads.into_iter().map(|it| {
        if it.kind == Kind::Job && it.lasting.is_some() {
            return Err(
                "a job's time follows from its ambition, so it takes no `lasting`".to_owned()
            );
        }
        let usual = Group::new(it.kind, it.count.unwrap_or(1));
        let load = it.load.iter().map(|load| traffic(load, folder, &Calendar::default()));
        let points =
            it.utility.map(|points| points.iter().map(|it| (it.share, it.value)).collect());
        Ok(Group {
            after: it.after.0,
            every: it.every.0,
            lasting: it.lasting.map_or(usual.lasting, |time| time.0),
            ambition: it.ambition.unwrap_or(usual.ambition),
            load: load.collect::<Result<_, _>>()?,
            named: it.named,
            priority: it.priority,
            cost_limit: it.cost_limit,
            utility: points.map(Utility::new).transpose().map_err(|cause| cause.to_string())?,
            ..usual
        })
    });
    let scenario = Scenario {
        duration: cluster.duration.0,
        warm_up: cluster.warm_up.0,
        seed: cluster.seed,
        servers: servers.collect(),
        workloads: workloads.collect::<Result<_, _>>()?,
        phase_changes: cluster.phase_changes,
        stragglers: cluster.stragglers,
        lend: cluster.lend,
        parameters: cluster.parameters,
        measurements: measurements.transpose()?,
    };
    Ok((scenario, files))
}

fn table(path: &Path) -> Result<Table, String> {
    let location = Location::Path(path);
    let mut table = measurements::read(location, &Options::default())
        .map_err(|cause| format!("{location}: {cause}"))?;
    let twins = measurements::unify_names(&mut table.runs);
    table
        .warnings
        .iter()
        .chain(&twins)
        .for_each(|warning| output::warn(format_args!("{location}: {warning}")));
    let rows = table.runs.into_iter().filter(|run| run.reading != Reading::NotRun).map(|run| {
        let value = if let Reading::Value(value) = run.reading { Some(value) } else { None };
        (run.workload, run.configuration.into_iter().map(|cell| cell.text).collect(), value)
    });
    Ok(Table { columns: table.columns, rows: rows.collect() })
}
