//! The whole history, with the data and the controls that the script zooms it by.

use foresail_backtest::{Backtest, Role, Run};
use foresail_series::spell_duration;
use foresail_service::TICK;
use maud::{Markup, html};

use super::packed;
use super::traffic::{COLUMNS, Stretch, rate_unit};
use crate::chart::thin::Columns;
use crate::parts::{self, key};
use crate::replay::class_of;

const BUTTONS: [(&str, &str, &str); 5] = [
    ("earlier", "←", "Earlier"),
    ("later", "→", "Later"),
    ("out", "−", "Zoom out"),
    ("in", "+", "Zoom in"),
    ("all", "All", "All of the history"),
];

pub fn section(backtest: &Backtest) -> Markup {
    let ticks = backtest.load.ticks();
    let stretch = Stretch::new(backtest, Columns::at_most(COLUMNS, 0..ticks));
    let runs: Vec<&Run> = backtest.runs().filter(|run| run.role.is_main()).collect();
    let scale = stretch.scale(&[&backtest.today, &backtest.engine]);
    let over = html! {
        (stretch.forecast_band(&scale))
        @for run in &runs { (stretch.capacity_line(run, &scale)) }
    };
    let calendar = &backtest.setup.engine.calendar;
    let lead = format!(
        "In {}, with times in {}. Each column spans its lowest and highest value, so no spike is averaged away. \
         The forecast for a moment was made one start-up time before it.",
        rate_unit(backtest),
        calendar.name(),
    );
    let finest = spell_duration(packed::columns(ticks).stride as i64 * TICK);
    let figure = html! {
        figure.explorer data-history=(packed::history(backtest, &runs)) {
            div.legend role="group" aria-label="What the chart shows" {
                (key("demand", "Demand"))
                (stretch.gap_key())
                (switch("forecast", "Forecast, p10 to p99", true))
                @for run in &runs {
                    (switch(class_of(run.role), &run.label, matches!(run.role, Role::Today | Role::Engine)))
                }
            }
            div.toolbar.scripted hidden {
                span.period role="status" {}
                span.buttons {
                    @for (action, sign, label) in BUTTONS {
                        button type="button" data-action=(action) aria-label=(label) title=(label) { (sign) }
                    }
                }
            }
            div.plot.tall {
                (stretch.plot("Demand, its forecast and ready capacity over the history", &scale, 8, over))
                div.surface.scripted hidden tabindex="0" role="application" aria-label="Zoom and read the chart" aria-describedby="zoom-help" {
                    div.selection hidden {}
                    div.cursor hidden {}
                }
                div.readout role="status" {}
            }
            (stretch.lanes(&runs))
            figcaption #zoom-help .scripted hidden {
                "Drag, pinch or Ctrl-scroll to zoom, down to steps of " (finest) "; double-click for all. "
                "Keys: + and − zoom, arrows read, Shift and arrows move, 0 shows all."
            }
        }
    };
    parts::section("history", "Demand against ready capacity", &lead, figure)
}

/// The style sheet hides what is unticked, so these work without the script.
fn switch(class: &str, label: &str, on: bool) -> Markup {
    html! { label.switch { input type="checkbox" value=(class) checked[on]; (key(class, label)) } }
}
