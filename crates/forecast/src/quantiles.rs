/// A forecast distribution, as its values at a fixed ladder of probabilities.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Quantiles([f64; Quantiles::LEVELS.len()]);

impl Quantiles {
    /// Dense in the upper tail, which is where capacity is decided.
    pub const LEVELS: [f64; 9] = [0.1, 0.5, 0.75, 0.9, 0.95, 0.98, 0.99, 0.997, 0.999];

    /// Values that cross, or are negative or not finite, are raised to the one before.
    pub fn new(mut values: [f64; Self::LEVELS.len()]) -> Self {
        let mut highest = 0.0;
        for value in &mut values {
            if value.is_finite() && *value > highest {
                highest = *value;
            }
            *value = highest;
        }
        Self(values)
    }

    pub fn values(&self) -> &[f64; Self::LEVELS.len()] {
        &self.0
    }

    /// The higher of the two at each level.
    #[must_use]
    pub fn max(&self, other: &Self) -> Self {
        Self(std::array::from_fn(|rung| self.0[rung].max(other.0[rung])))
    }

    pub fn median(&self) -> f64 {
        self.0[1]
    }

    /// The value not exceeded with probability `level`. Between and beyond the ladder's rungs the
    /// tail is taken to be exponential.
    pub fn at(&self, level: f64) -> f64 {
        let rarity = |level: f64| -(1.0 - level).ln();
        let level = level.clamp(Self::LEVELS[0], 1.0 - 1e-6);
        let upper =
            Self::LEVELS.partition_point(|&rung| rung < level).clamp(1, Self::LEVELS.len() - 1);
        let (low, high) = (rarity(Self::LEVELS[upper - 1]), rarity(Self::LEVELS[upper]));
        let share = (rarity(level) - low) / (high - low);
        self.0[upper - 1] + share * (self.0[upper] - self.0[upper - 1])
    }
}
