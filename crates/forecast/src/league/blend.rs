//! Weighs the models by their quantile loss.

use std::array;

use crate::Ladder;
use crate::ladder::{RUNGS, losses, slopes};

/// Rungs that share their weights: the body, the shoulder and the tail. The far rungs are passed
/// too seldom to be judged alone.
const BAND_OF_RUNG: [usize; RUNGS] = [0, 0, 0, 1, 1, 2, 2, 2, 2];
const BANDS: usize = 3;
type Bands = [f32; BANDS];

/// How much weight follows a model's own loss, and how much its pull on the blend's. The first
/// finds the best model, and the second those that err differently. The tail's evidence is thin.
const LOSS_SHARPNESS: Bands = [0.4, 0.24, 0.12];
const PULL_SHARPNESS: Bands = [1.5, 1.5, 0.7];
const REWEIGH_MINUTES: u32 = 10;
/// What a record keeps at each weighing: a memory of two days.
const KEEP: f32 = 1.0 - REWEIGH_MINUTES as f32 / (2.0 * 1440.0);
/// A newcomer has its full say after this many minutes.
const NEWCOMER_MINUTES: f32 = 120.0;
/// Keeps sums clear of zero, and of subnormal numbers, which are slow.
const TINY: f32 = 1e-20;

/// One model beside the blend, over the minutes when it forecast.
#[derive(Clone, Copy, Debug, Default)]
struct Record {
    own_loss: Ladder,
    blend_loss: Ladder,
    minutes: f32,
    /// How fast the blend's loss would have fallen by moving towards it, since the last weighing.
    new_pull: Ladder,
    pull: [f64; BANDS],
    squared_pull: [f64; BANDS],
}

impl Record {
    /// The logarithm of the blend's loss over its own.
    fn advantage(&self) -> Bands {
        let (own, blend) = (by_band(&self.own_loss), by_band(&self.blend_loss));
        array::from_fn(|band| (blend[band] / own[band]).ln())
    }

    /// The weight for each band, after which the past counts a little less.
    fn weigh(&mut self, lead: usize, par: Bands) -> Bands {
        // The pull of a far target is old news, and following it in full would overshoot.
        let delay = (lead as f32 / REWEIGH_MINUTES as f32).max(1.0);
        let advantage = self.advantage();
        let new_pull = by_band(&std::mem::take(&mut self.new_pull)).map(f64::from);
        let weights = array::from_fn(|band| {
            let (pull, squared) = (&mut self.pull[band], &mut self.squared_pull[band]);
            *pull = *pull * f64::from(KEEP) + new_pull[band];
            *squared = *squared * f64::from(KEEP) + new_pull[band].powi(2);
            // Both are about as many standard errors: an advantage means more the longer it has lasted.
            let by_pull = (*pull / squared.sqrt()) as f32 / delay;
            let by_loss = (advantage[band] - par[band]) * self.minutes.sqrt();
            let merit = LOSS_SHARPNESS[band] * by_loss + PULL_SHARPNESS[band] * by_pull;
            merit.clamp(-20.0, 20.0).exp() * (self.minutes / NEWCOMER_MINUTES).clamp(1e-3, 1.0)
        });
        for sum in self.own_loss.iter_mut().chain(&mut self.blend_loss).chain([&mut self.minutes]) {
            *sum = (*sum * KEEP).max(TINY);
        }
        weights
    }
}

fn by_band(ladder: &Ladder) -> Bands {
    let mut sums = [TINY; BANDS];
    BAND_OF_RUNG.into_iter().zip(ladder).for_each(|(band, value)| sums[band] += value);
    sums
}

/// The weights for one target.
#[derive(Clone, Debug)]
pub(super) struct Blend {
    records: Vec<Record>,
    /// For each model. Each rung's add up to about 1.
    weights: Vec<Ladder>,
    minutes: u32,
    lead: usize,
}

impl Blend {
    pub(super) fn new(models: usize, lead: usize) -> Self {
        Self {
            records: vec![Record::default(); models],
            weights: vec![[1.0 / models as f32; RUNGS]; models],
            minutes: 0,
            lead,
        }
    }

    /// The weighted mean of the ladders, which come with the index of their model. A minute
    /// that lies between this target and `other` trusts a model only as far as both do.
    pub(super) fn mix<'a>(
        &self,
        other: &Self,
        ladders: impl Iterator<Item = (usize, &'a Ladder)>,
    ) -> Ladder {
        let (mut sum, mut total) = ([0.0; RUNGS], [0.0; RUNGS]);
        for (model, ladder) in ladders {
            let (mine, theirs) = (&self.weights[model], &other.weights[model]);
            let weights: Ladder =
                array::from_fn(|r| if mine[r] < theirs[r] { mine[r] } else { theirs[r] });
            sum = array::from_fn(|rung| sum[rung] + weights[rung] * ladder[rung]);
            total = array::from_fn(|rung| total[rung] + weights[rung]);
        }
        array::from_fn(|rung| sum[rung] / total[rung])
    }

    pub(super) fn learn<'a>(
        &mut self,
        ladders: impl Iterator<Item = (usize, &'a Ladder)> + Clone,
        mixed: &Ladder,
        rate: f32,
    ) {
        let (blend, slopes) = (losses(mixed, rate), slopes(mixed, rate));
        for (model, ladder) in ladders.clone() {
            let (record, own) = (&mut self.records[model], losses(ladder, rate));
            record.own_loss = array::from_fn(|rung| record.own_loss[rung] + own[rung]);
            record.blend_loss = array::from_fn(|rung| record.blend_loss[rung] + blend[rung]);
            record.new_pull =
                array::from_fn(|r| record.new_pull[r] + slopes[r] * (mixed[r] - ladder[r]));
            record.minutes += 1.0;
        }
        self.minutes += 1;
        if self.minutes == REWEIGH_MINUTES {
            self.minutes = 0;
            self.reweigh(ladders.map(|(model, _)| model));
        }
    }

    /// Models that are silent now get next to nothing, until they have spoken again.
    fn reweigh(&mut self, speaking: impl Iterator<Item = usize> + Clone) {
        // If the blend did badly before a newcomer came, that is no merit of those who were there.
        let longest = speaking.clone().map(|model| self.records[model].minutes).fold(0.0, f32::max);
        let is_veteran = |record: &Record| record.minutes >= 0.9 * longest;
        let veterans = speaking.clone().map(|model| &self.records[model]).filter(|r| is_veteran(r));
        let par = veterans.map(Record::advantage).fold([0.0; BANDS], |par: Bands, advantage| {
            array::from_fn(|band| par[band].max(advantage[band]))
        });
        self.weights.fill([1e-12; RUNGS]);
        let mut total = [0.0; RUNGS];
        for model in speaking {
            let record = &mut self.records[model];
            let of_band =
                record.weigh(self.lead, if is_veteran(record) { par } else { [0.0; BANDS] });
            self.weights[model] = BAND_OF_RUNG.map(|band| of_band[band]);
            total = array::from_fn(|rung| total[rung] + self.weights[model][rung]);
        }
        for weights in &mut self.weights {
            *weights = array::from_fn(|rung| (weights[rung] / total[rung]).max(1e-12));
        }
    }

    /// A model's say, from 0 to 1.
    pub(super) fn share(&self, model: usize) -> f32 {
        self.weights[model].iter().sum::<f32>() / RUNGS as f32
    }

    /// A model's loss over the blend's.
    pub(super) fn relative_loss(&self, model: usize) -> Option<f32> {
        let Record { own_loss, blend_loss, minutes, .. } = self.records[model];
        let total = |losses: Ladder| losses.iter().sum::<f32>().max(TINY);
        (minutes >= 1.0).then(|| total(own_loss) / total(blend_loss))
    }
}
