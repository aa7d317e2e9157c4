//! Experiments in virtual time: synthetic traffic and call graphs.

mod draws;
pub mod graph;
pub mod mmpp;
mod traffic;

pub use traffic::Traffic;
