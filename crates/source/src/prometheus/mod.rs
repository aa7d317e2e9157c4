//! Reads demand from Prometheus, or from anything that speaks its HTTP API.
//!
//! [`read_history`] reads the past once, and returns a [`Feed`] that reads only what is new after
//! that. Both are handed the time, and need a tokio runtime.

mod auth;
mod client;
mod command;
mod config;
mod containers;
mod diagnosis;
mod endpoint;
mod error;
mod feed;
mod history;
mod pod_history;
mod preset;
mod promql;
mod reply;
mod samples;
mod scrape;
mod secret;
mod sigv4;
mod tls;
mod transport;

pub use client::Client;
pub use config::{Auth, AwsSource, Backend, Config, Limits, SecretSource, Tls};
pub use containers::{Archive, Containers, Owner, Sightings};
pub use error::Error;
pub use feed::Feed;
pub use history::{History, HistoryRequest, Query, read_history};
pub use pod_history::{PodHistory, PodPoint, PodRequest, read_pod_history};
pub use preset::{Preset, Workload};
pub use promql::averaging_window;
pub use samples::{Reading, Samples};
pub use secret::Secret;
pub use sigv4::AwsKeys;
