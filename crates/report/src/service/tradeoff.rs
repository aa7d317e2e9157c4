//! What each policy spends on pods against what it leaves unserved.

use foresail_backtest::figures::{count, money};
use foresail_backtest::{Backtest, PolicySummary, Role, Summary, Totals};
use maud::{Markup, html};

use crate::chart::axes::{Linear, Tick, compact};
use crate::chart::labels::Layout;
use crate::chart::{frame, percent};
use crate::parts::{self, key};
use crate::replay::class_of;

/// Low targets cost many times more, and would squeeze the policies into a corner.
const WIDEST_SWEEP: f64 = 1.6;
/// The share of the height between zero and the foot of the logarithmic scale.
const ZERO_ROOM: f64 = 0.14;
const MOST_DECADES: f64 = 7.0;
/// The smallest plots, in pixels, at which the style sheet shows each set of labels.
const LAYOUTS: [(&str, f64, f64); 2] = [("narrow", 270.0, 340.0), ("wide", 640.0, 340.0)];

/// Powers of ten, with zero on a line of its own below them.
struct Losses {
    lowest: f64,
    highest: f64,
}

impl Losses {
    fn covering(values: impl Iterator<Item = f64> + Clone) -> Self {
        let powers = values.filter(|&value| value > 0.0).map(f64::log10);
        let highest = powers.clone().reduce(f64::max).map_or(1.0, |power| power.floor() + 1.0);
        let lowest = powers.fold(highest - 1.0, f64::min).floor().max(highest - MOST_DECADES);
        Self { lowest, highest }
    }

    fn place(&self, value: f64) -> f64 {
        if value <= 0.0 {
            return 0.0;
        }
        let share = (value.log10() - self.lowest) / (self.highest - self.lowest);
        (ZERO_ROOM + (1.0 - ZERO_ROOM) * share).max(ZERO_ROOM / 2.0)
    }

    fn ticks(&self) -> Vec<Tick> {
        let powers = (self.lowest as i32..=self.highest as i32).map(|power| 10_f64.powi(power));
        let tick = |value| Tick { at: self.place(value), label: compact(value) };
        std::iter::once(0.0).chain(powers).map(tick).collect()
    }
}

pub fn section(backtest: &Backtest, summary: &Summary) -> Markup {
    let policies = || summary.policies.iter().map(|policy| policy.totals);
    let dearest = policies().map(|totals| totals.pod_minutes).fold(0.0, f64::max);
    let mut sweep = backtest.target_sweep.clone();
    sweep.retain(|(_, totals)| totals.pod_minutes <= WIDEST_SWEEP * dearest);
    // Past the first target that loses less than every real policy, the curve only stretches the scale.
    let real = summary.policies.iter().filter(|policy| policy.role != Role::Oracle);
    let least = real.map(|policy| policy.totals.unserved).fold(f64::INFINITY, f64::min);
    let safer = sweep.iter().filter(|(_, totals)| totals.unserved < least);
    let lowest_target = safer.map(|&(target, _)| target).max().unwrap_or(0);
    sweep.retain(|&(target, _)| target >= lowest_target);
    let all = policies().chain(sweep.iter().map(|&(_, totals)| totals));
    let hours = all.clone().map(|totals| totals.pod_hours());
    let across = Linear::covering(
        0.98 * hours.clone().fold(f64::INFINITY, f64::min),
        hours.fold(0.0, f64::max),
    );
    let up = Losses::covering(all.map(|totals| totals.unserved));
    let place =
        |totals: &Totals| (across.place(totals.pod_hours()), 1.0 - up.place(totals.unserved));
    let curve: Vec<_> = sweep.iter().map(|(target, totals)| (*target, place(totals))).collect();
    let points: Vec<_> =
        summary.policies.iter().map(|policy| (policy, place(&policy.totals))).collect();
    let content = html! {
        (sweep_curve(&curve))
        @for (policy, at) in points.iter().rev() { (point(summary, policy, *at)) }
        @for layout in LAYOUTS { (labels(layout, &points, &curve)) }
    };
    let noun = summary.input.noun();
    let description = format!("Pod-hours against unserved {noun} for each policy");
    let figure = html! {
        figure {
            div.legend {
                @for policy in summary.policies.iter().filter(|policy| policy.role.is_main()) {
                    span.key { span class={ "dot " (class_of(policy.role)) } {} (policy.label) }
                }
                @if summary.policy(Role::FirstStep).or(summary.policy(Role::Bold)).is_some() {
                    span.key { span.dot.engine.variant {} (backtest.engine.label) " at other targets" }
                }
                @if !curve.is_empty() { (key("today sweep", "Your HPA at other targets")) }
            }
            p.axis-title { "Unserved " (noun) ", on a logarithmic scale" }
            div.plot.tall.scatter { (frame(&description, &across.ticks(compact), &up.ticks(), content)) }
            p.axis-title.across { "Pod-hours, at " (money(1000.0 * summary.settings.price.per_pod_hour, &summary.settings.price)) " a thousand" }
        }
    };
    let lead = "Lower and further left is better. The curve is the trade that you have today, by changing only the \
                HPA's target; a point below it is a better deal than any target gives.";
    parts::section("tradeoff", &format!("Pod time against unserved {noun}"), lead, figure)
}

fn sweep_curve(curve: &[(u32, (f64, f64))]) -> Markup {
    html! {
        g.sweep.today {
            @for ((_, from), (_, to)) in curve.iter().zip(curve.iter().skip(1)) {
                line x1=(percent(from.0)) y1=(percent(from.1)) x2=(percent(to.0)) y2=(percent(to.1)) {}
            }
            @for (target, (x, y)) in curve {
                circle cx=(percent(*x)) cy=(percent(*y)) r="2.5" { title { "Your HPA at " (target) "%" } }
            }
        }
    }
}

fn point(summary: &Summary, policy: &PolicySummary, (x, y): (f64, f64)) -> Markup {
    html! {
        circle class={ "point " (class_of(policy.role)) } cx=(percent(x)) cy=(percent(y)) r=(if policy.role.is_main() { 7 } else { 5 }) {
            title {
                (policy.label) ": " (count(policy.totals.pod_hours())) " pod-hours, "
                (money(policy.money, &summary.settings.price)) ", " (count(policy.totals.unserved)) " unserved"
            }
        }
    }
}

/// The main policies get the first choice of room, and the curve's targets what is left.
fn labels(
    (name, width, height): (&str, f64, f64),
    points: &[(&PolicySummary, (f64, f64))],
    curve: &[(u32, (f64, f64))],
) -> Markup {
    let mut layout = Layout::around(points.iter().map(|&(_, at)| at), width, height);
    let named = points.iter().filter_map(|&(policy, at)| match policy.role {
        Role::NetAlone | Role::BoldAlone => None,
        role => Some((policy.label.clone(), role.is_main(), at)),
    });
    let today = points.first().map(|&(_, at)| at);
    let targets = curve.iter().filter(|&&(target, at)| target % 10 == 0 && Some(at) != today);
    let targets = targets.map(|&(target, at)| (format!("{target}%"), false, at));
    html! {
        g class={ "labels " (name) } {
            @for (text, main, at) in named.chain(targets) {
                @if let Some(offset) = layout.place(at, &text) {
                    text.main[main] x=(percent(at.0)) y=(percent(at.1)) dx=(offset.x.round()) dy=(offset.y.round() + 4.0) { (text) }
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn none_is_placed_apart_from_very_few() {
        let scale = Losses::covering([0.0, 1e-9, 250.0, 4e6].into_iter());
        let places = [0.0, 1e-9, 250.0, 4e6].map(|value| scale.place(value));
        assert!(places[0] == 0.0 && places.is_sorted_by(|a, b| a < b) && places[3] < 1.0);
        assert_eq!(Losses::covering([0.0].into_iter()).ticks().len(), 3);
    }
}
