use crate::linear::{Cholesky, dot};
use crate::{BadParameter, Forecaster, History, Parameter, Prediction};

/// The orders that compete.
const ORDERS: [usize; 6] = [1, 2, 4, 8, 16, 32];
const MOST_LAGS: usize = 64;
const REFIT_MINUTES: usize = 60;
/// What the sums and the errors keep at each refit: a memory of three days, as in HPA+.
const KEEP: f64 = 1.0 - 1.0 / 72.0;

/// Least squares on a constant and the last minutes.
///
/// Each order forecasts every minute before it is fitted to it, and the order with the least
/// squared error in this walk forward speaks for the model.
pub struct Autoregression {
    fixed_order: Option<usize>,
    sums: Sums,
    /// The known minutes since the last refit or gap, after those that they lag on.
    run: Vec<f64>,
    minutes: usize,
    candidates: Vec<Candidate>,
}

struct Candidate {
    /// The constant, then the weight of each lag from the nearest.
    coefficients: Vec<f64>,
    squared_error: f64,
}

impl Candidate {
    fn order(&self) -> usize {
        self.coefficients.len() - 1
    }

    fn next(&self, path: &[f64]) -> f64 {
        let lags = path.iter().rev().zip(&self.coefficients[1..]);
        self.coefficients[0] + lags.map(|(rate, weight)| rate * weight).sum::<f64>()
    }
}

impl Default for Autoregression {
    fn default() -> Self {
        Self::new()
    }
}

impl Autoregression {
    pub(crate) fn new() -> Self {
        Self::with_order(None)
    }

    fn with_order(fixed_order: Option<usize>) -> Self {
        let sums = Sums::new(fixed_order.unwrap_or(ORDERS[ORDERS.len() - 1]));
        Self { fixed_order, sums, run: Vec::new(), minutes: 0, candidates: Vec::new() }
    }

    /// The constant, then the weight of each lag from the nearest, by conditional least squares.
    /// Nothing if the values are too few or not finite.
    pub fn fit(values: &[f64], order: usize) -> Option<Vec<f64>> {
        if values.len() / 2 <= order {
            return None;
        }
        let mut sums = Sums::new(order);
        sums.add_run(values);
        sums.factor().solve(&sums.moments)
    }

    fn absorb_run(&mut self) {
        self.sums.add_run(&self.run);
        self.run.drain(..self.run.len().saturating_sub(self.sums.lags));
    }

    fn refit(&mut self) {
        self.absorb_run();
        let factor = self.sums.factor();
        let fixed = self.fixed_order.as_slice();
        let orders = if fixed.is_empty() { &ORDERS } else { fixed };
        let affordable = orders.iter().filter(|&&order| self.sums.rows() >= 4.0 * order as f64);
        for (index, order) in affordable.enumerate() {
            let Some(coefficients) = factor.solve(&self.sums.moments[..=*order]) else { break };
            if let Some(candidate) = self.candidates.get_mut(index) {
                candidate.coefficients = coefficients;
                candidate.squared_error *= KEEP;
            } else {
                // A newcomer starts level with the best, and must then beat it.
                let squared_error = self.best().map_or(0.0, |best| best.squared_error);
                self.candidates.push(Candidate { coefficients, squared_error });
            }
        }
        self.sums.forget();
    }

    fn best(&self) -> Option<&Candidate> {
        self.candidates.iter().min_by(|a, b| a.squared_error.total_cmp(&b.squared_error))
    }
}

impl Forecaster for Autoregression {
    fn name(&self) -> &'static str {
        "ar"
    }

    fn observe(&mut self, history: &History) {
        if let Some(rate) = history.ago(0) {
            if self.run.len() >= self.sums.lags {
                for candidate in &mut self.candidates {
                    candidate.squared_error += (rate - candidate.next(&self.run)).powi(2);
                }
            }
            self.run.push(rate);
        } else {
            self.absorb_run();
            self.run.clear();
        }
        self.minutes += 1;
        if self.minutes.is_multiple_of(REFIT_MINUTES) {
            self.refit();
        }
    }

    fn predict(&mut self, history: &History, horizon: usize) -> Option<Prediction> {
        let best = self.best()?;
        // An unknown minute takes the rate of the next known one; after them, of the last.
        let mut known = (0..best.order()).find_map(|ago| history.ago(ago))?;
        let mut path = Vec::with_capacity(best.order() + horizon);
        path.extend((0..best.order()).map(|ago| {
            known = history.ago(ago).unwrap_or(known);
            known
        }));
        path.reverse();
        for _ in 0..horizon {
            path.push(best.next(&path).max(0.0));
        }
        path.drain(..best.order());
        Some(Prediction { centre: path, spread: None })
    }

    fn parameters(&self) -> Vec<Parameter> {
        let order = self.fixed_order.or(self.best().map(Candidate::order)).unwrap_or(0);
        vec![Parameter { name: "order", value: order as f64 }]
    }

    /// An order of 0 leaves the choice to the walk forward. A change starts the fit afresh.
    fn set_parameter(&mut self, name: &str, value: f64) -> Result<(), BadParameter> {
        if name != "order" {
            return Err(BadParameter::Unknown { model: self.name(), name: name.to_owned() });
        }
        let most = MOST_LAGS as f64;
        if !(0.0..=most).contains(&value) {
            return Err(BadParameter::OutOfRange { name: "order", least: 0.0, most });
        }
        let order = Some(value.round() as usize).filter(|&order| order > 0);
        if order != self.fixed_order {
            *self = Self::with_order(order);
        }
        Ok(())
    }

    fn memory(&self) -> usize {
        let coefficients: usize = self.candidates.iter().map(|c| c.coefficients.len()).sum();
        size_of::<f64>() * (self.sums.gram.len() + self.run.capacity() + coefficients)
    }
}

/// The normal equations. Column 0 is the constant and column `k` is lag `k`, so those of a lower
/// order are their leading part.
struct Sums {
    lags: usize,
    /// The lower triangle, row-major.
    gram: Vec<f64>,
    moments: Vec<f64>,
}

impl Sums {
    fn new(lags: usize) -> Self {
        Self { lags, gram: vec![0.0; (lags + 1).pow(2)], moments: vec![0.0; lags + 1] }
    }

    fn rows(&self) -> f64 {
        self.gram[0]
    }

    /// Adds a row for each value that has all its lags in `run`.
    fn add_run(&mut self, run: &[f64]) {
        let (lags, size, end) = (self.lags, self.lags + 1, run.len());
        if end <= lags {
            return;
        }
        let mut sum: f64 = run[lags..].iter().sum();
        self.gram[0] += (end - lags) as f64;
        self.moments[0] += sum;
        // Each sum differs from the one a lag nearer only at its two ends, so one pass over the
        // run gives a whole diagonal.
        for lag in 1..=lags {
            sum += run[lags - lag] - run[end - lag];
            self.gram[lag * size] += sum;
        }
        for distance in 0..=lags {
            let mut sum = dot(&run[lags..], &run[lags - distance..]);
            if distance > 0 {
                self.moments[distance] += sum;
            }
            for near in 1..=lags - distance {
                let far = near + distance;
                sum += run[lags - near] * run[lags - far] - run[end - near] * run[end - far];
                self.gram[far * size + near] += sum;
            }
        }
    }

    fn factor(&self) -> Cholesky {
        let mut gram = self.gram.clone();
        // Steady load makes every lag the same column.
        gram.iter_mut().step_by(self.lags + 2).for_each(|sum| *sum = *sum * (1.0 + 1e-11) + 1e-30);
        Cholesky::new(gram, self.lags + 1)
    }

    fn forget(&mut self) {
        self.gram.iter_mut().chain(&mut self.moments).for_each(|sum| *sum *= KEEP);
    }
}
