//! Which model had the most say, and when.

use foresail_backtest::Backtest;
use foresail_backtest::figures::share;
use maud::{Markup, html};

use crate::chart::axes::times;
use crate::chart::thin::{Columns, Extent};
use crate::chart::{canvas, frame, marks};
use crate::parts;

/// Wide enough that a column's height reads as a share.
const COLUMNS: usize = 168;

pub fn section(backtest: &Backtest) -> Markup {
    let leaders = backtest.leaders();
    if leaders.iter().all(|&(leader, _)| leader == "hpa") {
        return html! {};
    }
    let (load, calendar) = (&backtest.load, &backtest.setup.engine.calendar);
    let columns = Columns::at_most(COLUMNS, 0..load.ticks());
    let scored = columns.sums(|tick| load.is_scored(tick).then_some(1.0));
    let unscored = marks::shade(scored.iter().map(Option::is_none));
    let shares = |leader: &str| -> Vec<Option<Extent>> {
        let leads = |tick: usize| load.is_scored(tick) && backtest.decisions[tick].leader == leader;
        let led = columns.sums(|tick| leads(tick).then_some(1.0));
        led.into_iter().zip(&scored).map(|(led, &all)| Some(Extent::up_to(led? / all?))).collect()
    };
    let across = times(load.time_of(0)..load.time_of(load.ticks()), calendar, 8);
    let figure = html! {
        figure.leaders {
            @for (leader, time) in leaders {
                div class={ "lane " (if leader == "hpa" { "today" } else { "engine" }) } {
                    span { b { (leader) } " " (share(time)) }
                    (canvas(columns.width(), html! {
                        path.gap d=(unscored) {}
                        path.shares d=(marks::ribbon(&shares(leader), 1.0)) {}
                    }))
                }
            }
            div.plot.axis-only { (frame("The dates of the strips above", &across, &[], html! {})) }
        }
    };
    let lead = format!(
        "{} keeps score of its models as it goes. Each strip shows when one had the most say, with its share of \
         the time; “hpa” is when it followed your original HPA instead. Shaded time is not scored.",
        backtest.engine.label
    );
    parts::section("leaders", "Who led when", &lead, figure)
}
