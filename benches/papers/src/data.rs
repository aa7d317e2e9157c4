//! The real traces.

use std::path::PathBuf;

use foresail_series::{DAY, Series, Unit};
use foresail_sim::mmpp::Moments;
use foresail_source::file::{self, Location, Options};
use rayon::prelude::*;

use crate::Result;

pub const SCORED: [&str; 6] =
    ["azure-bursty", "azure-steady", "huawei", "mongodb", "nasa", "worldcup"];

/// The data folder, which not every section needs.
pub struct Data(pub Option<PathBuf>);

impl Data {
    pub fn trace(&self, name: &str) -> Result<Series> {
        let folder = self.0.as_ref().ok_or("name the data folder with --data or FORESAIL_DATA")?;
        let path = folder.join(format!("scored/{name}.csv"));
        let input = file::read(Location::Path(&path), &Options::default(), &|_, _| {});
        let mut traces = input.map_err(|cause| format!("{}: {cause}", path.display()))?.traces;
        Ok(traces.pop().ok_or("the file holds no trace")?.series)
    }

    /// An experiment's result on each of [`SCORED`].
    pub fn on_each_trace<T: Send>(
        &self,
        experiment: impl Fn(&Series) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        SCORED.par_iter().map(|name| experiment(&self.trace(name)?)).collect()
    }
}

pub fn first_days(series: &Series, days: i64) -> Result<Series> {
    rescaled(series, (days * DAY / series.step()) as usize, 1.0)
}

/// The same shape, with this mean rate.
pub fn with_mean(series: &Series, mean: f64) -> Result<Series> {
    rescaled(series, series.len(), mean / Moments::of(series).mean)
}

fn rescaled(series: &Series, steps: usize, multiple: f64) -> Result<Series> {
    let rates =
        series.rates().take(steps).map(|rate| rate.map_or(f64::NAN, |rate| rate * multiple));
    Ok(Series::new(series.start(), series.step(), Unit::PerSecond, rates.collect())?)
}
