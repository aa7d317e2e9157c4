//! Reinforcement learning alone: Q-learning chooses a pod more, a pod fewer, or to stay.
//!
//! The load does not depend on the pods, so the agent explores on paper, by replaying recent
//! minutes. On the workload it only takes the action that it values most.

use std::collections::VecDeque;

use foresail_forecast::reinforcement::{Agent, Rule, State};
use foresail_series::{DAY, MINUTE};

use super::{Context, Proposal, Proposer};
use crate::{Reason, Settings};

/// HPA+ trains its agents on three days.
const REMEMBERED_MINUTES: usize = (3 * DAY / MINUTE) as usize;
/// Minutes of replays before it acts.
const PRACTICE_MINUTES: usize = 30;
const ROUNDS_A_MINUTE: usize = 8;
const EPISODE_MINUTES: usize = 6;
/// Shortfalls are rare and dear, so a value must average over many minutes.
const LEARNING_RATE: f64 = 0.02;
/// Taken from every reward, so that an untried action looks better than one that gains nothing.
const TOLL: f64 = 0.1;
/// A state tells utilisation to 5%, up to twice what the pods can serve.
const LOAD_STEPS: f64 = 20.0;
const HIGHEST_UTILISATION: f64 = 2.0;

pub(super) struct Rl {
    agent: Agent,
    /// The pods that each minute filled, oldest first.
    loads: VecDeque<Option<f64>>,
    /// Minutes from a measurement until an action on it has taken effect.
    lead: usize,
    shortfall_cost: f64,
    rounds: usize,
}

impl Rl {
    pub fn new(settings: &Settings) -> Self {
        let mut agent = Agent::new(Rule::QLearning, settings.seed);
        agent.learning.rate = LEARNING_RATE;
        Self {
            agent,
            loads: VecDeque::new(),
            lead: 1 + ((settings.metric_delay + settings.startup) / MINUTE) as usize,
            shortfall_cost: settings.shortfall_cost,
            rounds: 0,
        }
    }

    /// First on the newest minutes from the count of now, so that no state is new to it for long.
    fn practise(&mut self, pods: u32) {
        let Some(newest) = self.loads.len().checked_sub(EPISODE_MINUTES + self.lead) else {
            return;
        };
        for _ in 0..ROUNDS_A_MINUTE {
            self.play(newest, pods);
            self.rounds += 1;
            // Multiples of two irrational numbers spread evenly over the minutes and the counts.
            let spread = |by: f64| (self.rounds as f64 * by).fract();
            let first = (spread(2_f64.sqrt()) * newest as f64) as usize;
            if let Some(load) = self.loads[first] {
                // From a third of the need to five times it, and a few pods for an idle service.
                let pods = (load + 1.0) * 15_f64.powf(spread(3_f64.sqrt())) / 3.0;
                self.play(first, pods.ceil() as u32);
            }
        }
    }

    /// The reward is what an action saved against staying, once it had taken effect. The whole cost
    /// would drown that one pod in the swings of the load.
    fn play(&mut self, first: usize, mut pods: u32) {
        self.agent.end_episode();
        let mut reward = 0.0;
        for minute in first..first + EPISODE_MINUTES {
            let Some((load, later)) = self.loads[minute].zip(self.loads[minute + self.lead]) else {
                return;
            };
            let cost = |pods: u32| {
                f64::from(pods) + self.shortfall_cost * (later - f64::from(pods)).max(0.0)
            };
            let next = self.agent.step(state(load, pods), reward).apply(pods).max(1);
            (reward, pods) = (cost(pods) - cost(next) - TOLL, next);
        }
    }
}

/// The load is counted for each pod and the pods by their doublings, or a large service would
/// seldom be in a state twice.
fn state(load: f64, pods: u32) -> State {
    let utilisation = (load / f64::from(pods)).min(HIGHEST_UTILISATION);
    State { load: (utilisation * LOAD_STEPS) as u32, pods: pods.ilog2() }
}

impl Proposer for Rl {
    fn propose(&mut self, context: &Context) -> Proposal {
        let in_pods = |rate: f64| context.settings.capacity.pods_for(rate);
        if self.loads.len() == REMEMBERED_MINUTES {
            self.loads.pop_front();
        }
        self.loads.push_back(context.outlook.lesson().map(in_pods));
        let pods = context.seen.replicas.max(1);
        self.practise(pods);

        let Some(load) = context.outlook.rate.map(in_pods) else {
            // The outage guard decides how long capacity is held.
            return Proposal { replicas: 0, reason: Reason::Untrusted };
        };
        let needed = EPISODE_MINUTES + self.lead + PRACTICE_MINUTES;
        let known = self.loads.iter().flatten().take(needed).count();
        if known < needed {
            let reason = Reason::Learning { minutes_left: (needed - known) as u32 };
            return Proposal { replicas: context.original, reason };
        }
        let replicas = self.agent.best(state(load, pods)).apply(pods);
        Proposal { replicas, reason: context.utilisation_reason() }
    }
}
