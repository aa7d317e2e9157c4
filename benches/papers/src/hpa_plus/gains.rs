//! HPA+ against the stock HPA, Elascale and Q-learning, and over trade-offs and volumes.

use foresail_backtest::figures::{change, share};
use foresail_backtest::{Setup, Totals, replay_on_one_forecast};
use foresail_bench_sections::tables::{mean, median, row, table};
use foresail_scale::{Mode, Policy};
use foresail_series::Series;

use super::{DAYS, Rig};
use crate::Result;
use crate::comparison::against;
use crate::data::{Data, SCORED, first_days};

const EXCESSES: [f64; 5] = [0.825, 0.85, 0.875, 0.9, 0.95];
/// Those that are also shown trace by trace.
const PUBLISHED_EXCESSES: [f64; 2] = [0.85, 0.9];
const TARGETS: [u32; 3] = [90, 80, 70];
const RIVALS: [Policy; 2] = [Policy::Elascale, Policy::Rl];
const VOLUMES: [f64; 6] = [1.0, 2.0, 5.0, 10.0, 20.0, 30.0];
/// The price of a pod-minute, in lost requests.
const TRADE_OFFS: [f64; 5] = [0.01, 0.1, 1.0, 10.0, 100.0];
const LEADERS: [(&str, &str); 4] = [("ar", "44%"), ("lstm", "32%"), ("htm", "16%"), ("hpa", "8%")];

/// A run, and the stock HPA's in the same rig.
type Pair = (Totals, Totals);

struct Results {
    /// For each excess and then each rival, and within it each target.
    scalers: Vec<Pair>,
    volumes: Vec<Pair>,
    /// The share of the time for each of the leaders.
    led: [f64; LEADERS.len()],
}

pub fn run(data: &Data) -> Result<String> {
    let traces = data.on_each_trace(measure)?;
    Ok([by_target, by_trace, leaders, sweep].map(|table| table(&traces)).join("\n"))
}

fn measure(trace: &Series) -> Result<Results> {
    let load = Rig::load(&first_days(trace, DAYS)?)?;
    let at_targets =
        |rig: Rig, policy: Policy| TARGETS.map(|target| (Rig { target, ..rig }, policy));
    let margins =
        EXCESSES.map(|excess| at_targets(Rig { excess, ..Rig::USUAL }, Policy::HpaPlus)).concat();
    let rivals = RIVALS.map(|policy| at_targets(Rig::USUAL, policy)).concat();
    let volumes = VOLUMES.map(|volume| (Rig { volume, ..Rig::USUAL }, Policy::HpaPlus));
    let cases = [&margins[..], &rivals, &volumes].concat();
    let setups =
        cases.iter().map(|&(rig, policy)| setup(rig, policy)).collect::<Result<Vec<_>>>()?;
    let (_, decisions, runs) = replay_on_one_forecast(&load, &Rig::USUAL.setup()?, &setups)?;

    let pairs =
        cases.iter().zip(runs).map(|((rig, _), run)| Ok((run.totals, rig.stock_hpa(&load)?)));
    let mut pairs = pairs.collect::<Result<Vec<Pair>>>()?.into_iter();
    let scored: Vec<_> = (0..).zip(&decisions).filter(|&(tick, _)| load.is_scored(tick)).collect();
    Ok(Results {
        scalers: pairs.by_ref().take(margins.len() + rivals.len()).collect(),
        volumes: pairs.collect(),
        led: LEADERS.map(|(name, _)| {
            mean(scored.iter().map(|(_, decision)| f64::from(decision.leader == name)))
        }),
    })
}

/// The rivals set the count themselves.
fn setup(rig: Rig, policy: Policy) -> Result<Setup> {
    let mut setup = rig.setup()?;
    if policy != Policy::HpaPlus {
        (setup.engine.policy, setup.engine.mode) = (policy, Mode::Direct);
    }
    Ok(setup)
}

fn by_target(traces: &[Results]) -> String {
    let titles =
        TARGETS.map(|target| [format!("HPA at {target}%: lost"), "pod-minutes".to_owned()]);
    let names = EXCESSES.iter().map(|excess| format!("HPA+, excess {excess}"));
    let names = names.chain(RIVALS.map(|policy| policy.title().to_owned()));
    let rows = names.enumerate().map(|(index, name)| {
        let cases = index * TARGETS.len()..(index + 1) * TARGETS.len();
        row(
            name,
            cases.flat_map(|case| against(traces.iter().map(|results| results.scalers[case]))),
        )
    });
    table(&row("against the", titles.concat()), rows)
}

fn by_trace(traces: &[Results]) -> String {
    let titles = PUBLISHED_EXCESSES
        .map(|excess| [format!("excess {excess}: lost"), "pod-minutes".to_owned()]);
    let rows = SCORED.iter().zip(traces).map(|(name, results)| {
        let pairs = EXCESSES.iter().zip(results.scalers.iter().step_by(TARGETS.len()));
        let published = pairs.filter(|(excess, _)| PUBLISHED_EXCESSES.contains(excess));
        row(name, published.flat_map(|(_, &pair)| against([pair])))
    });
    table(&row(format!("against the HPA at {}%", TARGETS[0]), titles.concat()), rows)
}

fn leaders(traces: &[Results]) -> String {
    let ours = (0..LEADERS.len())
        .map(|leader| share(mean(traces.iter().map(|results| results.led[leader]))));
    let paper = LEADERS.map(|(_, share)| share.to_owned());
    table(
        &row("time as leader", LEADERS.map(|(name, _)| name.to_owned())),
        [row("ours", ours), row("paper", paper)],
    )
}

fn sweep(traces: &[Results]) -> String {
    let rows = VOLUMES.iter().enumerate().map(|(index, volume)| {
        let cells = TRADE_OFFS.map(|trade_off| {
            // The run had smaller pods instead of more requests.
            let cost = |totals: Totals| trade_off * totals.pod_minutes + volume * totals.unserved;
            let pairs = traces.iter().map(|results| results.volumes[index]);
            change(median(pairs.map(|(run, baseline)| cost(run) / cost(baseline))))
        });
        row(format!("×{volume}"), cells)
    });
    table(&row("volume \\ trade-off", TRADE_OFFS.map(|trade_off| trade_off.to_string())), rows)
}
