//! Hierarchical temporal memory: encoders, a spatial pooler, a temporal memory and a classifier.

mod classifier;
mod encoders;
mod pooler;
mod temporal;

use std::collections::VecDeque;

use foresail_series::Time;
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;

use crate::dial::{Dial, turn};
use crate::typical::Typical;
use crate::{BadParameter, Forecaster, History, Parameter, Prediction};
use classifier::Classifier;
use encoders::{Bits, encode};
use pooler::{COLUMNS, Columns, Pooler};
use temporal::TemporalMemory;

/// Minutes ahead that get a classifier, once a horizon needs them. Those between are interpolated.
const LEADS: [usize; 13] = [1, 2, 3, 4, 5, 6, 7, 8, 10, 15, 20, 30, 60];
/// The horizon that is learned before any has been asked for.
const FIRST_HORIZON: usize = 8;
const READY_MINUTES: usize = 30;

/// Learns from every minute as it comes, with no training jobs.
pub struct Htm {
    random: Xoshiro256PlusPlus,
    dials: Dials,
    pooler: Pooler,
    temporal: TemporalMemory,
    /// For the first few of [`LEADS`].
    classifiers: Vec<Classifier>,
    /// Of the rate's root, from one minute to the next.
    movement: Typical,
    /// Newest first.
    moments: VecDeque<Option<Moment>>,
    observed: Option<Time>,
    known: usize,
}

/// What the classifiers were shown at one minute.
struct Moment {
    /// The active columns, and after them the cells that fired as predicted.
    active: Vec<u16>,
    /// The root from which later ones are measured.
    anchor: f64,
}

#[derive(Clone, Copy)]
struct Dials {
    cells: Dial,
    past: Dial,
    rate: Dial,
}

impl Dials {
    fn all(&mut self) -> [&mut Dial; 3] {
        [&mut self.cells, &mut self.past, &mut self.rate]
    }
}

impl Htm {
    pub fn new(seed: u64) -> Self {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        let dials = Dials {
            cells: Dial::new("cells-per-column", 4.0, 1.0, 32.0),
            past: Dial::new("past-minutes", 15.0, 1.0, 120.0),
            rate: Dial::new("learning-rate", 0.03, 0.0, 1.0),
        };
        let mut htm = Self {
            pooler: Pooler::new(&mut random),
            temporal: TemporalMemory::new(dials.cells.count(), random.fork()),
            random,
            dials,
            classifiers: Vec::new(),
            movement: Typical::new(360),
            moments: VecDeque::new(),
            observed: None,
            known: 0,
        };
        htm.cover(FIRST_HORIZON);
        htm
    }

    fn cover(&mut self, horizon: usize) {
        let needed = (LEADS.partition_point(|&lead| lead < horizon) + 1).min(LEADS.len());
        while self.classifiers.len() < needed {
            self.classifiers.push(Classifier::new(COLUMNS + self.temporal.cells()));
        }
    }

    /// Takes in the newest minute without learning from it.
    fn perceive(&self, history: &History) -> Option<(Bits, Columns, Moment)> {
        let rate = history.ago(0)?;
        let roots = (0..self.dials.past.count()).filter_map(|ago| history.ago(ago)).map(f64::sqrt);
        let (sum, count) = roots.fold((0.0, 0.0), |(sum, count), root| (sum + root, count + 1.0));
        let (root, mean) = (rate.sqrt(), sum / count);
        let input =
            encode(rate, self.movement.measure(root - mean), history.local_ahead(0).minute_of_day);
        let columns = self.pooler.winners(&input);
        let cells = self.temporal.predicted_in(&columns).into_iter();
        let active = columns.into_iter().chain(cells.map(|cell| (COLUMNS + cell) as u16)).collect();
        Some((input, columns, Moment { active, anchor: (root + mean) / 2.0 }))
    }

    fn learn_outcome(&mut self, root: f64) {
        for (classifier, lead) in self.classifiers.iter_mut().zip(LEADS) {
            if let Some(Some(then)) = self.moments.get(lead - 1) {
                let change = self.movement.measure(root - then.anchor);
                classifier.learn(&then.active, change as f32, self.dials.rate.value() as f32);
            }
        }
    }
}

impl Forecaster for Htm {
    fn name(&self) -> &'static str {
        "htm"
    }

    fn observe(&mut self, history: &History) {
        self.observed = Some(history.time_ahead(0));
        if let Some(root) = history.ago(0).map(f64::sqrt) {
            self.known += 1;
            self.movement.add(history.ago(1).map_or(0.0, |before| (root - before.sqrt()).abs()));
            self.learn_outcome(root);
        }
        let perceived = self.perceive(history);
        match &perceived {
            Some((input, columns, _)) => {
                self.pooler.learn(input, columns);
                self.temporal.step(columns);
            }
            None => self.temporal.reset(),
        }
        self.moments.truncate(LEADS[LEADS.len() - 1] - 1);
        self.moments.push_front(perceived.map(|(_, _, moment)| moment));
    }

    fn predict(&mut self, history: &History, horizon: usize) -> Option<Prediction> {
        self.cover(horizon);
        if self.known < READY_MINUTES {
            return None;
        }
        let under_way;
        let now = if self.observed == Some(history.time_ahead(0)) {
            self.moments.front()?.as_ref()?
        } else {
            under_way = self.perceive(history)?.2;
            &under_way
        };
        let mut centre = Vec::with_capacity(horizon);
        let mut reached = 0.0;
        for (classifier, lead) in self.classifiers.iter().zip(LEADS) {
            let change = f64::from(classifier.expected(&now.active)) * self.movement.size();
            let rate = (now.anchor + change).max(0.0).powi(2);
            let minutes = lead - centre.len();
            centre.extend(
                (1..=minutes)
                    .map(|minute| reached + (rate - reached) * (minute as f64 / minutes as f64)),
            );
            reached = rate;
        }
        centre.resize(horizon, reached);
        Some(Prediction { centre, spread: None })
    }

    fn parameters(&self) -> Vec<Parameter> {
        { self.dials }.all().map(|dial| dial.parameter()).into()
    }

    /// Another number of cells starts the temporal memory and the classifiers afresh.
    fn set_parameter(&mut self, name: &str, value: f64) -> Result<(), BadParameter> {
        turn(self.name(), self.dials.all(), name, value)?;
        if COLUMNS * self.dials.cells.count() != self.temporal.cells() {
            self.temporal = TemporalMemory::new(self.dials.cells.count(), self.random.fork());
            self.moments.clear();
            self.classifiers.clear();
            self.cover(FIRST_HORIZON);
        }
        Ok(())
    }

    fn memory(&self) -> usize {
        let classifiers = self.classifiers.iter().map(Classifier::memory);
        let moments = self.moments.iter().flatten();
        let moments = moments.map(|moment| size_of::<Moment>() + size_of_val(&moment.active[..]));
        self.pooler.memory() + self.temporal.memory() + classifiers.chain(moments).sum::<usize>()
    }
}
