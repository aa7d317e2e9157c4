//! A mixture of Gaussians in one dimension.

use std::f64::consts::TAU;

#[derive(Clone, Copy, Debug)]
pub struct Bell {
    pub weight: f64,
    pub mean: f64,
    pub deviation: f64,
}

/// Its weights sum to 1.
pub struct Mixture(pub Vec<Bell>);

impl Mixture {
    pub fn chance_below(&self, value: f64) -> f64 {
        self.chance_and_density(value).0.clamp(0.0, 1.0)
    }

    /// By Newton's method, which falls back on halving where it would leave its bracket.
    pub fn quantile(&self, level: f64) -> f64 {
        let (mut at, deviation) = self.moments();
        let (mut low, mut high) = (at - 10.0 * deviation, at + 10.0 * deviation);
        for _ in 0..60 {
            let (chance, density) = self.chance_and_density(at);
            if (chance - level).abs() < 1e-4 {
                break;
            }
            *(if chance < level { &mut low } else { &mut high }) = at;
            let next = at - (chance - level) / density;
            at = if low < next && next < high { next } else { f64::midpoint(low, high) };
        }
        at
    }

    /// Of a logarithm: the guess with the least expected relative error, which is the median once
    /// each outcome is weighted by its reciprocal. A guess can be 900% too high but only 100% too
    /// low, so a wide mixture would be pulled towards nothing. The pull stops at `most` deviations.
    pub fn least_relative_error(&self, most: f64) -> f64 {
        let (centre, deviation) = self.moments();
        let pull = (most / deviation).min(1.0);
        let tilted = self.0.iter().map(|bell| {
            let shift = pull * bell.deviation.powi(2);
            let weight = bell.weight * (pull * (centre - bell.mean + shift / 2.0)).exp();
            Bell { weight, mean: bell.mean - shift, ..*bell }
        });
        let mut tilted: Vec<Bell> = tilted.collect();
        let total: f64 = tilted.iter().map(|bell| bell.weight).sum();
        tilted.iter_mut().for_each(|bell| bell.weight /= total);
        Self(tilted).quantile(0.5)
    }

    fn moments(&self) -> (f64, f64) {
        let mean: f64 = self.0.iter().map(|bell| bell.weight * bell.mean).sum();
        let square =
            |bell: &Bell| bell.weight * (bell.deviation.powi(2) + (bell.mean - mean).powi(2));
        (mean, self.0.iter().map(square).sum::<f64>().sqrt())
    }

    fn chance_and_density(&self, value: f64) -> (f64, f64) {
        self.0.iter().fold((0.0, 0.0), |(chance, density), bell| {
            let (below, height) = standard_normal((value - bell.mean) / bell.deviation);
            (chance + bell.weight * below, density + bell.weight * height / bell.deviation)
        })
    }
}

/// The distribution, by Hastings' polynomial, which is good to 1e-7, and the density.
fn standard_normal(z: f64) -> (f64, f64) {
    const POLYNOMIAL: [f64; 5] =
        [1.330274429, -1.821255978, 1.781477937, -0.356563782, 0.319381530];
    let density = (-0.5 * z * z).exp() / TAU.sqrt();
    let t = 1.0 / (1.0 + 0.2316419 * z.abs());
    let tail = density * POLYNOMIAL.iter().fold(0.0, |sum, term| (sum + term) * t);
    (if z < 0.0 { tail } else { 1.0 - tail }, density)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_bell_has_the_textbook_quantiles() {
        let bell = Mixture(vec![Bell { weight: 1.0, mean: 3.0, deviation: 0.4 }]);
        assert!((bell.quantile(0.95) - (3.0 + 0.4 * 1.644854)).abs() < 1e-3);
        assert!((bell.least_relative_error(1.0) - (3.0 - 0.16)).abs() < 1e-3);
    }

    #[test]
    fn a_quantile_is_found_across_an_empty_valley() {
        let bell = |weight, mean| Bell { weight, mean, deviation: 0.01 };
        let mixture = Mixture(vec![bell(0.2, 0.0), bell(0.8, 10.0)]);
        assert!(mixture.quantile(0.1).abs() < 1e-3 && (mixture.quantile(0.6) - 10.0).abs() < 1e-3);
    }
}
