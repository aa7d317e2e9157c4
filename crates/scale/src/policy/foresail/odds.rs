//! The distribution of the demand in one tick, and the load that a capacity would leave unserved.

use std::array;
use std::sync::LazyLock;

use foresail_forecast::Quantiles;

const RUNGS: usize = Quantiles::LEVELS.len();
const MEDIAN: usize = 1;
const P90: usize = 3;
const P99: usize = 6;
const TOP: usize = RUNGS - 1;

/// The standard normal distribution at [`Quantiles::LEVELS`].
const NORMAL: [f64; RUNGS] = [-1.282, 0.0, 0.674, 1.282, 1.645, 2.054, 2.326, 2.748, 3.090];

/// Minus the logarithm of the chance that each rung is passed.
static RARITY: LazyLock<[f64; RUNGS]> =
    LazyLock::new(|| Quantiles::LEVELS.map(|level| -(1.0 - level).ln()));

/// Rates a second at [`Quantiles::LEVELS`], with an exponential tail between and beyond them.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Odds([f64; RUNGS]);

/// A place on the ladder, worked out once because it takes a logarithm.
#[derive(Clone, Copy, Debug)]
pub(super) struct Level {
    below: usize,
    share: f64,
}

impl Level {
    /// The level that is passed with this chance.
    pub fn passed(chance: f64) -> Self {
        let rarity = (-chance.ln()).max(RARITY[0]);
        let below = RARITY[1..TOP].partition_point(|&rung| rung < rarity);
        Self { below, share: (rarity - RARITY[below]) / (RARITY[below + 1] - RARITY[below]) }
    }
}

impl Odds {
    pub fn of(quantiles: &Quantiles) -> Self {
        Self(*quantiles.values())
    }

    pub fn certain(rate: f64) -> Self {
        Self([rate; RUNGS])
    }

    pub fn median(&self) -> f64 {
        self.0[MEDIAN]
    }

    pub fn p90(&self) -> f64 {
        self.0[P90]
    }

    pub fn at(&self, Level { below, share }: Level) -> f64 {
        self.0[below] + share * (self.0[below + 1] - self.0[below])
    }

    /// `change` must keep the order of rates.
    pub fn map(&self, change: impl Fn(f64) -> f64) -> Self {
        Self(self.0.map(change))
    }

    /// Each rung moved `share` of the way to the other's.
    pub fn towards(&self, other: &Self, share: f64) -> Self {
        Self(array::from_fn(|rung| self.0[rung] + share * (other.0[rung] - self.0[rung])))
    }

    /// About the same median, but nowhere further above it than `other` is above its own.
    pub fn no_wider_than(&self, other: &Self) -> Self {
        let shift = self.median() - other.median();
        Self(array::from_fn(|rung| self.0[rung].min(other.0[rung] + shift).max(0.0)))
    }

    /// From a minute's mean to one of its ticks, whose root strays from it by `deviation`.
    pub fn with_bursts(&self, deviation: f64) -> Self {
        if deviation == 0.0 {
            return *self;
        }
        let centre = self.median().sqrt();
        Self(array::from_fn(|rung| {
            let (own, burst) = (self.0[rung].sqrt() - centre, NORMAL[rung] * deviation);
            let distance = (own * own + burst * burst).sqrt().copysign(burst);
            (centre + distance).max(0.0).powi(2)
        }))
    }

    /// The expected rate above each of `capacities`, which must not fall.
    pub fn shortfalls(&self, capacities: &[f64], shortfalls: &mut [f64]) {
        let (rates, rarity) = (&self.0, &*RARITY);
        let chance = |rung: usize| 1.0 - Quantiles::LEVELS[rung];
        let scale = |from: usize, to: usize| {
            ((rates[to] - rates[from]) / (rarity[to] - rarity[from])).max(f64::MIN_POSITIVE)
        };
        let mut points = capacities.iter().zip(shortfalls).rev().peekable();
        // The expected excess over the rung above the one in hand.
        let mut above = 0.0;
        for rung in (0..RUNGS).rev() {
            // The top rung alone is too noisy to give the slope beyond it.
            let (scale, beyond) = match rung {
                TOP => (scale(P99, TOP), 0.0),
                _ => (scale(rung, rung + 1), chance(rung + 1)),
            };
            while let Some((capacity, shortfall)) = points.next_if(|(at, _)| **at >= rates[rung]) {
                let decay = ((rates[rung] - capacity) / scale).max(-40.0) as f32;
                *shortfall = above + scale * (chance(rung) * f64::from(decay.exp()) - beyond);
            }
            above += scale * (chance(rung) - beyond);
        }
        for (capacity, shortfall) in points {
            *shortfall = above + f64::midpoint(chance(0), 1.0) * (rates[0] - capacity);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shortfalls<const N: usize>(odds: &Odds, capacities: [f64; N]) -> [f64; N] {
        let mut shortfalls = [f64::NAN; N];
        odds.shortfalls(&capacities, &mut shortfalls);
        shortfalls
    }

    #[test]
    fn an_exponential_demand_has_its_known_shortfalls_and_levels() {
        let odds = Odds(RARITY.map(|rarity| 100.0 * rarity));
        let capacities = [0.0, 50.0, 230.0, 500.0, 1200.0];
        for (capacity, found) in capacities.into_iter().zip(shortfalls(&odds, capacities)) {
            let expected = 100.0 * (-capacity / 100.0).exp();
            assert!((found / expected - 1.0).abs() < 1e-3, "{found} above {capacity}");
        }
        for chance in [0.7, 0.01, 0.004, 1e-5] {
            assert!((odds.at(Level::passed(chance)) + 100.0 * f64::ln(chance)).abs() < 1e-6);
        }
    }

    #[test]
    fn a_certain_demand_falls_short_only_below_itself() {
        let [below, at, above] = shortfalls(&Odds::certain(100.0), [80.0, 100.0, 101.0]);
        assert!((below - 19.0).abs() < 1e-9 && at < 1e-9 && above < 1e-9);
    }

    #[test]
    fn the_variance_of_bursts_adds_to_the_forecasts() {
        let normal = |deviation: f64| Odds(NORMAL.map(|z| (50.0 + z * deviation).powi(2)));
        let (found, expected) = (normal(3.0).with_bursts(4.0), normal(5.0));
        assert!(found.0.iter().zip(expected.0).all(|(found, rate)| (found - rate).abs() < 1e-6));
    }
}
