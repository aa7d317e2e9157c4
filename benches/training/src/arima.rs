//! Online ARIMA(p, 1, q).
//!
//! Its moving-average part is replaced by more autoregressive lags of the differences, so that no
//! noise term has to be estimated, and the weights take one online Newton step a minute.

use foresail_forecast::{Forecaster, History, Prediction};

const LAGS: usize = 32;
/// What the curvature keeps each minute: a memory of about three days.
const KEEP: f64 = 1.0 - 1.0 / 4320.0;
/// The most that the inverse curvature may grow to in any direction while the load is idle.
const LARGEST_STEP: f64 = 0.1;

pub struct Arima {
    weights: [f64; LAGS],
    inverse_curvature: [[f64; LAGS]; LAGS],
    /// The mean size of a difference, which makes the steps independent of the load's unit.
    scale: f64,
    seen: f64,
}

impl Arima {
    pub fn new() -> Self {
        let row =
            |row| std::array::from_fn(|column| if row == column { LARGEST_STEP } else { 0.0 });
        Self {
            weights: [0.0; LAGS],
            inverse_curvature: std::array::from_fn(row),
            scale: 0.0,
            seen: 0.0,
        }
    }
}

fn difference(history: &History, ago: usize) -> Option<f64> {
    Some(history.ago(ago)? - history.ago(ago + 1)?)
}

fn dot(a: &[f64; LAGS], b: &[f64; LAGS]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

impl Forecaster for Arima {
    fn name(&self) -> &'static str {
        "arima"
    }

    fn observe(&mut self, history: &History) {
        let Some(newest) = difference(history, 0) else { return };
        self.seen = self.seen * KEEP + 1.0;
        self.scale += (newest.abs() - self.scale) / self.seen;
        if self.scale == 0.0 {
            return;
        }
        let lags =
            std::array::from_fn(|lag| difference(history, lag + 1).unwrap_or(0.0) / self.scale);
        let error = newest / self.scale - dot(&self.weights, &lags);
        let direction = self.inverse_curvature.map(|row| dot(&row, &lags));
        let damping = 1.0 + dot(&direction, &lags);
        let room = (0..LAGS).all(|lag| self.inverse_curvature[lag][lag] < LARGEST_STEP);
        let growth = if room { 1.0 / KEEP } else { 1.0 };
        for (lag, row) in self.inverse_curvature.iter_mut().enumerate() {
            self.weights[lag] += direction[lag] * error / damping;
            for (value, other) in row.iter_mut().zip(direction) {
                *value = (*value - direction[lag] * other / damping) * growth;
            }
        }
    }

    fn predict(&mut self, history: &History, horizon: usize) -> Option<Prediction> {
        let mut rate = history.ago(0)?;
        let mut lags = std::array::from_fn(|lag| difference(history, lag).unwrap_or(0.0));
        let step = |_| {
            let next = dot(&self.weights, &lags);
            lags.rotate_right(1);
            lags[0] = next;
            rate += next;
            rate.max(0.0)
        };
        Some(Prediction { centre: (0..horizon).map(step).collect(), spread: None })
    }

    fn memory(&self) -> usize {
        size_of::<Self>()
    }
}

#[cfg(test)]
mod tests {
    use foresail_series::{Calendar, Time};
    use rand::rngs::Xoshiro256PlusPlus;
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn it_finds_the_lags_of_a_moving_average() {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
        let (mut history, mut model) =
            (History::new(Time::default(), Calendar::default()), Arima::new());
        let (mut rate, mut shock) = (1000.0, 0.0);
        for _ in 0..15_000 {
            rate -= 0.5 * shock;
            shock = random.random_range(-1.0..1.0);
            rate += shock;
            history.push(Some(rate));
            model.observe(&history);
        }
        for (weight, exact) in model.weights.into_iter().zip([-0.5, -0.25, -0.125, -0.0625]) {
            assert!((weight - exact).abs() < 0.05, "{weight} for {exact}");
        }
    }
}
