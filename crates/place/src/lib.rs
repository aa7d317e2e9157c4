//! From a performance target to size, count and place, after Delimitrou and Kozyrakis's Quasar.
//!
//! Nothing here has a clock, a file or unseeded randomness.

pub mod classify;
