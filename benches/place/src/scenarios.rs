//! The paper's five scenarios, and detection, with the truth from Scout and Pitot.

use std::path::Path;

use foresail_bench_sections::tables::{mean, percent, quantile, row, table};
use foresail_place::allocate::Size;
use foresail_sim::Traffic;
use foresail_sim::cluster::{self, Group, Kind, Measurements, Outcome, Policy, Scenario, Servers};
use foresail_source::file::measurements::Reading;

use crate::Result;
use crate::matrix::read;

const HOUR: i64 = 3600;
const SEEDS: [u64; 3] = [1, 2, 3];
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
        lend: false,
        parameters: Default::default(),
        measurements: Some(measurements),
    })
}

/// For each policy, and then for Foresail with lending, a run with each seed.
fn runs(scenario: &Scenario) -> Result<Vec<Vec<Outcome>>> {
    let mut lending = seeded(&Scenario { lend: true, ..scenario.clone() }, Policy::Foresail)?;
    lending.iter_mut().for_each(|run| run.policy = "foresail, lending");
    policies(scenario).chain([Ok(lending)]).collect()
}

fn policies(scenario: &Scenario) -> impl Iterator<Item = Result<Vec<Outcome>>> {
    Policy::ALL.into_iter().map(|policy| seeded(scenario, policy))
}

fn seeded(scenario: &Scenario, policy: Policy) -> Result<Vec<Outcome>> {
    let run = |&seed: &u64| Ok(Scenario { seed, ..scenario.clone() }.run(policy, &|_| {})?);
    SEEDS.iter().map(run).collect()
}

/// The mean over the seeds, and the range.
fn ranged(values: &[f64], spell: impl Fn(f64) -> String) -> String {
    let [low, high] = [0.0, 1.0].map(|level| spell(quantile(values, level)).replace('%', ""));
    let mean = spell(mean(values));
    if low == high { mean } else { format!("{mean} ({low} to {high})") }
}

/// A figure for each seed, from its run and the baseline's.
fn each(
    runs: &[Outcome],
    baseline: &[Outcome],
    figure: impl Fn(&Outcome, &Outcome) -> f64,
) -> Vec<f64> {
    runs.iter().zip(baseline).map(|(run, baseline)| figure(run, baseline)).collect()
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
        let saved = |run: &Outcome, baseline: &Outcome| -> Vec<f64> {
            let pairs = attained(run, Kind::Job).into_iter().zip(attained(baseline, Kind::Job));
            pairs.map(|(own, theirs)| 1.0 - theirs / own).collect()
        };
        let all = runs(&scenario)?;
        let rows = all.iter().map(|runs| {
            let figures = [
                ranged(&each(runs, &all[0], |run, baseline| mean(saved(run, baseline))), percent),
                percent(mean(each(runs, &all[0], |run, baseline| {
                    quantile(&saved(run, baseline), 1.0)
                }))),
                ranged(&each(runs, runs, |run, _| run.kinds[0].shortfall), percent),
                percent(mean(runs.iter().map(|run| run.utilisation))),
            ];
            row(runs[0].policy, figures)
        });
        text += &(table(&[title, "time saved", "at most", "short of target", "utilisation"], rows)
            + "\n");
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
    let (mut served, mut slowed) = (Vec::new(), Vec::new());
    for (name, hours, load) in cases {
        let duration = hours * HOUR;
        let services = Group {
            load,
            lasting: duration,
            ambition: [0.15, 0.3],
            ..Group::new(Kind::Service, 4)
        };
        let workloads = vec![services, best_effort(1000, duration / 1000)];
        let all = policies(&Scenario { duration, workloads, ..base.clone() })
            .collect::<Result<Vec<_>>>()?;
        let cells = |figure: fn(&Outcome) -> f64| {
            row(
                name,
                all.iter().map(|runs| ranged(&Vec::from_iter(runs.iter().map(figure)), percent)),
            )
        };
        served.push(cells(|run| mean(attained(run, Kind::Service))));
        slowed.push(cells(|run| 1.0 / mean(attained(run, Kind::BestEffort)) - 1.0));
    }
    let titles = |title| row(title, Policy::ALL.map(|policy| policy.name().to_owned()));
    Ok([
        table(&titles("requests within the bound"), served),
        table(&titles("slowdown of best effort"), slowed),
    ]
    .join("\n"))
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

pub fn moderate(folder: &Path) -> Result<String> {
    Ok(utilisation("moderate load", &on_200_servers(folder, mixed(100, 1.0))?))
}

pub fn high(folder: &Path) -> Result<String> {
    Ok(utilisation("high load", &on_200_servers(folder, mixed(100, 1.3))?))
}

pub fn filled(folder: &Path) -> Result<String> {
    let spare = vec![Group { lasting: 2 * HOUR, ..best_effort(1200, 1) }];
    let all = on_200_servers(folder, [mixed(100, 1.3), spare].concat())?;
    Ok([utilisation("high load and best effort", &all), by_kind(&all)].join("\n"))
}

fn on_200_servers(folder: &Path, workloads: Vec<Group>) -> Result<Vec<Vec<Outcome>>> {
    runs(&Scenario { workloads, warm_up: HOUR / 3, ..scenario(folder, 200, 32.0, HOUR)? })
}

fn utilisation(title: &str, all: &[Vec<Outcome>]) -> String {
    let rows = all.iter().map(|runs| {
        let each = |figure: fn(&Outcome, &Outcome) -> f64| each(runs, &all[0], figure);
        let figures = [
            percent(mean(each(|run, _| run.utilisation))),
            ranged(&each(|run, baseline| run.utilisation / baseline.utilisation), |it| {
                format!("{it:.2}")
            }),
            format!(
                "{:+.1}",
                100.0 * mean(each(|run, baseline| run.utilisation - baseline.utilisation))
            ),
            percent(mean(each(|run, _| run.useful))),
            percent(mean(each(|run, _| run.reserved))),
            ranged(&each(|run, _| run.on_target.share().unwrap_or(f64::NAN)), percent),
        ];
        row(runs[0].policy, figures)
    });
    table(&[title, "utilisation", "times", "points", "useful", "reserved", "within 5%"], rows)
}

fn by_kind(all: &[Vec<Outcome>]) -> String {
    let rows = all.iter().map(|runs| {
        let cell = |at: usize| {
            let kinds = || runs.iter().map(|run| &run.kinds[at]);
            let [busy, reserved] =
                [mean(kinds().map(|it| it.busy)), mean(kinds().map(|it| it.reserved))];
            format!("{:.1} of {}", 100.0 * busy, percent(reserved))
        };
        row(runs[0].policy, (0..runs[0].kinds.len()).map(cell))
    });
    let kinds = all[0][0].kinds.iter().map(|it| it.kind.name().to_owned());
    table(&row("cores busy, of those reserved", kinds), rows)
}

pub fn detection(folder: &Path) -> Result<String> {
    let base = scenario(folder, 60, 32.0, 2 * HOUR)?;
    let scenario =
        Scenario { workloads: mixed(20, 1.0), phase_changes: 0.7, stragglers: 4.0, ..base };
    let runs: Vec<_> =
        seeded(&scenario, Policy::Foresail)?.iter().map(|run| run.detection.named()).collect();
    let rows = runs[0].iter().enumerate().map(|(at, (name, _))| {
        let shares: Vec<f64> = runs.iter().filter_map(|run| run[at].1.share()).collect();
        row(
            name,
            [
                ranged(&shares, percent),
                runs.iter().map(|run| run[at].1.out_of).sum::<usize>().to_string(),
            ],
        )
    });
    Ok(table(&["", "share", "of"], rows))
}
