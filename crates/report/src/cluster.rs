//! The page about a simulated cluster: how busy its servers were, and who met their targets.

use std::fmt::Write;

use foresail_backtest::figures::{count, share};
use foresail_series::spell_duration;
use foresail_sim::cluster::{Kind, Outcome, Rate, Scenario, WorkloadOutcome};
use maud::{Markup, html};

use crate::chart::axes::{Linear, Tick, compact};
use crate::chart::thin::Extent;
use crate::chart::{canvas, frame, marks};
use crate::page::{Script, document};
use crate::parts::{brand, section, table, tile};

const SHADES: usize = 10;
/// The top of the chart of performance over target.
const CEILING: f64 = 1.5;
const MOST_ROWS: usize = 50;

/// `runs` begins with the baseline, and the last is set against it.
pub fn cluster_page(name: &str, scenario: &Scenario, runs: &[Outcome]) -> String {
    let servers: usize = scenario.servers.iter().map(|servers| servers.count).sum();
    let truth = if scenario.measurements.is_some() { "measured" } else { "synthetic" };
    let content = html! {
        @if let (Some(baseline), Some(last)) = (runs.first(), runs.last()) {
            header {
                (brand("simulate"))
                h1 { bdi { (name) } }
                p.scope {
                    (count(last.workloads.len() as f64)) " workloads on " (count(servers as f64)) " servers for "
                    (spell_duration(scenario.duration)) ". A simulation, with " (truth) " performance."
                }
            }
            section #verdict { (key_figures(baseline, last)) }
            (section("policies", "Each policy", "Shares of all cores are means over the time after the warm-up.", policies(runs)))
            (section(
                "heat",
                "How busy each server was",
                "Servers run from top to bottom in the order of their types, and time from left to right.",
                html! { (legend()) div.pair { @for run in runs { (heat_map(scenario, run)) } } },
            ))
            (section(
                "targets",
                "Each workload against its target",
                "Every workload that has a target, from the worst served to the best. At 100% it is met exactly.",
                html! { div.pair { @for run in runs { (distances(run)) } } },
            ))
            (furthest(last))
        }
    };
    document(name, Script::None, &content)
}

fn rate(rate: Rate) -> String {
    rate.share().map_or_else(|| "none".to_owned(), share)
}

fn colour(run: &Outcome) -> &'static str {
    match run.policy {
        "reservations" => "today",
        "kubernetes" => "retuned",
        "quasar" => "cron",
        _ => "engine",
    }
}

fn key_figures(baseline: &Outcome, last: &Outcome) -> Markup {
    let compare = |label: &str, of: fn(&Outcome) -> String| {
        tile(label, html! { (of(last)) }, &format!("{} under {}", of(baseline), baseline.policy))
    };
    html! {
        h2.headline { "Under " (last.policy) ", " (last.on_target.count) " of " (last.on_target.out_of) " workloads came within 5% of their targets." }
        p.versus { (last.policy) ", beside " (baseline.policy) }
        dl.tiles {
            (compare("On target", |run| rate(run.on_target)))
            (compare("Cores busy", |run| share(run.utilisation)))
            (compare("Cores reserved", |run| share(run.reserved)))
            (compare("Cost reserved", |run| compact(run.cost)))
        }
    }
}

fn policies(runs: &[Outcome]) -> Markup {
    let rows = html! {
        thead { tr {
            @for title in ["Policy", "Busy", "Useful", "Reserved", "On target"] { th scope="col" { (title) } }
            @for kind in &runs[0].kinds { th scope="col" { "Shortfall: " (kind.kind.name()) } }
        } }
        tbody { @for run in runs { tr {
            th scope="row" { span class={ "dot " (colour(run)) } {} (run.policy) }
            @for figure in [run.utilisation, run.useful, run.reserved] { td { (share(figure)) } }
            td { (rate(run.on_target)) }
            @for kind in &run.kinds { td { (share(kind.shortfall)) } }
        } } }
    };
    table("Policies", rows)
}

fn opacity(shade: usize) -> String {
    format!("{:.2}", shade as f64 / SHADES as f64)
}

fn legend() -> Markup {
    html! {
        p.legend { span.key {
            "idle"
            svg.ramp.engine viewBox={ "0 0 " (SHADES + 1) " 1" } preserveAspectRatio="none" aria-hidden="true" {
                @for shade in 0..=SHADES { rect x=(shade) width="1" height="1" fill-opacity=(opacity(shade)) {} }
            }
            "every core busy"
        } }
    }
}

/// A path for each shade keeps the page small.
fn heat_map(scenario: &Scenario, run: &Outcome) -> Markup {
    let mut paths = vec![String::new(); SHADES + 1];
    let shade = |busy: &f64| ((busy * SHADES as f64).round() as usize).min(SHADES);
    for (y, row) in run.heat.iter().enumerate() {
        let mut x = 0;
        for cells in row.chunk_by(|a, b| shade(a) == shade(b)) {
            let _ = write!(paths[shade(&cells[0])], "M{x} {y}h{0}v1h-{0}z", cells.len());
            x += cells.len();
        }
    }
    let across = [0, 1, 2].map(|half| Tick {
        at: half as f64 / 2.0,
        label: if half == 0 {
            "start".to_owned()
        } else {
            spell_duration(scenario.duration * half / 2)
        },
    });
    let description =
        format!("Under {}, {} of cores were busy", run.policy, share(run.utilisation));
    let cells = html! {
        svg.heat.engine viewBox={ "0 0 " (run.heat.first().map_or(0, Vec::len)) " " (run.heat.len()) } preserveAspectRatio="none" {
            @for (shade, path) in paths.iter().enumerate().skip(1) { path d=(path) fill-opacity=(opacity(shade)) {} }
        }
    };
    html! { figure { h3 { (run.policy) ": " (share(run.utilisation)) } div.plot { (frame(&description, &across, &[], cells)) } } }
}

fn worst_first(run: &Outcome) -> Vec<&WorkloadOutcome> {
    let mut workloads: Vec<_> =
        run.workloads.iter().filter(|it| it.kind != Kind::BestEffort).collect();
    workloads.sort_by(|a, b| a.attained.total_cmp(&b.attained));
    workloads
}

fn distances(run: &Outcome) -> Markup {
    let bars: Vec<_> =
        worst_first(run).iter().map(|it| Some(Extent::at(it.attained.min(CEILING)))).collect();
    let axis = Linear::covering(0.0, CEILING - 0.01);
    let up = axis.ticks(|value| format!("{:.0}%", 100.0 * value));
    let across = [(0.0, "worst"), (0.5, "median"), (1.0, "best")]
        .map(|(at, label)| Tick { at, label: label.to_owned() });
    let title = format!("{}: {} on target", run.policy, rate(run.on_target));
    let area = canvas(
        bars.len().max(1) as f64,
        html! { path.capacity.(colour(run)) d=(marks::area(&bars, axis.top)) {} },
    );
    html! { figure { h3 { (title) } div.plot.low { (frame(&title, &across, &up, area)) } } }
}

fn furthest(run: &Outcome) -> Markup {
    let short: Vec<_> =
        worst_first(run).into_iter().filter(|it| !it.is_on_target()).take(MOST_ROWS).collect();
    let rows = html! {
        thead { tr {
            @for title in ["Workload", "Kind", "Of its target", "Waited"] { th scope="col" { (title) } }
            th.words scope="col" { "The allocator's last reason" }
        } }
        tbody { @for workload in &short { tr {
            th scope="row" { bdi { (workload.name) } }
            td { (workload.kind.name()) }
            td { (share(workload.attained)) }
            td { (workload.waited_seconds.map_or_else(|| "never ran".to_owned(), spell_duration)) }
            td.words { (workload.note.as_deref().unwrap_or("")) }
        } } }
    };
    let lead = format!(
        "Up to {MOST_ROWS} of those more than 5% short under {}. The JSON lists every workload.",
        run.policy
    );
    html! { @if !short.is_empty() { (section("short", "Furthest from their targets", &lead, table("Workloads", rows))) } }
}
