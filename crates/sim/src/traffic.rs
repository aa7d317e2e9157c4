//! The load that reaches a service from outside.

use std::f64::consts::TAU;

use foresail_series::{MAX_RATE, Series, Time, spell_duration};
use foresail_service::TICK;

use crate::draws::Draws;
use crate::mmpp::Mmpp;

/// Rates are a second, and times are seconds from the start.
#[derive(Clone, Debug, PartialEq)]
pub enum Traffic {
    Constant(f64),
    /// Level before and after.
    Ramp {
        from: f64,
        to: f64,
        after: i64,
        over: i64,
    },
    /// As a ramp, but growing by the same factor in each second.
    Exponential {
        from: f64,
        to: f64,
        after: i64,
        over: i64,
    },
    /// Begins at its lowest.
    Sine {
        low: f64,
        high: f64,
        period: i64,
    },
    /// Nothing before or after.
    Spike {
        rate: f64,
        after: i64,
        lasting: i64,
    },
    Mmpp {
        model: Mmpp,
        volume: f64,
    },
    /// Played from its own start.
    Trace {
        series: Series,
        volume: f64,
    },
}

impl Traffic {
    /// Why it cannot drive a run of `duration` seconds, if it cannot.
    pub(crate) fn fault(&self, duration: i64) -> Option<String> {
        let (rates, length) = match *self {
            Self::Constant(rate) => ([rate; 2], 1),
            Self::Exponential { from, to, .. } if from.min(to) < 1e-9 => {
                return Some("an exponential load must begin and end above 0".to_owned());
            }
            Self::Ramp { from, to, over, .. } | Self::Exponential { from, to, over, .. } => {
                ([from, to], over)
            }
            Self::Sine { low, high, period } => ([low, high], period),
            Self::Spike { rate, lasting, .. } => ([rate; 2], lasting),
            Self::Trace { ref series, .. } if series.end() - series.start() < duration => {
                let (has, needs) =
                    (spell_duration(series.end() - series.start()), spell_duration(duration));
                return Some(format!("the trace covers {has}, and the scenario lasts {needs}"));
            }
            Self::Mmpp { volume, .. } | Self::Trace { volume, .. }
                if !(1e-9..=1e9).contains(&volume) =>
            {
                return Some("a volume must be between 1e-9 and 1e9".to_owned());
            }
            Self::Mmpp { .. } | Self::Trace { .. } => return None,
        };
        if !rates.iter().all(|rate| (0.0..=MAX_RATE).contains(rate)) {
            return Some(format!("a rate must be between 0 and {MAX_RATE:e} a second"));
        }
        (length < 1).then(|| "a shape must last at least a second".to_owned())
    }

    /// Requests in each tick; NaN where a trace has a gap. With `poisson`, a shape gives the mean of
    /// a random count. A model or a trace has its own noise.
    pub(crate) fn requests(
        &self,
        ticks: usize,
        poisson: bool,
        draws: &mut Draws,
    ) -> Result<Vec<f64>, String> {
        let played = |series: &Series, volume: f64| {
            let rates = series.resampled(TICK).take(ticks);
            rates.map(|rate| rate.map_or(f64::NAN, |rate| rate * volume * TICK as f64)).collect()
        };
        let mut shaped = |rate_at: &dyn Fn(f64) -> f64| {
            let requests =
                (0..ticks).map(|tick| rate_at((tick as f64 + 0.5) * TICK as f64) * TICK as f64);
            requests.map(|mean| if poisson { draws.poisson(mean) } else { mean }).collect()
        };
        let done = |time: f64, after: i64, over: i64| {
            ((time - after as f64) / over as f64).clamp(0.0, 1.0)
        };
        Ok(match *self {
            Self::Constant(rate) => shaped(&|_| rate),
            Self::Ramp { from, to, after, over } => {
                shaped(&|time| from + (to - from) * done(time, after, over))
            }
            Self::Exponential { from, to, after, over } => {
                shaped(&|time| from * (to / from).powf(done(time, after, over)))
            }
            Self::Sine { low, high, period } => shaped(&|time| {
                low + (high - low) * (1.0 - (TAU * time / period as f64).cos()) / 2.0
            }),
            // By its share of each tick, so that one shorter than a tick keeps its requests.
            Self::Spike { rate, after, lasting } => shaped(&|time| {
                let half = TICK as f64 / 2.0;
                let share = done(time + half, after, lasting) - done(time - half, after, lasting);
                rate * share * lasting as f64 / TICK as f64
            }),
            Self::Mmpp { ref model, volume } => {
                let steps = (ticks * TICK as usize).div_ceil(model.step() as usize);
                let series =
                    model.generate(Time::default(), steps, volume, draws.uniform().to_bits());
                played(&series.map_err(|cause| cause.to_string())?, 1.0)
            }
            Self::Trace { ref series, volume } => played(series, volume),
        })
    }
}
