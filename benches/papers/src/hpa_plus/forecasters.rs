//! Each forecaster alone in HPA+, against an oracle that knows the next minute.

use foresail_backtest::figures::{change, share};
use foresail_backtest::{Load, Totals, replay_engine, replay_scaler};
use foresail_bench_sections::tables::{median, row, table};
use foresail_forecast::Roster;
use foresail_series::{MINUTE, Series};
use foresail_service::{Hpa, Metrics, TICK, whole_pods};

use super::hpa_models::lookalike;
use super::{DAYS, POD_RATE, Rig};
use crate::Result;
use crate::data::{Data, first_days};

const MODELS: [&str; 5] = ["ar", "lstm", "htm", "q-learning", "sarsa"];

/// Pod-minutes over the oracle's, and the share of requests that was lost.
type Score = (f64, f64);

pub fn run(data: &Data) -> Result<String> {
    let real = data.on_each_trace(|trace| score(&first_days(trace, DAYS)?))?;
    let synthetic = data.on_each_trace(|trace| score(&lookalike(trace, POD_RATE)?.1))?;
    let names = ["oracle", "stock HPA"].into_iter().chain(MODELS);
    let rows = names.enumerate().map(|(index, name)| {
        let cells = [&real, &synthetic].into_iter().flat_map(|traces| {
            let scores = || traces.iter().map(|scores| scores[index]);
            [
                change(median(scores().map(|score| score.0))),
                share(median(scores().map(|score| score.1))),
            ]
        });
        row(name, cells)
    });
    Ok(table(&["forecaster", "real: pod-minutes", "lost", "MMPP: pod-minutes", "lost"], rows))
}

fn score(series: &Series) -> Result<Vec<Score>> {
    let load = Rig::load(series)?;
    let mut runs = vec![oracle(&load)?, Rig::USUAL.stock_hpa(&load)?];
    for model in MODELS {
        let mut setup = Rig::USUAL.setup()?;
        setup.engine.roster = Some(Roster::Only(vec![model.to_owned()]));
        runs.push(replay_engine(&load, &setup)?.0.totals);
    }
    Ok(runs
        .iter()
        .map(|run| (run.pod_minutes / runs[0].pod_minutes, run.unserved / load.scored_requests()))
        .collect())
}

/// HPA+ with a perfect forecast: the same margin, and the same HPA behind it.
fn oracle(load: &Load) -> Result<Totals> {
    let setup = Rig::USUAL.setup()?;
    let engine = &setup.engine;
    let mut hpa = Hpa::new(engine.safety_net());
    Ok(replay_scaler(load, &setup, |tick, service| {
        // HPA+ moves on to the next minute when it sees the first sample of this one.
        let rate = load.rate(tick + ((MINUTE - engine.metric_delay) / TICK) as usize);
        let asked =
            rate.map(|rate| whole_pods(engine.capacity.pods_for(rate) / engine.excess).max(1));
        let metrics = Metrics::CpuAndCount(service.sample().map(|sample| sample.cpu()), asked);
        hpa.sync(service.now(), service.pods().replicas(), 0, metrics)
    }))
}
