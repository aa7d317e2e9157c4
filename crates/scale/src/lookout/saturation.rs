//! Saturated pods hide the demand, so it is guessed: the longer that lasts, the more is missing.

use foresail_series::MINUTE;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Saturation {
    /// The rate that got through.
    pub served: f64,
    /// In seconds.
    pub lasted: i64,
}

impl Saturation {
    /// For the models. Leaving these ticks out would teach them that load never passes capacity.
    pub fn likely_demand(self) -> f64 {
        self.served * self.multiple().min(2.0)
    }

    /// For the count. A guess that is too low loses requests for another start-up time.
    pub fn feared_demand(self) -> f64 {
        self.served * self.multiple().min(4.0)
    }

    /// By whole minutes, so that the count does not change in every tick.
    fn multiple(self) -> f64 {
        1.15 + 0.3 * (self.lasted.max(0) / MINUTE) as f64
    }
}
