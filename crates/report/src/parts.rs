//! Pieces that both kinds of page are made of.

use foresail_backtest::figures::change;
use foresail_backtest::{Advice, Role};
use maud::{Markup, html};

/// The style sheet's name for a policy, which gives it one colour throughout.
pub fn class_of(role: Role) -> &'static str {
    match role {
        Role::Today => "today",
        Role::Retuned => "retuned",
        Role::Cron => "cron",
        Role::Engine => "engine",
        Role::Oracle => "oracle",
        Role::FirstStep | Role::Bold => "engine variant",
        Role::NetAlone | Role::BoldAlone => "today variant",
    }
}

/// The policy that is set against today's HPA.
pub fn challenger(advice: Advice) -> Role {
    if advice == Advice::RetuneHpa { Role::Retuned } else { Role::Engine }
}

pub fn brand(command: &str) -> Markup {
    html! {
        p.brand {
            svg viewBox="0 0 20 20" aria-hidden="true" { path d="M13 1C8 5 4 10 2 16h11zM15 5v11h4zM3 17.5h15L16.5 20h-12z" {} }
            "Foresail " (command)
        }
    }
}

pub fn masthead(name: &str, scope: &str) -> Markup {
    html! {
        header {
            (brand("backtest"))
            h1 { bdi { (name) } }
            p.scope { (scope) }
            p.scope {
                "Past traffic, replayed to see how well Kubernetes' autoscaler (the HPA) matched pods to it, "
                "and what would have done better."
            }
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

pub fn cost_tile(change: Markup) -> Markup {
    tile("Overall cost", change, "pod spend, plus a charge for what went unserved")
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

pub fn method() -> Markup {
    let content = html! {
        div.columns {
            p {
                b { "A simulation, not a measurement. " }
                "The history was replayed in ticks of 15 seconds against a model of the service: pods take time to "
                "start, metrics arrive late, and a request that waits too long for a pod is unserved. The HPA follows "
                "the rules of the Kubernetes controller. Gaps in the history count for and against nobody."
            }
            p {
                b { "Who knew what. " }
                "Foresail saw only the past at each tick. The retuned HPA and the cron schedule were chosen with "
                "hindsight, which flatters them. The oracle knows the future, so it is a bound and not an option."
            }
            p {
                b { "Cost and money. " }
                "Overall cost is pod time plus a charge in pod time for each unserved request, so that no policy wins "
                "by dropping traffic. Only pod spend is money, and it is saved only if nodes go too."
            }
        }
    };
    section("method", "Method", "", content)
}
