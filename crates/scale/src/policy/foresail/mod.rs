//! The default policy. A contest of rules corrects the forecast by what each would have cost, and
//! a planner finds the cheapest counts for the result.

mod contest;
mod odds;
mod planner;
mod rules;

use foresail_forecast::Quantiles;
use foresail_series::{MINUTE, Time};
use foresail_service::{TICK, whole_pods};

use self::contest::Contest;
use self::odds::{Level, Odds};
use self::planner::{Planner, Prospect};
use self::rules::Blend;
use super::{Context, Proposal, Proposer};
use crate::{Mode, Reason, Scores, Settings};

/// Minutes past the start-up time will be forecast again before pods are asked for them. So this
/// share of the doubt that they have beyond the start-up time's own is left out.
const DOUBT_THAT_PASSES: f64 = 0.7;
/// After the horizon, demand is taken to be like the mean of the forecasts of about this long.
const AFTERWARDS_MEMORY: i64 = 3 * MINUTE;
const USUAL_COUNT_MEMORY: i64 = 60 * MINUTE;
/// So that a load near the edge of a count does not move it to and fro.
const STICKINESS: f64 = 0.96;

pub(super) struct Foresail {
    contest: Contest,
    planner: Planner,
    prospect: Prospect,
    /// The level at which one more pod just pays for itself.
    break_even: Level,
    /// The revision of the forecast that the prospect is of, and when it was made.
    revised: Option<(u64, Time)>,
    /// The rate that the prospect calls for, and the simple rule behind it if there is one.
    call: (f64, Option<&'static str>),
    usual_count: Option<f64>,
    /// The last plan, and the minute in which its new pods would have been ready.
    plan: Option<(Proposal, usize)>,
}

impl Foresail {
    pub fn new(settings: &Settings) -> Self {
        Self {
            contest: Contest::new(settings),
            planner: Planner::new(settings),
            prospect: Prospect::default(),
            break_even: Level::passed(1.0 / settings.shortfall_cost),
            revised: None,
            call: (0.0, None),
            usual_count: None,
            plan: None,
        }
    }

    /// What one change of the count is taken to cost, in pod-minutes. It grows with the service,
    /// so that a large one does not chase every pod. An HPA's window absorbs many of them.
    fn change_fee(&self, mode: Mode) -> f64 {
        let fee = 0.5 + 0.07 * self.usual_count.unwrap_or_default();
        if mode == Mode::Direct { fee } else { fee / 3.0 }
    }

    fn revise(&mut self, context: &Context, steps: &[Quantiles]) {
        let (outlook, now) = (context.outlook, context.seen.now);
        // The minute under way comes first. Pods asked for from now until the next one closes will
        // be ready in the lead minute at the latest.
        let lead = context.settings.lead_minutes();
        let under_way = outlook.under_way.map_or(Odds::of(&steps[0]), Odds::certain);
        let mut minutes: Vec<Odds> = std::iter::once(under_way)
            .chain(steps.iter().map(Odds::of))
            .map(|odds| odds.with_bursts(outlook.burstiness))
            .collect();
        if outlook.fallen {
            // The fall has made the models unsure in both directions, but is no sign of a record.
            let peak = outlook.precedents.peak_of_day();
            minutes.iter_mut().for_each(|odds| *odds = odds.map(|rate| rate.min(peak)));
        }
        let at_lead = minutes[lead];
        for odds in &mut minutes[lead + 1..] {
            *odds = odds.towards(&odds.no_wider_than(&at_lead), DOUBT_THAT_PASSES);
        }

        let cap = rules::cap(&outlook.precedents, &at_lead);
        self.contest.choose(
            context,
            &minutes[..lead + 2],
            cap,
            self.change_fee(context.settings.mode),
        );
        let blend = Blend::of(self.contest.weighed(), &outlook.precedents, cap);
        let call = |minutes: &[Odds]| {
            minutes[..=lead].iter().map(|odds| odds.at(self.break_even)).fold(0.0, f64::max)
        };
        let rule = blend.overruling(call(&minutes));
        minutes[1..].iter_mut().for_each(|odds| *odds = blend.apply(odds));
        self.call = (call(&minutes), rule);

        let since = self.revised.map_or(AFTERWARDS_MEMORY, |(_, then)| now - then);
        let share = (since as f64 / AFTERWARDS_MEMORY as f64).min(1.0);
        let mean = minutes[1..].iter().zip(1..).fold(Odds::default(), |mean, (odds, count)| {
            mean.towards(odds, 1.0 / f64::from(count))
        });
        // Silence would fade it into subnormal numbers, which are slow.
        let afterwards = self.prospect.afterwards.towards(&mean, share).map(|rate| rate.max(1e-30));
        self.prospect = Prospect { start: outlook.first_step - MINUTE, minutes, afterwards };
        self.revised = Some((outlook.revision, now));
        self.plan = None;
    }

    fn reason(&self, context: &Context, replicas: u32) -> Reason {
        let (capacity, (rate, rule)) = (&context.settings.capacity, self.call);
        let spare = replicas > whole_pods(capacity.pods_for(rate));
        match rule {
            Some(name) => Reason::Rule { name },
            None if spare && replicas <= context.pods.replicas() => {
                Reason::Keeping { covered: capacity.of(replicas) as f32 }
            }
            None => context.forecast_reason(replicas),
        }
    }

    fn plan(&mut self, context: &Context) -> Result<Proposal, Proposal> {
        let forecast = context.forecast()?;
        if self.revised.is_none_or(|(revision, _)| revision != context.outlook.revision) {
            self.revise(context, &forecast.steps);
        }
        let (pods, lead_step) = (context.pods, context.lead_step());
        // A plan stands until there is news, or pods must be asked for a further minute.
        if let Some((plan, step)) = self.plan
            && (plan.replicas, step) == (pods.replicas(), lead_step)
        {
            return Ok(plan);
        }
        let replicas = self.planner.plan(
            context.seen.now,
            &self.prospect,
            pods,
            self.change_fee(context.settings.mode),
        );
        let replicas = replicas.max(unsaturated(context, &forecast.steps[lead_step]));
        let plan = Proposal { replicas, reason: self.reason(context, replicas) };
        self.plan = Some((plan, lead_step));
        Ok(plan)
    }
}

/// A smooth load needs next to no headroom, but pods that full would set off the saturation guard.
fn unsaturated(context: &Context, step: &Quantiles) -> u32 {
    let Some(fullest) = context.settings.fullest else { return 0 };
    let pods = |fill| whole_pods(context.settings.capacity.pods_for(Odds::of(step).p90() / fill));
    context.pods.replicas().min(pods(fullest * STICKINESS)).max(pods(fullest))
}

impl Proposer for Foresail {
    fn propose(&mut self, context: &Context) -> Proposal {
        let count = f64::from(context.pods.replicas());
        let usual = self.usual_count.get_or_insert(count);
        *usual += (count - *usual) * TICK as f64 / USUAL_COUNT_MEMORY as f64;
        let (Ok(proposal) | Err(proposal)) = self.plan(context);
        self.contest.run_tick(context);
        proposal
    }

    fn scores(&self) -> Option<Scores> {
        Some(self.contest.scores())
    }

    fn restore(&mut self, scores: &Scores) {
        self.contest.restore(scores);
    }
}
