//! The neural, HTM and reinforcement forecasters.

mod behaviour;
mod gradients;
mod learning;
mod pytorch;
mod reinforcement;

use foresail_forecast::{Forecaster, History, Prediction};
use foresail_series::{Calendar, Time};
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;

const DAY: usize = 1440;

fn random(seed: u64) -> Xoshiro256PlusPlus {
    Xoshiro256PlusPlus::seed_from_u64(seed)
}

/// Drives a model as the league does, from midnight, and runs its jobs at once.
struct Run {
    model: Box<dyn Forecaster>,
    history: History,
    horizon: usize,
}

impl Run {
    fn new(model: impl Forecaster + 'static, horizon: usize) -> Self {
        Self {
            model: Box::new(model),
            history: History::new(Time::default(), Calendar::default()),
            horizon,
        }
    }

    fn minute(&mut self, rate: Option<f64>) -> Option<Prediction> {
        self.history.push(rate);
        self.model.observe(&self.history);
        if let Some(job) = self.model.training(&self.history) {
            assert!(job.work() > 0);
            self.model.install(job.run());
        }
        self.model.predict(&self.history, self.horizon)
    }

    /// The forecast after the last of `rates`.
    fn minutes(&mut self, rates: impl IntoIterator<Item = f64>) -> Option<Prediction> {
        rates.into_iter().fold(None, |_, rate| self.minute(Some(rate)))
    }
}

/// The length of the difference, as a share of the length of `expected`.
fn distance(actual: &[f32], expected: &[f32]) -> f32 {
    assert_eq!(actual.len(), expected.len());
    let apart: f32 = actual.iter().zip(expected).map(|(a, b)| (a - b).powi(2)).sum();
    (apart / expected.iter().map(|value| value * value).sum::<f32>()).sqrt()
}
