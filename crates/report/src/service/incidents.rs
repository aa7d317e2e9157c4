//! The worst stretches, under today's HPA and under the engine.

use std::mem::discriminant;
use std::ops::Range;

use foresail_backtest::figures::{count, counted};
use foresail_backtest::{Backtest, Incident, Run};
use foresail_series::{MINUTE, spell_duration};
use foresail_service::TICK;
use maud::{Markup, html};

use super::traffic::{COLUMNS, Stretch, rate_unit};
use crate::chart::axes::Linear;
use crate::chart::marks;
use crate::chart::thin::{Columns, Extent};
use crate::parts::{self, key};
use crate::replay::class_of;

const SHOWN: usize = 3;
/// Before and after, to show the pods coming and going.
const MARGIN_TICKS: usize = (12 * MINUTE / TICK) as usize;
const MOST_REASONS: usize = 4;

pub fn section(backtest: &Backtest) -> Markup {
    let (incidents, name) = (worst(backtest), &backtest.engine.label);
    let (title, noun) = ("The worst incidents", backtest.input.noun());
    if incidents.is_empty() {
        let lead = format!("There were none: your HPA and {name} left no {noun} unserved.");
        return parts::section("incidents", title, &lead, html! {});
    }
    let lead = format!(
        "Where the most {noun} were lost under either policy, always with the worst for {name}. \
         Each pair has the same scales, in {}.",
        rate_unit(backtest)
    );
    let content = html! {
        div.legend {
            (key("demand", "Demand"))
            (key("short", "Demand over capacity"))
            (key("today", &backtest.today.label))
            (key("engine", name))
            (key("forecast", "Forecast, p10 to p99"))
        }
        @for incident in &incidents { (pair(backtest, incident)) }
    };
    parts::section("incidents", title, &lead, content)
}

/// A page that showed only the engine's successes would be an advertisement.
fn worst(backtest: &Backtest) -> Vec<Incident> {
    let mut incidents = backtest.worst_incidents(usize::MAX);
    let lost = |index: &usize| incidents[*index].unserved_engine;
    let engines = (0..incidents.len()).rev().max_by(|a, b| lost(a).total_cmp(&lost(b)));
    if let Some(index) = engines.filter(|&index| index >= SHOWN) {
        incidents.swap(index, SHOWN - 1);
    }
    incidents.truncate(SHOWN);
    incidents
}

fn pair(backtest: &Backtest, incident: &Incident) -> Markup {
    let Backtest { load, today, engine, .. } = backtest;
    let Range { start, end } = incident.ticks;
    let shown = start.saturating_sub(MARGIN_TICKS)..load.ticks().min(end + MARGIN_TICKS);
    let stretch = Stretch::new(backtest, Columns::at_most(COLUMNS, shown.clone()));
    let scale = stretch.scale(&[today, engine]);
    let spell = |tick| backtest.setup.engine.calendar.spell(load.time_of(tick));
    html! {
        article.card.incident {
            div.toolbar {
                h3 { (spell(start)) span.same { " · " (spell_duration(incident.ticks.len() as i64 * TICK)) } }
                button.scripted hidden type="button" data-from=(load.time_of(shown.start).unix()) data-to=(load.time_of(shown.end).unix()) {
                    "Show in the history"
                }
            }
            div.pair {
                (side(&stretch, today, incident.unserved_today, &scale, html! {}))
                (side(&stretch, engine, incident.unserved_engine, &scale, stretch.forecast_band(&scale)))
            }
            h4 { "What " (engine.label) " asked for, and why" }
            ul.reasons {
                @for tick in turning_points(backtest, incident) {
                    @let decision = &backtest.decisions[tick];
                    li {
                        span.when { (clock(backtest, tick)) }
                        b { (counted(decision.replicas as usize, "pod")) }
                        span { (decision.explain().to_string()) }
                    }
                }
            }
        }
    }
}

fn side(stretch: &Stretch, run: &Run, unserved: f64, scale: &Linear, under: Markup) -> Markup {
    let shortfall = |(demand, capacity): (&Option<Extent>, Option<Extent>)| {
        let (high, low) = ((*demand)?.high, capacity?.low);
        (high > low).then_some(Extent { low, high })
    };
    let short: Vec<_> = stretch.demand.iter().zip(stretch.capacity(run)).map(shortfall).collect();
    let over = html! {
        (under)
        path.short d=(marks::ribbon(&short, scale.top)) {}
        (stretch.capacity_line(run, scale))
    };
    let description = format!("Demand and ready capacity in the incident: {}", run.label);
    html! {
        figure {
            figcaption {
                span class={ "dot " (class_of(run.role)) } {}
                (run.label) ": " b { (count(unserved)) } " unserved"
            }
            div.plot.low { (stretch.plot(&description, scale, 6, over)) }
        }
    }
}

/// The decision that set the pods with which the incident began, each new kind of reason after, and
/// the first to ask for the most pods.
fn turning_points(backtest: &Backtest, incident: &Incident) -> Vec<usize> {
    let lead = (backtest.setup.engine.startup / TICK) as usize;
    let kind = |tick: usize| discriminant(&backtest.decisions[tick].reason);
    let mut ticks: Vec<usize> = Vec::new();
    let span = incident.ticks.start.saturating_sub(lead)..incident.ticks.end;
    for tick in span.clone() {
        if ticks.len() < MOST_REASONS && ticks.iter().all(|&seen| kind(seen) != kind(tick)) {
            ticks.push(tick);
        }
    }
    ticks.extend(span.rev().max_by_key(|&tick| backtest.decisions[tick].replicas));
    ticks.sort_unstable();
    ticks.dedup();
    ticks
}

fn clock(backtest: &Backtest, tick: usize) -> String {
    let zone = backtest.setup.engine.calendar.zone();
    zone.to_datetime(backtest.load.time_of(tick).into()).strftime("%H:%M:%S").to_string()
}
