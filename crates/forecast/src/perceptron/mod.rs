//! A small neural network that regresses the quantiles of the evidence's errors.
//!
//! It finds the smooth effects that trees only approach in steps.

mod network;

use rand::RngExt;

use self::network::Network;
use crate::dial::{Dial, turn};
use crate::examples::{Errors, Lesson};
use crate::{
    BadParameter, Evidence, Forecaster, History, Ladder, LeagueSettings, Parameter, Training,
    Weights,
};

const WAIT_MINUTES: usize = 360;
const BATCH: usize = 32;
/// The weights decay half as fast once there are this many examples.
const FEW_EXAMPLES: f32 = 2000.0;

pub(crate) struct Perceptron {
    examples: Errors,
    network: Option<Network>,
    due: usize,
    steps: Dial,
    pace: Dial,
}

impl Perceptron {
    pub(crate) fn new(settings: &LeagueSettings) -> Self {
        Self {
            examples: Errors::new(settings),
            network: None,
            due: WAIT_MINUTES,
            steps: Dial::new("training-steps", 400.0, 1.0, 100_000.0),
            pace: Dial::new("learning-rate", 0.003, 1e-5, 0.1),
        }
    }
}

impl Forecaster for Perceptron {
    fn name(&self) -> &'static str {
        "perceptron"
    }

    fn reads_evidence(&self) -> bool {
        true
    }

    fn error_quantiles(&self, evidence: &Evidence) -> Option<Ladder> {
        Some(self.network.as_ref()?.forecast(&evidence.features, &self.examples.start(evidence)))
    }

    fn learn(&mut self, evidence: &Evidence, error: f32) {
        self.examples.add(evidence, error);
    }

    fn training(&mut self, _history: &History) -> Option<Box<dyn Training>> {
        if self.examples.minutes() < self.due {
            return None;
        }
        self.due = self.examples.minutes() + WAIT_MINUTES;
        Some(Box::new(Descent {
            lesson: self.examples.lesson()?,
            network: self.network.clone(),
            steps: self.steps.count(),
            pace: self.pace.value() as f32,
        }))
    }

    fn install(&mut self, Weights(numbers): Weights) {
        self.network = Network::read(&numbers).or(self.network.take());
    }

    fn parameters(&self) -> Vec<Parameter> {
        vec![self.steps.parameter(), self.pace.parameter()]
    }

    /// Takes effect at the next training.
    fn set_parameter(&mut self, name: &str, value: f64) -> Result<(), BadParameter> {
        turn(self.name(), [&mut self.steps, &mut self.pace], name, value)
    }

    fn memory(&self) -> usize {
        self.examples.memory() + size_of::<Network>()
    }
}

/// RMSProp with weight decay, which goes on from the network of the job before.
struct Descent {
    lesson: Lesson,
    network: Option<Network>,
    steps: usize,
    pace: f32,
}

impl Training for Descent {
    fn work(&self) -> u64 {
        (self.steps * BATCH * 2 * Network::NUMBERS) as u64
    }

    fn run(self: Box<Self>) -> Weights {
        let Lesson { examples, starts, mut rng } = self.lesson;
        let mut network = self.network.unwrap_or_else(|| Network::random(&mut rng));
        let mut squares = [0.0; Network::NUMBERS];
        let decay = FEW_EXAMPLES / (examples.len() as f32 + FEW_EXAMPLES);
        for step in 0..self.steps {
            let mut gradient = Network::ZERO;
            for _ in 0..BATCH {
                let example = examples.get(rng.random_range(0..examples.len()));
                let start = &starts[example.target()];
                network.add_gradient(&example.features(), start, example.outcome, &mut gradient);
            }
            let pace = self.pace * (1.0 - step as f32 / self.steps as f32);
            let fresh = (1.0 / (step + 1) as f32).max(0.01);
            let slopes = gradient.numbers().iter().zip(&mut squares);
            for (weight, (slope, square)) in network.numbers_mut().iter_mut().zip(slopes) {
                *square += fresh * (slope * slope + 1e-8 - *square);
                *weight -= pace * (decay * *weight + slope / square.sqrt());
            }
        }
        Weights(network.numbers().to_vec())
    }
}
