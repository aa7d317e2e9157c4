use std::fmt;

use serde::{Deserialize, Serialize};

/// The rate that `c` pods serve together: `base + per_pod·c + bend·c²`.
///
/// A curve that bends down is flat past its top, where more pods add nothing.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Capacity {
    per_pod: f64,
    base: f64,
    bend: f64,
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum BadCapacity {
    #[error("a pod's capacity must be between 1e-9 and 1e12 a second")]
    PerPod,
    #[error("the capacity curve must be above zero at one pod, and rising there")]
    Curve,
}

impl Capacity {
    /// Every pod adds the same.
    pub fn per_pod(rate: f64) -> Result<Self, BadCapacity> {
        Self::curve(rate, 0.0, 0.0)
    }

    pub fn curve(per_pod: f64, base: f64, bend: f64) -> Result<Self, BadCapacity> {
        if !(1e-9..=1e12).contains(&per_pod) {
            return Err(BadCapacity::PerPod);
        }
        let bounded = base.abs() <= 1e12 && bend.abs() <= 1e12;
        if bounded && base + per_pod + bend > 0.0 && per_pod + 2.0 * bend > 0.0 {
            Ok(Self { per_pod, base, bend })
        } else {
            Err(BadCapacity::Curve)
        }
    }

    /// What one more pod adds to a small service: the unit in which lost requests are priced.
    pub fn pod_rate(&self) -> f64 {
        self.per_pod
    }

    /// The rate that this many ready pods can serve.
    #[inline]
    pub fn of(&self, pods: u32) -> f64 {
        if pods == 0 {
            return 0.0;
        }
        let pods = f64::from(pods);
        let pods = if self.bend < 0.0 { pods.min(self.top()) } else { pods };
        self.base + pods * (self.per_pod + self.bend * pods)
    }

    /// The pods, with their fraction, that serve `rate`; or those at the top of the curve if none do.
    #[inline]
    pub fn pods_for(&self, rate: f64) -> f64 {
        let above_base = (rate - self.base).max(0.0);
        if self.bend == 0.0 {
            return above_base / self.per_pod;
        }
        let discriminant = self.per_pod * self.per_pod + 4.0 * self.bend * above_base;
        if discriminant < 0.0 {
            self.top()
        } else {
            2.0 * above_base / (self.per_pod + discriminant.sqrt())
        }
    }

    fn top(&self) -> f64 {
        -self.per_pod / (2.0 * self.bend)
    }
}

/// A pod that serves one request, or uses one core, each second.
impl Default for Capacity {
    fn default() -> Self {
        Self { per_pod: 1.0, base: 0.0, bend: 0.0 }
    }
}

impl fmt::Display for Capacity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.base, self.bend) {
            (0.0, 0.0) => write!(f, "each serves {}/s", self.per_pod),
            (base, 0.0) => write!(f, "c pods serve {}c {base:+} a second", self.per_pod),
            (base, bend) => {
                write!(f, "c pods serve {bend}c² {:+}c {base:+} a second", self.per_pod)
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::whole_pods;

    #[test]
    fn the_papers_web_server_curve_inverts() {
        let capacity = Capacity::curve(125.0, 209.0, 0.0).unwrap();
        assert_eq!((capacity.of(0), capacity.of(4)), (0.0, 709.0));
        assert_eq!([709.0, 710.0].map(|rate| whole_pods(capacity.pods_for(rate))), [4, 5]);
    }

    #[test]
    fn a_bending_curve_is_flat_past_its_top() {
        let capacity = Capacity::curve(100.0, 0.0, -1.0).unwrap();
        assert_eq!([10, 50, 80].map(|pods| capacity.of(pods)), [900.0, 2500.0, 2500.0]);
        assert_eq!([900.0, 9000.0].map(|rate| whole_pods(capacity.pods_for(rate))), [10, 50]);
    }

    #[test]
    fn curves_that_serve_nothing_are_refused() {
        assert_eq!(Capacity::per_pod(f64::NAN), Err(BadCapacity::PerPod));
        assert_eq!(Capacity::per_pod(0.0), Err(BadCapacity::PerPod));
        assert_eq!(Capacity::curve(10.0, -10.0, 0.0), Err(BadCapacity::Curve));
        assert_eq!(Capacity::curve(10.0, f64::NAN, 0.0), Err(BadCapacity::Curve));
    }
}
