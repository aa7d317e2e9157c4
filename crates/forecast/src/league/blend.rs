//! Weighs the models by their quantile loss.

use std::array;

use crate::Ladder;
use crate::ladder::{RUNGS, losses};

/// Rungs that share their weights: the body, the shoulder and the tail. The far rungs are passed
/// too seldom to be judged alone.
const BAND_OF_RUNG: [usize; RUNGS] = [0, 0, 0, 1, 1, 2, 2, 2, 2];
const BANDS: usize = 3;
const REWEIGH_MINUTES: u32 = 10;

/// One model's loss beside the blend's, over the minutes when it forecast.
#[derive(Clone, Copy, Debug, Default)]
struct Record {
    own: Ladder,
    blend: Ladder,
    minutes: f32,
}

/// The weights for one target.
#[derive(Clone, Debug)]
pub(super) struct Blend {
    records: Vec<Record>,
    weights: Vec<Ladder>,
    minutes: u32,
}

impl Blend {
    pub(super) fn new(models: usize) -> Self {
        Self {
            records: vec![Record::default(); models],
            weights: vec![[1e-12; RUNGS]; models],
            minutes: 0,
        }
    }

    /// The weighted mean of the ladders, which come with the index of their model.
    pub(super) fn mix<'a>(&self, ladders: impl Iterator<Item = (usize, &'a Ladder)>) -> Ladder {
        let (mut sum, mut total) = ([0.0; RUNGS], [0.0; RUNGS]);
        for (model, ladder) in ladders {
            let weights = &self.weights[model];
            sum = array::from_fn(|rung| sum[rung] + weights[rung] * ladder[rung]);
            total = array::from_fn(|rung| total[rung] + weights[rung]);
        }
        array::from_fn(|rung| sum[rung] / total[rung])
    }

    pub(super) fn learn<'a>(
        &mut self,
        ladders: impl Iterator<Item = (usize, &'a Ladder)>,
        mixed: &Ladder,
        rate: f32,
    ) {
        let blend = losses(mixed, rate);
        for (model, ladder) in ladders {
            let (record, own) = (&mut self.records[model], losses(ladder, rate));
            record.own = array::from_fn(|rung| record.own[rung] + own[rung]);
            record.blend = array::from_fn(|rung| record.blend[rung] + blend[rung]);
            record.minutes += 1.0;
        }
        self.minutes += 1;
        if self.minutes == REWEIGH_MINUTES {
            self.minutes = 0;
            self.reweigh();
        }
    }

    fn reweigh(&mut self) {
        let keep = 1.0 - REWEIGH_MINUTES as f32 / 2880.0;
        let sharpness = [1.0, 0.6, 0.3];
        for (record, weights) in self.records.iter_mut().zip(&mut self.weights) {
            let (mut own, mut blend) = ([1e-20; BANDS], [1e-20; BANDS]);
            for (rung, band) in BAND_OF_RUNG.into_iter().enumerate() {
                own[band] += record.own[rung];
                blend[band] += record.blend[rung];
            }
            // A difference means more the longer it has lasted, and a newcomer starts small.
            let certainty = record.minutes.sqrt();
            let of_band: [f32; BANDS] = array::from_fn(|band| {
                let lead = (blend[band] / own[band]).ln() * sharpness[band] * certainty;
                lead.clamp(-20.0, 20.0).exp() * (record.minutes / 120.0).clamp(1e-3, 1.0)
            });
            *weights = BAND_OF_RUNG.map(|band| of_band[band]);
            for sum in record.own.iter_mut().chain(&mut record.blend).chain([&mut record.minutes]) {
                *sum = (*sum * keep).max(1e-20);
            }
        }
    }

    /// How much a model counts, against others of this blend.
    pub(super) fn weight(&self, model: usize) -> f32 {
        self.weights[model].iter().sum()
    }

    /// A model's loss over the blend's, and the minutes that this rests on.
    pub(super) fn relative_loss(&self, model: usize) -> Option<f32> {
        let Record { own, blend, minutes } = self.records[model];
        (minutes >= 1.0).then(|| own.iter().sum::<f32>() / blend.iter().sum::<f32>().max(1e-20))
    }
}
