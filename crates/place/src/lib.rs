//! From a performance target to size, count and place, after Delimitrou and Kozyrakis's Quasar.
//!
//! [`classify`] completes a performance matrix from a few runs. A [`library`] of such matrices turns
//! a workload's probes into a profile, with which [`allocate`] sizes and places it. [`adapt`] notices
//! when that must be done again. Nothing here has a clock, a file or unseeded randomness.

pub mod adapt;
pub mod allocate;
pub mod classify;
pub mod library;
