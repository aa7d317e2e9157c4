//! The models together: what they say at one minute, and what they learn when it comes true.

use super::Combine;
use super::blend::Blend;
use super::calibration::{Busyness, Calibration};
use super::entry::{Call, Differences, Entry};
use crate::evidence::Analyst;
use crate::ladder::MEDIAN;
use crate::roster::Entrant;
use crate::targets::Aim;
use crate::{Evidence, History, Ladder};

/// HPA+ lets the HPA lead when no model's relative difference is this good.
const TRUSTED_DIFFERENCE: f32 = 0.3;
const HIGHEST_MEMORY_MINUTES: f32 = 14.0 * 1440.0;
/// The most that one minute may multiply the highest rate by.
const LARGEST_LEAP: f32 = 10.0;

/// Everything that was said at one minute. Each list follows the aims, or is empty.
#[derive(Clone, Debug, Default)]
pub(super) struct Round {
    evidence: Vec<Evidence>,
    /// For each model.
    calls: Vec<Vec<Call>>,
    /// For each model, with this minute counted.
    differences: Vec<Differences>,
    pub verdicts: Vec<Verdict>,
    pub leader: usize,
    pub trusted: bool,
}

/// What the league made of the calls for one aim.
#[derive(Clone, Copy, Debug)]
pub(super) struct Verdict {
    blended: Ladder,
    busy: f32,
    pub calibrated: Ladder,
}

impl Round {
    fn ladders(&self, index: usize) -> impl Iterator<Item = (usize, &Ladder)> + Clone {
        let calls = self.calls.iter().enumerate();
        calls.filter_map(move |(model, calls)| Some((model, &calls.get(index)?.rates)))
    }

    /// Drops all but the first `aims`.
    pub(super) fn shorten(&mut self, aims: usize) {
        fn keep<T>(list: &mut Vec<T>, length: usize) {
            if list.len() > length {
                list.truncate(length);
                list.shrink_to_fit();
            }
        }
        keep(&mut self.evidence, aims);
        keep(&mut self.verdicts, aims);
        self.calls.iter_mut().for_each(|calls| keep(calls, aims));
    }
}

pub(super) struct Panel {
    pub entries: Vec<Entry>,
    /// There if any model reads its evidence.
    pub analyst: Option<Analyst>,
    combine: Combine,
    /// For each target.
    blends: Vec<Blend>,
    /// The blends to go back to when a holiday is over.
    before_holiday: Option<Vec<Blend>>,
    calibrations: Vec<Calibration>,
    busyness: Busyness,
    /// The highest rate so far, slowly fading.
    highest: f32,
}

impl Panel {
    pub(super) fn new(models: Vec<Entrant>, aims: &[Aim], combine: Combine) -> Self {
        let targets = aims.len();
        let evidence_is_read = models.iter().any(|entrant| entrant.model.reads_evidence());
        Self {
            analyst: evidence_is_read.then(|| Analyst::new(targets)),
            combine,
            blends: aims.iter().map(|aim| Blend::new(models.len(), aim.lead)).collect(),
            before_holiday: None,
            calibrations: aims.iter().map(|aim| Calibration::new(aim.lead)).collect(),
            busyness: Busyness::default(),
            highest: 0.0,
            entries: models.into_iter().map(|model| Entry::new(model, targets)).collect(),
        }
    }

    /// The rate, cut to a bounded leap above the highest. A true surge is followed within minutes,
    /// and a counter's glitch does not stay in every model for weeks.
    pub(super) fn believed(&self, rate: f64) -> f64 {
        if self.highest > 0.0 { rate.min(f64::from(LARGEST_LEAP * self.highest)) } else { rate }
    }

    /// Forecasts the aims. `previous` is the round of the minute before, if the newest minute of
    /// the history has not been through [`observe`](Self::observe).
    pub(super) fn play(
        &mut self,
        history: &History,
        previous: Option<&Round>,
        aims: &[Aim],
    ) -> Round {
        let assess = |analyst: &mut Analyst| analyst.assess(history, previous.is_some(), aims);
        let evidence = self.analyst.as_mut().map(assess).unwrap_or_default();
        let calls = self.entries.iter_mut().map(|entry| entry.calls(history, &evidence, aims));
        let mut calls: Vec<Vec<Call>> = calls.collect();
        let highest = self.highest.max(history.ago(0).unwrap_or(0.0) as f32);
        calls.iter_mut().flatten().for_each(|call| call.cap(highest));
        let differences = self.entries.iter().enumerate().map(|(model, entry)| {
            previous.zip(history.ago(0)).map_or(entry.differences, |(previous, rate)| {
                let call = previous.calls.get(model).and_then(|calls| calls.first());
                entry.differences.after(call, rate as f32)
            })
        });
        let mut round =
            Round { evidence, calls, differences: differences.collect(), ..Round::default() };
        let Some(leader) = self.leader(&round) else { return round };
        round.leader = leader;
        round.trusted = round.calls.iter().zip(&round.differences).any(|(calls, differences)| {
            !calls.is_empty() && differences.mean().is_some_and(|mean| mean <= TRUSTED_DIFFERENCE)
        });
        round.verdicts = (aims.iter().enumerate())
            .map(|(index, aim)| {
                let nearer = &self.blends[aim.target - usize::from(aim.nearness > 0.0)];
                let blended = self.blends[aim.target].mix(nearer, round.ladders(index));
                let chosen = match self.combine {
                    Combine::Leader => &round.calls[leader][index].rates,
                    Combine::Blend => &blended,
                };
                let busy = self.busyness.of(chosen[MEDIAN]);
                Verdict {
                    blended,
                    busy,
                    calibrated: self.calibrations[aim.target].apply(chosen, busy),
                }
            })
            .collect();
        round
    }

    fn leader(&self, round: &Round) -> Option<usize> {
        let demerit = |model: usize| match self.combine {
            Combine::Leader => round.differences[model].mean().unwrap_or(f32::INFINITY),
            Combine::Blend => -self.share(model),
        };
        let candidates = round.ladders(0).map(|(model, _)| (model, demerit(model)));
        candidates.min_by(|a, b| a.1.total_cmp(&b.1)).map(|(model, _)| model)
    }

    /// Learns that the outcome of a learned aim of `round` was `rate`.
    pub(super) fn settle(&mut self, history: &History, round: &Round, aim: Aim, rate: f32) {
        let (target, evidence) = (aim.target, round.evidence.get(aim.target));
        if let (Some(analyst), Some(evidence)) = (&mut self.analyst, evidence) {
            analyst.learn(history, evidence, rate);
        }
        for (entry, calls) in self.entries.iter_mut().zip(&round.calls) {
            entry.learn(target, calls.get(target), evidence, rate);
        }
        if let Some(verdict) = round.verdicts.get(target) {
            self.blends[target].learn(round.ladders(target), &verdict.blended, rate);
            self.calibrations[target].learn(&verdict.calibrated, verdict.busy, rate);
        }
    }

    pub(super) fn note_highest(&mut self, history: &History) {
        self.highest = (self.highest * (1.0 - 1.0 / HIGHEST_MEMORY_MINUTES))
            .max(history.ago(0).unwrap_or(0.0) as f32);
    }

    /// Takes the newest minute, and the round that was played with it.
    pub(super) fn observe(&mut self, history: &History, round: &Round) {
        self.note_highest(history);
        if history.local_ahead(1).holiday {
            self.before_holiday.get_or_insert_with(|| self.blends.clone());
        } else if let Some(blends) = self.before_holiday.take() {
            self.blends = blends;
        }
        if let Some(analyst) = &mut self.analyst {
            analyst.observe(history, &round.evidence);
        }
        for (entry, differences) in self.entries.iter_mut().zip(&round.differences) {
            entry.differences = *differences;
            if !entry.trial.is_retired() {
                entry.model.observe(history);
            }
        }
        if let Some(verdict) = round.verdicts.first() {
            self.entries[round.leader].minutes_led += 1;
            self.busyness.add(verdict.blended[MEDIAN]);
        }
        for (model, calls) in round.calls.iter().enumerate() {
            let share = (!calls.is_empty()).then(|| self.share(model));
            let trial = self.entries[model].trial.after(share, || self.relative_loss(model));
            self.entries[model].trial = trial;
        }
    }

    /// A model's say in the blend, as a mean over the targets.
    fn share(&self, model: usize) -> f32 {
        self.blends.iter().map(|blend| blend.share(model)).sum::<f32>() / self.blends.len() as f32
    }

    /// A model's recent quantile loss over the blend's, as a mean over the targets.
    pub(super) fn relative_loss(&self, model: usize) -> Option<f32> {
        let each = self.blends.iter().map(|blend| blend.relative_loss(model));
        Some(each.sum::<Option<f32>>()? / self.blends.len() as f32)
    }
}
