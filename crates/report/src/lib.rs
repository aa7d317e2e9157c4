//! A command's results as one offline HTML page.
//!
//! Every chart is drawn here as SVG, so the page reads and prints without scripts. The script in
//! `assets/` only redraws one of them when the reader zooms.

mod chart;
mod cluster;
mod fleet;
mod forecast;
mod page;
mod parts;
mod profile;
mod replay;
mod scan;
mod service;

pub use cluster::cluster_page;
pub use fleet::fleet_page;
pub use forecast::{ForecastPlot, PlotRow, forecast_page};
pub use profile::profile_page;
pub use scan::scan_page;
pub use service::service_page;

/// What the reader of the history had to say about it. Any of it may be any text at all.
#[derive(Clone, Copy, Debug, Default)]
pub struct InputNotes<'a> {
    /// How it was understood, as topics and phrases.
    pub facts: &'a [(&'static str, String)],
    pub warnings: &'a [String],
}
