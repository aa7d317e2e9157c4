//! The scale on which measurements are taken to be Gaussian.

/// Beyond this, squares overflow.
const LARGEST: f64 = 1e100;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scale {
    /// The logarithm of a value plus `shift`. Times and rates differ by ratios.
    Ratios { shift: f64 },
    /// Multiples of `unit`, for values that may be negative.
    Differences { unit: f64 },
}

impl Scale {
    pub const POSITIVE: Self = Self::Ratios { shift: 0.0 };

    /// The one that holds all of these values.
    pub fn suiting(values: impl Iterator<Item = f64> + Clone) -> Self {
        if values.clone().all(|value| value > 0.0) {
            return Self::POSITIVE;
        }
        let sizes: Vec<f64> = values.clone().map(f64::abs).filter(|&size| size > 0.0).collect();
        let usual = if sizes.is_empty() { 1.0 } else { super::matrix::mean(&sizes) };
        if { values }.all(|value| value >= 0.0) {
            Self::Ratios { shift: usual / 10.0 }
        } else {
            Self::Differences { unit: usual }
        }
    }

    pub(super) fn to_model(self, value: f64) -> Option<f64> {
        let scaled = match self {
            Self::Ratios { shift } => (value + shift).ln(),
            Self::Differences { unit } => value / unit,
        };
        (value.abs() < LARGEST && scaled.abs() < LARGEST).then_some(scaled)
    }

    pub(super) fn to_measure(self, scaled: f64) -> f64 {
        match self {
            Self::Ratios { shift } => (scaled.exp() - shift).clamp(0.0, LARGEST),
            Self::Differences { unit } => scaled * unit,
        }
    }
}
