//! A network as a forecaster: when it trains, on what, and for how long.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{Rng, SeedableRng};

use super::batch::{Batch, Example};
use super::examples::{Examples, Gauge, Past, Present};
use super::lanes::LANES;
use super::lstm::LstmNetwork;
use super::network::{Network, REACH, Shape};
use super::seq2seq::{Parts, Seq2seqNetwork};
use super::trainer::Trainer;
use crate::dial::{Dial, turn};
use crate::{BadParameter, Forecaster, History, Parameter, Prediction, Training, Weights};

const FIRST_SHAPE: Shape = Shape { units: 16, past: 15, ahead: 1 };
/// Known minutes before the first job. The wait then doubles, up to the interval.
const FIRST_WAIT: usize = 60;
/// A job shows each known minute at most this often, or it would learn a short history by heart.
const MOST_PASSES: usize = 8;
/// Each job starts Adam afresh, and its first steps are rough.
const WARM_UP_STEPS: f32 = 10.0;

/// HPA+'s LSTM.
pub type Lstm = Learner<LstmNetwork>;

/// Madu's predictor, which also gives a spread.
pub type Seq2seq = Learner<Seq2seqNetwork>;

impl Lstm {
    pub fn new(seed: u64) -> Self {
        Self::of("lstm", LstmNetwork::new(FIRST_SHAPE), seed)
    }
}

impl Seq2seq {
    pub fn new(seed: u64) -> Self {
        Self::of("seq2seq", Seq2seqNetwork::new(FIRST_SHAPE, Parts::MADU), seed)
    }
}

/// Trains in short jobs, each of which goes on from the weights of the one before.
pub struct Learner<N> {
    name: &'static str,
    random: Xoshiro256PlusPlus,
    dials: Dials,
    gauge: Gauge,
    known: usize,
    known_at_last_job: usize,
    /// The longest horizon that was asked for, within reach.
    ahead: usize,
    /// The network of the latest job.
    in_training: N,
    trained: Option<(N, Vec<f32>)>,
}

#[derive(Clone, Copy)]
struct Dials {
    units: Dial,
    past: Dial,
    days: Dial,
    interval: Dial,
    steps: Dial,
    batch: Dial,
    rate: Dial,
}

impl Dials {
    fn all(&mut self) -> [&mut Dial; 7] {
        let Self { units, past, days, interval, steps, batch, rate } = self;
        [units, past, days, interval, steps, batch, rate]
    }
}

impl<N: Network> Learner<N> {
    /// The network's shape gives the parameters their first values.
    pub fn of(name: &'static str, network: N, seed: u64) -> Self {
        let Shape { units, past, ahead } = network.shape();
        Self {
            name,
            random: Xoshiro256PlusPlus::seed_from_u64(seed),
            dials: Dials {
                units: Dial::new("units", units as f64, 1.0, 128.0),
                past: Dial::new("past-minutes", past as f64, 2.0, 120.0),
                days: Dial::new("training-days", 7.0, 1.0, 28.0),
                interval: Dial::new("training-interval", 360.0, 10.0, 10_080.0),
                steps: Dial::new("training-steps", 128.0, 1.0, 100_000.0),
                batch: Dial::new("batch", LANES as f64, LANES as f64, 256.0),
                rate: Dial::new("learning-rate", 0.01, 1e-5, 0.1),
            },
            gauge: Gauge::NEW,
            known: 0,
            known_at_last_job: 0,
            ahead,
            in_training: network,
            trained: None,
        }
    }
}

impl<N: Network> Forecaster for Learner<N> {
    fn name(&self) -> &'static str {
        self.name
    }

    fn observe(&mut self, history: &History) {
        self.gauge.add(history.ago(0));
        self.known += usize::from(history.ago(0).is_some());
    }

    fn predict(&mut self, history: &History, horizon: usize) -> Option<Prediction> {
        self.ahead = self.ahead.max(horizon.min(REACH));
        let (network, weights) = self.trained.as_ref()?;
        let present = Present::read(history, &self.gauge, network.shape(), N::READS)?;
        Some(present.prediction(&network.infer(weights, &present.example), horizon))
    }

    fn training(&mut self, history: &History) -> Option<Box<dyn Training>> {
        let Dials { units, past, days, interval, steps, batch, rate } = self.dials;
        let wait = self.known_at_last_job.max(FIRST_WAIT).min(interval.count());
        let unlearned = self.known - self.known_at_last_job;
        if unlearned < wait || self.known < 2 * past.count() {
            return None;
        }
        self.known_at_last_job = self.known;
        let shape = Shape { units: units.count(), past: past.count(), ahead: self.ahead };
        self.in_training = self.in_training.reshaped(shape);
        let weights = match &self.trained {
            Some((network, weights)) if network.shape().units == shape.units => weights.clone(),
            _ => self.in_training.first_weights(&mut self.random),
        };
        // A model that starts on a long history makes up for some of the jobs it has missed.
        let steps = steps.count() * (unlearned / interval.count()).clamp(1, 12);
        let batches = batch.count().div_ceil(LANES);
        Some(Box::new(Job {
            network: self.in_training.clone(),
            weights,
            past: Past::of(history, (days.value() * 1440.0) as usize),
            steps: steps.min((MOST_PASSES * self.known).div_ceil(batches * LANES)),
            batches,
            rate: rate.value() as f32,
            seed: self.random.next_u64(),
        }))
    }

    fn install(&mut self, Weights(weights): Weights) {
        // Far beyond what training reaches, and small enough that no sum can overflow.
        let sane = weights.iter().all(|weight| weight.abs() < 1e6);
        if sane && weights.len() == self.in_training.size() {
            self.trained = Some((self.in_training.clone(), weights));
        }
    }

    fn parameters(&self) -> Vec<Parameter> {
        { self.dials }.all().map(|dial| dial.parameter()).into()
    }

    /// Takes effect with the next job. Until that is done, the network it has goes on forecasting.
    fn set_parameter(&mut self, name: &str, value: f64) -> Result<(), BadParameter> {
        turn(self.name, self.dials.all(), name, value)
    }

    fn memory(&self) -> usize {
        size_of::<Self>()
            + self.trained.as_ref().map_or(0, |(_, weights)| size_of_val(&weights[..]))
    }
}

struct Job<N> {
    network: N,
    weights: Vec<f32>,
    past: Past,
    steps: usize,
    /// In each step.
    batches: usize,
    rate: f32,
    seed: u64,
}

impl<N: Network> Training for Job<N> {
    fn work(&self) -> u64 {
        self.network.work() * (self.steps * self.batches * LANES) as u64
    }

    fn run(self: Box<Self>) -> Weights {
        let Self { network, weights, past, steps, batches, rate, seed } = *self;
        let examples = Examples::new(&past, network.shape(), N::READS);
        if examples.is_empty() {
            return Weights::default();
        }
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        let mut example = Example::blank(network.shape());
        let mut batches = vec![Batch::blank(&network); batches];
        let mut trainer = Trainer::new(network, weights);
        for step in 0..steps {
            for batch in &mut batches {
                for lane in 0..LANES {
                    examples.draw(&mut random, &mut example);
                    batch.place(lane, &example);
                }
                batch.draw_noise(&mut random);
            }
            // Ending at a rate of zero leaves less of the last batches' noise in the weights.
            let left = 1.0 - step as f32 / steps as f32;
            trainer.step(&batches, rate * left.min((step + 1) as f32 / WARM_UP_STEPS));
        }
        Weights(trainer.into_weights())
    }
}
