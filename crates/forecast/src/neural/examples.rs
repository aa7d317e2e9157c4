//! From history to examples, and from a network's output back to rates.
//!
//! Networks see the square root of the rate, whose noise depends far less on the level. It is
//! taken relative to the newest minute, in a unit that follows how much the load usually moves.

use std::f32::consts::TAU;
use std::sync::LazyLock;

use foresail_series::{Calendar, LocalTime, MINUTE, Time};
use rand::RngExt;
use rand::rngs::Xoshiro256PlusPlus;

use super::batch::{CLOCK, Example};
use super::network::{Output, Reads, Shape};
use crate::typical::Typical;
use crate::{History, Prediction};

/// A day, and the periods that timers favour.
const PERIODS: [usize; 4] = [1440, 60, 15, 5];
const LARGEST_INPUT: f32 = 8.0;
const LARGEST_TARGET: f32 = 16.0;

static WAVES: LazyLock<Vec<[[f32; 2]; 4]>> = LazyLock::new(|| {
    let wave = |minute: usize, period| (TAU * (minute % period) as f32 / period as f32).sin_cos();
    (0..1440).map(|minute| PERIODS.map(|period| wave(minute, period).into())).collect()
});

fn clock(time: LocalTime) -> [f32; CLOCK] {
    let weekday = if time.holiday { 6 } else { time.weekday };
    let mut clock = [(weekday as f32 - 3.0) / 6.0; CLOCK];
    clock[..CLOCK - 1].copy_from_slice(WAVES[time.minute_of_day].as_flattened());
    clock
}

/// The usual level and movement of the rate's root.
#[derive(Clone, Copy, Debug)]
pub(super) struct Gauge {
    level: Typical,
    movement: Typical,
    last: Option<f64>,
}

impl Gauge {
    pub(super) const NEW: Self =
        Self { level: Typical::new(1440), movement: Typical::new(360), last: None };

    pub(super) fn add(&mut self, rate: Option<f64>) {
        let root = rate.map(f64::sqrt);
        if let Some(root) = root {
            self.level.add(root);
            self.movement.add((root - self.last.unwrap_or(root)).abs());
        }
        self.last = root;
    }

    fn scale(&self) -> Scale {
        Scale { level: self.level.size() as f32, unit: 2.0 * self.movement.size() as f32 }
    }
}

/// Either is zero until the load has been above zero, or has moved.
#[derive(Clone, Copy)]
struct Scale {
    level: f32,
    unit: f32,
}

fn inverse(size: f32) -> f32 {
    if size.is_normal() { size.recip() } else { 0.0 }
}

/// A copy of the recent history, for a job to take to another thread.
pub struct Past {
    start: Time,
    calendar: Calendar,
    /// Oldest first. NaN stands for unknown.
    rates: Vec<f32>,
}

impl Past {
    /// As many of the last `minutes` as there are.
    pub fn of(history: &History, minutes: usize) -> Self {
        let minutes = minutes.min(history.len());
        let rate = |ago| history.ago(ago).map_or(f32::NAN, |rate| rate as f32);
        Self {
            start: history.time_ahead(1 - minutes as i64),
            calendar: history.calendar().clone(),
            rates: (0..minutes).rev().map(rate).collect(),
        }
    }
}

/// Minutes in a row, ready to be cut into windows.
struct Minutes {
    /// An unknown minute repeats the last known one, or else the first.
    roots: Vec<f32>,
    known: Vec<bool>,
    /// These go on for `ahead` minutes after the last root.
    clocks: Vec<[f32; CLOCK]>,
}

impl Minutes {
    fn new(past: &Past, ahead: usize) -> Self {
        let mut last = past.rates.iter().copied().find(|rate| !rate.is_nan()).unwrap_or(0.0);
        let roots = past.rates.iter().map(|&rate| {
            last = if rate.is_nan() { last } else { rate };
            last.sqrt()
        });
        let time = |minute: usize| past.calendar.local(past.start + minute as i64 * MINUTE);
        Self {
            roots: roots.collect(),
            known: past.rates.iter().map(|rate| !rate.is_nan()).collect(),
            clocks: (0..past.rates.len() + ahead).map(|minute| clock(time(minute))).collect(),
        }
    }

    /// Whether most of the window that ends at `newest` is known.
    fn can_read(&self, newest: usize, past: usize) -> bool {
        let known = |window: &[bool]| window.iter().filter(|&&known| known).count();
        newest >= past && 2 * known(&self.known[newest - past..=newest]) > past + 1
    }

    fn write(&self, newest: usize, scale: Scale, reads: Reads, example: &mut Example) {
        let (per_unit, per_level) = (inverse(scale.unit), inverse(scale.level));
        let anchor = self.roots[newest];
        let first = newest + 1 - example.past.len();
        for (minute, features) in (first..).zip(&mut example.past) {
            let root = self.roots[minute];
            let base = if reads == Reads::Differences { self.roots[minute - 1] } else { anchor };
            features[0] = ((root - base) * per_unit).clamp(-LARGEST_INPUT, LARGEST_INPUT);
            features[1..=CLOCK].copy_from_slice(&self.clocks[minute]);
            features[CLOCK + 1] = (root * per_level - 1.0).min(LARGEST_INPUT);
        }
        for (step, minute) in (newest + 1..).take(example.coming.len()).enumerate() {
            let change = self.roots.get(minute).map_or(0.0, |root| (root - anchor) * per_unit);
            example.coming[step] = self.clocks[minute];
            example.targets[step] = change.clamp(-LARGEST_TARGET, LARGEST_TARGET);
            example.known[step] = f32::from(u8::from(self.known.get(minute) == Some(&true)));
        }
    }
}

/// Every window of some history that can be learned from.
pub struct Examples {
    minutes: Minutes,
    reads: Reads,
    /// Each window's newest minute, and the scale as it was known then.
    windows: Vec<(usize, Scale)>,
}

impl Examples {
    pub fn new(past: &Past, shape: Shape, reads: Reads) -> Self {
        let minutes = Minutes::new(past, shape.ahead);
        let (mut gauge, mut windows) = (Gauge::NEW, Vec::with_capacity(past.rates.len()));
        for (newest, pair) in past.rates.windows(2).enumerate() {
            gauge.add(minutes.known[newest].then_some(f64::from(pair[0])));
            if !pair[0].is_nan() && !pair[1].is_nan() && minutes.can_read(newest, shape.past) {
                windows.push((newest, gauge.scale()));
            }
        }
        Self { minutes, reads, windows }
    }

    pub fn is_empty(&self) -> bool {
        self.windows.is_empty()
    }

    /// Writes a random window, if there is any, into an example of the same shape.
    pub fn draw(&self, random: &mut Xoshiro256PlusPlus, example: &mut Example) {
        if !self.is_empty() {
            let (newest, scale) = self.windows[random.random_range(0..self.windows.len())];
            self.minutes.write(newest, scale, self.reads, example);
        }
    }
}

/// The window that ends now.
pub(super) struct Present {
    pub(super) example: Example,
    anchor: f32,
    unit: f32,
}

impl Present {
    pub(super) fn read(
        history: &History,
        gauge: &Gauge,
        shape: Shape,
        reads: Reads,
    ) -> Option<Self> {
        let minutes = Minutes::new(&Past::of(history, shape.past + 1), shape.ahead);
        let newest = minutes.roots.len().checked_sub(1)?;
        minutes.can_read(newest, shape.past).then(|| {
            let (mut example, scale) = (Example::blank(shape), gauge.scale());
            minutes.write(newest, scale, reads, &mut example);
            Self { example, anchor: minutes.roots[newest], unit: scale.unit }
        })
    }

    /// Beyond the output's last minute, that minute holds.
    pub(super) fn prediction(&self, output: &Output, horizon: usize) -> Prediction {
        let at = |values: &[f32], minute: usize| {
            f64::from(values[minute.min(values.len() - 1)]) * f64::from(self.unit)
        };
        let rate = |minute| (f64::from(self.anchor) + at(&output.means, minute)).max(0.0).powi(2);
        let centre: Vec<_> = (0..horizon).map(rate).collect();
        // The square of a normal value has the variance 4μ²σ² + 2σ⁴.
        let spread = output.deviations.as_ref().map(|deviations| {
            let spread = |(minute, rate): (usize, &f64)| {
                let variance = at(deviations, minute).powi(2);
                (variance * (4.0 * rate + 2.0 * variance)).sqrt()
            };
            centre.iter().enumerate().map(spread).collect()
        });
        Prediction { centre, spread }
    }
}
