use serde::{Deserialize, Serialize};

use crate::TICK;

/// The controller manager's default for an HPA without `behavior`, in seconds.
const DOWNSCALE_WINDOW: i64 = 300;
const TOLERANCE: f64 = 0.1;

/// An HPA on CPU utilisation, with the controller's settings that bear on it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HpaSpec {
    /// Percent of a pod's capacity.
    pub target: u32,
    pub min_replicas: u32,
    pub max_replicas: u32,
    /// An HPA without it takes another path through the controller, with other limits.
    pub behavior: Option<Behavior>,
    /// Seconds between syncs.
    pub sync_period: i64,
    /// The real controller rounds utilisation down to a whole percent.
    pub truncates: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Behavior {
    pub up: Rules,
    pub down: Rules,
}

/// How the count may move in one direction.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rules {
    /// The stabilisation window, in seconds.
    pub window: i64,
    pub tolerance: f64,
    pub select: Select,
    pub policies: Vec<RatePolicy>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Select {
    /// The policy that allows the biggest change.
    Max,
    Min,
    Disabled,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RatePolicy {
    #[serde(rename = "type")]
    pub change: Change,
    pub value: u32,
    #[serde(rename = "periodSeconds")]
    pub period: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Change {
    Pods,
    Percent,
}

impl HpaSpec {
    /// With no `behavior`, on a controller with default settings.
    pub fn stock(target: u32, min_replicas: u32, max_replicas: u32) -> Self {
        Self {
            target,
            min_replicas,
            max_replicas,
            behavior: None,
            sync_period: TICK,
            truncates: true,
        }
    }

    #[must_use]
    pub fn with_target(&self, target: u32) -> Self {
        Self { target, ..self.clone() }
    }

    /// The scale-down stabilisation window, in seconds.
    pub fn down_window(&self) -> i64 {
        self.behavior.as_ref().map_or(DOWNSCALE_WINDOW, |behavior| behavior.down.window)
    }

    /// Whether full pods are enough to make it scale up. At 91% they are within its tolerance.
    pub fn can_scale_up(&self) -> bool {
        let enabled =
            self.behavior.as_ref().is_none_or(|behavior| behavior.up.select != Select::Disabled);
        enabled && !self.tolerates(100.0 / f64::from(self.target))
    }

    /// `min_replicas` wins over a smaller maximum, and there is always one pod.
    #[inline]
    pub fn clamp(&self, replicas: u32) -> u32 {
        replicas.min(self.max_replicas).max(self.min_replicas).max(1)
    }

    #[inline]
    pub(super) fn tolerates(&self, ratio: f64) -> bool {
        let (down, up) = self
            .behavior
            .as_ref()
            .map_or((TOLERANCE, TOLERANCE), |b| (b.down.tolerance, b.up.tolerance));
        1.0 - down <= ratio && ratio <= 1.0 + up
    }
}

impl Behavior {
    /// The defaults, with another scale-down window.
    pub fn with_down_window(seconds: i64) -> Self {
        let mut behavior = Self::default();
        behavior.down.window = seconds;
        behavior
    }
}

/// What the API server fills in for `behavior: {}`.
impl Default for Behavior {
    fn default() -> Self {
        let double = RatePolicy { change: Change::Percent, value: 100, period: 15 };
        let four_pods = RatePolicy { change: Change::Pods, value: 4, period: 15 };
        let rules = |window, policies| Rules {
            window,
            tolerance: TOLERANCE,
            select: Select::Max,
            policies,
        };
        Self { up: rules(0, vec![four_pods, double]), down: rules(DOWNSCALE_WINDOW, vec![double]) }
    }
}
