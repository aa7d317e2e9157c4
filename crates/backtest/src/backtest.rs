use foresail_scale::{BadSettings, Band, Decision, Mode};
use foresail_series::{MINUTE, Series, Time, spell_duration};
use foresail_service::{HpaSpec, TICK, whole_pods};

use crate::engines::Engines;
use crate::rivals::{best_hpa, best_schedule, oracle, replay_hpa, target_sweep};
use crate::{InputSummary, Load, Role, Run, Setup, TickRecord, Totals};

/// The highest target at which an HPA can still scale up.
const BOLD_TARGET: u32 = 90;
/// Nobody runs a service that loses this share, so the simulated one is probably not theirs.
const IMPLAUSIBLE_LOSS: f64 = 0.1;

/// How much is compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Depth {
    /// The five main policies.
    Main,
    /// Also the steps of adopting Foresail, and today's HPA at every target.
    Full,
}

/// One service's history under every policy.
#[derive(Clone, Debug)]
pub struct Backtest {
    /// From the input, and so any text at all.
    pub name: String,
    pub input: InputSummary,
    pub setup: Setup,
    pub load: Load,
    pub today: Run,
    pub retuned: Run,
    pub cron: Run,
    pub engine: Run,
    pub oracle: Run,
    /// The runs whose role is not a main one.
    pub steps: Vec<Run>,
    pub retuned_spec: HpaSpec,
    /// Today's HPA at other targets.
    pub target_sweep: Vec<(u32, Totals)>,
    /// The engine's, one for each tick.
    pub decisions: Vec<Decision>,
}

/// One tick of the engine's run.
#[derive(Clone, Copy, Debug)]
pub struct TimelineRow<'a> {
    pub time: Time,
    pub demand: Option<f64>,
    /// What was forecast for this tick, one start-up time before it.
    pub forecast: Option<Band>,
    pub decision: &'a Decision,
    pub outcome: TickRecord,
}

impl Backtest {
    /// `progress` hears the share that is done.
    pub fn run(
        name: &str,
        series: &Series,
        setup: Setup,
        depth: Depth,
        progress: &(dyn Fn(f64) + Sync),
    ) -> Result<Self, BadSettings> {
        setup.check()?;
        let load = setup.held.iter().fold(Load::new(series, setup.warm_up), Load::holding);
        let (variants, alone) =
            if depth == Depth::Full { adoption_steps(&setup) } else { Default::default() };
        let (engines, (retuned_spec, cron, target_sweep)) = rayon::join(
            || {
                Engines::replay(&load, &setup, &variants, &|tick| {
                    progress(tick as f64 / load.ticks() as f64)
                })
            },
            || {
                let sweep =
                    if depth == Depth::Full { target_sweep(&load, &setup) } else { Vec::new() };
                (best_hpa(&load, &setup), best_schedule(&load, &setup), sweep)
            },
        );
        let Engines { main, decisions, variants: mut steps } = engines?;
        let today = &setup.engine.original;
        steps.extend(
            alone
                .into_iter()
                .map(|(role, target)| replay_hpa(&load, &setup, &today.with_target(target), role)),
        );
        Ok(Self {
            name: name.to_owned(),
            input: InputSummary::of(series),
            today: replay_hpa(&load, &setup, today, Role::Today),
            retuned: replay_hpa(&load, &setup, &retuned_spec, Role::Retuned),
            cron,
            engine: main,
            oracle: oracle(&load, &setup),
            steps,
            retuned_spec,
            target_sweep,
            decisions,
            setup,
            load,
        })
    }

    /// The main five in the order of the table, and then the steps.
    pub fn runs(&self) -> impl Iterator<Item = &Run> {
        [&self.today, &self.retuned, &self.cron, &self.engine, &self.oracle]
            .into_iter()
            .chain(&self.steps)
    }

    pub fn run_as(&self, role: Role) -> Option<&Run> {
        self.runs().find(|run| run.role == role)
    }

    pub fn timeline(&self) -> impl ExactSizeIterator<Item = TimelineRow<'_>> {
        let lead = (self.setup.engine.startup / TICK) as usize;
        self.decisions.iter().zip(&self.engine.ticks).enumerate().map(
            move |(tick, (decision, &outcome))| TimelineRow {
                time: self.load.time_of(tick),
                demand: self.load.rate(tick),
                forecast: tick.checked_sub(lead).and_then(|then| self.decisions[then].forecast),
                decision,
                outcome,
            },
        )
    }

    /// How far the median forecast, one start-up time ahead, was from the load, as a share of it.
    pub fn forecast_error(&self) -> Option<f64> {
        let pairs = self.timeline().filter_map(|row| row.demand.zip(row.forecast));
        let (error, load) = pairs.fold((0.0, 0.0), |(error, load), (demand, band)| {
            (error + (f64::from(band.p50) - demand).abs(), load + demand)
        });
        (load > 0.0).then(|| error / load)
    }

    /// Each leader's share of the scored time, the largest first.
    pub fn leaders(&self) -> Vec<(&'static str, f64)> {
        let mut ticks: Vec<(&'static str, f64)> = Vec::new();
        for (_, decision) in
            self.decisions.iter().enumerate().filter(|&(tick, _)| self.load.is_scored(tick))
        {
            match ticks.iter_mut().find(|(leader, _)| *leader == decision.leader) {
                Some((_, count)) => *count += 1.0,
                None => ticks.push((decision.leader, 1.0)),
            }
        }
        ticks.sort_by(|a, b| b.1.total_cmp(&a.1));
        let scored = (self.load.scored_seconds() / TICK) as f64;
        ticks.into_iter().map(|(leader, count)| (leader, count / scored)).collect()
    }

    /// Reasons to doubt the result.
    pub fn warnings(&self) -> Vec<String> {
        let (engine, step) = (&self.setup.engine, self.input.step_seconds);
        let mut warnings = Vec::new();
        if self.input.points > 1 && step > engine.startup.clamp(TICK, 2 * MINUTE) {
            warnings.push(format!(
                "a step of {} is too coarse to judge pods that start in {}: bursts within a step are invisible, and each \
                 change looks sudden; use a history with a step of {} or less",
                spell_duration(step),
                spell_duration(engine.startup),
                spell_duration(engine.startup.clamp(TICK, MINUTE)),
            ));
        }
        if !engine.original.can_scale_up() && self.setup.burst == 1.0 {
            warnings.push(format!(
                "your HPA never scales up here: scale-up is disabled, or full pods are within the tolerance of its {}% target",
                engine.original.target
            ));
        }
        if self.today.totals.unserved > IMPLAUSIBLE_LOSS * self.load.scored_requests() {
            warnings.push(
                "your HPA leaves over a tenth of the load unserved here; if it does better in production, check \
                 --pod-capacity, --min-replicas and --timeout"
                    .to_owned(),
            );
        }
        let peak = self.load.scored_rates().fold(0.0, f64::max);
        if peak > engine.capacity.of(engine.original.max_replicas) {
            let needed = whole_pods(engine.capacity.pods_for(peak));
            warnings.push(match needed > engine.original.max_replicas {
                true => format!(
                    "the peak load needs {needed} pods or more and the maximum is {}, so no policy can serve it",
                    engine.original.max_replicas
                ),
                false => "the peak load is above the top of the capacity curve, so no policy can serve it".to_owned(),
            });
        }
        warnings
    }
}

type Targets = Vec<(Role, u32)>;

/// A floor only adds pods, and the saving comes from raising the HPA's target. So each target is
/// run with the engine, and the raised ones also without it.
fn adoption_steps(setup: &Setup) -> (Targets, Targets) {
    let (today, chosen) = (setup.engine.original.target, setup.engine.safety_target);
    let (mut with_engine, mut alone) = (Vec::new(), Vec::new());
    if setup.engine.mode != Mode::Direct {
        if chosen != today {
            with_engine.push((Role::FirstStep, today));
            alone.push((Role::NetAlone, chosen));
        }
        if chosen.max(today) < BOLD_TARGET {
            with_engine.push((Role::Bold, BOLD_TARGET));
            alone.push((Role::BoldAlone, BOLD_TARGET));
        }
    }
    (with_engine, alone)
}
