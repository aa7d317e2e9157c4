use foresail_series::{Series, Time, usable};

use super::Error;
use super::reply::Row;

/// Evenly spaced instants, each a multiple of the step, which caching front ends insist on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Grid {
    pub start: Time,
    pub step: i64,
    pub len: usize,
}

impl Grid {
    /// Every multiple of `step` from `from` to `to`, both included.
    pub fn between(from: Time, to: Time, step: i64) -> Result<Self, Error> {
        Series::check_size(step, 0)?;
        if from < Time::default() {
            return Err(Error::Setup("the history may not begin before 1970".into()));
        }
        let start = (from + (step - 1)).floor_to(step);
        let len = usize::try_from((to - start).div_euclid(step).saturating_add(1)).unwrap_or(0);
        Series::check_size(step, len)?;
        Ok(Self { start, step, len })
    }

    /// About two dozen instants that span the same time and end at the same one.
    pub fn thinned(self) -> Self {
        let last = self.len.saturating_sub(1);
        let stride = (last / 24).max(1);
        let step = self.step * stride as i64;
        Self { start: self.time_of(last % stride), step, len: last / stride + 1 }
    }

    pub fn time_of(self, index: usize) -> Time {
        self.start + index as i64 * self.step
    }

    pub fn last(self) -> Time {
        self.time_of(self.len) - self.step
    }

    pub fn nearest(self, seconds: f64) -> Option<usize> {
        let index = ((seconds - self.start.unix() as f64) / self.step as f64).round();
        (0.0..self.len as f64).contains(&index).then_some(index as usize)
    }
}

/// What the server said of one instant.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reading {
    Whole(f64),
    /// From an answer that may lack some of its data. It may raise capacity, but may not lower it
    /// or train a model.
    Partial(f64),
    /// A value came, but it was NaN, infinite, negative or absurd.
    Unusable,
    Absent,
}

impl Reading {
    /// The value, if it may be trusted as history.
    pub fn whole(self) -> Option<f64> {
        match self {
            Self::Whole(value) => Some(value),
            Self::Partial(_) | Self::Unusable | Self::Absent => None,
        }
    }
}

/// One reading for each step of a period.
#[derive(Clone, Debug, PartialEq)]
pub struct Samples {
    pub(super) grid: Grid,
    pub(super) readings: Vec<Reading>,
    /// The server's reasons, if it called any answer incomplete.
    pub doubts: Vec<String>,
}

impl Samples {
    pub(super) fn absent(grid: Grid) -> Self {
        Self { grid, readings: vec![Reading::Absent; grid.len], doubts: Vec::new() }
    }

    /// Oldest first.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (Time, Reading)> + '_ {
        self.readings
            .iter()
            .enumerate()
            .map(|(index, &reading)| (self.grid.time_of(index), reading))
    }

    /// Goes by the row's own timestamps, since servers leave steps out and some shift them.
    pub(super) fn place(&mut self, row: &Row, partial: bool) {
        for (seconds, value) in row.points() {
            let Some(index) = self.grid.nearest(seconds) else { continue };
            if self.readings[index].whole().is_none() {
                self.readings[index] = match usable(value) {
                    Some(value) if partial => Reading::Partial(value),
                    Some(value) => Reading::Whole(value),
                    None => Reading::Unusable,
                };
            }
        }
    }

    pub(super) fn count(&self, wanted: impl Fn(&Reading) -> bool) -> usize {
        self.readings.iter().filter(|reading| wanted(reading)).count()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn grid(from: i64, to: i64) -> Grid {
        Grid::between(Time::from_unix(from), Time::from_unix(to), 60).unwrap()
    }

    #[test]
    fn a_grid_holds_the_multiples_of_its_step_within_the_range() {
        assert_eq!(grid(61, 240), Grid { start: Time::from_unix(120), step: 60, len: 3 });
        assert_eq!([grid(60, 60).len, grid(61, 119).len, grid(600, 0).len], [1, 0, 0]);
    }

    #[test]
    fn thinning_keeps_the_newest_instant() {
        for points in [1, 2, 25, 47, 20_161] {
            let full = grid(60, 60 * points);
            let thin = full.thinned();
            assert!(thin.last() == full.last() && thin.start >= full.start && thin.len <= 48);
        }
    }
}
