//! Two weeks of CPU by the minute, for a cluster with no Prometheus. It packs into 53 KiB.

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use foresail_series::{DAY, MINUTE, Series, Time, Unit, WEEK};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

const KEPT_MINUTES: usize = (2 * WEEK / MINUTE) as usize;
const UNKNOWN: u16 = 0;
/// Codes are the logarithm of the millicores, which keeps them within 0.02% up to a million cores.
const CODES_A_FOLD: f64 = 3000.0;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct History {
    container: String,
    /// The start of the minute after the last.
    end: Time,
    #[serde(serialize_with = "pack", deserialize_with = "unpack")]
    minutes: Vec<u16>,
    /// The sum and the count of the last minute's samples.
    #[serde(skip)]
    open: (f64, f64),
}

impl History {
    pub fn add(&mut self, container: &str, time: Time, cores: f64) {
        let end = time.floor_to(MINUTE) + MINUTE;
        let new = match usize::try_from((end - self.end) / MINUTE) {
            Ok(new) => new,
            Err(_) if self.end - end < DAY => return,
            // It was kept by a clock that was far ahead.
            Err(_) => KEPT_MINUTES,
        };
        if container != self.container || new >= KEPT_MINUTES {
            *self = Self {
                container: container.to_owned(),
                end,
                minutes: vec![UNKNOWN],
                open: (0.0, 0.0),
            };
        } else if new > 0 {
            self.minutes.drain(..(self.minutes.len() + new).saturating_sub(KEPT_MINUTES));
            self.minutes.reserve_exact(KEPT_MINUTES - self.minutes.len());
            self.minutes.resize(self.minutes.len() + new, UNKNOWN);
            (self.end, self.open) = (end, (0.0, 0.0));
        }
        self.open = (self.open.0 + cores, self.open.1 + 1.0);
        if let Some(last) = self.minutes.last_mut() {
            *last = ((1e3 * self.open.0 / self.open.1).ln_1p() * CODES_A_FOLD + 1.5) as u16;
        }
    }

    /// The whole minutes, which are all but the last.
    pub fn series(&self, container: &str) -> Option<Series> {
        let (_, whole) = self.minutes.split_last().filter(|_| container == self.container)?;
        let cores = |&code: &u16| match code {
            UNKNOWN => f64::NAN,
            code => (f64::from(code - 1) / CODES_A_FOLD).exp_m1() / 1e3,
        };
        let start = self.end - self.minutes.len() as i64 * MINUTE;
        Series::new(start, MINUTE, Unit::Cores, whole.iter().map(cores).collect()).ok()
    }
}

fn pack<S: Serializer>(minutes: &[u16], serializer: S) -> Result<S::Ok, S::Error> {
    let bytes: Vec<u8> = minutes.iter().flat_map(|code| code.to_le_bytes()).collect();
    serializer.serialize_str(&STANDARD.encode(bytes))
}

fn unpack<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<u16>, D::Error> {
    let bytes =
        STANDARD.decode(String::deserialize(deserializer)?).map_err(serde::de::Error::custom)?;
    Ok(bytes.as_chunks().0.iter().copied().map(u16::from_le_bytes).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn three_weeks_leave_two_with_their_gaps_in_a_bounded_size() {
        let mut history = History::default();
        let end = 3 * WEEK / MINUTE;
        for minute in (0..end).filter(|&minute| minute != end - 3) {
            history.add("app", Time::from_unix(minute * MINUTE), 12.0);
            history.add("app", Time::from_unix(minute * MINUTE + 30), 13.0);
        }
        let text = serde_json::to_string(&history).unwrap();
        assert!(text.len() < 54 << 10, "{}", text.len());
        let series = serde_json::from_str::<History>(&text).unwrap().series("app").unwrap();
        assert_eq!((series.len(), series.known()), (KEPT_MINUTES - 1, KEPT_MINUTES - 2));
        assert!(series.rates().flatten().all(|cores| (cores / 12.5 - 1.0).abs() < 2e-4));
        assert_eq!(history.series("another"), None);
    }
}
