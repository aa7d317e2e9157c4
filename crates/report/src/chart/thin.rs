//! Many ticks to a column, without losing a spike or a dip.

use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Extent {
    pub low: f64,
    pub high: f64,
}

impl Extent {
    pub fn at(value: f64) -> Self {
        Self { low: value, high: value }
    }

    pub fn up_to(high: f64) -> Self {
        Self { low: 0.0, high }
    }

    fn join(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }
}

/// Ticks cut into columns of equal length. The last may be short.
#[derive(Clone, Debug)]
pub struct Columns {
    pub ticks: Range<usize>,
    /// Ticks in a column.
    pub stride: usize,
}

impl Columns {
    pub fn at_most(count: usize, ticks: Range<usize>) -> Self {
        Self { stride: ticks.len().div_ceil(count).max(1), ticks }
    }

    /// In columns, a short last one counting for its part.
    pub fn width(&self) -> f64 {
        self.ticks.len() as f64 / self.stride as f64
    }

    fn each(&self) -> impl Iterator<Item = Range<usize>> + '_ {
        let starts = self.ticks.clone().step_by(self.stride);
        starts.map(|first| first..self.ticks.end.min(first + self.stride))
    }

    /// A column is unknown only if all of its ticks are.
    pub fn extents(&self, of: impl Fn(usize) -> Option<Extent>) -> Vec<Option<Extent>> {
        self.extents_of(self.ticks.clone().map(of))
    }

    /// The same, of values that begin at the first tick.
    pub fn extents_of(
        &self,
        mut values: impl Iterator<Item = Option<Extent>>,
    ) -> Vec<Option<Extent>> {
        self.each()
            .map(|ticks| values.by_ref().take(ticks.len()).flatten().reduce(Extent::join))
            .collect()
    }

    pub fn sums(&self, of: impl Fn(usize) -> Option<f64>) -> Vec<Option<f64>> {
        self.each().map(|ticks| ticks.filter_map(&of).reduce(|a, b| a + b)).collect()
    }
}

pub fn highest(extents: &[Option<Extent>]) -> f64 {
    extents.iter().flatten().fold(0.0, |highest, extent| extent.high.max(highest))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_spike_and_a_dip_of_one_tick_survive_and_a_gap_stays_unknown() {
        let value = |tick| match tick {
            17 => Some(900.0),
            18 => Some(1.0),
            990..2000 => None,
            _ => Some(50.0),
        };
        let extents = Columns::at_most(3, 0..2999).extents(|tick| value(tick).map(Extent::at));
        assert_eq!(extents, [Some(Extent { low: 1.0, high: 900.0 }), None, Some(Extent::at(50.0))]);
    }
}
