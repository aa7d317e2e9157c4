//! One sync of the controller: bounds, stabilisation and rate limits.

use std::cmp::Reverse;
use std::collections::VecDeque;

use foresail_series::Time;

use crate::{Behavior, Change, HpaSpec, Metrics, RatePolicy, RecentMax, Rules, Select};

#[derive(Clone, Debug)]
pub struct Hpa {
    spec: HpaSpec,
    next_sync: Option<Time>,
    highest: RecentMax<u32>,
    lowest: RecentMax<Reverse<u32>>,
    /// Pods added, or removed if negative, within the longest policy period.
    changes: VecDeque<(Time, i64)>,
    longest_period: i64,
}

impl Hpa {
    pub fn new(spec: HpaSpec) -> Self {
        let behavior = spec.behavior.as_ref();
        let policies =
            behavior.into_iter().flat_map(|b| b.up.policies.iter().chain(&b.down.policies));
        Self {
            next_sync: None,
            highest: RecentMax::new(spec.down_window()),
            lowest: RecentMax::new(behavior.map_or(0, |behavior| behavior.up.window)),
            changes: VecDeque::new(),
            longest_period: policies.map(|policy| policy.period).max().unwrap_or(0),
            spec,
        }
    }

    pub fn spec(&self) -> &HpaSpec {
        &self.spec
    }

    /// The count after this tick's sync, with `minReplicas` raised to `floor`.
    #[inline]
    pub fn sync(&mut self, now: Time, current: u32, floor: u32, metrics: Metrics) -> u32 {
        match self.next_sync {
            Some(next) if now < next => return current,
            Some(_) => {}
            None => {
                self.highest.push(now, current);
                self.lowest.push(now, Reverse(current));
            }
        }
        self.next_sync = Some(now + self.spec.sync_period);
        if current == 0 {
            return 0;
        }
        let floor = self.spec.clamp(floor);
        let bounded = |replicas: u32| replicas.min(self.spec.max_replicas).max(floor);
        // A count out of bounds is mended without metrics, tolerance, windows or policies.
        let wanted = match self.spec.propose(current, metrics) {
            Some(proposal) if bounded(current) == current => {
                let highest = self.highest.push(now, proposal);
                match &self.spec.behavior {
                    None => highest.min(current.saturating_mul(2).max(4)),
                    Some(behavior) => {
                        let lowest = match behavior.up.window {
                            0 => proposal,
                            _ => self.lowest.push(now, Reverse(proposal)).0,
                        };
                        self.within_policies(
                            behavior,
                            now,
                            current,
                            current.max(lowest).min(highest),
                        )
                    }
                }
            }
            _ => current,
        };
        let replicas = bounded(wanted);
        if replicas != current && self.longest_period > self.spec.sync_period {
            self.changes.retain(|&(then, _)| now - then < self.longest_period);
            self.changes.push_back((now, i64::from(replicas) - i64::from(current)));
        }
        replicas
    }

    #[inline]
    fn within_policies(&self, behavior: &Behavior, now: Time, current: u32, wanted: u32) -> u32 {
        if wanted > current {
            wanted.min(current.saturating_add(self.allowance(&behavior.up, 1, now, current)))
        } else if wanted < current {
            wanted.max(current.saturating_sub(self.allowance(&behavior.down, -1, now, current)))
        } else {
            current
        }
    }

    /// How many more pods the policies let go in this direction, which is 1 or −1.
    fn allowance(&self, rules: &Rules, direction: i64, now: Time, current: u32) -> u32 {
        let allowed = |policy: &RatePolicy| {
            let in_period = self.changes.iter().filter(|&&(then, _)| now - then < policy.period);
            let moved: i64 = in_period.map(|&(_, pods)| pods).sum();
            let base = i64::from(current) - moved;
            let limit = match (policy.change, direction) {
                (Change::Pods, _) => base + direction * i64::from(policy.value),
                (Change::Percent, 1) => {
                    (base as f64 * (1.0 + f64::from(policy.value) / 100.0)).ceil() as i64
                }
                (Change::Percent, _) => {
                    (base as f64 * (1.0 - f64::from(policy.value) / 100.0)) as i64
                }
            };
            (direction * (limit - i64::from(current))).clamp(0, i64::from(u32::MAX)) as u32
        };
        let allowances = rules.policies.iter().map(allowed);
        match rules.select {
            Select::Max => allowances.max(),
            Select::Min => allowances.min(),
            Select::Disabled => None,
        }
        .unwrap_or(0)
    }
}
