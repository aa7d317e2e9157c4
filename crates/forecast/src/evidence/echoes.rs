//! What the load did next, at the same point of earlier cycles.

use std::array;

use foresail_series::{Calendar, Time};

use super::trail::{Mark, SMOOTH_REACH, Trail, WIDE_REACH};
use crate::days::{Likeness, earlier_days};

/// Sets of earlier days, and how many of each are read.
const DAY_SETS: [(Likeness, usize); 3] =
    [(Likeness::Any, 10), (Likeness::Kind, 4), (Likeness::Weekday, 4)];
const PERIOD_REPEATS: usize = 12;

/// The minutes back to the same local time on the days of each set.
#[derive(Clone, Debug, Default)]
pub(super) struct DayShifts([Vec<usize>; DAY_SETS.len()]);

impl DayShifts {
    pub(super) fn new(calendar: &Calendar, now: Time, trail: &Trail) -> Self {
        let today = calendar.local(now);
        let days: Vec<_> =
            earlier_days(calendar, now).take_while(|day| day.minutes_back < trail.len()).collect();
        let [any, kind, weekday]: [Vec<_>; 3] = DAY_SETS.map(|(likeness, most)| {
            let alike = days.iter().filter(|day| likeness.holds(today, day.local));
            alike.map(|day| day.minutes_back).take(most).collect()
        });
        // The regressions have split their weight between these two, so on the first weekend
        // one must stand in for the other.
        let kind = if kind.is_empty() { any.clone() } else { kind };
        Self([any, kind, weekday])
    }
}

/// Several measures of the same move, summed up over earlier cycles.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Echo {
    /// The mean without the extremes, so that one odd cycle counts for nothing.
    pub usual: [f32; 4],
    pub highest: [f32; 4],
}

impl Echo {
    #[inline]
    fn of(moves: impl Iterator<Item = [f32; 4]>) -> Self {
        let (mut sum, mut count) = ([0.0; 4], 0.0);
        let (mut lowest, mut highest) = ([f32::MAX; 4], [f32::MIN; 4]);
        for moved in moves.filter(|moved| !moved.iter().sum::<f32>().is_nan()) {
            count += 1.0;
            sum = array::from_fn(|lane| sum[lane] + moved[lane]);
            lowest = array::from_fn(|l| if moved[l] < lowest[l] { moved[l] } else { lowest[l] });
            highest = array::from_fn(|l| if moved[l] > highest[l] { moved[l] } else { highest[l] });
        }
        // Few cycles say less, and shrinking for that keeps the right weight steady as they grow.
        let doubt = 0.5;
        let usual = match count {
            0.0 => return Self::default(),
            ..3.0 => sum.map(|sum| sum / (count + doubt)),
            _ => {
                let share = count / (count + doubt) / (count - 2.0);
                array::from_fn(|lane| (sum[lane] - lowest[lane] - highest[lane]) * share)
            }
        };
        Self { usual, highest }
    }

    /// The move over `lead` minutes from the last minute and from three averages.
    pub(super) fn of_period(trail: &Trail, period: Option<usize>, lead: usize) -> Self {
        let Some(period) = period else { return Self::default() };
        let first = lead.div_ceil(period);
        Self::of((first..first + PERIOD_REPEATS).map(|repeat| {
            let (from, to) = (trail.ago(repeat * period), trail.ago(repeat * period - lead).root);
            let scale = scale_from(from, trail);
            [from.root, from.quick, from.steady, from.slow].map(|root| (to - root) * scale)
        }))
    }
}

/// What brings the moves that followed `then` to the size of today's load.
#[inline]
fn scale_from(then: &Mark, trail: &Trail) -> f32 {
    let now = &trail.state().levels;
    let cushion = 0.3 * now[7] + f32::MIN_POSITIVE;
    ((now[5] + cushion) / (then.slow + cushion)).min(1.5)
}

/// The starting points on the earlier days of each set.
pub(super) struct Days<'a> {
    trail: &'a Trail,
    starts: [Vec<Start>; DAY_SETS.len()],
}

struct Start {
    back: usize,
    mark: Mark,
    smooth: f32,
    wide: f32,
    scale: f32,
}

impl<'a> Days<'a> {
    pub(super) fn new(trail: &'a Trail, shifts: &DayShifts) -> Self {
        let start = |&back: &usize| {
            let mark = *trail.ago(back);
            Start {
                back,
                mark,
                smooth: trail.ago(back.wrapping_sub(SMOOTH_REACH)).smooth,
                wide: trail.ago(back.wrapping_sub(WIDE_REACH)).wide,
                scale: scale_from(&mark, trail),
            }
        };
        Self { trail, starts: shifts.0.each_ref().map(|set| set.iter().map(start).collect()) }
    }

    /// For each set, the move over `lead` minutes from the last minute and from an average, and
    /// then the moves of the two centred means.
    pub(super) fn echoes(&self, lead: usize) -> [Echo; DAY_SETS.len()] {
        self.starts.each_ref().map(|starts| {
            Echo::of(starts.iter().map(|from| {
                // An index that wraps lies in the future, and reads as unknown.
                let at = |reach: usize| self.trail.ago(from.back.wrapping_sub(lead + reach));
                let (to, smooth, wide) = (at(0).root, at(SMOOTH_REACH).smooth, at(WIDE_REACH).wide);
                [to - from.mark.root, to - from.mark.steady, smooth - from.smooth, wide - from.wide]
                    .map(|moved| moved * from.scale)
            }))
        })
    }

    /// For each set, how far the centred mean stood from today's base and from its own averages.
    pub(super) fn standing(&self) -> [Echo; DAY_SETS.len()] {
        let base = self.trail.state().base();
        self.starts.each_ref().map(|starts| {
            Echo::of(starts.iter().map(|from| {
                let [quick, steady, slow] = [from.mark.quick, from.mark.steady, from.mark.slow]
                    .map(|level| (from.smooth - level) * from.scale);
                [from.smooth - base, quick, steady, slow]
            }))
        })
    }
}
