use foresail_series::MINUTE;

use crate::{Forecaster, History, Prediction};

/// How many seasons back to look when the last one is unknown or was another kind of day.
const SEASONS_TRIED: i64 = 4;

/// The load repeats what it was at the same local time a day or a week ago.
pub(crate) struct Seasonal {
    name: &'static str,
    days: i64,
}

impl Seasonal {
    pub(crate) fn daily() -> Self {
        Self { name: "daily", days: 1 }
    }

    pub(crate) fn weekly() -> Self {
        Self { name: "weekly", days: 7 }
    }

    fn repeat(&self, history: &History, ahead: i64) -> Option<f64> {
        let (calendar, time) = (history.calendar(), history.time_ahead(ahead));
        (1..=SEASONS_TRIED).find_map(|seasons| {
            let then = calendar.days_before(time, seasons * self.days);
            let rate =
                history.ago(usize::try_from((history.time_ahead(0) - then) / MINUTE).ok()?)?;
            (!calendar.local(then).holiday).then_some(rate)
        })
    }
}

impl Forecaster for Seasonal {
    fn name(&self) -> &'static str {
        self.name
    }

    fn predict(&mut self, history: &History, horizon: usize) -> Option<Prediction> {
        let centre = (1..=horizon as i64).map(|ahead| self.repeat(history, ahead));
        Some(Prediction { centre: centre.collect::<Option<_>>()?, spread: None })
    }

    fn memory(&self) -> usize {
        0
    }
}
