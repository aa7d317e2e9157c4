//! What the full league is worth to one service: the pods that it holds against the forecast's
//! doubt, times the share of that doubt that the costly models remove.

use foresail_forecast::{Roster, Standing};
use foresail_scale::Band;
use foresail_series::{DAY, Time, WEEK};
use foresail_service::TICK;
use serde::{Deserialize, Serialize};

/// The share that is assumed until it has been measured: about that on the public traces.
const USUAL_GAIN: f64 = 0.05;
/// Models that lead at all are worth at least this share.
const LEAST_GAIN: f64 = 0.005;
const TRIAL: i64 = 2 * DAY;
/// Traffic changes, so a measured gain is forgotten after this long.
const VERDICT_LIFE: i64 = 2 * WEEK;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Earnings {
    /// The pods between the median and p99, as a mean over about a day.
    doubt: f64,
    ticks: i64,
    gain: Option<(f64, Time)>,
    /// When the next verdict is due, and how long the costly models had led at the last.
    #[serde(skip)]
    trial: Option<(Time, u64)>,
}

impl Earnings {
    /// In pods.
    pub fn worth(&self, now: Time) -> f64 {
        let measured = self.gain.filter(|&(_, at)| now - at < VERDICT_LIFE);
        self.doubt * measured.map_or(USUAL_GAIN, |(gain, _)| gain)
    }

    pub fn note(&mut self, forecast: Band, pod_rate: f64) {
        self.ticks = self.ticks.saturating_add(1).clamp(1, DAY / TICK);
        let doubt = f64::from(forecast.p99 - forecast.p50) / pod_rate;
        self.doubt += (doubt - self.doubt) / self.ticks as f64;
    }

    pub fn begin_trial(&mut self, now: Time) {
        self.trial = Some((now + TRIAL, 0));
    }

    /// Once a day after the trial, measures the gain from a full league's standings.
    pub fn judge(&mut self, now: Time, standings: impl FnOnce() -> Vec<Standing>) {
        let Some((_, led_before)) = self.trial.filter(|&(due, _)| now >= due) else { return };
        let cheap = Roster::Cheap.names();
        let (cheap, costly): (Vec<_>, Vec<_>) =
            standings().into_iter().partition(|model| cheap.contains(&model.name));
        let led = costly.iter().map(|model| model.minutes_led).sum();
        let best_cheap = cheap.iter().filter_map(|model| model.relative_loss).reduce(f64::min);
        let gain = best_cheap.map_or(0.0, |loss| 1.0 - 1.0 / loss).max(LEAST_GAIN);
        self.gain = Some((if led == led_before { 0.0 } else { gain }, now));
        self.trial = Some((now + DAY, led));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn standings(cheap_loss: f64, minutes_led: u64) -> Vec<Standing> {
        let standing = |name, relative_loss, minutes_led| Standing {
            name,
            relative_difference: None,
            relative_loss: Some(relative_loss),
            minutes_led,
            work: 0,
            retired: false,
            parameters: Vec::new(),
            memory: 0,
        };
        vec![
            standing("ar", 2.0, 0),
            standing("cycles", cheap_loss, 9),
            standing("boosted", 1.0, minutes_led),
        ]
    }

    #[test]
    fn costly_models_are_worth_their_gain_and_rest_after_a_day_without_the_lead() {
        let (mut earnings, day) = (Earnings::default(), |day: i64| Time::from_unix(day * DAY));
        earnings.note(Band { p10: 0.0, p50: 1000.0, p99: 3000.0 }, 100.0);
        earnings.begin_trial(day(0));
        let worths = [(1, 0), (2, 500), (3, 500)].map(|(number, led)| {
            earnings.judge(day(number), || standings(1.25, led));
            (100.0 * earnings.worth(day(number))).round()
        });
        assert_eq!(worths, [100.0, 400.0, 0.0]);
        assert_eq!([16, 17].map(|number| earnings.worth(day(number))), [0.0, 1.0]);
    }
}
