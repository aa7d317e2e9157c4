//! From the rows of a table or an export to a series for each service.

use foresail_series::{MAX_STEP, MINUTE, Series, spell_duration};

use super::grid::{Grid, Pace};
use super::notes::{Notes, Tally, counted, printable};
use super::samples::{self, Column, Reading, SECOND, Samples, time_of};
use super::{Error, Options, counter, limits};
use crate::Trace;

const ASSUMED_STEP: i64 = MINUTE;
/// A service with fewer rows than this takes its step from the fullest one.
const TELLING_ROWS: usize = 10;

pub fn traces(
    mut reading: Reading,
    options: &Options,
    notes: &mut Notes,
) -> Result<Vec<Trace>, Error> {
    let moved = reading.samples.iter_mut().map(Samples::sort).filter(|&moved| moved).count();
    if moved > 0 {
        notes.understand("order", "the rows were sorted by time");
    }
    samples::settle_repeats(&mut reading.samples, options, notes);
    samples::drop_strays(&mut reading.samples, notes);
    if !options.counter && options.unit.is_none() {
        counter::check(&reading, notes)?;
    }

    let Reading { mut samples, meaning } = reading;
    let fullest = samples.iter().max_by_key(|samples| samples.times.len());
    let usual = fullest.map_or(Pace::Unknown, own_pace);
    if usual == Pace::Unknown && options.step.is_none() {
        let step = spell_duration(ASSUMED_STEP);
        notes.warn(format!("there are too few rows to show a step; {step} is assumed (--step)"));
    }
    let (mut grids, mut resets) = (Vec::new(), Tally::default());
    for samples in &mut samples {
        let pace = pace_among_others(samples, usual);
        let mut grid = grid_for(&samples.times, pace, options)?;
        if options.counter {
            counter::differentiate(samples, grid.step, &mut resets);
            grid = grid_for(&samples.times, pace, options)?;
        }
        grids.push(grid);
    }
    if let Some(steps) = resets.spell("step") {
        notes.warn(format!("unknown because the counter fell: {steps}"));
    }
    check_room(&samples, &grids)?;
    let longest_step = grids.iter().map(|grid| grid.step).max().unwrap_or(ASSUMED_STEP);
    let unit = meaning.settle(&samples, longest_step, options, notes);
    warn_of_slower_stretch(&samples, &grids, notes);

    let (mut traces, mut vacant) = (Vec::new(), 0);
    for (Samples { times, columns, .. }, grid) in samples.into_iter().zip(grids) {
        let vacant_here = grid.vacant(&times);
        vacant += vacant_here;
        let already_laid = vacant_here == 0 && times.len() == grid.points;
        for Column { name, values } in columns {
            let values = if already_laid { values } else { grid.lay(&times, &values, unit) };
            let series = Series::new(grid.start, grid.step, unit, values)?;
            traces.push(Trace { name: printable(&name), series: coarsened(series, options)? });
        }
    }
    if vacant > 0 {
        notes.warn(format!(
            "there is no row for {}, taken as unknown and not as zero",
            counted(vacant, "step")
        ));
    }
    Ok(traces)
}

fn own_pace(samples: &Samples) -> Pace {
    samples.step.map_or_else(|| Pace::of(&samples.times), Pace::Every)
}

fn pace_among_others(samples: &Samples, usual: Pace) -> Pace {
    let few_rows = samples.times.len() < TELLING_ROWS;
    match (own_pace(samples), usual) {
        (Pace::Every(own), Pace::Every(usual)) if few_rows || own > MAX_STEP => {
            Pace::Every(own.min(usual))
        }
        (Pace::Unknown | Pace::Irregular, _) => usual,
        (own, _) => own,
    }
}

fn grid_for(times: &[i64], pace: Pace, options: &Options) -> Result<Grid, Error> {
    match (pace, options.step) {
        (Pace::Every(step), None) if step > MAX_STEP => Err(Error::StepTooLong {
            step,
            first: times.first().copied().map(time_of).unwrap_or_default(),
            last: times.last().copied().map(time_of).unwrap_or_default(),
        }),
        (Pace::Every(own), asked) => Grid::through(times, own.min(asked.unwrap_or(own))),
        (Pace::Unknown, asked) => Grid::through(times, asked.unwrap_or(ASSUMED_STEP)),
        (Pace::SubSecond, _) => Grid::gathering(times, 1),
        (Pace::Irregular, Some(step)) => Grid::gathering(times, step),
        (Pace::Irregular, None) => Err(Error::Irregular),
    }
}

/// Refuses, before anything is allocated, grids out of all proportion to their rows.
pub fn check_room(samples: &[Samples], grids: &[Grid]) -> Result<(), Error> {
    let (mut values, mut steps) = (0, 0_usize);
    for (samples, grid) in samples.iter().zip(grids) {
        values += samples.times.len() * samples.columns.len();
        steps = steps.saturating_add(grid.points.saturating_mul(samples.columns.len()));
    }
    if steps <= limits::room_for(values) {
        return Ok(());
    }
    if steps / 10 <= values {
        return Err(Error::TooManyValues);
    }
    let times = || samples.iter().flat_map(|samples| &samples.times).copied().map(time_of);
    let (first, last) = (times().min().unwrap_or_default(), times().max().unwrap_or_default());
    Err(Error::MostlyEmpty { values, steps, first, last })
}

/// Monitoring systems thin out old data, and a count that covers five steps looks like a surge.
fn warn_of_slower_stretch(samples: &[Samples], grids: &[Grid], notes: &mut Notes) {
    const STRETCH: usize = 20;
    let slower = samples.iter().zip(grids).find_map(|(samples, grid)| {
        samples.times.chunks_exact(STRETCH).find_map(|rows| {
            let interval = rows[1] - rows[0];
            let slower = interval >= 2 * grid.step * SECOND
                && rows.windows(2).all(|pair| pair[1] - pair[0] == interval);
            slower.then(|| (time_of(rows[0]), interval / SECOND, grid.step))
        })
    });
    if let Some((time, interval, step)) = slower {
        let (interval, step) = (spell_duration(interval), spell_duration(step));
        notes.warn(format!(
            "around {time} the rows are {interval} apart, yet each is read as covering {step}; \
             if the step changes there, export the history at one step"
        ));
    }
}

/// Averages to a `--step` that is longer than the rows' own, so that a missing row is no zero.
fn coarsened(series: Series, options: &Options) -> Result<Series, Error> {
    let Some(step) = options.step.filter(|&step| step > series.step()) else { return Ok(series) };
    Series::check_size(step, 0)?;
    let unit = series.unit();
    let values = series.resampled(step).map(|rate| rate.unwrap_or(f64::NAN) * unit.scale(step));
    Ok(Series::new(series.start(), step, unit, values.collect())?)
}
