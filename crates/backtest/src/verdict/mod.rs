//! What the user should do, in plain words.

mod adoption;
mod patch;
mod phrases;

use foresail_series::{DAY, spell_duration};
use serde::Serialize;

use self::phrases::Phrases;
use crate::figures::share;
use crate::{Backtest, Run};

/// A day to learn the daily cycle, and a day to be judged on it.
pub const SHORTEST_HISTORY: i64 = 2 * DAY;
/// A change is worth making if it cuts the cost by this share.
const WORTH_A_CHANGE: f64 = 0.03;
/// Foresail is one more thing to run, so it must beat a retuned HPA by this share.
const WORTH_RUNNING: f64 = 0.02;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Advice {
    UseForesail,
    RetuneHpa,
    LeaveAlone,
    Learning,
    NoTraffic,
}

impl Advice {
    pub const ALL: [Self; 5] =
        [Self::UseForesail, Self::RetuneHpa, Self::LeaveAlone, Self::Learning, Self::NoTraffic];

    pub fn label(self) -> &'static str {
        match self {
            Self::UseForesail => "use Foresail",
            Self::RetuneHpa => "retune the HPA",
            Self::LeaveAlone => "leave alone",
            Self::Learning => "too little data",
            Self::NoTraffic => "no traffic",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Verdict {
    pub advice: Advice,
    pub headline: String,
    /// The evidence and the caveats, a sentence or two each.
    pub points: Vec<String>,
    /// The YAML to merge into the HPA, when the advice is to retune it.
    pub hpa_patch: Option<String>,
    /// The cost that following the advice would have saved, in pod-minutes.
    pub gain: f64,
}

impl Verdict {
    pub fn of(backtest: &Backtest) -> Self {
        if let Some(verdict) = Self::without_evidence(backtest) {
            return verdict;
        }
        let Backtest { today, retuned, cron, engine, setup, .. } = backtest;
        let (say, cost) = (Phrases::new(backtest), |run: &Run| run.totals.cost(setup));
        let saving = |run: &Run, other: &Run| share(1.0 - cost(run) / cost(other));
        let engine_wins = cost(engine) <= (1.0 - WORTH_RUNNING) * cost(retuned);
        let best = if engine_wins { engine } else { retuned };
        let mut points = vec![say.today()];
        let (advice, headline) = if cost(best) > (1.0 - WORTH_A_CHANGE) * cost(today) {
            points.push(say.outcome(&engine.label, engine));
            let headline = format!(
                "Leave your HPA as it is: neither retuning it nor {} would gain much.",
                engine.label
            );
            (Advice::LeaveAlone, headline)
        } else if engine_wins {
            points.push(say.outcome(&engine.label, engine));
            points.extend(adoption::steps(backtest, &say));
            let headline = format!(
                "Use {}: counting pods and unserved requests together, it would have cost {} less than your HPA, and {} less than the best retuned one.",
                engine.label,
                saving(engine, today),
                saving(engine, retuned)
            );
            (Advice::UseForesail, headline)
        } else {
            points.push(say.outcome(&format!("With {}, it", retuned.detail), retuned));
            points.push(say.outcome(&engine.label, engine));
            points.push("The retuned HPA was chosen with hindsight, so expect a little less of it next week.".to_owned());
            if backtest.retuned_spec.target > setup.engine.safety_target {
                points.push("At so high a target, an HPA is slow to follow a surge larger than any in this history.".to_owned());
            }
            let headline = format!(
                "Retune your HPA: counting pods and unserved requests together, that would have cost {} less, and {} adds little or nothing to it here.",
                saving(retuned, today),
                engine.label
            );
            (Advice::RetuneHpa, headline)
        };
        if cost(cron) <= (1.0 - WORTH_RUNNING) * cost(best) {
            let better = saving(cron, best);
            points.push(format!("A cron schedule chosen with hindsight would have cost a further {better} less: {}.", cron.detail));
        }
        if best.totals.pod_minutes < today.totals.pod_minutes {
            points.push("Fewer pods save money only if nodes go too.".to_owned());
        }
        Self {
            advice,
            headline,
            points,
            hpa_patch: (advice == Advice::RetuneHpa)
                .then(|| patch::to_reach(&backtest.retuned_spec, &setup.engine.original)),
            gain: if advice == Advice::LeaveAlone { 0.0 } else { cost(today) - cost(best) },
        }
    }

    fn without_evidence(backtest: &Backtest) -> Option<Self> {
        let (input, scored) = (&backtest.input, backtest.load.scored_seconds());
        let known = input.points as i64 * input.step_seconds;
        let verdict = |advice, headline, points| {
            Some(Self { advice, headline, points, hpa_patch: None, gain: 0.0 })
        };
        if known < SHORTEST_HISTORY {
            let missing = SHORTEST_HISTORY - known;
            let date = match input.points {
                0 => String::new(),
                _ => format!(", on {}", backtest.setup.engine.calendar.spell(input.end + missing)),
            };
            let headline = format!(
                "Still learning: there is {} of history, and a verdict needs {}.",
                spell_duration(known),
                spell_duration(SHORTEST_HISTORY)
            );
            return verdict(
                Advice::Learning,
                headline,
                vec![format!("It will be ready after {} more{date}.", spell_duration(missing))],
            );
        }
        if scored == 0 {
            let headline = "Nothing was scored: the warm-up covers the whole history.".to_owned();
            return verdict(Advice::Learning, headline, vec!["Shorten --warm-up.".to_owned()]);
        }
        let idle = backtest.load.scored_requests() == 0.0;
        verdict(Advice::NoTraffic, "There was no traffic to scale for.".to_owned(), Vec::new())
            .filter(|_| idle)
    }
}
