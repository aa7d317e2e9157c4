//! Reads what one target's step needs. Pods are listed by label and never cached.

use std::collections::BTreeMap;
use std::sync::Arc;

use foresail_cluster::{Error, Key, Kind, Meta, Mode as ScalerMode, Usage, WorkloadProfile};
use foresail_series::Time;
use serde_json::Value;

use super::{Shared, now};
use crate::control::{Counter, Seen, Signals};
use crate::objects::{CpuRange, JobRun, Pod, Workload, owner_of};
use crate::resource::{Findings, Goal, Spec, WorkloadKind};

const LIMIT_RANGE: Kind = Kind { api_version: "v1", plural: "limitranges" };
/// Queries are evaluated so long ago, when their scrapes have arrived.
const SCRAPE_DELAY: i64 = 5;
const RUNS_AT_ONCE: usize = 5;
/// What a scaler in Direct mode plans for, where it names no target.
const USUAL_CPU_TARGET: u32 = 70;

/// The reason and the message of a Ready condition.
pub(super) type Trouble = (&'static str, String);

/// What is the same for every target in a round.
#[derive(Default)]
pub(super) struct Surroundings {
    pub known: Arc<Vec<Findings>>,
    pub best_effort_nodes: Vec<String>,
}

pub(super) fn kind_of(kind: WorkloadKind) -> Kind {
    match kind {
        WorkloadKind::Deployment => Kind::DEPLOYMENT,
        WorkloadKind::StatefulSet => Kind { api_version: "apps/v1", plural: "statefulsets" },
        WorkloadKind::Job => Kind::JOB,
        WorkloadKind::CronJob => Kind { api_version: "batch/v1", plural: "cronjobs" },
    }
}

pub(super) fn profile_key(meta: &Meta, spec: &Spec) -> Key {
    Key::new(&meta.namespace, &WorkloadProfile::name_for(&spec.target_ref.full()))
}

fn unreadable(cause: Error) -> Trouble {
    ("Unreadable", cause.to_string())
}

struct Reader<'a> {
    shared: &'a Shared,
    meta: &'a Meta,
    spec: &'a Spec,
}

pub(super) async fn observe(
    shared: &Shared,
    meta: &Meta,
    spec: &Spec,
    learned_to: Time,
    around: &Surroundings,
) -> Result<Seen, Trouble> {
    let (reader, target) = (Reader { shared, meta, spec }, &spec.target_ref);
    let object =
        reader.find(kind_of(target.kind), &Key::new(&meta.namespace, &target.name)).await?;
    let object = object
        .ok_or_else(|| ("NoTarget", format!("there is no {:?} {}", target.kind, target.name)))?;
    let workload = Workload::of(&object, spec).map_err(|cause| ("NoTarget", cause))?;
    let runs = reader.runs(&object).await?;
    let run = runs.iter().find(|run| !run.is_over()).or(runs.last()).cloned();
    let selector = run.as_ref().map_or(&workload.selector, |run| &run.selector);
    let mut pods = reader.pods(selector, &workload).await?;
    pods.retain(|pod| !pod.succeeded);

    let mut finished = Vec::new();
    let unlearned =
        runs.iter().filter(|run| spec.job.is_some() && run.completed > Some(learned_to));
    for run in unlearned.take(RUNS_AT_ONCE) {
        let pod = reader.pods(&run.selector, &workload).await?.pop().unwrap_or_default();
        finished.push((run.clone(), pod));
    }
    finished.sort_by_key(|(run, _)| run.completed);

    let is_measured = spec.goal() != Goal::BestEffort && pods.iter().any(|pod| pod.running);
    let (usage, signals) = match is_measured {
        true => tokio::join!(reader.usage(selector), reader.signals(&pods, &workload)),
        false => Default::default(),
    };
    let profile = reader.find(Kind::PROFILE, &profile_key(meta, spec)).await?.unwrap_or_default();
    let findings = Findings::of(&profile)
        .map_err(|cause| ("BadProfile", format!("the WorkloadProfile: {cause}")))?;
    Ok(Seen {
        cpu_range: CpuRange::of(&reader.list(LIMIT_RANGE, "").await?),
        now: now(),
        meta: meta.clone(),
        spec: spec.clone(),
        counter: reader.counter(),
        known: around.known.clone(),
        nodes: shared.nodes.all(),
        type_label: shared.options.type_label.clone(),
        best_effort_nodes: around.best_effort_nodes.clone(),
        has_webhook: shared.options.webhook.is_some(),
        paused: shared.host.pause_of(&meta.key()),
        workload,
        run,
        pods,
        finished,
        usage,
        signals,
        findings,
    })
}

impl Reader<'_> {
    async fn find(&self, kind: Kind, key: &Key) -> Result<Option<Value>, Trouble> {
        let host = &self.shared.host;
        host.read(host.cluster().find(&kind.at(key))).await.map_err(unreadable)
    }

    async fn list(&self, kind: Kind, labels: &str) -> Result<Vec<Value>, Trouble> {
        let host = &self.shared.host;
        host.read(host.cluster().list(kind, Some(&self.meta.namespace), labels))
            .await
            .map_err(unreadable)
    }

    /// Oldest first.
    async fn runs(&self, object: &Value) -> Result<Vec<JobRun>, Trouble> {
        let mut runs = match self.spec.target_ref.kind {
            WorkloadKind::Job => vec![JobRun::of(object)],
            WorkloadKind::CronJob => {
                let jobs = self.list(Kind::JOB, "").await?;
                let is_own =
                    |job: &&Value| owner_of(&job["metadata"]).contains(&self.spec.target_ref);
                jobs.iter().filter(is_own).map(JobRun::of).collect()
            }
            WorkloadKind::Deployment | WorkloadKind::StatefulSet => Vec::new(),
        };
        runs.sort_by_key(JobRun::created);
        Ok(runs)
    }

    async fn pods(&self, selector: &str, workload: &Workload) -> Result<Vec<Pod>, Trouble> {
        if selector.is_empty() {
            return Ok(Vec::new());
        }
        let (pods, target) = (self.list(Kind::POD, selector).await?, &self.spec.target_ref);
        // Another workload's pods may have the same labels.
        let own = pods
            .iter()
            .filter(|pod| target.kind.is_batch() || owner_of(&pod["metadata"]).contains(target));
        Ok(own
            .filter_map(|pod| Pod::of(pod, &workload.template.container, &self.spec.parameters))
            .collect())
    }

    async fn usage(&self, selector: &str) -> BTreeMap<String, Usage> {
        let host = &self.shared.host;
        host.read(Usage::list(host.cluster(), &self.meta.namespace, selector))
            .await
            .unwrap_or_default()
    }

    async fn signals(&self, pods: &[Pod], workload: &Workload) -> Signals {
        let mut signals =
            Signals { at: now().floor_to(SCRAPE_DELAY) - SCRAPE_DELAY, ..Signals::default() };
        match self.spec.goal() {
            Goal::Service(service) => {
                signals.latency =
                    self.one("latencyQuery", service.latency_query.clone(), &mut signals).await;
                signals.rate = self.one("rateQuery", service.rate_query(), &mut signals).await;
            }
            Goal::Throughput(goal) => {
                let (namespace, container) = (&self.meta.namespace, &workload.template.container);
                let instructions = pods.iter().find(|pod| pod.running).map(|Pod { name, .. }| {
                    let labels = format!("namespace=\"{namespace}\",pod=\"{name}\",container=\"{container}\"");
                    let window = self.spec.settle() * 2 / 3;
                    format!("sum(rate(container_perf_events_total{{event=\"instructions\",{labels}}}[{window}s]))")
                });
                signals.rate =
                    self.one("query", goal.query.clone().or(instructions), &mut signals).await;
            }
            Goal::Job(job) => {
                for (pod, done) in
                    self.all("progressQuery", job.progress_query.clone(), &mut signals).await
                {
                    let only = if let [only] = pods { Some(only.name.clone()) } else { None };
                    match pod.or(only).zip(Some(done).filter(|done| *done <= 1.001)) {
                        Some((pod, done)) => drop(signals.progress.insert(pod, done)),
                        None => {
                            signals.trouble = Some(
                                "progressQuery must give values from 0 to 1, by pod".to_owned(),
                            )
                        }
                    }
                }
            }
            Goal::BestEffort => {}
        }
        signals
    }

    async fn all(
        &self,
        field: &str,
        query: Option<String>,
        signals: &mut Signals,
    ) -> Vec<(Option<String>, f64)> {
        let Some(query) = query else { return Vec::new() };
        let answer = self.shared.host.query(&query, signals.at, "pod").await;
        answer
            .map_err(|cause| signals.trouble.get_or_insert(format!("{field}: {cause}")))
            .unwrap_or_default()
    }

    async fn one(&self, field: &str, query: Option<String>, signals: &mut Signals) -> Option<f64> {
        match self.all(field, query, signals).await[..] {
            [] => None,
            [(_, value)] => Some(value),
            ref several => {
                signals.trouble = Some(format!(
                    "{field} gives {} series; aggregate them into one",
                    several.len()
                ));
                None
            }
        }
    }

    fn counter(&self) -> Option<Counter> {
        let (host, namespace, target) =
            (&self.shared.host, &self.meta.namespace, self.spec.target_ref.full());
        let scalers = host.scalers_of(namespace, &target);
        let outlook = scalers.iter().find_map(|scaler| {
            let status = scaler.status.as_ref()?;
            Some(status.forecast? / status.demand?).filter(|ratio| ratio.is_finite())
        });
        let acting = scalers.iter().find_map(|it| {
            Some((it, it.spec.as_ref().ok().filter(|it| it.mode != ScalerMode::Observe)?))
        });
        let fixes_capacity = acting.is_some_and(|(_, spec)| spec.pod_capacity.is_some());
        let (name, least, most, cpu_target) =
            match (host.hpas_of(namespace, &target).first(), acting) {
                (Some(hpa), _) => {
                    let mark = hpa.mark().ok().flatten();
                    let cpu_target = mark.as_ref().and_then(|mark| mark.target).or(hpa.cpu_target);
                    (
                        format!("the HPA {}", hpa.meta.name),
                        hpa.baseline(mark.as_ref()),
                        hpa.max_replicas,
                        cpu_target,
                    )
                }
                (None, Some((scaler, spec))) => {
                    let cpu_target = spec.original_target.or(Some(USUAL_CPU_TARGET));
                    (
                        format!("the PredictiveScaler {}", scaler.meta.name),
                        spec.min_replicas?,
                        spec.max_replicas?,
                        cpu_target,
                    )
                }
                (None, None) => return None,
            };
        let (least, cpu_target) =
            (least.max(1), cpu_target.map(|percent| f64::from(percent.max(1)) / 100.0));
        Some(Counter { name, least, most: most.max(least), cpu_target, outlook, fixes_capacity })
    }
}
