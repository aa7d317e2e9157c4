//! Finds the step that timestamps keep to, and lays values on it.

use foresail_series::{MAX_STEP, Series, Time, Unit};

use super::Error;
use super::samples::{SECOND, runs, time_of};

/// The steps that people choose, in seconds.
const ROUND_STEPS: [i64; 15] = [2, 3, 5, 10, 15, 20, 30, 60, 120, 180, 300, 600, 900, 1800, 3600];
/// Enough intervals to judge a step by, however long the file.
const SAMPLED: usize = 10_000;

/// How far apart rows are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pace {
    /// Seconds, give or take jitter and missing rows.
    Every(i64),
    SubSecond,
    Irregular,
    /// There are fewer than two rows.
    Unknown,
}

impl Pace {
    /// `times` are sorted and distinct.
    pub fn of(times: &[i64]) -> Self {
        // An odd stride, so that intervals which alternate are both seen.
        let pairs = times.windows(2).step_by((times.len() / SAMPLED) | 1);
        let mut intervals: Vec<i64> = pairs.map(|pair| pair[1] - pair[0]).collect();
        intervals.sort_unstable();
        match intervals.get(intervals.len() / 2) {
            None => return Self::Unknown,
            Some(&median) if median < SECOND * 3 / 4 => return Self::SubSecond,
            Some(_) => {}
        }
        let seconds = intervals.iter().map(|interval| (interval + SECOND / 2) / SECOND);
        let seconds: Vec<i64> = seconds.filter(|&seconds| seconds > 0).collect();
        let share = |test: &dyn Fn(i64) -> bool| {
            seconds.iter().filter(|&&interval| test(interval)).count() as f64 / seconds.len() as f64
        };
        let runs = seconds.chunk_by(|a, b| a == b).rev();
        let commonest = runs.max_by_key(|run| run.len()).map_or(1, |run| run[0]);
        let divisor = seconds.iter().copied().fold(0, greatest_common_divisor);
        let exact = [commonest, divisor].into_iter().find(|&step| {
            let usual = share(&|interval| interval == step);
            share(&|interval| interval % step == 0) >= 0.9
                && (usual >= 0.1 || (usual > 0.0 && step >= 10))
        });
        let jittered = || {
            let step = typical_step(&seconds);
            let near = |interval: i64| {
                let multiple = ((interval + step / 2) / step).max(1) * step;
                (interval - multiple).abs() * 10 <= step * 3
            };
            (share(&near) >= 0.8).then_some(step)
        };
        let sparse = (divisor >= 10).then_some(divisor);
        // Rows hours apart are more likely a sparse series than a jittered one.
        let jittered = || jittered().filter(|&step| step <= MAX_STEP || sparse.is_none());
        exact.or_else(jittered).or(sparse).map_or(Self::Irregular, Self::Every)
    }
}

fn greatest_common_divisor(a: i64, b: i64) -> i64 {
    if b == 0 { a } else { greatest_common_divisor(b, a % b) }
}

/// The mean of the sorted intervals that span no missing row, rounded to a usual step near it.
fn typical_step(seconds: &[i64]) -> i64 {
    let low = seconds[seconds.len() / 4];
    let single = seconds.iter().filter(|&&interval| interval * 2 > low && interval * 2 < low * 3);
    let mean = single.clone().sum::<i64>() as f64 / single.count() as f64;
    let round = ROUND_STEPS.into_iter().find(|&step| (mean / step as f64 - 1.0).abs() <= 0.08);
    round.unwrap_or(mean.round() as i64)
}

/// Evenly spaced steps that cover some timestamps.
pub struct Grid {
    pub start: Time,
    pub step: i64,
    pub points: usize,
    /// Milliseconds by which a row may come before its step begins.
    slack: i64,
}

impl Grid {
    /// For rows that each stand for one step. It keeps the phase that most of them have.
    pub fn through(times: &[i64], step: i64) -> Result<Self, Error> {
        Series::check_size(step, 0)?;
        let (period, half) = (step * SECOND, step * SECOND / 2);
        let Some(&middle) = times.get(times.len() / 2) else {
            return Self::new(times, Time::default(), step, half);
        };
        let sampled = times.iter().step_by(times.len() / SAMPLED + 1);
        let mut offsets: Vec<_> =
            sampled.map(|time| (time - middle + half).rem_euclid(period) - half).collect();
        offsets.sort_unstable();
        let on_grid = time_of(middle + offsets[offsets.len() / 2] + SECOND / 2);
        let steps_back = (times[0] - on_grid.unix() * SECOND + half).div_euclid(period);
        Self::new(times, on_grid + steps_back * step, step, half)
    }

    /// For rows that fall anywhere within a step.
    pub fn gathering(times: &[i64], step: i64) -> Result<Self, Error> {
        Series::check_size(step, 0)?;
        Self::new(times, times.first().copied().map(time_of).unwrap_or_default(), step, 0)
    }

    fn new(times: &[i64], start: Time, step: i64, slack: i64) -> Result<Self, Error> {
        let mut grid = Self { start, step, points: 0, slack };
        if let Some(&last) = times.last() {
            grid.points = grid.slot(last) + 1;
            let extent = |cause| Error::Extent { cause, first: start, last: time_of(last) };
            Series::check_size(step, grid.points).map_err(extent)?;
        }
        Ok(grid)
    }

    pub fn slot(&self, time: i64) -> usize {
        ((time - self.start.unix() * SECOND + self.slack) / (self.step * SECOND)) as usize
    }

    /// Steps that no row falls in.
    pub fn vacant(&self, times: &[i64]) -> usize {
        self.points - runs(times, |time| self.slot(time) as i64).count()
    }

    /// One value for each step, NaN where there is no row.
    pub fn lay(&self, times: &[i64], values: &[f64], unit: Unit) -> Vec<f64> {
        let mut laid = vec![f64::NAN; self.points];
        for rows in runs(times, |time| self.slot(time) as i64) {
            let (first, last) = (times[rows.start], times[rows.end - 1]);
            let values = &values[rows];
            // Counts that drift into one step each cover a whole step, and must not be added.
            let parts = self.slack == 0 || last - first <= self.slack * (values.len() as i64 - 1);
            laid[self.slot(first)] = if unit == Unit::Count && parts {
                values.iter().sum()
            } else {
                let known = values.iter().filter(|value| !value.is_nan());
                known.clone().sum::<f64>() / known.count() as f64
            };
        }
        laid
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_step_is_found_through_gaps_and_jitter() {
        let cases: [(&[i64], Pace); 9] = [
            (&[0], Pace::Unknown),
            (&[0, 7, 14], Pace::Every(7)),
            (&[0, 60, 180, 300, 420], Pace::Every(60)),
            (&[0, 120, 300], Pace::Every(60)),
            (&[0, 61, 119, 182, 240, 359, 421], Pace::Every(60)),
            (&[0, 15, 30, 46, 61, 76], Pace::Every(15)),
            (&[0, 3601, 7199, 10_800], Pace::Every(3600)),
            (&[0, 1, 2, 4, 5, 9], Pace::Every(1)),
            (&[0, 3, 50, 57, 140, 151, 290, 309, 340, 397], Pace::Irregular),
        ];
        for (seconds, pace) in cases {
            let times: Vec<_> = seconds.iter().map(|second| second * SECOND).collect();
            assert_eq!(Pace::of(&times), pace, "{seconds:?}");
        }
    }
}
