//! Whole backtests of small made-up histories.

mod replay;
mod verdict;

use foresail_backtest::{Backtest, Depth, Setup};
use foresail_forecast::Roster;
use foresail_scale::Settings;
use foresail_series::{MINUTE, Series, Time, Unit};
use foresail_service::{Capacity, HpaSpec};

const START: Time = Time::from_unix(1_704_067_200);

/// 100 requests a second for each of 2 to 100 pods, with no queue.
fn setup() -> Setup {
    let engine = Settings::new(Capacity::per_pod(100.0).unwrap(), HpaSpec::stock(70, 2, 100));
    Setup { timeout: 0, ..Setup::new(Settings { roster: Some(Roster::Cheap), ..engine }) }
}

fn minutes(count: usize, rate: impl Fn(usize) -> f64) -> Series {
    Series::new(START, MINUTE, Unit::PerSecond, (0..count).map(rate).collect()).unwrap()
}

fn run(series: &Series, setup: Setup) -> Backtest {
    Backtest::run("web", series, setup, Depth::Full, &|_| {}).unwrap()
}
