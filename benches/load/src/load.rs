//! The two loads. Neither is chosen with a scaler's result in view.

use std::path::Path;
use std::time::Duration;

use foresail_bench_sections::Result;
use foresail_series::{DAY, MINUTE};
use foresail_source::file::{self, Location, Options};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::Exp1;

use crate::POD_RATE;

const STRETCH_MINUTES: usize = 30;
const LEAD_IN_MINUTES: usize = 5;
/// So that the stock HPA runs two or three pods, as in the HPA+ paper's check of its model.
const STRETCH_MEAN: f64 = 1.3 * POD_RATE;
/// p-HPA's 2,000 requests a minute, at five a second for each pod.
const RAMP_PEAK: f64 = 2000.0 / 60.0 / 5.0 * POD_RATE;

pub struct Load {
    pub name: &'static str,
    /// The rate in each minute before the run, oldest first.
    pub past: Vec<f64>,
    /// The rate in each second of the run.
    pub rates: Vec<f64>,
    /// The first seconds, in which the scalers settle and nothing is scored.
    pub lead_in: i64,
    /// From a container's start until it is ready.
    pub startup: i64,
}

impl Load {
    /// A hundredfold rise in ten minutes, which nothing announces, and five minutes at the top.
    pub fn ramp() -> Self {
        let (lead_in, rise, top) = (2 * MINUTE, 10 * MINUTE, 5 * MINUTE);
        let rate = |second: i64| {
            RAMP_PEAK * 100f64.powf((second - lead_in).clamp(0, rise) as f64 / rise as f64 - 1.0)
        };
        let rates = (0..lead_in + rise + top).map(rate).collect();
        Self { name: "ramp", past: Vec::new(), rates, lead_in, startup: 15 }
    }

    pub fn busiest_stretch(path: &Path) -> Result<Self> {
        let mut traces = file::read(Location::Path(path), &Options::default(), &|_, _| {})?.traces;
        let series = traces.pop().ok_or("the file holds no trace")?.series;
        let minutes: Vec<f64> = series.rates().map(Option::unwrap_or_default).collect();
        let day = (DAY / MINUTE) as usize;
        if series.step() != MINUTE || minutes.len() < 2 * day {
            return Err("the trace needs two days or more, at a step of one minute".into());
        }
        let total = |start: usize| minutes[start..start + STRETCH_MINUTES].iter().sum::<f64>();
        let start = (minutes.len() - day..=minutes.len() - STRETCH_MINUTES)
            .max_by(|&a, &b| total(a).total_cmp(&total(b)))
            .filter(|&start| total(start) > 0.0)
            .ok_or("the trace's last day has no load")?;
        let multiple = STRETCH_MEAN * STRETCH_MINUTES as f64 / total(start);
        let mut past: Vec<f64> =
            minutes[..start + STRETCH_MINUTES].iter().map(|rate| rate * multiple).collect();
        let run = past.split_off(start - LEAD_IN_MINUTES);
        let rates = run.into_iter().flat_map(|rate| [rate; MINUTE as usize]).collect();
        Ok(Self {
            name: "trace",
            past,
            rates,
            lead_in: LEAD_IN_MINUTES as i64 * MINUTE,
            startup: 120,
        })
    }

    pub fn seconds(&self) -> i64 {
        self.rates.len() as i64
    }

    /// Poisson arrivals, in order.
    pub fn arrivals(&self, seed: u64) -> Vec<Duration> {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        let mut arrivals = Vec::new();
        for (second, rate) in self.rates.iter().enumerate() {
            let mut within = random.sample::<f64, _>(Exp1) / rate;
            while within < 1.0 {
                arrivals.push(Duration::from_secs_f64(second as f64 + within));
                within += random.sample::<f64, _>(Exp1) / rate;
            }
        }
        arrivals
    }
}
