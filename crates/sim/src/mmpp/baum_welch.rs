//! Expectation-maximisation for a hidden Markov chain that emits Poisson counts.

use super::normalise;

const MOST_ROUNDS: usize = 200;
/// A round that gains less log-likelihood than this for each known step is the last.
const SETTLED_GAIN: f64 = 1e-5;
/// Or less than this share of what is left unexplained, which large counts make huge.
const SETTLED_SHARE: f64 = 1e-4;
/// Added to every count of moves. Large counts rule out all states but one, and the forward pass
/// would divide by zero if the move to that state were impossible.
const RARE_MOVE: f64 = 1e-9;
/// Keeps the logarithm of a silent state's mean finite.
const LEAST_MEAN: f64 = 1e-300;
/// A state this much less likely than the best, as a logarithm, is ruled out. That also keeps
/// slow subnormal numbers out of the sums.
const NEGLIGIBLE: f64 = -100.0;

pub(super) struct Chain {
    /// Requests in a step, for each state.
    pub means: Vec<f64>,
    pub transitions: Vec<Vec<f64>>,
    /// The log-likelihood, less that of giving each step a rate of its own.
    pub log_likelihood: f64,
}

impl Chain {
    /// Climbs from `means` to a local maximum of the likelihood. An unknown count tells nothing of
    /// its state, but the chain still moves through it.
    pub fn learn(counts: &[Option<f64>], means: Vec<f64>, on_round: &dyn Fn(f64)) -> Self {
        let states = means.len();
        let sticky = |from: usize| {
            (0..states).map(|to| 0.2 / states as f64 + if to == from { 0.8 } else { 0.0 }).collect()
        };
        let transitions = (0..states).map(sticky).collect();
        let mut chain = Self { means, transitions, log_likelihood: f64::NEG_INFINITY };
        let least_gain = SETTLED_GAIN * counts.iter().flatten().count() as f64;
        let mut filtered = vec![0.0; counts.len() * states];
        for round in 0..MOST_ROUNDS {
            let before = chain.log_likelihood;
            chain.log_likelihood = chain.filter(counts, &mut filtered);
            chain.reestimate(counts, &filtered);
            on_round(round as f64 / MOST_ROUNDS as f64);
            if chain.log_likelihood - before
                <= least_gain.max(-SETTLED_SHARE * chain.log_likelihood)
            {
                break;
            }
        }
        chain
    }

    /// Where a chain that is in its states with these chances will be a step later.
    fn advance(&self, chances: &[f64], next: &mut [f64]) {
        next.fill(0.0);
        for (chance, row) in
            chances.iter().zip(&self.transitions).filter(|(chance, _)| **chance > 0.0)
        {
            next.iter_mut().zip(row).for_each(|(sum, moving)| *sum += chance * moving);
        }
    }

    /// The forward pass: each step's state given the counts so far. Returns the log-likelihood.
    fn filter(&self, counts: &[Option<f64>], filtered: &mut [f64]) -> f64 {
        let states = self.means.len();
        let logs: Vec<f64> = self.means.iter().map(|mean| mean.max(LEAST_MEAN).ln()).collect();
        let (mut expected, mut total) = (vec![1.0 / states as f64; states], 0.0);
        for (count, chances) in counts.iter().zip(filtered.chunks_exact_mut(states)) {
            if let Some(count) = *count {
                let own = count.max(LEAST_MEAN).ln();
                for (fit, (log, mean)) in chances.iter_mut().zip(logs.iter().zip(&self.means)) {
                    *fit = count * (log - own) - (mean - count);
                }
                let best = chances.iter().copied().fold(f64::NEG_INFINITY, f64::max);
                for (fit, prior) in chances.iter_mut().zip(&expected) {
                    *fit = if *fit - best < NEGLIGIBLE { 0.0 } else { (*fit - best).exp() * prior };
                }
                total += best + chances.iter().sum::<f64>().ln();
                normalise(chances);
            } else {
                chances.copy_from_slice(&expected);
            }
            self.advance(chances, &mut expected);
        }
        total
    }

    /// The backward pass, and the parameters that fit the states which it finds.
    fn reestimate(&mut self, counts: &[Option<f64>], filtered: &[f64]) {
        let states = self.means.len();
        let mut moves = vec![vec![RARE_MOVE; states]; states];
        let (mut steps, mut requests) = (vec![0.0; states], vec![0.0; states]);
        let last = &filtered[filtered.len() - states..];
        let (mut smoothed, mut surprise) = (last.to_vec(), vec![0.0; states]);
        for (back, (count, chances)) in
            counts.iter().zip(filtered.chunks_exact(states)).rev().enumerate()
        {
            if back > 0 {
                self.advance(chances, &mut surprise);
                surprise
                    .iter_mut()
                    .zip(&smoothed)
                    .for_each(|(expected, found)| *expected = found / *expected);
                smoothed.fill(0.0);
                for (from, chance) in
                    chances.iter().enumerate().filter(|(_, chance)| **chance > 0.0)
                {
                    for ((sum, moving), surprise) in
                        moves[from].iter_mut().zip(&self.transitions[from]).zip(&surprise)
                    {
                        let moved = chance * moving * surprise;
                        *sum += moved;
                        smoothed[from] += moved;
                    }
                }
            }
            if let Some(count) = count {
                for (state, share) in smoothed.iter().enumerate() {
                    steps[state] += share;
                    requests[state] += share * count;
                }
            }
        }
        for (state, row) in moves.iter_mut().enumerate() {
            // The history is taken to start again at its end. Then every state is left as often as
            // it is entered, and a last level that was never left does not become a trap.
            row.iter_mut().zip(&smoothed).for_each(|(sum, first)| *sum += last[state] * first);
            normalise(row);
            if steps[state] > 0.0 {
                self.means[state] = requests[state] / steps[state];
            }
        }
        self.transitions = moves;
    }
}
