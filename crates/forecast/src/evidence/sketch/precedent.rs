//! What earlier cycles did around this point, read straight from the history.

use foresail_series::{MINUTE, Time};

use crate::History;
use crate::days::{Likeness, earlier_days};

/// The minutes up to a cycle's starting point whose mean its moves are measured from.
const BEFORE: usize = 8;
const QUARTER: usize = 15;
/// The quarters of an hour that the usual level is known for, before this one and after the horizon.
const QUARTERS_AROUND: usize = 3;

/// The course of √load around the same point of earlier cycles.
pub(super) struct Course {
    /// From the mean of the first [`BEFORE`], without the extremes.
    usual: Vec<f32>,
    highest: Vec<f32>,
}

impl Course {
    /// `backs` are the minutes back to each cycle. `scale` brings the moves from a level to
    /// today's size.
    pub(super) fn of(
        history: &History,
        backs: impl Iterator<Item = usize>,
        horizon: usize,
        scale: impl Fn(f32) -> f32,
    ) -> Self {
        let width = BEFORE + horizon;
        let (mut usual, mut highest) = (vec![0.0; width], vec![f32::MIN; width]);
        let mut scratch = vec![f32::MAX; 2 * width];
        let (lowest, roots) = scratch.split_at_mut(width);
        let mut count = 0.0;
        for ago in backs.filter_map(|back| back.checked_sub(horizon)) {
            if !history.read_roots(ago, roots) {
                continue;
            }
            let level = roots[..BEFORE].iter().sum::<f32>() / BEFORE as f32;
            let scale = scale(level);
            count += 1.0;
            for minute in 0..width {
                let moved = (roots[minute] - level) * scale;
                usual[minute] += moved;
                lowest[minute] = if moved < lowest[minute] { moved } else { lowest[minute] };
                highest[minute] = if moved > highest[minute] { moved } else { highest[minute] };
            }
        }
        if count == 0.0 {
            highest.fill(0.0);
        }
        // Few cycles say less.
        let (trimmed, trust) = (f32::from(count >= 3.0), count / (count + 0.5));
        let share = trust / (count - 2.0 * trimmed).max(1.0);
        for minute in (0..width).filter(|_| count > 0.0) {
            usual[minute] = (usual[minute] - trimmed * (lowest[minute] + highest[minute])) * share;
        }
        Self { usual, highest }
    }

    /// `lead` minutes after the starting point.
    pub(super) fn at(&self, lead: usize) -> f32 {
        self.usual[BEFORE - 1 + lead]
    }

    /// In the minutes just before the starting point.
    pub(super) fn lately(&self) -> f32 {
        self.usual[BEFORE - 4..BEFORE - 1].iter().sum::<f32>() / 3.0
    }

    /// How far above the usual one cycle went.
    pub(super) fn excess(&self, lead: usize) -> f32 {
        self.highest[BEFORE - 1 + lead] - self.at(lead)
    }
}

/// The earlier days that stand for one quarter of an hour.
#[derive(Default)]
pub(super) struct EarlierDays {
    quarter: Option<Time>,
    /// Minutes back to the last days, and to those of the same weekday.
    pub any: Vec<usize>,
    pub weekday: Vec<usize>,
    /// The mean √load of each quarter around this one on days like today, or none at all.
    levels: Vec<f32>,
}

impl EarlierDays {
    pub(super) fn update(&mut self, history: &History, horizon: usize) {
        let quarter = history.time_ahead(0).floor_to(QUARTER as i64 * MINUTE);
        if self.quarter.replace(quarter) == Some(quarter) {
            return;
        }
        let (calendar, since) = (history.calendar(), self.minutes_in(history));
        let today = calendar.local(quarter);
        let held = earlier_days(calendar, quarter)
            .take_while(|day| day.minutes_back + since < history.len());
        let days: Vec<_> = held.collect();
        let alike = |likeness: Likeness, most: usize| -> Vec<usize> {
            let alike = days.iter().filter(|day| likeness.holds(today, day.local));
            alike.map(|day| day.minutes_back).take(most).collect()
        };
        (self.any, self.weekday) = (alike(Likeness::Any, 8), alike(Likeness::Weekday, 2));
        let kind = Some(alike(Likeness::Kind, 5)).filter(|kind| !kind.is_empty());
        let kind = kind.as_ref().unwrap_or(&self.any);
        let level = |index: usize| {
            let mut roots = [0.0; QUARTER];
            let means = kind.iter().filter_map(|back| {
                let ago = (back + QUARTERS_AROUND * QUARTER).checked_sub((index + 1) * QUARTER)?;
                let known = history.read_roots(ago + since + 1, &mut roots);
                known.then(|| roots.iter().sum::<f32>() / QUARTER as f32)
            });
            without_extremes(means)
        };
        let quarters = 2 * QUARTERS_AROUND + horizon.div_ceil(QUARTER);
        self.levels = (0..quarters).map(level).collect::<Option<_>>().unwrap_or_default();
    }

    /// The usual level, `minutes` after the newest.
    pub(super) fn level(&self, history: &History, minutes: f32) -> Option<f32> {
        let minute = self.minutes_in(history) as f32 + minutes - (QUARTER / 2) as f32;
        let last = self.levels.len().checked_sub(2)?;
        let place = (minute / QUARTER as f32 + QUARTERS_AROUND as f32).max(0.0);
        let index = (place as usize).min(last);
        let (from, to) = (self.levels[index], self.levels[index + 1]);
        Some(from + (place - index as f32) * (to - from))
    }

    fn minutes_in(&self, history: &History) -> usize {
        self.quarter.map_or(0, |quarter| ((history.time_ahead(0) - quarter) / MINUTE) as usize)
    }
}

fn without_extremes(values: impl Iterator<Item = f32>) -> Option<f32> {
    let (count, sum, lowest, highest) =
        values.fold((0_u8, 0.0, f32::MAX, f32::MIN), |(count, sum, lowest, highest), value| {
            (count + 1, sum + value, lowest.min(value), highest.max(value))
        });
    match count {
        0 => None,
        1 | 2 => Some(sum / f32::from(count)),
        _ => Some((sum - lowest - highest) / f32::from(count - 2)),
    }
}
