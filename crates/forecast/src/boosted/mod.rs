//! Gradient-boosted quantile regression, of two different things.
//!
//! One forest serves every step, the peak and every rung, so that they learn from each other.

mod errors;
mod forest;
mod moves;
mod training;
mod tree;

pub(crate) use self::errors::Boosted;
pub(crate) use self::moves::Direct;
