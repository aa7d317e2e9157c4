//! The end of the page: what to apply to run what was simulated.

use foresail_backtest::{Advice, DemandSource, Summary};
use foresail_scale::{Mode, Policy, Settings};
use foresail_series::Unit;
use maud::{Markup, html};

use crate::parts::{self, listing};

pub fn section(summary: &Summary, settings: &Settings) -> Markup {
    let title = match summary.verdict.advice {
        Advice::UseForesail => "What to apply",
        _ => "What to apply, to watch it all the same",
    };
    let lead = "With the operator installed, this writes only its own status. Change the mode when you trust it.";
    let raises_target =
        settings.mode != Mode::Direct && settings.safety_target != settings.original.target;
    let content = html! {
        (listing(&scaler(summary, settings)))
        @if raises_target {
            h3 { "Later, once it is acting: your HPA's new target" }
            (listing(&target(settings.safety_target)))
        }
    };
    parts::section("manifests", title, lead, content)
}

fn scaler(summary: &Summary, settings: &Settings) -> String {
    let name = Some(summary.name.as_str()).filter(|name| is_label(name)).unwrap_or("web");
    let mode = match settings.mode {
        Mode::Floor => "Floor",
        Mode::Direct => "Direct, once the HPA is deleted",
        Mode::Metric => "Metric, with an adapter",
    };
    let risk = match settings.shortfall_cost {
        ..30.0 => "BestEffort",
        300.0.. => "Conservative",
        _ => "Normal",
    };
    let mut spec = vec![
        format!("targetRef: {{kind: Deployment, name: '{name}'}}  # your workload"),
        format!("mode: Observe  # then {mode}"),
        format!("risk: {risk}"),
        format!("startup: {}s", settings.startup),
        format!("originalTarget: {}", settings.original.target),
    ];
    if summary.input.unit != Unit::Cores && summary.settings.demand == DemandSource::Requests {
        spec.push(format!("podCapacity: {}", settings.capacity.pod_rate()));
        spec.push("# Without Istio or Linkerd, give your query, or the demand will be CPU:".into());
        spec.push("# demand: {query: 'sum(rate(http_requests_total[2m]))'}".into());
    }
    if settings.policy != Policy::default() {
        spec.push(format!("policy: {}", settings.policy.name()));
    }
    let defaults = Settings::new(settings.capacity, settings.original.clone());
    let tunings = [
        ("excess", settings.excess, defaults.excess),
        ("maxGrowth", settings.max_growth, defaults.max_growth),
    ];
    spec.extend(
        tunings
            .iter()
            .filter(|(_, value, usual)| value != usual)
            .map(|(field, value, _)| format!("{field}: {value}")),
    );
    if settings.mode == Mode::Direct {
        spec.push(format!("minReplicas: {}", settings.original.min_replicas));
        spec.push(format!("maxReplicas: {}", settings.original.max_replicas));
    }
    if settings.calendar.name() != "UTC" {
        spec.push(format!("timeZone: '{}'", settings.calendar.name()));
    }
    if !settings.minimums.is_empty() {
        spec.push("minimums:".into());
        spec.extend(settings.minimums.iter().map(|window| format!("  - '{window}'")));
    }
    format!(
        "apiVersion: foresail.dev/v1alpha1\nkind: PredictiveScaler\nmetadata: {{name: '{name}'}}\nspec:\n  {}",
        spec.join("\n  ")
    )
}

fn target(percent: u32) -> String {
    format!(
        "spec:\n  metrics:\n    - type: Resource\n      resource:\n        name: cpu\n        \
         target: {{type: Utilization, averageUtilization: {percent}}}"
    )
}

/// Whether it could be a workload's name. Any other text is kept out of the YAML.
fn is_label(name: &str) -> bool {
    let plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    name.len() <= 63
        && name.starts_with(plain)
        && name.ends_with(plain)
        && name.chars().all(|c| plain(c) || c == '-')
}
