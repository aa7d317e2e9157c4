//! Runs the models side by side, scores them and turns their forecasts into one.

mod job;
mod settings;

use std::collections::VecDeque;

use foresail_series::{MINUTE, Series, Time, usable};

pub use job::{JobId, TrainJob};
pub use settings::{BadSettings, Combine, LeagueSettings, MAX_HORIZON};

use crate::{BadParameter, Forecaster, History, Quantiles, Weights, roster};

const READY_MINUTES: usize = 30;
const SCORED_MINUTES: usize = 5;
const TRUSTED_DIFFERENCE: f64 = 0.3;
const KEPT_ERRORS: usize = 3 * 1440;

#[derive(Clone, Debug, PartialEq)]
pub struct Forecast {
    /// Index 0 is one minute ahead.
    pub steps: Vec<Quantiles>,
    /// The highest of the next `peak_minutes`.
    pub peak: Quantiles,
    pub leader: &'static str,
    /// False when no model's relative difference is 0.3 or better, so that HPA+ lets the HPA lead.
    pub trusted: bool,
}

/// How one model is doing.
#[derive(Clone, Debug, PartialEq)]
pub struct Standing {
    pub name: &'static str,
    /// HPA+'s score: the mean relative difference of the last few minutes.
    pub relative_difference: Option<f64>,
    pub minutes_led: u64,
    /// Bytes.
    pub memory: usize,
}

struct Entry {
    model: Box<dyn Forecaster>,
    job: Option<JobId>,
    differences: VecDeque<f64>,
    minutes_led: u64,
}

impl Entry {
    fn score(&self) -> Option<f64> {
        let count = self.differences.len();
        (count > 0).then(|| self.differences.iter().sum::<f64>() / count as f64)
    }
}

/// What was said at one minute.
struct Round {
    next: Vec<Option<f64>>,
    leader: usize,
    /// Roots of each step and then of the peak.
    centre: Vec<f64>,
}

pub struct League {
    settings: LeagueSettings,
    history: History,
    entries: Vec<Entry>,
    /// Newest first.
    rounds: VecDeque<Option<Round>>,
    provisional: Option<(f32, Option<Round>)>,
    errors: Vec<VecDeque<f64>>,
    margins: Vec<[f64; Quantiles::LEVELS.len()]>,
    known: usize,
    jobs: u64,
}

impl League {
    /// A league whose first minute begins at `start`.
    pub fn new(settings: LeagueSettings, start: Time) -> Result<Self, BadSettings> {
        settings.check()?;
        let entry =
            |model| Entry { model, job: None, differences: VecDeque::new(), minutes_led: 0 };
        Ok(Self {
            history: History::new(start, settings.calendar.clone()),
            entries: roster::enrol(&settings)?.into_iter().map(entry).collect(),
            rounds: VecDeque::new(),
            provisional: None,
            errors: vec![VecDeque::new(); settings.horizon + 1],
            margins: vec![Default::default(); settings.horizon + 1],
            known: 0,
            jobs: 0,
            settings,
        })
    }

    /// A league that has learned from the whole minutes of `past`, counted from its start. The
    /// next minute begins at `history().time_ahead(1)`. Costly training is asked for after it.
    pub fn warm(settings: LeagueSettings, past: &Series) -> Result<Self, BadSettings> {
        let mut league = Self::new(settings, past.start())?;
        let minutes = ((past.end() - past.start()) / MINUTE) as usize;
        past.resampled(MINUTE).take(minutes).for_each(|rate| league.close(rate));
        Ok(league)
    }

    /// Closes one minute. `None` is unknown, or kept out of training.
    pub fn observe(&mut self, rate: Option<f64>) -> Vec<TrainJob> {
        self.close(rate);
        let mut jobs = Vec::new();
        for entry in self.entries.iter_mut().filter(|entry| entry.job.is_none()) {
            if let Some(training) = entry.model.training(&self.history) {
                self.jobs += 1;
                entry.job = Some(JobId(self.jobs));
                jobs.push(TrainJob { id: JobId(self.jobs), model: entry.model.name(), training });
            }
        }
        jobs
    }

    fn close(&mut self, rate: Option<f64>) {
        self.history.push(rate);
        if let Some(actual) = self.history.ago(0) {
            self.score(actual);
        }
        self.entries.iter_mut().for_each(|entry| entry.model.observe(&self.history));
        let round = match self.provisional.take() {
            Some((rate, round)) if self.history.ago(0) == Some(f64::from(rate)) => round,
            _ => play(&mut self.entries, &self.history, &self.settings),
        };
        if let Some(round) = &round {
            self.entries[round.leader].minutes_led += 1;
        }
        self.rounds.truncate(self.settings.horizon - 1);
        self.rounds.push_front(round);
    }

    fn score(&mut self, actual: f64) {
        self.known += 1;
        if let Some(Some(round)) = self.rounds.front() {
            for (entry, next) in self.entries.iter_mut().zip(&round.next) {
                let Some(next) = next else { continue };
                entry.differences.truncate(SCORED_MINUTES - 1);
                let sum = (next + actual).max(f64::MIN_POSITIVE);
                entry.differences.push_front(2.0 * (next - actual).abs() / sum);
            }
        }
        let LeagueSettings { horizon, peak_minutes, .. } = self.settings;
        let peak = (0..peak_minutes).filter_map(|ago| self.history.ago(ago)).fold(0.0, f64::max);
        for (target, errors) in self.errors.iter_mut().enumerate() {
            let (age, actual) =
                if target == horizon { (peak_minutes - 1, peak) } else { (target, actual) };
            if let Some(Some(round)) = self.rounds.get(age) {
                errors.truncate(KEPT_ERRORS - 1);
                errors.push_front(actual.sqrt() - round.centre[target]);
            }
            if !errors.is_empty() && (self.known < 120 || self.known.is_multiple_of(120)) {
                let mut sorted = Vec::from(errors.clone());
                sorted.sort_unstable_by(f64::total_cmp);
                self.margins[target] =
                    Quantiles::LEVELS.map(|level| sorted[(level * sorted.len() as f64) as usize]);
            }
        }
    }

    /// Nothing while the league is learning. `under_way` is the provisional rate of the minute
    /// after the last closed one; with it, the steps begin after that minute.
    pub fn forecast(&mut self, under_way: Option<f64>) -> Option<Forecast> {
        if self.minutes_until_ready() > 0 {
            return None;
        }
        let round = match under_way.and_then(usable).map(|rate| rate as f32) {
            None => self.rounds.front()?.as_ref()?,
            Some(rate) => {
                if self.provisional.as_ref().is_none_or(|(seen, _)| *seen != rate) {
                    let round = self.history.with_provisional(rate, |history| {
                        play(&mut self.entries, history, &self.settings)
                    });
                    self.provisional = Some((rate, round));
                }
                self.provisional.as_ref()?.1.as_ref()?
            }
        };
        let widen = |(centre, margins): (&f64, &[f64; 9])| {
            Quantiles::new(margins.map(|margin| (centre + margin).max(0.0).powi(2)))
        };
        let mut steps: Vec<_> = round.centre.iter().zip(&self.margins).map(widen).collect();
        let leader = &self.entries[round.leader];
        Some(Forecast {
            peak: steps.pop()?,
            steps,
            leader: leader.model.name(),
            trusted: leader.score().is_some_and(|score| score <= TRUSTED_DIFFERENCE),
        })
    }

    /// Takes the result of a job. One that this league is not waiting for is ignored.
    pub fn trained(&mut self, id: JobId, weights: Weights) {
        if let Some(entry) = self.entries.iter_mut().find(|entry| entry.job == Some(id)) {
            entry.job = None;
            entry.model.install(weights);
        }
    }

    /// Known minutes still needed before the first forecast.
    pub fn minutes_until_ready(&self) -> usize {
        READY_MINUTES.saturating_sub(self.known)
    }

    pub fn history(&self) -> &History {
        &self.history
    }

    pub fn set_parameter(
        &mut self,
        model: &str,
        name: &str,
        value: f64,
    ) -> Result<(), BadParameter> {
        let entry = self.entries.iter_mut().find(|entry| entry.model.name() == model);
        entry.ok_or_else(|| BadParameter::NoModel(model.into()))?.model.set_parameter(name, value)
    }

    pub fn standings(&self) -> Vec<Standing> {
        let standing = |entry: &Entry| Standing {
            name: entry.model.name(),
            relative_difference: entry.score(),
            minutes_led: entry.minutes_led,
            memory: entry.model.memory(),
        };
        self.entries.iter().map(standing).collect()
    }
}

fn play(entries: &mut [Entry], history: &History, settings: &LeagueSettings) -> Option<Round> {
    let paths: Vec<_> =
        entries.iter_mut().map(|entry| entry.model.predict(history, settings.horizon)).collect();
    let score = |index: usize| entries[index].score().unwrap_or(f64::INFINITY);
    let leader = (0..entries.len())
        .filter(|&index| paths[index].is_some())
        .min_by(|&a, &b| score(a).total_cmp(&score(b)))?;
    let mut centre: Vec<_> =
        paths[leader].as_ref()?.centre.iter().map(|rate| rate.max(0.0).sqrt()).collect();
    centre.push(centre[..settings.peak_minutes].iter().copied().fold(0.0, f64::max));
    let next = paths.iter().map(|path| path.as_ref().map(|path| path.centre[0])).collect();
    Some(Round { next, leader, centre })
}
