//! A log of all that an engine was told, and running a fresh engine through it.

use std::collections::BTreeMap;

use foresail_cluster::ScalerSpec;
use foresail_forecast::{JobId, TrainJob};
use foresail_scale::{Checkpoint, Engine, Input, Observation, Settings};
use foresail_series::{Series, Time, Unit};
use serde::{Deserialize, Serialize};

use super::pilot::with_models;
use super::settings::Facts;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Logged {
    Started {
        spec: Box<ScalerSpec>,
        facts: Facts,
        saved: Option<Checkpoint>,
        seated: bool,
        start: Time,
        step: i64,
        rates: Vec<Option<f64>>,
    },
    Configured {
        spec: Box<ScalerSpec>,
        facts: Facts,
    },
    /// It has been given the full league, or the light one.
    Seated(bool),
    /// With the engine's answer.
    Observed {
        seen: Observation,
        replicas: u32,
        reason: String,
    },
    /// A job is seeded, so its weights need not be kept.
    Trained(JobId),
}

impl Logged {
    pub(super) fn started(
        spec: &ScalerSpec,
        facts: &Facts,
        past: &Series,
        saved: Option<Checkpoint>,
        seated: bool,
    ) -> Self {
        let (spec, facts) = (Box::new(spec.clone()), facts.clone());
        Self::Started {
            spec,
            facts,
            saved,
            seated,
            start: past.start(),
            step: past.step(),
            rates: past.rates().collect(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Difference {
    pub time: Time,
    pub recorded: String,
    pub replayed: String,
}

#[derive(Default)]
pub struct Replay {
    /// With its settings, and whether it is seated.
    engine: Option<(Engine, Settings, bool)>,
    jobs: BTreeMap<JobId, TrainJob>,
    pub decisions: usize,
    pub differences: Vec<Difference>,
}

impl Replay {
    pub fn feed(&mut self, entry: Logged) -> Result<(), String> {
        match (entry, &mut self.engine) {
            (Logged::Started { spec, facts, saved, seated, start, step, rates }, _) => {
                let rates = rates.into_iter().map(|rate| rate.unwrap_or(f64::NAN)).collect();
                let past = Series::new(start, step, Unit::PerSecond, rates)
                    .map_err(|cause| cause.to_string())?;
                let settings = facts.settings(&spec)?;
                let engine = Engine::start(with_models(&settings, seated), &past, saved);
                self.engine = Some((engine.map_err(|cause| cause.to_string())?, settings, seated));
                self.jobs.clear();
            }
            (_, None) => return Err("the recording does not begin with the engine's start".into()),
            (Logged::Configured { spec, facts }, Some((engine, settings, seated))) => {
                *settings = facts.settings(&spec)?;
                let _ = engine.step(Input::Configured(Box::new(with_models(settings, *seated))));
            }
            (Logged::Seated(now), Some((engine, settings, seated))) => {
                *seated = now;
                let _ = engine.step(Input::Configured(Box::new(with_models(settings, now))));
            }
            (Logged::Trained(id), Some((engine, ..))) => {
                if let Some(job) = self.jobs.remove(&id) {
                    let _ = engine.step(Input::Trained(id, job.run()));
                }
            }
            (Logged::Observed { seen, replicas, reason }, Some((engine, ..))) => {
                let output = engine.step(Input::Observed(seen));
                self.jobs.extend(output.jobs.into_iter().map(|job| (job.id, job)));
                let decision = output.decision.ok_or("its time is not after the last one's")?;
                let recorded = format!("{replicas}: {reason}");
                let replayed = format!("{}: {}", decision.replicas, decision.explain());
                self.decisions += 1;
                if recorded != replayed {
                    self.differences.push(Difference { time: seen.now, recorded, replayed });
                }
            }
        }
        Ok(())
    }
}
