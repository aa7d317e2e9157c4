//! What only a whole column can settle: the order of day and month, and clock changes.

use std::collections::BTreeMap;

use foresail_series::DAY;
use jiff::tz::{AmbiguousOffset, Offset};

use super::{Spelling, Stamp};
use crate::file::notes::{Notes, Tally, on_line};
use crate::file::samples::{SECOND, Samples};
use crate::file::{DateOrder, Error, Options};

/// Stands for a time that the clocks skipped, and sorts before all others.
const NEVER: i64 = i64::MIN;

pub struct Clock<'a> {
    spelling: Spelling,
    options: &'a Options,
    /// With what decided it.
    order: Option<(DateOrder, String)>,
    /// The first date that reads both ways, and its line.
    open: Option<(String, u64)>,
    with_offset: bool,
    without_offset: bool,
    skipped: Tally,
}

/// A row whose wall time came twice, as the clocks went back.
struct Folded {
    row: usize,
    wall: i64,
    second_offset: Offset,
}

impl<'a> Clock<'a> {
    pub fn new(spelling: Spelling, options: &'a Options) -> Self {
        Self {
            spelling,
            options,
            order: options.date_order.map(|order| (order, "--date-order".to_owned())),
            open: None,
            with_offset: false,
            without_offset: false,
            skipped: Tally::default(),
        }
    }

    /// Gives `None` for what is not a timestamp.
    pub fn read(&mut self, text: &str, line: u64) -> Result<Option<Stamp>, Error> {
        let Some((stamp, proved)) = self.spelling.read(text) else { return Ok(None) };
        match (proved, &self.order) {
            (Some(order), None) => self.order = Some((order, on_line(text, line))),
            (Some(order), Some((known, other))) if order != *known => {
                let (date, other) = (on_line(text, line), other.clone());
                return Err(Error::MixedDateOrder { date, other });
            }
            _ => {}
        }
        if stamp.has_open_order() && self.open.is_none() {
            self.open = Some((text.to_owned(), line));
        }
        Ok(Some(stamp))
    }

    /// Chooses the order of day and month, if no date has proved one.
    pub fn settle(&mut self, all: &[Vec<Stamp>], notes: &mut Notes) -> Result<(), Error> {
        let (None, Some((text, line))) = (&self.order, &self.open) else { return Ok(()) };
        if text.split(' ').any(|part| part.matches('.').count() >= 2) {
            self.order = Some((DateOrder::DayFirst, "the dots".to_owned()));
            return Ok(());
        }
        let span = |reading: fn(Stamp) -> Stamp| {
            let walls = all.iter().flatten().map(|&stamp| reading(stamp).wall());
            walls.clone().max().unwrap_or(0) - walls.min().unwrap_or(0)
        };
        let (day_first, month_first) = (span(|stamp| stamp), span(Stamp::month_first));
        let date = on_line(text, *line);
        let (order, reason) = if day_first * 2 < month_first {
            (DateOrder::DayFirst, "the days then follow one another")
        } else if month_first * 2 < day_first {
            (DateOrder::MonthFirst, "the days then follow one another")
        } else if day_first >= DAY * SECOND {
            return Err(Error::AmbiguousDate { date });
        } else if text.to_ascii_lowercase().ends_with('m') {
            (DateOrder::MonthFirst, "it has AM or PM")
        } else {
            (DateOrder::DayFirst, "one day's history reads much the same either way")
        };
        let other = if order == DateOrder::DayFirst { "mdy" } else { "dmy" };
        notes.warn(format!(
            "{date} is read {}, as {reason}; if that is wrong, give --date-order {other}",
            describe(order)
        ));
        self.order = Some((order, "assumption".to_owned()));
        Ok(())
    }

    /// Gives `samples` the instants of `stamps`, which are in the file's order.
    pub fn date(&mut self, samples: &mut Samples, stamps: Vec<Stamp>) {
        let zone = self.options.calendar.zone();
        let fixed = zone.to_fixed_offset().ok();
        let month_first = matches!(self.order, Some((DateOrder::MonthFirst, _)));
        let mut folds = BTreeMap::<_, Vec<Folded>>::new();
        let instant = |(row, stamp): (usize, Stamp)| {
            let stamp = if month_first { stamp.month_first() } else { stamp };
            if let Some(instant) = stamp.instant() {
                self.with_offset = true;
                return instant;
            }
            self.without_offset = true;
            let wall = stamp.wall();
            if let Some(offset) = fixed {
                return utc(wall, offset);
            }
            match zone.to_ambiguous_timestamp(stamp.date_time()).offset() {
                AmbiguousOffset::Unambiguous { offset } => utc(wall, offset),
                AmbiguousOffset::Gap { .. } => {
                    self.skipped.add(|| format!("at {}", stamp.date_time()));
                    NEVER
                }
                AmbiguousOffset::Fold { before, after } => {
                    let folded = Folded { row, wall, second_offset: after };
                    folds.entry(stamp.date_time().date()).or_default().push(folded);
                    utc(wall, before)
                }
            }
        };
        samples.times = stamps.into_iter().enumerate().map(instant).collect();
        let newest_first = samples.times.first() > samples.times.last();
        for mut fold in folds.into_values() {
            if newest_first {
                fold.reverse();
            }
            for folded in second_pass(&fold) {
                samples.times[folded.row] = utc(folded.wall, folded.second_offset);
            }
        }
        if self.skipped.count > 0 {
            samples.sort();
            let never = samples.times.partition_point(|&time| time == NEVER);
            samples.keep(never..samples.times.len());
        }
    }

    pub fn report(&self, notes: &mut Notes) {
        let zone = self.options.calendar.name();
        let whose = match (self.with_offset, self.without_offset) {
            (false, false) => return,
            (true, false) if self.spelling == Spelling::Written => " with their own zone".into(),
            (true, false) => String::new(),
            (false, true) => format!(" with no zone, read as {zone} (--time-zone)"),
            (true, true) => format!(", read as {zone} where they have no zone (--time-zone)"),
        };
        let order = self.order.as_ref().map(|(order, _)| format!(", {}", describe(*order)));
        let (spelling, order) = (self.spelling.describe(), order.unwrap_or_default());
        notes.understand("timestamps", format!("{spelling}{whose}{order}"));
        if matches!(self.spelling, Spelling::Elapsed(_)) {
            notes.warn("the times count from zero, so they are dated from 1 January 1970");
        }
        if let Some(rows) = self.skipped.spell("row") {
            notes.warn(format!(
                "left out because the clocks in {zone} skipped that time: {rows}; \
                 is --time-zone the zone that the file was written in?"
            ));
        }
    }
}

fn describe(order: DateOrder) -> &'static str {
    match order {
        DateOrder::DayFirst => "day first",
        DateOrder::MonthFirst => "month first",
    }
}

fn utc(wall: i64, offset: Offset) -> i64 {
    wall - i64::from(offset.seconds()) * SECOND
}

/// The rows of a repeated hour that came after the change: those from where the wall clock jumps
/// back or, in a file sorted by the wall clock, the later half of the rows that have each time.
fn second_pass(fold: &[Folded]) -> Vec<&Folded> {
    match fold.windows(2).position(|pair| pair[1].wall < pair[0].wall) {
        Some(last_of_first) => fold[last_of_first + 1..].iter().collect(),
        None => (fold.chunk_by(|a, b| a.wall == b.wall))
            .flat_map(|same| &same[same.len().div_ceil(2)..])
            .collect(),
    }
}
