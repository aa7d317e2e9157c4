//! A backtest as a short table and a verdict.

use foresail_backtest::figures::{change, count, latency, money, share};
use foresail_backtest::{Advice, Fleet, PolicySummary, Role, Summary};

use crate::output::Align::{Left, Right};
use crate::output::{facts, paragraph, printable, table};

pub fn service(summary: &Summary, input: &[(&str, String)]) -> String {
    let assumed = summary.assumptions.iter().map(|sentence| ("assumed", sentence.clone()));
    let known: Vec<_> =
        input.iter().cloned().chain(summary.settings.describe()).chain(assumed).collect();
    let mut text = format!("Backtest of {}\n\n{}\n", printable(&summary.name), facts(&known));
    // Figures from too short a history would be taken for a result.
    if summary.verdict.advice != Advice::Learning {
        text += &policies(summary);
    }
    let verdict = &summary.verdict;
    text += &paragraph("", &verdict.headline);
    text.extend(verdict.points.iter().map(|point| paragraph("  - ", point)));
    if let Some(patch) = &verdict.hpa_patch {
        text += &format!("\nThe settings for your HPA:\n\n{}\n", textwrap::indent(patch, "  "));
    }
    text
}

fn policies(summary: &Summary) -> String {
    let columns = [
        ("", Left),
        ("pod-hours", Right),
        ("money", Right),
        ("unserved", Right),
        ("share", Right),
        ("minutes over", Right),
        ("changes", Right),
        ("p99", Right),
        ("cost", Right),
    ];
    let row = |policy: &PolicySummary| {
        vec![
            policy.label.clone(),
            count(policy.totals.pod_hours()),
            money(policy.money, &summary.settings.price),
            count(policy.totals.unserved),
            share(policy.unserved_share),
            count(policy.totals.minutes_over_capacity),
            count(policy.totals.scale_changes as f64),
            latency(policy.latency_seconds.p99),
            if policy.role == Role::Today { String::new() } else { change(policy.relative_cost) },
        ]
    };
    let main = || summary.policies.iter().filter(|policy| policy.role.is_main());
    let details = main().skip(1).map(|policy| (policy.label.as_str(), policy.detail.clone()));
    let key = ("cost", "pod time and unserved requests together, against your HPA".to_owned());
    let p99 = ("p99", "modelled from queueing and --service-time; only for comparing".to_owned());
    let money = ("money", "for pods, over the whole of the scored time".to_owned());
    let notes: Vec<_> = details.chain([money, p99, key]).collect();
    format!("{}\n{}\n", table(&columns, &main().map(row).collect::<Vec<_>>()), facts(&notes))
}

pub fn fleet(fleet: &Fleet, input: &[(&str, String)]) -> String {
    let columns = [
        ("service", Left),
        ("requests", Right),
        ("pod-hours", Right),
        ("unserved", Right),
        ("retuned", Right),
        (fleet.services.first().map_or("", |service| service.settings.policy.title()), Right),
        ("advice", Left),
    ];
    let row = |service: &Summary| {
        let cell = |role, show: fn(&PolicySummary) -> String| {
            service.policy(role).map(show).unwrap_or_default()
        };
        vec![
            service.name.clone(),
            count(service.input.requests),
            cell(Role::Today, |today| count(today.totals.pod_hours())),
            cell(Role::Today, |today| share(today.unserved_share)),
            cell(Role::Retuned, |retuned| change(retuned.relative_cost)),
            cell(Role::Engine, |engine| change(engine.relative_cost)),
            service.verdict.advice.label().to_owned(),
        ]
    };
    let tally: Vec<String> = fleet
        .tally()
        .iter()
        .map(|(advice, services)| format!("{}: {services}", advice.label()))
        .collect();
    let key = "Pod-hours and unserved are your HPA's. The next two columns are the change in cost, which is pod time and \
               unserved requests together. Fewer pods save money only if nodes go too.";
    format!(
        "Backtest of {} services, the largest gain first\n\n{}\n{}\n{}{}",
        fleet.services.len(),
        facts(input),
        table(&columns, &fleet.services.iter().map(row).collect::<Vec<_>>()),
        paragraph("", &format!("Advice — {}.", tally.join("; "))),
        paragraph("", key),
    )
}
