//! What a container should request, from what it has used. CPU is in cores and memory in bytes.
//!
//! Every size follows from use and never from an earlier size, so advice that has been taken is
//! not given again.

use foresail_series::usable;
use serde::{Deserialize, Serialize};

use crate::numbers::quantile;

pub const MEBIBYTE: f64 = 1024.0 * 1024.0;
const MILLICORE: f64 = 1e-3;
const LEAST_CPU: f64 = 10.0 * MILLICORE;
const LEAST_MEMORY: f64 = 32.0 * MEBIBYTE;

/// A busy pod should use this share of its CPU request.
const BUSY_UTILISATION: f64 = 0.8;
/// CPU that runs short only slows a pod, so its rarest moments are not reserved for.
const BUSY_QUANTILE: f64 = 0.95;
const MEMORY_MARGIN: f64 = 1.15;
/// What a killed container wanted is unknown, except that it was more than it had.
const RAISE_AFTER_A_KILL: f64 = 1.25;
/// A change restarts every pod, which a request within this factor of the need is not worth.
const WORTH_A_CHANGE: f64 = 1.25;
/// Above this percentage, full pods are within an HPA's tolerance.
const HIGHEST_TARGET: u32 = 90;

/// One container's CPU or memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Allotment {
    pub request: Option<f64>,
    pub limit: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sizing {
    pub today: Allotment,
    pub advised: Allotment,
    /// Today's limit is below what the container needs.
    pub cap_too_low: bool,
}

impl Sizing {
    pub fn unchanged(today: Allotment) -> Self {
        Self { today, advised: today, cap_too_low: false }
    }

    pub fn changes(&self) -> bool {
        self.advised != self.today
    }
}

/// Covers the highest of `samples`, however brief: memory that runs short kills the container.
/// `kills` are the limits at which it was killed. A limit is only ever raised.
pub fn memory(today: Allotment, samples: &[f64], kills: &[f64]) -> Sizing {
    let highest = |values: &[f64]| {
        values.iter().copied().filter(|bytes| bytes.is_finite() && *bytes > 0.0).reduce(f64::max)
    };
    let after_kills = highest(kills).map(|limit| limit * RAISE_AFTER_A_KILL);
    let peak = highest(samples);
    let Some(least) = peak.into_iter().chain(after_kills).reduce(f64::max) else {
        return Sizing::unchanged(today);
    };
    let need = least.max(peak.unwrap_or_default() * MEMORY_MARGIN).max(LEAST_MEMORY);
    let suffices = |request: &f64| (least..=need * WORTH_A_CHANGE).contains(request);
    let request = today.request.filter(suffices).unwrap_or(round_up(need, MEBIBYTE));
    let limit = today.limit.map(|limit| limit.max(request));
    Sizing {
        today,
        advised: Allotment { request: Some(request), limit },
        cap_too_low: limit != today.limit,
    }
}

/// Requests about `need`, but never more than the limit, which is left as it is.
pub fn cpu(today: Allotment, need: f64) -> Sizing {
    let need = need.max(LEAST_CPU);
    let is_near = |request: &f64| (need / WORTH_A_CHANGE..=need * WORTH_A_CHANGE).contains(request);
    let wanted = today.request.filter(is_near).unwrap_or(round_up(need, MILLICORE));
    let request = today.limit.map_or(wanted, |limit| wanted.min(limit));
    Sizing {
        today,
        advised: Allotment { request: Some(request), ..today },
        cap_too_low: request < wanted.min(need),
    }
}

/// The need of a container that no HPA keeps at a share of its request, from one pod's use.
pub fn cpu_need(per_pod: impl Iterator<Item = f64>) -> Option<f64> {
    Some(quantile(per_pod.filter_map(usable), BUSY_QUANTILE)? / BUSY_UTILISATION)
}

/// The need of a pod whose HPA acts on CPU and runs `fewest` to `most` of them.
///
/// One pod's use is the HPA's own doing, and following it would shrink the pod for ever. So this
/// goes by the `total` of all pods, and leaves `request` unless a bound keeps the HPA from matching
/// the load in the `covered` share of the time.
pub fn cpu_need_under_hpa(
    request: f64,
    total: impl Iterator<Item = f64>,
    covered: f64,
    (fewest, most): (u32, u32),
) -> Option<f64> {
    let total: Vec<f64> = total.filter_map(usable).collect();
    let busy = quantile(total.iter().copied(), covered)? / BUSY_UTILISATION;
    let (fewest, most) = (f64::from(fewest.max(1)), f64::from(most.max(fewest).max(1)));
    let still_holds_the_peak = request.min(quantile(total, 1.0)? / most);
    Some(request.min(busy / fewest).max(busy / most).max(still_holds_the_peak))
}

/// The CPU target, in percent, once the request is `scale` times today's. It adds pods at the same
/// use as today, unless that would leave too little headroom or waste the larger request.
pub fn cpu_target(today: u32, scale: f64) -> u32 {
    let usual = (100.0 * BUSY_UTILISATION) as u32;
    same_use(today, scale).clamp(today.min(usual), today.clamp(usual, HIGHEST_TARGET))
}

/// The same for memory. More pods seldom relieve it, so the HPA must not act on use that it let be.
pub fn memory_target(today: u32, scale: f64) -> u32 {
    same_use(today, scale).clamp(1, today.max(HIGHEST_TARGET))
}

fn same_use(percent: u32, scale: f64) -> u32 {
    (f64::from(percent) / scale).round() as u32
}

/// As a manifest has it: `250m` or `2`.
pub fn spell_cpu(cores: f64) -> String {
    match (cores / MILLICORE).round() as u64 {
        millicores if millicores.is_multiple_of(1000) => (millicores / 1000).to_string(),
        millicores => format!("{millicores}m"),
    }
}

/// As a manifest has it: `300Mi` or `2Gi`.
pub fn spell_memory(bytes: f64) -> String {
    match (bytes / MEBIBYTE).ceil() as u64 {
        mebibytes if mebibytes.is_multiple_of(1024) => format!("{}Gi", mebibytes / 1024),
        mebibytes => format!("{mebibytes}Mi"),
    }
}

/// To two figures of `unit`.
fn round_up(amount: f64, unit: f64) -> f64 {
    let units = amount / unit;
    let step = 10f64.powf(units.log10().floor() - 1.0).max(1.0);
    // Dividing by the inverse gives the very number that parsing `350m` does.
    (units / step - 1e-9).ceil() * step / unit.recip()
}

#[cfg(test)]
mod tests {
    use super::*;

    const GIBIBYTE: f64 = 1024.0 * MEBIBYTE;

    fn allotted(request: f64, limit: Option<f64>) -> Allotment {
        Allotment { request: Some(request), limit }
    }

    #[test]
    fn memory_covers_half_a_minute_at_the_start_of_two_steady_weeks() {
        let mut samples = vec![450.0 * MEBIBYTE; 14 * 2880];
        samples[0] = 1.1 * GIBIBYTE;
        for request in [512.0 * MEBIBYTE, 4.0 * GIBIBYTE] {
            let advised = memory(allotted(request, None), &samples, &[]).advised;
            assert_eq!(advised, allotted(1300.0 * MEBIBYTE, None));
        }
    }

    #[test]
    fn twenty_kills_at_a_cap_raise_it_once() {
        let (today, samples) = (allotted(GIBIBYTE, Some(GIBIBYTE)), [0.7 * GIBIBYTE]);
        let first = memory(today, &samples, &[GIBIBYTE; 20]);
        assert_eq!(first, memory(today, &samples, &[GIBIBYTE]));
        assert_eq!(first.advised, allotted(1300.0 * MEBIBYTE, Some(1300.0 * MEBIBYTE)));
        assert!(first.cap_too_low);
        // The kills are still in the history after the advice is taken.
        let second = memory(first.advised, &samples, &[GIBIBYTE; 20]);
        assert_eq!(second, Sizing::unchanged(first.advised));
    }

    #[test]
    fn with_no_usable_sample_nothing_is_advised() {
        let today = allotted(GIBIBYTE, None);
        assert!(!memory(today, &[f64::NAN, -1.0, f64::INFINITY, 0.0], &[]).changes());
        assert_eq!(cpu_need([f64::NAN].into_iter()), None);
    }

    #[test]
    fn cpu_changes_only_when_far_off_and_stays_within_its_limit() {
        let today = allotted(0.5, Some(1.0));
        let advised = [0.0, 0.341, 0.45, 0.6, 3.0].map(|need| cpu(today, need).advised.request);
        assert_eq!(advised, [0.01, 0.35, 0.5, 0.5, 1.0].map(Some));
        assert!(cpu(today, 3.0).cap_too_low && !cpu(today, 0.9).cap_too_low);
    }

    #[test]
    fn under_an_hpa_only_its_bounds_call_for_another_size() {
        let need = |total: f64| cpu_need_under_hpa(1.0, [total].into_iter(), 0.99, (2, 10));
        assert_eq!([0.4, 5.0, 16.0].map(need), [0.25, 1.0, 2.0].map(Some));
    }

    #[test]
    fn a_smaller_pod_still_holds_the_peak_at_the_most_replicas() {
        let total = (0..1000).map(|minute| if minute == 0 { 6.0 } else { 0.1 });
        assert_eq!(cpu_need_under_hpa(1.0, total, 0.99, (2, 10)), Some(0.6));
    }

    #[test]
    fn a_target_keeps_the_use_at_which_pods_are_added_where_that_is_safe() {
        assert_eq!([0.5, 0.1, 2.0].map(|scale| cpu_target(30, scale)), [60, 80, 30]);
        assert_eq!([2.0, 0.25].map(|scale| memory_target(80, scale)), [40, 90]);
    }

    #[test]
    fn amounts_are_spelled_as_in_a_manifest() {
        assert_eq!([0.35, 2.0, 1.5].map(spell_cpu), ["350m", "2", "1500m"]);
        assert_eq!([1300.0 * MEBIBYTE, 2.0 * GIBIBYTE].map(spell_memory), ["1300Mi", "2Gi"]);
    }
}
