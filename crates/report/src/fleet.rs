//! The page about many services, ranked by what there is to gain.

use std::collections::BTreeSet;

use foresail_backtest::figures::{count, share};
use foresail_backtest::{Advice, Fleet, PolicySummary, Role, Summary};
use maud::{Markup, html};

use crate::InputNotes;
use crate::chart::percent;
use crate::page::{Script, document};
use crate::parts::{self, facts, masthead, method, section, tile, titled_list, trend_between};

/// Bounds the page's size. The totals are still of every service.
const MOST_ROWS: usize = 2000;

pub fn fleet_page(fleet: &Fleet, notes: InputNotes) -> String {
    let services = fleet.services.len();
    let title = format!("{} services", count(services as f64));
    let of_some = |(warning, about)| format!("{warning} ({about} of {services} services)");
    let mut warnings = notes.warnings.to_vec();
    warnings.extend(fleet.warnings().into_iter().map(of_some));
    let input = html! {
        (titled_list("Warnings", &warnings))
        @if !notes.facts.is_empty() { h3 { "How the input was understood" } (facts(notes.facts)) }
    };
    let content = html! {
        (masthead(&title, "Each was replayed under your HPA, the best retuned HPA, and Foresail"))
        section #verdict {
            h2.headline { (headline(fleet)) }
            (key_figures(fleet))
            (parts::caution(0, warnings.len()))
        }
        @if services > 0 { (ranking(fleet)) }
        (section("input", "What this rests on", "", input))
        (method())
    };
    document(&title, Script::None, &content)
}

fn headline(fleet: &Fleet) -> String {
    let tally = fleet.tally();
    let given = tally.iter().map(|(advice, services)| format!("{} ({services})", advice.label()));
    match tally.is_empty() {
        true => "There were no services to replay.".to_owned(),
        false => format!("The advice: {}.", given.collect::<Vec<_>>().join(", ")),
    }
}

/// The policy that the service would run if it followed its advice.
fn advised(service: &Summary) -> Option<&PolicySummary> {
    service.policy(match service.verdict.advice {
        Advice::UseForesail => Role::Engine,
        Advice::RetuneHpa => Role::Retuned,
        Advice::LeaveAlone | Advice::Learning | Advice::NoTraffic => Role::Today,
    })
}

fn key_figures(fleet: &Fleet) -> Markup {
    let sums = |of: fn(&PolicySummary) -> f64| {
        let pairs = fleet.services.iter().filter_map(|it| it.policy(Role::Today).zip(advised(it)));
        pairs.fold((0.0, 0.0), |sum, (today, then)| (sum.0 + of(today), sum.1 + of(then)))
    };
    let compare = |label: &str, of| {
        let (before, after) = sums(of);
        tile(label, trend_between(before, after), &format!("{} → {}", count(before), count(after)))
    };
    let nouns: BTreeSet<&str> = fleet.services.iter().map(|it| it.input.noun()).collect();
    let unserved = format!("Unserved {}", Vec::from_iter(nouns).join(" and "));
    let (before, after) = sums(|policy| policy.cost);
    html! {
        p.versus { "Your HPAs → every service following its advice, over the whole period" }
        dl.tiles {
            (tile("Cost", trend_between(before, after), "pods and unserved together"))
            (compare("Pod-hours", |policy| policy.totals.pod_hours()))
            (compare(&unserved, |policy| policy.totals.unserved))
            (compare("Minutes over capacity", |policy| policy.totals.minutes_over_capacity))
        }
    }
}

fn ranking(fleet: &Fleet) -> Markup {
    let first = &fleet.services[0];
    let engine = format!("Cost with {}", first.settings.policy.title());
    let headings = ["Gain", "Cost retuned", &engine, "Load", "Pod-hours today", "Unserved today"];
    let rows = html! {
        thead { tr {
            th scope="col" { "Service" }
            th.words scope="col" { "Advice" }
            @for heading in headings { th scope="col" { (heading) } }
        } }
        tbody {
            @for (index, service) in fleet.services.iter().take(MOST_ROWS).enumerate() {
                (row(index + 1, service, first.verdict.gain))
            }
        }
    };
    let content = html! {
        (parts::table("Services", rows))
        p.lead {
            @if fleet.services.len() > MOST_ROWS {
                "These are the first " (count(MOST_ROWS as f64)) "; " code { "--json" } " lists them all. "
            }
            "For the charts and the settings of one service, run the backtest again with " code { "--service NAME" } "."
        }
    };
    let lead = "The gain is the cost that following the advice would have saved, in pod-hours. Cost is pod time and \
                unserved requests together, against your HPA.";
    section("services", "The largest gain first", lead, content)
}

fn row(rank: usize, service: &Summary, largest_gain: f64) -> Markup {
    let (advice, gain) = (service.verdict.advice, service.verdict.gain);
    let colour = advised(service).map_or("today", |policy| parts::class_of(policy.role));
    let today = service.policy(Role::Today);
    html! {
        tr {
            th.name scope="row" { span.rank { (rank) } bdi { (service.name) } }
            td.words { span class={ "dot " (colour) } {} (advice.label()) }
            td {
                (count(gain / 60.0))
                svg class={ "meter " (colour) } aria-hidden="true" {
                    @if gain > 0.0 { rect width=(percent(gain / largest_gain)) height="100%" {} }
                }
            }
            @for role in [Role::Retuned, Role::Engine] {
                td { @if let Some(policy) = service.policy(role) { (parts::trend(policy.relative_cost)) } }
            }
            td { (count(service.input.requests)) }
            td { @if let Some(today) = today { (count(today.totals.pod_hours())) } }
            td { @if let Some(today) = today { (share(today.unserved_share)) } }
        }
    }
}
