//! A covariance between configurations that follows from their descriptions: a weighted sum of
//! simple likenesses, whose weights are learned.

use super::Space;
use super::matrix::{Cholesky, Matrix, spaced};

/// The weights are fitted on so many configurations, since each round costs their cube.
const FITTED_CONFIGURATIONS: usize = 80;
const FITTING_ROUNDS: usize = 8;
/// No measurement is trusted to better than 0.1%.
const LEAST_NOISE: f64 = 1e-6;

#[derive(Clone, Copy, Debug)]
enum Likeness {
    /// Each configuration is like no other.
    Noise,
    /// Along an axis: a power law, a gentle bend, or a curve that may have cliffs.
    Straight(usize),
    Smooth(usize),
    Rough(usize),
    Near,
    Grouped(usize),
    NearAndGrouped(usize),
}

#[derive(Clone, Debug)]
pub struct Kernel<'a> {
    space: &'a Space,
    /// Noise comes first.
    terms: Vec<(Likeness, f64)>,
}

impl<'a> Kernel<'a> {
    /// How performance varies over configurations when nothing is known, times `size`.
    pub fn vague(space: &'a Space, size: f64) -> Self {
        let (axes, groupings) = (space.axes.len() as f64, space.groupings.len() as f64);
        let mut terms = vec![(Likeness::Noise, if space.axes.is_empty() { 0.2 } else { 0.01 })];
        for (at, axis) in space.axes.iter().enumerate() {
            let slope = if at < space.plain_axes { 0.3 } else { 0.1 };
            terms.push((Likeness::Straight(at), (slope * axis.width).powi(2)));
            terms.extend([(Likeness::Smooth(at), 0.05 / axes), (Likeness::Rough(at), 0.05 / axes)]);
        }
        let grouped = if space.axes.is_empty() { 1.0 } else { 0.05 };
        terms.extend(
            (0..space.groupings.len()).map(|at| (Likeness::Grouped(at), grouped / groupings)),
        );
        if !space.axes.is_empty() {
            terms.push((Likeness::Near, 0.02));
            let within = |at| (Likeness::NearAndGrouped(at), 0.02 / groupings);
            terms.extend((0..space.groupings.len()).map(within));
        }
        terms.iter_mut().for_each(|(_, weight)| *weight *= size);
        Self { space, terms }
    }

    pub fn noise(&self) -> f64 {
        self.terms[0].1
    }

    pub fn between(&self, a: usize, b: usize) -> f64 {
        self.terms.iter().map(|&(likeness, weight)| weight * self.likeness(likeness, a, b)).sum()
    }

    pub fn matrix(&self) -> Matrix {
        Matrix::symmetric(self.space.len(), |a, b| self.between(a, b))
    }

    /// Moves the weights towards those under which `observed`, a covariance among `cells`, is
    /// likeliest. A shift of all cells together is left out of account.
    pub fn fit(&mut self, cells: &[usize], observed: impl Fn(usize, usize) -> f64) {
        let cells: Vec<usize> =
            spaced(cells.len(), FITTED_CONFIGURATIONS).into_iter().map(|at| cells[at]).collect();
        let among = |entry: &dyn Fn(usize, usize) -> f64| {
            Matrix::symmetric(cells.len(), |i, j| entry(cells[i], cells[j]))
        };
        let observed = among(&observed);
        let parts = self.terms.iter().map(|&(term, _)| among(&|a, b| self.likeness(term, a, b)));
        let parts: Vec<Matrix> = parts.collect();
        for _ in 0..FITTING_ROUNDS {
            let mut model = Matrix::symmetric(cells.len(), |_, _| 100.0);
            parts.iter().zip(&self.terms).for_each(|(part, term)| model.add(term.1, part));
            let precision = Cholesky::of(cells.len(), |i, j| model[i][j]).inverse();
            let surprise = precision.around(&observed);
            // A multiplicative step, which keeps weights positive and never lowers the likelihood.
            for (part, (_, weight)) in parts.iter().zip(&mut self.terms) {
                let ratio = part.inner(&surprise) / part.inner(&precision);
                if ratio.is_finite() && ratio > 0.0 {
                    *weight *= ratio.sqrt();
                }
            }
            self.terms[0].1 = self.noise().max(LEAST_NOISE);
        }
    }

    fn likeness(&self, likeness: Likeness, a: usize, b: usize) -> f64 {
        let Space { axes, groupings, .. } = self.space;
        let apart = |axis: usize| (axes[axis].places[a] - axes[axis].places[b]).abs();
        let together =
            |grouping: usize| f64::from(groupings[grouping][a] == groupings[grouping][b]);
        match likeness {
            Likeness::Noise => f64::from(a == b),
            Likeness::Straight(axis) => axes[axis].places[a] * axes[axis].places[b],
            Likeness::Smooth(axis) => (-0.5 * apart(axis).powi(2)).exp(),
            Likeness::Rough(axis) => (-apart(axis)).exp(),
            Likeness::Near => self.space.nearness(a, b),
            Likeness::Grouped(grouping) => together(grouping),
            Likeness::NearAndGrouped(grouping) => together(grouping) * self.space.nearness(a, b),
        }
    }
}
