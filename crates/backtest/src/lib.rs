//! Replays a service's history under each scaling policy and gives a verdict.

mod backtest;
mod engines;
pub mod figures;
mod fleet;
mod incidents;
mod load;
mod replay;
mod rivals;
mod run;
mod setup;
mod summary;
pub mod synthetic;
mod verdict;

pub use backtest::{Backtest, Depth, TimelineRow};
pub use engines::{replay_engine, replay_on_one_forecast};
pub use fleet::{Fleet, FleetMember};
pub use incidents::Incident;
pub use load::Load;
pub use replay::replay_scaler;
pub use rivals::replay_hpa;
pub use run::{Role, Run, TickRecord, Totals};
pub use setup::{DemandSource, MAX_BURST, MAX_TIMEOUT, Price, Setup, assume_capacity};
pub use summary::{InputSummary, PolicySummary, SettingsSummary, Summary};
pub use verdict::{Advice, SHORTEST_HISTORY, Verdict};
