//! HPA+'s capacity curve: what `c` pods serve together.

use foresail_service::Capacity;
use serde::Serialize;

use crate::numbers::{least_squares, rounded};

/// A shape with more to fit must cut the held-out error to this share, and by this much.
const CLEARLY_BETTER: (f64, f64) = (0.75, 0.01);

/// Simplest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Shape {
    Proportional,
    Linear,
    Saturating,
    Quadratic,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Curve {
    pub shape: Shape,
    pub formula: String,
    /// The mean relative error at each count of pods, when fitted to the others.
    pub held_out_error: Option<f64>,
    #[serde(skip)]
    pub capacity: Capacity,
}

/// `(base + per_pod·c + bend·c²) / (1 + crowding·c)`
#[derive(Clone, Copy, Default)]
struct Terms {
    base: f64,
    per_pod: f64,
    bend: f64,
    crowding: f64,
}

impl Shape {
    pub fn name(self) -> &'static str {
        match self {
            Self::Proportional => "proportional",
            Self::Linear => "linear",
            Self::Saturating => "saturating",
            Self::Quadratic => "quadratic",
        }
    }

    /// Errors are relative, so that the largest count does not decide alone.
    fn fit(self, points: &[(f64, f64)]) -> Option<Terms> {
        let none = Terms::default();
        match self {
            Self::Proportional => {
                let each = points.iter().map(|(pods, rate)| rate / pods).sum::<f64>();
                (!points.is_empty()).then(|| Terms { per_pod: each / points.len() as f64, ..none })
            }
            Self::Linear => {
                let weighted = points.iter().map(|&(pods, rate)| (pods, rate, rate.powi(-2)));
                least_squares(weighted).map(|(base, per_pod, _)| Terms { base, per_pod, ..none })
            }
            // Pods over rate is a straight line in the pods.
            Self::Saturating => {
                let each = points.iter().map(|&(c, rate)| (c, c / rate, (rate / c).powi(2)));
                let (first, more, _) = least_squares(each)?;
                Some(Terms { per_pod: 1.0 / first, crowding: more / first, ..none })
            }
            Self::Quadratic => parabola(points),
        }
    }

    fn curve(self, points: &[(f64, f64)]) -> Option<Curve> {
        let miss = |held: usize| {
            let others = [&points[..held], &points[held + 1..]].concat();
            let (pods, rate) = points[held];
            Some((self.fit(&others)?.at(pods) / rate - 1.0).abs())
        };
        let missed = (0..points.len()).map(miss).sum::<Option<f64>>().filter(|sum| sum.is_finite());
        let Terms { base, per_pod, bend, crowding } = self.fit(points)?;
        let [base, per_pod, bend, crowding] = [base, per_pod, bend, crowding].map(rounded);
        let reach = points.iter().map(|point| point.0 as u32).max()?;
        let polynomial = Capacity::curve(per_pod, base, bend);
        let (formula, capacity) = match self {
            Self::Proportional => (format!("{per_pod}c"), polynomial),
            Self::Linear => (format!("{per_pod}c {base:+}"), polynomial.map(|c| c.measured(reach))),
            Self::Saturating => (
                format!("{per_pod}c / (1 + {crowding}c)"),
                Capacity::saturating(per_pod, crowding, reach),
            ),
            Self::Quadratic => {
                (format!("{bend}c² {per_pod:+}c {base:+}"), polynomial.map(|c| c.measured(reach)))
            }
        };
        Some(Curve {
            shape: self,
            formula: formula.replace(" +", " + ").replace(" -", " - ").replace("  ", " "),
            held_out_error: missed.map(|sum| rounded(sum / points.len() as f64)),
            capacity: capacity.ok()?,
        })
    }
}

impl Terms {
    fn at(&self, pods: f64) -> f64 {
        (self.base + pods * (self.per_pod + self.bend * pods)) / (1.0 + self.crowding * pods)
    }
}

/// The bend is the slope between what a line leaves of the rate, and what it leaves of `c²`.
fn parabola(points: &[(f64, f64)]) -> Option<Terms> {
    let line = |of: &dyn Fn(f64, f64) -> f64| {
        least_squares(points.iter().map(|&(pods, rate)| (pods, of(pods, rate), rate.powi(-2))))
    };
    let (rates, squares) = (line(&|_, rate| rate)?, line(&|pods, _| pods * pods)?);
    let (mut product, mut square) = (0.0, 0.0);
    for &(pods, rate) in points {
        let left = (pods * pods - squares.0 - squares.1 * pods) / rate;
        product += left * (rate - rates.0 - rates.1 * pods) / rate;
        square += left * left;
    }
    let bend = product / square;
    let (base, per_pod) = (rates.0 - bend * squares.0, rates.1 - bend * squares.1);
    (points.len() >= 3).then_some(Terms { base, per_pod, bend, crowding: 0.0 })
}

impl Curve {
    /// Every shape that the points can test, the chosen one first. Points are a count of pods, each
    /// at most once, and what they served.
    pub fn fit(points: &[(u32, f64)]) -> Vec<Self> {
        let points: Vec<_> = points.iter().map(|&(pods, rate)| (f64::from(pods), rate)).collect();
        let shapes = [Shape::Proportional, Shape::Linear, Shape::Saturating, Shape::Quadratic];
        let mut curves: Vec<Self> = shapes
            .into_iter()
            .filter_map(|shape| shape.curve(&points))
            .filter(|curve| curve.shape == Shape::Proportional || curve.held_out_error.is_some())
            .collect();
        let error = |index: usize| curves[index].held_out_error.unwrap_or(0.0);
        let chosen = (1..curves.len()).fold(0, |best, other| {
            let needed = (CLEARLY_BETTER.0 * error(best)).min(error(best) - CLEARLY_BETTER.1);
            if error(other) < needed { other } else { best }
        });
        if let Some(front) = curves.get_mut(..=chosen) {
            front.rotate_right(1);
        }
        curves
    }
}
