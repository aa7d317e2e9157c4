//! Pieces that any page is made of.

use foresail_backtest::figures::change;
use maud::{Markup, html};

use crate::chart::percent;

pub fn brand(command: &str) -> Markup {
    html! {
        p.brand {
            svg viewBox="0 0 20 20" aria-hidden="true" { path d="M13 1C8 5 4 10 2 16h11zM15 5v11h4zM3 17.5h15L16.5 20h-12z" {} }
            "Foresail " (command)
        }
    }
}

pub fn section(id: &str, title: &str, lead: &str, content: Markup) -> Markup {
    html! {
        section id=(id) {
            h2 { (title) }
            @if !lead.is_empty() { p.lead { (lead) } }
            (content)
        }
    }
}

/// A key figure, to be put in a `dl.tiles`.
pub fn tile(label: &str, figure: Markup, note: &str) -> Markup {
    html! { div { dt { (label) } dd.figure { (figure) } dd.note { (note) } } }
}

/// The change in something of which less is better.
pub fn trend(ratio: f64) -> Markup {
    let text = change(ratio);
    let class = match text.as_str() {
        "0%" => "same",
        _ if ratio < 1.0 => "better",
        _ => "worse",
    };
    html! { span class=(class) { (text) } }
}

/// As [`trend`], for amounts that may be nothing.
pub fn trend_between(before: f64, after: f64) -> Markup {
    match (before > 0.0, after > 0.0) {
        // 99.7% fewer must not read as all of them.
        (true, true) => trend((after / before).max(0.01)),
        (true, false) => trend(0.0),
        (false, true) => html! { span.worse { "more" } },
        (false, false) => trend(1.0),
    }
}

/// On a phone a table scrolls by itself, so the keyboard must be able to reach it.
pub fn table(label: &str, rows: Markup) -> Markup {
    html! {
        p.sideways aria-hidden="true" { "Scroll sideways for more →" }
        div.scroll role="region" aria-label=(label) tabindex="0" { table { (rows) } }
    }
}

/// An entry in a chart's legend.
pub fn key(class: &str, label: &str) -> Markup {
    html! { span.key { span class={ "swatch " (class) } {} (label) } }
}

/// A bar in a table's cell, for a gain beside the largest. A loss gets none.
pub fn meter(class: &str, gain: f64, largest: f64) -> Markup {
    html! {
        svg class={ "meter " (class) } aria-hidden="true" {
            @if gain > 0.0 { rect width=(percent(gain / largest)) height="100%" {} }
        }
    }
}

/// Text to copy. It may scroll, so the keyboard must be able to reach it.
pub fn listing(text: &str) -> Markup {
    html! { pre tabindex="0" { code { (text) } } }
}

pub fn facts(facts: &[(&str, String)]) -> Markup {
    html! { dl.facts { @for (topic, phrase) in facts { dt { (topic) } dd { (phrase) } } } }
}

pub fn titled_list(title: &str, items: &[String]) -> Markup {
    html! {
        @if !items.is_empty() {
            h3 { (title) }
            ul { @for item in items { li { (with_flags(item)) } } }
        }
    }
}

/// A flag is set as code, so that no line breaks at its hyphens.
fn with_flags(sentence: &str) -> Markup {
    let is_flag = |word: &str| word.starts_with("--") && word.len() < 30;
    html! {
        @for piece in sentence.split_inclusive(' ') {
            @let word = piece.trim_end_matches([' ', '.', ',', ';']);
            @if is_flag(word) { code { (word) } (piece[word.len()..]) } @else { (piece) }
        }
    }
}

/// Beside the verdict, so that nobody reads it without knowing what it rests on.
pub fn caution(assumptions: usize, warnings: usize) -> Markup {
    let counted = |number: usize, noun: &str| match number {
        0 => None,
        1 => Some(noun.to_owned()),
        _ => Some(format!("{number} {noun}s")),
    };
    let doubts = [counted(warnings, "warning"), counted(assumptions, "assumption")];
    let doubts: Vec<String> = doubts.into_iter().flatten().collect();
    html! {
        @if !doubts.is_empty() {
            p.caution { "Before you act on this, read the " a href="#input" { (doubts.join(" and ")) } "." }
        }
    }
}
