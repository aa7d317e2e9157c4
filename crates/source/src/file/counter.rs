//! Running totals: telling them from load, and turning them into it.

use foresail_series::DAY;

use super::Error;
use super::notes::{Notes, Tally, listed, quoted};
use super::samples::{Column, Reading, SECOND, Samples, time_of};

/// With fewer rises than this, a morning's load may well have no fall in it.
const TELLING_RISES: usize = 20;

#[derive(Default)]
struct Moves {
    steps: usize,
    rises: usize,
    falls: usize,
    /// Falls to less than half, as when a process restarts.
    resets: usize,
    least_rise: f64,
    greatest_rise: f64,
}

impl Moves {
    fn of(values: &[f64]) -> Self {
        let mut moves = Self { least_rise: f64::INFINITY, ..Self::default() };
        let known = values.iter().copied().filter(|value| !value.is_nan());
        for (before, after) in known.clone().zip(known.skip(1)) {
            moves.steps += 1;
            if after > before {
                moves.rises += 1;
                moves.least_rise = moves.least_rise.min(after - before);
                moves.greatest_rise = moves.greatest_rise.max(after - before);
            } else if after < before {
                moves.falls += 1;
                moves.resets += usize::from(after < before / 2.0);
            }
        }
        moves
    }

    fn are_a_counters(&self, named_as_counter: bool) -> bool {
        if named_as_counter {
            // A sum over pods falls a little whenever one of them restarts.
            return self.rises > 0 && self.falls * 10 <= self.rises;
        }
        self.rises >= TELLING_RISES.max(self.steps / 10)
            && self.falls * 100 <= self.rises
            && (self.falls == self.resets || self.falls * 1000 <= self.rises)
    }
}

/// Refuses a file of counters, and warns of what may be either a counter or a load test's ramp.
pub fn check(reading: &Reading, notes: &mut Notes) -> Result<(), Error> {
    let named = reading.meaning.named_as_counter;
    let (mut moving, mut rising, mut certain) = (0, Vec::new(), 0);
    for Samples { times, columns, .. } in &reading.samples {
        let span = times.last().zip(times.first()).map_or(0, |(last, first)| last - first);
        for column in columns {
            let moves = Moves::of(&column.values);
            moving += usize::from(moves.rises + moves.falls > 0);
            if moves.are_a_counters(named) {
                let ramp = span < DAY * SECOND || moves.greatest_rise - moves.least_rise <= 1.0;
                certain += usize::from(named || reading.meaning.unit.is_none() || !ramp);
                rising.push(column.name.as_str());
            }
        }
    }
    if certain * 2 > moving {
        return Err(Error::RawCounter { name: quoted(rising[0]) });
    }
    if !rising.is_empty() {
        notes.warn(format!(
            "the values of {} only ever rise; if they are a raw counter, give --counter",
            listed(&rising)
        ));
    }
    Ok(())
}

/// Replaces each total by its rise a second until the next row. That is unknown across a reset,
/// and across a gap, where nothing says when the requests came.
pub fn differentiate(samples: &mut Samples, step: i64, resets: &mut Tally) {
    let Samples { times, columns, .. } = samples;
    for Column { values, .. } in columns {
        for (row, pair) in times.windows(2).enumerate() {
            let rise = values[row + 1] - values[row];
            let seconds = (pair[1] - pair[0]) as f64 / SECOND as f64;
            if rise < 0.0 {
                resets.add(|| format!("at {}", time_of(pair[1])));
            }
            let known = rise >= 0.0 && seconds <= 1.5 * step as f64;
            values[row] = if known { rise / seconds } else { f64::NAN };
        }
        values.pop();
    }
    times.pop();
}
