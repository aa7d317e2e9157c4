//! A straight line through one pod's use of a resource, which outliers do not move.

use serde::{Deserialize, Serialize};

use crate::numbers::{least_squares, median, quantile, rounded};

const FEWEST_POINTS: usize = 5;
/// An HPA holds each pod's load nearly still, and a slope through so narrow a cloud is noise.
const LEAST_SPREAD: f64 = 1.4;
const BINS: usize = 12;
const ROUNDS: usize = 8;
/// Tukey's 4.685 deviations, in median absolute residuals.
const REJECTED_AT: f64 = 4.685 * 1.4826;

/// `idle + per_load × load`, in cores or bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Line {
    pub idle: f64,
    pub per_load: f64,
    /// R², without the outliers. There is none where the samples could not show a slope.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub explained: Option<f64>,
}

impl Line {
    pub fn at(&self, load: f64) -> f64 {
        self.idle + self.per_load * load
    }

    /// The load at which the line reaches `level`, if it rises to it.
    pub(crate) fn load_at(&self, level: f64) -> Option<f64> {
        Some((level - self.idle) / self.per_load).filter(|load| load.is_normal() && *load > 0.0)
    }

    /// A rising line that explains at least that share of the points, which are `(load, use)`.
    pub(crate) fn sloped(points: &[(f64, f64)], least_explained: f64) -> Option<Self> {
        let loads = || points.iter().map(|point| point.0);
        let (low, high) = (quantile(loads(), 0.02)?, quantile(loads(), 0.98)?);
        if points.len() < FEWEST_POINTS || high <= LEAST_SPREAD * low {
            return None;
        }
        let mut line = Self::through_medians(points, low, high)?;
        // Without a floor, exact points would leave no scale to judge the others by.
        let finest = 1e-3 * line.at(high).abs();
        for _ in 0..ROUNDS {
            let miss = move |&(load, used): &(f64, f64)| (used - line.at(load)).abs();
            let limit = REJECTED_AT * median(points.iter().map(miss))?.max(finest);
            let weight = |point| (1.0 - (miss(point) / limit).powi(2)).max(0.0).powi(2);
            let (idle, per_load, explained) =
                least_squares(points.iter().map(|point| (point.0, point.1, weight(point))))?;
            line = Self { idle, per_load, explained: Some(explained) };
        }
        (line.per_load > 0.0 && line.explained >= Some(least_explained)).then(|| line.rounded())
    }

    /// All use is charged to the load, so that above the loads seen it errs towards too much.
    pub(crate) fn proportional(points: &[(f64, f64)]) -> Option<Self> {
        let busy = quantile(points.iter().map(|point| point.0), 0.9)? / 2.0;
        let busy = points.iter().filter(|point| point.0 > busy);
        let per_load = median(busy.map(|(load, used)| used / load))?;
        Some(Self { per_load, ..Self::default() }.rounded())
    }

    pub(crate) fn flat(points: &[(f64, f64)]) -> Option<Self> {
        Some(
            Self { idle: median(points.iter().map(|point| point.1))?, ..Self::default() }.rounded(),
        )
    }

    /// Theil and Sen's line through the middle of each band of load, so that the quiet hours count
    /// as much as the many busy ones.
    fn through_medians(points: &[(f64, f64)], low: f64, high: f64) -> Option<Self> {
        let mut bins = vec![Vec::new(); BINS];
        for &point in points.iter().filter(|point| (low..=high).contains(&point.0)) {
            let bin = ((point.0 - low) / (high - low) * BINS as f64) as usize;
            bins[bin.min(BINS - 1)].push(point);
        }
        let middle = |bin: &Vec<(f64, f64)>| {
            median(bin.iter().map(|point| point.0)).zip(median(bin.iter().map(|point| point.1)))
        };
        let middles: Vec<_> = bins.iter().filter_map(middle).collect();
        let slopes = middles.iter().enumerate().flat_map(|(index, right)| {
            middles[..index].iter().map(move |left| (right.1 - left.1) / (right.0 - left.0))
        });
        let per_load = median(slopes)?;
        let idle = median(middles.iter().map(|(load, used)| used - per_load * load))?;
        Some(Self { idle, per_load, explained: None })
    }

    fn rounded(self) -> Self {
        let explained = self.explained.map(rounded);
        Self { idle: rounded(self.idle), per_load: rounded(self.per_load), explained }
    }
}
