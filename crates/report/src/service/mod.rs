//! The page about one service.

mod adoption;
mod explorer;
mod incidents;
mod leaders;
mod manifests;
mod packed;
mod policies;
mod tradeoff;
mod traffic;
mod verdict;

use foresail_backtest::figures::{count, money};
use foresail_backtest::{Advice, Backtest, InputSummary, Summary};
use foresail_series::{Calendar, spell_duration};
use maud::{Markup, html};

use crate::InputNotes;
use crate::page::{Script, document};
use crate::parts::{facts, section, titled_list};
use crate::replay::{masthead, method};

/// `summary` is that of `backtest`, which every caller has already.
pub fn service_page(backtest: &Backtest, summary: &Summary, notes: InputNotes) -> String {
    let warnings = [notes.warnings, &summary.warnings].concat();
    let (has_history, scored) = (summary.input.points > 0, summary.scored_seconds > 0);
    let judged = !matches!(summary.verdict.advice, Advice::Learning | Advice::NoTraffic);
    let content = html! {
        (masthead(&summary.name, &scope(&summary.input, &backtest.setup.engine.calendar)))
        (verdict::section(summary, judged, warnings.len()))
        @if judged { (traffic::busiest_day(backtest, summary.verdict.advice)) }
        @if scored { (policies::section(summary, judged)) }
        @if judged { (adoption::section(summary)) }
        @if has_history { (explorer::section(backtest)) }
        @if judged {
            (tradeoff::section(backtest, summary))
            (incidents::section(backtest))
            (leaders::section(backtest))
        }
        (input(summary, notes, &warnings))
        (method())
        @if judged { (manifests::section(summary, &backtest.setup.engine)) }
    };
    document(&summary.name, if has_history { Script::Zoom } else { Script::None }, &content)
}

fn scope(input: &InputSummary, calendar: &Calendar) -> String {
    match input.points {
        0 => "No history".to_owned(),
        _ => format!(
            "{} from {} ({}) · {} {}",
            spell_duration(input.end - input.start),
            calendar.spell(input.start),
            calendar.name(),
            count(input.requests),
            input.noun(),
        ),
    }
}

fn input(summary: &Summary, notes: InputNotes, warnings: &[String]) -> Markup {
    let mut simulated = summary.settings.describe();
    let price = &summary.settings.price;
    simulated.extend([
        ("price", format!("{} for 1,000 pod-hours", money(1000.0 * price.per_pod_hour, price))),
        ("scored", spell_duration(summary.scored_seconds)),
    ]);
    let content = html! {
        (titled_list("Warnings", warnings))
        (titled_list("Assumptions", &summary.assumptions))
        div.columns {
            @if !notes.facts.is_empty() { div { h3 { "How the input was understood" } (facts(notes.facts)) } }
            div { h3 { "What was simulated" } (facts(&simulated)) }
        }
    };
    section("input", "What this rests on", "", content)
}
