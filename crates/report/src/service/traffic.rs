//! Demand against ready capacity, over any stretch of the history.

use std::ops::Range;

use foresail_backtest::{Advice, Backtest, Role, Run};
use foresail_series::{DAY, Unit};
use foresail_service::TICK;
use maud::{Markup, html};

use crate::chart::axes::{self, Linear, Tick, compact};
use crate::chart::thin::{Columns, Extent, highest};
use crate::chart::{canvas, frame, marks};
use crate::parts::{key, section};
use crate::replay::{challenger, class_of};

/// About two pixels each on a desktop.
pub const COLUMNS: usize = 480;

/// What can be drawn of a stretch, column by column.
pub struct Stretch<'a> {
    pub backtest: &'a Backtest,
    pub columns: Columns,
    pub demand: Vec<Option<Extent>>,
    /// From p10 to p99.
    pub forecast: Vec<Option<Extent>>,
}

impl<'a> Stretch<'a> {
    pub fn new(backtest: &'a Backtest, columns: Columns) -> Self {
        let demand = columns.extents(|tick| backtest.load.rate(tick).map(Extent::at));
        let rows = backtest.timeline().skip(columns.ticks.start);
        let forecast = columns.extents_of(rows.map(|row| {
            // A band across a gap would pass for data.
            let band = row.demand.and(row.forecast)?;
            Some(Extent { low: band.p10.into(), high: band.p99.into() })
        }));
        Self { backtest, columns, demand, forecast }
    }

    pub fn capacity(&self, run: &Run) -> Vec<Option<Extent>> {
        let capacity = self.backtest.setup.engine.capacity;
        self.columns.extents(|tick| Some(Extent::at(capacity.of(run.ticks[tick].ready))))
    }

    pub fn unserved(&self, run: &Run) -> Vec<Option<f64>> {
        let load = &self.backtest.load;
        self.columns.sums(|tick| load.is_scored(tick).then(|| f64::from(run.ticks[tick].unserved)))
    }

    /// Tall enough for the demand and for these runs. A wild forecast runs off the top instead of
    /// flattening the rest.
    pub fn scale(&self, runs: &[&Run]) -> Linear {
        let capacities = runs.iter().map(|run| highest(&self.capacity(run)));
        Linear::covering(0.0, capacities.fold(highest(&self.demand), f64::max))
    }

    pub fn times(&self, most: i64) -> Vec<Tick> {
        let (load, ticks) = (&self.backtest.load, &self.columns.ticks);
        let period = load.time_of(ticks.start)..load.time_of(ticks.end);
        axes::times(period, &self.backtest.setup.engine.calendar, most)
    }

    /// The demand, under whatever else is drawn.
    pub fn plot(&self, description: &str, scale: &Linear, times: i64, over: Markup) -> Markup {
        let paths = html! {
            path.gap d=(marks::shade(self.demand.iter().map(Option::is_none))) {}
            path.demand d=(marks::area(&self.demand, scale.top)) {}
            (over)
        };
        let content = canvas(self.columns.width(), paths);
        frame(description, &self.times(times), &scale.ticks(compact), content)
    }

    pub fn forecast_band(&self, scale: &Linear) -> Markup {
        html! { path.forecast d=(marks::ribbon(&self.forecast, scale.top)) {} }
    }

    pub fn capacity_line(&self, run: &Run, scale: &Linear) -> Markup {
        html! { path class={ "capacity " (class_of(run.role)) } d=(marks::ribbon(&self.capacity(run), scale.top)) {} }
    }

    /// A strip for each run that shows when it lost requests, all on one scale.
    pub fn lanes(&self, runs: &[&Run]) -> Markup {
        let losses: Vec<_> = runs.iter().map(|run| self.unserved(run)).collect();
        let largest = losses.iter().flatten().flatten().copied().fold(0.0, f64::max);
        html! {
            @for (run, losses) in runs.iter().zip(&losses) {
                div class={ "lane " (class_of(run.role)) } {
                    span { "Unserved: " (run.label) }
                    (canvas(self.columns.width(), html! { path.bars d=(marks::bars(losses, largest)) {} }))
                }
            }
        }
    }

    pub fn gap_key(&self) -> Markup {
        html! { @if self.demand.contains(&None) { (key("gap", "No data")) } }
    }
}

pub fn rate_unit(backtest: &Backtest) -> &'static str {
    if backtest.input.unit == Unit::Cores { "cores" } else { "requests/s" }
}

/// A day is as much as reads at a glance. It is chosen by its traffic, not by who did well in it.
pub fn busiest_day(backtest: &Backtest, advice: Advice) -> Markup {
    let Some(ticks) = busiest_ticks(backtest) else { return html! {} };
    let calendar = &backtest.setup.engine.calendar;
    let lead = format!(
        "What the ready pods could serve in the day from {}, in {}. Room above the demand is paid for and idle; \
         demand above a line waits or goes unserved.",
        calendar.spell(backtest.load.time_of(ticks.start)),
        rate_unit(backtest),
    );
    let stretch = Stretch::new(backtest, Columns::at_most(3 * COLUMNS, ticks));
    let roles = [Role::Today, challenger(advice)];
    let runs: Vec<&Run> = roles.into_iter().filter_map(|role| backtest.run_as(role)).collect();
    let scale = stretch.scale(&runs);
    let lines = html! { @for run in &runs { (stretch.capacity_line(run, &scale)) } };
    let figure = html! {
        figure {
            div.legend {
                (key("demand", "Demand"))
                @for run in &runs { (key(class_of(run.role), &run.label)) }
                (stretch.gap_key())
            }
            div.plot { (stretch.plot("Demand and ready capacity on the busiest day", &scale, 9, lines)) }
            (stretch.lanes(&runs))
        }
    };
    section("day", "The busiest day", &lead, figure)
}

fn busiest_ticks(backtest: &Backtest) -> Option<Range<usize>> {
    let (load, calendar) = (&backtest.load, &backtest.setup.engine.calendar);
    let day_of = |tick: usize| calendar.local(load.time_of(tick)).day;
    let (mut busiest, mut most, mut first) = (None, 0.0, 0);
    while first < load.ticks() {
        // No clock change takes more than a few hours from a day, so most of it can be skipped.
        let to_midnight = DAY - calendar.local(load.time_of(first)).minute_of_day as i64 * 60;
        let near_midnight = first + ((to_midnight - DAY / 8).max(TICK) / TICK) as usize;
        let today = day_of(first);
        let end = (near_midnight..load.ticks()).find(|&tick| day_of(tick) != today);
        let day = first..end.unwrap_or(load.ticks());
        let scored = day.clone().filter(|&tick| load.is_scored(tick));
        let total: f64 = scored.filter_map(|tick| load.rate(tick)).sum();
        first = day.end;
        if total > most {
            (busiest, most) = (Some(day), total);
        }
    }
    busiest
}
