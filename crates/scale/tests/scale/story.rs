//! An engine in charge of a simulated service: 100 requests a second for each of 2 to 100 pods.

use foresail_forecast::Roster;
use foresail_scale::{Checkpoint, Decision, Demand, Engine, Input, Mode, Observation, Settings};
use foresail_series::{MINUTE, Series, Time, Unit};
use foresail_service::{
    Capacity, Hpa, HpaSpec, Metrics, Sample, Service, ServiceSpec, TICK, Tick, whole_pods,
};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

/// Monday 1 January 2024.
pub const START: Time = Time::from_unix(1_704_067_200);

pub fn settings(mode: Mode) -> Settings {
    let defaults = Settings::new(Capacity::per_pod(100.0).unwrap(), HpaSpec::stock(70, 2, 100));
    Settings { mode, roster: Some(Roster::Cheap), ..defaults }
}

/// `rate`, within `spread` of it either way, and the same for all of a minute.
pub fn about(rate: f64, spread: f64) -> impl Fn(Time) -> f64 + Copy {
    move |time| {
        let mut random = Xoshiro256PlusPlus::seed_from_u64((time.unix() / MINUTE) as u64);
        rate * (1.0 + spread * random.random_range(-1.0..1.0))
    }
}

/// The minutes before `end`, as an operator would read them at its start.
pub fn past(end: Time, seconds: i64, load: impl Fn(Time) -> f64) -> Series {
    let rates = (0..seconds / MINUTE).map(|minute| load(end - seconds + minute * MINUTE));
    Series::new(end - seconds, MINUTE, Unit::PerSecond, rates.collect()).unwrap()
}

#[derive(Clone, Copy, Debug)]
pub struct Moment {
    pub time: Time,
    pub decision: Decision,
    pub tick: Tick,
}

pub struct Story {
    pub engine: Engine,
    pub settings: Settings,
    pub service: Service,
    hpa: Hpa,
}

impl Story {
    /// At [`START`], with no history.
    pub fn new(settings: Settings, pods: u32) -> Self {
        let Settings { capacity, startup, metric_delay, .. } = settings;
        let spec = ServiceSpec { capacity, startup, metric_delay, timeout: 0 };
        Self {
            engine: Engine::start(settings.clone(), &Series::empty(START), None).unwrap(),
            service: Service::new(&spec, START, pods),
            hpa: Hpa::new(settings.safety_net()),
            settings,
        }
    }

    /// After `seconds` of this load.
    pub fn after(settings: Settings, seconds: i64, load: impl Fn(Time) -> f64) -> Self {
        let mut story = Self::new(settings, whole_pods(load(START) / 70.0).max(2));
        story.run(seconds, load);
        story
    }

    pub fn now(&self) -> Time {
        self.service.now()
    }

    pub fn asked(&self) -> u32 {
        self.engine.checkpoint().asked
    }

    pub fn restart(&mut self, past: &Series, saved: Option<Checkpoint>) {
        self.engine = Engine::start(self.settings.clone(), past, saved).unwrap();
    }

    pub fn run(&mut self, seconds: i64, load: impl Fn(Time) -> f64) -> Vec<Moment> {
        self.run_seeing(seconds, load, |sample| Demand::Exact(sample.demand))
    }

    /// `see` is what monitoring makes of each sample.
    pub fn run_seeing(
        &mut self,
        seconds: i64,
        load: impl Fn(Time) -> f64,
        mut see: impl FnMut(Sample) -> Demand,
    ) -> Vec<Moment> {
        (0..seconds / TICK).map(|_| self.tick(load(self.now()), &mut see)).collect()
    }

    pub fn tick(&mut self, load: f64, see: impl FnOnce(Sample) -> Demand) -> Moment {
        let (time, sample, pods) = (self.now(), self.service.sample(), self.service.pods());
        let seen = Observation {
            now: time,
            measured: time - self.settings.metric_delay,
            demand: sample.map_or(Demand::Unknown, see),
            replicas: pods.replicas(),
            ready: sample.map_or(pods.ready(), |sample| sample.ready),
        };
        let decision = self.engine.step(Input::Observed(seen)).decision.unwrap();
        let cpu = Metrics::Cpu(sample.map(|sample| sample.cpu()));
        let replicas = match self.settings.mode {
            Mode::Direct => decision.replicas,
            _ => self.hpa.sync(time, seen.replicas, decision.replicas, cpu),
        };
        Moment { time, decision, tick: self.service.run_tick(replicas, Some(load)) }
    }
}

pub fn asked(moments: &[Moment]) -> Vec<u32> {
    moments.iter().map(|moment| moment.decision.replicas).collect()
}

pub fn fewest(moments: &[Moment]) -> u32 {
    asked(moments).into_iter().min().unwrap()
}

pub fn most(moments: &[Moment]) -> u32 {
    asked(moments).into_iter().max().unwrap()
}

pub fn lost(moments: &[Moment]) -> f64 {
    moments.iter().map(|moment| moment.tick.lost).sum()
}

pub fn mean_pods(moments: &[Moment]) -> f64 {
    moments.iter().map(|moment| f64::from(moment.tick.replicas)).sum::<f64>() / moments.len() as f64
}

pub fn said(moments: &[Moment], phrase: &str) -> bool {
    moments.iter().any(|moment| moment.decision.explain().to_string().contains(phrase))
}
