//! The binary, run as a user runs it.

mod prometheus;
mod simulate;
mod trace;
