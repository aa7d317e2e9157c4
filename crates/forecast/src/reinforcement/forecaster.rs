use foresail_series::Time;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{Rng, RngExt, SeedableRng};

use super::agent::{Agent, Learning, Rule, State};
use crate::dial::{Dial, turn};
use crate::typical::Typical;
use crate::{BadParameter, Forecaster, History, Parameter, Prediction};

/// The fleet can grow to this many times its usual size.
const HEADROOM: f64 = 8.0;
/// Taken from every reward, so that an untried action looks better than one that gains nothing.
const TOLL: f64 = 0.1;
const EPISODE_MINUTES: usize = 6;
const REPLAYED_MINUTES: usize = 3 * 1440;
const READY_MINUTES: usize = 30;

/// An agent scales an imaginary fleet to fit the load. What the fleet can serve is the forecast.
pub struct Reinforcement {
    name: &'static str,
    agent: Agent,
    random: Xoshiro256PlusPlus,
    dials: Dials,
    usual: Typical,
    known: usize,
    /// The pods that serve the minute after `observed`.
    pods: Option<u32>,
    observed: Option<Time>,
}

#[derive(Clone, Copy)]
struct Dials {
    /// Pods that the usual load fills.
    fleet: Dial,
    /// Episodes from the past that are played each minute.
    replays: Dial,
    rate: Dial,
    discount: Dial,
    exploration: Dial,
}

impl Dials {
    fn all(&mut self) -> [&mut Dial; 5] {
        let Self { fleet, replays, rate, discount, exploration } = self;
        [fleet, replays, rate, discount, exploration]
    }
}

impl Reinforcement {
    pub fn q_learning(seed: u64) -> Self {
        Self::new("q-learning", Rule::QLearning, seed)
    }

    pub fn sarsa(seed: u64) -> Self {
        Self::new("sarsa", Rule::Sarsa, seed)
    }

    fn new(name: &'static str, rule: Rule, seed: u64) -> Self {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        let agent = Agent::new(rule, random.next_u64());
        let Learning { rate, discount, exploration } = agent.learning;
        let dials = Dials {
            fleet: Dial::new("usual-pods", 8.0, 1.0, 30.0),
            replays: Dial::new("replays", 2.0, 0.0, 1000.0),
            rate: Dial::new("learning-rate", rate, 0.0, 1.0),
            discount: Dial::new("discount", discount, 0.0, 0.99),
            exploration: Dial::new("exploration", exploration, 0.0, 1.0),
        };
        let usual = Typical::new(1440);
        Self { name, agent, random, dials, usual, known: 0, pods: None, observed: None }
    }

    /// The pods that were filled `minutes` ago.
    fn load(&self, history: &History, minutes: usize) -> Option<f64> {
        Some(self.usual.measure(history.ago(minutes)?).min(HEADROOM) * self.dials.fleet.value())
    }

    fn state(&self, load: f64, pods: u32) -> State {
        let most = (HEADROOM * self.dials.fleet.value()) as u32;
        State { load: load.round() as u32, pods: pods.min(most) }
    }

    fn scaled(&self, load: f64, pods: u32) -> u32 {
        let state = self.state(load, pods);
        self.agent.best(state).apply(state.pods)
    }

    /// Plays the minutes up to `last` ago. The load does not depend on the pods, so any count
    /// can be tried against it. The reward is how much closer the action brought the pods to the
    /// load, so a wrong move shows as plainly far from the load as near it.
    fn play(&mut self, history: &History, last: usize, mut pods: u32) {
        self.agent.end_episode();
        let mut before = pods;
        for minutes in (last..last + EPISODE_MINUTES).rev() {
            let Some(load) = self.load(history, minutes) else {
                self.agent.end_episode();
                continue;
            };
            let state = self.state(load, pods);
            let miss = |pods: u32| (load - f64::from(pods)).abs();
            pods = self.agent.step(state, miss(before) - miss(state.pods) - TOLL).apply(state.pods);
            before = state.pods;
        }
    }
}

impl Forecaster for Reinforcement {
    fn name(&self) -> &'static str {
        self.name
    }

    fn observe(&mut self, history: &History) {
        self.observed = Some(history.time_ahead(0));
        self.usual.add(history.ago(0).unwrap_or(0.0));
        let Some(load) = self.load(history, 0) else { return };
        self.known += 1;
        let pods = self.pods.unwrap_or(load.round() as u32);
        self.play(history, 0, pods);
        for _ in 0..self.dials.replays.count() {
            let last = self.random.random_range(0..history.len().min(REPLAYED_MINUTES));
            let near = self.load(history, last + EPISODE_MINUTES).unwrap_or(load).round() as u32;
            let pods = near.saturating_add_signed(self.random.random_range(-3..=3));
            self.play(history, last, pods);
        }
        self.pods = Some(self.scaled(load, pods));
    }

    /// Later minutes are what the agent would go on to do if the load stayed as it is.
    fn predict(&mut self, history: &History, horizon: usize) -> Option<Prediction> {
        let load = self.load(history, 0).filter(|_| self.known >= READY_MINUTES)?;
        let under_way = self.observed != Some(history.time_ahead(0));
        let fleets = std::iter::successors(self.pods, |&pods| Some(self.scaled(load, pods)));
        let capacity = self.usual.size() / self.dials.fleet.value();
        let centre = fleets.skip(usize::from(under_way)).take(horizon);
        Some(Prediction {
            centre: centre.map(|pods| f64::from(pods) * capacity).collect(),
            spread: None,
        })
    }

    fn parameters(&self) -> Vec<Parameter> {
        { self.dials }.all().map(|dial| dial.parameter()).into()
    }

    fn set_parameter(&mut self, name: &str, value: f64) -> Result<(), BadParameter> {
        let before = self.dials.fleet.value();
        turn(self.name, self.dials.all(), name, value)?;
        let Dials { fleet, rate, discount, exploration, .. } = self.dials;
        self.pods = self.pods.map(|pods| (f64::from(pods) * fleet.value() / before).round() as u32);
        self.agent.learning = Learning {
            rate: rate.value(),
            discount: discount.value(),
            exploration: exploration.value(),
        };
        Ok(())
    }

    fn memory(&self) -> usize {
        size_of::<Self>() - size_of::<Agent>() + self.agent.memory()
    }
}
