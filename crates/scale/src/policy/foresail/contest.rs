//! Runs every rule on paper, and weighs it by what it would have cost.

use foresail_series::{DAY, HOUR, MINUTE, WEEK};
use foresail_service::{TICK, whole_pods};

use super::odds::{Level, Odds};
use super::rules::{Basis, Rule, STRETCHES};
use crate::policy::Context;
use crate::shadow::ShadowPods;
use crate::{Scores, Settings};

/// A rule that cost 7% more than another gets half its weight. Following the best rule alone does
/// worse: on rare shortfalls, the best so far is mostly the luckiest.
const SHARPNESS: f64 = 10.0;
const TICKS_BETWEEN_WEIGHINGS: u64 = (10 * MINUTE / TICK) as u64;
/// Rules that weigh less are left out of the blend.
const LEAST_WEIGHT: f64 = 0.002;
/// A rule on a peak lets this many times its need run, as an HPA's tolerance does.
const TOLERANCE: f64 = 1.1;

pub(super) struct Contest {
    entrants: Vec<Entrant>,
    weighed: Vec<(Rule, f64)>,
    /// A rule on the forecast adds pods to cover the first level, and keeps them up to the second.
    levels: (Level, Level),
    shortfall_cost: f64,
    ticks: u64,
}

struct Entrant {
    rule: Rule,
    count: u32,
    /// From its first count.
    pods: Option<ShadowPods>,
    /// In pod-minutes, fading over a week.
    cost: f64,
    /// The same over two hours, so that a lasting change of level need not outweigh the week.
    recent_cost: f64,
}

impl Contest {
    pub fn new(settings: &Settings) -> Self {
        let entrant = |rule| Entrant { rule, count: 0, pods: None, cost: 0.0, recent_cost: 0.0 };
        let level = |times: f64| Level::passed(times / settings.shortfall_cost);
        let mut contest = Self {
            entrants: Rule::all().into_iter().map(entrant).collect(),
            weighed: Vec::new(),
            levels: (level(2.5), level(0.35)),
            shortfall_cost: settings.shortfall_cost,
            ticks: 0,
        };
        contest.weigh();
        contest
    }

    /// The weights add up to one.
    pub fn weighed(&self) -> &[(Rule, f64)] {
        &self.weighed
    }

    pub fn scores(&self) -> Scores {
        Scores {
            shortfall_cost: self.shortfall_cost,
            ticks: self.ticks,
            costs: self.entrants.iter().map(|entrant| entrant.cost as f32).collect(),
        }
    }

    /// Costs at another price of a shortfall, or of other rules, say nothing of these.
    pub fn restore(&mut self, saved: &Scores) {
        let sound = saved.costs.iter().all(|cost| (0.0..=f32::MAX).contains(cost));
        let same = saved.shortfall_cost == self.shortfall_cost;
        if sound && same && saved.costs.len() == self.entrants.len() {
            self.ticks = saved.ticks;
            for (entrant, &cost) in self.entrants.iter_mut().zip(&saved.costs) {
                entrant.cost = cost.into();
            }
            self.weigh();
        }
    }

    /// Each rule chooses its count. `coming` ends with the minute after a start-up time.
    pub fn choose(&mut self, context: &Context, coming: &[Odds], cap: f64, change_fee: f64) {
        let (settings, precedents) = (context.settings, &context.outlook.precedents);
        let highest = |minutes: &[Odds], level: Level, stretch: f64| {
            let stretched =
                |odds: &Odds| odds.median() + stretch * (odds.at(level) - odds.median());
            minutes.iter().map(stretched).fold(0.0, f64::max)
        };
        let bands = STRETCHES.map(|stretch| {
            let before_ready = &coming[..coming.len() - 1];
            (highest(before_ready, self.levels.0, stretch), highest(coming, self.levels.1, stretch))
        });
        for entrant in &mut self.entrants {
            let minimum = entrant.rule.minimum(precedents);
            let pods = |rate: f64| {
                settings.original.clamp(whole_pods(settings.capacity.pods_for(rate.max(minimum))))
            };
            let count = match entrant.rule.basis {
                Basis::Forecast { stretch, capped } => {
                    let (low, high) = bands[stretch];
                    let cap = if capped { cap } else { f64::MAX };
                    let between = |share: f64| pods((low + share * (high - low)).min(cap));
                    match entrant.count {
                        count if count < between(0.0) => between(0.3),
                        count if count > between(1.0) => between(0.7),
                        count => count,
                    }
                }
                Basis::Peak { window, headroom } => {
                    let need = pods(headroom * precedents.peaks[window]);
                    let tolerated = need..=(TOLERANCE * f64::from(need)) as u32;
                    if tolerated.contains(&entrant.count) { entrant.count } else { need }
                }
            };
            entrant.cost += if count == entrant.count { 0.0 } else { change_fee };
            entrant.count = count;
            entrant.pods.get_or_insert_with(|| ShadowPods::new(count, settings.startup));
        }
    }

    /// Call once for each observation.
    pub fn run_tick(&mut self, context: &Context) {
        let (seen, capacity) = (context.seen, &context.settings.capacity);
        let (lesson, price) = (context.outlook.lesson(), self.shortfall_cost / capacity.pod_rate());
        for Entrant { count, pods, cost, recent_cost, .. } in &mut self.entrants {
            let Some(pods) = pods else { return };
            if let Some(rate) = lesson {
                let unserved = (rate - capacity.of(pods.ready_when_measured(seen))).max(0.0);
                let spent = (f64::from(*count) + price * unserved) * (TICK as f64 / MINUTE as f64);
                (*cost, *recent_cost) = (*cost + spent, *recent_cost + spent);
            }
            pods.scale(seen, *count);
        }
        if lesson.is_some() {
            self.ticks = self.ticks.saturating_add(1);
            if self.ticks.is_multiple_of(TICKS_BETWEEN_WEIGHINGS) {
                let kept = |memory| 1.0 - TICKS_BETWEEN_WEIGHINGS as f64 / (memory / TICK) as f64;
                for entrant in &mut self.entrants {
                    entrant.cost *= kept(WEEK);
                    entrant.recent_cost *= kept(2 * HOUR);
                }
                self.weigh();
            }
        }
    }

    fn weigh(&mut self) {
        let record = (self.ticks as f64 / (DAY / TICK) as f64).min(1.0);
        let cost = |entrant: &Entrant| entrant.cost.max(1.0);
        let least = self.entrants.iter().map(cost).fold(f64::MAX, f64::min);
        let weighed = self.entrants.iter().map(|entrant| {
            let merit = (least / cost(entrant)).powf(SHARPNESS * record.sqrt());
            let recent_merit = entrant.recent_cost.max(1.0).powi(-2);
            (entrant.rule, entrant.rule.prior(record) * merit * recent_merit)
        });
        self.weighed = weighed.collect();
        let total = |rules: &[(Rule, f64)]| rules.iter().map(|(_, weight)| weight).sum::<f64>();
        let negligible = LEAST_WEIGHT * total(&self.weighed);
        self.weighed.retain(|&(_, weight)| weight > negligible);
        let total = total(&self.weighed);
        self.weighed.iter_mut().for_each(|(_, weight)| *weight /= total);
    }
}
