//! HPA+'s experiments: three days to learn from and a fourth to score, on its Node.js server.

pub mod forecasters;
pub mod gains;
pub mod hpa_models;

use foresail_backtest::{Load, Role, Setup, Totals, replay_hpa};
use foresail_scale::{Mode, Policy, Settings};
use foresail_series::{DAY, Series};
use foresail_service::{Capacity, HpaSpec};

use crate::Result;
use crate::data::with_mean;

const DAYS: i64 = 4;
/// `c` pods serve `125c + 209` requests a second.
const POD_RATE: f64 = 125.0;
const BASE_RATE: f64 = 209.0;

/// One setting of the experiments.
#[derive(Clone, Copy)]
struct Rig {
    /// The mean load, in multiples of what one more pod serves.
    volume: f64,
    /// Of the stock HPA: the baseline, and what HPA+ falls back on.
    target: u32,
    excess: f64,
}

impl Rig {
    /// The HPA aims for the same utilisation as HPA+ does by default.
    const USUAL: Self = Self { volume: 10.0, target: 90, excess: 0.9 };

    /// The load at a volume of one. A larger volume is run as smaller pods, so that one forecast serves all.
    fn load(series: &Series) -> Result<Load> {
        Ok(Load::new(&with_mean(series, POD_RATE)?, (DAYS - 1) * DAY))
    }

    fn setup(self) -> Result<Setup> {
        let capacity = Capacity::curve(POD_RATE / self.volume, BASE_RATE / self.volume, 0.0)?;
        Ok(Setup::new(Settings {
            policy: Policy::HpaPlus,
            mode: Mode::Metric,
            // At 100% CPU never adds a pod, so the HPA scales on HPA+'s metric, as published.
            safety_target: 100,
            startup: 30,
            excess: self.excess,
            ..Settings::new(capacity, HpaSpec::stock(self.target, 1, 10_000))
        }))
    }

    fn stock_hpa(self, load: &Load) -> Result<Totals> {
        let setup = self.setup()?;
        Ok(replay_hpa(load, &setup, &setup.engine.original, Role::Today).totals)
    }
}
