//! Quantiles as they are worked on inside the league.

use std::array;

use crate::Quantiles;

pub(crate) const RUNGS: usize = Quantiles::LEVELS.len();
pub(crate) const MEDIAN: usize = 1;

/// A value for each of [`Quantiles::LEVELS`].
pub type Ladder = [f32; RUNGS];

pub(crate) const LEVELS: Ladder = {
    let mut levels = [0.0; RUNGS];
    let mut rung = 0;
    while rung < RUNGS {
        levels[rung] = Quantiles::LEVELS[rung] as f32;
        rung += 1;
    }
    levels
};

/// The quantiles assumed of errors before any is seen, in mean absolute errors: those of
/// Student's t with four degrees of freedom.
pub(crate) const USUAL_ERRORS: Ladder = [-1.53, 0.0, 0.74, 1.53, 2.13, 3.0, 3.75, 5.32, 7.17];

/// How the quantile loss changes as each rung is raised.
#[inline]
pub(crate) fn slopes(ladder: &Ladder, outcome: f32) -> Ladder {
    array::from_fn(|rung| f32::from(u8::from(outcome <= ladder[rung])) - LEVELS[rung])
}

/// The quantile loss of each rung.
#[inline]
pub(crate) fn losses(ladder: &Ladder, outcome: f32) -> Ladder {
    let slopes = slopes(ladder, outcome);
    array::from_fn(|rung| slopes[rung] * (ladder[rung] - outcome))
}

/// Rates, from a centre and a spread of √rate and the quantiles of errors in such spreads.
#[inline]
pub(crate) fn to_rates(centre: f32, spread: f32, errors: &Ladder) -> Ladder {
    errors.map(|error| (centre + spread * error).max(0.0).powi(2))
}
