//! The path of counts with the least expected cost, by dynamic programming.
//!
//! Costs are in pod-minutes: the pods' own, the unserved load at its price, and a fee for each
//! change. A pod is paid for while it starts and stops at once, which is what makes it worth
//! keeping through a lull. Only the path's first count is acted on.

use foresail_series::{MINUTE, Time};
use foresail_service::{Capacity, Pods, TICK, whole_pods};

use super::odds::{Level, Odds};
use crate::Settings;

/// Counts tried between the lowest and the highest that could pay.
const CHOICES: u32 = 24;
/// How long the path's last count is taken to last.
const LAST_MINUTES: f64 = 5.0;
/// A path is planned as if no news would come, and these two correct for that. A pod that is
/// stopped cannot be had back when news comes, so losses within the start-up time count more.
const LOSS_BEYOND_REMEDY: f64 = 2.5;
/// Losses after the horizon count less, since most will be seen coming.
const LOSS_AFTERWARDS: f64 = 0.6;

/// The demand that a plan is made for.
#[derive(Default)]
pub(super) struct Prospect {
    pub start: Time,
    /// One for each minute from the start.
    pub minutes: Vec<Odds>,
    /// What is taken to follow them.
    pub afterwards: Odds,
}

pub(super) struct Planner {
    capacity: Capacity,
    /// In whole ticks, since a pod is of use from the first tick in which it is ready.
    startup: i64,
    /// Pod-minutes for each unserved request a second, over a minute.
    shortfall_price: f64,
    bounds: (u32, u32),
    /// No count below the first or above the second can pay.
    levels: (Level, Level),
    counts: Vec<u32>,
    /// For each minute and then for afterwards, the cost of the load unserved by each count.
    losses: Vec<f64>,
}

impl Planner {
    pub fn new(settings: &Settings) -> Self {
        let level = |times: f64| Level::passed(times / settings.shortfall_cost);
        Self {
            capacity: settings.capacity,
            startup: (settings.startup + TICK - 1) / TICK * TICK,
            shortfall_price: settings.shortfall_cost / settings.capacity.pod_rate(),
            bounds: (settings.original.min_replicas, settings.original.max_replicas),
            levels: (level(10.0), level(0.2)),
            counts: Vec::new(),
            losses: Vec::new(),
        }
    }

    /// The count to ask for now.
    pub fn plan(&mut self, now: Time, prospect: &Prospect, pods: &Pods, change_fee: f64) -> u32 {
        let (stages, first_ready) = (self.stages(now, prospect), now + self.startup);
        let ready = |time: Time| pods.ready_at(time);
        let starting = stages.iter().filter(|stage| stage.start < first_ready);
        self.choose_counts(prospect, starting.map(|stage| ready(stage.start)), pods.replicas());
        self.price_losses(prospect);

        let (counts, width) = (&self.counts, self.counts.len());
        let losses_in = |minute: usize| &self.losses[minute * width..][..width];
        let last = counts.iter().zip(losses_in(prospect.minutes.len()));
        let mut costs: Vec<f64> = last
            .map(|(&count, loss)| LAST_MINUTES * (f64::from(count) + LOSS_AFTERWARDS * loss))
            .collect();
        let mut scratch = vec![0.0; width];
        for stage in stages.iter().rev() {
            // Until a pod asked for now could be ready, only those already on their way can serve.
            let (serving, weight) = match stage.start < first_ready {
                true => (self.index_of(ready(stage.start)), LOSS_BEYOND_REMEDY),
                false => (width - 1, 1.0),
            };
            let losses = losses_in(stage.minute);
            for (index, cost) in costs.iter_mut().enumerate() {
                let loss = weight * losses[index.min(serving)];
                *cost += stage.minutes * (f64::from(counts[index]) + loss);
            }
            if stage.start > now {
                // A rise that the next decision would be too late for must be asked for in this one.
                let may_rise = stage.start >= first_ready + TICK;
                self.allow_change(&mut costs, &mut scratch, change_fee, may_rise);
            }
        }
        let current = self.index_of(pods.replicas());
        costs[current] -= change_fee;
        let cheaper = |best: usize, index| if costs[index] < costs[best] { index } else { best };
        counts[(0..width).fold(current, cheaper)]
    }

    /// The minutes from `now`, parted where a pod asked for now becomes ready.
    fn stages(&self, now: Time, prospect: &Prospect) -> Vec<Stage> {
        let mut stages = Vec::with_capacity(prospect.minutes.len() + 1);
        for minute in 0..prospect.minutes.len() {
            let opens = prospect.start + minute as i64 * MINUTE;
            let (start, end) = (opens.max(now), opens + MINUTE);
            let split = (now + self.startup).min(end).max(start);
            for (start, end) in [(start, split), (split, end)] {
                if start < end {
                    let minutes = (end - start) as f64 / MINUTE as f64;
                    stages.push(Stage { start, minutes, minute });
                }
            }
        }
        stages
    }

    fn choose_counts(&mut self, prospect: &Prospect, ready: impl Iterator<Item = u32>, now: u32) {
        let bounded = |count: u32| count.clamp(self.bounds.0, self.bounds.1);
        let all = prospect.minutes.iter().chain([&prospect.afterwards]);
        let (low, high) = all.fold((f64::MAX, 0_f64), |(low, high), odds| {
            (low.min(odds.at(self.levels.0)), high.max(odds.at(self.levels.1)))
        });
        let low = bounded(self.capacity.pods_for(low) as u32);
        let high = bounded(whole_pods(self.capacity.pods_for(high))).max(low);
        let stride = (high - low).div_ceil(CHOICES).max(1);
        self.counts.clear();
        self.counts.extend((low..high).step_by(stride as usize));
        self.counts.extend(ready.chain([high, now]).map(bounded));
        self.counts.sort_unstable();
        self.counts.dedup();
    }

    fn price_losses(&mut self, prospect: &Prospect) {
        let capacities: Vec<f64> = self.counts.iter().map(|&pods| self.capacity.of(pods)).collect();
        self.losses.resize((prospect.minutes.len() + 1) * capacities.len(), 0.0);
        let all = prospect.minutes.iter().chain([&prospect.afterwards]);
        for (odds, losses) in all.zip(self.losses.chunks_mut(capacities.len())) {
            odds.shortfalls(&capacities, losses);
        }
        self.losses.iter_mut().for_each(|loss| *loss *= self.shortfall_price);
    }

    fn index_of(&self, pods: u32) -> usize {
        self.counts.partition_point(|&count| count < pods).min(self.counts.len() - 1)
    }

    /// Turns the cost of entering a stage at each count into that of arriving before it at each.
    fn allow_change(&self, costs: &mut [f64], entering: &mut [f64], fee: f64, may_rise: bool) {
        entering.copy_from_slice(costs);
        let mut lower = f64::MAX;
        for (cost, entering) in costs.iter_mut().zip(&*entering) {
            *cost = cost.min(lower);
            lower = lower.min(entering + fee);
        }
        if may_rise {
            let starting = |count: u32| f64::from(count) * self.startup as f64 / MINUTE as f64;
            let mut higher = f64::MAX;
            for ((cost, entering), &count) in
                costs.iter_mut().zip(&*entering).zip(&self.counts).rev()
            {
                *cost = cost.min(higher - starting(count));
                higher = higher.min(entering + fee + starting(count));
            }
        }
    }
}

/// A time in which the count and the odds stay the same.
struct Stage {
    start: Time,
    minutes: f64,
    /// Of the prospect.
    minute: usize,
}

#[cfg(test)]
mod tests {
    use foresail_service::HpaSpec;

    use super::*;

    /// What it asks for at the start, from `ready` pods, when `needs` are certain minute by minute.
    fn first_count(ready: u32, needs: [u32; 8], shortfall_cost: f64, change_fee: f64) -> u32 {
        let defaults = Settings::new(Capacity::default(), HpaSpec::stock(70, 1, 100));
        let minutes = needs.map(|need| Odds::certain(need.into())).to_vec();
        let prospect = Prospect { start: Time::default(), afterwards: minutes[7], minutes };
        let mut planner = Planner::new(&Settings { shortfall_cost, ..defaults });
        planner.plan(prospect.start, &prospect, &Pods::new(ready, 120), change_fee)
    }

    #[test]
    fn pods_are_asked_for_one_start_up_time_ahead_and_no_sooner() {
        assert_eq!(first_count(5, [5, 5, 20, 20, 20, 20, 20, 20], 100.0, 1.0), 20);
        assert_eq!(first_count(5, [5, 5, 5, 20, 20, 20, 20, 20], 100.0, 1.0), 5);
    }

    #[test]
    fn pods_that_would_come_too_late_are_not_asked_for() {
        assert_eq!(first_count(5, [20, 20, 5, 5, 5, 5, 5, 5], 100.0, 1.0), 5);
    }

    #[test]
    fn pods_stay_through_a_short_lull_and_go_for_a_long_one() {
        assert_eq!(first_count(20, [5, 5, 20, 20, 20, 20, 20, 20], 100.0, 1.0), 20);
        assert_eq!(first_count(20, [5, 5, 5, 5, 20, 20, 20, 20], 100.0, 1.0), 5);
    }

    #[test]
    fn a_minutes_spike_is_served_only_if_it_is_worth_three_of_a_pod() {
        let spike = [5, 5, 20, 5, 5, 5, 5, 5];
        assert_eq!([2.9, 3.5].map(|cost| first_count(5, spike, cost, 0.0)), [5, 20]);
    }

    #[test]
    fn a_change_must_save_more_than_its_fee() {
        assert_eq!([12.0, 14.0].map(|fee| first_count(6, [5; 8], 100.0, fee)), [5, 6]);
    }
}
