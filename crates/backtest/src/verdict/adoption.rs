//! The steps from today's HPA to Foresail, and the risk of each.

use foresail_scale::Mode;
use foresail_series::DAY;

use super::phrases::Phrases;
use crate::figures::count;
use crate::{Backtest, Role, Run};

pub(super) fn steps(backtest: &Backtest, say: &Phrases) -> Vec<String> {
    let (engine, name) = (&backtest.setup.engine, &backtest.engine.label);
    if engine.mode == Mode::Direct {
        return vec![format!(
            "In direct mode there is no HPA: if {name} stops, the count stays where it was."
        )];
    }
    let days = backtest.load.scored_seconds() as f64 / DAY as f64;
    let daily = |run: &Run| count(run.totals.unserved / days);
    let mut steps = Vec::new();
    if let (Some(first), Some(alone)) =
        (backtest.run_as(Role::FirstStep), backtest.run_as(Role::NetAlone))
    {
        steps.push(format!(
            "First add it to your HPA as it is, which only adds pods: {}, and {}.",
            say.pods(first),
            say.unserved(first)
        ));
        steps.push(format!(
            "Then move the HPA's target from {}% to {}%. A day without {name} would then leave {} {} unserved on average, against {} today.",
            engine.original.target,
            engine.safety_target,
            daily(alone),
            backtest.input.noun(),
            daily(&backtest.today),
        ));
    }
    if let (Some(bold), Some(alone)) =
        (backtest.run_as(Role::Bold), backtest.run_as(Role::BoldAlone))
        && bold.totals.cost(&backtest.setup) < backtest.engine.totals.cost(&backtest.setup)
    {
        steps.push(format!(
            "A target of 90% would give {} than today, but is a weak safety net: a day without {name} would leave {} unserved.",
            say.pods(bold),
            daily(alone),
        ));
    }
    steps
}
