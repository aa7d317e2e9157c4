//! SVG that fits any width with no script: labels are placed in percentages, and marks are drawn
//! in an inner picture that stretches.

pub mod axes;
pub mod labels;
pub mod marks;
pub mod thin;

use maud::{Markup, html};

use self::axes::Tick;

/// A position along a side of a chart, from its share of that side.
pub fn percent(share: f64) -> String {
    format!("{:.2}%", 100.0 * share)
}

/// `description` stands for the picture to those who cannot see it.
pub fn frame(description: &str, across: &[Tick], up: &[Tick], content: Markup) -> Markup {
    html! {
        svg.frame role="img" aria-label=(description) {
            g.y-axis {
                @for tick in up {
                    @let y = percent(1.0 - tick.at);
                    g { line x2="100%" y1=(y) y2=(y) {} text x="-8" y=(y) dy="4" { (tick.label) } }
                }
            }
            g.x-axis.crowded[across.len() > 4] {
                @for tick in across {
                    @let x = percent(tick.at);
                    g { line x1=(x) x2=(x) y2="100%" {} text x=(x) y="100%" dy="18" { (tick.label) } }
                }
            }
            (content)
        }
    }
}

/// The picture that holds paths from [`marks`], `columns` wide.
pub fn canvas(columns: f64, paths: Markup) -> Markup {
    html! {
        svg.marks viewBox={ "0 0 " (format!("{columns:.3}")) " " (marks::HEIGHT) } preserveAspectRatio="none" aria-hidden="true" {
            (paths)
        }
    }
}
