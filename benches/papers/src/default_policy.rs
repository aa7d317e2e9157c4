//! HPA+'s question put to the default policy: how much less is lost for the stock HPA's pod-minutes?

use foresail_backtest::figures::share;
use foresail_backtest::{Load, Role, Setup, Totals, replay_hpa, replay_on_one_forecast};
use foresail_scale::{Mode, Settings};
use foresail_series::{DAY, Series};
use foresail_service::{Capacity, HpaSpec};
use foresail_sim::mmpp::Moments;

use crate::Result;
use crate::data::{Data, SCORED};
use crate::tables::{against, row, table};

const MODES: [Mode; 2] = [Mode::Floor, Mode::Direct];
/// The mean load fills this many pods.
const PODS: f64 = 20.0;
const STOCK_TARGET: u32 = 70;
const SAFETY_TARGET: u32 = 90;
const WARM_UP: i64 = 3 * DAY;
const SHORTFALL_COSTS: [f64; 12] =
    [1.0, 3.0, 10.0, 20.0, 30.0, 50.0, 100.0, 200.0, 500.0, 1e3, 1e4, 1e5];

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
            .flat_map(|&(cost, run)| row(cost, against([(run, results.stock)])));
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
    let setups = MODES.map(|mode| SHORTFALL_COSTS.map(|cost| setup(mode, cost))).concat();
    let stock = replay_hpa(&load, &setups[0], &settings.original, Role::Today).totals;
    let (first, _, others) = replay_on_one_forecast(&load, &setups[0], &setups[1..])?;
    let runs: Vec<Totals> = [first].iter().chain(&others).map(|run| run.totals).collect();
    let matched = runs.chunks(SHORTFALL_COSTS.len()).map(|runs| matching(runs, stock)).collect();
    Ok(Results { stock, requests: load.scored_requests(), matched })
}

/// The most cautious risk that takes no more pod-minutes than the stock HPA, or else the least
/// cautious. It is chosen without a look at what was lost.
fn matching(runs: &[Totals], stock: Totals) -> (f64, Totals) {
    let index = runs.iter().rposition(|run| run.pod_minutes <= stock.pod_minutes).unwrap_or(0);
    (SHORTFALL_COSTS[index], runs[index])
}
