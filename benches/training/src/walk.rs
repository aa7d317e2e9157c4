//! Makes a model by name and walks it through a trace.

use std::error::Error;
use std::ops::Range;

use cpu_time::ProcessTime;
use foresail_forecast::neural::{Learner, Lstm, Parts, Seq2seq, Seq2seqNetwork, Shape};
use foresail_forecast::reinforcement::Reinforcement;
use foresail_forecast::{Autoregression, Forecaster, History, Htm, Prediction};

use crate::arima::Arima;
use crate::bayesian::Bayesian;
use crate::trace::Trace;

const SEED: u64 = 1;

/// Takes a name and any parameters, such as `lstm,units=32`.
pub fn model(text: &str) -> Result<Box<dyn Forecaster>, Box<dyn Error>> {
    let plain = |deviation| {
        let parts = Parts { attention: false, deviation };
        Seq2seqNetwork::new(Shape { units: 16, past: 15, ahead: 1 }, parts)
    };
    let mut words = text.split(',');
    let mut model: Box<dyn Forecaster> = match words.next().unwrap_or_default() {
        "last-value" => Box::new(Unchanged),
        "ar" => Box::new(Autoregression::default()),
        "arima" => Box::new(Arima::new()),
        "lstm" => Box::new(Lstm::new(SEED)),
        "seq2seq" => Box::new(Seq2seq::new(SEED)),
        "plain-seq2seq" => Box::new(Learner::of("plain-seq2seq", plain(false), SEED)),
        "bnn" => Box::new(Learner::of("bnn", Bayesian::new(plain(false)), SEED)),
        "dubnn" => Box::new(Learner::of("dubnn", Bayesian::new(plain(true)), SEED)),
        "htm" => Box::new(Htm::new(SEED)),
        "q-learning" => Box::new(Reinforcement::q_learning(SEED)),
        "sarsa" => Box::new(Reinforcement::sarsa(SEED)),
        name => return Err(format!("there is no model {name:?}").into()),
    };
    for word in words {
        let (name, value) = word.split_once('=').ok_or(format!("{word:?} is not NAME=VALUE"))?;
        model.set_parameter(name, value.parse()?)?;
    }
    Ok(model)
}

/// Never has a forecast, so that [`Walk::forecast`] gives the last known value.
struct Unchanged;

impl Forecaster for Unchanged {
    fn name(&self) -> &'static str {
        "last-value"
    }

    fn predict(&mut self, _: &History, _: usize) -> Option<Prediction> {
        None
    }

    fn memory(&self) -> usize {
        0
    }
}

pub struct Walk<'a> {
    pub model: Box<dyn Forecaster>,
    /// CPU seconds spent in training jobs.
    pub training: f64,
    trace: &'a Trace,
    history: History,
    horizon: usize,
    last: f64,
}

impl<'a> Walk<'a> {
    pub fn new(name: &str, trace: &'a Trace, horizon: usize) -> Result<Self, Box<dyn Error>> {
        let (model, history) = (model(name)?, trace.empty_history());
        let mut walk = Self { model, training: 0.0, trace, history, horizon, last: 0.0 };
        // This tells the model what horizon to learn.
        walk.forecast();
        Ok(walk)
    }

    pub fn observe(&mut self, minute: usize) {
        self.history.push(self.trace.rates[minute]);
        self.last = self.trace.rates[minute].unwrap_or(self.last);
        self.model.observe(&self.history);
    }

    /// Observes `minutes`, and runs each training job as soon as it is due.
    pub fn learn(&mut self, minutes: Range<usize>) {
        for minute in minutes {
            self.observe(minute);
            if let Some(job) = self.model.training(&self.history) {
                let start = ProcessTime::now();
                self.model.install(job.run());
                self.training += start.elapsed().as_secs_f64();
            }
        }
    }

    /// Where the model has none, the last known value stands in, so all are scored on the same minutes.
    pub fn forecast(&mut self) -> Prediction {
        let unchanged = || Prediction { centre: vec![self.last; self.horizon], spread: None };
        self.model.predict(&self.history, self.horizon).unwrap_or_else(unchanged)
    }
}
