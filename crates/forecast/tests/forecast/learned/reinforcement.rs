use foresail_forecast::reinforcement::{Action, Agent, Learning, Reinforcement, Rule, State};

use super::{DAY, Run};

#[test]
fn both_rules_learn_to_scale_towards_the_load() {
    for rule in [Rule::QLearning, Rule::Sarsa] {
        let (mut agent, mut pods) = (Agent::new(rule, 1), 1_u32);
        for minute in 0..20_000 {
            let load = [2, 7, 4][minute / 20 % 3];
            pods = agent.step(State { load, pods }, -f64::from(load.abs_diff(pods))).apply(pods);
        }
        let actions = [2, 3, 4, 5, 6].map(|pods| agent.best(State { load: 4, pods }));
        assert_eq!(actions[1..], [Action::Out, Action::Stay, Action::In, Action::In], "{rule:?}");
    }
}

/// In one state, staying earns 1 and moving nothing, and every action is random. With a discount
/// of ½, the best policy's future is worth 2 and the random one's ⅔.
#[test]
fn q_learning_values_the_best_policy_and_sarsa_the_one_it_follows() {
    for (rule, exact) in [(Rule::QLearning, 2.0), (Rule::Sarsa, 4.0 / 3.0)] {
        let (mut agent, state, mut reward) = (Agent::new(rule, 1), State { load: 1, pods: 1 }, 0.0);
        agent.learning = Learning { rate: 0.005, discount: 0.5, exploration: 1.0 };
        for _ in 0..20_000 {
            reward = f64::from(agent.step(state, reward) == Action::Stay);
        }
        let value = agent.value(state, Action::Stay);
        assert!((value - exact).abs() < 0.05, "{rule:?}: {value}");
    }
}

#[test]
fn nothing_is_learned_across_episodes_or_from_a_reward_that_is_not_finite() {
    let (mut agent, state) = (Agent::new(Rule::Sarsa, 1), State { load: 1, pods: 1 });
    for reward in [5.0, f64::NAN, f64::NEG_INFINITY, 1e300] {
        agent.step(state, reward);
    }
    agent.end_episode();
    agent.step(state, 5.0);
    assert_eq!(
        [Action::Stay, Action::Out, Action::In].map(|action| agent.value(state, action)),
        [0.0; 3]
    );
}

#[test]
fn the_table_stops_growing() {
    let mut agent = Agent::new(Rule::QLearning, 1);
    for load in 0..150_000 {
        agent.step(State { load, pods: 1 }, -1.0);
    }
    assert!((1_000_000..2_500_000).contains(&agent.memory()));
}

#[test]
fn the_forecast_follows_a_daily_wave() {
    for model in [Reinforcement::q_learning(1), Reinforcement::sarsa(1)] {
        let mut run = Run::new(model, 1);
        let rate = |minute: usize| {
            100.0 + 70.0 * (std::f64::consts::TAU * minute as f64 / DAY as f64).sin()
        };
        run.minutes((0..2 * DAY).map(rate));
        let miss =
            |minute| (run.minute(Some(rate(minute))).unwrap().centre[0] - rate(minute + 1)).abs();
        let missed = (2 * DAY..3 * DAY).map(miss).sum::<f64>() / DAY as f64;
        // One pod serves about 12.
        assert!(missed < 6.0, "{missed}");
    }
}
