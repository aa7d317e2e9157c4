//! The result as tables.

use super::{Chosen, Estimated, Report};
use crate::output::{self, Align, printable};

pub fn render(report: &Report, columns: &[String], confidence: u32) -> String {
    let mut facts = vec![
        ("runs", report.runs.to_string()),
        ("known workloads", report.known_workloads.to_string()),
    ];
    facts.splice(0..0, report.workload.map(|name| ("workload", name.to_owned())));
    let mut parts = vec![output::facts(&facts)];

    let names: Vec<String> = columns.iter().map(|name| printable(name)).collect();
    let settings: Vec<_> = names.iter().map(|name| (name.as_str(), Align::Left)).collect();
    if !report.estimates.is_empty() {
        let measure = printable(report.measure);
        let figures = [
            (measure.as_str(), Align::Right),
            ("90% interval", Align::Right),
            ("may fail", Align::Right),
        ];
        let rows: Vec<_> = report.estimates.iter().map(row).collect();
        parts.push(format!(
            "Estimates\n{}",
            output::table(&[&settings[..], &figures].concat(), &rows)
        ));
    }
    match report.suggestions.as_deref() {
        Some([]) => parts.push("There is nothing to run next.\n".to_owned()),
        Some(next) => {
            let rows: Vec<Vec<String>> =
                next.iter().map(|next| next.settings().collect()).collect();
            parts.push(format!("Run next\n{}", output::table(&settings, &rows)));
        }
        None => {}
    }
    parts.extend(report.choice.as_ref().map(|choice| verdict(choice, report, columns, confidence)));
    parts.join("\n")
}

fn row(estimate: &Estimated) -> Vec<String> {
    let figures = match estimate {
        Estimated { measured: true, failure: 0.0, .. } => {
            [figure(estimate.value), "measured".to_owned(), String::new()]
        }
        Estimated { measured: true, .. } => [String::new(), "failed".to_owned(), String::new()],
        _ => [
            figure(estimate.value),
            format!("{} to {}", figure(estimate.low), figure(estimate.high)),
            if estimate.failure < 0.05 { String::new() } else { chance(estimate.failure) },
        ],
    };
    estimate.configuration.settings().chain(figures).collect()
}

fn verdict(choice: &Chosen, report: &Report, columns: &[String], confidence: u32) -> String {
    let settings = columns.iter().zip(choice.estimate.configuration.settings());
    let settings: Vec<String> =
        settings.map(|(name, setting)| format!("{name} {setting}")).collect();
    let heading = match choice.confident {
        true => "The cheapest that meets the target".to_owned(),
        false => {
            format!("Nothing is {confidence}% sure to meet the target. The best that can be had")
        }
    };
    let sure = if choice.estimate.measured && choice.confident {
        "it was measured".to_owned()
    } else {
        chance(choice.chance)
    };
    let facts = [
        ("configuration", settings.join(", ")),
        ("expected", format!("{} {}", figure(choice.estimate.value), report.measure)),
        ("chance", sure),
        ("cost", format!("{} ({})", figure(choice.cost), choice.cost_is)),
    ];
    format!("{heading}\n{}", output::facts(&facts))
}

/// Rounded down, so that 89.6% does not read as having reached 90.
fn chance(share: f64) -> String {
    format!("{}%", (100.0 * share).floor().min(99.0))
}

/// To three figures, or whole.
fn figure(value: f64) -> String {
    match value.abs() {
        0.0 => "0".to_owned(),
        size @ 1e-4..1e12 => format!("{value:.*}", (2.0 - size.log10().floor()).max(0.0) as usize),
        _ => format!("{value:.2e}"),
    }
}
