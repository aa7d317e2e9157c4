//! The operator's own metrics, in Prometheus' text format.
//!
//! Label values are Kubernetes names and fixed words, so none needs escaping.

use std::fmt::Write;
use std::sync::atomic::{AtomicU64, Ordering};

use foresail_cluster::{Condition, Error, Key, Status};

use super::world::{World, locked};
use crate::control::Outcome;

const WRITE_RESULTS: [&str; 3] = ["done", "conflict", "failed"];

type Figure = fn(&Status) -> Option<f64>;

const GAUGES: [(&str, &str, Figure); 11] = [
    ("desired_replicas", "The floor, count or metric.", |s| Some(s.desired.into())),
    ("replicas", "The workload's replica count.", |s| Some(s.replicas.into())),
    ("pending_replicas", "Pods that are waiting for a node.", |s| Some(s.pending_replicas.into())),
    ("hpa_alone_replicas", "The count that the original HPA would have.", |s| {
        s.hpa_alone.map(f64::from)
    }),
    ("demand", "Requests a second, or cores.", |s| s.demand),
    ("forecast", "The median demand expected one start-up time from now.", |s| s.forecast),
    ("pod_capacity", "The demand that fills one pod.", |s| s.pod_capacity),
    ("startup_seconds", "The start-up time that plans allow for.", |s| {
        Some(s.startup.planned_seconds as f64)
    }),
    ("data_available", "Whether the last sample was fresh and whole.", |s| {
        Some(u8::from(s.condition(Condition::DATA)?.holds()).into())
    }),
    ("full_league", "Whether it has a seat in the pool of full leagues.", |s| {
        Some(u8::from(s.models.as_ref()? == "full").into())
    }),
    ("baseline_replicas", "The user's own minReplicas.", |s| s.baseline.map(f64::from)),
];

#[derive(Default)]
pub(super) struct Counters {
    writes: [AtomicU64; WRITE_RESULTS.len()],
    pub capacity_writes: AtomicU64,
    pub deferred_writes: AtomicU64,
    pub reads: AtomicU64,
    pub decisions: AtomicU64,
    pub missed_ticks: AtomicU64,
}

impl Counters {
    pub fn count_write(&self, error: Option<&Error>) {
        let result = match error {
            None => 0,
            Some(Error::Conflict(_) | Error::NotFound(_)) => 1,
            Some(_) => 2,
        };
        self.writes[result].fetch_add(1, Ordering::Relaxed);
    }
}

#[derive(Default)]
struct Page(String);

impl Page {
    fn family(&mut self, name: &str, help: &str, samples: impl IntoIterator<Item = (String, f64)>) {
        let kind = if name.ends_with("_total") { "counter" } else { "gauge" };
        let _ = write!(self.0, "# HELP foresail_{name} {help}\n# TYPE foresail_{name} {kind}\n");
        for (labels, value) in samples {
            let _ = writeln!(self.0, "foresail_{name}{{{labels}}} {value}");
        }
    }
}

/// Not `namespace`, which a scrape would give the operator's own.
fn labels(key: &Key) -> String {
    format!("scaler_namespace=\"{}\",scaler=\"{}\"", key.namespace, key.name)
}

pub(super) fn render(world: &World) -> String {
    let mut page = Page::default();
    let lease = format!("lease=\"{}\"", world.options.lease);
    let of_operator = |value: Option<f64>| value.map(|value| (lease.clone(), value));
    page.family(
        "leader",
        "Whether this process holds the Lease.",
        of_operator(Some(u8::from(world.is_leading()).into())),
    );
    page.family(
        "added_pods",
        "Pods asked for beyond what the HPAs alone would run.",
        of_operator(Some(world.budget.added() as f64)),
    );
    page.family(
        "added_pods_cap",
        "The most that may be added.",
        of_operator(world.budget.cap().map(f64::from)),
    );
    let writes = WRITE_RESULTS.iter().zip(&world.counters.writes);
    let writes = writes.map(|(result, count)| {
        (format!("result=\"{result}\""), count.load(Ordering::Relaxed) as f64)
    });
    page.family("writes_total", "Writes to the API server, the Lease's aside.", writes);
    let Counters { capacity_writes, deferred_writes, reads, decisions, missed_ticks, .. } =
        &world.counters;
    for (name, help, count) in [
        ("capacity_writes_total", "Floors and counts that were written.", capacity_writes),
        (
            "deferred_writes_total",
            "Floors and counts that --max-writes left to a later tick.",
            deferred_writes,
        ),
        ("reads_total", "Reads of the API server, watches and the Lease's aside.", reads),
        ("decisions_total", "Decisions of all engines.", decisions),
        ("missed_ticks_total", "Ticks that a scaler was too late for.", missed_ticks),
    ] {
        page.family(name, help, of_operator(Some(count.load(Ordering::Relaxed) as f64)));
    }
    let seats = Some(world.pool.seats() as f64);
    page.family("full_league_seats", "The size of the pool of full leagues.", of_operator(seats));

    let scalers = world.own_scalers();
    let live = world.live();
    // A standby answers from the status, so that the metric outlives the leader.
    let metric = scalers.iter().map(|scaler| {
        let key = scaler.meta.key();
        let fresh =
            live.get(&key).and_then(|live| live.figures.as_ref()).map(|(_, status, _)| status);
        (labels(&key), fresh.or(scaler.status.as_ref()).map_or(0.0, Status::gauge))
    });
    page.family("metric_replicas", "The count for an HPA in Metric mode; 0 is no opinion.", metric);

    let figures: Vec<_> =
        live.iter().filter_map(|(key, live)| Some((labels(key), live.figures.as_ref()?))).collect();
    for (name, help, figure) in GAUGES {
        page.family(
            name,
            help,
            figures
                .iter()
                .filter_map(|(labels, (_, status, _))| Some((labels.clone(), figure(status)?))),
        );
    }
    let ready = figures.iter().filter_map(|(labels, (_, status, _))| {
        let ready = status.condition(Condition::READY)?;
        Some((format!("{labels},reason=\"{}\"", ready.reason), u8::from(ready.holds()).into()))
    });
    page.family("ready", "Whether the scaler does what its mode says.", ready);
    let ticks = figures.iter().map(|(labels, (time, ..))| (labels.clone(), time.unix() as f64));
    page.family("last_tick_timestamp_seconds", "When the scaler was last looked at.", ticks);
    let compared = |figure: fn(Outcome) -> u64| {
        figures.iter().flat_map(move |(labels, (.., score))| {
            [("foresail", score.foresail), ("hpa_alone", score.hpa_alone)].map(|(side, outcome)| {
                (format!("{labels},under=\"{side}\""), figure(outcome) as f64)
            })
        })
    };
    page.family(
        "pod_seconds_total",
        "Pod time, on paper.",
        compared(|outcome| outcome.pod_seconds),
    );
    page.family(
        "over_capacity_seconds_total",
        "Time with more demand than ready pods can serve, on paper.",
        compared(|outcome| outcome.seconds_over_capacity),
    );
    page.0 + &locked(&world.guest_metrics)
}
