use foresail_series::{MINUTE, Time};

use crate::days::{Likeness, earlier_days};
use crate::{Forecaster, History, Prediction};

/// How many seasons back to look when the last one is unknown.
const SEASONS_TRIED: usize = 4;
/// Local days begin, and clocks change, on a quarter of an hour.
const QUARTER: i64 = 15 * MINUTE;

/// The load repeats what it was at the same local time a day or a week ago.
pub(crate) struct Seasonal {
    name: &'static str,
    likeness: Likeness,
    /// For each coming quarter of an hour, the minutes back to the days that stand for it.
    shifts: Vec<(Time, Vec<usize>)>,
}

impl Seasonal {
    pub(crate) fn daily() -> Self {
        Self { name: "daily", likeness: Likeness::Any, shifts: Vec::new() }
    }

    pub(crate) fn weekly() -> Self {
        Self { name: "weekly", likeness: Likeness::Weekday, shifts: Vec::new() }
    }

    fn repeat(&mut self, history: &History, ahead: usize) -> Option<f64> {
        let quarter = history.time_ahead(ahead as i64).floor_to(QUARTER);
        let found = self.shifts.binary_search_by_key(&quarter, |&(start, _)| start);
        let index = found.unwrap_or_else(|index| {
            let today = history.calendar().local(quarter);
            let alike = earlier_days(history.calendar(), quarter)
                .filter(|day| self.likeness.holds(today, day.local))
                .map(|day| day.minutes_back);
            self.shifts.insert(index, (quarter, alike.take(SEASONS_TRIED).collect()));
            index
        });
        self.shifts[index].1.iter().find_map(|back| history.ago(back.checked_sub(ahead)?))
    }
}

impl Forecaster for Seasonal {
    fn name(&self) -> &'static str {
        self.name
    }

    fn predict(&mut self, history: &History, horizon: usize) -> Option<Prediction> {
        self.shifts.retain(|&(start, _)| start + QUARTER > history.time_ahead(0));
        let mut centre = Vec::with_capacity(horizon);
        for ahead in 1..=horizon {
            centre.push(self.repeat(history, ahead)?);
        }
        Some(Prediction { centre, spread: None })
    }

    fn memory(&self) -> usize {
        size_of_val(&self.shifts[..]) + self.shifts.len() * SEASONS_TRIED * size_of::<usize>()
    }
}
