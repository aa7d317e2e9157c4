//! Steps a simulated service through a load and keeps the score.

use foresail_service::{Hpa, LatencyMeter, Metrics, Service, Tick, whole_pods};

use crate::{Load, Role, Run, Setup, TickRecord, Totals};

/// The load under any rule, which is given the tick's index and returns the count.
pub fn replay_scaler(
    load: &Load,
    setup: &Setup,
    mut scaler: impl FnMut(usize, &Service) -> u32,
) -> Totals {
    let mut replay = Replay::new(load, setup);
    for tick in 0..load.ticks() {
        replay.step(|service| scaler(tick, service));
    }
    replay.totals
}

pub(crate) struct Replay<'a> {
    load: &'a Load,
    service: Service,
    tick: usize,
    totals: Totals,
}

impl<'a> Replay<'a> {
    /// Every policy starts as the service would be found: settled under today's HPA.
    pub fn new(load: &'a Load, setup: &Setup) -> Self {
        let (today, first_rate) =
            (&setup.engine.original, load.known_rates().next().unwrap_or_default());
        let capacity = &setup.engine.capacity;
        let wanted = first_rate * capacity.cpu_when_full() * 100.0 / f64::from(today.target);
        let ready = today.clamp(whole_pods(capacity.pods_for(wanted)));
        Self {
            load,
            service: Service::new(&setup.service(), load.time_of(0), ready).bursting(setup.burst),
            tick: 0,
            totals: Totals::default(),
        }
    }

    pub fn totals(&self) -> Totals {
        self.totals
    }

    #[inline]
    pub fn step(&mut self, scaler: impl FnOnce(&Service) -> u32) {
        let (before, replicas) = (self.service.pods().replicas(), scaler(&self.service));
        let replicas = replicas.max(self.load.held(self.tick));
        let tick = self.service.run_tick(replicas, self.load.rate(self.tick));
        self.score(&tick, before);
    }

    #[inline]
    fn score(&mut self, tick: &Tick, replicas_before: u32) {
        if self.load.is_scored(self.tick) {
            self.totals.add(tick, replicas_before);
        }
        self.tick += 1;
    }
}

/// A replay that also keeps every tick, and latency.
pub(crate) struct Recording<'a> {
    replay: Replay<'a>,
    service_time: f64,
    meter: LatencyMeter,
    ticks: Vec<TickRecord>,
}

impl<'a> Recording<'a> {
    pub fn new(load: &'a Load, setup: &Setup) -> Self {
        Self {
            replay: Replay::new(load, setup),
            service_time: setup.service_time,
            meter: LatencyMeter::default(),
            ticks: Vec::with_capacity(load.ticks()),
        }
    }

    /// The whole load under `scaler`, which is given the tick's index.
    pub fn of(
        load: &'a Load,
        setup: &Setup,
        mut scaler: impl FnMut(usize, &Service) -> u32,
    ) -> Self {
        let mut recording = Self::new(load, setup);
        for tick in 0..load.ticks() {
            recording.step(scaler(tick, recording.service()));
        }
        recording
    }

    pub fn service(&self) -> &Service {
        &self.replay.service
    }

    pub fn step(&mut self, replicas: u32) {
        let Replay { load, service, tick, .. } = &mut self.replay;
        let (before, replicas) = (service.pods().replicas(), replicas.max(load.held(*tick)));
        let outcome = match load.is_scored(*tick) {
            true => service.run_timed_tick(replicas, load.rate(*tick), &mut self.meter),
            false => service.run_tick(replicas, load.rate(*tick)),
        };
        self.ticks.push(TickRecord {
            replicas,
            ready: outcome.ready,
            unserved: outcome.lost as f32,
        });
        self.replay.score(&outcome, before);
    }

    pub fn finish(self, role: Role, name: &str, label: &str, detail: String) -> Run {
        Run {
            role,
            name: name.to_owned(),
            label: label.to_owned(),
            detail,
            totals: self.replay.totals,
            latency: self.meter.latency(self.service_time),
            ticks: self.ticks,
        }
    }
}

/// One sync of an HPA on CPU, over a floor.
#[inline]
pub(crate) fn sync(hpa: &mut Hpa, service: &Service, floor: u32) -> u32 {
    let metrics = Metrics::Cpu(service.sample().map(|sample| sample.cpu()));
    hpa.sync(service.now(), service.pods().replicas(), floor, metrics)
}
