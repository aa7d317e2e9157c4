//! The recurrent forecasters, with their own kernels and hand-derived gradients.
//!
//! A [`Learner`] is the forecaster. It cuts the history into [`Examples`] and has a [`Trainer`] fit
//! a [`Network`] to them. Training runs [`LANES`] examples at once, one in each vector lane. A
//! forecast has one example only, so there the lanes hold the units of a layer instead.
//!
//! The parts are public for the benchmarks, which build the rival networks from them.

mod activation;
mod attention;
mod batch;
mod cell;
mod dense;
mod examples;
mod lanes;
mod learner;
mod lstm;
mod network;
mod seq2seq;
mod trainer;

pub use batch::{Batch, CLOCK, Example, FEATURES};
pub use examples::{Examples, Past};
pub use lanes::{LANES, Lanes};
pub use learner::{Learner, Lstm, Seq2seq};
pub use lstm::LstmNetwork;
pub use network::{Block, Network, Output, REACH, Reads, Shape};
pub use seq2seq::{Parts, Seq2seqNetwork};
pub use trainer::Trainer;
