//! Values as a file lists them, and the tidying that leaves one row for each instant, in order.

use std::ops::Range;

use foresail_series::{DAY, MAX_RATE, Time};

use super::meaning::Meaning;
use super::notes::{Notes, Tally, counted};
use super::{Options, Repeats};

/// Instants are in milliseconds since 1970 until they are laid on a grid.
pub const SECOND: i64 = 1000;

pub fn time_of(instant: i64) -> Time {
    Time::from_unix(instant.div_euclid(SECOND))
}

/// What a format's reader hands on.
pub struct Reading {
    pub samples: Vec<Samples>,
    pub meaning: Meaning,
}

/// Services that share their timestamps: all those of a wide file, or one of a long file.
#[derive(Default)]
pub struct Samples {
    pub times: Vec<i64>,
    pub columns: Vec<Column>,
    /// In seconds, where the file states it.
    pub step: Option<i64>,
}

pub struct Column {
    pub name: String,
    /// One for each timestamp. NaN is unknown.
    pub values: Vec<f64>,
}

/// Counts the values that cannot be load.
pub struct Unknowns {
    largest: f64,
    tally: Tally,
}

impl Unknowns {
    pub fn new(options: &Options) -> Self {
        let largest = if options.counter { u64::MAX as f64 } else { MAX_RATE };
        Self { largest, tally: Tally::default() }
    }

    /// The value if it can be believed, or else NaN.
    pub fn screen(&mut self, value: f64, place: impl FnOnce() -> String) -> f64 {
        if (0.0..=self.largest).contains(&value) {
            return value;
        }
        self.tally.add(place);
        f64::NAN
    }

    pub fn report(&self, notes: &mut Notes) {
        if let Some(values) = self.tally.spell("value") {
            notes.warn(format!(
                "empty, negative, absurdly large or not a number, and so unknown: {values}"
            ));
        }
    }
}

impl Samples {
    pub fn single(name: String, times: Vec<i64>, values: Vec<f64>) -> Self {
        Self { times, columns: vec![Column { name, values }], step: None }
    }

    /// Returns whether any row had to move.
    pub fn sort(&mut self) -> bool {
        if self.times.is_sorted() {
            return false;
        }
        let rows = u32::try_from(self.times.len()).unwrap_or(u32::MAX);
        let mut order: Vec<u32> = (0..rows).collect();
        order.sort_by_key(|&row| self.times[row as usize]);
        self.times = order.iter().map(|&row| self.times[row as usize]).collect();
        for Column { values, .. } in &mut self.columns {
            *values = order.iter().map(|&row| values[row as usize]).collect();
        }
        true
    }

    pub fn keep(&mut self, rows: Range<usize>) {
        self.times.truncate(rows.end);
        self.times.drain(..rows.start);
        for Column { values, .. } in &mut self.columns {
            values.truncate(rows.end);
            values.drain(..rows.start);
        }
    }

    /// Leaves one row for each timestamp. The rows must be sorted.
    pub(crate) fn merge_repeats(&mut self, repeats: Repeats) {
        for Column { values, .. } in &mut self.columns {
            let mut kept = 0;
            for rows in runs(&self.times, |time| time) {
                let copies = values[rows].iter().copied();
                values[kept] = match repeats {
                    // With one part unknown, so is the whole.
                    Repeats::Sum => copies.sum(),
                    Repeats::Largest => copies.fold(f64::NAN, f64::max),
                };
                kept += 1;
            }
            values.truncate(kept);
        }
        self.times.dedup();
    }

    fn disagree(&self, rows: &Range<usize>) -> bool {
        self.columns.iter().any(|column| {
            let mut known = column.values[rows.clone()].iter().filter(|value| !value.is_nan());
            known.next().is_some_and(|first| known.any(|value| value != first))
        })
    }
}

/// The rows of each run of `times` that share a key.
pub fn runs(times: &[i64], key: impl Fn(i64) -> i64) -> impl Iterator<Item = Range<usize>> {
    let mut next = 0;
    times.chunk_by(move |&a, &b| key(a) == key(b)).map(move |run| {
        next += run.len();
        next - run.len()..next
    })
}

/// Merges rows that share a timestamp. Exports that overlap disagree only at a seam, so rows that
/// disagree often are taken for parts of one load.
pub fn settle_repeats(all: &mut [Samples], options: &Options, notes: &mut Notes) {
    let (mut instants, mut extra_rows, mut disputed) = (0, 0, Tally::default());
    for samples in all.iter() {
        for rows in runs(&samples.times, |time| time) {
            instants += 1;
            extra_rows += rows.len() - 1;
            if rows.len() > 1 && samples.disagree(&rows) {
                disputed.add(|| format!("at {}", time_of(samples.times[rows.start])));
            }
        }
    }
    if extra_rows == 0 {
        return;
    }
    let often = disputed.count > (instants / 20).max(1);
    let repeats = options.repeats.unwrap_or(if often { Repeats::Sum } else { Repeats::Largest });
    let (done, otherwise) = match repeats {
        Repeats::Sum => ("added up", "give --repeats largest, or part them with --service-column"),
        Repeats::Largest if disputed.count == 0 => ("read once", ""),
        Repeats::Largest => ("read as the largest", "give --repeats sum, or the right --time-zone"),
    };
    notes.understand("repeats", format!("{}, {done}", counted(extra_rows, "repeated row")));
    if let (None, Some(places)) = (options.repeats, disputed.spell("place")) {
        notes.warn(format!(
            "rows share a timestamp but differ in {places}; they are {done}. \
             If that is wrong, {otherwise}"
        ));
    }
    all.iter_mut().for_each(|samples| samples.merge_repeats(repeats));
}

/// Drops the few rows, such as those of a clock that was reset, which lie further from the rest
/// than the rest is long. The rows must be sorted.
pub fn drop_strays(all: &mut [Samples], notes: &mut Notes) {
    let cores = all.iter().map(|samples| &samples.times).filter(|times| times.len() >= 3);
    let cores = cores.map(|times| {
        let fringe = (times.len() / 100).max(1);
        (times[fringe], times[times.len() - 1 - fringe])
    });
    let Some((first, last)) = cores.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))) else { return };
    let reach = (last - first).max(DAY * SECOND);
    let near = |times: &[i64]| {
        times.partition_point(|&time| time < first - reach)
            ..times.partition_point(|&time| time <= last + reach)
    };
    let (mut kept, mut strays) = (0, Tally::default());
    for Samples { times, .. } in all.iter() {
        let rows = near(times);
        kept += rows.len();
        for &time in times[..rows.start].iter().chain(&times[rows.end..]) {
            strays.add(|| format!("at {}", time_of(time)));
        }
    }
    if let Some(rows) = strays.spell("row").filter(|_| strays.count < kept) {
        notes.warn(format!("left out as far from all other timestamps: {rows}"));
        all.iter_mut().for_each(|samples| samples.keep(near(&samples.times)));
    }
}
