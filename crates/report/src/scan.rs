//! The page about a cluster's workloads: the ranking, and what to change in each.

use foresail_backtest::figures::{count, counted};
use foresail_scan::{Advice, Finding, Prices, Requests, Scan};
use foresail_series::spell_duration;
use maud::{Markup, html};

use crate::page::{Script, document};
use crate::parts::{self, facts, listing, meter, section, tile, titled_list, trend_between};

/// Bounds the page's size. The totals are still of every workload.
const MOST_ROWS: usize = 2000;

pub fn scan_page(scan: &Scan) -> String {
    let workloads = scan.workloads.len();
    let title = counted(workloads, "workload");
    let listed = &scan.workloads[..workloads.min(MOST_ROWS)];
    let (prices, rules) = (&scan.settings.prices, scan.sync_rules());
    let details = html! {
        @for (index, finding) in listed.iter().enumerate() { (workload(index + 1, finding, prices)) }
    };
    let input = html! { (titled_list("Warnings", &scan.warnings)) h3 { "Settings" } (facts(&scan.facts())) };
    let content = html! {
        header {
            (parts::brand("scan"))
            h1 { (title) }
            p.scope {
                "Each workload's past CPU use, replayed under its autoscaler (the HPA), under the best "
                "settings for that HPA, and under Foresail."
            }
        }
        section #verdict {
            h2.headline { (scan.headline()) }
            @if workloads > 0 { (key_figures(scan)) }
            (parts::caution(0, scan.warnings.len() + usize::from(!scan.shards.is_empty())))
        }
        @if workloads > 0 {
            (ranking(listed, workloads, prices))
            (section("workloads", "Each workload", "Open one for its reasons, its requests and its manifests.", details))
        }
        @if !rules.is_empty() {
            @let lead = "Foresail raises an HPA's minimum, which these would otherwise put back.";
            (section("gitops", "Under Argo CD or Flux", lead, html! { @for (name, text) in &rules { (file(name, text)) } }))
        }
        (section("input", "What this rests on", "A simulation, not a measurement. The retuned HPA is chosen with hindsight, which flatters it. Money is saved only if nodes go too.", input))
    };
    document(&format!("Scan of {title}"), Script::None, &content)
}

fn key_figures(scan: &Scan) -> Markup {
    let (prices, (saved, added), (before, after)) =
        (&scan.settings.prices, scan.money(), scan.shortfall());
    let resized = scan.workloads.iter().filter_map(Finding::resizing).count();
    let hours = format!(
        "{} → {} core-hours wanted and not had",
        count(before / 3600.0),
        count(after / 3600.0)
    );
    html! {
        p.versus { "With every workload following its advice" }
        dl.tiles {
            (tile("Saved", html! { span.better { (prices.spell(saved)) } }, "a month, where there is too much"))
            (tile("Added", html! { (prices.spell(added)) }, "a month, where there is too little"))
            (tile("Shortfall", trend_between(before, after), &hours))
            (tile("New requests", html! { (count(resized as f64)) }, "workloads whose pods should change size"))
        }
    }
}

fn colour(advice: Advice) -> &'static str {
    match advice {
        Advice::UseForesail => "engine",
        Advice::RetuneHpa => "retuned",
        Advice::LeaveAlone => "today",
        Advice::TooLittleData | Advice::NotJudged | Advice::Failed => "oracle variant",
    }
}

fn ranking(listed: &[Finding], workloads: usize, prices: &Prices) -> Markup {
    let largest = listed.iter().map(|finding| finding.money_saved).fold(0.0, f64::max);
    let rows = html! {
        thead { tr {
            th scope="col" { "Workload" }
            th.words scope="col" { "Advice" }
            @for heading in ["Saves a month", "Shortfall", "Predictable"] { th scope="col" { (heading) } }
        } }
        tbody { @for (index, finding) in listed.iter().enumerate() {
            @let (colour, saved) = (colour(finding.advice), finding.money_saved);
            tr {
                th.name scope="row" { span.rank { (index + 1) } a href={ "#w" (index + 1) } { bdi { (finding.title()) } } }
                td.words { span class={ "dot " (colour) } {} (finding.spell_advice()) }
                td { @if finding.has_advice() {
                    (prices.spell(saved))
                    (meter(colour, saved, largest))
                } }
                td { (finding.spell_shortfall()) }
                td { (finding.spell_predictability()) }
            }
        } }
    };
    let content = html! {
        (parts::table("Workloads", rows))
        @if workloads > listed.len() {
            p.lead { "These are the first " (count(listed.len() as f64)) "; " code { "--csv" } " lists them all." }
        }
    };
    let lead = "Shortfall is the share of the CPU wanted that pods did not have, today and with the advice. Where \
                ending it takes more pods, the saving is negative. Predictable is one less the forecast's error.";
    section("services", "The largest saving first", lead, content)
}

fn workload(rank: usize, finding: &Finding, prices: &Prices) -> Markup {
    let scaling = finding.scaling.iter().flat_map(|scaling| {
        let history =
            format!("{}, from {} pods", spell_duration(scaling.history_seconds), scaling.pods_seen);
        let advised = ("HPA advised", scaling.hpa_advised.clone());
        let today = [
            ("history", history),
            ("start-up", spell_duration(scaling.startup_seconds)),
            ("spend today", format!("{} a month", prices.spell(scaling.money_today))),
            ("HPA today", scaling.hpa_today.clone()),
        ];
        today.into_iter().chain(finding.changes_scaling().then_some(advised))
    });
    html! {
        details.workload open[rank == 1] {
            summary { bdi { (finding.title()) } " " span.scope { (finding.spell_advice()) } }
            // A link to what is inside opens it.
            div id={ "w" (rank) } {
                p { (finding.reason) }
                @if finding.scaling.is_some() { (facts(&scaling.collect::<Vec<_>>())) }
                @if let Some(advice) = finding.resizing() { (requests(advice, prices)) }
                (titled_list("Notes", &finding.notes))
                @for (name, text) in &finding.manifests { (file(name, text)) }
            }
        }
    }
}

fn requests(advice: &Requests, prices: &Prices) -> Markup {
    let containers = advice.containers.iter().map(|container| {
        let [cpu, memory] = container.spell();
        (container.name.as_str(), format!("CPU {cpu}, memory {memory}"))
    });
    let targets = Some(("HPA target", advice.spell_targets())).filter(|(_, it)| !it.is_empty());
    let saving = ("saves", format!("{} a month", prices.spell(advice.money_saved)));
    html! { h3 { "Requests" } (facts(&containers.chain(targets).chain([saving]).collect::<Vec<_>>())) }
}

fn file(name: &str, text: &str) -> Markup {
    html! { h3 { (name) } (listing(text)) }
}
