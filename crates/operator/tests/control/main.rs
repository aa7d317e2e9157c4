//! The operator's logic against a cluster in virtual time.

mod data;
mod modes;
mod neighbours;
mod profiles;
mod restarts;
mod schedules;
mod size;
mod story;
