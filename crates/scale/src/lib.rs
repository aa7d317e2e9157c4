//! The engine that decides replica counts.
