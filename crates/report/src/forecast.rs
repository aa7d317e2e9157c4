//! The page about one service's forecast.

use foresail_backtest::figures::count;
use foresail_series::{Calendar, DAY, HOUR, Time, Unit, spell_duration};
use maud::{Markup, html};

use crate::InputNotes;
use crate::chart::axes::{Linear, compact, times};
use crate::chart::thin::{Columns, Extent, highest};
use crate::chart::{canvas, frame, marks};
use crate::page::{Script, document};
use crate::parts::{brand, facts, key, section, titled_list};

const COLUMNS: usize = 480;
/// The history before a forecast is this long at least, and three horizons.
const LEAST_CONTEXT: i64 = 2 * HOUR;
const RECORD: i64 = 2 * DAY;

/// Its p10, p50, p90 and p99.
type Band = [f64; 4];

pub struct ForecastPlot<'a> {
    pub name: &'a str,
    pub calendar: &'a Calendar,
    pub unit: Unit,
    /// Of the first row.
    pub start: Time,
    /// Seconds from row to row.
    pub step: i64,
    pub past: Vec<PlotRow>,
    /// The rows that follow.
    pub coming: Vec<Band>,
    /// Why nothing follows, if nothing does.
    pub no_forecast: Option<&'a str>,
}

#[derive(Clone, Copy)]
pub struct PlotRow {
    pub actual: Option<f64>,
    /// What was forecast one horizon earlier.
    pub band: Option<Band>,
}

pub fn forecast_page(plot: &ForecastPlot, notes: InputNotes) -> String {
    let scope = format!(
        "From {} ({})",
        plot.calendar.spell(plot.time_of(plot.past.len())),
        plot.calendar.name()
    );
    let input = html! { (titled_list("Warnings", notes.warnings)) (facts(notes.facts)) };
    let content = html! {
        header { (brand("forecast")) h1 { bdi { (plot.name) } } p.scope { (scope) } }
        @match plot.no_forecast {
            Some(reason) => (section("coming", "What comes next", reason, html! {})),
            None => (plot.coming()),
        }
        (plot.record())
        (section("input", "What this rests on", "", input))
    };
    document(plot.name, Script::None, &content)
}

impl ForecastPlot<'_> {
    fn time_of(&self, row: usize) -> Time {
        self.start + row as i64 * self.step
    }

    /// The first row of the last `seconds`.
    fn first_of_last(&self, seconds: i64) -> usize {
        self.past.len().saturating_sub((seconds / self.step) as usize)
    }

    fn coming(&self) -> Markup {
        let horizon = self.coming.len() as i64 * self.step;
        let first = self.first_of_last(LEAST_CONTEXT.max(3 * horizon));
        let known = self.past[first..].iter().map(|row| PlotRow { band: None, ..*row });
        let coming = self.coming.iter().map(|&band| PlotRow { actual: None, band: Some(band) });
        let lead = format!(
            "The next {}, as {}. The load should stay in the darker band eight times in ten, and under \
             the top of the lighter one 99 times in 100.",
            spell_duration(horizon),
            self.unit.describe(),
        );
        let figure = self.figure(
            "The recent load and its forecast",
            first,
            &known.chain(coming).collect::<Vec<_>>(),
        );
        section("coming", "What comes next", &lead, figure)
    }

    fn record(&self) -> Markup {
        let first = self.first_of_last(RECORD);
        let rows = &self.past[first..];
        let judged: Vec<_> = rows.iter().filter_map(|row| row.actual.zip(row.band)).collect();
        if judged.is_empty() {
            return html! {};
        }
        let under = |level: usize| {
            let covered = judged.iter().filter(|(actual, band)| *actual <= band[level]).count();
            100.0 * covered as f64 / judged.len() as f64
        };
        let lead = format!(
            "The last {}, under what was forecast one horizon earlier. Of {} values, {:.1}% stayed under p90 \
             and {:.1}% under p99.",
            spell_duration(rows.len() as i64 * self.step),
            count(judged.len() as f64),
            under(2),
            under(3),
        );
        let figure = self.figure("The load beside earlier forecasts of it", first, rows);
        section("record", "How earlier forecasts did", &lead, figure)
    }

    /// Draws `rows`, which begin at the row `first`.
    fn figure(&self, description: &str, first: usize, rows: &[PlotRow]) -> Markup {
        let columns = Columns::at_most(COLUMNS, 0..rows.len());
        let load = columns.extents(|row| rows[row].actual.map(Extent::at));
        let between = |low: usize, high: usize| {
            columns.extents(|row| {
                rows[row].band.map(|band| Extent { low: band[low], high: band[high] })
            })
        };
        let (median, inner, outer) = (between(1, 1), between(0, 2), between(0, 3));
        // A wild tail runs off the top instead of flattening the rest.
        let tallest = highest(&load).max(highest(&inner));
        let scale = Linear::covering(0.0, highest(&outer).clamp(tallest, 2.0 * tallest));
        let paths = html! {
            path.forecast d=(marks::ribbon(&outer, scale.top)) {}
            path.forecast d=(marks::ribbon(&inner, scale.top)) {}
            path.capacity.engine d=(marks::ribbon(&median, scale.top)) {}
            path.capacity.oracle d=(marks::ribbon(&load, scale.top)) {}
        };
        let across = times(self.time_of(first)..self.time_of(first + rows.len()), self.calendar, 8);
        let keys = [
            ("oracle", "Load"),
            ("engine", "Median forecast"),
            ("forecast", "p10 to p90, and to p99"),
        ];
        html! {
            figure {
                div.legend {
                    @for (class, label) in keys { (key(class, label)) }
                }
                div.plot.tall { (frame(description, &across, &scale.ticks(compact), canvas(columns.width(), paths))) }
            }
        }
    }
}
