//! The table of policies.

use foresail_backtest::figures::{count, latency, money, share};
use foresail_backtest::{Advice, PolicySummary, Role, Summary};
use maud::{Markup, html};

use crate::parts::{self, table, trend};
use crate::replay::class_of;

const HEADINGS: [&str; 9] = [
    "Overall cost",
    "Pod-hours",
    "Pod spend",
    "Unserved",
    "Minutes over capacity",
    "Scale changes",
    "Latency p50",
    "Latency p95",
    "Latency p99",
];

pub fn section(summary: &Summary, judged: bool) -> Markup {
    let rows = html! {
        thead { tr { th scope="col" { "Policy" } @for heading in HEADINGS { th scope="col" { (heading) } } } }
        tbody {
            @for policy in summary.policies.iter().filter(|policy| policy.role.is_main()) { (row(summary, policy)) }
        }
    };
    let lead = format!(
        "{}Overall cost is pod time and unserved {} together, against your HPA. Less is better in every column.",
        if judged {
            ""
        } else {
            "There is too little traffic to judge by, so take these as a first look. "
        },
        summary.input.noun()
    );
    let content = html! {
        (table("Policies", rows))
        dl.facts.details {
            @for policy in summary.policies.iter().filter(|policy| policy.role.is_main()) {
                dt { (policy.label) } dd { (policy.detail) }
            }
        }
    };
    parts::section("policies", "Every policy on the same traffic", &lead, content)
}

fn row(summary: &Summary, policy: &PolicySummary) -> Markup {
    let advised = matches!(
        (summary.verdict.advice, policy.role),
        (Advice::UseForesail, Role::Engine)
            | (Advice::RetuneHpa, Role::Retuned)
            | (Advice::LeaveAlone, Role::Today)
    );
    let (totals, waits) = (&policy.totals, &policy.latency_seconds);
    html! {
        tr.advised[advised] {
            th scope="row" {
                span class={ "dot " (class_of(policy.role)) } {}
                (policy.label)
                @if advised { " " span.badge { "advised" } }
            }
            td { @if policy.role == Role::Today { span.same { "baseline" } } @else { (trend(policy.relative_cost)) } }
            td { (count(totals.pod_hours())) }
            td { (money(policy.money, &summary.settings.price)) }
            td { (count(totals.unserved)) small { (share(policy.unserved_share)) } }
            td { (count(totals.minutes_over_capacity)) }
            td { (count(totals.scale_changes as f64)) }
            @for seconds in [waits.p50, waits.p95, waits.p99] {
                td { @if summary.scored_requests > 0.0 { (latency(seconds)) } @else { "–" } }
            }
        }
    }
}
