//! The top of the page: what to do, and the figures that say why.

use foresail_backtest::figures::{count, money};
use foresail_backtest::{PolicySummary, Role, Summary};
use foresail_series::spell_duration;
use maud::{Markup, html};

use crate::parts::{caution, listing, tile, trend, trend_between};
use crate::replay::{challenger, cost_tile};

pub fn section(summary: &Summary, judged: bool, warnings: usize) -> Markup {
    let verdict = &summary.verdict;
    let other = challenger(verdict.advice);
    let compared = summary.policy(Role::Today).zip(summary.policy(other)).filter(|_| judged);
    html! {
        section #verdict {
            h2.headline { (verdict.headline) }
            @if let Some((today, other)) = compared { (key_figures(summary, today, other)) }
            @if !verdict.points.is_empty() { ul.points { @for point in &verdict.points { li { (point) } } } }
            @if let Some(patch) = &verdict.hpa_patch {
                h3 { "The settings for your HPA" }
                (listing(patch))
            }
            (caution(summary.assumptions.len(), warnings))
        }
    }
}

fn key_figures(summary: &Summary, today: &PolicySummary, other: &PolicySummary) -> Markup {
    let compare = |label: &str, of: fn(&PolicySummary) -> f64| {
        let note = format!("{} → {}", count(of(today)), count(of(other)));
        tile(label, trend_between(of(today), of(other)), &note)
    };
    let price = &summary.settings.price;
    let spent = format!("{} → {}", money(today.money, price), money(other.money, price));
    html! {
        p.versus { "Your HPA → " (other.label) ", over " (spell_duration(summary.scored_seconds)) " of traffic" }
        dl.tiles {
            (cost_tile(trend(other.relative_cost)))
            (tile("Pod spend", trend_between(today.totals.pod_minutes, other.totals.pod_minutes), &spent))
            (compare(&format!("Unserved {}", summary.input.noun()), |policy| policy.totals.unserved))
            (compare("Minutes over capacity", |policy| policy.totals.minutes_over_capacity))
        }
    }
}
