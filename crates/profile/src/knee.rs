//! The load at which latency turns upwards and stays there.

use serde::{Deserialize, Serialize};

use crate::numbers::{median, rounded};

const BINS: usize = 16;
const FEWEST_IN_A_BIN: usize = 3;
/// With no bound given, latency has turned at this multiple of a quiet pod's.
const TURNED: f64 = 3.0;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Knee {
    pub load: f64,
    pub latency_seconds: f64,
    /// The latency is the user's bound, so plans stay below this load.
    #[serde(default)]
    pub is_bound: bool,
}

impl Knee {
    /// Points are one pod's load, and the latency then.
    pub(crate) fn find(points: &[(f64, f64)], bound: Option<f64>) -> Option<Self> {
        let highest = points.iter().map(|point| point.0).fold(0.0, f64::max);
        let mut sorted = points.to_vec();
        sorted.sort_by(|a, b| a.0.total_cmp(&b.0));
        // Bands of equal width, since the few busiest samples are those that matter.
        let mut bands: Vec<(f64, f64)> = Vec::new();
        let mut rest = &sorted[..];
        while rest.len() >= FEWEST_IN_A_BIN {
            let end = rest[0].0 + highest / BINS as f64;
            let size = rest.partition_point(|point| point.0 <= end).max(FEWEST_IN_A_BIN);
            let (band, later) = rest.split_at(size);
            let middle = |of: fn(&(f64, f64)) -> f64| median(band.iter().map(of));
            bands.push((middle(|point| point.0)?, middle(|point| point.1)?));
            rest = later;
        }
        let quiet = || median(bands[..bands.len() / 2].iter().map(|band| band.1));
        let limit = bound.or_else(|| Some(TURNED * quiet()?))?;
        let last_good = bands.iter().rposition(|band| band.1 <= limit)?;
        let (below, above) = (bands[last_good], bands.get(last_good + 1)?);
        let load = below.0 + (above.0 - below.0) * (limit - below.1) / (above.1 - below.1);
        let is_bound = bound.is_some();
        (load > 0.0).then(|| Self {
            load: rounded(load),
            latency_seconds: rounded(limit),
            is_bound,
        })
    }
}
