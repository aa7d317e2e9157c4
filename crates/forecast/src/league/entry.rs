//! One model's place in the league.

use super::JobId;
use super::trial::Trial;
use crate::errors::ErrorQuantiles;
use crate::ladder::{MEDIAN, to_rates};
use crate::roster::Entrant;
use crate::targets::Aim;
use crate::{Evidence, Forecaster, History, Ladder};

/// HPA+ scores the last five minutes.
const SCORED_MINUTES: usize = 5;

/// What one model said of one aim.
#[derive(Clone, Copy, Debug)]
pub(super) struct Call {
    pub rates: Ladder,
    /// Of √rate.
    pub centre: f32,
    /// The model's own, or 1.
    spread: f32,
    scale: f32,
}

impl Call {
    /// Keeps the tail near the `highest` rate seen, or near its own median if that breaks records.
    ///
    /// A burst out of silence is an error of hundreds of spreads. So many spreads in the middle
    /// of the next burst would be a rate that the service has never come near. And an
    /// autoregression may explode over a long horizon.
    pub(super) fn cap(&mut self, highest: f32) {
        let ceiling = (2.0 * self.rates[MEDIAN]).clamp(1.1 * highest, 4.0 * highest);
        self.rates = self.rates.map(|rate| if rate > ceiling { ceiling } else { rate });
    }
}

/// What is needed to give quantiles to a model that forecasts only a path.
#[derive(Clone, Default)]
struct PathErrors {
    /// Mean sizes over about an hour and two days, in the model's own spreads if it has any.
    sizes: [f32; 2],
    seen: f32,
    quantiles: ErrorQuantiles,
}

impl PathErrors {
    fn call(&self, centre: f32, spread: Option<f32>) -> Call {
        let size = match spread {
            _ if self.seen >= 5.0 => 0.8 * self.sizes[0] + 0.2 * self.sizes[1],
            Some(_) => 1.0,
            None => 0.05 * centre,
        };
        let spread = spread.unwrap_or(1.0);
        let scale = (size * spread).max(1e-4 * centre + 1e-7);
        Call { rates: to_rates(centre, scale, self.quantiles.quantiles()), centre, spread, scale }
    }

    fn add(&mut self, call: &Call, rate: f32) {
        let error = rate.sqrt() - call.centre;
        self.quantiles.add(error / call.scale, 1.0);
        self.seen += 1.0;
        for (size, span) in self.sizes.iter_mut().zip([60.0, 2880.0]) {
            *size = (*size + (error.abs() / call.spread - *size) / self.seen.min(span)).max(1e-12);
        }
    }
}

/// The relative differences of the last few minutes, newest first.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Differences([Option<f32>; SCORED_MINUTES]);

impl Differences {
    #[must_use]
    pub(super) fn after(mut self, call: Option<&Call>, rate: f32) -> Self {
        self.0.rotate_right(1);
        self.0[0] = call.map(|call| {
            let forecast = call.centre * call.centre;
            2.0 * (forecast - rate).abs() / (forecast + rate).max(f32::MIN_POSITIVE)
        });
        self
    }

    pub(super) fn mean(&self) -> Option<f32> {
        let count = self.0.iter().flatten().count();
        (count > 0).then(|| self.0.iter().flatten().sum::<f32>() / count as f32)
    }
}

pub(super) struct Entry {
    pub model: Box<dyn Forecaster>,
    pub job: Option<JobId>,
    pub differences: Differences,
    pub minutes_led: u64,
    pub work: u64,
    pub trial: Trial,
    path_errors: Vec<PathErrors>,
}

impl Entry {
    pub(super) fn new(Entrant { model, on_trial }: Entrant, targets: usize) -> Self {
        let paths = if model.reads_evidence() { 0 } else { targets };
        Self {
            model,
            job: None,
            differences: Differences::default(),
            minutes_led: 0,
            work: 0,
            trial: if on_trial { Trial::NEW } else { Trial::Exempt },
            path_errors: vec![PathErrors::default(); paths],
        }
    }

    /// A call for each aim, or none at all.
    pub(super) fn calls(
        &mut self,
        history: &History,
        evidence: &[Evidence],
        aims: &[Aim],
    ) -> Vec<Call> {
        if self.trial.is_retired() {
            return Vec::new();
        }
        let mut calls = Vec::with_capacity(aims.len());
        if self.model.reads_evidence() {
            calls.extend(evidence.iter().map_while(|evidence| {
                let Evidence { centre, spread, .. } = *evidence;
                let rates = to_rates(centre, spread, &self.model.error_quantiles(evidence)?);
                Some(Call { rates, centre: rates[MEDIAN].sqrt(), spread, scale: spread })
            }));
        } else {
            let horizon = aims.iter().map(|aim| aim.lead).max().unwrap_or(0);
            let path = self.model.predict(history, horizon).unwrap_or_default();
            calls.extend(aims.iter().map_while(|aim| {
                let steps = path.centre.get(if aim.peak { 0 } else { aim.lead - 1 }..aim.lead)?;
                let believable = steps.iter().all(|rate| rate.abs() <= foresail_series::MAX_RATE);
                let centre = believable.then(|| steps.iter().copied().fold(0.0, f64::max))?;
                let deviation = path.spread.as_ref().and_then(|spread| spread.get(aim.lead - 1));
                let spread = deviation.map(|deviation| (centre + deviation).sqrt() - centre.sqrt());
                let spread = spread.filter(|spread| !spread.is_nan());
                let spread = spread.map(|spread| (spread as f32).clamp(1e-7, 1e6));
                Some(self.path_errors[aim.target].call((centre as f32).sqrt(), spread))
            }));
        }
        if calls.len() < aims.len() {
            calls.clear();
        }
        calls
    }

    /// Learns that the outcome for `target` was `rate`.
    pub(super) fn learn(
        &mut self,
        target: usize,
        call: Option<&Call>,
        evidence: Option<&Evidence>,
        rate: f32,
    ) {
        if let Some(errors) = self.path_errors.get_mut(target) {
            if let Some(call) = call {
                errors.add(call, rate);
            }
        } else if let Some(evidence) = evidence.filter(|_| !self.trial.is_retired())
            && let Some(error) = evidence.error(rate)
        {
            self.model.learn(evidence, error);
        }
    }

    pub(super) fn memory(&self) -> usize {
        self.model.memory() + size_of_val(&self.path_errors[..])
    }
}
