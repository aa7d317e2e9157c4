//! Many services at once, ranked by what there is to gain.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};

use foresail_scale::BadSettings;
use foresail_series::Series;
use rayon::prelude::*;

use crate::{Advice, Backtest, Depth, Setup, Summary};

pub struct FleetMember<'a> {
    pub name: &'a str,
    pub series: &'a Series,
    pub setup: Setup,
}

#[derive(Clone, Debug)]
pub struct Fleet {
    /// The largest gain first.
    pub services: Vec<Summary>,
}

impl Fleet {
    /// `progress` hears the share that is done.
    pub fn run(
        members: Vec<FleetMember>,
        progress: &(dyn Fn(f64) + Sync),
    ) -> Result<Self, BadSettings> {
        let (done, total) = (AtomicUsize::new(0), members.len() as f64);
        let summarise = |FleetMember { name, series, setup }| {
            let summary = Backtest::run(name, series, setup, Depth::Main, &|_| {})?.summary();
            progress((done.fetch_add(1, Ordering::Relaxed) + 1) as f64 / total);
            Ok(summary)
        };
        let mut services =
            members.into_par_iter().map(summarise).collect::<Result<Vec<_>, BadSettings>>()?;
        services.sort_by(|a, b| b.verdict.gain.total_cmp(&a.verdict.gain));
        Ok(Self { services })
    }

    /// Each distinct warning, and how many services it is about.
    pub fn warnings(&self) -> BTreeMap<&str, usize> {
        let mut warnings = BTreeMap::new();
        for warning in self.services.iter().flat_map(|service| &service.warnings) {
            *warnings.entry(warning.as_str()).or_default() += 1;
        }
        warnings
    }

    /// How many services get each advice that any gets.
    pub fn tally(&self) -> Vec<(Advice, usize)> {
        let given = |advice| {
            (
                advice,
                self.services.iter().filter(|service| service.verdict.advice == advice).count(),
            )
        };
        Advice::ALL.into_iter().map(given).filter(|&(_, services)| services > 0).collect()
    }
}
