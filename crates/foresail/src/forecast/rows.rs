//! A history as rows of whole minutes, in its own unit.

use foresail_series::{MINUTE, Series, Time};

/// The history's own steps, or as many of them together as fill whole minutes.
pub struct Rows {
    pub start: Time,
    /// In each row.
    pub minutes: usize,
    /// What a rate of one a second reads as.
    pub scale: f64,
    pub rates: Vec<Option<f64>>,
}

impl Rows {
    /// A last row that is not complete is left out.
    pub fn of(series: &Series) -> Self {
        let minutes = (series.step() as usize).div_ceil(MINUTE as usize);
        let step = minutes as i64 * MINUTE;
        let complete = ((series.end() - series.start()) / step) as usize;
        Self {
            start: series.start(),
            minutes,
            scale: series.unit().scale(series.step()),
            rates: series.resampled(step).take(complete).collect(),
        }
    }

    pub fn step(&self) -> i64 {
        self.minutes as i64 * MINUTE
    }

    pub fn time_of(&self, row: usize) -> Time {
        self.start + row as i64 * self.step()
    }

    /// How many rows it takes to cover `seconds`.
    pub fn covering(&self, seconds: i64) -> usize {
        (seconds as usize).div_ceil(self.step() as usize)
    }

    pub fn keep_last(&mut self, seconds: i64) {
        let dropped = self.rates.len().saturating_sub(self.covering(seconds));
        self.start = self.time_of(dropped);
        self.rates.drain(..dropped);
    }

    pub fn values(&self) -> impl Iterator<Item = Option<f64>> + Clone + '_ {
        self.rates.iter().map(|rate| rate.map(|rate| rounded(rate * self.scale, 14)))
    }
}

/// To that many figures, or to a whole number. A change of unit leaves noise in the last digits.
pub fn rounded(value: f64, figures: u8) -> f64 {
    let decimals = (f64::from(figures) - 1.0 - value.log10().floor()).clamp(0.0, 22.0);
    let factor = 10_f64.powi(decimals as i32);
    (value * factor).round() / factor
}
