//! A covariance between configurations that follows from their descriptions: a weighted sum of
//! simple likenesses, whose weights are learned.

use super::Space;
use super::matrix::{Cholesky, Matrix, add, spaced};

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

impl Likeness {
    fn axis(self) -> Option<usize> {
        match self {
            Self::Straight(axis) | Self::Smooth(axis) | Self::Rough(axis) => Some(axis),
            _ => None,
        }
    }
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

    /// [`between`](Self::between) for every pair. An axis has few places as a rule, so its terms are
    /// worked out for each place, and not for each configuration.
    pub fn matrix(&self) -> Matrix {
        let Space { axes, groupings, .. } = self.space;
        let mut near = Vec::new();
        Matrix::by_rows(self.space.len(), |a, row| {
            for (at, axis) in axes.iter().enumerate() {
                let terms =
                    Vec::from_iter(self.terms.iter().filter(|term| term.0.axis() == Some(at)));
                let sum =
                    |&b: &usize| terms.iter().map(|it| it.1 * self.likeness(it.0, a, b)).sum();
                let sums: Vec<f64> = axis.firsts.iter().take_while(|&&b| b <= a).map(sum).collect();
                row.iter_mut().zip(&axis.levels).for_each(|(to, &level)| *to += sums[level]);
            }
            near.clear();
            near.extend((0..=a).map(|b| self.space.nearness(a, b)));
            for &(likeness, weight) in &self.terms {
                let mut within = |grouping: usize, part: &dyn Fn(usize) -> f64| {
                    let groups = &groupings[grouping];
                    (0..=a)
                        .filter(|&b| groups[a] == groups[b])
                        .for_each(|b| row[b] += weight * part(b));
                };
                match likeness {
                    Likeness::Grouped(grouping) => within(grouping, &|_| 1.0),
                    Likeness::NearAndGrouped(grouping) => within(grouping, &|b| near[b]),
                    Likeness::Near => add(row, weight, &near),
                    Likeness::Noise => row[a] += weight,
                    Likeness::Straight(_) | Likeness::Smooth(_) | Likeness::Rough(_) => {}
                }
            }
        })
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::classify::Setting;

    #[test]
    fn the_matrix_holds_what_each_pair_gives() {
        let settings = |at: u32| {
            let [cores, nodes] = [1 + at % 3, 1 + at % 7].map(|it| Setting::Number(it.into()));
            vec![cores, nodes, Setting::Name(format!("{}.{}", at % 2, at % 5))]
        };
        let space =
            Space::new(&["cores", "nodes", "type"], &Vec::from_iter((0..40).map(settings)), None)
                .unwrap();
        let kernel = Kernel::vague(&space, 1.0);
        let matrix = kernel.matrix();
        for (a, b) in (0..40).flat_map(|a| (0..40).map(move |b| (a, b))) {
            assert!((matrix[a][b] - kernel.between(a, b)).abs() < 1e-12, "{a} {b}");
        }
    }
}
