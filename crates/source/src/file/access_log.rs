//! Counts the requests in a web server's log, in common or combined format.

use std::slice;

use foresail_series::{MINUTE, Series, Unit, spell_duration};

use super::grid::Grid;
use super::notes::{Notes, Tally, counted, on_line};
use super::samples::{self, SECOND, Samples, time_of};
use super::text::{Line, Text};
use super::time::{Clock, Spelling, Stamp};
use super::{Error, Options, Repeats, assemble, limits, outage};
use crate::Trace;

const NAME: &str = "requests";
/// Lines are written as requests end, so a second's lines are mixed with those of its neighbours.
const LOOK_BACK: usize = 16;

pub fn recognises(head: &[Line]) -> bool {
    let stamps = head.iter().filter_map(|line| bracketed_time(&line.text));
    stamps.filter(|text| Spelling::Written.read(text).is_some()).count() * 2 >= head.len()
}

/// What stands in brackets just before the quoted request.
fn bracketed_time(line: &str) -> Option<&str> {
    let (before, _) = line.split_once('"')?;
    Some(before.trim_end().strip_suffix(']')?.rsplit_once('[')?.1)
}

pub fn read(text: &mut Text<'_>, options: &Options, notes: &mut Notes) -> Result<Trace, Error> {
    options.check_services(&[NAME])?;
    let mut seconds = count_lines(text, options, notes)?;
    seconds.sort();
    seconds.merge_repeats(Repeats::Sum);
    samples::drop_strays(slice::from_mut(&mut seconds), notes);
    let times = &seconds.times;

    let span = times.last().zip(times.first()).map_or(0, |(last, first)| (last - first) / SECOND);
    let fits = (span as usize) < limits::room_for(times.len());
    let grid = Grid::gathering(times, options.step.unwrap_or(if fits { 1 } else { MINUTE }))?;
    assemble::check_room(slice::from_ref(&seconds), slice::from_ref(&grid))?;
    let mut counts = vec![0.0; grid.points];
    for (&time, count) in times.iter().zip(&seconds.columns[0].values) {
        counts[grid.slot(time)] += count;
    }
    let mut outages = Tally::default();
    for (began, ended) in outage::find(times) {
        let (from, to) = (grid.slot(began) + 1, grid.slot(ended));
        if from < to {
            counts[from..to].fill(f64::NAN);
            let length = spell_duration((ended - began) / SECOND);
            outages.add(|| format!("of {length} after {}", time_of(began)));
        }
    }
    notes.understand("silence", "zero, unless it is far too long for the traffic around it");
    if let Some(silences) = outages.spell("silence") {
        notes.warn(format!("too long for the traffic around it, so unknown, not zero: {silences}"));
    }
    let series = Series::new(grid.start, grid.step, Unit::Count, counts)?;
    Ok(Trace { name: NAME.to_owned(), series })
}

fn count_lines(
    text: &mut Text<'_>,
    options: &Options,
    notes: &mut Notes,
) -> Result<Samples, Error> {
    let mut clock = Clock::new(Spelling::Written, options);
    let (mut stamps, mut counts) = (Vec::<Stamp>::new(), Vec::new());
    let (mut requests, mut skipped) = (0, Tally::default());
    let (mut line, mut last_text, mut last_stamp) = (Line::default(), String::new(), None);
    while text.next(&mut line)? {
        let time = bracketed_time(&line.text).unwrap_or_default();
        if time != last_text {
            last_stamp = clock.read(time, line.number)?.map(Stamp::whole_second);
            time.clone_into(&mut last_text);
        }
        let Some(stamp) = last_stamp else {
            skipped.add(|| on_line(&line.text, line.number));
            if skipped.count > requests + 10_000 {
                let lines = skipped.spell("line").unwrap_or_default();
                return Err(Error::UnreadableLog { lines });
            }
            continue;
        };
        requests += 1;
        if let Some(back) = stamps.iter().rev().take(LOOK_BACK).position(|&seen| seen == stamp) {
            counts[stamps.len() - 1 - back] += 1.0;
        } else {
            stamps.push(stamp);
            counts.push(1.0);
            limits::check_values(stamps.len())?;
        }
    }
    notes.understand("format", format!("access log of {}", counted(requests, "request")));
    if let Some(lines) = skipped.spell("line") {
        notes.warn(format!("left out as not a request: {lines}"));
    }
    clock.settle(slice::from_ref(&stamps), notes)?;
    let mut seconds = Samples::single(NAME.to_owned(), Vec::new(), counts);
    clock.date(&mut seconds, stamps);
    clock.report(notes);
    Ok(seconds)
}
