//! The paper's five scenarios, and detection, with the truth from Scout and Pitot.

use std::path::Path;

use foresail_place::allocate::Size;
use foresail_sim::Traffic;
use foresail_sim::cluster::{self, Group, Kind, Measurements, Outcome, Policy, Scenario, Servers};
use foresail_source::file::measurements::Reading;

use crate::Result;
use crate::matrix::read;
use crate::tables::{Table, mean, percent, quantile};

const HOUR: i64 = 3600;
/// Scout's families, each with its memory and price for a core, and one of Pitot's x86 machines.
const TYPES: [(&str, f64, f64, &str); 3] = [
    ("c4", 1.875, 0.05, "wasmtime-a:hc-10"),
    ("m4", 4.0, 0.05, "wasmtime-a:hc-11"),
    ("r4", 7.625, 0.0665, "wasmtime-a:hc-14"),
];

fn scenario(folder: &Path, servers: usize, cores: f64, duration: i64) -> Result<Scenario> {
    let table = |name: &str| -> Result<cluster::Table> {
        let table = read(&folder.join(name))?;
        let rows = table.runs.into_iter().map(|run| {
            let value = if let Reading::Value(value) = run.reading { Some(value) } else { None };
            (run.workload, run.configuration.into_iter().map(|cell| cell.text).collect(), value)
        });
        Ok(cluster::Table { columns: table.columns, rows: rows.collect() })
    };
    let servers = TYPES.iter().enumerate().map(|(at, &(name, memory, price, platform))| Servers {
        name: name.to_owned(),
        count: (servers + at) / TYPES.len(),
        size: Size { cores, memory_gib: memory * cores },
        price: price * cores,
        platform: Some(platform.to_owned()),
    });
    let measurements = Measurements {
        jobs: table("scout.csv")?,
        programs: table("pitot-runtime.csv")?,
        colocated: table("pitot-interference.csv.gz")?,
    };
    Ok(Scenario {
        duration,
        warm_up: 0,
        seed: 1,
        servers: servers.collect(),
        workloads: Vec::new(),
        phase_changes: 0.0,
        stragglers: 0.0,
        measurements: Some(measurements),
    })
}

fn runs(scenario: &Scenario) -> Result<Vec<Outcome>> {
    Policy::ALL.into_iter().map(|policy| Ok(scenario.run(policy, &|_| {})?)).collect()
}

fn attained(outcome: &Outcome, kind: Kind) -> Vec<f64> {
    outcome.workloads.iter().filter(|it| it.kind == kind).map(|it| it.attained).collect()
}

fn best_effort(count: usize, every: i64) -> Group {
    Group { every, lasting: 900, ..Group::new(Kind::BestEffort, count) }
}

pub fn batch(folder: &Path) -> Result<String> {
    let base = scenario(folder, 40, 16.0, 40 * HOUR)?;
    let hadoop = Group {
        every: 4 * HOUR,
        ambition: [1.0; 2],
        named: "hadoop".into(),
        ..Group::new(Kind::Job, 10)
    };
    let alone = Scenario { workloads: vec![hadoop], ..base.clone() };
    let together = |ambition| {
        let jobs = Group { every: 5, ambition, ..Group::new(Kind::Job, 24) };
        Scenario { workloads: vec![jobs, best_effort(400, 9)], duration: HOUR, ..base.clone() }
    };
    let mut text = String::new();
    for (title, scenario) in [
        ("ten Hadoop jobs", alone),
        ("24 jobs, easy targets", together([0.15, 0.3])),
        ("24 jobs, hard targets", together([0.3, 0.5])),
    ] {
        let mut table = Table::new(&[
            title,
            "time saved, mean",
            "median",
            "most",
            "short of target",
            "utilisation",
        ]);
        let runs = runs(&scenario)?;
        for run in &runs {
            let (own, baseline) = (attained(run, Kind::Job), attained(&runs[0], Kind::Job));
            let saved: Vec<f64> =
                own.iter().zip(baseline).map(|(own, theirs)| 1.0 - theirs / own).collect();
            let figures = [
                mean(&saved),
                quantile(&saved, 0.5),
                quantile(&saved, 1.0),
                run.kinds[0].shortfall,
                run.utilisation,
            ];
            table.row(run.policy, figures.map(percent));
        }
        text += &(table.text() + "\n");
    }
    Ok(text)
}

pub fn services(folder: &Path) -> Result<String> {
    let base = scenario(folder, 40, 16.0, 0)?;
    let spike = Traffic::Spike { rate: 2.0, after: 2 * HOUR, lasting: HOUR / 3 };
    let cases = [
        ("flat", 4, vec![]),
        ("fluctuating", 4, vec![Traffic::Sine { low: 1.0, high: 4.0, period: HOUR }]),
        ("spiking", 4, vec![Traffic::Constant(1.0), spike]),
        ("24 hours", 24, vec![Traffic::Sine { low: 1.0, high: 4.0, period: 24 * HOUR }]),
    ];
    let titles = [&["load"][..], &Policy::ALL.map(Policy::name)].concat();
    let mut table = Table::new(&titles);
    for (name, hours, load) in cases {
        let duration = hours * HOUR;
        let services = Group {
            load,
            lasting: duration,
            ambition: [0.15, 0.3],
            ..Group::new(Kind::Service, 4)
        };
        let workloads = vec![services, best_effort(1000, duration / 1000)];
        let figures =
            runs(&Scenario { duration, workloads, ..base.clone() })?.into_iter().map(|run| {
                let slowdown = 1.0 / mean(&attained(&run, Kind::BestEffort)) - 1.0;
                format!("{}; {}", percent(mean(&attained(&run, Kind::Service))), percent(slowdown))
            });
        table.row(name, figures);
    }
    Ok(format!("Requests within the bound; the slowdown of best effort.\n\n{}", table.text()))
}

/// Twelve workloads for each share, one a second. `pressure` multiplies the targets of all but services.
fn mixed(shares: usize, pressure: f64) -> Vec<Group> {
    let group = |kind, count, every, ambition| Group {
        every,
        ambition,
        lasting: 2 * HOUR,
        ..Group::new(kind, count)
    };
    vec![
        group(Kind::Job, shares, 12, [0.15, 0.3].map(|it| it * pressure)),
        group(Kind::Service, 2 * shares, 6, [0.02, 0.06]),
        Group {
            after: 1,
            ..group(Kind::Throughput, 6 * shares, 2, [0.15, 0.4].map(|it| it * pressure))
        },
        Group {
            after: 2,
            ..group(Kind::Throughput, 3 * shares, 4, [0.15, 0.4].map(|it| it * pressure))
        },
    ]
}

pub fn large(folder: &Path) -> Result<String> {
    let base = Scenario { warm_up: HOUR / 3, ..scenario(folder, 200, 32.0, HOUR)? };
    let spare = vec![Group { lasting: 2 * HOUR, ..best_effort(1200, 1) }];
    let loads = [
        ("moderate load", mixed(100, 1.0)),
        ("high load", mixed(100, 1.3)),
        ("high load and best effort", [mixed(100, 1.3), spare].concat()),
    ];
    let tables = loads.into_iter().map(|(title, workloads)| {
        Ok(utilisation(title, &runs(&Scenario { workloads, ..base.clone() })?))
    });
    Ok(tables.collect::<Result<Vec<_>>>()?.join("\n"))
}

fn utilisation(title: &str, runs: &[Outcome]) -> String {
    let mut table = Table::new(&[
        title,
        "utilisation",
        "times",
        "points",
        "useful",
        "reserved",
        "within 5%",
        "services",
        "jobs",
        "single",
    ]);
    for run in runs {
        let (own, theirs) = (run.utilisation, runs[0].utilisation);
        let against = [
            percent(own),
            format!("{:.2}", own / theirs),
            format!("{:+.1}", 100.0 * (own - theirs)),
        ];
        let met =
            [run.on_target].into_iter().chain(run.kinds.iter().take(3).map(|kind| kind.on_target));
        let shares =
            [run.useful, run.reserved].into_iter().chain(met.filter_map(|rate| rate.share()));
        table.row(run.policy, against.into_iter().chain(shares.map(percent)));
    }
    table.text()
}

pub fn detection(folder: &Path) -> Result<String> {
    let base = scenario(folder, 60, 32.0, 2 * HOUR)?;
    let scenario =
        Scenario { workloads: mixed(20, 1.0), phase_changes: 0.7, stragglers: 4.0, ..base };
    let mut table = Table::new(&["", "share", "of"]);
    for (name, rate) in scenario.run(Policy::Foresail, &|_| {})?.detection.named() {
        table.row(name, [rate.share().map(percent).unwrap_or_default(), rate.out_of.to_string()]);
    }
    Ok(table.text())
}
