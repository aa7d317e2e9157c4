//! Where the grid lines go and what they say. `assets/axes.js` follows the same rules.

use std::ops::Range;

use foresail_series::{Calendar, DAY, HOUR, MINUTE, Time, WEEK};
use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::Offset;

const MONTH: i64 = 31 * DAY;
#[rustfmt::skip]
const TIME_STEPS: [i64; 19] = [
    MINUTE, 2 * MINUTE, 5 * MINUTE, 10 * MINUTE, 15 * MINUTE, 30 * MINUTE, HOUR, 2 * HOUR, 3 * HOUR, 6 * HOUR,
    12 * HOUR, DAY, 2 * DAY, WEEK, 2 * WEEK, MONTH, 3 * MONTH, 6 * MONTH, 12 * MONTH,
];
/// 5 January 1970, from which steps are counted so that weeks begin on Mondays.
const A_MONDAY: i64 = 4 * DAY;

#[derive(Clone, Debug, PartialEq)]
pub struct Tick {
    /// As a share of the axis.
    pub at: f64,
    pub label: String,
}

/// A linear axis between round numbers.
pub struct Linear {
    pub bottom: f64,
    pub top: f64,
    step: f64,
}

impl Linear {
    pub fn covering(low: f64, high: f64) -> Self {
        let rough = if high > low { (high - low) / 6.0 } else { high.max(1.0) };
        let decade = 10_f64.powf(rough.log10().floor());
        let multiple = [1.0, 2.0, 5.0].into_iter().find(|multiple| multiple * decade >= rough);
        let step = decade * multiple.unwrap_or(10.0);
        Self {
            bottom: (low / step).floor() * step,
            top: ((high / step).floor() + 1.0) * step,
            step,
        }
    }

    pub fn place(&self, value: f64) -> f64 {
        (value - self.bottom) / (self.top - self.bottom)
    }

    pub fn ticks(&self, label: impl Fn(f64) -> String) -> Vec<Tick> {
        let steps = ((self.top - self.bottom) / self.step).round() as u32;
        let values = (0..=steps).map(|index| self.bottom + f64::from(index) * self.step);
        values.map(|value| Tick { at: self.place(value), label: label(value) }).collect()
    }
}

/// A round number in few characters: `0.02`, `500`, `1.5k`, `20M`.
pub fn compact(value: f64) -> String {
    let sizes = [(1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k")];
    let (size, suffix) = sizes.into_iter().find(|&(size, _)| value >= size).unwrap_or((1.0, ""));
    let rounded: f64 = format!("{:.3e}", value / size).parse().unwrap_or(value);
    if rounded > 0.0 && rounded < 1e-3 {
        format!("{rounded:e}")
    } else {
        format!("{rounded}{suffix}")
    }
}

/// About `most` round times of the local clock, or fewer.
pub fn times(period: Range<Time>, calendar: &Calendar, most: i64) -> Vec<Tick> {
    let length = period.end - period.start;
    let step = TIME_STEPS.into_iter().find(|step| step * most >= length).unwrap_or(12 * MONTH);
    // Months differ in length, so they are found among the days.
    let (stride, months) = if step >= MONTH { (DAY, step / MONTH) } else { (step, 0) };
    let wall = |time: Time| time + calendar.offset(time);
    let first = (wall(period.start) - A_MONDAY).floor_to(stride) + A_MONDAY;
    let candidates = (0..=length / stride + HOUR / stride + 2).map(|index| first + index * stride);
    let tick = |shown: Time| {
        let time = shown - calendar.offset(shown - calendar.offset(shown));
        let clock = Offset::UTC.to_datetime(Timestamp::from(shown));
        let round = months == 0 || (clock.day() == 1 && i64::from(clock.month() - 1) % months == 0);
        (round && wall(time) == shown && period.contains(&time)).then(|| Tick {
            at: (time - period.start) as f64 / length as f64,
            label: time_label(clock, step),
        })
    };
    candidates.filter_map(tick).collect()
}

fn time_label(clock: DateTime, step: i64) -> String {
    let format = match step {
        MONTH.. => "%b %Y",
        WEEK.. => "%-d %b",
        _ if clock.time() == jiff::civil::Time::midnight() => "%a %-d",
        _ => "%H:%M",
    };
    clock.strftime(format).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(ticks: &[Tick]) -> Vec<&str> {
        ticks.iter().map(|tick| tick.label.as_str()).collect()
    }

    #[test]
    fn values_are_round_at_any_size() {
        let axis = |high| labels(&Linear::covering(0.0, high).ticks(compact)).join(" ");
        assert_eq!(axis(2300.0), "0 500 1k 1.5k 2k 2.5k");
        assert_eq!(axis(0.35), "0 0.1 0.2 0.3 0.4");
        assert_eq!(axis(0.0), "0 1");
    }

    #[test]
    fn the_hour_that_a_clock_change_skips_has_no_tick() {
        let berlin = Calendar::in_zone("Europe/Berlin").unwrap();
        let start: Time = "2024-03-30T23:00:00Z".parse().unwrap();
        let ticks = times(start..start + 4 * HOUR, &berlin, 4);
        assert_eq!(labels(&ticks), ["Sun 31", "01:00", "03:00", "04:00"]);
        assert_eq!(ticks[2].at, 0.5);
    }

    #[test]
    fn years_are_marked_by_their_months() {
        let start: Time = "2023-02-10T00:00:00Z".parse().unwrap();
        let ticks = times(start..start + 365 * DAY, &Calendar::default(), 8);
        assert_eq!(labels(&ticks), ["Apr 2023", "Jul 2023", "Oct 2023", "Jan 2024"]);
    }
}
