//! HPA+'s question put to the default policy: how much less is lost for the stock HPA's pod-minutes?

use foresail_backtest::figures::{count, share};
use foresail_backtest::{Load, Role, Setup, Totals, replay_hpa, replay_on_one_forecast};
use foresail_bench_sections::tables::{row, table};
use foresail_scale::{Mode, Settings};
use foresail_series::{DAY, Series};
use foresail_service::{Capacity, HpaSpec};
use foresail_sim::mmpp::Moments;

use crate::Result;
use crate::comparison::against;
use crate::data::{Data, SCORED};

const MODES: [Mode; 2] = [Mode::Floor, Mode::Direct];
/// The mean load fills this many pods.
const PODS: f64 = 20.0;
const STOCK_TARGET: u32 = 70;
const SAFETY_TARGET: u32 = 90;
const WARM_UP: i64 = 3 * DAY;
/// Shortfall costs are tried at each power of ten up to this, the highest that the engine takes.
const DECADES: i32 = 6;
/// And then at this many steps within the decade that passes the stock HPA's pod-minutes.
const FINE_STEPS: i32 = 6;

struct Results {
    stock: Totals,
    requests: f64,
    /// For each mode, the shortfall cost that matched, and its run.
    matched: Vec<(f64, Totals)>,
}

pub fn run(data: &Data) -> Result<String> {
    let traces = data.on_each_trace(measure)?;
    let rows = SCORED.iter().zip(&traces).map(|(name, results)| {
        let modes = results
            .matched
            .iter()
            .flat_map(|&(cost, run)| row(count(cost), against([(run, results.stock)])));
        row(name, row(share(results.stock.unserved / results.requests), modes))
    });
    let medians = (0..MODES.len()).flat_map(|mode| {
        row("", against(traces.iter().map(|results| (results.matched[mode].1, results.stock))))
    });
    let titles = MODES.map(|mode| {
        row(format!("{}: shortfall cost", mode.name()), ["lost", "pod-minutes"].map(String::from))
    });
    Ok(table(
        &row("trace", row("stock HPA loses", titles.concat())),
        rows.chain([row("**median**", row("", medians))]),
    ))
}

fn measure(trace: &Series) -> Result<Results> {
    let load = Load::new(trace, WARM_UP);
    let capacity = Capacity::per_pod(Moments::of(trace).mean / PODS)?;
    let settings = Settings::new(capacity, HpaSpec::stock(STOCK_TARGET, 1, 10_000));
    let setup = |mode, shortfall_cost| {
        Setup::new(Settings {
            mode,
            shortfall_cost,
            safety_target: SAFETY_TARGET,
            ..settings.clone()
        })
    };
    let stock = replay_hpa(&load, &setup(MODES[0], 1.0), &settings.original, Role::Today).totals;
    let best_of = |costs: [Vec<f64>; 2]| -> Result<Vec<(f64, Totals)>> {
        let setups = MODES
            .iter()
            .zip(&costs)
            .flat_map(|(&mode, costs)| costs.iter().map(move |&cost| (mode, cost)));
        let setups: Vec<Setup> = setups.map(|(mode, cost)| setup(mode, cost)).collect();
        let (first, _, others) = replay_on_one_forecast(&load, &setups[0], &setups[1..])?;
        let mut runs = [first].into_iter().chain(others).map(|run| run.totals);
        Ok(costs.map(|costs| matching(costs.into_iter().zip(&mut runs).collect(), stock)).into())
    };
    let coarse = best_of(MODES.map(|_| (0..DECADES).map(|power| 10_f64.powi(power)).collect()))?;
    let above = |mode: usize| {
        let factor = |step: i32| 10_f64.powf(f64::from(step) / f64::from(FINE_STEPS));
        (0..=FINE_STEPS).map(|step| coarse[mode].0 * factor(step)).collect()
    };
    Ok(Results { stock, requests: load.scored_requests(), matched: best_of([0, 1].map(above))? })
}

/// The most cautious risk that takes no more pod-minutes than the stock HPA, or else the least
/// cautious. It is chosen without a look at what was lost.
fn matching(runs: Vec<(f64, Totals)>, stock: Totals) -> (f64, Totals) {
    runs[runs.iter().rposition(|(_, run)| run.pod_minutes <= stock.pod_minutes).unwrap_or(0)]
}
