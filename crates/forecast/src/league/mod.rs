//! Runs the models side by side, scores them and turns their forecasts into one.

mod blend;
mod calibration;
mod entry;
mod job;
mod panel;
mod settings;
mod trial;

use std::collections::VecDeque;

use foresail_series::{MINUTE, Series, Time, usable};

pub use self::job::{JobId, TrainJob};
use self::panel::{Panel, Round};
pub use self::settings::{BadSettings, Combine, LeagueSettings, MAX_HORIZON};
use crate::targets::Targets;
use crate::{BadParameter, History, Parameter, Quantiles, Roster, Weights, roster};

/// Known minutes before the first forecast.
const READY_MINUTES: usize = 30;
/// A light league that starts on a history learns from this much of it, and only reads the rest.
const LIGHT_LESSON_MINUTES: usize = 5 * 1440;

#[derive(Clone, Debug, PartialEq)]
pub struct Forecast {
    /// Index 0 is one minute ahead.
    pub steps: Vec<Quantiles>,
    /// The highest of the next `peak_minutes`. It is nowhere under any of their steps.
    pub peak: Quantiles,
    /// In a blend, the model that weighs most.
    pub leader: &'static str,
    /// False when no model's relative difference is 0.3 or better, so that HPA+ lets the HPA lead.
    pub trusted: bool,
}

/// How one model is doing.
#[derive(Clone, Debug, PartialEq)]
pub struct Standing {
    pub name: &'static str,
    /// HPA+'s score: the mean relative difference of the last five minutes.
    pub relative_difference: Option<f64>,
    /// Its quantile loss of the last days, over that of the blend.
    pub relative_loss: Option<f64>,
    pub minutes_led: u64,
    /// The multiplications that its training jobs have asked for.
    pub work: u64,
    /// It was costly and did not earn its place, so it rests for two weeks.
    pub retired: bool,
    pub parameters: Vec<Parameter>,
    /// Bytes, with the evidence if it reads any.
    pub memory: usize,
}

/// The forecasters of one service.
///
/// Each minute is forecast from before anything has learned from it. So a forecast made while a
/// minute is under way is also the one on record, if the minute closes at the same rate.
pub struct League {
    targets: Targets,
    history: History,
    panel: Panel,
    /// One for each minute of the horizon, newest first.
    rounds: VecDeque<Round>,
    /// The round of the minute under way, and the rate that it took for it.
    provisional: Option<(f32, Round)>,
    known: usize,
    jobs: u64,
}

impl League {
    /// A league whose first minute begins at `start`.
    pub fn new(settings: LeagueSettings, start: Time) -> Result<Self, BadSettings> {
        settings.check()?;
        let targets = settings.targets();
        Ok(Self {
            panel: Panel::new(roster::enrol(&settings)?, targets.learned(), settings.combine),
            targets,
            history: match settings.roster {
                Roster::Light => History::light(start, settings.calendar),
                _ => History::new(start, settings.calendar),
            },
            rounds: vec![Round::default(); settings.horizon].into(),
            provisional: None,
            known: 0,
            jobs: 0,
        })
    }

    /// A league that has learned from the whole minutes of `past`, counted from its start. The
    /// next minute begins at `history().time_ahead(1)`. Costly training is asked for after it.
    pub fn warm(settings: LeagueSettings, past: &Series) -> Result<Self, BadSettings> {
        let minutes = ((past.end() - past.start()) / MINUTE) as usize;
        Self::of_minutes(settings, past.start(), past.resampled(MINUTE).take(minutes))
    }

    /// A league with other settings that has learned from this one's history. It takes no result
    /// of this one's jobs.
    pub fn successor(&self, settings: LeagueSettings) -> Result<Self, BadSettings> {
        let history = &self.history;
        let start = history.time_ahead(1 - history.len() as i64);
        let rates = (0..history.len()).rev().map(|ago| history.ago(ago));
        Ok(Self { jobs: self.jobs, ..Self::of_minutes(settings, start, rates)? })
    }

    fn of_minutes(
        settings: LeagueSettings,
        start: Time,
        rates: impl ExactSizeIterator<Item = Option<f64>>,
    ) -> Result<Self, BadSettings> {
        let skipped = rates.len().saturating_sub(crate::history::KEPT_MINUTES);
        let lesson =
            if settings.roster == Roster::Light { LIGHT_LESSON_MINUTES } else { usize::MAX };
        let mut league = Self::new(settings, start + skipped as i64 * MINUTE)?;
        let rates: Vec<_> = rates.skip(skipped).collect();
        // Counted in known minutes, or a long gap at the end would leave nothing to learn from.
        let mut known = (0..rates.len()).rev().filter(|&minute| rates[minute].is_some());
        let (read, learned) = rates.split_at(known.nth(lesson).map_or(0, |last| last + 1));
        for rate in read {
            league.history.push(rate.map(|rate| league.panel.believed(rate)));
            league.panel.note_highest(&league.history);
        }
        learned.iter().for_each(|&rate| league.close(rate));
        Ok(league)
    }

    /// Closes one minute. `None` is unknown, or kept out of training.
    pub fn observe(&mut self, rate: Option<f64>) -> Vec<TrainJob> {
        self.close(rate);
        let mut jobs = Vec::new();
        let idle = self
            .panel
            .entries
            .iter_mut()
            .filter(|entry| entry.job.is_none() && !entry.trial.is_retired());
        for entry in idle {
            if let Some(training) = entry.model.training(&self.history) {
                self.jobs += 1;
                entry.job = Some(JobId(self.jobs));
                entry.work = entry.work.saturating_add(training.work());
                jobs.push(TrainJob { id: JobId(self.jobs), model: entry.model.name(), training });
            }
        }
        jobs
    }

    fn close(&mut self, rate: Option<f64>) {
        self.history.push(rate.and_then(usable).map(|rate| self.panel.believed(rate)));
        let (history, learned) = (&self.history, self.targets.learned());
        let mut round = match self.provisional.take() {
            Some((rate, round)) if history.ago(0) == Some(f64::from(rate)) => round,
            _ => self.panel.play(history, self.rounds.front(), learned),
        };
        round.shorten(learned.len());
        if let Some(rate) = history.ago(0) {
            self.known += 1;
            for &aim in learned {
                let earlier = if aim.peak { 1..aim.lead } else { 0..0 };
                let outcome = earlier.filter_map(|ago| history.ago(ago)).fold(rate, f64::max);
                self.panel.settle(history, &self.rounds[aim.lead - 1], aim, outcome as f32);
            }
        }
        self.panel.observe(history, &round);
        self.rounds.pop_back();
        self.rounds.push_front(round);
    }

    /// Nothing while the league is learning, or when no model can see past a long gap.
    /// `under_way` is the provisional rate of the minute after the last closed one; with it, the
    /// steps begin after that minute.
    pub fn forecast(&mut self, under_way: Option<f64>) -> Option<Forecast> {
        if self.minutes_until_ready() > 0 {
            return None;
        }
        let (aims, replayed);
        aims = self.targets.all();
        let round = if let Some(rate) =
            under_way.and_then(usable).map(|rate| self.history.rounded(self.panel.believed(rate)))
        {
            if self.provisional.as_ref().is_none_or(|(seen, _)| *seen != rate) {
                let play = |history: &History| self.panel.play(history, self.rounds.front(), aims);
                self.provisional = Some((rate, self.history.with_provisional(rate, play)));
            }
            &self.provisional.as_ref()?.1
        } else if aims.len() == self.targets.learned().len() {
            self.rounds.front()?
        } else {
            replayed = self.panel.play(&self.history, None, aims);
            &replayed
        };
        let (mut steps, mut peak) = (vec![Quantiles::default(); aims.len() - 1], None);
        for (aim, verdict) in aims.iter().zip(&round.verdicts) {
            let quantiles = Quantiles::new(verdict.calibrated.map(f64::from));
            if aim.peak {
                peak = Some(quantiles);
            } else {
                steps[aim.lead - 1] = quantiles;
            }
        }
        // The peak is learned by itself, and can come out under one of its own minutes.
        let within = aims.iter().find(|aim| aim.peak).map_or(0, |aim| aim.lead);
        let peak = steps[..within].iter().fold(peak?, |peak, step| peak.max(step));
        let leader = self.panel.entries[round.leader].model.name();
        Some(Forecast { steps, peak, leader, trusted: round.trusted })
    }

    /// The last step of the forecast on record, which costs nothing however long the horizon.
    pub fn last_step(&self) -> Option<Quantiles> {
        let verdict = self.rounds.front()?.verdicts.get(self.targets.learned().len() - 2)?;
        (self.minutes_until_ready() == 0).then(|| Quantiles::new(verdict.calibrated.map(f64::from)))
    }

    /// Takes the result of a job. One that this league is not waiting for is ignored.
    pub fn trained(&mut self, id: JobId, weights: Weights) {
        if let Some(entry) = self.panel.entries.iter_mut().find(|entry| entry.job == Some(id)) {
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

    /// The cycles found in the load, in minutes. The hour, the day and the week need no finding.
    pub fn periods(&self) -> Vec<usize> {
        self.panel.analyst.iter().flat_map(|analyst| analyst.periods()).collect()
    }

    pub fn set_parameter(
        &mut self,
        model: &str,
        name: &str,
        value: f64,
    ) -> Result<(), BadParameter> {
        let entry = self.panel.entries.iter_mut().find(|entry| entry.model.name() == model);
        entry.ok_or_else(|| BadParameter::NoModel(model.into()))?.model.set_parameter(name, value)
    }

    /// Bytes that the models and their evidence hold.
    pub fn memory(&self) -> usize {
        let evidence = self.panel.analyst.as_ref().map_or(0, |analyst| analyst.memory());
        evidence + self.panel.entries.iter().map(|entry| entry.memory()).sum::<usize>()
    }

    pub fn standings(&self) -> Vec<Standing> {
        let evidence = self.panel.analyst.as_ref().map_or(0, |analyst| analyst.memory());
        let standings = self.panel.entries.iter().enumerate().map(|(index, entry)| Standing {
            name: entry.model.name(),
            relative_difference: entry.differences.mean().map(f64::from),
            relative_loss: self.panel.relative_loss(index).map(f64::from),
            minutes_led: entry.minutes_led,
            work: entry.work,
            retired: entry.trial.is_retired(),
            parameters: entry.model.parameters(),
            memory: entry.memory() + if entry.model.reads_evidence() { evidence } else { 0 },
        });
        standings.collect()
    }
}
