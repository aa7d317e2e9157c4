//! The textbook models, which cost next to nothing.

mod autoregression;
mod last_value;
mod seasonal;

pub use autoregression::Autoregression;
pub(crate) use last_value::LastValue;
pub(crate) use seasonal::Seasonal;
