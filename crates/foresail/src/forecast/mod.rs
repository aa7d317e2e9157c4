//! `foresail forecast`

mod args;
mod evaluation;
mod rows;
mod summary;
mod terminal;
mod walk;

use std::io::{self, Write};
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

use foresail_forecast::{LeagueSettings, Roster, model_names};
use foresail_report::{ForecastPlot, InputNotes, PlotRow, forecast_page};
use foresail_series::{Calendar, DAY, spell_duration};
use rayon::prelude::*;

pub use self::args::ForecastArgs;
use self::evaluation::{Evaluation, Line};
use self::rows::Rows;
use self::summary::Summary;
use self::walk::{Band, Walk};
use crate::failure::Failure;
use crate::input;
use crate::output::{self, OutputFile};
use crate::progress::Progress;

/// The models remember no further back, so a forecast alone need not walk through more.
const REMEMBERED: i64 = 29 * DAY;
const LONGEST_WARM_UP: i64 = 3 * DAY;

pub fn run(args: &ForecastArgs) -> Result<(), Failure> {
    let calendar = args.input.calendar()?;
    let mut in_use: Vec<&Path> = args.input.path().into_iter().collect();
    let plot = args.plot.as_deref().map(|path| OutputFile::claim(path, &in_use)).transpose()?;
    in_use.extend(args.plot.as_deref());
    let predictions =
        args.predictions.as_deref().map(|path| OutputFile::claim(path, &in_use)).transpose()?;
    let input = args.input.read(&calendar)?;
    let [trace] = &input.traces[..] else {
        return Err(Failure::bad_input(format!(
            "a forecast is of one service, and the input holds {}; choose one with --service, such as --service {:?}",
            input.traces.len(),
            input.traces.first().map_or("", |trace| &trace.name),
        )));
    };
    let mut rows = Rows::of(&trace.series);
    if !args.evaluate && predictions.is_none() {
        rows.keep_last(REMEMBERED);
    }
    let settings = league_settings(args, &rows, &calendar);
    let (mut walk, evaluation) = walk_through(args, &rows, &settings)?;
    let mut summary = Summary::new(trace, &rows, &settings, &mut walk.league);
    summary.evaluation = evaluation;
    let facts = [input::describe(&input, &calendar), summary.describe(&rows)].concat();

    if let Some(file) = predictions {
        file.write(|writer| write_predictions(&rows, &walk.bands, writer))?;
    }
    if let Some((file, path)) = plot.zip(args.plot.as_ref()) {
        let notes = InputNotes { facts: &facts, warnings: &input.warnings };
        let page = forecast_page(&plotted(&summary, &rows, &walk.bands, &calendar), notes);
        file.write(|writer| writer.write_all(page.as_bytes()))?;
        output::note("plot", format_args!("written to {}", path.display()));
    }
    if args.json {
        output::print_json(&summary)
    } else {
        output::print(&terminal::text(&summary, &facts, &calendar))
    }
}

fn league_settings(args: &ForecastArgs, rows: &Rows, calendar: &Calendar) -> LeagueSettings {
    let ahead = rows.covering(args.horizon);
    if ahead as i64 * rows.step() != args.horizon {
        output::warn(format_args!(
            "the horizon is rounded up to {}, a whole number of steps of {}",
            spell_duration(ahead as i64 * rows.step()),
            spell_duration(rows.step()),
        ));
    }
    LeagueSettings {
        horizon: ahead * rows.minutes,
        peak_minutes: rows.covering(args.peak).min(ahead) * rows.minutes,
        roster: args.model.clone(),
        combine: args.combine(),
        calendar: calendar.clone(),
        seed: args.seed,
    }
}

/// The league's walk, and if it is asked for, that of each model alone.
fn walk_through(
    args: &ForecastArgs,
    rows: &Rows,
    settings: &LeagueSettings,
) -> Result<(Walk, Option<Evaluation>), Failure> {
    let alone = if args.evaluate { evaluated(&args.model) } else { Vec::new() };
    let length = rows.rates.len() as i64 * rows.step();
    let first = rows.covering(args.warm_up.unwrap_or((length / 4).min(LONGEST_WARM_UP)));
    if args.warm_up.is_some() && first >= rows.rates.len() {
        let length = spell_duration(length);
        return Err(Failure::bad_input(format!("--warm-up leaves none of the {length} to score")));
    }

    let (progress, done) = (Progress::new("forecasting"), AtomicUsize::new(0));
    let report = |more: usize| {
        let total = rows.rates.len() * (1 + alone.len());
        progress.count((done.fetch_add(more, Ordering::Relaxed) + more) as u64, Some(total as u64));
    };
    let league = Walk::run(rows, settings.clone(), &args.settings, &report)?;
    let standings = league.league.standings();
    let line = |&name: &&'static str| {
        let settings =
            LeagueSettings { roster: Roster::Only(vec![name.into()]), ..settings.clone() };
        let parameters = args.settings.iter().filter(|setting| setting.model == name);
        let walk = Walk::run(rows, settings, parameters, &report)?;
        Ok(Line::of(name, rows, &walk, first, &standings))
    };
    let mut models: Vec<_> = alone.par_iter().map(line).collect::<Result<_, Failure>>()?;
    if models.len() > 1 {
        models.insert(0, Line::of("league", rows, &league, first, &standings));
    }
    let warm_up_seconds = first as i64 * rows.step();
    Ok((league, args.evaluate.then_some(Evaluation { warm_up_seconds, models })))
}

/// With the full roster that is every model, also those that run only by name.
fn evaluated(roster: &Roster) -> Vec<&'static str> {
    if *roster == Roster::Full { model_names() } else { roster.names() }
}

fn write_predictions(
    rows: &Rows,
    bands: &[Option<Band>],
    writer: &mut dyn Write,
) -> io::Result<()> {
    writeln!(writer, "timestamp,actual,p50,p90,p99")?;
    for (row, (actual, band)) in rows.values().zip(bands).enumerate() {
        if let (Some(actual), Some(Band { p50, p90, p99, .. })) = (actual, band) {
            writeln!(writer, "{},{actual},{p50},{p90},{p99}", rows.time_of(row))?;
        }
    }
    Ok(())
}

fn plotted<'a>(
    summary: &'a Summary,
    rows: &Rows,
    bands: &[Option<Band>],
    calendar: &'a Calendar,
) -> ForecastPlot<'a> {
    let drawn = |Band { p10, p50, p90, p99, .. }| [p10, p50, p90, p99];
    let past =
        rows.values().zip(bands).map(|(actual, band)| PlotRow { actual, band: band.map(drawn) });
    ForecastPlot {
        name: summary.name,
        calendar,
        unit: summary.input.unit,
        start: rows.start,
        step: rows.step(),
        past: past.collect(),
        coming: summary.forecast.iter().map(|step| drawn(step.band)).collect(),
        no_forecast: summary.no_forecast.as_deref(),
    }
}
