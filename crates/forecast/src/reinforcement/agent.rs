use std::collections::BTreeMap;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

/// States beyond this many are not learned, which bounds the table to about 2 MB.
const MOST_STATES: usize = 65_536;

/// Which action's value stands for the future.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rule {
    /// The best one.
    QLearning,
    /// The one that is taken, exploration included.
    Sarsa,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct State {
    /// In coarse steps of the caller's choosing, such as the pods that it would fill.
    pub load: u32,
    pub pods: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Stay,
    Out,
    In,
}

impl Action {
    /// Of actions with the same value, the earlier is taken.
    const ALL: [Self; 3] = [Self::Stay, Self::Out, Self::In];

    /// The pod count after this action.
    pub fn apply(self, pods: u32) -> u32 {
        match self {
            Self::Stay => pods,
            Self::Out => pods.saturating_add(1),
            Self::In => pods.saturating_sub(1),
        }
    }
}

/// Each lies between 0 and 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Learning {
    pub rate: f64,
    /// What a reward is worth when it comes one step later.
    pub discount: f64,
    /// The share of actions that are chosen at random.
    pub exploration: f64,
}

impl Default for Learning {
    fn default() -> Self {
        Self { rate: 0.1, discount: 0.5, exploration: 0.1 }
    }
}

/// Learns the value of each action in each state. Values start at zero, so with rewards that are
/// costs, below zero, it tries every action of a state before it settles on one.
#[derive(Clone, Debug)]
pub struct Agent {
    pub learning: Learning,
    rule: Rule,
    values: BTreeMap<State, [f32; 3]>,
    last: Option<(State, Action)>,
    random: Xoshiro256PlusPlus,
}

impl Agent {
    pub fn new(rule: Rule, seed: u64) -> Self {
        let random = Xoshiro256PlusPlus::seed_from_u64(seed);
        Self { learning: Learning::default(), rule, values: BTreeMap::new(), last: None, random }
    }

    /// Learns that its last action earned `reward` and led to `state`, and chooses the next one.
    /// The reward is ignored at the start of an episode, and when it is not finite.
    pub fn step(&mut self, state: State, reward: f64) -> Action {
        let values = self.values_in(state);
        let action = if self.random.random::<f64>() < self.learning.exploration {
            Action::ALL[self.random.random_range(0..Action::ALL.len())]
        } else {
            best_of(values)
        };
        let valued = if self.rule == Rule::Sarsa { action } else { best_of(values) };
        let target = (reward + self.learning.discount * f64::from(values[valued as usize])) as f32;
        if let Some((before, taken)) = self.last.replace((state, action))
            && target.is_finite()
            && (self.values.len() < MOST_STATES || self.values.contains_key(&before))
        {
            let value = &mut self.values.entry(before).or_default()[taken as usize];
            *value += self.learning.rate as f32 * (target - *value);
        }
        action
    }

    /// Forgets the last action, because the next state will not follow from it.
    pub fn end_episode(&mut self) {
        self.last = None;
    }

    /// The action that it values most, without exploring or learning.
    pub fn best(&self, state: State) -> Action {
        best_of(self.values_in(state))
    }

    /// The discounted reward that it expects of `action`.
    pub fn value(&self, state: State, action: Action) -> f64 {
        f64::from(self.values_in(state)[action as usize])
    }

    /// Bytes, counting the tree's nodes as two thirds full.
    pub fn memory(&self) -> usize {
        size_of::<Self>() + self.values.len() * size_of::<(State, [f32; 3])>() * 3 / 2
    }

    fn values_in(&self, state: State) -> [f32; 3] {
        self.values.get(&state).copied().unwrap_or_default()
    }
}

fn best_of(values: [f32; 3]) -> Action {
    let better = |best: Action, other: Action| {
        if values[other as usize] > values[best as usize] { other } else { best }
    };
    Action::ALL.into_iter().fold(Action::Stay, better)
}
