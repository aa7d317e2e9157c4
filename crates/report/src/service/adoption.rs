//! The steps from today's HPA to Foresail, each with what is left if Foresail stops.

use foresail_backtest::figures::count;
use foresail_backtest::{Advice, PolicySummary, Role, Summary};
use foresail_series::DAY;
use maud::{Markup, html};

use crate::parts::{self, trend, trend_between};

struct Step {
    stage: &'static str,
    title: String,
    text: &'static str,
    with: Role,
    /// The same HPA with Foresail away.
    without: Role,
}

pub fn section(summary: &Summary) -> Markup {
    let steps = steps(summary);
    let (Some(today), false) = (summary.policy(Role::Today), steps.is_empty()) else {
        return html! {};
    };
    let name = summary.settings.policy.title();
    let title = match summary.verdict.advice {
        Advice::UseForesail => format!("Adopting {name}, a step at a time"),
        _ => format!("If you adopted {name} all the same"),
    };
    let lead = format!(
        "Under your HPA, {name} can only add pods. The saving comes from raising the HPA's target, which also \
         weakens the safety net. Changes are against your HPA today."
    );
    let cards = html! { div.cards { @for step in &steps { (card(summary, today, step)) } } };
    parts::section("adoption", &title, &lead, cards)
}

fn steps(summary: &Summary) -> Vec<Step> {
    let (today, chosen) = (summary.settings.hpa.target, summary.settings.safety_target);
    let exists = |role| summary.policy(role).is_some();
    let add = |with| Step {
        stage: "Step 1",
        title: format!("Add it, and keep {today}%"),
        text: "Your HPA's target stays as it is, so it is the same safety net as today.",
        with,
        without: Role::Today,
    };
    let mut steps = Vec::new();
    if exists(Role::FirstStep) {
        steps.push(add(Role::FirstStep));
        steps.push(Step {
            stage: "Step 2",
            title: format!("Move the target to {chosen}%"),
            text: "The forecast decides the headroom. This is the setting in the table above.",
            with: Role::Engine,
            without: Role::NetAlone,
        });
    } else if exists(Role::Bold) {
        steps.push(add(Role::Engine));
    }
    if exists(Role::Bold) {
        steps.push(Step {
            stage: "At more risk",
            title: "Go on to 90%".to_owned(),
            text: "A weak safety net: alone, an HPA at 90% is very slow to catch up with a surge.",
            with: Role::Bold,
            without: Role::BoldAlone,
        });
    }
    steps
}

fn card(summary: &Summary, today: &PolicySummary, step: &Step) -> Markup {
    let Some((with, without)) = summary.policy(step.with).zip(summary.policy(step.without)) else {
        return html! {};
    };
    let daily = |total: f64| count(total * DAY as f64 / summary.scored_seconds as f64);
    let unserved = format!("Unserved {}", summary.input.noun());
    html! {
        article.card.risky[step.with == Role::Bold] {
            p.stage { (step.stage) }
            h3 { (step.title) }
            p { (step.text) }
            dl.pairs {
                dt { "Overall cost" } dd { (trend(with.relative_cost)) }
                dt { "Pod spend" } dd { (trend_between(today.totals.pod_minutes, with.totals.pod_minutes)) }
                dt { (unserved) } dd { (trend_between(today.totals.unserved, with.totals.unserved)) }
            }
            h4 { "An average day without " (summary.settings.policy.title()) }
            dl.pairs {
                dt { "Overall cost" } dd { (trend(without.relative_cost)) }
                dt { (unserved) } dd { (daily(without.totals.unserved)) }
                dt { "Minutes over capacity" } dd { (daily(without.totals.minutes_over_capacity)) }
            }
        }
    }
}
