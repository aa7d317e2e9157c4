//! The page about many services, ranked by what there is to gain.

use std::collections::BTreeSet;

use foresail_backtest::figures::{count, counted, money, share};
use foresail_backtest::{Advice, Fleet, PolicySummary, Price, Role, Summary};
use foresail_series::spell_duration;
use maud::{Markup, html};

use crate::InputNotes;
use crate::page::{Script, document};
use crate::parts::{self, facts, meter, section, tile, titled_list, trend_between};
use crate::replay::{class_of, cost_tile, masthead, method};

/// Bounds the page's size. The totals are still of every service.
const MOST_ROWS: usize = 2000;

pub fn fleet_page(fleet: &Fleet, notes: InputNotes) -> String {
    let services = fleet.services.len();
    let title = counted(services, "service");
    let of_some = |(warning, about)| format!("{warning} ({about} of {services} services)");
    let mut warnings = notes.warnings.to_vec();
    warnings.extend(fleet.warnings().into_iter().map(of_some));
    let (assumed, understood): (Vec<_>, Vec<_>) =
        notes.facts.iter().cloned().partition(|&(topic, _)| topic == "assumed");
    let assumptions: Vec<String> = assumed.into_iter().map(|(_, sentence)| sentence).collect();
    let input = html! {
        (titled_list("Warnings", &warnings))
        (titled_list("Assumptions", &assumptions))
        @if !understood.is_empty() { h3 { "How the input was understood" } (facts(&understood)) }
    };
    let content = html! {
        (masthead(&title, &scope(fleet)))
        section #verdict {
            h2.headline { (headline(fleet)) }
            @if let Some(first) = fleet.services.first() { (key_figures(fleet, &first.settings.price)) }
            (parts::caution(assumptions.len(), warnings.len()))
        }
        @if services > 0 { (ranking(fleet)) }
        (section("input", "What this rests on", "", input))
        (method())
    };
    document(&title, Script::None, &content)
}

fn scope(fleet: &Fleet) -> String {
    let longest = fleet.services.iter().map(|it| it.input.end - it.input.start).max();
    longest.map_or("No history".to_owned(), |seconds| {
        format!("{} of history", spell_duration(seconds))
    })
}

fn headline(fleet: &Fleet) -> String {
    let sentence = |(advice, services): (Advice, usize)| {
        let some = counted(services, "service");
        match advice {
            Advice::UseForesail => {
                format!("Use {} on {some}.", fleet.services[0].settings.policy.title())
            }
            Advice::RetuneHpa => format!("Retune the HPA of {some}."),
            Advice::LeaveAlone => format!("Leave {some} alone."),
            Advice::Learning => format!("{some} had too little data."),
            Advice::NoTraffic => format!("{some} had no traffic."),
        }
    };
    match fleet.services.is_empty() {
        true => "There were no services to replay.".to_owned(),
        false => fleet.tally().into_iter().map(sentence).collect::<Vec<_>>().join(" "),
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

fn key_figures(fleet: &Fleet, price: &Price) -> Markup {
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
    let (cost, spend) = (sums(|policy| policy.cost), sums(|policy| policy.money));
    let spent = format!("{} → {}", money(spend.0, price), money(spend.1, price));
    html! {
        p.versus { "Your HPAs → every service following its advice, over the whole period" }
        dl.tiles {
            (cost_tile(trend_between(cost.0, cost.1)))
            (tile("Pod spend", trend_between(spend.0, spend.1), &spent))
            (compare(&unserved, |policy| policy.totals.unserved))
            (compare("Minutes over capacity", |policy| policy.totals.minutes_over_capacity))
        }
    }
}

fn ranking(fleet: &Fleet) -> Markup {
    let first = &fleet.services[0];
    let engine = format!("Cost with {}", first.settings.policy.title());
    let load = format!("Total {}", first.input.noun());
    let headings = ["Gain", "Cost retuned", &engine, &load, "Pod-hours today", "Unserved today"];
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
    let lead = "The gain is the overall cost that following the advice would have saved, counted in pod-hours. It \
                includes the charge for what went unserved, so it can pass the pod-hours of today.";
    section("services", "The largest gain first", lead, content)
}

fn row(rank: usize, service: &Summary, largest_gain: f64) -> Markup {
    let (advice, gain) = (service.verdict.advice, service.verdict.gain);
    let colour = advised(service).map_or("today", |policy| class_of(policy.role));
    let today = service.policy(Role::Today);
    html! {
        tr {
            th.name scope="row" { span.rank { (rank) } bdi { (service.name) } }
            td.words { span class={ "dot " (colour) } {} (advice.label()) }
            td {
                (count(gain / 60.0))
                (meter(colour, gain, largest_gain))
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
