//! Experiments in virtual time: synthetic traffic, call graphs and whole clusters.

pub mod cluster;
mod draws;
pub mod graph;
pub mod mmpp;
mod traffic;

pub use traffic::Traffic;
