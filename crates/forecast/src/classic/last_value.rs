use crate::{Forecaster, History, Prediction};

/// Older than this, the last known rate says little about the next minute.
const STALE_MINUTES: usize = 60;

/// The load stays as it is.
pub(crate) struct LastValue;

impl Forecaster for LastValue {
    fn name(&self) -> &'static str {
        "last-value"
    }

    fn predict(&mut self, history: &History, horizon: usize) -> Option<Prediction> {
        let last = (0..STALE_MINUTES).find_map(|minutes| history.ago(minutes))?;
        Some(Prediction { centre: vec![last; horizon], spread: None })
    }

    fn memory(&self) -> usize {
        0
    }
}
