use std::fmt;

use serde::{Deserialize, Serialize};

/// The rate that `c` pods serve together: `base + per_pod·c + bend·c²`.
///
/// A curve that bends down is flat past its top, where more pods add nothing, unless it was
/// [measured](Self::measured).
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Capacity {
    per_pod: f64,
    base: f64,
    bend: f64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    measured: Option<Measured>,
    /// The share of its CPU that a full pod has left, where something else fills it first.
    #[serde(default, skip_serializing_if = "is_zero")]
    spare_cpu: f64,
}

fn is_zero(value: &f64) -> bool {
    *value == 0.0
}

/// What a curve from load tests has besides.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Measured {
    /// The curve is divided by `1 + crowding·c`.
    crowding: f64,
    /// The most pods that were tested. Past them the curve is straight.
    reach: f64,
    /// No pod serves more.
    ceiling: f64,
}

const LARGEST: f64 = 1e12;
const LEAST_CPU: f64 = 0.01;
/// Past a test's reach, a pod adds at least this share of what the tested pods each served. A bend
/// seen at four pods may be the test's own node, and must not stop a plan from asking for forty.
const LEAST_GAIN: f64 = 0.25;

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
        if !(1e-9..=LARGEST).contains(&per_pod) {
            return Err(BadCapacity::PerPod);
        }
        let bounded = base.abs() <= LARGEST && bend.abs() <= LARGEST;
        if bounded && base + per_pod + bend > 0.0 && per_pod + 2.0 * bend > 0.0 {
            Ok(Self { per_pod, base, bend, ..Self::default() })
        } else {
            Err(BadCapacity::Curve)
        }
    }

    /// `per_pod·c / (1 + crowding·c)`, as tested with up to `reach` pods.
    pub fn saturating(per_pod: f64, crowding: f64, reach: u32) -> Result<Self, BadCapacity> {
        if !(0.0..=LARGEST).contains(&crowding) {
            return Err(BadCapacity::Curve);
        }
        let measured = Measured { crowding, reach: f64::from(reach.max(1)), ceiling: LARGEST };
        Ok(Self { measured: Some(measured), ..Self::per_pod(per_pod)? })
    }

    /// The same curve up to the `reach` pods that were tested, and a rising line from there.
    pub fn measured(self, reach: u32) -> Self {
        let measured = Measured { reach: f64::from(reach.max(1)), ..self.extras() };
        Self { measured: Some(measured), ..self }
    }

    /// With no pod serving more than `rate`.
    pub fn at_most(self, rate: f64) -> Result<Self, BadCapacity> {
        let flat = Self::per_pod(rate)?;
        if (self.base, self.bend, self.measured) == (0.0, 0.0, None) {
            return Ok(if rate < self.per_pod { flat } else { self });
        }
        let measured = Measured { ceiling: rate.min(self.extras().ceiling), ..self.extras() };
        Ok(Self { measured: Some(measured), ..self })
    }

    /// With an HPA reading this utilisation, from 0.01 to 1, of a full pod.
    pub fn full_at_cpu(self, utilisation: f64) -> Self {
        Self { spare_cpu: 1.0 - utilisation.clamp(LEAST_CPU, 1.0), ..self }
    }

    pub fn cpu_when_full(&self) -> f64 {
        1.0 - self.spare_cpu
    }

    /// What one more pod adds to a small service: the unit in which lost requests are priced.
    pub fn pod_rate(&self) -> f64 {
        match self.measured {
            None => self.per_pod,
            Some(measured) => self.measured_of(measured, 1.0),
        }
    }

    /// The rate that this many ready pods can serve.
    #[inline]
    pub fn of(&self, pods: u32) -> f64 {
        if pods == 0 {
            return 0.0;
        }
        match self.measured {
            None => self.polynomial(f64::from(pods)),
            Some(measured) => self.measured_of(measured, f64::from(pods)),
        }
    }

    /// The pods, with their fraction, that serve `rate`; or those at the top of the curve if none do.
    #[inline]
    pub fn pods_for(&self, rate: f64) -> f64 {
        match self.measured {
            None => self.polynomial_root(rate),
            Some(measured) => self.measured_pods_for(measured, rate),
        }
    }

    #[inline]
    fn polynomial(&self, pods: f64) -> f64 {
        let pods = if self.bend < 0.0 { pods.min(self.top()) } else { pods };
        self.base + pods * (self.per_pod + self.bend * pods)
    }

    #[inline]
    fn polynomial_root(&self, rate: f64) -> f64 {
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

    fn extras(&self) -> Measured {
        self.measured.unwrap_or(Measured { crowding: 0.0, reach: LARGEST, ceiling: LARGEST })
    }

    /// The rate at the test's reach, and what each further pod adds.
    fn tangent(&self, Measured { crowding, reach, .. }: Measured) -> (f64, f64) {
        let crowd = 1.0 + crowding * reach;
        let rate = self.polynomial(reach) / crowd;
        let slope = (self.per_pod + 2.0 * self.bend * reach) / (crowd * crowd);
        (rate, slope.max(LEAST_GAIN * rate / reach).min(rate / reach))
    }

    #[cold]
    fn measured_of(&self, measured: Measured, pods: f64) -> f64 {
        let rate = if pods <= measured.reach {
            self.polynomial(pods) / (1.0 + measured.crowding * pods)
        } else {
            let (rate, slope) = self.tangent(measured);
            rate + slope * (pods - measured.reach)
        };
        rate.min(measured.ceiling * pods)
    }

    #[cold]
    fn measured_pods_for(&self, measured: Measured, rate: f64) -> f64 {
        let (at_reach, slope) = self.tangent(measured);
        let pods = if rate > at_reach {
            measured.reach + (rate - at_reach) / slope
        } else if measured.crowding > 0.0 {
            rate / (self.per_pod - measured.crowding * rate)
        } else {
            self.polynomial_root(rate)
        };
        pods.max(rate / measured.ceiling)
    }
}

/// A pod that serves one request, or uses one core, each second.
impl Default for Capacity {
    fn default() -> Self {
        Self { per_pod: 1.0, base: 0.0, bend: 0.0, measured: None, spare_cpu: 0.0 }
    }
}

impl fmt::Display for Capacity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(measured) = self.measured {
            let [one, ten] = [1.0, 10.0].map(|pods| self.measured_of(measured, pods));
            return write!(f, "one serves {one:.1}/s and ten serve {ten:.1}/s");
        }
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
    fn a_measured_curve_keeps_rising_past_its_reach_and_inverts() {
        let saturating = Capacity::saturating(100.0, 0.25, 4).unwrap();
        assert_eq!([1, 4, 8].map(|pods| saturating.of(pods)), [80.0, 200.0, 300.0]);
        let topped = Capacity::curve(100.0, 0.0, -12.5).unwrap().measured(4);
        assert_eq!([4, 8].map(|pods| topped.of(pods)), [200.0, 250.0]);
        let convex = Capacity::curve(100.0, 0.0, 10.0).unwrap().measured(4);
        assert_eq!([4, 8].map(|pods| convex.of(pods)), [560.0, 1120.0]);
        let capped = Capacity::curve(125.0, 209.0, 0.0).unwrap().at_most(150.0).unwrap();
        assert_eq!([1, 20].map(|pods| capped.of(pods)), [150.0, 2709.0]);
        for capacity in [saturating, topped, convex, capped] {
            for pods in 1..100 {
                assert_eq!(whole_pods(capacity.pods_for(capacity.of(pods))), pods, "{capacity}");
            }
        }
    }

    #[test]
    fn curves_that_serve_nothing_are_refused() {
        assert_eq!(Capacity::per_pod(f64::NAN), Err(BadCapacity::PerPod));
        assert_eq!(Capacity::per_pod(0.0), Err(BadCapacity::PerPod));
        assert_eq!(Capacity::curve(10.0, -10.0, 0.0), Err(BadCapacity::Curve));
        assert_eq!(Capacity::curve(10.0, f64::NAN, 0.0), Err(BadCapacity::Curve));
    }
}
