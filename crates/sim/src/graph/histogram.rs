//! Weighted response times, to half a percent.

use foresail_service::Latency;

const SHORTEST: f64 = 1e-9;
/// The logarithm of the ratio between one bin and the next.
const BIN: f64 = 0.005;

#[derive(Default)]
pub(super) struct Histogram {
    weights: Vec<f64>,
    weighted_seconds: f64,
}

impl Histogram {
    pub fn add(&mut self, seconds: f64, weight: f64) {
        let bin = ((seconds / SHORTEST).ln() / BIN) as usize;
        if self.weights.len() <= bin {
            self.weights.resize(bin + 1, 0.0);
        }
        self.weights[bin] += weight;
        self.weighted_seconds += seconds * weight;
    }

    pub fn latency(&self) -> Latency {
        let total: f64 = self.weights.iter().sum();
        if total <= 0.0 {
            return Latency::default();
        }
        let percentile = |level: f64| {
            let mut below = 0.0;
            let bins = self.weights.iter().take_while(|&&weight| {
                below += weight;
                below < level * total
            });
            SHORTEST * ((bins.count() as f64 + 0.5) * BIN).exp()
        };
        Latency {
            mean: self.weighted_seconds / total,
            p50: percentile(0.5),
            p95: percentile(0.95),
            p99: percentile(0.99),
            p999: percentile(0.999),
        }
    }
}
