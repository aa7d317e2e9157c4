//! The candidates of the contest, and the blend that their weights make.

use super::odds::Odds;
use crate::lookout::{PEAK_WINDOWS, Precedents};

/// The forecast's distances from its median, as they are, narrower and wider.
pub(super) const STRETCHES: [f64; 6] = [0.6, 0.8, 1.0, 1.25, 1.6, 2.2];
/// Over a recent peak, as HPA targets of 100% to 45% would give.
const HEADROOMS: [f64; 4] = [1.0, 1.2, 1.5, 2.2];
const PEAK_NAMES: [&str; PEAK_WINDOWS.len()] = [
    "the peak of the last 5 minutes",
    "the peak of the last 15 minutes",
    "the peak of the last hour",
    "the peak of the last day",
];
const MINIMUM_NAME: &str = "a fixed minimum from the last week";

#[derive(Clone, Copy, Debug)]
pub(super) struct Rule {
    pub basis: Basis,
    /// Which of the week's levels it never goes below.
    minimum: Option<usize>,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Basis {
    /// Capped, it doubts any burst above the last day's peak.
    Forecast {
        stretch: usize,
        capped: bool,
    },
    Peak {
        window: usize,
        headroom: f64,
    },
}

impl Rule {
    pub fn all() -> Vec<Self> {
        let mut rules = Vec::new();
        for (stretch, capped) in (0..STRETCHES.len()).flat_map(|s| [(s, false), (s, true)]) {
            let basis = Basis::Forecast { stretch, capped };
            let minimums = [None, Some(0), Some(1), Some(2), Some(3)];
            rules.extend(minimums.map(|minimum| Self { basis, minimum }));
        }
        for (window, headroom) in (0..PEAK_WINDOWS.len()).flat_map(|w| HEADROOMS.map(|h| (w, h))) {
            let basis = Basis::Peak { window, headroom };
            rules.extend([None, Some(1), Some(3)].map(|minimum| Self { basis, minimum }));
        }
        rules
    }

    /// Its weight among rules of equal cost. The plain forecast starts alone, and the others join
    /// as their record grows from 0 to 1.
    pub fn prior(&self, record: f64) -> f64 {
        let added = |present: bool| if present { 0.5 * record } else { 1.0 };
        match self.basis {
            Basis::Forecast { stretch, capped } => {
                let plausible = (-0.5 * (STRETCHES[stretch].ln() / 0.4).powi(2)).exp();
                plausible * added(capped) * added(self.minimum.is_some())
            }
            Basis::Peak { .. } => 0.2 * record,
        }
    }

    pub fn minimum(&self, precedents: &Precedents) -> f64 {
        self.minimum.map_or(0.0, |level| precedents.levels[level])
    }
}

/// A record load must not be cut off at the old record, so the cap yields to what is likely.
pub(super) fn cap(precedents: &Precedents, likely: &Odds) -> f64 {
    precedents.peak_of_day().max(likely.p90())
}

/// The weighted mean of the rules, in rates a second.
#[derive(Debug, Default)]
pub(super) struct Blend {
    /// The weights of the rules on the forecast.
    free: f64,
    capped: f64,
    /// Their means.
    stretch: f64,
    minimum: f64,
    cap: f64,
    /// The weighted sum of the other rules' rates.
    peaks: f64,
    /// The name of the one among those that weighs most.
    heaviest: &'static str,
}

impl Blend {
    /// The weights add up to one.
    pub fn of(rules: &[(Rule, f64)], precedents: &Precedents, cap: f64) -> Self {
        let (mut blend, mut most) = (Self { cap, ..Self::default() }, 0.0);
        for &(rule, weight) in rules {
            let minimum = rule.minimum(precedents);
            match rule.basis {
                Basis::Forecast { stretch, capped } => {
                    *if capped { &mut blend.capped } else { &mut blend.free } += weight;
                    blend.stretch += weight * STRETCHES[stretch];
                    blend.minimum += weight * minimum;
                }
                Basis::Peak { window, headroom } => {
                    let peak = headroom * precedents.peaks[window];
                    blend.peaks += weight * peak.max(minimum);
                    if weight > most {
                        most = weight;
                        blend.heaviest =
                            if peak < minimum { MINIMUM_NAME } else { PEAK_NAMES[window] };
                    }
                }
            }
        }
        let on_forecast = (blend.free + blend.capped).max(f64::MIN_POSITIVE);
        Self { stretch: blend.stretch / on_forecast, minimum: blend.minimum / on_forecast, ..blend }
    }

    /// What the rules together make of a forecast.
    pub fn apply(&self, forecast: &Odds) -> Odds {
        let median = forecast.median();
        forecast.map(|rate| {
            let rate = median + self.stretch * (rate - median);
            self.peaks
                + self.free * rate.max(self.minimum)
                + self.capped * rate.min(self.cap).max(self.minimum)
        })
    }

    /// The simple rule that sets the count, if it is not the forecast, which asks for `rate`.
    pub fn overruling(&self, rate: f64) -> Option<&'static str> {
        if self.free + self.capped < 0.5 {
            Some(self.heaviest)
        } else {
            (self.minimum > rate).then_some(MINIMUM_NAME)
        }
    }
}
