//! A costly model keeps its CPU only where it earns it.

const DAY: u32 = 1440;
/// Minutes of forecasting before the first verdict. One follows each day.
const TRIAL_MINUTES: u32 = 2 * DAY;
/// Traffic changes, so a retired model gets another trial after this long.
const REST_MINUTES: u32 = 14 * DAY;
/// A model stays if it had this share of the blend during the day,
const LEAST_SHARE: f32 = 0.04;
/// or if its loss is within this multiple of the blend's.
const NEAR_LOSS: f32 = 1.04;

#[derive(Clone, Copy, Debug)]
pub(super) enum Trial {
    /// Cheap, or asked for by name.
    Exempt,
    /// With the sum of its shares of the blend in the last day.
    Running {
        minutes_left: u32,
        shares: f32,
    },
    Retired {
        minutes_left: u32,
    },
}

impl Trial {
    pub(super) const NEW: Self = Self::Running { minutes_left: TRIAL_MINUTES, shares: 0.0 };

    pub(super) fn is_retired(self) -> bool {
        matches!(self, Self::Retired { .. })
    }

    /// One minute later. `share` is the model's say in that minute, if it made a forecast.
    #[must_use]
    pub(super) fn after(self, share: Option<f32>, loss: impl FnOnce() -> Option<f32>) -> Self {
        match (self, share) {
            (Self::Exempt, _) | (Self::Running { .. }, None) => self,
            (Self::Retired { minutes_left: 0 }, _) => Self::NEW,
            (Self::Retired { minutes_left }, _) => Self::Retired { minutes_left: minutes_left - 1 },
            (Self::Running { minutes_left: 0, shares }, _) => {
                if shares >= LEAST_SHARE * DAY as f32
                    || loss().is_some_and(|loss| loss <= NEAR_LOSS)
                {
                    Self::Running { minutes_left: DAY, shares: 0.0 }
                } else {
                    Self::Retired { minutes_left: REST_MINUTES }
                }
            }
            (Self::Running { minutes_left, shares }, Some(share)) => Self::Running {
                minutes_left: minutes_left - 1,
                shares: if minutes_left <= DAY { shares + share } else { 0.0 },
            },
        }
    }
}
